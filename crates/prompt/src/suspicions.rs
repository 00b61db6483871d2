//! Reads a finder's answer, and puts each suspicion on a changed line.
//!
//! Models quote code more reliably than they count lines, so a quote outweighs a number. No suspicion is dropped for its
//! place: one that is off the diff goes to the nearest changed line.

use std::cmp::Reverse;

use precedent_diff::Line;
use precedent_domain::{Anchor, Candidate, Excerpt, Pass, UnreadableAnswer};
use precedent_text::one_line;
use serde_json::Value;

use crate::issue_reader::{LINE_KEYS, MESSAGE_KEYS, field, find_issues, read_candidate, read_lines, read_text};
use crate::schema::MAX_MESSAGE_CHARS;

/// The most suspicions that are taken from a model that writes more than it was asked for. Each costs a conversation.
const MAX_TAKEN_SUSPICIONS: usize = 20;
pub(crate) const PATH_KEYS: &[&str] = &["path", "file", "filename", "file_path"];
pub(crate) const CODE_KEYS: &[&str] = &["code", "quote"];

/// A problem that has been raised on a group, and is yet to be verified.
#[derive(Debug, Clone, PartialEq)]
pub struct Suspicion {
    /// The index of the candidate's excerpt among those of the group.
    pub excerpt: usize,
    pub candidate: Candidate,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SuspicionList {
    pub suspicions: Vec<Suspicion>,
    /// The number of those that named no line of the diff.
    pub misplaced: usize,
    /// The number of less serious ones that were too many to take.
    pub left_out: usize,
    /// The number of issues that had no message.
    pub incomplete: usize,
}

/// Where a model says that an issue is.
struct ClaimedPlace {
    path: String,
    line: u32,
    code: String,
}

/// Reads the suspicions in `answer` about `excerpts`, of which there is at least one.
pub fn read_suspicions(excerpts: &[&Excerpt], answer: &str) -> Result<SuspicionList, UnreadableAnswer> {
    let mut list = SuspicionList::default();
    for issue in find_issues(answer)? {
        let message = read_text(field(&issue, MESSAGE_KEYS), MAX_MESSAGE_CHARS);
        if message.is_empty() {
            list.incomplete += 1;
            continue;
        }
        let claimed = ClaimedPlace::read(&issue);
        let exact = claimed.find_in(excerpts);
        list.misplaced += usize::from(exact.is_none());
        let (excerpt, anchor) = exact.or_else(|| claimed.nearest_in(excerpts)).ok_or(UnreadableAnswer::OffDiff)?;
        list.suspicions.push(Suspicion { excerpt, candidate: read_candidate(&issue, Pass::Finder, anchor, message) });
    }
    if list.suspicions.is_empty() && list.incomplete > 0 {
        return Err(UnreadableAnswer::Incomplete);
    }
    list.suspicions.sort_by_key(|suspicion| Reverse(suspicion.candidate.severity));
    list.left_out = list.suspicions.len().saturating_sub(MAX_TAKEN_SUSPICIONS);
    list.suspicions.truncate(MAX_TAKEN_SUSPICIONS);
    Ok(list)
}

impl ClaimedPlace {
    fn read(issue: &Value) -> Self {
        let text = |keys| field(issue, keys).as_str().unwrap_or_default().trim();
        Self {
            path: text(PATH_KEYS).trim_start_matches("./").to_owned(),
            line: read_lines(field(issue, LINE_KEYS), 0).map_or(0, |lines| *lines.start()),
            code: one_line(text(CODE_KEYS).lines().next().unwrap_or_default()),
        }
    }

