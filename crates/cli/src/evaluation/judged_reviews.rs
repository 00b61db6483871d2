//! Reviews a backtest's hunks with history and without, and has a judge compare the findings with the real comments.
//!
//! The reviews need the earlier history in the gateway. It is imported into a scratch repository, which must be unused,
//! and is deleted afterwards. Each step has all of `review.timeout`.

use std::time::SystemTime;

use precedent_domain::{Repo, ReviewComment};
use precedent_eval::backtest::{BacktestReport, JudgeTrial};
use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::{ForgetHistoryRequest, GetSyncStateRequest, Method, ReviewRequest};

use super::judge::Judge;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::history::{Upload, stored_repos};

/// One repository's earlier comments, and the trials that may recall them.
type TrialGroup = (Vec<ReviewComment>, Vec<JudgeTrial>);

/// Judges the trials, and adds the result to `report`. After a failure, the report has the trials that were finished.
pub(crate) async fn run(
    gateway: &GatewayClient,
    judge: Judge,
    groups: Vec<TrialGroup>,
    scratch_repo: Option<Repo>,
    report: &mut BacktestReport,
) {
    let total = groups.iter().map(|(_, trials)| trials.len() as u64).sum();
    let bar = terminal::progress("Judging", total, "hunks");
    let mut runner = TrialRunner { gateway, judge, bar, generator: String::new(), finished: Vec::new() };
    let outcome = runner.run_groups(groups, scratch_repo).await;

    let TrialRunner { judge, generator, finished, .. } = runner;
    if let Err(Failure { message, .. }) = outcome {
        report.complete = false;
        report.notes.push(format!("Judging stopped after {} of {total} hunks: {message}", finished.len()));
    }
    if !finished.is_empty() {
        report.add_judge_results(generator, judge.name, finished);
    }
}

struct TrialRunner<'a> {
    gateway: &'a GatewayClient,
    judge: Judge,
    bar: ProgressBar,
    /// The name of the model that wrote the reviews, once one is known.
    generator: String,
    finished: Vec<JudgeTrial>,
}

impl TrialRunner<'_> {
    async fn run_groups(&mut self, groups: Vec<TrialGroup>, scratch_repo: Option<Repo>) -> Result<(), Failure> {
        let repo = scratch_repo.map_or_else(new_scratch_name, Ok)?;
        self.check_unused(&repo).await?;
        for group in groups {
            let outcome = self.run_group(&repo, group).await;
            let cleanup = self.delete_history(&repo).await;
            outcome?;
            cleanup?;
        }
        Ok(())
    }

    /// Refuses a repository that holds anything of a team's, because it will be emptied.
    async fn check_unused(&self, repo: &Repo) -> Result<(), Failure> {
        let gateway = self.gateway.with_new_deadline();
        let stats = stored_repos(&gateway, Some(repo)).await?;
        let sync_state = gateway.call(Rpc::get_sync_state, GetSyncStateRequest { repo: repo.to_string() }).await?;
        let has_history = stats.iter().any(|stats| stats.comments + stats.accepted + stats.dismissed > 0);
        if has_history || sync_state.forgotten {
            return Err(Failure::usage(format!("{repo} is in use; give --repo a name that is not")));
        }
        Ok(())
    }

    /// Forgets the repository, and then undoes the mark that would keep the next import out.
    async fn delete_history(&self, repo: &Repo) -> Result<(), Failure> {
        for undo in [false, true] {
            let request = ForgetHistoryRequest { repo: repo.to_string(), author: String::new(), undo };
            self.gateway.with_new_deadline().call(Rpc::forget_history, request).await?;
        }
        Ok(())
    }

    async fn run_group(&mut self, repo: &Repo, (history, trials): TrialGroup) -> Result<(), Failure> {
        Upload::new(repo, Vec::new()).send(&self.gateway.with_new_deadline(), history, |_| {}).await?;
        for mut trial in trials {
            // `JudgeTrial::matched` has the result with history first.
            for (index, with_history) in [true, false].into_iter().enumerate() {
                let gateway = self.gateway.with_new_deadline();
                let findings = gateway.within_deadline(self.review(&gateway, repo, &trial, with_history)).await?;
                trial.matched[index] =
                    !findings.is_empty() && gateway.within_deadline(self.judge.finds_match(&trial, &findings)).await?;
                if with_history {
                    trial.findings = findings;
                }
            }
            self.finished.push(trial);
            self.bar.inc(1);
        }
        Ok(())
    }

    /// Reviews the trial's hunk, and returns the messages of the findings.
    async fn review(
        &mut self,
        gateway: &GatewayClient,
        repo: &Repo,
        trial: &JudgeTrial,
        with_history: bool,
    ) -> Result<Vec<String>, Failure> {
        let request = ReviewRequest {
            repo: repo.to_string(),
            diff: Some(trial.diff.clone().into_bytes()),
            method: Some(Method { precedents: Some(with_history), summary: Some(false), ..Method::default() }),
            allow_partial: true,
            ..ReviewRequest::default()
        };
        let mut review = gateway.call(Rpc::review, request).await?.review.unwrap_or_default();
        // A failed refinement costs only a patch, which the judge does not see.
        if let Some(problem) = review.problems.iter().find(|problem| problem.stage != "refinement") {
            return Err(Failure::failed(format!("{}: {}", problem.stage, problem.message)));
        }
        if let Some(usage) = review.usage.remove("generation") {
            self.generator = usage.model;
        }
        self.judge.check_independent_of(&self.generator)?;
        Ok(review.findings.into_iter().map(|finding| finding.message).collect())
    }
}

fn new_scratch_name() -> Result<Repo, Failure> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("backtest-{}", now.as_micros()).parse().map_err(Failure::usage)
}
