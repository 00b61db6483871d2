//! The lines that a patch changes. A patch replaces one range, in which some lines may stay as they are.

use precedent_domain::Suggestion;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

/// Consecutive lines that a patch removes, and those that it puts in their place.
pub(super) struct ChangedRun<'a> {
    /// The number of the first removed line or, if there is none, of the line that the added ones go above.
    pub(super) line: u32,
    pub(super) removed: Vec<&'a str>,
    pub(super) added: Vec<&'a str>,
}

/// Returns the patch's changes from the top down, without line endings.
pub(super) fn changed_runs(patch: &Suggestion) -> Vec<ChangedRun<'_>> {
    let old = lines(&patch.original);
    let new = if patch.text.is_empty() { Vec::new() } else { lines(&patch.text) };
    let mut runs = Vec::new();
    for group in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), 0) {
        let changes: Vec<_> = group.iter().filter(|operation| operation.tag() != DiffTag::Equal).collect();
        let Some(first) = changes.first() else { continue };
        runs.push(ChangedRun {
            line: patch.line + first.old_range().start as u32,
            removed: changes.iter().flat_map(|change| &old[change.old_range()]).copied().collect(),
            added: changes.iter().flat_map(|change| &new[change.new_range()]).copied().collect(),
        });
    }
    runs
}

fn lines(text: &str) -> Vec<&str> {
    text.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(original: &str, text: &str) -> Vec<String> {
        let patch = Suggestion { line: 4, end_line: 6, original: original.into(), text: text.into() };
        changed_runs(&patch).iter().map(|run| format!("{} {:?} {:?}", run.line, run.removed, run.added)).collect()
    }

    #[test]
    fn lines_that_stay_are_left_out() {
        assert_eq!(runs("a\r\nb\r\nc", "x\r\nb\r\ny"), [r#"4 ["a"] ["x"]"#, r#"6 ["c"] ["y"]"#]);
        assert_eq!(runs("a", "a\nb"), [r#"5 [] ["b"]"#]);
        assert_eq!(runs("a", ""), [r#"4 ["a"] []"#]);
    }
}
