//! Keeps the candidates that lead to an edit of their own.

use precedent_domain::{Candidate, Category, Excerpt, Fate, Finding, Severity, Suggestion, Verdict};
use precedent_patch::{Edit, Intent, PatchTarget};

pub struct Pruner<'a> {
    pub target: PatchTarget<'a>,
    pub min_severity: Severity,
    /// For one excerpt. A critical finding is kept beyond it.
    pub max_findings: usize,
    /// Whether even a critical defect goes if its revision changes nothing.
    pub is_strict: bool,
}

struct Survivor {
    finding: Finding,
    /// The index of its verdict.
    index: usize,
    /// The code that it leads to, if that is known and new.
    outcome: Option<String>,
}

impl Pruner<'_> {
    /// Takes the candidates in order, each with the refiner's rewrite of its window, and gives a verdict for each.
    ///
    /// One without a rewrite could not be put to the test, and is kept without a patch.
    pub fn prune(&self, excerpt: &Excerpt, revised: Vec<(Candidate, Option<String>)>) -> (Vec<Finding>, Vec<Verdict>) {
        let (mut survivors, mut verdicts) = (Vec::<Survivor>::new(), Vec::new());
        for (candidate, rewrite) in revised {
            let (edit, outcome) = self.try_out(excerpt, &candidate, rewrite.as_deref());
            // Its mend may lie outside the lines that the refiner saw.
            let is_spared =
                candidate.severity == Severity::Critical && candidate.category.is_defect() && !self.is_strict;
            let (fate, reason, suggestion) = match edit {
                _ if candidate.severity < self.min_severity => (Fate::BelowSeverity, String::new(), None),
                Some(Edit::Nothing) if is_spared => {
                    (Fate::Kept, "no patch: a critical defect needs none".to_owned(), None)
                }
                Some(Edit::Nothing) => (Fate::Unchanged, "its revision changes nothing".to_owned(), None),
                Some(Edit::Patch(suggestion)) => (Fate::Kept, String::new(), Some(suggestion)),
                Some(Edit::Withheld(damage)) => (Fate::Kept, format!("no patch: {damage}"), None),
                None => (Fate::Kept, "no patch: there is no revision".to_owned(), None),
            };
            let mut verdict = verdict(&candidate, fate, reason, suggestion.clone());
            let new = Survivor { finding: candidate.into_finding(excerpt, suggestion), index: verdicts.len(), outcome };
            match survivors.iter_mut().find(|earlier| earlier.is_repeated_by(&new)) {
                _ if fate != Fate::Kept => {}
                Some(earlier) => {
                    verdict.fate = Fate::Duplicate.name().to_owned();
                    verdict.reason = format!("of candidate {}", earlier.index + 1);
                    // Dropping a repeat must not lower what the review says of the problem, or lose its patch.
                    earlier.finding.severity = earlier.finding.severity.max(new.finding.severity);
                    if earlier.finding.suggestion.is_none() && new.finding.suggestion.is_some() {
                        (earlier.finding.suggestion, earlier.outcome) = (new.finding.suggestion, new.outcome);
                    }
                }
                None => survivors.push(new),
            }
            verdicts.push(verdict);
        }
        let (kept, over): (Vec<_>, Vec<_>) = (0..)
            .zip(survivors)
            .partition(|(rank, it)| *rank < self.max_findings || it.finding.severity == Severity::Critical);
        over.into_iter().for_each(|(_, it)| verdicts[it.index].fate = Fate::OverHunkCap.name().to_owned());
        (kept.into_iter().map(|(_, it)| it.finding).collect(), verdicts)
    }

    /// The edit, and the code that it leads to without the layout that does not count.
    fn try_out(
        &self,
        excerpt: &Excerpt,
        candidate: &Candidate,
        rewrite: Option<&str>,
    ) -> (Option<Edit>, Option<String>) {
        let Some((window, rewrite)) = excerpt.window(candidate.anchor).zip(rewrite) else { return (None, None) };
        let old = excerpt.new_lines();
        let words = Intent::from_comment(&candidate.message);
        let intent = Intent {
            is_about_layout: candidate.category == Category::Layout,
            may_shrink: words.may_shrink || candidate.category == Category::Organization,
            may_drop_remarks: words.may_drop_remarks || candidate.category == Category::Documentation,
        };
        let edit = self.target.edit(&window, rewrite, intent);
        let outcome = match &edit {
            Edit::Nothing => None,
            Edit::Withheld(_) => Some(self.target.normalize(&rewrite.lines().collect::<Vec<_>>())),
            Edit::Patch(patch) => patch.apply(excerpt.span().start, &old).map(|new| {
                Some(self.target.normalize(&new))
                    .filter(|essence| *essence != self.target.normalize(&old))
                    .unwrap_or_else(|| new.join("\n"))
            }),
        };
        (Some(edit), outcome)
    }
}

