//! What models have already read of a pull request, so that a new push costs only what is new in it.
//!
//! Changed lines are compared by their text, and by the old lines around them. Commits play no part, so a rebase that
//! leaves those alone brings nothing new. An excerpt is read again if it has gained, lost or moved a changed line, or if
//! the way of reviewing it has changed. The findings of the others follow their lines, also into a renamed file.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::{Duration, Instant};

use precedent_diff::{Line, LinePosition, OldLine};
use precedent_domain::{Anchor, Excerpt, Finding, Side, Suggestion, fingerprint};
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// The time after which lines that are not yet matched count as new.
const MATCH_TIMEOUT: Duration = Duration::from_secs(5);
/// The number of old lines on each side of a changed line that say where it is. A forge's diff shows this many.
const SURROUNDING_LINES: usize = 3;

/// The record of an excerpt that was reviewed to the end.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReviewedHunk {
    pub path: String,
    /// The digest of each changed line. Digests are stored, so the way to make them must never change.
    pub digests: Vec<u64>,
    /// The number of each changed line. A removed line's is negative.
    pub numbers: Vec<i64>,
    /// The digest of the hunk's heading and the old lines around each changed line. Version 0.1.0 stored none.
    pub surroundings: Vec<u64>,
    /// A key for the models, the settings and the guidance with which the excerpt was reviewed.
    pub method_key: String,
    /// The findings, before the team's past has weighed them.
    pub findings: Vec<Finding>,
}

/// The excerpts of a push, split by whether they must be read.
#[derive(Debug, Default)]
pub struct HunkSplit {
    /// The excerpts that must be read, in the order in which they came.
    pub new: Vec<Excerpt>,
    /// The excerpts that have been read, each with its findings on the lines to which they have moved.
    pub known: Vec<(Excerpt, Vec<Finding>)>,
}

impl ReviewedHunk {
    pub fn new(excerpt: &Excerpt, findings: Vec<Finding>) -> Self {
        let mut hunk = Self { path: excerpt.path.clone(), findings, ..Self::default() };
        let old_side = excerpt.hunk.lines().filter(|line| line.place.old_line().is_some());
        let old_lines: Vec<_> = old_side.map(|line| line.code()).collect();
        let mut next_old_row = 0;
        for line in excerpt.hunk.lines() {
            let above = &old_lines[..next_old_row];
            next_old_row += usize::from(line.place.old_line().is_some());
            let number = match line.place {
                LinePosition::Added(new) => i64::from(new.0),
                LinePosition::Removed(old) => -i64::from(old.0),
                LinePosition::Context(..) => continue,
            };
            hunk.digests.push(line_digest(&line));
            hunk.numbers.push(number);
            hunk.surroundings.push(surroundings_digest(excerpt.hunk.heading(), above, &old_lines[next_old_row..]));
        }
        hunk
    }

    /// Records how the excerpt was reviewed, so that a review by another method reads it again.
    pub fn with_method_key(self, method_key: String) -> Self {
        Self { method_key, ..self }
    }

    /// Returns the findings on the changed line at `index`.
    fn findings_at(&self, index: usize) -> impl Iterator<Item = &Finding> {
        let number = self.numbers.get(index).copied();
        self.findings.iter().filter(move |finding| Some(signed_line(finding)) == number)
    }
}

/// Splits `excerpts` into those that the `reviewed` hunks do not cover, and the rest.
///
/// `method_key` gives the [`ReviewedHunk::method_key`] with which the file at a path would be reviewed now.
pub fn split_reviewed(
    reviewed: &[ReviewedHunk],
    excerpts: Vec<Excerpt>,
    method_key: impl Fn(&str) -> String,
) -> HunkSplit {
    let describe =
        |excerpt: &Excerpt| ReviewedHunk::new(excerpt, Vec::new()).with_method_key(method_key(&excerpt.path));
    let current: Vec<_> = excerpts.iter().map(describe).collect();
    let reviewed = with_unmoved_old_records(reviewed, &current);
    let matches = match_lines(&reviewed, &current);
    let mut split = HunkSplit::default();
    for ((excerpt, hunk), matched) in excerpts.into_iter().zip(&current).zip(matches) {
        let has_gained_line = matched.known_lines < hunk.digests.len();
        if has_gained_line || matched.has_lost_line {
            split.new.push(excerpt);
        } else {
            let findings = matched.findings.into_iter().map(|(finding, line)| move_finding(finding, &excerpt, line));
            let findings = findings.collect();
            split.known.push((excerpt, findings));
        }
    }
    split
}

