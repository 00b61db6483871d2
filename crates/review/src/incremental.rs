//! What models have already read of a pull request, so that a new push costs only what is new in it.
//!
//! Changed lines are compared by their text. Commits play no part, so a rebase is nothing new and an amended line is.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use precedent_diff::Place;
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use precedent_domain::{Anchor, Excerpt, Finding, Side, fingerprint};

/// After this, lines that are not yet matched count as new.
const PATIENCE: Duration = Duration::from_secs(5);

/// An excerpt that was reviewed to the end.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReviewedHunk {
    pub path: String,
    /// One for each changed line. They are stored, so the way to make them must never change.
    pub digests: Vec<u64>,
    /// Of the same lines. That of a removed one is negative.
    pub numbers: Vec<i64>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Default)]
pub struct HunkSplit {
    /// In the order in which they came.
    pub new: Vec<Excerpt>,
    /// With their findings, on the lines where those now are.
    pub known: Vec<(Excerpt, Vec<Finding>)>,
}

impl ReviewedHunk {
    pub fn new(excerpt: &Excerpt, findings: Vec<Finding>) -> Self {
        let lines = excerpt.hunk.lines().filter_map(|line| {
            let number = match line.place {
                Place::Added(new) => i64::from(new.0),
                Place::Removed(old) => -i64::from(old.0),
                Place::Context(..) => return None,
            };
            let digest = Sha256::new().chain_update([line.place.marker() as u8]).chain_update(line.code()).finalize();
            Some((digest[..8].iter().fold(0, |all, &byte| all << 8 | u64::from(byte)), number))
        });
        let (digests, numbers) = lines.unzip();
        Self { path: excerpt.path.clone(), digests, numbers, findings }
    }
}

/// One file's changed lines: the digest of each, and the indices of its piece and of itself in that.
#[derive(Default)]
struct Lines(Vec<u64>, Vec<(usize, usize)>);

fn by_file(pieces: &[ReviewedHunk]) -> BTreeMap<&str, Lines> {
    let mut order: Vec<_> = pieces.iter().enumerate().collect();
    order.sort_by_key(|(_, piece)| piece.numbers.first().map(|number| number.abs()));
    let mut files = BTreeMap::<_, Lines>::new();
    for (index, piece) in order {
        let lines = files.entry(piece.path.as_str()).or_default();
        lines.0.extend(&piece.digests);
        lines.1.extend((0..piece.digests.len()).map(|line| (index, line)));
    }
    files
}

/// An excerpt is new if it has gained or lost a changed line since `seen`.
pub fn split_reviewed(seen: &[ReviewedHunk], excerpts: Vec<Excerpt>) -> HunkSplit {
    let pieces: Vec<_> = excerpts.iter().map(|it| ReviewedHunk::new(it, Vec::new())).collect();
    let (before, now, deadline) = (by_file(seen), by_file(&pieces), Instant::now() + PATIENCE);
    let renamed: HashMap<_, _> =
        before.iter().filter(|it| !now.contains_key(it.0)).map(|(_, it)| (&it.0, it)).collect();
    // For each excerpt: its lines that are known, and the findings on them with their new numbers.
    let mut matches = vec![(0, Vec::new()); excerpts.len()];
    let mut has_lost = vec![false; excerpts.len()];
    for (path, new) in &now {
        let Some(old) = before.get(path).or_else(|| renamed.get(&new.0).copied()) else { continue };
        let edits = capture_diff_slices_deadline(Algorithm::Myers, &old.0, &new.0, Some(deadline));
        for edit in edits.iter().filter(|it| it.tag() == DiffTag::Equal) {
            let kept = edit.old_range();
            for (from, to) in kept.clone().zip(edit.new_range()) {
                let ((was, old_line), (is, new_line)) = (old.1[from], new.1[to]);
                let is_same_piece = |other: &usize| old.1.get(*other).is_some_and(|it| it.0 == was);
                has_lost[is] |=
                    [from.wrapping_sub(1), from + 1].iter().any(|it| !kept.contains(it) && is_same_piece(it));
                let is_on_it = |it: &&Finding| seen[was].numbers.get(old_line) == Some(&signed_line(it));
                let number = pieces[is].numbers[new_line].unsigned_abs() as u32;
                matches[is].0 += 1;
                matches[is].1.extend(seen[was].findings.iter().filter(is_on_it).map(|it| (it, number)));
            }
        }
    }
    let mut sifted = HunkSplit::default();
    for (index, (excerpt, (known, findings))) in excerpts.into_iter().zip(matches).enumerate() {
        if has_lost[index] || known < pieces[index].digests.len() {
            sifted.new.push(excerpt);
        } else {
            let findings = findings.into_iter().map(|(it, line)| moved(it, &excerpt, line)).collect();
            sifted.known.push((excerpt, findings));
        }
    }
    sifted
}

