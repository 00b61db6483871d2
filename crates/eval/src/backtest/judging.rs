//! Reviewing the test split's hunks, and having a second model judge the findings against people's comments.
//!
//! Each hunk is reviewed with history and without. A stored hunk ends at its commented line, which flatters both sides.

use minijinja::Environment;
use minijinja::value::Serde;
use precedent_domain::ReviewComment;
use precedent_text::{abbreviate, fence, one_line};
use serde::Serialize;
use serde_json::{Value, json};

use super::figures::{PairedComparison, Share};
use super::history::{Backtest, RepoHistory, Split, Thread};

const INSTRUCTIONS: &str = include_str!("../../templates/judge_instructions.txt");
const INPUT_TEMPLATE: &str = include_str!("../../templates/judge.j2");
const MAX_COMMENT_CHARS: usize = 1000;
const MAX_CODE_LINE_CHARS: usize = 200;
/// The number of lines at the end of a hunk that the judge sees. The comment is on the last.
const SHOWN_LINES: usize = 12;
/// The number of lines of a trial's diff that come before its code.
const DIFF_HEADER_LINES: usize = 3;

/// A hunk that a person commented on, to be reviewed and judged.
#[derive(Clone, Serialize)]
pub struct JudgeTrial {
    repo: String,
    pub(super) url: String,
    pub(super) path: String,
    pub(super) comment: String,
    /// The hunk as a whole diff, ready to be reviewed.
    #[serde(skip)]
    pub diff: String,
    /// The messages of the review with history. The caller fills them in.
    pub findings: Vec<String>,
    /// Whether a finding makes the comment's point: first with history, and then without. The caller fills them in.
    #[serde(skip)]
    pub matched: [bool; 2],
}

/// The judge's verdicts on all trials.
#[derive(Serialize)]
pub struct JudgeResults {
    pub(super) with_history: Share,
    pub(super) without_history: Share,
    pub(super) comparison: PairedComparison,
    /// The trials in which the review with history missed the person's point.
    pub(super) misses: Vec<JudgeTrial>,
}

impl JudgeResults {
    pub(super) fn new(trials: Vec<JudgeTrial>) -> Self {
        let outcomes = || trials.iter().map(|trial| <(bool, bool)>::from(trial.matched));
        Self {
            with_history: outcomes().map(|(with_history, _)| with_history).collect(),
            without_history: outcomes().map(|(_, without_history)| without_history).collect(),
            comparison: PairedComparison::new("with_history", "without_history", outcomes()),
            misses: trials.into_iter().filter(|trial| matches!(trial.matched, [false, _])).collect(),
        }
    }
}

impl Backtest {
    /// Returns the first `count` test queries as trials, taken from each repository in turn.
    ///
    /// The trials are grouped by repository, and each group comes with the history that precedes all of it.
    pub fn judge_trials(&self, count: usize) -> Vec<(Vec<ReviewComment>, Vec<JudgeTrial>)> {
        let queries_by_repo: Vec<_> = self.repos.iter().map(reviewable_test_queries).collect();
        let quotas = round_robin_quotas(count, &queries_by_repo);
        let mut groups = Vec::new();
        for ((repo, queries), quota) in self.repos.iter().zip(queries_by_repo).zip(quotas) {
            if quota > 0 {
                let trials = queries[..quota].iter().map(|query| JudgeTrial::new(&repo.name, query)).collect();
                groups.push((history_before(repo, queries[0]), trials));
            }
        }
        groups
    }
}

/// Returns the test queries whose excerpt has a changed line, oldest first.
fn reviewable_test_queries(repo: &RepoHistory) -> Vec<&Thread> {
    let has_change = |thread: &Thread| thread.excerpt().iter().any(|(marker, _)| *marker != ' ');
    repo.threads.iter().filter(|thread| thread.is_query_in(Split::Test) && has_change(thread)).collect()
}

/// Returns how many items each list gives, if `count` are taken from the lists in turn.
fn round_robin_quotas<T>(count: usize, lists: &[Vec<T>]) -> Vec<usize> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    let turns = (0..longest).flat_map(|round| (0..lists.len()).filter(move |&list| round < lists[list].len()));
    let mut quotas = vec![0; lists.len()];
    for list in turns.take(count) {
        quotas[list] += 1;
    }
    quotas
}

