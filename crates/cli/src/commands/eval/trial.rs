//! One row, put through the gateway and scored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use precedent_eval::{Attempt, Row};
use precedent_platform::settings::Settings;
use precedent_proto::v1::{CompareTextsRequest, LineRange, RefineRequest, ReviewRequest};
use precedent_review::{Fate, Review, Status};
use precedent_wire::decode;
use tonic::Code;

use super::Configuration;
use crate::args::EvalOptions;
use crate::exit::Failure;
use crate::gateway::Gateway;
use crate::git::Checkout;

/// It has no history. Under its name, configurations share the answers that they have in common.
const REPO: &str = "local/evaluation";
const MAX_COMPARED_TEXTS: usize = 256;

pub(super) struct Trials<'a> {
    gateway: Gateway,
    settings: &'a Settings,
    repo: String,
    no_cache: bool,
    checkouts: Option<&'a Path>,
    /// Why there is no BERTScore, once that is known.
    no_encoder: OnceLock<String>,
    notes: Mutex<BTreeSet<String>>,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) attempts: Vec<Attempt>,
    pub(super) problem: Option<String>,
    /// Those that answered, by stage.
    pub(super) models: BTreeMap<String, String>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        options: &EvalOptions,
        checkouts: Option<&'a Path>,
    ) -> Result<Self, Failure> {
        Ok(Self {
            gateway: Gateway::new(settings)?,
            repo: options.repo.as_ref().map_or(REPO.to_owned(), ToString::to_string),
            no_cache: options.no_cache,
            no_encoder: OnceLock::new(),
            notes: Mutex::default(),
            settings,
            checkouts,
        })
    }

    /// Each row has all of `review.timeout`. Without a configuration, the row's own comment is refined.
    pub(super) async fn run(&self, row: &Row, configuration: Option<Configuration>) -> Result<Outcome, Failure> {
        let gateway = self.gateway.afresh(self.settings);
        let work = async {
            match configuration {
                None => self.refine(&gateway, row).await,
                Some(Configuration::Human) => {
                    let mut outcome = self.refine(&gateway, row).await?;
                    // As for every other comment, only a checked patch counts.
                    outcome.attempts.iter_mut().for_each(|it| it.exact = it.patch_exact);
                    Ok(outcome)
                }
                Some(configuration) => self.review(&gateway, row, configuration).await,
            }
        };
        gateway.in_time(work).await
    }

    pub(super) fn notes(self) -> impl Iterator<Item = String> {
        let no_encoder = self.no_encoder.into_inner().map(|cause| format!("There is no BERTScore: {cause}."));
        no_encoder
            .into_iter()
            .chain(self.notes.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().take(10))
    }

    async fn refine(&self, gateway: &Gateway, row: &Row) -> Result<Outcome, Failure> {
        let [old, comment] = [&row.old, &row.comment].map(|it| it.clone().unwrap_or_default());
        let lines = Some(LineRange { path: row.path(), line: 1, end_line: old.lines().count() as u32 });
        let repo = if self.no_cache { String::new() } else { self.repo.clone() };
        let request =
            RefineRequest { lines, content: old.into(), comment, repo, base_files: Vec::new(), fragment: true };
        match gateway.client().refine(gateway.request(request)).await.map(tonic::Response::into_inner) {
            Ok(response) => Ok(Outcome {
                attempts: vec![Attempt::of_revision(
                    row,
                    &response.revision,
                    response.suggestion.map(decode::suggestion).as_ref(),
                )],
                models: response.usage.map(|usage| ("refinement".to_owned(), usage.model)).into_iter().collect(),
                problem: None,
            }),
            // The model's answer could not be used, or the row is past a limit. Either is a miss, and would be again.
            Err(status) if matches!(status.code(), Code::Aborted | Code::InvalidArgument) => {
                self.note([format!("Counted as a miss: {}.", status.message())]);
                Ok(Outcome::default())
            }
            Err(status) => Err(gateway.failure(&status)),
        }
    }

    async fn review(&self, gateway: &Gateway, row: &Row, configuration: Configuration) -> Result<Outcome, Failure> {
        let request = ReviewRequest {
            repo: self.repo.clone(),
            method: Some(configuration.method()),
            no_cache: self.no_cache,
            explain: true,
            allow_partial: true,
            ..self.change(row, configuration).await?
        };
        let response = gateway.client().review(gateway.request(request)).await.map_err(|it| gateway.failure(&it))?;
        let review = decode::review(response.into_inner().review.unwrap_or_default());
        let mut attempts = attempts(row, &review, configuration);
        let stages = review.usage.into_iter().filter(|(_, usage)| !usage.model.is_empty());
        let mut models: BTreeMap<_, _> = stages.map(|(stage, usage)| (stage, usage.model)).collect();
        models.extend(self.compare(gateway, row, &mut attempts).await.map(|model| ("BERTScore".to_owned(), model)));
        let problem = review.problems.first().filter(|_| review.status != Status::Complete);
        Ok(Outcome { attempts, problem: problem.map(|it| format!("{}: {}", it.stage, it.message)), models })
    }

    /// The row's own diff or, from a checkout, the whole change that it is part of.
    async fn change(&self, row: &Row, configuration: Configuration) -> Result<ReviewRequest, Failure> {
        let Some(folder) = self.checkouts else {
            return Ok(ReviewRequest { diff: row.diff().map(String::into_bytes), ..ReviewRequest::default() });
        };
        let (Some(repo), Some(base), Some(head)) = (&row.repo, &row.base_commit, &row.reviewed_commit) else {
            return Err(Failure::usage("--checkouts needs the row's `repo`, `base_commit` and `reviewed_commit`"));
        };
        let checkout = Checkout::among(folder, repo).await?;
        let mut notes = Vec::new();
        let mut request = checkout.change(Some(base), Some(head), &mut notes).await?;
        request.focus = row.hunk().map(|(line, lines)| LineRange {
            path: row.path(),
            line,
            end_line: line.saturating_add(lines.len().max(1) as u32 - 1),
        });
        if configuration.is_semantic() || (configuration == Configuration::Default && self.settings.context.semantic) {
            let (copy, _folder) = checkout.copy_at(&request.head).await?;
            copy.add_semantic_context(&mut request, self.settings, &mut notes).await;
        }
        self.note(notes);
        Ok(request)
    }

    /// Gives each attempt that has a reference its BERTScore, and names the encoder.
    async fn compare(&self, gateway: &Gateway, row: &Row, attempts: &mut [Attempt]) -> Option<String> {
        let mut model = None;
        for group in attempts.chunk_by_mut(|a, b| a.label == b.label).flat_map(|it| it.chunks_mut(MAX_COMPARED_TEXTS)) {
            let Some(reference) = group[0].reference(row).filter(|_| self.no_encoder.get().is_none()) else { continue };
            let request = CompareTextsRequest {
                reference: reference.to_owned(),
                texts: group.iter().map(|it| it.message.clone()).collect(),
            };
            match gateway.client().compare_texts(gateway.request(request)).await.map(tonic::Response::into_inner) {
                Ok(response) => {
                    group
                        .iter_mut()
                        .zip(response.scores)
                        .for_each(|(attempt, score)| attempt.bert_score = Some(score.into()));
                    model = Some(response.model);
                }
                Err(status) => drop(self.no_encoder.set(gateway.failure(&status).message)),
            }
        }
        model
    }

    fn note(&self, notes: impl IntoIterator<Item = String>) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).extend(notes);
    }
}

