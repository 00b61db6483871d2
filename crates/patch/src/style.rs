//! What white space means in a file's language, and how the file is indented.
//!
//! Revisions are compared without the layout that their language ignores:
//!
//! | Languages | The layout that counts |
//! |---|---|
//! | Go, Rust, C, Java, JavaScript and their like | None outside strings |
//! | Python | Indentation |
//! | YAML, Makefiles, Markdown and their like | Indentation and line breaks |
//! | Any other | Line breaks |

use precedent_text::is_identifier_char;

use crate::lines::{indent, indent_width, indents, is_blank, is_closing_bracket, is_opening_bracket};

/// The extensions of languages that ignore spaces between tokens.
const SPACING_IGNORED: [&str; 32] = [
    "go", "rs", "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu", "java", "kt", "scala", "cs", "swift", "dart",
    "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "php", "json", "proto", "sql", "zig", "py", "pyi",
];
/// The extensions and file names of languages in which indentation has meaning.
const INDENTATION_SIGNIFICANT: [&str; 14] =
    ["py", "pyi", "yaml", "yml", "hs", "elm", "fs", "nim", "coffee", "sass", "pug", "md", "mk", "makefile"];
/// The keywords after which a line break ends the statement in JavaScript.
const STATEMENT_ENDING_KEYWORDS: [&str; 5] = ["return", "throw", "yield", "break", "continue"];

/// The rules of white space in one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Style {
    /// Whether the language ignores spaces between tokens.
    pub(crate) ignores_spacing: bool,
    /// Whether indentation has meaning in the language.
    pub(crate) has_significant_indent: bool,
    pub(crate) is_go: bool,
    /// One level of indentation.
    pub(crate) unit: String,
}

impl Style {
    /// Detects the style from a file's name, and from as many of its lines as are at hand.
    pub(crate) fn detect(path: &str, lines: &[&str]) -> Self {
        let extension = path.rsplit(['.', '/']).next().unwrap_or_default().to_lowercase();
        let extension = extension.as_str();
        let indented_with = |blank| indents(lines).filter(|indent| indent.starts_with(blank)).count();
        let unit = match (indented_with('\t'), indented_with(' '), extension) {
            (0, 0, "go" | "mk" | "makefile") => "\t".to_owned(),
            (tabs @ 1.., spaces, _) if tabs >= spaces || extension == "go" => "\t".to_owned(),
            (.., "yaml" | "yml") => " ".repeat(indent_width(lines).unwrap_or(2)),
            _ => " ".repeat(indent_width(lines).unwrap_or(4)),
        };
        Self {
            ignores_spacing: SPACING_IGNORED.contains(&extension),
            has_significant_indent: INDENTATION_SIGNIFICANT.contains(&extension),
            is_go: extension == "go",
            unit,
        }
    }

    /// Returns a text that is equal for two pieces of code that differ only in layout which the language ignores.
    pub(crate) fn normalize(&self, lines: &[impl AsRef<str>]) -> String {
        let mut text = String::new();
        let mut open_brackets = 0_usize;
        // A line is joined to the one above if the language ignores the break between them.
        let mut is_joined = false;
        for line in lines.iter().map(AsRef::as_ref).filter(|line| !is_blank(line)) {
            if !is_joined {
                text.push('\n');
                if self.has_significant_indent {
                    text.push_str(indent(line));
                }
            }
            // In C, a space after a macro's name changes its meaning.
            let keeps_spaces = !self.ignores_spacing || is_directive(line);
            let mut follows_space = is_joined;
            for (c, is_quoted) in scan_quotes(line.trim()) {
                if c.is_whitespace() && !is_quoted {
                    follows_space = true;
                    continue;
                }
                if follows_space && (keeps_spaces || (is_identifier_char(c) && text.ends_with(is_identifier_char))) {
                    text.push(' ');
                }
                if !is_quoted && is_opening_bracket(c) {
                    open_brackets += 1;
                }
                if !is_quoted && is_closing_bracket(c) {
                    open_brackets = open_brackets.saturating_sub(1);
                    // A formatter adds this comma when it puts the bracket on a line of its own.
                    if is_joined && text.ends_with(',') {
                        text.pop();
                    }
                }
                text.push(c);
                follows_space = false;
                is_joined = false;
            }
            is_joined = self.ignores_break_after(line, open_brackets);
        }
        text
    }

    /// Returns a line without its indentation and its comment.
    pub(crate) fn code<'a>(&self, line: &'a str) -> &'a str {
        let line = line.trim();
        let continues_block_comment = line.starts_with("* ") && !self.has_significant_indent;
        if continues_block_comment {
            return "";
        }
        let mut end = 0;
        for (c, is_quoted) in scan_quotes(line) {
            if !is_quoted && self.starts_with_comment(&line[end..]) {
                break;
            }
            end += c.len_utf8();
        }
        line[..end].trim_end()
    }

    /// Returns whether a line is blank, or holds only a comment.
    pub(crate) fn has_no_code(&self, line: &str) -> bool {
        self.code(line).is_empty()
    }

    /// Returns `indent` moved in by `levels`, or out if `levels` is negative.
    pub(crate) fn shift(&self, indent: &str, levels: isize) -> String {
        if levels >= 0 {
            return self.unit.repeat(levels.unsigned_abs()) + indent;
        }
        let width = levels.unsigned_abs() * self.unit.len();
        indent[width.min(indent.len())..].to_owned()
    }

    fn ignores_break_after(&self, line: &str, open_brackets: usize) -> bool {
        let ends_in_comment = self.code(line).len() < line.trim().len();
        let ends_in_keyword = STATEMENT_ENDING_KEYWORDS.iter().any(|keyword| line.trim_end().ends_with(keyword));
        if ends_in_comment || ends_in_keyword || is_directive(line) {
            return false;
        }
        self.ignores_spacing && (!self.has_significant_indent || open_brackets > 0)
    }

    fn starts_with_comment(&self, text: &str) -> bool {
        let has_hash_comments = self.has_significant_indent || !self.ignores_spacing;
        let has_slash_comments = !self.has_significant_indent;
        (has_hash_comments && text.starts_with('#'))
            || (has_slash_comments && (text.starts_with("//") || text.starts_with("/*")))
    }
}

/// Returns the characters of `code` that are outside quotes.
pub(crate) fn unquoted_chars(code: &str) -> impl Iterator<Item = char> {
    scan_quotes(code).filter(|(_, is_quoted)| !is_quoted).map(|(c, _)| c)
}

/// Returns each character of one line, and whether it is inside quotes. A quote that the line never closes is ignored.
fn scan_quotes(line: &str) -> impl Iterator<Item = (char, bool)> {
    let mut open_quote = None;
    let mut is_escaped = false;
    line.char_indices().map(move |(index, c)| {
        let is_quoted = open_quote.is_some();
        match open_quote {
            Some(_) if is_escaped => is_escaped = false,
            Some(quote) if c == quote => open_quote = None,
            Some(quote) => is_escaped = c == '\\' && quote != '`',
            // This apostrophe starts a lifetime in Rust.
            None if c == '\'' && line[..index].ends_with(['&', '<']) => {}
            None if "\"'`".contains(c) && line[index + 1..].contains(c) => open_quote = Some(c),
            None => {}
        }
        (c, is_quoted)
    })
}

fn is_directive(line: &str) -> bool {
    line.trim_start().starts_with('#')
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
            let normalize = |text: &str| Style::detect(path, &[]).normalize(&text.lines().collect::<Vec<_>>());
            assert_eq!(normalize(one) == normalize(other), is_same, "{path}: {one:?}");
        }
    }
}
