//! Puts labelled rows through the gateway, for `eval refine` and `eval review`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use parking_lot::Mutex;
use precedent_analysis::Policy;
use precedent_domain::{Fate, Repo, Review, Status};
use precedent_eval::{Attempt, JudgedFinding, Row, ScoredRow, ShownChange};
use precedent_proto::v1::{CompareTextsRequest, LineRange, RefineRequest, ReviewRequest};
use precedent_settings::Settings;
use precedent_wire::decode;
use tonic::Code;

use super::artefact::{Artefact, ModelsByStage, RowResult, models_by_stage};
use super::configurations;
use super::judge::Judge;
use crate::args::Configuration;
use crate::checkout;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;

/// The repository that is used unless another is named. It has no history, and lets configurations share their cache.
const DEFAULT_REPO: &str = "local/evaluation";
/// The most texts that one call to the gateway may compare with a reference.
const MAX_COMPARED_TEXTS: usize = 256;
/// The most notes on single rows that reach the report.
const MAX_ROW_NOTES: usize = 10;

/// The name under which `eval refine` reports the configured refiner.
pub(crate) const REFINER_NAME: &str = "model";

/// What is done with each row.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    /// Revise the row's code according to the row's own comment.
    Refine,
    /// Review the row's change in this way.
    Review(Configuration),
}

impl Task {
    /// Returns the name that the task's cases have in the artefact and the report.
    pub(crate) fn name(self) -> String {
        match self {
            Self::Refine => REFINER_NAME.to_owned(),
            Self::Review(configuration) => configuration.to_string(),
        }
    }

    /// Returns the rows that have no sound result for this task yet.
    pub(crate) fn pending_rows<'r>(
        self,
        rows: &'r [Row],
        has_judge: bool,
        artefact: &mut Artefact<ScoredRow>,
    ) -> Vec<&'r Row> {
        let done = &artefact.cases(self.name()).rows;
        let is_judged = has_judge && !matches!(self, Self::Refine | Self::Review(Configuration::Human));
        let is_unsound = |case: &ScoredRow| case.problem.is_some() || (is_judged && !case.is_judged);
        rows.iter().filter(|row| done.get(&row.number).is_none_or(is_unsound)).collect()
    }
}

/// The choices that hold for every row of a run.
pub(crate) struct RowOptions<'a> {
    /// The repository whose history and cache are used.
    pub(crate) repo: Option<&'a Repo>,
    pub(crate) no_cache: bool,
    /// The folder of clones that gives each row its whole change.
    pub(crate) checkouts: Option<&'a Path>,
    pub(crate) concurrency: usize,
    /// The model that says whether a review's comments make the points that people made.
    pub(crate) judge: Option<&'a Judge>,
}

pub(crate) struct RowRunner<'a> {
    gateway: GatewayClient,
    settings: &'a Settings,
    options: RowOptions<'a>,
    /// The first error from asking for a BERTScore. After one, no more scores are asked for.
    bert_score_error: OnceLock<String>,
    notes: Mutex<BTreeSet<String>>,
}

/// The gateway's answer for one row.
#[derive(Default)]
struct RowAnswer {
    attempts: Vec<Attempt>,
    /// The reason why the row should be tried again, if there is one.
    problem: Option<String>,
    models: ModelsByStage,
    is_judged: bool,
}

impl<'a> RowRunner<'a> {
    pub(crate) fn new(settings: &'a Settings, options: RowOptions<'a>) -> Result<Self, Failure> {
        let gateway = GatewayClient::new(settings)?;
        Ok(Self { gateway, settings, options, bert_score_error: OnceLock::new(), notes: Mutex::default() })
    }

    /// Does `task` for each row, and records the cases in `artefact`. Each row has all of `review.timeout`.
    pub(crate) async fn run(
        &self,
        task: Task,
        rows: &[&Row],
        artefact: &mut Artefact<ScoredRow>,
    ) -> Result<(), Failure> {
        let results = rows.iter().map(|row| self.run_row(task, row));
        artefact.run_and_record(results, self.options.concurrency).await
    }

    /// Returns the notes for the report.
    pub(crate) fn into_notes(self) -> impl Iterator<Item = String> {
        let bert_score = self.bert_score_error.into_inner().map(|cause| format!("There is no BERTScore: {cause}."));
        bert_score.into_iter().chain(self.notes.into_inner().into_iter().take(MAX_ROW_NOTES))
    }

