//! Telling a secret from what only stands where one would, and a command from talk about one.

use std::sync::LazyLock;

use regex::Regex;

/// The length of the longest placeholder. A longer random value would spell one of the placeholder words too often.
const MAX_PLACEHOLDER_BYTES: usize = 120;
/// The length of the shortest value that can look random.
const MIN_RANDOM_BYTES: usize = 8;
/// The furthest that the ends of a line are looked for. A minified file has none nearby, and may have many matches.
const MAX_LINE_SEARCH_BYTES: usize = 1000;

/// The pattern of a variable, a template, a reference to a secret store, or a stand-in such as `changeme`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let variables = r"\$[{(]|\{\{|#\{|^\$\$?[A-Za-z_][A-Za-z0-9_]*$|^\$\$?[A-Z_]{2}|^\$env:|^%[A-Za-z_(]|^\{[A-Za-z0-9_.\[\]]*\}$|<[A-Za-z].*>|^@[A-Za-z_.]+@$|^__.*__$";
    let words = r"example|sample|dummy|fake|placeholder|change.?(?:me|it|this)|your[-_ ]|replace|redacted|todo|insert|not.?a?.?real|[-_]here$";
    Regex::new(&format!(r"{variables}|\*\*\*|\.\.\.|…|^ENC[\[(]|^(?:vault|op|arn|ref\+[a-z]+):|^projects/|^<\|.*\|>$|^[#.][a-z-]+$|^[a-z]+[|\[][a-z0-9|:=\]]+$|^[\^~]?[0-9]+\.[0-9]+\.|(?i:xxxx|{words})"))
        .expect("the pattern is valid")
});
/// The pattern of a name: words and small numbers with separators between them, a path, an address, or camel case.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let word = "(?:[a-z]*(?:[A-Z][a-z]{2,})*[0-9]{0,4}|[A-Z]+[0-9]{0,4}|[a-z][0-9]{1,2}[a-z]|[A-Z][a-z])";
    Regex::new(&format!(r"^{word}(?:[-_./:]+{word})+$|^[a-z][a-z+]*://|^[A-Z]?[a-z]+(?:[A-Z][a-z]+|ID|URL|API)*[:?.]?$|^[A-Z]+$|^[0-9.]+$"))
        .expect("the pattern is valid")
});
/// The pattern of a line that only prints, logs or raises a string.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let printer = r"(?:echo|[a-z]*[Pp]rint[a-z]*!?|[A-Za-z.]+\.(?:Print[a-z]*|print[a-z]*|log|info|warn|warning|error)|log|warn|die|raise [A-Za-z]+|throw new [A-Za-z]+)";
    Regex::new(&format!(r#"^[ \t@-]*{printer}(?: -e)?[ (]+f?(?:"[^"]*"|'[^']*'|`[^`]*`)[^|&]*(?:>&2)?$"#))
        .expect("the pattern is valid")
});

/// Returns whether `value` only stands for a secret, as `${VAR}`, `<token>`, `changeme` and `aaaa` do.
pub(crate) fn is_placeholder(value: &str) -> bool {
    let mut distinct_bytes: Vec<_> = value.bytes().collect();
    distinct_bytes.sort_unstable();
    distinct_bytes.dedup();
    distinct_bytes.len() <= 2 || (value.len() <= MAX_PLACEHOLDER_BYTES && PLACEHOLDER.is_match(value))
}

/// Returns whether nobody would have chosen `value` as a name. A phrase is random if one of its words with a digit is.
pub(crate) fn looks_random(value: &str) -> bool {
    if is_phrase(value) {
        let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
        return value.split(' ').any(|word| has_digit(word) && word.is_ascii() && looks_random(word));
    }
    value.len() >= MIN_RANDOM_BYTES && value.bytes().any(|byte| byte.is_ascii_alphabetic()) && !NAME.is_match(value)
}

/// Returns whether `value` reads like human language, such as a label or its translation.
pub(crate) fn is_phrase(value: &str) -> bool {
    value.contains(' ') || !value.is_ascii()
}

/// Returns whether `line` starts as a comment does, in any common language.
pub(crate) fn is_comment(line: &str) -> bool {
    ["#", "//", "/*", "* ", "<!--", "-- ", ";"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Returns whether `line` only prints, logs or raises a string.
pub(crate) fn is_message(line: &str) -> bool {
    MESSAGE.is_match(line)
}

/// Returns the line that holds `offset`, or the nearby part of a very long one.
pub(crate) fn line_around(text: &str, offset: usize) -> &str {
    let earliest = text.floor_char_boundary(offset.saturating_sub(MAX_LINE_SEARCH_BYTES));
    let latest = text.ceil_char_boundary(offset + MAX_LINE_SEARCH_BYTES);
    let start = text[earliest..offset].rfind('\n').map_or(earliest, |line_feed| earliest + line_feed + 1);
    let end = text[offset..latest].find('\n').map_or(latest, |line_feed| offset + line_feed);
    &text[start..end]
}