/// Completes the records of version 0.1.0 whose lines are all where they were, so that an upgrade alone reads nothing again.
fn with_unmoved_old_records(reviewed: &[ReviewedHunk], current: &[ReviewedHunk]) -> Vec<ReviewedHunk> {
    let by_place: HashMap<_, _> =
        current.iter().map(|hunk| ((&hunk.path, &hunk.numbers, &hunk.digests), hunk)).collect();
    let complete = |hunk: &ReviewedHunk| match by_place.get(&(&hunk.path, &hunk.numbers, &hunk.digests)) {
        Some(&unmoved) if hunk.surroundings.is_empty() => {
            ReviewedHunk { findings: hunk.findings.clone(), ..unmoved.clone() }
        }
        _ => hunk.clone(),
    };
    reviewed.iter().map(complete).collect()
}

/// The part of a current hunk that earlier reviews have read.
#[derive(Clone, Default)]
struct HunkMatch<'a> {
    known_lines: usize,
    /// Whether a line is gone that was next to a known line, in the same reviewed hunk.
    has_lost_line: bool,
    /// The findings on the known lines, each with its line's current number.
    findings: Vec<(&'a Finding, u32)>,
}

/// The changed lines of one file, from the top down.
#[derive(Default)]
struct ChangedLines {
    digests: Vec<u64>,
    /// The index of each line of `digests` among the hunks.
    positions: Vec<LineIndex>,
}

#[derive(Clone, Copy)]
struct LineIndex {
    hunk: usize,
    /// The line's index among the changed lines of its hunk.
    line: usize,
}

impl ChangedLines {
    /// Returns whether the line at `index` has a neighbour in its own hunk that lies outside the `matched` run.
    fn has_unmatched_neighbour(&self, index: usize, matched: &Range<usize>) -> bool {
        let neighbours = index.checked_sub(1).into_iter().chain([index + 1]);
        neighbours
            .filter(|neighbour| !matched.contains(neighbour))
            .filter_map(|neighbour| self.positions.get(neighbour))
            .any(|neighbour| neighbour.hunk == self.positions[index].hunk)
    }
}

/// Diffs the changed lines of each file against those that were reviewed. Returns one match for each `current` hunk.
fn match_lines<'a>(reviewed: &'a [ReviewedHunk], current: &[ReviewedHunk]) -> Vec<HunkMatch<'a>> {
    let old_files = group_by_file(reviewed);
    let new_files = group_by_file(current);
    let deadline = Instant::now() + MATCH_TIMEOUT;
    // A file that has left the change is taken as renamed if a new one has exactly its changed lines.
    let departed: HashMap<_, _> = old_files
        .iter()
        .filter(|(path, _)| !new_files.contains_key(*path))
        .map(|(_, lines)| (&lines.digests, lines))
        .collect();

    let mut matches = vec![HunkMatch::default(); current.len()];
    for (path, new) in &new_files {
        let Some(old) = old_files.get(path).or_else(|| departed.get(&new.digests).copied()) else { continue };
        let operations = capture_diff_slices_deadline(Algorithm::Myers, &old.digests, &new.digests, Some(deadline));
        for run in operations.iter().filter(|operation| operation.tag() == DiffTag::Equal) {
            for (old_index, new_index) in run.old_range().zip(run.new_range()) {
                let from = old.positions[old_index];
                let to = new.positions[new_index];
                let before = &reviewed[from.hunk];
                let now = &current[to.hunk];
                let has_moved = before.surroundings.get(from.line) != Some(&now.surroundings[to.line]);
                if has_moved || before.method_key != now.method_key {
                    continue;
                }
                let number = now.numbers[to.line].unsigned_abs() as u32;
                let matched = &mut matches[to.hunk];
                matched.known_lines += 1;
                matched.has_lost_line |= old.has_unmatched_neighbour(old_index, &run.old_range());
                matched.findings.extend(before.findings_at(from.line).map(|finding| (finding, number)));
            }
        }
    }
    matches
}

