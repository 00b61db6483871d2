//! A backtest's reviews, with history and without, in a repository that is lent for them.

use std::time::SystemTime;

use precedent_eval::backtest::{Report, Trial};
use precedent_forge::Repo;
use precedent_history::ReviewComment;
use precedent_platform::settings::Settings;
use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::{ForgetHistoryRequest, GetSyncStateRequest, Method, ReviewRequest};

use super::own_models::Judge;
use crate::commands::history::{Upload, stored};
use crate::exit::Failure;
use crate::gateway::Gateway;

pub(super) const NOT_INDEPENDENT: &str = "the generator cannot be its own judge; choose another `judge.model`";

pub(super) struct Reviews<'a> {
    pub(super) gateway: &'a Gateway,
    pub(super) settings: &'a Settings,
    pub(super) judge: Judge,
}

#[derive(Default)]
struct Done {
    generator: String,
    trials: Vec<Trial>,
}

impl Reviews<'_> {
    /// A failure ends the reviews, and leaves the report with those that are done.
    pub(super) async fn run(
        self,
        groups: Vec<(Vec<ReviewComment>, Vec<Trial>)>,
        repo: Option<Repo>,
        report: &mut Report,
    ) {
        let total = groups.iter().map(|(_, trials)| trials.len() as u64).sum();
        let (bar, mut done) = (
            terminal::progress_bar(total, "{spinner} Judging [{bar:25}] {pos}/{len} hunks, {elapsed}"),
            Done::default(),
        );
        let work = async {
            let repo = self.borrow(repo).await?;
            for (history, trials) in groups {
                let outcome = self.try_all(&repo, history, trials, &bar, &mut done).await;
                outcome.and(self.empty(&repo).await)?;
            }
            Ok(())
        };
        if let Err(Failure { message, .. }) = work.await {
            report.complete = false;
            report.notes.push(format!("Judging stopped after {} of {total} hunks: {message}", done.trials.len()));
        }
        if !done.trials.is_empty() {
            report.judge(done.generator, self.judge.name, done.trials);
        }
    }

    /// It is emptied afterwards, so it must hold nothing of a team's.
    async fn borrow(&self, repo: Option<Repo>) -> Result<Repo, Failure> {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros();
        let (repo, gateway) =
            (repo.map_or_else(|| format!("backtest-{now}").parse(), Ok).map_err(Failure::usage)?, self.gateway());
        let stats = stored(&gateway, Some(&repo), true).await?.repos;
        let state =
            gateway.call(GetSyncStateRequest { repo: repo.to_string() }, async |to, it| to.get_sync_state(it).await);
        match state.await?.forgotten || stats.iter().any(|it| it.comments + it.accepted + it.dismissed > 0) {
            true => Err(Failure::usage(format!("{repo} is in use; give --repo a name that is not"))),
            false => Ok(repo),
        }
    }

    async fn empty(&self, repo: &Repo) -> Result<(), Failure> {
        for undo in [false, true] {
            let request = ForgetHistoryRequest { repo: repo.to_string(), author: String::new(), undo };
            self.gateway().call(request, async |to, it| to.forget_history(it).await).await?;
        }
        Ok(())
    }

    async fn try_all(
        &self,
        repo: &Repo,
        history: Vec<ReviewComment>,
        trials: Vec<Trial>,
        bar: &ProgressBar,
        done: &mut Done,
    ) -> Result<(), Failure> {
        Upload::to(repo).send(&self.gateway(), history, |_| {}).await?;
        for mut trial in trials {
            for (index, precedents) in [true, false].into_iter().enumerate() {
                let gateway = self.gateway();
                let findings = gateway.in_time(self.review(&gateway, repo, &trial, precedents, done)).await?;
                trial.matched[index] =
                    !findings.is_empty() && gateway.in_time(self.judge.agrees(&trial, &findings)).await?;
                if precedents {
                    trial.findings = findings;
                }
            }
            done.trials.push(trial);
            bar.inc(1);
        }
        Ok(())
    }

    /// The findings' messages.
    async fn review(
        &self,
        gateway: &Gateway,
        repo: &Repo,
        trial: &Trial,
        precedents: bool,
        done: &mut Done,
    ) -> Result<Vec<String>, Failure> {
        let method = Some(Method { precedents: Some(precedents), summary: Some(false), ..Method::default() });
        let (repo, diff) = (repo.to_string(), Some(trial.diff.clone().into_bytes()));
        let request = ReviewRequest { repo, diff, method, allow_partial: true, ..ReviewRequest::default() };
        let mut review = gateway.call(request, async |to, it| to.review(it).await).await?.review.unwrap_or_default();
        // A lost revision costs only a patch.
        if let Some(problem) = review.problems.iter().find(|it| it.stage != "refinement") {
            return Err(Failure::failed(format!("{}: {}", problem.stage, problem.message)));
        }
        if let Some(usage) = review.usage.remove("generation") {
            done.generator = usage.model;
        }
        if done.generator == self.judge.name {
            return Err(Failure::usage(NOT_INDEPENDENT));
        }
        Ok(review.findings.into_iter().map(|it| it.message).collect())
    }

    /// Each step has all of `review.timeout`.
    fn gateway(&self) -> Gateway {
        self.gateway.afresh(self.settings)
    }
}
