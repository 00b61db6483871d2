//! One question to the generator about a whole change: a conversation if it can call tools, and else a single prompt.

use precedent_domain::{Error, ErrorKind, Excerpt, Pass, Stage};
use precedent_prompt::{Briefing, Prompt};

use super::budget::TokenBudget;
use super::conversation::{Dialogue, measure};
use super::investigation::Investigation;
use super::run::ReviewRun;

/// The most tokens that one inquiry may use, over all of its turns.
const MAX_TOKENS: u32 = 200_000;

pub(super) struct Inquiry<'a> {
    pub(super) run: &'a ReviewRun<'a>,
    pub(super) investigation: &'a Investigation,
    /// The change's hunks, most important first.
    pub(super) excerpts: &'a [Excerpt],
    pub(super) has_tools: bool,
    pub(super) budget: &'a TokenBudget,
}

/// A prompt that fits the window.
pub(super) struct FittedPrompt {
    prompt: Prompt,
    pub(super) shows_whole_diff: bool,
}

impl Inquiry<'_> {
    /// Makes a prompt with as much of the diff as fits, and with the file at `first_path` before the others.
    ///
    /// `make_prompt` also gets the number of bytes that it may spend on code of its own choice.
    pub(super) async fn fit(
        &self,
        first_path: &str,
        make_prompt: impl Fn(Briefing<'_>, usize) -> Prompt,
    ) -> Result<FittedPrompt, Error> {
        let Self { run, investigation, .. } = *self;
        let fitting = run.model.uncached.fit_prompt(|max_bytes| {
            // A conversation needs most of the window for what its tools return.
            let max_bytes = if self.has_tools { max_bytes.min(2 * investigation.max_group_bytes()) } else { max_bytes };
            let shown = self.excerpts_within(first_path, max_bytes / 2);
            let guidance = investigation.guidance(&run.change, &shown);
            let prompt = make_prompt(investigation.briefing(&run.change, &guidance, &shown), max_bytes / 3);
            (prompt, shown.len() == self.excerpts.len())
        });
        let (prompt, shows_whole_diff) = fitting.await?;
        Ok(FittedPrompt { prompt, shows_whole_diff })
    }

    pub(super) async fn ask<T, E: ToString>(
        &self,
        role: Pass,
        FittedPrompt { prompt, .. }: FittedPrompt,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T, Error> {
        let tokens = measure(self.run, &prompt).await;
        let Some(share) = self.budget.share(if self.has_tools { MAX_TOKENS } else { tokens }, tokens) else {
            return Err(Error::at(
                Stage::Budget,
                ErrorKind::FailedPrecondition,
                "`review.max_tokens` has no room for this",
            ));
        };
        if self.has_tools {
            return Dialogue::new(self.run, self.investigation, role, (prompt, tokens), &share).answer(parse).await;
        }
        share.charge(tokens);
        let _permit = self.run.model_permit().await?;
        self.run.model.generate(prompt, parse).await
    }

    /// Returns the most important hunks that fit in `max_bytes`, in the order of their files and lines.
    fn excerpts_within(&self, first_path: &str, max_bytes: usize) -> Vec<&Excerpt> {
        let mut shown: Vec<_> = self.excerpts.iter().collect();
        shown.sort_by_key(|excerpt| excerpt.path != first_path);
        let mut room = max_bytes;
        shown.retain(|excerpt| {
            let left = room.checked_sub(excerpt.hunk.byte_len());
            room = left.unwrap_or(room);
            left.is_some()
        });
        shown.sort_by_key(|&excerpt| (&excerpt.path, excerpt.hunk.new_start().0));
        shown
    }
}
