//! What the change's author has already been told, by linters and by the rule on past fixes.
//!
//! A model is shown these results as evidence, and is asked not to repeat them. A finding that does so anyway is dropped.

use std::collections::HashMap;

use precedent_domain::{Excerpt, Fate, HunkOutcome, LintResult, Snippet};
use precedent_review::repeats_lint_result;

/// The most results that are shown for one excerpt.
const MAX_SHOWN: usize = 10;

/// The results, by the path of their file.
pub(super) struct Reported(HashMap<String, Vec<LintResult>>);

impl Reported {
    pub(super) fn new(results: impl IntoIterator<Item = LintResult>) -> Self {
        let mut by_path = HashMap::<_, Vec<_>>::new();
        for result in results {
            by_path.entry(result.path.clone()).or_default().push(result);
        }
        Self(by_path)
    }

    /// Returns the results on the lines that `excerpt` changes.
    pub(super) fn snippets(&self, excerpt: &Excerpt) -> Vec<Snippet> {
        let mut snippets = Vec::new();
        for snippet in self.in_file_of(excerpt).iter().filter_map(|result| result.to_snippet(excerpt)) {
            if snippets.len() == MAX_SHOWN {
                break;
            }
            if !snippets.contains(&snippet) {
                snippets.push(snippet);
            }
        }
        snippets
    }

    pub(super) fn drop_repeats(&self, excerpt: &Excerpt, outcome: &mut HunkOutcome) {
        for finding in std::mem::take(&mut outcome.findings) {
            match self.in_file_of(excerpt).iter().find(|result| repeats_lint_result(&finding, result)) {
                Some(result) => {
                    outcome.explain_dropped(&finding, Fate::Duplicate, format!("{} has reported it", result.origin()));
                    outcome.repeats_of_linters += 1;
                }
                None => outcome.findings.push(finding),
            }
        }
    }

    fn in_file_of(&self, excerpt: &Excerpt) -> &[LintResult] {
        self.0.get(&excerpt.path).map_or(&[], Vec::as_slice)
    }
}
