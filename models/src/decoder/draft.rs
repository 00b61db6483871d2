//! Drafts for speculative decoding, by prompt lookup.
//!
//! If a sequence's last tokens occurred before, it may go on as it did there, so the tokens that followed are verified
//! in the same forward pass. A revision mostly copies its code, so most drafts hold. A draft gets longer with the
//! match, and shorter as the batch fills.

use std::ops::Range;

/// The most tokens that are compared. A longer match predicts no better.
const MAX_MATCH_LEN: usize = 32;

/// The source of one sequence's drafts.
pub(super) struct Drafter {
    max_draft_len: usize,
    /// The length of a match that is likely to be mere chance. It is lower in an answer that should copy its input.
    chance_match_len: usize,
    /// The position that the last draft came from. After an edit, a copy most likely goes on just past there.
    cursor: usize,
}

impl Drafter {
    pub(super) fn new(max_draft_len: usize, copies_input: bool) -> Self {
        Self { max_draft_len, chance_match_len: if copies_input { 1 } else { 3 }, cursor: 0 }
    }

    /// Returns the range of `tokens` that is likely to come next.
    ///
    /// A match that is m tokens longer than chance goes on for j more with a probability of about m / (m + j). A token
    /// is worth verifying while that is above 1 / (1 + `spare_rows`), which is its cost in this pass over its cost in
    /// a pass of its own. `spare_rows` is this sequence's share of the rows that a pass computes almost for free.
    pub(super) fn draft(&mut self, tokens: &[u32], spare_rows: f32) -> Range<usize> {
        if self.max_draft_len == 0 {
            return 0..0;
        }
        // Among equally long matches, the first past the cursor wins, and otherwise the nearest before it.
        let cursor = self.cursor.clamp(1, tokens.len());
        let mut start = 0;
        let mut match_len = 0;
        for candidate in (cursor..tokens.len()).chain((1..cursor).rev()) {
            let length = common_suffix_len(&tokens[..candidate], tokens);
            if length > match_len {
                start = candidate;
                match_len = length;
            }
        }
        if match_len > self.chance_match_len {
            self.cursor = start;
        }
        let worthwhile_len = (match_len.saturating_sub(self.chance_match_len) as f32 * spare_rows) as usize;
        start..tokens.len().min(start + worthwhile_len.min(self.max_draft_len))
    }
}

/// Counts the last tokens that two slices share, up to [`MAX_MATCH_LEN`].
fn common_suffix_len(left: &[u32], right: &[u32]) -> usize {
    left.iter().rev().zip(right.iter().rev()).take(MAX_MATCH_LEN).take_while(|(left, right)| left == right).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the draft for a text whose bytes are its tokens.
    fn draft(drafter: &mut Drafter, text: &str, spare_rows: f32) -> String {
        let tokens: Vec<_> = text.bytes().map(u32::from).collect();
        text[drafter.draft(&tokens, spare_rows)].to_owned()
    }

    #[test]
    fn a_draft_grows_with_its_match_and_shrinks_in_a_full_batch() {
        let copy = |text, spare_rows| draft(&mut Drafter::new(6, true), text, spare_rows);
        assert_eq!(copy("abcdefghijk|a", 2.0), "");
        assert_eq!(copy("abcdefghijk|ab", 2.0), "cd");
        assert_eq!(copy("abcdefghijk|abc", 2.0), "defg");
        assert_eq!(copy("abcdefghijk|abcd", 9.0), "efghij");
        assert_eq!(copy("abcdefghijk|abcd", 0.4), "e");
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