fn signed_line(finding: &Finding) -> i64 {
    i64::from(finding.line) * if finding.side == Side::Old { -1 } else { 1 }
}

/// It loses its patch if that no longer applies.
fn moved(old: &Finding, excerpt: &Excerpt, line: u32) -> Finding {
    let near_line = old.near_line.and_then(|_| excerpt.line_near(Anchor::Removed(precedent_diff::OldLine(line))));
    let near_line = near_line.map(|it| it.0);
    let shift = |number: u32| (number + near_line.unwrap_or(line)).saturating_sub(old.near_line.unwrap_or(old.line));
    let mut suggestion = old.suggestion.clone();
    suggestion.iter_mut().for_each(|it| (it.line, it.end_line) = (shift(it.line), shift(it.end_line)));
    let is_renamed = old.path != excerpt.path;
    Finding {
        path: excerpt.path.clone(),
        line,
        end_line: line + old.end_line.saturating_sub(old.line),
        near_line,
        fingerprint: if is_renamed {
            fingerprint(&excerpt.path, old.kind(), &old.code)
        } else {
            old.fingerprint.clone()
        },
        suggestion: suggestion.filter(|it| it.apply(excerpt.span().start, &excerpt.new_lines()).is_some()),
        ..old.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::prune;
    use precedent_domain::fixtures::{builder, candidate};

    const FIRST: &str = "@@ -1,2 +1,4 @@\n top\n+open()\n+read()\n end\n";
    const SECOND: &str = "@@ -20,2 +22,3 @@\n a\n+close()\n b\n";

    /// The start of each new excerpt, and each carried finding's line with that of its patch.
    fn after_push(path: &str, hunks: &str) -> (Vec<u32>, Vec<(u32, Option<u32>)>) {
        let excerpts = |path, hunks| builder(&format!("--- a/{path}\n+++ b/{path}\n{hunks}")).1;
        let [first, second] = &excerpts("a.py", [FIRST, SECOND].concat())[..] else { unreachable!() };
        let found = prune(second, vec![(candidate(second, 23, "It may fail."), Some("a\nclose(f)\nb".to_owned()))]);
        let seen = [ReviewedHunk::new(second, found), ReviewedHunk::new(first, Vec::new())];
        let HunkSplit { new, known } = split_reviewed(&seen, excerpts(path, hunks.to_owned()));
        let carried = known.iter().flat_map(|it| &it.1).inspect(|it| assert_eq!(it.path, path));
        let carried = carried.map(|it| (it.line, it.suggestion.as_ref().map(|it| it.line)));
        (new.iter().map(|it| it.span().start).collect(), carried.collect())
    }

    #[test]
    fn a_rebase_or_a_rename_brings_nothing_new_and_findings_follow_their_lines() {
        let rebased = "@@ -11,2 +11,4 @@\n other\n+open()\n+read()\n end\n@@ -40,2 +42,3 @@\n a\n+close()\n b\n";
        assert_eq!(after_push("a.py", rebased), (vec![], vec![(43, Some(43))]));
        assert_eq!(after_push("b.py", rebased), (vec![], vec![(43, Some(43))]));
        let joined = "@@ -1,3 +1,6 @@\n top\n+open()\n+read()\n a\n+close()\n b\n";
        assert_eq!(after_push("a.py", joined), (vec![], vec![(5, Some(5))]));
    }

    #[test]
    fn only_an_excerpt_that_gains_or_loses_a_line_is_read_again() {
        let carried = |line| vec![(line, Some(line))];
        assert_eq!(after_push("a.py", &(FIRST.replace("+read", "+  read") + SECOND)), (vec![1], carried(23)));
        let shorter = "@@ -1,2 +1,3 @@\n top\n+open()\n end\n@@ -20,2 +21,3 @@\n a\n+close()\n b\n";
        assert_eq!(after_push("a.py", shorter), (vec![1], carried(22)));
        assert_eq!(after_push("a.py", "@@ -20,2 +20,3 @@\n a\n+close()\n b\n"), (vec![], carried(21)));
        assert_eq!(after_push("a.py", &(FIRST.to_owned() + &SECOND.replace("close", "shut"))), (vec![22], vec![]));
    }
}
