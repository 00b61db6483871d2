//! Guesses an answer's next tokens: if its last ones occurred before, it may go on as it did there.

use std::ops::Range;

/// A longer match predicts no better.
const MAX_MATCH: usize = 32;

pub(super) struct Drafter {
    /// The longest draft.
    most: usize,
    /// How many tokens match by chance. Fewer do in an answer that is meant to copy its input.
    chance: usize,
    /// Where the last draft came from. After an edit, a copy most likely goes on just past there.
    cursor: usize,
}

impl Drafter {
    pub(super) fn new(most: usize, is_copy: bool) -> Self {
        Self { most, chance: if is_copy { 1 } else { 3 }, cursor: 0 }
    }

    /// The part of `tokens` to try next.
    ///
    /// A match of m tokens beyond chance lasts j more with a chance of about m / (m + j). A token is worth checking while that is
    /// above 1 / (1 + `leverage`), which is its cost in this pass over its cost in a pass of its own.
    pub(super) fn draft(&mut self, tokens: &[u32], leverage: f32) -> Range<usize> {
        if self.most == 0 {
            return 0..0;
        }
        let matched = |end: usize| {
            tokens[..end].iter().rev().zip(tokens.iter().rev()).take(MAX_MATCH).take_while(|(a, b)| a == b).count()
        };
        let cursor = self.cursor.clamp(1, tokens.len());
        let places = (cursor..tokens.len()).chain((1..cursor).rev());
        let (start, length) =
            places.map(|end| (end, matched(end))).fold((0, 0), |best, it| if it.1 > best.1 { it } else { best });
        if length > self.chance {
            self.cursor = start;
        }
        let worth = (length.saturating_sub(self.chance) as f32 * leverage) as usize;
        start..tokens.len().min(start + worth.min(self.most))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(drafter: &mut Drafter, text: &str, leverage: f32) -> String {
        text[drafter.draft(&text.bytes().map(u32::from).collect::<Vec<_>>(), leverage)].to_owned()
    }

    #[test]
    fn a_draft_grows_with_its_match_and_shrinks_in_a_full_batch() {
        let copy = |text, leverage| draft(&mut Drafter::new(6, true), text, leverage);
        assert_eq!(
            ["abcdefghijk|a", "abcdefghijk|ab", "abcdefghijk|abc"].map(|text| copy(text, 2.0)),
            ["", "cd", "defg"]
        );
        assert_eq!([9.0, 0.4].map(|leverage| copy("abcdefghijk|abcd", leverage)), ["efghij", "e"]);
        assert_eq!(draft(&mut Drafter::new(6, false), "abcdefghijk|abc", 9.0), "");
        assert_eq!(draft(&mut Drafter::new(0, true), "abcdefghijk|abcd", 9.0), "");
    }

    #[test]
    fn after_an_edit_the_copy_goes_on_where_it_was() {
        let mut drafter = Drafter::new(3, true);
        assert_eq!(draft(&mut drafter, "one; two; six; ten|one; tw", 3.0), "o; ");
        assert_eq!(draft(&mut drafter, "one; two; six; ten|one; twX; ", 3.0), "six");
    }
}