    async fn run_row(&self, task: Task, row: &Row) -> RowResult<ScoredRow> {
        let gateway = self.gateway.with_new_deadline();
        let RowAnswer { attempts, problem, models, is_judged } = gateway
            .within_deadline(self.answer(&gateway, task, row))
            .await
            .unwrap_or_else(|failure| RowAnswer { problem: Some(failure.message), ..RowAnswer::default() });
        let has_failed = problem.is_some();
        let case = ScoredRow { is_judged, ..ScoredRow::new(row, attempts, problem) };
        RowResult { configuration: task.name(), row_number: row.number, case, models, has_failed }
    }

    async fn answer(&self, gateway: &GatewayClient, task: Task, row: &Row) -> Result<RowAnswer, Failure> {
        match task {
            Task::Refine => self.refine(gateway, row).await,
            Task::Review(Configuration::Human) => {
                let mut answer = self.refine(gateway, row).await?;
                // Only a checked patch counts, as it does for the comments of every other configuration.
                for attempt in &mut answer.attempts {
                    attempt.exact = attempt.patch_exact;
                }
                Ok(answer)
            }
            Task::Review(configuration) => self.review(gateway, row, configuration).await,
        }
    }

    async fn refine(&self, gateway: &GatewayClient, row: &Row) -> Result<RowAnswer, Failure> {
        let code = row.old.clone().unwrap_or_default();
        let request = RefineRequest {
            lines: Some(LineRange { path: row.path(), line: 1, end_line: code.lines().count() as u32 }),
            content: code.into(),
            comment: row.comment.clone().unwrap_or_default(),
            // Nothing is cached for a request without a repository.
            repo: if self.options.no_cache { String::new() } else { self.repo() },
            base_files: Vec::new(),
            fragment: true,
        };
        match gateway.call_for_status(Rpc::refine, request).await {
            Ok(response) => {
                let patch = response.suggestion.map(decode::suggestion);
                let attempts = vec![Attempt::from_revision(row, &response.revision, patch.as_ref())];
                let models = response.usage.map(|usage| ("refinement".to_owned(), usage.model)).into_iter().collect();
                Ok(RowAnswer { attempts, models, ..RowAnswer::default() })
            }
            // The model's answer could not be used, or the row is past a limit. Either is a miss, and would be again.
            Err(status) if matches!(status.code(), Code::Aborted | Code::InvalidArgument) => {
                self.notes.lock().insert(format!("Counted as a miss: {}.", status.message()));
                Ok(RowAnswer::default())
            }
            Err(status) => Err(gateway.to_failure(&status)),
        }
    }

    async fn review(
        &self,
        gateway: &GatewayClient,
        row: &Row,
        configuration: Configuration,
    ) -> Result<RowAnswer, Failure> {
        let change = match self.options.checkouts {
            Some(clones) => self.change_from_clone(clones, row, configuration).await?,
            None => ReviewRequest { diff: row.diff().map(String::into_bytes), ..ReviewRequest::default() },
        };
        let base_files = change.base_files.clone();
        let request = ReviewRequest {
            repo: self.repo(),
            method: Some(configurations::method(configuration)),
            no_cache: self.options.no_cache,
            explain: true,
            allow_partial: true,
            ..change
        };
        let review = decode::review(gateway.call(Rpc::review, request).await?.review.unwrap_or_default());
        let mut attempts = match configuration {
            Configuration::Default => attempts_from_findings(row, &review),
            _ => attempts_from_candidates(row, &review),
        };

        let mut models = models_by_stage(&review);
        if let Some(encoder) = self.add_bert_scores(gateway, row, &mut attempts).await {
            models.insert("BERTScore".to_owned(), encoder);
        }
        let problem = review.problems.first().filter(|_| review.status != Status::Complete);
        let mut problem = problem.map(|problem| format!("{}: {}", problem.stage, problem.message));
        let mut is_judged = false;
        if let Some(judge) = self.options.judge.filter(|_| problem.is_none()) {
            let policy = checkout::read_policy(&base_files).map_err(Failure::usage)?;
            problem = judge_attempts(judge, row, &policy, &mut attempts).await.err().map(|failure| failure.message);
            is_judged = problem.is_none();
            models.insert("judgement".to_owned(), judge.name.clone());
        }
        Ok(RowAnswer { attempts, problem, models, is_judged })
    }

