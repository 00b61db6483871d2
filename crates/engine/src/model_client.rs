//! The models as one request uses them: each call is tracked, and each model's identity is asked for once.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use precedent_analysis::Redactor;
use precedent_domain::{Error, ErrorKind, Stage};
use precedent_prompt::Prompt;
use precedent_text::estimate_tokens;
use tokio::sync::OnceCell;
use tokio::task::block_in_place;

use crate::ports::{Conversation, Model, ModelPrompt, Revision, TokenCounts, Turn};
use crate::tracker::{CallTracker, CallUsage, Reply};

/// The tokens of a window that are kept free for the sentence that a retry adds to a prompt.
pub(crate) const RETRY_TOKENS: u32 = 64;
/// The window that is assumed if the generator cannot be asked. It is the least that the manual asks of a model.
const ASSUMED_WINDOW: u32 = 8192;
/// The number of bytes for each token of the window that a prompt is first given.
const FIRST_BYTES_PER_TOKEN: usize = 4;
const MAX_TRIES_TO_FIT: usize = 8;

pub(crate) struct ModelClient<'a> {
    model: &'a dyn Model,
    redactor: Arc<Redactor>,
    pub(crate) calls: &'a CallTracker,
    /// The generator, as the first count of tokens named it.
    generator: OnceLock<Generator>,
    refiner: OnceCell<Option<CallUsage>>,
    /// The generator's caveat, once one of its answers has been used.
    caveat: Mutex<String>,
}

struct Generator {
    identity: CallUsage,
    window: Window,
    caveat: String,
}

/// The most tokens that a prompt and its answer may have together.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    pub(crate) usable: u32,
    /// The whole window, with any room for reasoning, unless it is only assumed.
    pub(crate) known: Option<u32>,
}

impl<'a> ModelClient<'a> {
    pub(crate) fn new(model: &'a dyn Model, calls: &'a CallTracker, redactor: Arc<Redactor>) -> Self {
        Self { model, redactor, calls, generator: OnceLock::new(), refiner: OnceCell::new(), caveat: Mutex::default() }
    }

    /// Returns the generator's window, and each prompt's size.
    ///
    /// If the generator cannot say, both are estimated. The calls that follow then report what is wrong with it.
    pub(crate) async fn count_tokens(&self, prompts: &[Prompt]) -> TokenCounts {
        let sealed = prompts.iter().map(|prompt| self.seal(prompt.clone())).collect();
        let counting = self.model.count_tokens(self.calls.scope(), sealed);
        match self.calls.step(Stage::Budget, counting).await.flatten() {
            Ok(Reply { value: counts, usage }) if counts.sizes.len() == prompts.len() => {
                let window = Window { usable: counts.window, known: counts.known_window };
                self.generator.get_or_init(|| Generator { identity: usage, window, caveat: counts.caveat.clone() });
                counts
            }
            _ => {
                let sizes = prompts.iter().map(|prompt| estimate_tokens(&prompt.instructions, &prompt.input) as u32);
                TokenCounts { window: ASSUMED_WINDOW, sizes: sizes.collect(), ..TokenCounts::default() }
            }
        }
    }

    /// Learns which generator answers, which the cache needs, for a request that has no prompts to measure.
    pub(crate) async fn identify_generator(&self) {
        if self.generator.get().is_none() {
            self.count_tokens(&[]).await;
        }
    }

    pub(crate) async fn window(&self) -> Window {
        self.identify_generator().await;
        self.generator.get().map_or(Window { usable: ASSUMED_WINDOW, known: None }, |generator| generator.window)
    }

    /// Returns one prompt's size in tokens.
    pub(crate) async fn prompt_size(&self, prompt: &Prompt) -> u32 {
        self.count_tokens(std::slice::from_ref(prompt)).await.sizes[0]
    }

