//! Fitting the hunks' prompts into the model's window, and into the review's budget of tokens.
//!
//! Hunks are taken in the order of their priority, each with its prompt without context. A prompt that is too large for
//! the window is made smaller: a long hunk is halved, and a short one first loses its guidance and commit subjects.
//! A file is marked as failed if a single line of it does not fit, or if `review.max_tokens` is spent before its turn.
//! Whatever is left of the budget then goes to context, and to the conversations of a higher effort.

use std::collections::VecDeque;

use precedent_domain::{
    Effort, Excerpt, FailureReason, HunkOutcome, MAX_LINE_CHARS, Problem, ReviewBuilder, Snippet, Stage,
};
use precedent_prompt::{Prompt, PromptOptions};
use precedent_text::count;

use super::analyse::ChangeDetails;
use super::event::Event;
use super::run::ReviewRun;
use crate::model_client::RETRY_TOKENS;

/// The number of prompts that are measured in one call.
const PROMPTS_PER_COUNT: usize = 64;
/// An excerpt of at most this many lines loses its guidance before it is halved again.
const SHORT_EXCERPT_LINES: usize = 16;
/// A low estimate of the characters that a token of prose has.
const CHARS_PER_TOKEN: usize = 3;

/// The work that the models are to do.
pub(super) struct Plan {
    pub(super) tasks: Vec<HunkTask>,
    /// The tokens of `review.max_tokens` that are left for context and for conversations.
    pub(super) spare_tokens: u32,
    /// Whether a model reads some of the change, or has done so in an earlier review.
    pub(super) uses_models: bool,
}

/// An excerpt whose prompt without context is known to fit.
pub(super) struct HunkTask {
    /// The task's index in the plan, once it has been accepted.
    pub(super) number: usize,
    pub(super) excerpt: Excerpt,
    /// The characters of guidance that the prompt has room for. With `None`, it lacks the commit subjects too.
    guidance_room: Option<usize>,
    /// The size of the prompt without context.
    pub(super) prompt_tokens: u32,
    /// The part of the model's window that is left for context.
    pub(super) free_tokens: u32,
}

impl HunkTask {
    fn unmeasured(excerpt: Excerpt, guidance_room: Option<usize>) -> Self {
        Self { number: 0, excerpt, guidance_room, prompt_tokens: 0, free_tokens: 0 }
    }

    pub(super) fn prompt(&self, change: &ChangeDetails, snippets: &[Snippet]) -> Prompt {
        let Some(guidance_room) = self.guidance_room else { return self.prompt_without_guidance(change, snippets) };
        let guidance = change.policy.guidance(&self.excerpt.path);
        let options = PromptOptions {
            style: change.method.prompt,
            commit_messages: &change.commit_messages,
            guidance: &guidance,
            guidance_room,
        };
        Prompt::issue_list(&self.excerpt, options, snippets)
    }

    fn truncates_guidance(&self, change: &ChangeDetails) -> bool {
        let Some(guidance_room) = self.guidance_room else { return false };
        let guidance = change.policy.guidance(&self.excerpt.path);
        PromptOptions { guidance: &guidance, guidance_room, ..PromptOptions::default() }.truncates_guidance()
    }

    fn prompt_without_guidance(&self, change: &ChangeDetails, snippets: &[Snippet]) -> Prompt {
        let options = PromptOptions { style: change.method.prompt, ..PromptOptions::default() };
        Prompt::issue_list(&self.excerpt, options, snippets)
    }
}

/// Chooses what the models read, and tells `builder` about what is cut or left out.
pub(super) async fn plan(
    run: &ReviewRun<'_>,
    excerpts: Vec<Excerpt>,
    has_carried_hunks: bool,
    builder: &mut ReviewBuilder,
) -> Plan {
    let budget = run.settings().review.max_tokens.get();
    let guidance_room = guidance_room(run, excerpts.len(), budget).await;
    let tasks = excerpts.into_iter().map(|excerpt| HunkTask::unmeasured(excerpt, Some(guidance_room)));
    let mut planner = Planner::new(&run.change, tasks.collect(), budget);
    // Hunks that are unmeasured at the deadline stay pending in the builder, which fails their files.
    while planner.has_work() && !run.deadline().has_passed() {
        planner.measure_batch(run, builder).await;
    }

    let Planner { unmeasured, accepted, mut over_budget, over_window, tokens_left, .. } = planner;
    if tokens_left.is_none() {
        over_budget.extend(unmeasured);
    }
    let budget_limit = format!("the budget of {budget} tokens; split the change, or raise `review.max_tokens`");
    fail_tasks(builder, over_budget, &budget_limit);
    let window_limit = "the model's window; raise `generation.context_tokens` and any `kv_cache`, or use another model";
    fail_tasks(builder, over_window, window_limit);

    run.announce(Event::Progress { done: 0, total: accepted.len() });
    let uses_models = !accepted.is_empty() || has_carried_hunks;
    Plan { tasks: accepted, spare_tokens: tokens_left.unwrap_or(0), uses_models }
}

