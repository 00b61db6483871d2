//! Decides which findings have one cause, and so become one comment.
//!
//! Only a model can tell that two wordings mean one fault. A weak one groups at random, though, so its word counts only
//! for messages that have something in common, or if it has shown its strength by verifying both findings.

use precedent_domain::{Finding, Verification};

use crate::wording::{differ_in_one_part, message_similarity};

/// The least similarity at which a model is believed that two messages have one cause.
const MIN_PLAUSIBLE_SIMILARITY: f32 = 0.1;
/// The least similarity at which two messages say the same, whatever a model thinks.
const MIN_EQUAL_SIMILARITY: f32 = 0.9;

/// Returns groups of two or more indices into `findings`. `proposed` are the groups that a model has named.
pub fn group_by_cause(findings: &[&Finding], proposed: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let is_proposed = |pair: [usize; 2]| proposed.iter().any(|group| pair.iter().all(|index| group.contains(index)));
    let have_one_cause = |first: usize, second: usize| {
        let similarity = message_similarity(&findings[first].message, &findings[second].message, "");
        let are_verified = [first, second].iter().all(|&index| findings[index].verification == Verification::Verified);
        let is_plausible = is_proposed([first, second]) && (are_verified || similarity >= MIN_PLAUSIBLE_SIMILARITY);
        is_plausible || (similarity >= MIN_EQUAL_SIMILARITY && is_repetition(findings[first], findings[second]))
    };
    let mut groups = Vec::<Vec<usize>>::new();
    for index in 0..findings.len() {
        match groups.iter_mut().find(|group| group.iter().any(|&member| have_one_cause(member, index))) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.retain(|group| group.len() > 1);
    groups
}

/// Whether two findings in the same words are one. A patch mends only its own line, so a finding with one stands apart.
fn is_repetition(first: &Finding, second: &Finding) -> bool {
    let has_patch = first.suggestion.is_some() || second.suggestion.is_some();
    !has_patch && !differ_in_one_part(&first.message, &second.message)
}

#[cfg(test)]
mod tests {
    use precedent_domain::{Severity, Suggestion};

    use super::*;

    const RACE: &str = "`count` is written without holding the lock, which races with the reader.";
    const SAME_RACE: &str = "The reader takes no lock, so it can see `count` half updated.";
    const LEAK: &str = "This file handle stays open after an early return.";

    fn groups(messages: &[&str], has_patches: bool, proposed: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let finding = |message: &&str| Finding {
            suggestion: has_patches.then(|| Suggestion {
                line: 1,
                end_line: 1,
                text: "b".into(),
                original: "a".into(),
            }),
            ..Finding::from_rule("", Severity::Warning, (*message).to_owned(), "a.go", 1, "a")
        };
        let findings: Vec<_> = messages.iter().map(finding).collect();
        group_by_cause(&Vec::from_iter(&findings), proposed)
    }

    #[test]
    fn a_model_is_believed_only_about_messages_with_something_in_common() {
        assert_eq!(groups(&[RACE, LEAK, SAME_RACE], true, &[vec![0, 1, 2]]), [[0, 2]]);
        assert!(groups(&[RACE, LEAK, SAME_RACE], true, &[]).is_empty());
    }

    #[test]
    fn equal_messages_are_one_unless_each_has_its_own_patch() {
        assert_eq!(groups(&[RACE, LEAK, RACE], false, &[]), [[0, 2]]);
        assert!(groups(&[RACE, LEAK, RACE], true, &[]).is_empty());
    }

    #[test]
    fn a_finding_that_has_lost_its_patch_does_not_take_those_of_others() {
        let unpatched = Finding::from_rule("", Severity::Warning, RACE.to_owned(), "a.go", 1, "a");
        let patch = Suggestion { line: 1, end_line: 1, text: "b".into(), original: "a".into() };
        let patched = Finding { suggestion: Some(patch), ..unpatched.clone() };
        assert!(group_by_cause(&[&unpatched, &patched, &patched], &[]).is_empty());
    }

    #[test]
    fn a_model_that_has_verified_two_findings_is_believed_whatever_their_words() {
        let verified = |message: &str| Finding {
            verification: Verification::Verified,
            ..Finding::from_rule("", Severity::Warning, message.to_owned(), "a.go", 1, "a")
        };
        let [cause, harm] = ["load now returns nil.", "show dereferences the missing item."].map(verified);
        assert_eq!(group_by_cause(&[&cause, &harm], &[vec![0, 1]]), [[0, 1]]);
    }
}
