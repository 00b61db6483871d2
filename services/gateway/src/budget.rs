//! Fitting a review's hunks into the model's window, and into the review's budget of tokens.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use precedent_review::{Brief, Draft, Excerpt, HunkOutcome, Loss, Problem, Prompt, Snippet, Stage};
use precedent_text::count;

use crate::calls::Calls;
use crate::request::About;

/// Prompts that are counted in one call.
const BATCH: usize = 64;
/// An excerpt this short gives up its guidance before it is halved again.
const SHORT_EXCERPT_LINES: usize = 16;
/// Kept free for what a second try adds.
pub(crate) const SPARE_TOKENS: u32 = 64;

/// An excerpt whose prompt without context is known to fit.
pub(crate) struct Task {
    pub(crate) excerpt: Excerpt,
    is_briefed: bool,
    /// Of that prompt, in tokens.
    size: u32,
    /// Tokens that the window has left for context.
    room: u32,
}

/// What is left of a review's tokens once every hunk has its prompt. Context takes it in the order of the hunks.
pub(crate) struct Budget {
    left: AtomicU32,
    /// How many hunks lost some context to the model's window, and how many lost all of it to the budget.
    trimmed: AtomicUsize,
    starved: AtomicUsize,
}

impl Task {
    pub(crate) fn prompt(&self, about: &About, snippets: &[Snippet]) -> Prompt {
        let (commit_messages, guidance) = (&about.commit_messages, &about.policy.guidance(&self.excerpt.path));
        let bare = Brief { style: about.method.prompt, ..Brief::default() };
        Prompt::new(
            &self.excerpt,
            if self.is_briefed { Brief { commit_messages, guidance, ..bare } } else { bare },
            snippets,
        )
    }
}

impl Budget {
    /// Those of `snippets` that fit, with the first ones preferred.
    pub(crate) async fn fit(
        &self,
        calls: &Calls<'_>,
        about: &About,
        task: &Task,
        mut snippets: Vec<Snippet>,
    ) -> Vec<Snippet> {
        let offered = snippets.len();
        // No tokenizer makes so little of this much, so counting it would be wasted.
        keep_within(&mut snippets, task.room as usize * 8);
        while !snippets.is_empty() {
            let size = calls.count_tokens(&[task.prompt(about, &snippets)]).await.1[0];
            let added = size.saturating_sub(task.size);
            if added > task.room {
                let bytes: usize = snippets.iter().map(Snippet::size).sum();
                keep_within(&mut snippets, bytes * task.room as usize / added as usize);
                continue;
            }
            let cost = if about.method.two_passes { size } else { added };
            if self.left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(cost)).is_err() {
                self.starved.fetch_add(1, Ordering::Relaxed);
                return Vec::new();
            }
            break;
        }
        self.trimmed.fetch_add(usize::from(snippets.len() < offered), Ordering::Relaxed);
        snippets
    }

    pub(crate) fn note_cuts(&self, draft: &mut Draft) {
        note(draft, self.trimmed.load(Ordering::Relaxed), "some context did not fit the model's window");
        note(draft, self.starved.load(Ordering::Relaxed), "`review.max_tokens` had no room for context");
    }
}

fn keep_within(snippets: &mut Vec<Snippet>, mut bytes: usize) {
    snippets.retain(|it| bytes.checked_sub(it.size()).map(|left| bytes = left).is_some());
}

/// Takes excerpts in order until `budget` is spent. What is cut or left out is written into the draft.
pub(crate) async fn plan(
    calls: &Calls<'_>,
    about: &About,
    excerpts: Vec<Excerpt>,
    budget: u32,
    draft: &mut Draft,
) -> (Vec<Task>, Budget) {
    let mut waiting: VecDeque<_> =
        excerpts.into_iter().map(|excerpt| Task { excerpt, is_briefed: true, size: 0, room: 0 }).collect();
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
                    if left.is_some() { tasks.push(Task { size, room, ..task }) } else { over_budget.push(task) }
                }
                None if task.excerpt.len() <= SHORT_EXCERPT_LINES
                    && prompt
                        != Prompt::new(
                            &task.excerpt,
                            Brief { style: about.method.prompt, ..Brief::default() },
                            &[],
                        ) =>
                {
                    again.push(Task { is_briefed: false, ..task })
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
    leave_out(
        draft,
        too_large,
        "the model's window; raise `generation.context_tokens` and any `kv_cache`, or use another model",
    );
    note_cuts(draft, about, &tasks);
    (tasks, Budget { left: left.unwrap_or(0).into(), trimmed: 0.into(), starved: 0.into() })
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
    note(draft, hunks(&|it| !it.is_briefed), "the model's window had no room for guidance or other context");
    let cuts_guidance = |it: &Task| Brief::cuts_guidance(&about.policy.guidance(&it.excerpt.path));
    note(draft, hunks(&cuts_guidance), "the guidance was cut to 3,000 characters");
    note(
        draft,
        hunks(&|it| it.excerpt.has_long_lines()),
        "the model saw only the first 400 characters of a longer line",
    );
}

fn note(draft: &mut Draft, hunks: usize, what: &str) {
    if hunks > 0 {
        draft.note(format!("For {}, {what}.", count(hunks, "hunk")));
    }
}
