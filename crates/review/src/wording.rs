//! How alike two findings' messages are, judged without a model.

use std::collections::HashSet;

use precedent_text::identifiers;

/// The words that any message may have, whatever its point.
const STOP_WORDS: &str = "a an and any are as at be because been before but by can could do does for from has have here \
    if in instead into is it its line may might must never no not of on or should so such than that the then there \
    these this to use was when which while will with without would";
/// The number of a word's first letters that are compared, so that "dropped" matches "drops".
const STEM_CHARS: usize = 4;

/// Returns the cosine of the two messages' sets of words, from 0 if they share none to 1 if they are equal.
///
/// The names in `code`, which the messages are about, do not count. Two different points on one line both name those.
pub(crate) fn message_similarity(first: &str, second: &str, code: &str) -> f32 {
    if first == second {
        return 1.0;
    }
    let code = code.to_lowercase();
    let ignored: HashSet<_> = identifiers(&code).chain(STOP_WORDS.split(' ')).collect();
    let first = stems(first, &ignored);
    let second = stems(second, &ignored);
    let shared = first.intersection(&second).count();
    shared as f32 / ((first.len() * second.len()).max(1) as f32).sqrt()
}

/// Returns whether two messages are one sentence with a part exchanged, as in "allows SQL injection" and "allows path
/// traversal". Such messages share most of their words, and that part is their point.
pub(crate) fn differ_in_one_part(first: &str, second: &str) -> bool {
    let [first, second] = [first, second].map(str::to_lowercase);
    let [first, second]: [Vec<_>; 2] = [identifiers(&first).collect(), identifiers(&second).collect()];
    let same_start = first.iter().zip(&second).take_while(|(one, other)| one == other).count();
    let same_end = first.iter().rev().zip(second.iter().rev()).take_while(|(one, other)| one == other).count();
    let shared = same_start + same_end;
    shared < first.len().min(second.len()) && 2 * shared >= first.len().max(second.len())
}

fn stems(message: &str, ignored: &HashSet<&str>) -> HashSet<String> {
    let message = message.to_lowercase();
    let words = identifiers(&message).filter(|word| word.len() > 1 && !ignored.contains(word));
    words.map(|word| word.chars().take(STEM_CHARS).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_make_a_point_count() {
        let similarity = |other| message_similarity("The error of os.Open is dropped.", other, "f, _ := os.Open(p)");
        assert_eq!(similarity("This drops Open's errors."), 1.0);
        assert_eq!(similarity("The error of os.Open is ignored."), 0.5);
        assert_eq!(similarity("The file of os.Open is never closed."), 0.0);
    }

    #[test]
    fn an_exchanged_part_is_told_from_an_addition_and_from_other_wording() {
        let differs = |other| differ_in_one_part("The user argument is not validated.", other);
        assert!(differs("The path argument is not validated."));
        assert!(differs("The user argument is not escaped."));
        assert!(!differs("The user argument is not validated at all."));
        assert!(!differs("Nothing validates the user argument."));
    }
}
