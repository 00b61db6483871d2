//! Scoring what one configuration made of one row.
//!
//! A revision is compared with the person's own. A comment on a pull request matches an accepted comment by its place
//! alone, so it need not make the same point. Only a judge can say whether it does.

use precedent_diff::NewLine;
use precedent_domain::{Suggestion, Window};
use precedent_patch::{Edit, PatchTarget, reindent};
use precedent_syntax::adds_syntax_error;
use serde::{Deserialize, Serialize};

use crate::bleu::bleu;
use crate::judgement::{JudgedFinding, Judgement};
use crate::rows::{Label, Row};

/// The number of lines by which a finding may miss a label's lines and still be about them.
const LINE_TOLERANCE: u32 = 1;

/// The scored answers of one configuration to one row. Artefacts store it, so its fields' names must not change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoredRow {
    /// The row's [`Row::id`].
    pub id: String,
    /// The number of accepted comments, if the row is a pull request.
    pub labels: Option<usize>,
    /// The answers, in the order in which the configuration ranked them.
    pub attempts: Vec<Attempt>,
    /// The failure that spoiled the row, if there was one. The next run tries such a row again.
    pub problem: Option<String>,
    /// Whether a judge has read the attempts.
    #[serde(default)]
    pub is_judged: bool,
}

/// One comment or one revision, with the scores that its row can give.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// The comment's position, as `PATH:LINE`.
    pub place: String,
    pub message: String,
    /// The revised code.
    pub revision: Option<String>,
    /// Whether the revision is the person's, if runs of white space are taken as one space.
    pub exact: bool,
    /// Whether the revision's non-blank lines are the person's byte for byte, once it is indented like the old code.
    pub reindented_exact: bool,
    /// Whether the revision gives a patch that passes every check and leads to the person's revision.
    pub patch_exact: bool,
    /// The BLEU score of the revision against the person's.
    pub refine_bleu: Option<f64>,
    /// The BLEU score of the comment against its [`Self::reference`].
    pub review_bleu: Option<f64>,
    /// The BERTScore of the comment against its [`Self::reference`]. It needs a model, so the caller sets it.
    pub bert_score: Option<f64>,
    /// The index of the accepted comment that this comment matches.
    pub label: Option<usize>,
    /// What a judge has said of the comment. Its point is the index of an accepted comment, or 0 for a hunk's own.
    pub judgement: Option<Judgement>,
}

impl ScoredRow {
    pub fn new(row: &Row, attempts: Vec<Attempt>, problem: Option<String>) -> Self {
        let is_scored_by_labels = row.is_pull_request() && row.hunk().is_none();
        let labels = if is_scored_by_labels { row.comments.as_ref().map(Vec::len) } else { None };
        Self { id: row.id(), labels, attempts, problem, is_judged: false }
    }

    /// Returns the first `cutoff` attempts.
    pub(crate) fn top(&self, cutoff: usize) -> &[Attempt] {
        &self.attempts[..cutoff.min(self.attempts.len())]
    }

    /// Returns whether the judge has found each of the people's points among the first `cutoff` attempts.
    pub(crate) fn judged_successes(&self, cutoff: usize) -> Vec<bool> {
        let is_made = |point| self.top(cutoff).iter().any(|attempt| attempt.point() == Some(point));
        (0..self.labels.unwrap_or(1)).map(is_made).collect()
    }

    /// Returns whether each label is found within `cutoff` or, for a row without labels, whether any attempt is exact.
    pub(crate) fn successes(&self, cutoff: usize) -> Vec<bool> {
        let attempts = self.top(cutoff);
        let is_found = |label| attempts.iter().any(|attempt| attempt.label == Some(label));
        match self.labels {
            Some(labels) => (0..labels).map(is_found).collect(),
            None => vec![attempts.iter().any(|attempt| attempt.exact)],
        }
    }
}

impl Attempt {
    /// Scores a refiner's answer to the row's own comment, with the patch that the answer gave.
    pub fn from_revision(row: &Row, revision: &str, patch: Option<&Suggestion>) -> Self {
        let old = row.old.as_deref().unwrap_or_default();
        let new = row.new.as_deref().unwrap_or_default();
        let old_lines: Vec<_> = old.lines().collect();
        let exact = same_but_for_white_space(revision, new);
        Self {
            revision: Some(revision.to_owned()),
            exact,
            reindented_exact: exact && non_blank_lines(&reindent(&row.path(), old, revision)).eq(non_blank_lines(new)),
            patch_exact: same_but_for_white_space(&patched(1, &old_lines, patch), new),
            refine_bleu: Some(bleu(revision, new)),
            ..Self::default()
        }
    }

    /// Scores an answer that was stored with the row. Its patch is made as the gateway would make it.
    pub fn from_stored_answer(row: &Row, revision: &str) -> Self {
        let path = row.path();
        let old_lines: Vec<_> = row.old.as_deref().unwrap_or_default().lines().collect();
        let comment = row.comment.as_deref().unwrap_or_default();
        let breaks_syntax = |before: &[&str], after: &[&str]| adds_syntax_error(&path, before, after, false);
        let target = PatchTarget::new(&path, 1, old_lines.clone(), &breaks_syntax);
        let edit =
            Window::whole(NewLine(1), old_lines).map(|window| target.edit_for_comment(&window, revision, comment));
        match edit {
            Some(Edit::Patch(patch)) => Self::from_revision(row, revision, Some(&patch)),
            _ => Self::from_revision(row, revision, None),
        }
    }

