//! Finding the lines of a hunk that are inside a multi-line comment or string, and so only look like code.

use crate::language::Language;

/// The marks around one kind of multi-line comment or string.
#[derive(Clone, Copy)]
struct Delimiters {
    open: &'static str,
    close: &'static str,
}

const BLOCK_COMMENT: Delimiters = Delimiters { open: "/*", close: "*/" };
const TRIPLE_QUOTES: Delimiters = Delimiters { open: r#"""""#, close: r#"""""# };
const TRIPLE_APOSTROPHES: Delimiters = Delimiters { open: "'''", close: "'''" };
const BACKTICKS: Delimiters = Delimiters { open: "`", close: "`" };
const RUST_RAW_STRING: Delimiters = Delimiters { open: "r#\"", close: "\"#" };
const CPP_RAW_STRING: Delimiters = Delimiters { open: "R\"(", close: ")\"" };

/// Returns, for each line, whether it starts inside a comment or a string. The first line is the hunk's heading.
///
/// A hunk may itself start inside one, and then shows only its end. A hunk that shows neither end cannot be told from
/// code.
pub fn starts_in_comment_or_string(language: Language, lines: &[&str]) -> Vec<bool> {
    let mut scanner = Scanner::new(language);
    let mut previous_line = None;
    for &line in lines {
        scanner.scan_line(line, previous_line);
        previous_line = Some(line);
    }
    scanner.starts_inside
}

struct Scanner {
    delimiters: &'static [Delimiters],
    line_comment: &'static str,
    /// The mark that will end the comment or string that the scanner is in.
    awaited_close: Option<&'static str>,
    /// Whether any mark was seen. Only the first one can close something that was opened above the hunk.
    has_seen_mark: bool,
    /// The answer for each line so far.
    starts_inside: Vec<bool>,
}

impl Scanner {
    fn new(language: Language) -> Self {
        let delimiters: &[Delimiters] = match language {
            Language::Python => &[TRIPLE_QUOTES, TRIPLE_APOSTROPHES],
            Language::Java => &[BLOCK_COMMENT, TRIPLE_QUOTES],
            Language::Rust => &[BLOCK_COMMENT, RUST_RAW_STRING],
            Language::C | Language::Cpp => &[BLOCK_COMMENT, CPP_RAW_STRING],
            Language::Go | Language::TypeScript | Language::Tsx | Language::JavaScript => &[BLOCK_COMMENT, BACKTICKS],
        };
        let line_comment = if language == Language::Python { "#" } else { "//" };
        Self { delimiters, line_comment, awaited_close: None, has_seen_mark: false, starts_inside: Vec::new() }
    }

    fn scan_line(&mut self, line: &str, previous_line: Option<&str>) {
        self.starts_inside.push(self.awaited_close.is_some());
        let mut offset = 0;
        while let Some(length) = self.scan_token(previous_line, &line[..offset], &line[offset..]) {
            offset += length;
        }
    }

    /// Reads the start of `rest`, and returns the number of bytes read. Returns `None` when the line has no more code.
    fn scan_token(&mut self, previous_line: Option<&str>, before: &str, rest: &str) -> Option<usize> {
        let next = rest.chars().next()?;
        if let Some(close) = self.awaited_close {
            if !rest.starts_with(close) {
                return Some(next.len_utf8());
            }
            self.awaited_close = None;
            return Some(close.len());
        }
        if let Some(close) = self.close_without_open(previous_line, before, rest) {
            self.starts_inside.fill(true);
            self.has_seen_mark = true;
            return Some(close.len());
        }
        if let Some(delimiters) = self.delimiters.iter().find(|delimiters| rest.starts_with(delimiters.open)) {
            self.awaited_close = Some(delimiters.close);
            self.has_seen_mark = true;
            return Some(delimiters.open.len());
        }
        match next {
            _ if rest.starts_with(self.line_comment) => None,
            // A one-line string is passed over whole, since it may hold a mark.
            '"' | '\'' => Some(rest[1..].find(next).map_or(1, |length| length + 2)),
            _ => Some(next.len_utf8()),
        }
    }

    /// Returns the mark at the start of `rest`, if it closes a comment or string that was opened above the hunk.
    fn close_without_open(&self, previous_line: Option<&str>, before: &str, rest: &str) -> Option<&'static str> {
        if self.has_seen_mark {
            return None;
        }
        let previous_line = previous_line?;
        self.delimiters.iter().find_map(|&Delimiters { open, close }| {
            let after = rest.strip_prefix(close)?;
            (open != close || looks_like_string_end(previous_line, before, after)).then_some(close)
        })
    }
}

/// Judges a mark that both opens and closes a string. An opening one follows an operator, a bracket, `return` or the
/// line that starts a block, and a closing one is followed by nothing but punctuation.
fn looks_like_string_end(previous_line: &str, before: &str, after: &str) -> bool {
    let preceding = if before.trim().is_empty() { previous_line.trim_end() } else { before.trim_end() };
    let expects_value = preceding.ends_with(['=', '(', '[', ',', ':', '+']) || preceding.ends_with("return");
    !expects_value && after.trim_matches([' ', ')', ']', ',', ';']).is_empty()
}