/// Returns the tune split's threads and all replies that are older than `query`.
fn history_before(repo: &RepoHistory, query: &Thread) -> Vec<ReviewComment> {
    let threads = repo.threads.iter().filter(|thread| thread.time < query.time && thread.split == Split::Tune);
    // A thread's outcome may have come after the query, so it is left out.
    let threads =
        threads.map(|thread| ReviewComment { outcome: Default::default(), fix: None, ..thread.comment.clone() });
    let replies = repo.replies.iter().filter(|(time, _)| *time < query.time).map(|(_, reply)| reply.clone());
    threads.chain(replies).collect()
}

impl JudgeTrial {
    fn new(repo: &str, query: &Thread) -> Self {
        let path = one_line(&query.comment.path);
        Self {
            repo: repo.to_owned(),
            url: query.comment.url.clone(),
            diff: whole_diff(&path, &query.excerpt()),
            path,
            comment: abbreviate(&query.comment.body, MAX_COMMENT_CHARS),
            findings: Vec::new(),
            matched: [false; 2],
        }
    }
}

/// Writes marked lines as a diff of one hunk at the top of a file.
fn whole_diff(path: &str, lines: &[(char, &str)]) -> String {
    let range_without = |absent_marker| {
        let count = lines.iter().filter(|(marker, _)| *marker != absent_marker).count();
        format!("{},{count}", count.min(1))
    };
    let mut diff = format!("--- a/{path}\n+++ b/{path}\n@@ -{} +{} @@\n", range_without('+'), range_without('-'));
    diff.extend(lines.iter().map(|(marker, code)| format!("{marker}{code}\n")));
    diff
}

/// Returns the prompt that asks whether any of `findings` makes the person's point: instructions, input and schema.
pub fn judge_prompt(trial: &JudgeTrial, findings: &[String]) -> (&'static str, String, Value) {
    let lines: Vec<_> =
        trial.diff.lines().skip(DIFF_HEADER_LINES).map(|line| abbreviate(line, MAX_CODE_LINE_CHARS)).collect();
    let code = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
    let findings: Vec<_> = findings.iter().map(|finding| abbreviate(&one_line(finding), MAX_COMMENT_CHARS)).collect();
    let values =
        json!({"fence": fence(&code), "code": code, "comment": one_line(&trial.comment), "findings": findings});
    let input = Environment::new().render_str(INPUT_TEMPLATE, Serde(&values)).expect("a test renders the template");
    let schema = json!({
        "type": "object",
        "properties": {"same_point": {"type": "boolean"}},
        "required": ["same_point"],
        "additionalProperties": false,
    });
    (INSTRUCTIONS, input, schema)
}

/// Reads whether the judge found the same point. Returns `None` if the answer says neither.
pub fn read_judgement(answer: &str) -> Option<bool> {
    let object = answer.get(answer.find('{')?..=answer.rfind('}')?)?;
    let judgement: Value = serde_json::from_str(object).ok()?;
    judgement["same_point"].as_bool()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backtest::tests::comment;

    #[test]
    fn a_trial_is_a_whole_diff_and_its_history_ends_before_it() {
        let comments = (1..=10).map(|day| comment(day, day, "lock", " a\n-b\n+lock ```")).collect();
        let (history, trials) = Backtest::new(comments, 99).judge_trials(2).remove(0);
        assert_eq!(history.len(), 7);
        assert_eq!(trials.len(), 2);
        assert_eq!(precedent_diff::parse(trials[0].diff.as_bytes()).unwrap().files[0].added(), 1);
        let (_, input, _) = judge_prompt(&trials[0], &["One\nthing.".into(), "Another.".into()]);
        assert_eq!(
            input,
            "````\n a\n-b\n+lock ```\n````\nThe person's comment, on the last line:\n- lock is the matter on day 8\n\n\
             The program's findings:\n- One thing.\n- Another."
        );
    }

    #[test]
    fn a_judgement_is_read_from_the_json_in_an_answer() {
        assert_eq!(["```json\n{\"same_point\": true}```", "Yes.", "}{"].map(read_judgement), [Some(true), None, None]);
    }

    #[test]
    fn repositories_take_turns_until_they_run_out() {
        assert_eq!(round_robin_quotas(6, &[vec![(); 9], vec![(); 1], vec![], vec![(); 9]]), [3, 1, 0, 2]);
    }
}
