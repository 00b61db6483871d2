//! Comparing a change with the issues that its description links. The review stands without that.

use precedent_domain::{Effort, Error, Excerpt, FileOutcome, IssueReport, LinkedIssue, Pass, Review, Status};
use precedent_prompt::{Briefing, Prompt, read_gaps};

use super::budget::TokenBudget;
use super::effort::Choice;
use super::inquiry::Inquiry;
use super::investigation::Investigation;
use super::run::ReviewRun;

/// Adds a report on each linked issue. `excerpts` are all of the change's hunks, also those that were carried over.
pub(super) async fn compare_with_issues(
    run: &ReviewRun<'_>,
    choice: &Choice,
    excerpts: &[Excerpt],
    budget: &TokenBudget,
    review: &mut Review,
) {
    // What seems to be missing from a change may be in a file that was not read.
    let can_compare = !excerpts.is_empty()
        && review.status != Status::Failed
        && review.files.iter().all(|file| file.outcome != FileOutcome::Failed);
    for LinkedIssue { number, url, title, .. } in &run.change.issues {
        let mut report =
            IssueReport { number: *number, url: url.clone(), title: title.clone(), ..IssueReport::default() };
        if can_compare && !run.deadline().has_passed() {
            match find_gaps(run, choice, excerpts, budget, review, *number).await {
                Ok(None) => {}
                Ok(Some(missing)) => report = IssueReport { compared: true, missing, ..report },
                Err(error) => {
                    review.add_operator_note(format!("Issue {number} was not compared: {}.", error.message), "")
                }
            }
        }
        review.issues.push(report);
    }
}

/// Returns `None` if the model can see only a part of the change.
async fn find_gaps(
    run: &ReviewRun<'_>,
    choice: &Choice,
    excerpts: &[Excerpt],
    budget: &TokenBudget,
    review: &Review,
    number: u32,
) -> Result<Option<Vec<String>>, Error> {
    let without_tools;
    let (investigation, has_tools) = match choice {
        Choice::Investigate(investigation) => (&**investigation, !investigation.verifiers_end.has_passed()),
        Choice::Quick { .. } => {
            let window = run.model.uncached.window().await.usable;
            without_tools = Investigation::new(run, Effort::Quick, false, window, None, &review.files);
            (&without_tools, false)
        }
    };
    let inquiry = Inquiry { run, investigation, excerpts, has_tools, budget };
    let prompt = inquiry.fit("", |briefing: Briefing<'_>, _| Prompt::gaps(briefing, number, has_tools)).await?;
    if !has_tools && !prompt.shows_whole_diff {
        return Ok(None);
    }
    inquiry.ask(Pass::Intent, prompt, read_gaps).await.map(Some)
}
