//! The model that grades reviews. It runs in this process, so that it is independent of the gateway.

use std::time::Duration;

use precedent_eval::backtest::{JudgeTrial, judge_prompt, read_judgement};
use precedent_eval::{JudgedFinding, MAX_JUDGED_FINDINGS, ShownChange, findings_prompt, read_judgements};
use precedent_prompt::Prompt;
use precedent_settings::{Decoder, Settings};

use super::local_models::LocalGenerator;
use crate::exit::Failure;

/// The longest answer on a past comment. It leaves room for a model that thinks first.
const MAX_MATCH_TOKENS: usize = 512;
/// The name of a generator that the settings leave to the profile.
const PROFILES_GENERATOR: &str = "the profile's generator";

pub(crate) struct Judge {
    pub(crate) name: String,
    model: LocalGenerator,
    /// The time for one question, which is `review.timeout`.
    timeout: Duration,
}

impl Judge {
    /// Sets up the model that the `judge` settings name, if they name one.
    pub(crate) fn configured(settings: &Settings) -> Result<Option<Self>, Failure> {
        let precedent_settings::Judge { model, url, api_key } = settings.judge.clone();
        if model.is_none() {
            return Ok(None);
        }
        let mut judge_settings = settings.clone();
        judge_settings.generation = Decoder { model, url, api_key, ..Decoder::default() };
        Self::from_generator(&judge_settings).map(Some)
    }

    /// Sets up the configured judge, which must be another model than the generator.
    pub(crate) fn independent(settings: &Settings) -> Result<Self, Failure> {
        let judge = Self::configured(settings)?;
        let judge =
            judge.ok_or_else(|| Failure::usage("--judge needs `judge.model`, and `judge.url` if it is on a server"))?;
        settings.generation.model.iter().try_for_each(|generator| judge.check_independent_of(generator))?;
        Ok(judge)
    }

    /// Sets up the configured judge, or else lets the generator judge.
    pub(crate) fn or_generator(settings: &Settings) -> Result<Self, Failure> {
        match Self::configured(settings)? {
            Some(judge) => Ok(judge),
            None if settings.judge.url.is_some() => Err(Failure::usage("`judge.url` needs `judge.model`")),
            None if settings.server.is_some() && settings.generation.url.is_none() => Err(Failure::usage(
                "the judge runs here and not on the gateway, so --server needs `judge.model` and `judge.url`; \
                 or leave out --server and unset PRECEDENT_SERVER",
            )),
            None => Self::from_generator(settings),
        }
    }

    fn from_generator(settings: &Settings) -> Result<Self, Failure> {
        let name = settings.generation.model.as_deref().unwrap_or(PROFILES_GENERATOR).to_owned();
        Ok(Self { name, model: LocalGenerator::new(settings)?, timeout: settings.review.timeout.0 })
    }

    /// Refuses to judge what a generator of this name wrote, if that is the judge's own model.
    pub(super) fn check_independent_of(&self, generator: &str) -> Result<(), Failure> {
        if self.name == generator {
            return Err(Failure::usage("the generator cannot be its own judge; choose another `judge.model`"));
        }
        Ok(())
    }

    /// Returns the caveat for a report, if one of these models, which wrote the reviews, is the judge's own.
    pub(crate) fn caveat<'a>(&self, mut reviewers: impl Iterator<Item = &'a String>) -> Option<String> {
        let is_own_judge = self.name == PROFILES_GENERATOR || reviewers.any(|model| *model == self.name);
        is_own_judge.then(|| {
            "The judge also wrote reviews, and may favour them. Set `judge.model` to another model.".to_owned()
        })
    }

    /// Returns whether any of `findings` makes the point of the trial's comment.
    pub(super) async fn finds_match(&self, trial: &JudgeTrial, findings: &[String]) -> Result<bool, Failure> {
        let (instructions, input, schema) = judge_prompt(trial, findings);
        self.ask(Prompt::from_parts(instructions.to_owned(), input, &schema, MAX_MATCH_TOKENS), read_judgement).await
    }

    /// Gives each of the `findings` on `change` its judgement against the known `points`.
    pub(super) async fn judge(
        &self,
        change: &ShownChange,
        points: &[ShownChange],
        findings: &mut [JudgedFinding],
    ) -> Result<(), Failure> {
        for batch in findings.chunks_mut(MAX_JUDGED_FINDINGS) {
            let read = |answer: &str| read_judgements(answer, points.len(), batch.len());
            let judgements = self.ask(findings_prompt(change, points, batch), read).await?;
            for (finding, judgement) in batch.iter_mut().zip(judgements) {
                finding.judgement = Some(judgement);
            }
        }
        Ok(())
    }

    /// Asks a question, and once more if `read` cannot read the answer.
    pub(super) async fn ask<T>(&self, prompt: Prompt, read: impl Fn(&str) -> Option<T>) -> Result<T, Failure> {
        for prompt in [prompt.clone(), prompt.for_retry()] {
            let answer = tokio::time::timeout(self.timeout, self.model.generate(prompt)).await;
            let answer = answer.unwrap_or_else(|_| Err("time ran out; allow more with --timeout".to_owned()));
            if let Some(value) = read(&answer.map_err(|cause| Failure::failed(format!("the judge: {cause}")))?) {
                return Ok(value);
            }
        }
        Err(Failure::failed("the judge's answer is not the JSON that it was asked for"))
    }
}
