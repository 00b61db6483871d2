//! Telling a secret from what only stands where one would, and a command from talk about one.

use std::sync::LazyLock;

use regex::Regex;

/// Past this length, a random value would spell one of the placeholder words too often.
const MAX_PLACEHOLDER_BYTES: usize = 120;
/// How far to look for the ends of a line. A minified file's has none nearby, and may have thousands of matches.
const REACH: usize = 1000;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let variables = r"\$[{(]|\{\{|#\{|^\$\$?[A-Za-z_][A-Za-z0-9_]*$|^\$\$?[A-Z_]{2}|^\$env:|^%[A-Za-z_(]|^\{[A-Za-z0-9_.\[\]]*\}$|<[A-Za-z].*>|^@[A-Za-z_.]+@$|^__.*__$";
    let words = r"example|sample|dummy|fake|placeholder|change.?(?:me|it|this)|your[-_ ]|replace|redacted|todo|insert|not.?a?.?real|[-_]here$";
    Regex::new(&format!(r"{variables}|\*\*\*|\.\.\.|…|^ENC[\[(]|^(?:vault|op|arn|ref\+[a-z]+):|^projects/|^<\|.*\|>$|^[#.][a-z-]+$|^[a-z]+[|\[][a-z0-9|:=\]]+$|^[\^~]?[0-9]+\.[0-9]+\.|(?i:xxxx|{words})"))
        .expect("a test uses it")
});
/// Words and small numbers with separators between them, a path or an address, or a word in camel case.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let word = "(?:[a-z]*(?:[A-Z][a-z]{2,})*[0-9]{0,4}|[A-Z]+[0-9]{0,4}|[a-z][0-9]{1,2}[a-z]|[A-Z][a-z])";
    Regex::new(&format!(r"^{word}(?:[-_./:]+{word})+$|^[a-z][a-z+]*://|^[A-Z]?[a-z]+(?:[A-Z][a-z]+|ID|URL|API)*[:?.]?$|^[A-Z]+$|^[0-9.]+$"))
        .expect("a test uses it")
});
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let printer = r"(?:echo|[a-z]*[Pp]rint[a-z]*!?|[A-Za-z.]+\.(?:Print[a-z]*|print[a-z]*|log|info|warn|warning|error)|log|warn|die|raise [A-Za-z]+|throw new [A-Za-z]+)";
    Regex::new(&format!(r#"^[ \t@-]*{printer}(?: -e)?[ (]+f?(?:"[^"]*"|'[^']*'|`[^`]*`)[^|&]*(?:>&2)?$"#))
        .expect("a test uses it")
});

pub(super) fn is_placeholder(value: &str) -> bool {
    let mut bytes: Vec<_> = value.bytes().collect();
    bytes.sort_unstable();
    bytes.dedup();
    bytes.len() <= 2 || (value.len() <= MAX_PLACEHOLDER_BYTES && PLACEHOLDER.is_match(value))
}

/// Whether nobody would have chosen this as a name.
pub(super) fn looks_random(value: &str) -> bool {
    if is_phrase(value) {
        return value
            .split(' ')
            .any(|word| word.contains(|c: char| c.is_ascii_digit()) && word.is_ascii() && looks_random(word));
    }
    value.len() >= 8 && value.bytes().any(|it| it.is_ascii_alphabetic()) && !NAME.is_match(value)
}

/// Such as a label or its translation.
pub(super) fn is_phrase(value: &str) -> bool {
    value.contains(' ') || !value.is_ascii()
}

pub(super) fn is_comment(line: &str) -> bool {
    ["#", "//", "/*", "* ", "<!--", "-- ", ";"].iter().any(|start| line.trim_start().starts_with(start))
}

pub(super) fn is_message(line: &str) -> bool {
    MESSAGE.is_match(line)
}

pub(super) fn line_around(text: &str, at: usize) -> &str {
    let (first, last) = (text.floor_char_boundary(at.saturating_sub(REACH)), text.ceil_char_boundary(at + REACH));
    &text[text[first..at].rfind('\n').map_or(first, |it| first + it + 1)
        ..text[at..last].find('\n').map_or(last, |it| at + it)]
}
