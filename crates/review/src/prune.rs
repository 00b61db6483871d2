//! Keeps the candidates that lead to an edit of their own.
//!
//! The method is that of *Improving LLM-Based Go Code Review through Issue-List Generation and Context Augmentation*.
//! A refiner rewrites the code around each candidate as its comment asks. A candidate whose rewrite changes nothing is
//! dropped unless it is a defect, and the edits of the others become their patches. Rule findings are never pruned.
//!
//! The paper also drops a candidate that repeats an earlier edit. Here it must make the same point too, because a good
//! refiner mends every fault that it sees, whichever it was asked about.

use std::cmp::Reverse;

use precedent_domain::{Candidate, Category, Excerpt, Fate, Finding, Severity, Suggestion, Verdict};
use precedent_patch::{Edit, Intent, PatchTarget};

use crate::wording::{differ_in_one_part, message_similarity};

/// The least similarity at which two messages make the same point.
const MIN_SIMILARITY: f32 = 0.5;
/// The same, for two messages on one line that have led to the same edit.
const MIN_SIMILARITY_WITH_SAME_EDIT: f32 = 0.25;

/// Decides which of one excerpt's candidates become findings.
pub struct Pruner<'a> {
    /// The file that the excerpt is in.
    pub target: PatchTarget<'a>,
    /// The least severity that the repository wants reported.
    pub min_severity: Severity,
    /// The most findings for one excerpt (`review.max_hunk_findings`). A critical finding is kept beyond it.
    pub max_findings: usize,
    /// Whether even a defect is dropped if its revision changes nothing (`review.strict_pruning`).
    pub is_strict: bool,
}

/// A candidate that has been kept so far.
struct Kept {
    finding: Finding,
    verdict_index: usize,
    /// The normalised code that the candidate's rewrite leads to, if it has one that changes something.
    revised_code: Option<String>,
}