    /// Returns the anchor at or beside the line of the diff that is meant, if the diff has one.
    fn find_in(&self, excerpts: &[&Excerpt]) -> Option<(usize, Anchor)> {
        let lines =
            self.in_file(excerpts).flat_map(|(index, excerpt)| excerpt.hunk.lines().map(move |line| (index, line)));
        let rank = |line: &Line<'_>| {
            let number = line.place.new_line().map(|new| new.0).or(line.place.old_line().map(|old| old.0))?;
            let is_quoted = !self.code.is_empty() && one_line(line.code()).contains(&self.code);
            let is_old = line.place.new_line().is_none();
            let rank = (!is_quoted, number.abs_diff(self.line), !line.place.is_changed(), is_old);
            (is_quoted || number == self.line).then_some(rank)
        };
        let ranked = lines.filter_map(|(index, line)| Some((rank(&line)?, index, line.place)));
        let (_, index, place) = ranked.min_by_key(|&(rank, ..)| rank)?;
        Some((index, excerpts[index].anchor_near(place)?))
    }

    /// Returns the nearest anchor in the same file, or else the group's first.
    fn nearest_in(&self, excerpts: &[&Excerpt]) -> Option<(usize, Anchor)> {
        let anchors_of = |(index, excerpt): (usize, &Excerpt)| excerpt.anchors().into_iter().map(move |at| (index, at));
        let in_file = self.in_file(excerpts).flat_map(anchors_of);
        let nearest = in_file.min_by_key(|(_, anchor)| anchor.number().abs_diff(self.line));
        nearest.or_else(|| anchors_of((0, excerpts.first()?)).next())
    }

    /// Returns the excerpts of the file that is meant. A model may leave out the path, or its first folders.
    fn in_file<'a>(&self, excerpts: &[&'a Excerpt]) -> impl Iterator<Item = (usize, &'a Excerpt)> {
        let is_exact = excerpts.iter().any(|excerpt| excerpt.path == self.path);
        let ending = format!("/{}", self.path);
        excerpts.iter().copied().enumerate().filter(move |(_, excerpt)| {
            if is_exact { excerpt.path == self.path } else { self.path.is_empty() || excerpt.path.ends_with(&ending) }
        })
    }
}

#[cfg(test)]
mod tests {
    use precedent_domain::fixtures::{excerpt, go_excerpt};
    use serde_json::json;

    use super::*;

    /// Returns where a suspicion is put in a group of `load.go` and `api/save.go`, and whether it was misplaced.
    fn place(path: &str, line: u32, code: &str) -> (usize, u32, bool) {
        let excerpts = [&go_excerpt(), &excerpt("api/save.go", "@@ -20,3 +20,2 @@\n lock()\n-unlock()\n }\n")];
        let answer = json!({"issues": [{"path": path, "line": line, "code": code, "message": "It is wrong."}]});
        let list = read_suspicions(&excerpts, &answer.to_string()).unwrap();
        (list.suspicions[0].excerpt, list.suspicions[0].candidate.anchor.number(), list.misplaced > 0)
    }

    #[test]
    fn a_quote_outweighs_a_number() {
        assert_eq!(place("load.go", 12, ""), (0, 12, false));
        assert_eq!(place("load.go", 11, "log.Print(data)"), (0, 12, false));
        assert_eq!(place("./save.go", 99, "unlock()"), (1, 21, false));
    }

    #[test]
    fn an_unchanged_or_replaced_line_stands_for_the_changed_one_beside_it() {
        assert_eq!(place("load.go", 13, "return data"), (0, 12, false));
        assert_eq!(place("load.go", 11, "data := mustRead(name)"), (0, 11, false));
    }

    #[test]
    fn a_suspicion_off_the_diff_is_kept_and_counted() {
        assert_eq!(place("api/save.go", 300, "other()"), (1, 21, true));
        assert_eq!(place("caller.go", 12, ""), (0, 11, true));
    }

    #[test]
    fn only_an_empty_list_means_no_suspicions() {
        let read = |answer| read_suspicions(&[&go_excerpt()], answer).map(|list| list.suspicions.len());
        assert_eq!(read(r#"Nothing here. {"issues": []}"#), Ok(0));
        assert_eq!(read("Looks good."), Err(UnreadableAnswer::NoList));
        assert_eq!(read(r#"{"issues": [{"line": 11}]}"#), Err(UnreadableAnswer::Incomplete));
    }
}