impl Survivor {
    /// Two patches are compared by what they do. Without both, only the words and the place can tell.
    fn is_repeated_by(&self, later: &Self) -> bool {
        let (one, other) = (&self.finding, &later.finding);
        let is_alike = one.message == other.message || (one.line, &one.category) == (other.line, &other.category);
        (self.outcome.is_some() && self.outcome == later.outcome)
            || (is_alike && (one.suggestion.is_none() || other.suggestion.is_none()))
    }
}

fn verdict(candidate: &Candidate, fate: Fate, reason: String, suggestion: Option<Suggestion>) -> Verdict {
    Verdict {
        pass: candidate.pass.name().to_owned(),
        line: candidate.anchor.number(),
        category: candidate.category.name().to_owned(),
        severity: Some(candidate.severity),
        message: candidate.message.clone(),
        fate: fate.name().to_owned(),
        reason,
        suggestion,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::pruner;
    use precedent_domain::fixtures::{candidate, go_excerpt};

    const UNCHANGED: Option<&str> = Some("  log.Print( data )");

    /// Each case is a line, a message, and what the refiner replaces `log.Print(data)` with. A message's first two
    /// words may be a category and a severity. Gives the fates, and each finding's severity and patch.
    fn run(is_strict: bool, cases: &[(u32, &str, Option<&str>)]) -> (String, Vec<(Severity, Option<String>)>) {
        let excerpt = go_excerpt();
        let code = excerpt.window(excerpt.anchor(11).unwrap()).unwrap().code();
        let revised = cases.iter().map(|&(line, message, replacement)| {
            let (category, severity) = message.split_once(' ').unwrap_or(("check", "warning"));
            let (category, severity) = (Category::from_name(category), severity.to_owned().try_into().unwrap());
            let rewrite = replacement.map(|text| code.replace("log.Print(data)", text));
            (Candidate { category, severity, ..candidate(&excerpt, line, message) }, rewrite)
        });
        let pruning = Pruner { is_strict, max_findings: 3, min_severity: Severity::Warning, ..pruner(&excerpt) };
        let (findings, verdicts) = pruning.prune(&excerpt, revised.collect());
        let fates = verdicts.iter().map(|it| it.fate.as_str()).collect::<Vec<_>>().join(" ");
        (fates, findings.into_iter().map(|it| (it.severity, it.suggestion.map(|it| it.text))).collect())
    }

    #[test]
    fn a_candidate_that_changes_nothing_or_repeats_an_edit_is_dropped() {
        let cases = [
            (11, "vague", UNCHANGED),
            (12, "first", Some("f(a, b)")),
            (11, "again", Some("f(\na,b)")),
            (12, "other", Some("g()")),
        ];
        assert_eq!(run(false, &cases).0, "unchanged kept duplicate kept");
    }

    #[test]
    fn a_comment_on_layout_survives_by_changing_only_layout() {
        let cases =
            [(12, "layout warning", Some("log.Print( data )")), (11, "layout warning", Some("log.Print(data)"))];
        assert_eq!(
            run(false, &cases),
            ("kept unchanged".into(), vec![(Severity::Warning, Some("\tlog.Print( data )".into()))])
        );
    }

    #[test]
    fn only_a_critical_defect_survives_without_an_edit_and_not_under_the_strict_rule() {
        let cases =
            [(11, "naming critical", UNCHANGED), (11, "timing critical", UNCHANGED), (12, "logic info", Some("f()"))];
        assert_eq!(run(false, &cases), ("unchanged kept below_severity".into(), vec![(Severity::Critical, None)]));
        assert_eq!(run(true, &cases).0, "unchanged unchanged below_severity");
    }

    #[test]
    fn a_candidate_without_a_sound_patch_is_kept_once_and_a_repeat_lends_its_patch_and_severity() {
        let cases = [
            (11, "first", None),
            (11, "reworded", None),
            (12, "logic warning", Some("§")),
            (11, "check critical", Some("f()")),
        ];
        let findings = vec![(Severity::Critical, Some("\tf()".into())), (Severity::Warning, None)];
        assert_eq!(run(false, &cases), ("kept duplicate kept duplicate".into(), findings));
    }

    #[test]
    fn the_cap_keeps_the_first_and_the_critical() {
        let mut cases = ["a()", "b()", "c()", "d()", "e()"].map(|edit| (12, edit, Some(edit)));
        cases[4].1 = "logic critical";
        assert_eq!(run(false, &cases).0, "kept kept kept over_hunk_cap kept");
    }
}
