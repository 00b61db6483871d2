//! Finding the identifiers in a text, and splitting them into words.
//!
//! Letter case, stemming and stop words are left to the caller.

/// Where a word starts within a camel-case identifier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CamelCase {
    /// A word starts at an ASCII capital that follows a small ASCII letter: `parse`, `HTTPHeader`.
    ///
    /// The history's stored index holds hashes of these words, so this rule must not change.
    Simple,
    /// A word starts at a capital of any script, except within an acronym: `parse`, `HTTP`, `Header`.
    AcronymAware,
}

impl CamelCase {
    fn starts_word(self, previous: char, current: char, next: Option<char>) -> bool {
        match self {
            Self::Simple => previous.is_ascii_lowercase() && current.is_ascii_uppercase(),
            Self::AcronymAware => {
                current.is_uppercase() && (!previous.is_uppercase() || next.is_some_and(char::is_lowercase))
            }
        }
    }

    /// Returns the length in bytes of the first word of `text`, which has no underscores.
    fn first_word_length(self, text: &str) -> Option<usize> {
        let mut chars = text.char_indices().peekable();
        let (_, mut previous) = chars.next()?;
        while let Some((offset, current)) = chars.next() {
            let next = chars.peek().map(|&(_, next)| next);
            if self.starts_word(previous, current, next) {
                return Some(offset);
            }
            previous = current;
        }
        Some(text.len())
    }
}

/// Returns whether `c` is a letter, a digit or an underscore.
pub fn is_identifier_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Returns each run of letters, digits and underscores in `text`. Keywords and numbers count too.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_identifier_char(c)).filter(|identifier| !identifier.is_empty())
}

/// Splits an identifier into words, at its underscores and by the `camel_case` rule. No word is empty.
pub fn split_identifier(identifier: &str, camel_case: CamelCase) -> impl Iterator<Item = &str> {
    identifier.split('_').flat_map(move |mut rest| {
        std::iter::from_fn(move || {
            let (word, after) = rest.split_at(camel_case.first_word_length(rest)?);
            rest = after;
            Some(word)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "c.EventsV1Beta().parseHTTPHeader(__MAX_SIZE, größeÄnderung, _)";

    fn words(camel_case: CamelCase) -> String {
        let words: Vec<_> = identifiers(CODE).flat_map(|identifier| split_identifier(identifier, camel_case)).collect();
        words.join(" ")
    }

    #[test]
    fn identifiers_keep_their_underscores() {
        assert_eq!(identifiers("a_b(1, _c)").collect::<Vec<_>>(), ["a_b", "1", "_c"]);
    }

    #[test]
    fn the_simple_rule_splits_only_after_a_small_ascii_letter() {
        assert_eq!(words(CamelCase::Simple), "c Events V1Beta parse HTTPHeader MAX SIZE größeÄnderung");
    }

    #[test]
    fn the_acronym_aware_rule_splits_after_acronyms_and_digits_in_any_script() {
        assert_eq!(words(CamelCase::AcronymAware), "c Events V1 Beta parse HTTP Header MAX SIZE größe Änderung");
    }
}