    /// Scores a review's comments on a row. They come best first, each as a path, a line, a message and any patch.
    pub fn from_comments<'a>(
        row: &Row,
        comments: impl Iterator<Item = (&'a str, u32, &'a str, Option<&'a Suggestion>)>,
    ) -> Vec<Self> {
        let labels = row.comments.as_deref().unwrap_or_default();
        let mut attempts = Vec::new();
        for (path, line, message, patch) in comments {
            let mut attempt = Self { place: format!("{path}:{line}"), message: message.to_owned(), ..Self::default() };
            if let Some((first_line, lines)) = row.hunk()
                && let Some(new) = &row.new
            {
                let revision = patched(first_line, &lines, patch);
                attempt.exact = same_but_for_white_space(&revision, new);
                attempt.refine_bleu = Some(bleu(&revision, new));
                attempt.revision = Some(revision);
            } else {
                attempt.label = matching_label(labels, path, line, &attempts);
            }
            attempt.review_bleu = attempt.reference(row).map(|reference| bleu(message, reference));
            attempts.push(attempt);
        }
        attempts
    }

    /// Returns the index of the person's point that the judge has found in this comment.
    pub(crate) fn point(&self) -> Option<usize> {
        self.judgement.as_ref()?.point
    }

    /// Returns the person's comment that this one should resemble.
    pub fn reference<'a>(&self, row: &'a Row) -> Option<&'a str> {
        match self.label {
            Some(index) => Some(&row.comments.as_ref()?.get(index)?.note),
            None => row.hunk().and(row.comment.as_deref()),
        }
    }
}

impl From<&Attempt> for JudgedFinding {
    fn from(attempt: &Attempt) -> Self {
        let (path, line) = attempt.place.rsplit_once(':').unwrap_or_default();
        Self {
            path: path.to_owned(),
            line: line.parse().unwrap_or(0),
            message: attempt.message.clone(),
            ..Self::default()
        }
    }
}

/// Returns the index of the narrowest label at this line that none of the `better` comments has matched.
fn matching_label(labels: &[Label], path: &str, line: u32, better: &[Attempt]) -> Option<usize> {
    let covers_line = |label: &Label| {
        label.path == path
            && line + LINE_TOLERANCE >= label.from_line
            && line <= label.to_line.saturating_add(LINE_TOLERANCE)
    };
    let is_taken = |index| better.iter().any(|attempt| attempt.label == Some(index));
    let candidates = labels.iter().enumerate().filter(|&(index, label)| covers_line(label) && !is_taken(index));
    candidates.min_by_key(|(_, label)| label.to_line.abs_diff(label.from_line)).map(|(index, _)| index)
}

/// Returns the text of `lines`, which start at `first_line`, after `patch` if there is one and it applies.
fn patched(first_line: u32, lines: &[&str], patch: Option<&Suggestion>) -> String {
    let patched_lines = patch.and_then(|patch| patch.apply(first_line, lines));
    patched_lines.as_deref().unwrap_or(lines).join("\n")
}

fn same_but_for_white_space(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

fn non_blank_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::parse_rows;

    fn row(json: &str) -> Row {
        parse_rows(json.as_bytes()).unwrap().rows.remove(0)
    }

    #[test]
    fn a_stored_answer_is_scored_as_it_is_once_indented_and_as_a_patch() {
        let row = row(
            r#"{"lang": "go", "old": "\tif a {\n\t\tb()\n\t}", "comment": "Call c.", "new": "\tif a {\n\t\tc()\n\t}"}"#,
        );
        let scores = |answer| {
            let attempt = Attempt::from_stored_answer(&row, answer);
            [attempt.exact, attempt.reindented_exact, attempt.patch_exact]
        };
        assert_eq!(scores("\n if a { \n c() \n }"), [true, true, true]);
        assert_eq!(scores("if a { c() }"), [true, false, false]);
        assert_eq!(scores("if a {\nc()\n}\n}"), [false, false, true]);
    }

    #[test]
    fn each_accepted_comment_is_found_once() {
        let label = |from, to| format!(r#"{{"note": "n", "path": "a", "from_line": {from}, "to_line": {to}}}"#);
        let row = row(&format!(r#"{{"diff": "", "comments": [{}, {}]}}"#, label(1, 20), label(8, 9)));
        let comments = [("b", 8), ("a", 30), ("a", 10), ("a", 8), ("a", 8)].map(|(path, line)| (path, line, "n", None));
        let attempts = Attempt::from_comments(&row, comments.into_iter());
        let labels: Vec<_> = attempts.iter().map(|attempt| attempt.label).collect();
        assert_eq!(labels, [None, None, Some(1), Some(0), None]);
    }
}
