//! The models' part in one attempt at a repair: ranking the files, choosing the context, and writing the patch.
//!
//! The caller applies the patch and runs the tests, and sends what failed along with its next attempt.

mod rank;
mod request;
mod run;
mod select;
mod write;

use std::collections::BTreeMap;

use precedent_domain::{Error, StageUsage};
use precedent_repair::{EditedFile, FileStrategy, unified_diff};
pub use request::FixRequest;
use request::ValidFixRequest;
use run::FixRun;
use tokio::task::block_in_place;

use crate::blocking::run_blocking;
use crate::engine::Engine;
use crate::metrics::{FixOutcome, Measurement};
use crate::request_context::RequestContext;
use crate::tracker::CallTracker;

/// What came of a [`FixRequest`]. The API's `FixResponse` documents each field.
#[derive(Debug, Default)]
pub struct FixResult {
    pub ranking: Vec<String>,
    pub context_files: Vec<String>,
    pub patch: Vec<u8>,
    pub edited: Vec<EditedFile>,
    pub withheld: String,
    pub notes: Vec<String>,
    pub usage: BTreeMap<String, StageUsage>,
}

impl Engine {
    /// Makes one attempt at repairing a bug. It needs Tokio's multi-threaded runtime.
    pub async fn fix(&self, context: &RequestContext, request: FixRequest) -> Result<FixResult, Error> {
        let mut request = run_blocking(|| ValidFixRequest::new(request)).await?;
        let tenant = context.tenant();
        let _permit = self.model_permit(&tenant, &context.deadline).await?;
        let calls = CallTracker::new(&context.deadline, context.repo.as_ref());
        let mut run = FixRun::start(self, &calls, context.repo.as_ref(), request.redactor.clone()).await;
        run.notes.append(&mut request.policy_notes);

        let mut picked_files = None;
        if request.locations.is_empty() && (request.locate_only || request.recipe.0 != FileStrategy::None) {
            picked_files = Some(rank::rank_files(&mut run, &mut request).await?);
        }
        let ranking = request.shortlist().iter().map(|source| source.path.clone()).collect();
        let mut result = FixResult { ranking, ..FixResult::default() };

        if !request.locate_only {
            let selection = select::select_context(&mut run, &request, picked_files).await?;
            result.context_files = selection.paths().map(str::to_owned).collect();
            run.notes.extend(request.invalid_bytes_note(&result.context_files));
            match write::write_patch(&mut run, &request, &selection).await? {
                Ok(edited) => {
                    result.patch = block_in_place(|| unified_diff(&edited));
                    result.edited = edited;
                }
                Err(reason) => result.withheld = reason,
            }
        }

        self.ports.metrics.record(Measurement::FixAttempt(outcome(&request, &result)));
        result.notes = run.finish().await;
        result.usage = calls.report().usage;
        Ok(result)
    }
}

fn outcome(request: &ValidFixRequest, result: &FixResult) -> FixOutcome {
    if request.locate_only {
        FixOutcome::Located
    } else if result.edited.is_empty() {
        FixOutcome::Withheld
    } else {
        FixOutcome::Patch
    }
}
