//! Matching brackets in code that is too incomplete to parse.

/// Returns the brackets that would close those that `text` leaves open, the outermost first.
///
/// Brackets in a string or a line comment do not count. A string is taken to end with its line.
pub fn missing_closers(text: &str) -> Vec<char> {
    let mut closers = Vec::new();
    for line in text.lines() {
        scan_line(line, &mut closers);
    }
    closers
}

fn scan_line(line: &str, closers: &mut Vec<char>) {
    let mut chars = line.char_indices();
    let mut open_quote = None;
    while let Some((offset, c)) = chars.next() {
        if let Some(quote) = open_quote {
            if c == '\\' {
                chars.next();
            } else if c == quote {
                open_quote = None;
            }
            continue;
        }
        let (before, rest) = line.split_at(offset);
        match c {
            '"' | '`' => open_quote = Some(c),
            '\'' if !is_lifetime(before, &rest[1..]) => open_quote = Some(c),
            '/' | '#' if rest.starts_with("//") || rest.starts_with("# ") => return,
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            ')' | ']' | '}' => {
                closers.pop();
            }
            _ => {}
        }
    }
}

/// Returns whether the apostrophe between `before` and `after` starts a Rust lifetime, and so has no closing quote.
fn is_lifetime(before: &str, after: &str) -> bool {
    before.trim_end().ends_with(['&', '<', '+']) || !after.contains('\'')
}
