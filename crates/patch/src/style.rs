//! What white space means in a file's language, and how the file is indented.

/// File names and extensions of languages that ignore spaces between tokens.
const FREE: [&str; 32] = [
    "go", "rs", "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu", "java", "kt", "scala", "cs", "swift", "dart",
    "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "php", "json", "proto", "sql", "zig", "py", "pyi",
];
/// And of those in which indentation has meaning.
const INDENTED: [&str; 14] =
    ["py", "pyi", "yaml", "yml", "hs", "elm", "fs", "nim", "coffee", "sass", "pug", "md", "mk", "makefile"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Style {
    pub(super) is_free: bool,
    pub(super) is_indented: bool,
    pub(super) is_go: bool,
    /// One level of indentation.
    pub(super) unit: String,
}

impl Style {
    /// `lines` are as much of the file as is at hand.
    pub(super) fn of(path: &str, lines: &[&str]) -> Self {
        let kind = path.rsplit(['.', '/']).next().unwrap_or_default().to_lowercase();
        let starting_with = |blank| indents(lines).filter(|indent| indent.starts_with(blank)).count();
        let unit = match (starting_with('\t'), starting_with(' '), kind.as_str()) {
            (0, 0, "go" | "mk" | "makefile") => "\t".to_owned(),
            (tabs @ 1.., spaces, _) if tabs >= spaces || kind == "go" => "\t".to_owned(),
            (.., "yaml" | "yml") => " ".repeat(step(lines).unwrap_or(2)),
            _ => " ".repeat(step(lines).unwrap_or(4)),
        };
        Self { is_free: FREE.contains(&&*kind), is_indented: INDENTED.contains(&&*kind), is_go: kind == "go", unit }
    }

    /// Equal for two pieces of code that differ only in layout which the language ignores.
    pub(crate) fn essence(&self, lines: &[impl AsRef<str>]) -> String {
        let (mut essence, mut depth, mut goes_on) = (String::new(), 0_usize, false);
        for line in lines.iter().map(AsRef::as_ref).filter(|line| !line.trim().is_empty()) {
            if !goes_on {
                essence += "\n";
                essence += if self.is_indented { indent(line) } else { "" };
            }
            // In C, a space after a macro's name changes its meaning.
            let (mut after_space, is_directive) = (goes_on, line.trim().starts_with('#'));
            for (c, is_text) in self.characters(line.trim()) {
                if c.is_whitespace() && !is_text {
                    after_space = true;
                    continue;
                }
                let is_word = |c: char| c.is_alphanumeric() || c == '_';
                if after_space && (!self.is_free || is_directive || (is_word(c) && essence.ends_with(is_word))) {
                    essence.push(' ');
                }
                if !is_text && ")]}".contains(c) {
                    depth = depth.saturating_sub(1);
                    // A formatter adds this comma when it puts the bracket on a line of its own.
                    essence.truncate(essence.len() - usize::from(goes_on && essence.ends_with(',')));
                }
                depth += usize::from(!is_text && "([{".contains(c));
                essence.push(c);
                (after_space, goes_on) = (false, false);
            }
            let ends_here = self.code(line).len() < line.trim().len()
                || is_directive
                || ["return", "throw", "yield", "break", "continue"].iter().any(|it| line.trim_end().ends_with(it));
            goes_on = self.is_free && !ends_here && (!self.is_indented || depth > 0);
        }
        essence
    }

    /// A line without its indentation and its comment.
    pub(super) fn code<'a>(&self, line: &'a str) -> &'a str {
        let (line, mut at) = (line.trim(), 0);
        for (c, is_text) in self.characters(line) {
            let rest = &line[at..];
            let is_hash = c == '#' && (self.is_indented || !self.is_free);
            if !is_text && (is_hash || (!self.is_indented && (rest.starts_with("//") || rest.starts_with("/*")))) {
                break;
            }
            at += c.len_utf8();
        }
        if line.starts_with("* ") && !self.is_indented { "" } else { line[..at].trim_end() }
    }

    /// Each character of one line, and whether it is inside quotes. A quote that the line never closes is none.
    pub(super) fn characters(&self, line: &str) -> impl Iterator<Item = (char, bool)> {
        let (mut quote, mut is_escaped) = (None, false);
        line.char_indices().map(move |(at, c)| {
            let is_text = quote.is_some();
            match quote {
                Some(_) if is_escaped => is_escaped = false,
                Some(end) => (quote, is_escaped) = (quote.filter(|_| c != end), c == '\\' && end != '`'),
                None if c == '\'' && line[..at].ends_with(['&', '<']) => {}
                None if "\"'`".contains(c) && line[at + 1..].contains(c) => quote = Some(c),
                None => {}
            }
            (c, is_text)
        })
    }

    /// `indent`, some levels further in or out.
    pub(super) fn shift(&self, indent: &str, levels: isize) -> String {
        let width = levels.unsigned_abs() * self.unit.len();
        match levels {
            0.. => self.unit.repeat(levels.unsigned_abs()) + indent,
            _ => indent[width.min(indent.len())..].to_owned(),
        }
    }
}

/// The commonest of the usual steps by which these lines go further in.
pub(super) fn step(lines: &[impl AsRef<str>]) -> Option<usize> {
    let widths: Vec<_> = indents(lines).map(str::len).collect();
    let uses = |step| widths.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) == step).count();
    [8, 3, 2, 4].into_iter().filter(|&step| uses(step) > 0).max_by_key(|&step| uses(step))
}

pub(super) fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Those of the lines that are not blank.
pub(super) fn indents(lines: &[impl AsRef<str>]) -> impl Iterator<Item = &str> {
    lines.iter().map(AsRef::as_ref).filter(|line| !line.trim().is_empty()).map(indent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_is_ignored_only_where_the_language_ignores_it() {
        for (path, one, other, is_same) in [
            ("a.go", "f(a,b)", "f(\n\ta,\n\n\tb,\n)", true),
            ("a.go", "f(\"a b\")", "f(\"a  b\")", false),
            ("a.go", "return x", "returnx", false),
            ("a.go", "a() // b()", "a() //\nb()", false),
            ("a.js", "return\n  a;", "return a;", false),
            ("a.c", "#define F (x) x", "#define F(x) x", false),
            ("a.py", "x=f(a,\n    b)", "x = f(a, b)", true),
            ("a.py", "if a:\n  b\nc", "if a:\n  b\n  c", false),
            ("a.py", "x = (a,)", "x = (a)", false),
            ("a.sh", "  x=1   # one", "x=1 # one", true),
            ("a.sh", "x=1", "x = 1", false),
            ("Makefile", "\tgo", "    go", false),
        ] {
            let essence = |text: &str| Style::of(path, &[]).essence(&text.lines().collect::<Vec<_>>());
            assert_eq!(essence(one) == essence(other), is_same, "{path}: {one:?}");
        }
    }
}
