//! A model's regular expression, which is matched in linear time.
//!
//! Git never sees the pattern, because its own engines backtrack. It gets only some plain texts that a match must hold.

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

const MAX_COMPILED_BYTES: usize = 1 << 20;
/// The most texts that git is asked to look for, for one part of a pattern. Each costs a pass over every file.
const MAX_TEXTS: usize = 16;

pub(crate) struct Pattern {
    pub(crate) regex: Regex,
    /// The texts of which every match holds one. The empty text says nothing.
    pub(crate) required_texts: Vec<String>,
}

impl Pattern {
    /// Returns `None` if `source` is no regular expression, or one that is too large.
    pub(crate) fn new(source: &str) -> Option<Self> {
        let regex = RegexBuilder::new(source).size_limit(MAX_COMPILED_BYTES).build().ok()?;
        let texts = required_texts(&regex_syntax::parse(source).ok()?);
        Some(Self { regex, required_texts: texts.unwrap_or_else(|| vec![String::new()]) })
    }
}

fn required_texts(pattern: &Hir) -> Option<Vec<String>> {
    match pattern.kind() {
        HirKind::Capture(group) => required_texts(&group.sub),
        HirKind::Alternation(choices) => Some(choices.iter().map(required_texts).collect::<Option<Vec<_>>>()?.concat()),
        HirKind::Concat(parts) => {
            let of_parts = parts.iter().filter_map(required_texts);
            let shortest = |texts: &Vec<String>| texts.iter().map(String::len).min();
            prefixes(pattern).into_iter().chain(of_parts).max_by_key(shortest)
        }
        _ => prefixes(pattern),
    }
}

/// Returns the texts with one of which every match starts, if they are few and can be passed to git.
fn prefixes(pattern: &Hir) -> Option<Vec<String>> {
    let prefixes = Extractor::new().limit_total(MAX_TEXTS).extract(pattern);
    let texts = prefixes.literals()?.iter().map(|prefix| String::from_utf8(prefix.as_bytes().to_vec()).ok());
    let texts: Vec<_> = texts.collect::<Option<_>>()?;
    let is_usable = |text: &String| !text.is_empty() && !text.contains(['\0', '\n']);
    (!texts.is_empty() && texts.iter().all(is_usable)).then_some(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_gets_the_longest_text_that_every_match_holds() {
        let texts = |source| Pattern::new(source).unwrap().required_texts;
        assert_eq!(texts(r"\w+_flush\("), ["_flush("]);
        assert_eq!(texts(r"^\s*(alpha|beta)\b"), ["alpha", "beta"]);
        assert_eq!(texts(r"one.*two2|three"), ["two2", "three"]);
        assert_eq!(texts(r"long_name|\w+"), [""]);
        assert_eq!(texts(r"(optional)?\d+\w"), [""]);
    }

    #[test]
    fn a_pattern_that_would_be_costly_is_refused() {
        assert!(Pattern::new(r"(a+)+\1").is_none());
        assert!(Pattern::new(r"(\w{100}){100}").is_none());
    }
}