/// The findings, or else every candidate. Those of several hunks are taken in turns, so that a cut-off is fair to each.
fn attempts(row: &Row, review: &Review, configuration: Configuration) -> Vec<Attempt> {
    if configuration == Configuration::Default {
        let is_in_hunk = |path: &str, line| {
            row.hunk()
                .is_none_or(|(start, lines)| path == row.path() && (start..=start + lines.len() as u32).contains(&line))
        };
        let findings = review
            .findings
            .iter()
            .filter(|it| !it.path.is_empty() && (it.rule_id.is_none() || is_in_hunk(&it.path, it.line)));
        return Attempt::of_comments(
            row,
            findings.map(|it| (&*it.path, it.near_line.unwrap_or(it.line), &*it.message, it.suggestion.as_ref())),
        );
    }
    let hunks = review.explanation.iter();
    let mut all: Vec<_> = hunks
        .flat_map(|hunk| {
            hunk.candidates.iter().filter(|it| !it.is(Fate::OffDiff)).enumerate().map(move |it| (hunk, it))
        })
        .collect();
    all.sort_by_key(|(_, (rank, _))| *rank);
    Attempt::of_comments(
        row,
        all.into_iter().map(|(hunk, (_, it))| (&*hunk.path, it.line, &*it.message, it.suggestion.as_ref())),
    )
}
