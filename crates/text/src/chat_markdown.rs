//! Markdown for Mattermost, whose renderer shows the backslash of some escapes.

use crate::markdown::code_span;

/// The characters that [`crate::markdown`] may escape, and before which Mattermost shows a backslash.
const UNKNOWN_ESCAPES: &str = "<&$%/=:";

/// Sets as code each word of `markdown` that has such an escape. `markdown` must come from [`crate::markdown`].
pub fn adapt(markdown: &str) -> String {
    let mut adapted = String::with_capacity(markdown.len());
    let mut rest = markdown;
    while !rest.is_empty() {
        let is_code = rest.starts_with('`');
        let (piece, after) = rest.split_at(if is_code { code_length(rest) } else { word_length(rest) });
        match unescaped(piece).filter(|_| !is_code) {
            // Two code spans may not touch, because their backticks would join.
            Some(word) => {
                let gap = |touches| if touches { " " } else { "" };
                adapted +=
                    &format!("{}{}{}", gap(adapted.ends_with('`')), code_span(&word), gap(after.starts_with('`')));
            }
            None => adapted += piece,
        }
        rest = after;
    }
    adapted
}

/// Returns the length of the code span or block at the start of `text`. Neither holds a run of backticks as long as its own.
fn code_length(text: &str) -> usize {
    let content = text.trim_start_matches('`');
    let backticks = &text[..text.len() - content.len()];
    content.find(backticks).map_or(text.len(), |end| end + 2 * backticks.len())
}

/// Returns the length of the word, or of the one white space, at the start of `text`.
fn word_length(text: &str) -> usize {
    let mut chars = text.char_indices();
    while let Some((index, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            ' ' | '\n' | '`' => return index.max(1),
            _ => {}
        }
    }
    text.len()
}

/// Returns a word without its escapes, if Mattermost does not know one of them.
fn unescaped(word: &str) -> Option<String> {
    let mut plain = String::new();
    let mut has_unknown_escape = false;
    let mut chars = word.chars();
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next() } else { None };
        has_unknown_escape |= escaped.is_some_and(|escaped| UNKNOWN_ESCAPES.contains(escaped));
        plain.push(escaped.unwrap_or(c));
    }
    has_unknown_escape.then_some(plain)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::markdown::{code_block, text};

    #[test]
    fn only_a_word_with_an_unknown_escape_becomes_code() {
        assert_eq!(adapt(&text("/x if a < b && 50% of c_d")), r"`/x` if a `<` b `&&` `50%` of c\_d");
        assert_eq!(adapt(&text("`a`<`@b`")), "`a` `<` `@b`");
        let block = code_block("diff", "+printf(\"\\%\") ```");
        assert_eq!(adapt(&block), block);
    }
}