    /// Gives `make_prompt` ever fewer bytes, until its prompt and the answer fit the window together.
    ///
    /// Whatever else `make_prompt` returns with that prompt is passed on.
    pub(crate) async fn fit_prompt<T>(&self, make_prompt: impl Fn(usize) -> (Prompt, T)) -> Result<(Prompt, T), Error> {
        let window = self.window().await.usable;
        let mut max_bytes = window as usize * FIRST_BYTES_PER_TOKEN;
        for _ in 0..MAX_TRIES_TO_FIT {
            let (prompt, extra) = block_in_place(|| make_prompt(max_bytes));
            let free_tokens = window.saturating_sub(prompt.max_tokens + RETRY_TOKENS) as usize;
            let prompt_tokens = self.prompt_size(&prompt).await as usize;
            if prompt_tokens <= free_tokens {
                return Ok((prompt, extra));
            }
            // The next try aims 5% below what would just fit.
            max_bytes = max_bytes.min(prompt.input.len()) * free_tokens / prompt_tokens * 19 / 20;
        }
        let message = "the model's window is too small; raise `generation.context_tokens`";
        Err(Error::at(Stage::Budget, ErrorKind::FailedPrecondition, message))
    }

    pub(crate) async fn generate(&self, prompt: Prompt) -> Result<Reply<String>, Error> {
        let generating = self.model.generate(self.calls.scope(), self.seal(prompt));
        let Reply { value: generation, usage } = self.calls.call(Stage::Generation, generating).await?;
        *self.caveat.lock() = generation.caveat;
        Ok(Reply { value: generation.text, usage })
    }

    /// Asks for the generator's next turn, which is also added to `conversation`.
    pub(crate) async fn chat(&self, conversation: &mut Conversation) -> Result<Reply<Turn>, Error> {
        let reply = self.calls.call(Stage::Generation, self.model.chat(self.calls.scope(), conversation)).await?;
        self.adopt_generators_caveat();
        Ok(reply)
    }

    pub(crate) async fn revise(&self, path: &str, code: &str, comment: &str) -> Result<Reply<String>, Error> {
        let code = self.redactor.seal(code.to_owned());
        let comment = self.redactor.seal(comment.to_owned());
        let revising = self.model.revise(self.calls.scope(), path, code, comment);
        let Reply { value: revision, usage } = self.calls.call(Stage::Refinement, revising).await?;
        match revision {
            Revision::Code(code) => Ok(Reply { value: code, usage }),
            Revision::Unusable(cause) => Err(Error::at(Stage::Refinement, ErrorKind::BadAnswer, cause)),
        }
    }

    pub(crate) async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, Error> {
        let texts = texts.into_iter().map(|text| self.redactor.seal(text)).collect();
        let embedding = self.model.embed(self.calls.scope(), texts);
        Ok(self.calls.call(Stage::Embedding, embedding).await?.value)
    }

    /// Returns the model that would answer for `stage`, if its service has said. The generator says with a count of tokens.
    pub(crate) async fn identity(&self, stage: Stage) -> Option<&CallUsage> {
        if stage == Stage::Generation {
            return self.generator.get().map(|generator| &generator.identity);
        }
        let identify = async || {
            let asking = self.model.identify_refiner(self.calls.scope());
            self.calls.deadline().run(asking).await.flatten().ok()
        };
        self.refiner.get_or_init(identify).await.as_ref()
    }

    /// Counts an answer of `model` that came from the cache. The generator's caveat holds for such an answer too.
    pub(crate) fn count_cached_answer(&self, stage: Stage, model: &str) {
        self.calls.count_cached_call(stage, model);
        if stage == Stage::Generation {
            self.adopt_generators_caveat();
        }
    }

    fn adopt_generators_caveat(&self) {
        if let Some(generator) = self.generator.get() {
            self.caveat.lock().clone_from(&generator.caveat);
        }
    }

    /// Returns what a reader should know about the generator, if it has answered and there is anything.
    pub(crate) fn caveat(&self) -> Option<String> {
        Some(self.caveat.lock().clone()).filter(|caveat| !caveat.is_empty())
    }

    fn seal(&self, Prompt { instructions, input, json_schema, max_tokens, .. }: Prompt) -> ModelPrompt {
        let instructions = self.redactor.seal(instructions);
        ModelPrompt { instructions, input: self.redactor.seal(input), json_schema, max_tokens }
    }
}
