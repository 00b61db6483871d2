//! Finding a hunk's context, and keeping as much of it as fits.
//!
//! What tools have already reported comes first, then past threads, and then the code that [`ContextIndex`] finds. Hunks draw on what the plan has left of the
//! budget in the order in which they start, so the most important ones get their context.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use precedent_context::semantic::LspResults;
use precedent_context::{ContextIndex, MAX_CONTEXT_LINES};
use precedent_domain::{HunkOutcome, ReviewBuilder, Snippet};
use precedent_text::count;

use super::budget::TokenBudget;
use super::plan::{HunkTask, Plan, note_hunks};
use super::recall::Recall;
use super::reported::Reported;
use super::run::ReviewRun;
use crate::metrics::Measurement;
use crate::ports::{TeamHistory, ThreadScope};

/// An upper bound on the bytes in a token, by which oversized context is trimmed before its tokens are counted.
const MAX_BYTES_PER_TOKEN: usize = 8;

/// Where one review's context comes from, and how much more of it the review can afford.
pub(super) struct ContextSources<'a> {
    pub(super) history: Option<Box<dyn TeamHistory + 'a>>,
    recall: Recall<'a>,
    pub(super) reported: Reported,
    code_index: Option<Arc<ContextIndex>>,
    /// What the plan has left of `review.max_tokens`.
    pub(super) budget: TokenBudget,
    /// The number of hunks that lost some context to the model's window.
    hunks_trimmed: AtomicUsize,
    /// The number of hunks that lost all their context to the budget.
    hunks_over_budget: AtomicUsize,
}

impl<'a> ContextSources<'a> {
    /// Opens the team's history and indexes the changed files, as far as the plan needs them.
    pub(super) async fn open(
        run: &ReviewRun<'a>,
        plan: &'a Plan,
        lsp_results: LspResults,
        reported: Reported,
        builder: &mut ReviewBuilder,
    ) -> Self {
        let history = if plan.uses_models { open_history(run, builder).await } else { None };
        let code_index = if plan.tasks.is_empty() { None } else { index_code(run, lsp_results, builder).await };
        Self {
            history,
            recall: Recall::new(&plan.tasks),
            reported,
            code_index,
            budget: TokenBudget::new(plan.spare_tokens),
            hunks_trimmed: AtomicUsize::new(0),
            hunks_over_budget: AtomicUsize::new(0),
        }
    }

    /// Returns the context that a hunk's prompt is to have, most useful first.
    pub(super) async fn gather(&self, run: &ReviewRun<'_>, task: &HunkTask, outcome: &mut HunkOutcome) -> Vec<Snippet> {
        let mut snippets = self.reported.snippets(&task.excerpt);
        snippets.extend(self.recall(run, task, outcome).await);
        if let Some(index) = self.code_index.clone() {
            let excerpt = task.excerpt.clone();
            // The search fails only at the deadline, which the next step reports.
            snippets.extend(run.calls.find_context(move || index.gather(&excerpt)).await.unwrap_or_default());
        }

        let snippets = self.fit(run, task, snippets).await;
        for snippet in &snippets {
            run.engine.ports.metrics.record(Measurement::Snippet { kind: &snippet.kind });
        }
        snippets
    }

    /// Returns the past threads that best match a hunk's changed lines.
    pub(super) async fn recall(&self, run: &ReviewRun<'_>, task: &HunkTask, outcome: &mut HunkOutcome) -> Vec<Snippet> {
        let Some(history) = &self.history else { return Vec::new() };
        let recalled = self.recall.threads(&**history, task).await;
        let threads = recalled.inspect_err(|error| outcome.problems.push(error.to_problem())).unwrap_or_default();
        // A thread may have been stored before its file was ignored.
        let readable = threads.iter().filter(|thread| !run.change.policy.ignores(&thread.first.path));
        readable.map(Snippet::from_thread).collect()
    }

    /// Adds a note for each limit that has cost some hunks their context.
    pub(super) fn note_lost_context(&self, builder: &mut ReviewBuilder) {
        let trimmed = self.hunks_trimmed.load(Ordering::Relaxed);
        note_hunks(builder, trimmed, "some context did not fit the model's window");
        let over_budget = self.hunks_over_budget.load(Ordering::Relaxed);
        note_hunks(builder, over_budget, "`review.max_tokens` had no room for context");
    }

    /// Drops snippets until the prompt fits the window, and then all of them if the budget cannot pay for it.
    async fn fit(&self, run: &ReviewRun<'_>, task: &HunkTask, mut snippets: Vec<Snippet>) -> Vec<Snippet> {
        let offered = snippets.len();
        keep_within(&mut snippets, task.free_tokens as usize * MAX_BYTES_PER_TOKEN);
        while !snippets.is_empty() {
            let prompt_tokens = run.model.uncached.prompt_size(&task.prompt(&run.change, &snippets)).await;
            let added_tokens = prompt_tokens.saturating_sub(task.prompt_tokens);
            if added_tokens > task.free_tokens {
                let bytes: usize = snippets.iter().map(Snippet::size).sum();
                keep_within(&mut snippets, bytes * task.free_tokens as usize / added_tokens as usize);
                continue;
            }
            // The plan has paid for one prompt without context. With two passes, this prompt comes on top of that.
            let cost = if run.change.method.has_two_passes { prompt_tokens } else { added_tokens };
            if !self.budget.try_spend(cost) {
                self.hunks_over_budget.fetch_add(1, Ordering::Relaxed);
                return Vec::new();
            }
            break;
        }
        if snippets.len() < offered {
            self.hunks_trimmed.fetch_add(1, Ordering::Relaxed);
        }
        snippets
    }
}

async fn open_history<'a>(run: &ReviewRun<'a>, builder: &mut ReviewBuilder) -> Option<Box<dyn TeamHistory + 'a>> {
    let repo = run.repo?;
    let scope = match (run.change.method.uses_precedents, run.change.may_be_posted) {
        (false, _) => ThreadScope::None,
        (true, true) => ThreadScope::Postable,
        (true, false) => ThreadScope::All,
    };
    let opening = run.engine.ports.precedents.open(repo, run.calls, scope);
    opening.await.inspect_err(|error| builder.add_problem(error.to_problem())).ok()
}

/// Indexes the changed files, if any context from code is wanted and there is time.
async fn index_code(
    run: &ReviewRun<'_>,
    lsp_results: LspResults,
    builder: &mut ReviewBuilder,
) -> Option<Arc<ContextIndex>> {
    let kinds = run.change.method.context_kinds;
    if kinds.is_empty() && lsp_results.lookups.is_empty() {
        return None;
    }
    let change = run.change.clone();
    // Indexing fails only at the deadline, which the report step records for the hunks that are left.
    let index = run.calls.find_context(move || ContextIndex::new(&change.sources, lsp_results, kinds)).await.ok()?;
    if index.left_out > 0 {
        let files = count(index.left_out, "file");
        builder.add_note(format!("Context comes from at most {MAX_CONTEXT_LINES} lines, which left out {files}."));
    }
    Some(Arc::new(index))
}

/// Keeps each snippet, in order, that still fits into `max_bytes`.
fn keep_within(snippets: &mut Vec<Snippet>, max_bytes: usize) {
    let mut bytes_left = max_bytes;
    snippets.retain(|snippet| {
        let fits = snippet.size() <= bytes_left;
        if fits {
            bytes_left -= snippet.size();
        }
        fits
    });
}