/// Returns the characters of guidance that each prompt can afford: up to a quarter of the window, and an eighth of the
/// budget over all hunks.
async fn guidance_room(run: &ReviewRun<'_>, hunks: usize, budget: u32) -> usize {
    if hunks == 0 || !run.change.policy.has_guidance() {
        return 0;
    }
    let window = run.model.uncached.window().await.usable as usize;
    (window / 4).min(budget as usize / 8 / hunks) * CHARS_PER_TOKEN
}

struct Planner<'a> {
    change: &'a ChangeDetails,
    unmeasured: VecDeque<HunkTask>,
    accepted: Vec<HunkTask>,
    over_budget: Vec<HunkTask>,
    over_window: Vec<HunkTask>,
    /// What remains of the budget, or `None` once a hunk has not fitted into it.
    tokens_left: Option<u32>,
}

impl<'a> Planner<'a> {
    fn new(change: &'a ChangeDetails, unmeasured: VecDeque<HunkTask>, budget: u32) -> Self {
        Self {
            change,
            unmeasured,
            accepted: Vec::new(),
            over_budget: Vec::new(),
            over_window: Vec::new(),
            tokens_left: Some(budget),
        }
    }

    fn has_work(&self) -> bool {
        self.tokens_left.is_some() && !self.unmeasured.is_empty()
    }

    /// Measures the next hunks. A hunk that is too large goes back to the front of the queue, in a smaller form.
    async fn measure_batch(&mut self, run: &ReviewRun<'_>, builder: &mut ReviewBuilder) {
        let batch_size = PROMPTS_PER_COUNT.min(self.unmeasured.len());
        let batch: Vec<_> = self.unmeasured.drain(..batch_size).collect();
        let prompts: Vec<_> = batch.iter().map(|task| task.prompt(self.change, &[])).collect();
        let counts = run.model.uncached.count_tokens(&prompts).await;

        let mut smaller = Vec::new();
        for ((task, prompt), prompt_tokens) in batch.into_iter().zip(prompts).zip(counts.sizes) {
            let needed = prompt_tokens.saturating_add(prompt.max_tokens + RETRY_TOKENS);
            match counts.window.checked_sub(needed) {
                Some(free_tokens) => self.spend_budget_on(HunkTask { prompt_tokens, free_tokens, ..task }),
                None => smaller.extend(self.shrink(task, &prompt, builder)),
            }
        }
        for task in smaller.into_iter().rev() {
            self.unmeasured.push_front(task);
        }
    }

    fn spend_budget_on(&mut self, task: HunkTask) {
        self.tokens_left = self.tokens_left.and_then(|left| left.checked_sub(task.prompt_tokens));
        if self.tokens_left.is_some() {
            self.accepted.push(HunkTask { number: self.accepted.len(), ..task });
        } else {
            self.over_budget.push(task);
        }
    }

    /// Returns the tasks that replace one whose `prompt` is too large for the window.
    fn shrink(&mut self, task: HunkTask, prompt: &Prompt, builder: &mut ReviewBuilder) -> Vec<HunkTask> {
        let is_short = task.excerpt.len() <= SHORT_EXCERPT_LINES;
        if is_short && *prompt != task.prompt_without_guidance(self.change, &[]) {
            return vec![HunkTask::unmeasured(task.excerpt, None)];
        }
        if task.excerpt.len() == 1 {
            self.over_window.push(task);
            return Vec::new();
        }
        let halves = builder.split_pending(task.excerpt);
        halves.into_iter().map(|half| HunkTask::unmeasured(half, task.guidance_room)).collect()
    }
}

fn fail_tasks(builder: &mut ReviewBuilder, tasks: Vec<HunkTask>, limit: &str) {
    if !tasks.is_empty() {
        builder.add_problem(Problem::new(Stage::Budget, format!("{} did not fit {limit}", count(tasks.len(), "hunk"))));
    }
    for task in tasks {
        builder.record(&task.excerpt, HunkOutcome { loss: Some(FailureReason::Budget), ..HunkOutcome::default() });
    }
}

impl Plan {
    /// Notes what the prompts have lacked. Only at `quick` do the hunks' own prompts say all that the model was told.
    pub(super) fn note_shortened_prompts(&self, builder: &mut ReviewBuilder, change: &ChangeDetails, effort: Effort) {
        let tasks = || self.tasks.iter();
        if effort == Effort::Quick {
            let without_guidance = tasks().filter(|task| task.guidance_room.is_none()).count();
            note_hunks(builder, without_guidance, "the model's window had no room for guidance or other context");
            let with_cut_guidance = tasks().filter(|task| task.truncates_guidance(change)).count();
            note_hunks(builder, with_cut_guidance, "the guidance was cut to fit the model's window and the budget");
        }
        let with_long_lines = tasks().filter(|task| task.excerpt.has_long_lines()).count();
        let what = format!("the model saw only the first {MAX_LINE_CHARS} characters of a longer line");
        note_hunks(builder, with_long_lines, &what);
    }
}

/// Adds a note on what has happened to some hunks, unless there are none.
pub(super) fn note_hunks(builder: &mut ReviewBuilder, hunks: usize, what: &str) {
    if hunks > 0 {
        builder.add_note(format!("For {}, {what}.", count(hunks, "hunk")));
    }
}
