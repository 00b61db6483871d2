//! Reviews each row again as it was on its day, and has the judge read the findings.
//!
//! The review gets the commits and the settings of that day. Its request names no repository, so the gateway has no past
//! comment, no feedback and no cached answer for it. The only later thing that applies is today's ignore list.

use futures::StreamExt;
use precedent_domain::{BaseFile, Review, short_id};
use precedent_eval::escaped::{Replay, ShownRow};
use precedent_proto::v1::stream_review_response::Event;
use precedent_proto::v1::{self, Effort, ReviewRequest};
use precedent_text::{count, decode_text};
use precedent_wire::decode;

use super::source::{Source, SourcedRow};
use crate::client::GatewayClient;
use crate::evaluation::artefact::{Artefact, ModelsByStage, RowResult, models_by_stage};
use crate::evaluation::judge::Judge;
use crate::exit::Failure;
use crate::{checkout, output, review_call};

/// One way of reviewing, and the judge of its findings.
pub(crate) struct Replayer<'a> {
    /// The name under which the artefact and the report have the replays.
    pub(crate) name: &'a str,
    pub(crate) gateway: GatewayClient,
    pub(crate) effort: Effort,
    pub(crate) judge: &'a Judge,
}

impl Replayer<'_> {
    /// Replays the rows that have no sound result in `artefact` yet. Each review has all of `review.timeout`.
    pub(crate) async fn run(
        &self,
        rows: &[(SourcedRow, ShownRow)],
        artefact: &mut Artefact<Replay>,
        concurrency: usize,
    ) -> Result<(), Failure> {
        let done = &artefact.cases(self.name.to_owned()).rows;
        let with_earlier =
            rows.iter().map(|(sourced, shown)| (&*sourced.source, shown, done.get(&shown.row.number()).cloned()));
        let pending: Vec<_> = with_earlier
            .filter(|(.., earlier)| earlier.as_ref().is_none_or(|replay| replay.problem.is_some()))
            .collect();
        let to_do = count(pending.len(), "change");
        output::print_escaped_message(&format!(
            "Reviewing with {}: {to_do} to do, {} done before",
            self.name,
            rows.len() - pending.len()
        ));
        let results = pending.into_iter().map(|(source, shown, earlier)| self.run_row(source, shown, earlier));
        artefact.run_and_record(results, concurrency).await
    }

    async fn run_row(&self, source: &Source, shown: &ShownRow, earlier: Option<Replay>) -> RowResult<Replay> {
        let (mut replay, models) = match earlier.filter(|replay| replay.is_reviewed) {
            Some(reviewed) => (reviewed, ModelsByStage::new()),
            None => self.review_in_time(source, shown).await,
        };
        if replay.is_reviewed {
            let judging = self.judge.judge(&shown.change, &shown.fixes, &mut replay.findings);
            replay.problem = judging.await.err().map(|failure| failure.message);
        }
        let outcome = replay.problem.clone().unwrap_or_else(|| replay.outcome(shown.row.is_control()));
        output::print_escaped_message(&format!("{}: {outcome}", short_id(&shown.row.head)));

        let has_failed = replay.problem.is_some();
        RowResult {
            configuration: self.name.to_owned(),
            row_number: shown.row.number(),
            case: replay,
            models,
            has_failed,
        }
    }

    async fn review_in_time(&self, source: &Source, shown: &ShownRow) -> (Replay, ModelsByStage) {
        let gateway = self.gateway.with_new_deadline();
        match gateway.within_deadline(self.review(&gateway, source, shown)).await {
            Ok(review) => (Replay::new(&review), models_by_stage(&review)),
            Err(failure) => (Replay { problem: Some(failure.message), ..Replay::default() }, ModelsByStage::new()),
        }
    }

    async fn review(&self, gateway: &GatewayClient, source: &Source, shown: &ShownRow) -> Result<Review, Failure> {
        // The notes are advice for the change's author, who is not here.
        let notes = &mut Vec::new();
        let selection = checkout::Selection::range(Some(&shown.row.base), Some(&shown.row.head));
        let (request, head) = checkout::review_request(&source.repository, &selection, notes).await?;
        let mut request = ReviewRequest { effort: self.effort.into(), ..request };
        extend_ignore_list(&mut request.base_files, &source.policy.ignore_list());
        request.base_files.retain(|old| source.folder_files.iter().all(|file| file.path != old.path));
        request.base_files.extend(source.folder_files.iter().cloned());
        let snapshot = match self.effort {
            Effort::Quick => None,
            _ => checkout::snapshot(&source.repository, &request, head, notes).await,
        };

        let mut events = review_call::start(gateway, request, snapshot).await?;
        while let Some(message) = events.next().await {
            if let Some(Event::Review(review)) = message.map_err(|status| gateway.to_failure(&status))?.event {
                return Ok(decode::review(review));
            }
        }
        Err(Failure::failed(review_call::NO_RESULT))
    }
}

/// Adds `patterns` to the ignore file among `base_files`, which is made if there is none.
fn extend_ignore_list(base_files: &mut Vec<v1::BaseFile>, patterns: &str) {
    let [_, ignore_path] = BaseFile::POLICY_PATHS;
    let own = base_files.iter().position(|file| file.path == ignore_path).map(|index| base_files.remove(index));
    let own_patterns = own.map(|file| decode_text(&file.content).text).unwrap_or_default();
    base_files
        .push(v1::BaseFile { path: ignore_path.to_owned(), content: format!("{own_patterns}\n{patterns}").into() });
}
