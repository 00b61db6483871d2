//! Fitting a review's hunks into the model's window, and into the review's budget of tokens.

use std::collections::VecDeque;

use precedent_review::{Context, Draft, Excerpt, HunkOutcome, Loss, Precedent, Problem, Prompt, Stage};
use precedent_text::count;

use crate::peers::Calls;
use crate::request::About;

/// Prompts that are counted in one call.
const BATCH: usize = 64;
/// An excerpt this short gives up its context before it is halved again.
const SHORT_EXCERPT_LINES: usize = 16;
/// Kept free for what a second try adds, and for the words that introduce precedents.
const SPARE_TOKENS: u32 = 64;

/// An excerpt whose prompt is known to fit.
pub(crate) struct Task {
    pub(crate) excerpt: Excerpt,
    has_context: bool,
    /// Tokens that the window has left for precedents.
    room: u32,
}

impl Task {
    /// With as many of `precedents` as surely fit.
    pub(crate) fn prompt(&self, about: &About, precedents: &[Precedent]) -> Prompt {
        if !self.has_context {
            return Prompt::new(&self.excerpt, Context::default());
        }
        let path = &self.excerpt.path;
        let file_lines: Vec<_> = about.files.get(path).into_iter().flat_map(|text| text.lines()).collect();
        let (commit_messages, guidance) = (&about.commit_messages, &about.policy.guidance(path));
        let precedents = Context::precedents_within(precedents, self.room as usize);
        Prompt::new(&self.excerpt, Context { commit_messages, guidance, file_lines: &file_lines, precedents })
    }
}

/// Takes excerpts in order until `budget` is spent. What is cut or left out is written into the draft.
pub(crate) async fn plan(
    calls: &Calls<'_>,
    about: &About,
    excerpts: Vec<Excerpt>,
    budget: u32,
    draft: &mut Draft,
) -> Vec<Task> {
    let mut waiting: VecDeque<_> =
        excerpts.into_iter().map(|excerpt| Task { excerpt, has_context: true, room: 0 }).collect();
    let (mut tasks, mut left, mut too_large) = (Vec::new(), Some(budget), Vec::new());
    let mut over_budget = Vec::new();
    while left.is_some() && !waiting.is_empty() && !calls.deadline.has_passed() {
        let batch: Vec<_> = waiting.drain(..BATCH.min(waiting.len())).collect();
        let prompts: Vec<_> = batch.iter().map(|task| task.prompt(about, &[])).collect();
        let (window, sizes) = calls.count_tokens(&prompts).await;
        let mut again = Vec::new();
        for ((task, prompt), size) in batch.into_iter().zip(prompts).zip(sizes) {
            match window.checked_sub(size.saturating_add(prompt.max_tokens + SPARE_TOKENS)) {
                Some(room) => {
                    left = left.and_then(|left| left.checked_sub(size));
                    if left.is_some() { tasks.push(Task { room, ..task }) } else { over_budget.push(task) }
                }
                None if task.excerpt.len() <= SHORT_EXCERPT_LINES
                    && prompt != Prompt::new(&task.excerpt, Context::default()) =>
                {
                    again.push(Task { has_context: false, ..task })
                }
                None if task.excerpt.len() == 1 => too_large.push(task),
                None => again.extend(draft.halve(task.excerpt).into_iter().map(|excerpt| Task { excerpt, ..task })),
            }
        }
        again.into_iter().rev().for_each(|task| waiting.push_front(task));
    }
    // What is still waiting at the deadline is owed, and the draft knows that.
    over_budget.extend(waiting.into_iter().filter(|_| left.is_none()));
    leave_out(
        draft,
        over_budget,
        &format!("the budget of {budget} tokens; split the change, or raise `review.max_tokens`"),
    );
    leave_out(draft, too_large, "the model's window; raise `generation.context_tokens`, or use another model");
    note_cuts(draft, about, &tasks);
    tasks
}

fn leave_out(draft: &mut Draft, tasks: Vec<Task>, limit: &str) {
    if !tasks.is_empty() {
        draft.problem(Problem::new(Stage::Budget, format!("{} did not fit {limit}", count(tasks.len(), "hunk"))));
    }
    for task in tasks {
        draft.record(&task.excerpt, HunkOutcome { loss: Some(Loss::Budget), ..HunkOutcome::default() });
    }
}

fn note_cuts(draft: &mut Draft, about: &About, tasks: &[Task]) {
    let hunks = |is_cut: &dyn Fn(&Task) -> bool| tasks.iter().filter(|task| is_cut(task)).count();
    for (hunks, what) in [
        (hunks(&|it| !it.has_context), "the model's window had no room for guidance or other context"),
        (
            hunks(&|it| Context::cuts_guidance(&about.policy.guidance(&it.excerpt.path))),
            "the guidance was cut to 3,000 characters",
        ),
        (hunks(&|it| it.excerpt.has_long_lines()), "the model saw only the first 400 characters of a longer line"),
    ] {
        if hunks > 0 {
            draft.note(format!("For {}, {what}.", count(hunks, "hunk")));
        }
    }
}