fn group_by_file(hunks: &[ReviewedHunk]) -> BTreeMap<&str, ChangedLines> {
    let mut top_down: Vec<_> = hunks.iter().enumerate().collect();
    top_down.sort_by_key(|(_, hunk)| hunk.numbers.first().map(|number| number.abs()));
    let mut files = BTreeMap::<_, ChangedLines>::new();
    for (index, hunk) in top_down {
        let lines = files.entry(hunk.path.as_str()).or_default();
        lines.digests.extend(&hunk.digests);
        lines.positions.extend((0..hunk.digests.len()).map(|line| LineIndex { hunk: index, line }));
    }
    files
}

/// Returns the first eight bytes of the SHA-256 of a line's marker and code, as a big-endian number.
fn line_digest(line: &Line<'_>) -> u64 {
    short_digest(Sha256::new().chain_update([line.place.marker() as u8]).chain_update(line.code()))
}

fn surroundings_digest(heading: &str, above: &[&str], below: &[&str]) -> u64 {
    let above = above[above.len().saturating_sub(SURROUNDING_LINES)..].join("\n");
    let below = below[..below.len().min(SURROUNDING_LINES)].join("\n");
    short_digest(Sha256::new().chain_update([heading, &above, &below].join("\0")))
}

fn short_digest(hasher: Sha256) -> u64 {
    let digest = hasher.finalize();
    u64::from_be_bytes(std::array::from_fn(|index| digest[index]))
}

/// Returns a finding's line in the form of [`ReviewedHunk::numbers`].
fn signed_line(finding: &Finding) -> i64 {
    match finding.side {
        Side::New => i64::from(finding.line),
        Side::Old => -i64::from(finding.line),
    }
}

/// Moves a finding to `line` of `excerpt`. The finding loses its patch if that does not apply there.
fn move_finding(old: &Finding, excerpt: &Excerpt, line: u32) -> Finding {
    let near_line = old.near_line.and_then(|_| excerpt.line_near(Anchor::Removed(OldLine(line)))).map(|near| near.0);
    // A patch counts lines in the new file, so it moves as far as the finding does in that file.
    let shift = |number: u32| (number + near_line.unwrap_or(line)).saturating_sub(old.near_line.unwrap_or(old.line));
    let suggestion = old
        .suggestion
        .clone()
        .map(|patch| Suggestion { line: shift(patch.line), end_line: shift(patch.end_line), ..patch })
        .filter(|patch| patch.apply(excerpt.span().start, &excerpt.new_lines()).is_some());
    let is_renamed = old.path != excerpt.path;
    let fingerprint =
        if is_renamed { fingerprint(&excerpt.path, old.kind(), &old.code) } else { old.fingerprint.clone() };
    Finding {
        path: excerpt.path.clone(),
        line,
        end_line: line + old.end_line.saturating_sub(old.line),
        near_line,
        fingerprint,
        suggestion,
        ..old.clone()
    }
}

#[cfg(test)]
mod tests {
    use precedent_domain::fixtures::{candidate, excerpt, excerpts};

    use super::*;
    use crate::fixtures::prune;

    const FIRST: &str = "@@ -1,2 +1,4 @@\n top\n+open()\n+read()\n end\n";
    const SECOND: &str = "@@ -20,2 +22,3 @@\n a\n+close()\n b\n";