    /// Reads the whole change that the row is part of. If the row is one hunk, the review is focused on it.
    async fn change_from_clone(
        &self,
        clones: &Path,
        row: &Row,
        configuration: Configuration,
    ) -> Result<ReviewRequest, Failure> {
        let (Some(repo), Some(base), Some(head)) = (&row.repo, &row.base_commit, &row.reviewed_commit) else {
            return Err(Failure::usage("--checkouts needs the row's `repo`, `base_commit` and `reviewed_commit`"));
        };
        let clone = checkout::open_clone(clones, repo).await?;
        let mut notes = Vec::new();
        let (mut request, _) =
            checkout::review_request(&clone, &checkout::Selection::range(Some(base), Some(head)), &mut notes).await?;
        request.focus = row.hunk().map(|(line, lines)| {
            let end_line = line.saturating_add(lines.len().max(1) as u32 - 1);
            LineRange { path: row.path(), line, end_line }
        });

        let is_semantic_by_default = configuration == Configuration::Default && self.settings.context.semantic;
        if is_semantic_by_default || configurations::needs_language_server(configuration) {
            // A language server reads files on disk, so it needs a working tree of the reviewed commit.
            let folder = tempfile::tempdir().map_err(Failure::failed)?;
            let copy = clone.clone_at(&request.head, folder.path()).await?;
            checkout::add_semantic_context(&copy, &mut request, self.settings, &mut notes).await;
        }
        self.notes.lock().extend(notes);
        Ok(request)
    }

    /// Gives a BERTScore to each attempt that has a reference comment, and returns the encoder's name.
    async fn add_bert_scores(&self, gateway: &GatewayClient, row: &Row, attempts: &mut [Attempt]) -> Option<String> {
        let mut encoder = None;
        let by_reference = attempts.chunk_by_mut(|left, right| left.label == right.label);
        for batch in by_reference.flat_map(|group| group.chunks_mut(MAX_COMPARED_TEXTS)) {
            if self.bert_score_error.get().is_some() {
                break;
            }
            let Some(reference) = batch[0].reference(row) else { continue };
            let texts = batch.iter().map(|attempt| attempt.message.clone()).collect();
            let request = CompareTextsRequest { reference: reference.to_owned(), texts };
            match gateway.call(Rpc::compare_texts, request).await {
                Ok(response) => {
                    for (attempt, score) in batch.iter_mut().zip(response.scores) {
                        attempt.bert_score = Some(score.into());
                    }
                    encoder = Some(response.model);
                }
                Err(failure) => {
                    self.bert_score_error.get_or_init(|| failure.message);
                }
            }
        }
        encoder
    }

    fn repo(&self) -> String {
        self.options.repo.map_or(DEFAULT_REPO.to_owned(), Repo::to_string)
    }
}

/// Has the judge compare each attempt with what people said about the row.
async fn judge_attempts(judge: &Judge, row: &Row, policy: &Policy, attempts: &mut [Attempt]) -> Result<(), Failure> {
    let change = ShownChange::new("", row.diff().unwrap_or_default().as_bytes(), policy);
    let points: Vec<_> = row.points().iter().map(|point| ShownChange::new(point, b"", policy)).collect();
    let mut findings: Vec<_> = attempts.iter().map(JudgedFinding::from).collect();
    judge.judge(&change, &points, &mut findings).await?;
    for (attempt, finding) in attempts.iter_mut().zip(findings) {
        attempt.judgement = finding.judgement;
    }
    Ok(())
}

/// Scores the review's findings on files. Rules read the whole change, so theirs count only within the row's hunk.
fn attempts_from_findings(row: &Row, review: &Review) -> Vec<Attempt> {
    let is_in_hunk = |path: &str, line: u32| match row.hunk() {
        Some((start, lines)) => path == row.path() && (start..=start + lines.len() as u32).contains(&line),
        None => true,
    };
    let comments = review
        .findings
        .iter()
        .filter(|finding| !finding.path.is_empty())
        .filter(|finding| finding.rule_id.is_none() || is_in_hunk(&finding.path, finding.line))
        .map(|finding| {
            let line = finding.near_line.unwrap_or(finding.line);
            (finding.path.as_str(), line, finding.message.as_str(), finding.suggestion.as_ref())
        });
    Attempt::from_comments(row, comments)
}

/// Scores every candidate on the diff. Several hunks' candidates are interleaved, so that a cut-off is fair to each.
fn attempts_from_candidates(row: &Row, review: &Review) -> Vec<Attempt> {
    let mut ranked = Vec::new();
    for hunk in &review.explanation {
        let on_diff = hunk.candidates.iter().filter(|candidate| !candidate.has_fate(Fate::OffDiff));
        for (rank, candidate) in on_diff.enumerate() {
            let comment =
                (hunk.path.as_str(), candidate.line, candidate.message.as_str(), candidate.suggestion.as_ref());
            ranked.push((rank, comment));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Attempt::from_comments(row, ranked.into_iter().map(|(_, comment)| comment))
}