impl Pruner<'_> {
    /// Returns the findings, and a verdict for each candidate.
    ///
    /// `revised` has the candidates in order of preference, each with the refiner's rewrite of its window. A candidate
    /// without a rewrite could not be put to the test, and is kept without a patch.
    pub fn prune(&self, excerpt: &Excerpt, revised: Vec<(Candidate, Option<String>)>) -> (Vec<Finding>, Vec<Verdict>) {
        let mut kept = Vec::<Kept>::new();
        let mut verdicts = Vec::new();
        for (candidate, rewrite) in revised {
            let rewrite = rewrite.as_deref();
            let edit = rewrite.and_then(|rewrite| self.edit(excerpt, &candidate, rewrite));
            let revised_code =
                edit.as_ref().zip(rewrite).and_then(|(edit, rewrite)| self.revised_code(excerpt, edit, rewrite));
            let mut verdict = self.judge(&candidate, edit);
            if verdict.has_fate(Fate::Kept) {
                let finding = candidate.into_finding(excerpt, verdict.suggestion.clone());
                let new = Kept { finding, verdict_index: verdicts.len(), revised_code };
                if let Some(earlier) = kept.iter_mut().find(|earlier| earlier.is_repeated_by(&new)) {
                    verdict.set_fate(Fate::Duplicate);
                    verdict.reason = format!("of candidate {}", earlier.verdict_index + 1);
                    earlier.absorb(new);
                } else {
                    kept.push(new);
                }
            }
            verdicts.push(verdict);
        }
        let findings = self.cap(kept, &mut verdicts);
        (findings, verdicts)
    }

    /// Returns the edit that `rewrite` amounts to, unless the candidate has no window.
    fn edit(&self, excerpt: &Excerpt, candidate: &Candidate, rewrite: &str) -> Option<Edit> {
        let window = excerpt.window(candidate.anchor)?;
        let from_words = Intent::from_comment(&candidate.message);
        let intent = Intent {
            is_about_layout: candidate.category == Category::Layout,
            may_shrink: from_words.may_shrink || candidate.category == Category::Organization,
            may_drop_comments: from_words.may_drop_comments || candidate.category == Category::Documentation,
        };
        Some(self.target.edit(&window, rewrite, intent))
    }

    /// Returns the code that an edit leads to, without the layout that the language ignores.
    fn revised_code(&self, excerpt: &Excerpt, edit: &Edit, rewrite: &str) -> Option<String> {
        match edit {
            Edit::Nothing => None,
            Edit::Withheld(_) => Some(self.target.normalize(&rewrite.lines().collect::<Vec<_>>())),
            Edit::Patch(patch) => {
                let before = excerpt.new_lines();
                let after = patch.apply(excerpt.span().start, &before)?;
                let normalized = self.target.normalize(&after);
                // Two patches that change only layout can be told apart only by their layout.
                let changes_only_layout = normalized == self.target.normalize(&before);
                Some(if changes_only_layout { after.join("\n") } else { normalized })
            }
        }
    }

    /// Judges a candidate on its own, before it is compared with the others.
    fn judge(&self, candidate: &Candidate, edit: Option<Edit>) -> Verdict {
        let verdict = |fate: Fate, reason: &str, suggestion: Option<Suggestion>| Verdict {
            suggestion,
            ..candidate.verdict(fate, reason)
        };
        if candidate.severity < self.min_severity {
            return verdict(Fate::BelowSeverity, "", None);
        }
        // The fix for a defect may lie outside the lines that the refiner saw.
        let is_defect = candidate.severity > Severity::Info && candidate.category.is_defect();
        let needs_no_edit = is_defect && !self.is_strict;
        match edit {
            Some(Edit::Patch(suggestion)) => verdict(Fate::Kept, "", Some(suggestion)),
            Some(Edit::Withheld(reason)) => verdict(Fate::Kept, &format!("no patch: {reason}"), None),
            Some(Edit::Nothing) if needs_no_edit => verdict(Fate::Kept, "no patch: a defect needs none", None),
            Some(Edit::Nothing) => verdict(Fate::Unchanged, "its revision changes nothing", None),
            None if candidate.support.is_mended_elsewhere => {
                verdict(Fate::Kept, "no patch: the mend lies elsewhere", None)
            }
            None => verdict(Fate::Kept, "no patch: there is no revision", None),
        }
    }

    /// Returns the first findings and every critical one, and marks the verdicts of the rest.
    ///
    /// The first of the most serious findings always stays, so that the cap cannot change what `--fail-on` decides.
    fn cap(&self, kept: Vec<Kept>, verdicts: &mut [Verdict]) -> Vec<Finding> {
        let most_serious = (0..kept.len()).min_by_key(|&rank| Reverse(kept[rank].finding.severity));
        let mut findings = Vec::new();
        for (rank, Kept { finding, verdict_index, .. }) in kept.into_iter().enumerate() {
            if rank < self.max_findings || finding.severity == Severity::Critical || Some(rank) == most_serious {
                findings.push(finding);
            } else {
                verdicts[verdict_index].set_fate(Fate::OverHunkCap);
            }
        }
        findings
    }
}

impl Kept {
    /// Returns whether `later` makes the same point about the same place. In doubt, both are kept.
    fn is_repeated_by(&self, later: &Self) -> bool {
        let first = &self.finding;
        let second = &later.finding;
        let has_same_edit = self.revised_code.is_some() && self.revised_code == later.revised_code;
        // A refiner mends every fault that it sees, so an equal edit is too little to risk a critical finding on.
        let may_be_synonyms = has_same_edit && first.severity.max(second.severity) < Severity::Critical;
        if !may_be_synonyms && differ_in_one_part(&first.message, &second.message) {
            return false;
        }
        let similarity =
            message_similarity(&first.message, &second.message, &format!("{} {}", first.code, second.code));
        if first.line == second.line {
            return similarity >= if has_same_edit { MIN_SIMILARITY_WITH_SAME_EDIT } else { MIN_SIMILARITY };
        }
        // If the edit has had to change both lines, then each has a fault of its own.
        let changes_one_line_at_most = first.suggestion.as_ref().is_some_and(|patch| {
            let is_changed = |line| (patch.line..=patch.end_line).contains(line);
            !(is_changed(&first.line) && is_changed(&second.line))
        });
        has_same_edit && changes_one_line_at_most && similarity >= MIN_SIMILARITY
    }

