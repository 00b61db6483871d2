//! Checking whether the findings of earlier reviews have been mended.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::{StreamExt, stream};
use precedent_analysis::redact_files;
use precedent_domain::{Error, Finding, Pass, StageUsage};
use precedent_prompt::{Briefing, Place, Prompt, Recheck, read_recheck};
use precedent_text::abbreviate;
use similar::TextDiff;

use super::budget::TokenBudget;
use super::discussed::DiscussedChange;
use super::event::OnEvent;
use super::inquiry::Inquiry;
use super::run::ReviewRun;
use crate::blocking::run_blocking;
use crate::engine::Engine;
use crate::request_context::RequestContext;
use crate::tracker::CallTracker;

/// The number of unchanged lines that are shown around each edit.
const CONTEXT_LINES: usize = 8;
const COMPARISON_TIMEOUT: Duration = Duration::from_secs(2);

/// A finding that has been posted, with its file as it was then and as it is now.
#[derive(Debug, Clone)]
pub struct EarlierFinding {
    pub place: Place,
    /// The text of the finding's comment.
    pub comment: String,
    pub file_then: String,
    /// The file's present text, or `None` if it is gone.
    pub file_now: Option<String>,
    /// The findings of the new review that may be this one again.
    pub new_findings: Vec<Finding>,
}

/// A verdict on each finding, in their order, and what they have cost together.
#[derive(Debug)]
pub struct Rechecks {
    pub verdicts: Vec<Result<Recheck, Error>>,
    pub usage: BTreeMap<String, StageUsage>,
}

impl Engine {
    /// Has the generator look at each finding again. The evidence of a mend has been looked up.
    pub async fn recheck(
        &self,
        context: &RequestContext,
        change: &DiscussedChange,
        findings: Vec<EarlierFinding>,
        on_event: OnEvent<'_>,
    ) -> Rechecks {
        let calls = CallTracker::for_review(context, self.ports.metrics.clone());
        let run = ReviewRun::new(self, context, &calls, change.details.clone(), on_event);
        let has_tools = change.allows_tools(&run).await;
        // The review of the same change has reported a repository that cannot be fetched.
        let repository = if has_tools { change.open_repository(&run).await.unwrap_or_default() } else { None };
        let investigation = change.investigation(&run, repository).await;
        let budget = TokenBudget::new(self.settings.review.max_tokens.get());
        let inquiry = Inquiry {
            run: &run,
            investigation: &investigation,
            excerpts: &change.excerpts,
            has_tools,
            budget: &budget,
        };

        // They go one after another, so that each may use what the earlier ones have left of the budget.
        let verdicts = stream::iter(findings).then(|finding| recheck_one(&inquiry, finding)).collect().await;
        run.model.close().await;
        Rechecks { verdicts, usage: calls.report().usage }
    }
}

async fn recheck_one(inquiry: &Inquiry<'_>, finding: EarlierFinding) -> Result<Recheck, Error> {
    let Inquiry { run, investigation, has_tools, .. } = *inquiry;
    let EarlierFinding { place, mut comment, mut file_then, mut file_now, new_findings } = finding;
    // Only a model with tools can find a mend that lies in another file.
    let is_unchanged = file_now.as_ref() == Some(&file_then);
    if investigation.toolbox.hides(&place.path) || (is_unchanged && !has_tools) {
        return Ok(Recheck::Open { repeated_by: None });
    }

    let policy = run.change.policy.clone();
    let path = place.path.clone();
    let (comment, edits) = run_blocking(move || {
        let files = file_now.iter_mut().chain([&mut file_then]).map(|text| (path.as_str(), text));
        redact_files(files.collect(), vec![&mut comment], &policy);
        (comment, file_now.map(|file_now| edits_between(&file_then, &file_now)))
    })
    .await;
    let make_prompt = |briefing: Briefing<'_>, room| {
        let edits = edits.as_deref().map(|edits| abbreviate(edits, room));
        Prompt::recheck(briefing, (&place, &comment), edits.as_deref(), &new_findings, has_tools)
    };
    let prompt = inquiry.fit(&place.path, make_prompt).await?;
    Ok(match inquiry.ask(Pass::Recheck, prompt, |answer| read_recheck(new_findings.len(), answer)).await? {
        Recheck::Mended(quotes) => Recheck::Mended(investigation.toolbox.keep_located(run, quotes).await),
        open @ Recheck::Open { .. } => open,
    })
}

fn edits_between(then: &str, now: &str) -> String {
    let diff = TextDiff::configure().timeout(COMPARISON_TIMEOUT).diff_lines(then, now);
    diff.unified_diff().context_radius(CONTEXT_LINES).to_string()
}