    /// Pushes `hunks` after a review of [`FIRST`] and [`SECOND`] that had a finding with a patch on `close()`.
    ///
    /// Checks the first line of each excerpt that must be read, and the line of each finding that is carried over.
    #[track_caller]
    fn check_push(path: &str, hunks: &str, new_starts: &[u32], carried_lines: &[u32]) {
        let [first, second] = &excerpts("a.py", &[FIRST, SECOND].concat())[..] else { unreachable!() };
        let findings = prune(second, vec![(candidate(second, 23, "It may fail."), Some("a\nclose(f)\nb".to_owned()))]);
        let reviewed = [ReviewedHunk::new(second, findings), ReviewedHunk::new(first, Vec::new())];

        let HunkSplit { new, known } = split_reviewed(&reviewed, excerpts(path, hunks), |_| String::new());
        let carried: Vec<_> = known.into_iter().flat_map(|(_, findings)| findings).collect();
        assert_eq!(new.iter().map(|excerpt| excerpt.span().start).collect::<Vec<_>>(), new_starts);
        assert_eq!(carried.iter().map(|finding| finding.line).collect::<Vec<_>>(), carried_lines);
        for finding in carried {
            assert_eq!(finding.path, path);
            assert_eq!(finding.suggestion.map(|patch| patch.line), Some(finding.line));
        }
    }

    #[test]
    fn a_rebase_or_a_rename_brings_nothing_new_and_findings_follow_their_lines() {
        let rebased = "@@ -11,2 +11,4 @@\n top\n+open()\n+read()\n end\n@@ -40,2 +42,3 @@\n a\n+close()\n b\n";
        check_push("a.py", rebased, &[], &[43]);
        check_push("b.py", rebased, &[], &[43]);
    }

    #[test]
    fn an_excerpt_is_read_again_if_a_changed_line_has_moved_among_the_old_ones() {
        let moved_down = "@@ -1,2 +1,4 @@\n top\n+open()\n end\n+read()\n";
        check_push("a.py", &(moved_down.to_owned() + SECOND), &[1], &[23]);
        let in_another_function = FIRST.replace("@@\n", "@@ def other():\n");
        check_push("a.py", &(in_another_function + SECOND), &[1], &[23]);
        check_push("a.py", &(FIRST.replace("top", "rebased") + SECOND), &[1], &[23]);
    }

    #[test]
    fn an_excerpt_is_read_again_if_its_method_has_changed_or_an_old_record_has_moved() {
        let reviewed = ReviewedHunk::new(&excerpt("a.py", FIRST), Vec::new()).with_method_key("old".into());
        let reads = |reviewed: &ReviewedHunk, key: &str| {
            split_reviewed(std::slice::from_ref(reviewed), excerpts("a.py", FIRST), |_| key.to_owned()).new.len()
        };
        assert_eq!(reads(&reviewed, "old"), 0);
        assert_eq!(reads(&reviewed, "new"), 1);

        let released = ReviewedHunk { surroundings: Vec::new(), method_key: String::new(), ..reviewed };
        assert_eq!(reads(&released, "new"), 0);
        let numbers = released.numbers.iter().map(|number| number + 1).collect();
        assert_eq!(reads(&ReviewedHunk { numbers, ..released }, "new"), 1);
    }

    #[test]
    fn only_an_excerpt_that_gains_or_loses_a_line_is_read_again() {
        check_push("a.py", &(FIRST.replace("+read", "+  read") + SECOND), &[1], &[23]);
        let shorter = "@@ -1,2 +1,3 @@\n top\n+open()\n end\n@@ -20,2 +21,3 @@\n a\n+close()\n b\n";
        check_push("a.py", shorter, &[1], &[22]);
        check_push("a.py", "@@ -20,2 +20,3 @@\n a\n+close()\n b\n", &[], &[21]);
        check_push("a.py", &(FIRST.to_owned() + &SECOND.replace("close", "shut")), &[22], &[]);
    }

    #[test]
    fn the_stored_form_of_changed_lines_is_fixed() {
        let hunk = ReviewedHunk::new(&excerpt("a.py", "@@ -3,2 +5,2 @@\n a\n-b\n+c\n"), Vec::new());
        assert_eq!(hunk.digests, [0x4fc0_bdb5_1ffc_8cfd, 0x508e_d868_0308_a097]);
        assert_eq!(hunk.numbers, [-4, 6]);
    }
}