    /// Takes over a duplicate's higher severity, its evidence and its patch, so that dropping it loses none of them.
    fn absorb(&mut self, duplicate: Self) {
        self.finding.severity = self.finding.severity.max(duplicate.finding.severity);
        if self.finding.is_unverified() && !duplicate.finding.is_unverified() {
            self.finding.verification = duplicate.finding.verification;
            self.finding.evidence = duplicate.finding.evidence;
        }
        if self.finding.suggestion.is_none() && duplicate.finding.suggestion.is_some() {
            self.finding.suggestion = duplicate.finding.suggestion;
            self.revised_code = duplicate.revised_code;
        }
    }
}

#[cfg(test)]
mod tests {
    use precedent_domain::fixtures::{candidate, go_excerpt};

    use super::*;
    use crate::fixtures::pruner;

    /// A replacement for `log.Print(data)` that changes only its layout.
    const UNCHANGED: Option<&str> = Some("  log.Print( data )");

    struct Pruned {
        /// The fate of each candidate, separated by spaces.
        fates: String,
        /// The severity of each finding, and the text of its patch.
        findings: Vec<(Severity, Option<String>)>,
    }

    /// Prunes one candidate for each case: a line, a message, and what the refiner replaces `log.Print(data)` with.
    ///
    /// A message may start with the candidate's category and severity, as in `logic critical: words`.
    fn prune_cases(is_strict: bool, cases: &[(u32, &str, Option<&str>)]) -> Pruned {
        let excerpt = go_excerpt();
        let code = excerpt.window(excerpt.anchor(11).unwrap()).unwrap().code();
        let revised = cases.iter().map(|&(line, message, replacement)| {
            let (label, message) = message.split_once(": ").unwrap_or(("check warning", message));
            let (category, severity) = label.split_once(' ').unwrap();
            let category = Category::from_name(category);
            let severity = severity.to_owned().try_into().unwrap();
            let rewrite = replacement.map(|text| code.replace("log.Print(data)", text));
            (Candidate { category, severity, ..candidate(&excerpt, line, message) }, rewrite)
        });
        let pruner = Pruner { is_strict, max_findings: 3, min_severity: Severity::Warning, ..pruner(&excerpt) };
        let (findings, verdicts) = pruner.prune(&excerpt, revised.collect());
        let fates: Vec<_> = verdicts.into_iter().map(|verdict| verdict.fate).collect();
        let findings =
            findings.into_iter().map(|finding| (finding.severity, finding.suggestion.map(|patch| patch.text)));
        Pruned { fates: fates.join(" "), findings: findings.collect() }
    }

    #[test]
    fn one_sentence_with_another_subject_and_another_edit_makes_another_point() {
        let cases =
            [(12, "The user is not validated.", Some("f(a)")), (12, "The name is not validated.", Some("f(b)"))];
        assert_eq!(prune_cases(false, &cases).fates, "kept kept");
    }

    #[test]
    fn a_candidate_that_changes_nothing_or_repeats_a_point_and_its_edit_is_dropped() {
        let cases = [
            (11, "naming warning: vague", UNCHANGED),
            (12, "The secret is leaked.", Some("f(a, b)")),
            (11, "This leaks a secret.", Some("f(\na,b)")),
            (12, "other", Some("g()")),
        ];
        assert_eq!(prune_cases(false, &cases).fates, "unchanged kept duplicate kept");
    }

