//! A review, step by step. Each step has a module of its own.
//!
//! [`Engine::analyse`] comes first, as a call of its own, so that a bad diff is refused before a review starts.
//! [`Engine::review`] does the rest.
//! [`Engine::answer`] and [`Engine::recheck`] come back to a change later, with the same conversations and tools.
//!
//! No step ends a review by failing. A step that leaves a hunk unreviewed calls [`run::fail_hunk`], which fails the
//! hunk's file. A step that only leaves it poorer, such as without its precedents or its verification, adds to the outcome's problems.
//! Either makes the review partial.

mod analyse;
mod answer;
mod budget;
mod carry;
mod conversation;
mod discussed;
mod effort;
mod effort_request;
mod event;
mod find;
mod gather;
mod group;
mod groups;
mod hunks;
mod inquiry;
mod intent;
mod investigation;
mod merge;
mod method;
mod past_fixes;
mod patch;
mod plan;
mod recall;
mod recheck;
mod report;
mod reported;
mod run;
mod suspect;
mod toolbox;
mod verify;
mod weigh;

pub use analyse::{AnalysedChange, Change, ReviewOptions};
pub use discussed::DiscussedChange;
use effort::Choice;
pub use event::{Event, OnEvent};
use gather::ContextSources;
pub use method::MethodOverrides;
use precedent_domain::{Effort, LintResult, Review};
pub use recheck::{EarlierFinding, Rechecks};
use reported::Reported;
use run::ReviewRun;

use crate::engine::Engine;
use crate::request_context::RequestContext;
use crate::tracker::CallTracker;

impl Engine {
    /// Reviews a change that [`Engine::analyse`] has prepared. The review's status says how far it got.
    pub async fn review(&self, context: &RequestContext, change: AnalysedChange, on_event: OnEvent<'_>) -> Review {
        let AnalysedChange {
            mut builder,
            early_findings,
            mut excerpts,
            deleted_hunks,
            mut carried,
            lsp_results,
            lint_results,
            undone_fixes,
            effort,
            details,
        } = change;
        let calls = CallTracker::for_review(context, self.ports.metrics.clone());
        let run = ReviewRun::new(self, context, &calls, details, on_event);
        run.announce_findings(&early_findings);

        let all_excerpts = excerpts.iter().chain(carried.iter().map(|(excerpt, _)| excerpt));
        let excerpts_for_issues: Vec<_> = all_excerpts.filter(|_| !run.change.issues.is_empty()).cloned().collect();
        let has_hunks = !excerpts.is_empty() || !carried.is_empty() || !deleted_hunks.is_empty();
        let choice = if has_hunks {
            effort::choose(&run, effort, &mut builder).await
        } else {
            Choice::Quick { advice: String::new() }
        };
        if let Choice::Investigate(_) = choice {
            // An unchanged hunk may now break other code. The answer cache spares the groups for which nothing differs.
            excerpts.extend(carried.drain(..).map(|(excerpt, _)| excerpt));
            excerpts.extend(deleted_hunks.into_iter().map(|(file, hunk)| builder.add_pending_of_skipped(file, hunk)));
        }
        let undone = past_fixes::report_undone_fixes(&run, undone_fixes, &choice, &mut builder).await;
        let reported = Reported::new(undone.iter().map(LintResult::from_finding).chain(lint_results));
        let plan = plan::plan(&run, excerpts, !carried.is_empty(), &mut builder).await;
        let sources = ContextSources::open(&run, &plan, lsp_results, reported, &mut builder).await;

        // Both ways find, verify if they can, patch and weigh. `review_hunk` and `review_group` show the steps.
        let effort = match &choice {
            Choice::Quick { .. } => {
                carry::record_carried_hunks(&run, &sources, carried, &mut builder).await;
                hunks::review_hunks(&run, &sources, &plan.tasks, &mut builder).await;
                Effort::Quick
            }
            Choice::Investigate(investigation) => {
                Box::pin(groups::review_groups(&run, investigation, &sources, &plan.tasks, &mut builder)).await
            }
        };
        weigh::cite_rule_findings(&run, &sources, &mut builder).await;
        merge::merge_findings(&run, &mut builder).await;

        let mut review = report::rank_and_cap(&run, &plan, &sources, effort, builder);
        report::summarise(&run, &plan, &mut review).await;
        Box::pin(intent::compare_with_issues(&run, &choice, &excerpts_for_issues, &sources.budget, &mut review)).await;
        report::finish(&run, &sources, &choice, review).await
    }
}
