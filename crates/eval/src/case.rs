//! The scores of what one configuration made of one row.

use precedent_diff::NewLine;
use precedent_review::{Edit, Suggestion, Target, Window, reindent};
use serde::{Deserialize, Serialize};

use crate::Row;
use crate::bleu::bleu;

/// How far outside a label's lines a finding may be, and still be about them.
const NEAR_LINES: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoredRow {
    pub id: String,
    /// For a pull request, how many accepted comments it has.
    pub labels: Option<usize>,
    /// Best first.
    pub attempts: Vec<Attempt>,
    /// What went wrong. The next run tries such a row again.
    pub problem: Option<String>,
}

/// One comment or one revision. It lacks the scores that its row cannot give.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub place: String,
    pub message: String,
    pub revision: Option<String>,
    /// Whether the revision is the person's, white space aside.
    pub exact: bool,
    /// Whether it is that byte for byte once it is indented like the old code, blank lines aside.
    pub reindented_exact: bool,
    /// Whether the patch that it gives passes every check, and leads to the person's revision.
    pub patch_exact: bool,
    pub refine_bleu: Option<f64>,
    pub review_bleu: Option<f64>,
    pub bert_score: Option<f64>,
    /// The index of the accepted comment that it is on.
    pub label: Option<usize>,
}

impl ScoredRow {
    pub fn new(row: &Row, attempts: Vec<Attempt>, problem: Option<String>) -> Self {
        let labels = row.comments.as_ref().filter(|_| row.hunk().is_none() && row.is_pull_request()).map(Vec::len);
        Self { id: row.id(), labels, attempts, problem }
    }
}

impl Attempt {
    /// A refiner's answer to the row's own comment, and the patch that it gave.
    pub fn from_revision(row: &Row, revision: &str, patch: Option<&Suggestion>) -> Self {
        let [old, new] = [&row.old, &row.new].map(|it| it.as_deref().unwrap_or_default());
        let code =
            |text: &str| text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect::<Vec<_>>();
        let exact = is_same(revision, new);
        Self {
            reindented_exact: exact && code(&reindent(&row.path(), old, revision)) == code(new),
            patch_exact: is_same(&patched(1, &old.lines().collect::<Vec<_>>(), patch), new),
            exact,
            refine_bleu: Some(bleu(revision, new)),
            revision: Some(revision.to_owned()),
            ..Self::default()
        }
    }

    /// An answer that was stored with the row. Its patch is made as the gateway would make it.
    pub fn from_stored_answer(row: &Row, revision: &str) -> Self {
        let (path, lines) = (row.path(), row.old.as_deref().unwrap_or_default().lines().collect::<Vec<_>>());
        let check =
            |before: &[&str], after: &[&str]| precedent_analysis::adds_syntax_error(&path, before, after, false);
        let target = Target::new(&path, 1, lines.clone(), &check);
        let comment = row.comment.as_deref().unwrap_or_default();
        match Window::whole(NewLine(1), lines.clone()).map(|window| target.edit_as_asked(&window, revision, comment)) {
            Some(Edit::Patch(patch)) => Self::from_revision(row, revision, Some(&patch)),
            _ => Self::from_revision(row, revision, None),
        }
    }

    /// Scores comments on a row, best first. Each has a path, a line, a message, and perhaps a patch.
    pub fn from_comments<'a>(
        row: &Row,
        comments: impl Iterator<Item = (&'a str, u32, &'a str, Option<&'a Suggestion>)>,
    ) -> Vec<Self> {
        let (labels, mut attempts) = (row.comments.as_deref().unwrap_or_default(), Vec::<Self>::new());
        for (path, line, message, patch) in comments {
            let mut attempt = Self { place: format!("{path}:{line}"), message: message.to_owned(), ..Self::default() };
            if let Some(((start, lines), new)) = row.hunk().zip(row.new.as_deref()) {
                let revision = patched(start, &lines, patch);
                attempt.exact = is_same(&revision, new);
                (attempt.refine_bleu, attempt.revision) = (Some(bleu(&revision, new)), Some(revision));
            } else {
                // Each label is found once, by the best comment that is on it. Of several, that takes the narrowest.
                let is_free = |index: &usize| attempts.iter().all(|it| it.label != Some(*index));
                let is_on = |index: &usize| {
                    let label = &labels[*index];
                    label.path == path
                        && line + NEAR_LINES >= label.from_line
                        && line <= label.to_line.saturating_add(NEAR_LINES)
                };
                let width = |&index: &usize| labels[index].to_line.abs_diff(labels[index].from_line);
                attempt.label = (0..labels.len()).filter(is_on).filter(is_free).min_by_key(width);
            }
            attempt.review_bleu = attempt.reference(row).map(|reference| bleu(message, reference));
            attempts.push(attempt);
        }
        attempts
    }

    /// The comment that a person made, which this one should be like.
    pub fn reference<'a>(&self, row: &'a Row) -> Option<&'a str> {
        match self.label {
            Some(index) => Some(&row.comments.as_ref()?.get(index)?.note),
            None => row.hunk().and(row.comment.as_deref()),
        }
    }
}

fn patched(start: u32, lines: &[&str], patch: Option<&Suggestion>) -> String {
    patch.and_then(|patch| patch.apply(start, lines)).as_deref().unwrap_or(lines).join("\n")
}

fn is_same(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(json: &str) -> Row {
        crate::parse_rows(json.as_bytes()).unwrap().rows.remove(0)
    }

    #[test]
    fn a_stored_answer_is_scored_as_it_is_once_indented_and_as_a_patch() {
        let row = row(
            r#"{"lang": "go", "old": "\tif a {\n\t\tb()\n\t}", "comment": "Call c.", "new": "\tif a {\n\t\tc()\n\t}"}"#,
        );
        let scores = |answer| {
            Some(Attempt::from_stored_answer(&row, answer)).map(|it| [it.exact, it.reindented_exact, it.patch_exact])
        };
        assert_eq!(scores("\n if a { \n c() \n }"), Some([true; 3]));
        assert_eq!(scores("if a { c() }"), Some([true, false, false]));
        assert_eq!(scores("if a {\nc()\n}\n}"), Some([false, false, true]));
    }

    #[test]
    fn each_accepted_comment_is_found_once() {
        let label = |from, to| format!(r#"{{"note": "n", "path": "a", "from_line": {from}, "to_line": {to}}}"#);
        let row = row(&format!(r#"{{"diff": "", "comments": [{}, {}]}}"#, label(1, 20), label(8, 9)));
        let comments = [("b", 8), ("a", 30), ("a", 10), ("a", 8), ("a", 8)].map(|(path, line)| (path, line, "n", None));
        let labels: Vec<_> = Attempt::from_comments(&row, comments.into_iter()).iter().map(|it| it.label).collect();
        assert_eq!(labels, [None, None, Some(1), Some(0), None]);
    }
}