    #[test]
    fn a_comment_on_layout_survives_by_changing_only_layout() {
        let cases = [
            (12, "layout warning: cramped", Some("log.Print( data )")),
            (11, "layout warning: wide", Some("log.Print(data)")),
        ];
        let pruned = prune_cases(false, &cases);
        assert_eq!(pruned.fates, "kept unchanged");
        assert_eq!(pruned.findings, vec![(Severity::Warning, Some("\tlog.Print( data )".into()))]);
    }

    #[test]
    fn only_a_defect_survives_without_an_edit_and_not_under_the_strict_rule() {
        let cases = [
            (11, "naming critical: vague", UNCHANGED),
            (11, "timing warning: racy", UNCHANGED),
            (12, "logic info: odd", Some("f()")),
        ];
        let pruned = prune_cases(false, &cases);
        assert_eq!(pruned.fates, "unchanged kept below_severity");
        assert_eq!(pruned.findings, vec![(Severity::Warning, None)]);
        assert_eq!(prune_cases(true, &cases).fates, "unchanged unchanged below_severity");
    }

    #[test]
    fn a_candidate_without_a_sound_patch_is_kept_once_and_a_repeat_lends_its_patch_and_severity() {
        let cases = [
            (11, "The error is dropped.", None),
            (11, "This drops an error.", None),
            (12, "logic warning: noisy", Some("§")),
            (11, "check critical: A dropped error hides a failure.", Some("f()")),
        ];
        let findings = vec![(Severity::Critical, Some("\tf()".into())), (Severity::Warning, None)];
        let pruned = prune_cases(false, &cases);
        assert_eq!(pruned.fates, "kept duplicate kept duplicate");
        assert_eq!(pruned.findings, findings);
    }

    #[test]
    fn the_cap_keeps_the_first_and_the_critical() {
        let mut cases = ["a()", "b()", "c()", "d()", "e()"].map(|edit| (12, edit, Some(edit)));
        cases[4].1 = "logic critical: racy";
        assert_eq!(prune_cases(false, &cases).fates, "kept kept kept over_hunk_cap kept");
    }

    #[test]
    fn the_cap_keeps_the_most_serious_finding() {
        let excerpt = go_excerpt();
        let candidates = [("minor", Severity::Info), ("serious", Severity::Warning), ("later", Severity::Warning)];
        let revised =
            candidates.map(|(words, severity)| (Candidate { severity, ..candidate(&excerpt, 11, words) }, None));
        let pruner = Pruner { max_findings: 1, min_severity: Severity::Info, ..pruner(&excerpt) };
        let (findings, _) = pruner.prune(&excerpt, revised.into());
        assert_eq!(findings.iter().map(|finding| finding.message.as_str()).collect::<Vec<_>>(), ["minor", "serious"]);
    }

    #[test]
    fn different_points_stay_apart_whatever_their_lines_and_edits() {
        for line in [11, 12] {
            for edit in [Some("f()"), None] {
                let cases = [(12, "The error is dropped.", edit), (line, "The index is past the end.", edit)];
                assert_eq!(prune_cases(false, &cases).fates, "kept kept", "line {line}, {edit:?}");
            }
        }
    }

    #[test]
    fn one_point_on_one_line_is_kept_once_although_its_edits_differ() {
        let cases = [(12, "The error is dropped.", Some("f()")), (12, "Return the dropped error.", Some("g()"))];
        assert_eq!(prune_cases(false, &cases).fates, "kept duplicate");
    }

    #[test]
    fn one_kind_of_fault_on_two_lines_is_two_findings() {
        let excerpt = go_excerpt();
        let code = excerpt.window(excerpt.anchor(11).unwrap()).unwrap().code();
        for rewrite in [Some(code.replace("data", "bytes")), None] {
            let revised = [11, 12].map(|line| (candidate(&excerpt, line, "The name is vague."), rewrite.clone()));
            assert_eq!(pruner(&excerpt).prune(&excerpt, revised.into()).0.len(), 2, "{rewrite:?}");
        }
    }
}
