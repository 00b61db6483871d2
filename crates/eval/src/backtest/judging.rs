//! Reviews of the test split's hunks, which a second model holds against the comments that people made.

use minijinja::Environment;
use minijinja::value::Serde;
use precedent_history::ReviewComment;
use precedent_text::{abbreviate, fence, one_line};
use serde::Serialize;
use serde_json::{Value, json};

use super::report::{Comparison, Share};
use super::{Backtest, BacktestReport, Past, Split};

const MAX_TEXT_CHARS: usize = 1000;
/// Of the hunk, the judge sees the last lines, which the comment is on.
const SHOWN_LINES: usize = 12;

/// One hunk that was commented on.
#[derive(Clone, Serialize)]
pub struct JudgeTrial {
    repo: String,
    pub(super) url: String,
    pub(super) path: String,
    pub(super) comment: String,
    #[serde(skip)]
    pub diff: String,
    /// Of the review with history.
    pub findings: Vec<String>,
    /// Whether a finding makes the comment's point: with history, and without.
    #[serde(skip)]
    pub matched: [bool; 2],
}

#[derive(Serialize)]
pub struct JudgeResults {
    pub(super) with_history: Share,
    pub(super) without_history: Share,
    pub(super) comparison: Comparison,
    /// Of the reviews with history.
    pub(super) misses: Vec<JudgeTrial>,
}

impl Backtest {
    /// The first `count` test queries, from each repository in turn. Each repository's come with all that preceded them.
    pub fn judge_trials(&self, count: usize) -> Vec<(Vec<ReviewComment>, Vec<JudgeTrial>)> {
        let is_usable =
            |it: &&Past| it.is_query && it.split == Split::Test && it.excerpt().iter().any(|line| line.0 != ' ');
        let all: Vec<Vec<_>> = self.repos.iter().map(|repo| repo.threads.iter().filter(is_usable).collect()).collect();
        let mut turns: Vec<_> =
            all.iter().enumerate().flat_map(|(repo, it)| (0..it.len()).map(move |turn| (turn, repo))).collect();
        turns.sort_unstable();
        turns.truncate(count);
        let groups = self.repos.iter().zip(&all).enumerate().filter_map(|(index, (repo, queries))| {
            let queries = &queries[..turns.iter().filter(|(_, repo)| *repo == index).count()];
            let start = queries.first()?.time;
            // An outcome may have come after the start.
            let threads = repo.threads.iter().filter(|it| it.time < start && it.split == Split::Tune);
            let threads =
                threads.map(|it| ReviewComment { outcome: Default::default(), fix: None, ..it.comment.clone() });
            let replies = repo.replies.iter().filter(|(time, _)| *time < start).map(|(_, reply)| reply.clone());
            Some((threads.chain(replies).collect(), queries.iter().map(|it| it.trial(&repo.name)).collect()))
        });
        groups.collect()
    }
}

impl Past {
    fn trial(&self, repo: &str) -> JudgeTrial {
        let (lines, path) = (self.excerpt(), one_line(&self.comment.path));
        let [old, new] = ['+', '-'].map(|absent| lines.iter().filter(|(marker, _)| *marker != absent).count());
        let header = format!("--- a/{path}\n+++ b/{path}\n@@ -{},{old} +{},{new} @@\n", old.min(1), new.min(1));
        JudgeTrial {
            diff: lines.iter().fold(header, |diff, (marker, code)| format!("{diff}{marker}{code}\n")),
            repo: repo.to_owned(),
            url: self.comment.url.clone(),
            comment: abbreviate(&self.comment.body, MAX_TEXT_CHARS),
            findings: Vec::new(),
            matched: [false; 2],
            path,
        }
    }
}

/// The instructions, the input and the answer's schema.
pub fn judge_prompt(trial: &JudgeTrial, findings: &[String]) -> (&'static str, String, Value) {
    let lines: Vec<_> = trial.diff.lines().skip(3).map(|line| abbreviate(line, 200)).collect();
    let code = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
    let findings: Vec<_> = findings.iter().map(|it| abbreviate(&one_line(it), MAX_TEXT_CHARS)).collect();
    let values =
        json!({"fence": fence(&code), "code": code, "comment": one_line(&trial.comment), "findings": findings});
    let input = Environment::new().render_str(include_str!("../../templates/judge.j2"), Serde(&values));
    let properties = json!({"same_point": {"type": "boolean"}});
    let schema =
        json!({"type": "object", "properties": properties, "required": ["same_point"], "additionalProperties": false});
    (include_str!("../../templates/judge_instructions.txt"), input.expect("a test renders the template"), schema)
}

/// None if the answer says neither.
pub fn read_judgement(answer: &str) -> Option<bool> {
    serde_json::from_str::<Value>(answer.get(answer.find('{')?..=answer.rfind('}')?)?).ok()?["same_point"].as_bool()
}

impl BacktestReport {
    pub fn add_judge_results(&mut self, generator: String, judge: String, trials: Vec<JudgeTrial>) {
        self.models.extend([("generation", generator), ("judge", judge)]);
        self.judged = Some(JudgeResults {
            with_history: trials.iter().map(|it| it.matched[0]).collect(),
            without_history: trials.iter().map(|it| it.matched[1]).collect(),
            comparison: Comparison::new("with_history", "without_history", trials.iter().map(|it| it.matched.into())),
            misses: trials.into_iter().filter(|it| !it.matched[0]).collect(),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backtest::tests::comment;

    #[test]
    fn a_trial_is_a_whole_diff_and_its_history_ends_before_it() {
        let comments = (1..=10).map(|day| comment(day, day, "lock", " a\n-b\n+lock ```")).collect();
        let (history, trials) = Backtest::new(comments, 99).judge_trials(2).remove(0);
        assert_eq!((history.len(), trials.len()), (7, 2));
        assert_eq!(precedent_diff::parse(trials[0].diff.as_bytes()).unwrap().files[0].added(), 1);
        assert_eq!(
            judge_prompt(&trials[0], &["One\nthing.".into(), "Another.".into()]).1,
            "````\n a\n-b\n+lock ```\n````\nThe person's comment, on the last line:\n- lock is the matter on day 8\n\n\
             The program's findings:\n- One thing.\n- Another."
        );
        assert_eq!(["```json\n{\"same_point\": true}```", "Yes.", "}{"].map(read_judgement), [Some(true), None, None]);
    }
}
