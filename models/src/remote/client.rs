//! Getting one completion from a server: within its window, in its dialect, and from a prompt that it has not cut.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use precedent_settings::{JsonObject, Reasoning};
use precedent_telemetry::metrics::GaugeGuard;
use precedent_text::abbreviate;

use super::advice::window_advice;
use super::dialect::{Dialect, Negotiation};
use super::discovery::{Discovery, ServerInfo};
use super::endpoint::Endpoint;
use super::failure::{ErrorResponse, Failure};
use super::request::ChatRequest;
use super::response::Completion;
use super::tokens::{self, Calibration};
use crate::conversation::{Conversation, Message};
use crate::error::{Error, ensure_fits_window};
use crate::metrics::ModelMetrics;
use crate::prompt::ResponseFormat;

/// The window that is assumed if neither the server nor a setting gives one.
pub(super) const ASSUMED_WINDOW: u32 = 8192;
/// How long a window is believed that the server has shown only by refusing or cutting a prompt.
const SHOWN_WINDOW_TTL: Duration = Duration::from_mins(10);
/// The fewest tokens that a prompt must leave for its answer. Most answers need far fewer than they are allowed.
const MIN_ANSWER_ROOM: u32 = 512;
/// The text by which a prompt is made longer, to see whether its count grows.
const PADDING: &str = "Please read on. ";
const PADDING_COPIES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum GeneratorRole {
    Generation,
    Refinement,
}

/// The settings of a role whose model is on a server.
pub(crate) struct GeneratorOptions {
    pub(crate) role: GeneratorRole,
    /// The role's `context_tokens`, if someone has set it.
    pub(crate) window_cap: Option<u32>,
    pub(crate) reasoning: Reasoning,
    pub(crate) reasoning_tokens: u32,
    pub(crate) extra_body: Option<JsonObject>,
}

pub(crate) struct RemoteGenerator {
    pub(super) model: String,
    pub(super) endpoint: Endpoint,
    pub(super) options: GeneratorOptions,
    metrics: ModelMetrics,
    discovery: Discovery,
    calibration: Calibration,
    pub(super) learned: Mutex<Learned>,
}

/// What earlier calls have shown of the server and its model.
#[derive(Default)]
pub(super) struct Learned {
    pub(super) dialect: Dialect,
    /// The kinds of request that have worked: whether each had a schema, and whether it had tools.
    working_requests: HashSet<(bool, bool)>,
    pub(super) has_reasoned: bool,
    /// The window that a refusal or a cut has shown, and when.
    shown_window: Option<(u32, Instant)>,
    /// The most tokens that the model can write, if the server has said.
    answer_limit: Option<u32>,
    /// Whether the server's counts of tokens have turned out not to follow the prompt.
    has_useless_counts: bool,
}

impl GeneratorRole {
    /// Returns the name of the role's section in the settings.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Generation => "generation",
            Self::Refinement => "refinement",
        }
    }
}

impl RemoteGenerator {
    pub(crate) fn new(model: String, endpoint: Endpoint, options: GeneratorOptions) -> Self {
        let metrics = ModelMetrics::new(&model);
        let learned = Mutex::default();
        Self {
            model,
            endpoint,
            options,
            metrics,
            discovery: Discovery::default(),
            calibration: Calibration::default(),
            learned,
        }
    }

    pub(super) async fn server(&self) -> Arc<ServerInfo> {
        self.discovery.get(&self.endpoint, &self.model).await
    }

    /// Returns the least of the windows that the server states, that it has shown, and that the settings allow.
    pub(super) fn window(&self, server: &ServerInfo) -> Option<u32> {
        let shown = self.learned.lock().shown_window.filter(|(_, when)| when.elapsed() < SHOWN_WINDOW_TTL);
        [server.window, shown.map(|(window, _)| window), self.options.window_cap].into_iter().flatten().min()
    }

    /// Returns the tokens that the model gets for reasoning, which are none until it is known to reason.
    pub(super) fn reasoning_room(&self) -> u32 {
        let is_asked_to_reason = !matches!(self.options.reasoning, Reasoning::Off | Reasoning::Default);
        if is_asked_to_reason || self.learned.lock().has_reasoned { self.options.reasoning_tokens } else { 0 }
    }

    pub(super) async fn count_tokens(&self, server: &ServerInfo, conversation: &Conversation) -> u32 {
        let counted = tokens::tokenize(&self.endpoint, server.kind, &self.model, conversation).await;
        counted.unwrap_or_else(|| self.calibration.scale(tokens::estimate(conversation)))
    }

    /// Learns the tokenizer's density from one short request, before a prompt is turned away on a mere estimate.
    pub(super) async fn calibrate(&self, server: &ServerInfo, conversation: &Conversation) {
        let shown_window = self.learned.lock().shown_window.map(|(window, _)| window);
        let Some(window) = server.window.or(shown_window).filter(|_| self.calibration.is_empty()) else { return };
        if server.kind.has_tokenizer() || self.learned.lock().has_useless_counts {
            return;
        }
        let sample = one_message(abbreviate(&conversation.text(), window as usize));
        if let Some(reported) = self.reported_tokens(server, &sample).await {
            self.calibration.record(tokens::estimate(&sample), reported);
            self.learned.lock().has_useless_counts |= self.calibration.is_empty();
        }
    }

    /// Has the model read a conversation and write one token, for the count that the server reports.
    async fn reported_tokens(&self, server: &ServerInfo, conversation: &Conversation) -> Option<u32> {
        Some(self.complete(server, conversation, 1).await.ok()?.usage.input_tokens)
    }

    /// Asks for an answer, with `reasoning_room` more tokens as far as the window has them.
    pub(super) async fn answer_with_room(
        &self,
        server: &ServerInfo,
        conversation: &Conversation,
        reasoning_room: u32,
    ) -> Result<(Completion, u32), Error> {
        let mut has_learned_limit = false;
        loop {
            let max_tokens = self.token_limit(server, conversation, reasoning_room).await?;
            match self.complete(server, conversation, max_tokens).await {
                Ok(completion) => return Ok((completion, max_tokens)),
                Err(CallError::Failed(Failure::Status(refusal)))
                    if !has_learned_limit && self.learn_limit(&refusal) =>
                {
                    has_learned_limit = true;
                }
                Err(CallError::Failed(failure)) => return Err(self.endpoint.error(&failure)),
                Err(CallError::Unreadable(error)) => return Err(error),
            }
        }
    }

    /// Returns the most tokens that the model may write, or an error if the prompt leaves no room for an answer.
    async fn token_limit(
        &self,
        server: &ServerInfo,
        conversation: &Conversation,
        reasoning_room: u32,
    ) -> Result<u32, Error> {
        let wanted = conversation.max_tokens.saturating_add(reasoning_room);
        let wanted = wanted.min(self.learned.lock().answer_limit.unwrap_or(u32::MAX));
        let known_window = self.window(server);
        let window = known_window.unwrap_or(ASSUMED_WINDOW);
        let mut prompt_tokens = tokens::estimate(conversation);
        if prompt_tokens.saturating_add(wanted) > window {
            self.calibrate(server, conversation).await;
            prompt_tokens = self.count_tokens(server, conversation).await;
            // The estimate is about twice too high, and a server that has shown its window will object if it must.
            let is_bare_estimate = self.calibration.is_empty() && !server.kind.has_tokenizer();
            if is_bare_estimate && self.learned.lock().shown_window.is_some() {
                prompt_tokens = prompt_tokens * 3 / 5;
            }
        }
        match known_window {
            // The server has the last word on a window that is only assumed.
            None => Ok(wanted),
            Some(_) => {
                ensure_fits_window(prompt_tokens as usize, conversation.max_tokens.min(MIN_ANSWER_ROOM), window)?;
                Ok(wanted.min(window - prompt_tokens))
            }
        }
    }

    /// Remembers the limit that a refusal states. Returns whether it states one.
    fn learn_limit(&self, refusal: &ErrorResponse) -> bool {
        let mut learned = self.learned.lock();
        if let Some(window) = refusal.stated_window() {
            learned.shown_window = Some((window, Instant::now()));
        } else if let Some(limit) = refusal.stated_answer_limit() {
            learned.answer_limit = Some(limit);
        } else {
            return false;
        }
        true
    }

    /// Requests one completion, in whichever dialect the server takes.
    async fn complete(
        &self,
        server: &ServerInfo,
        conversation: &Conversation,
        max_tokens: u32,
    ) -> Result<Completion, CallError> {
        let request = ChatRequest {
            model: &self.model,
            conversation,
            max_tokens,
            reasoning: self.options.reasoning,
            server: server.kind,
            extra_body: self.options.extra_body.as_ref(),
        };
        let kind = (matches!(conversation.format, ResponseFormat::Json(_)), !conversation.callable_tools().is_empty());
        let mut negotiation = {
            let learned = self.learned.lock();
            Negotiation::new(learned.dialect.clone(), !learned.working_requests.contains(&kind))
        };

        let started = Instant::now();
        let _running = GaugeGuard::new(&self.metrics.running_requests);
        let mut first_refusal = None;
        let response = loop {
            let refusal = match self
                .endpoint
                .post(self.endpoint.api("chat/completions"), &request.body(&negotiation.current))
                .await
            {
                Ok(response) => break response,
                Err(Failure::Status(refusal)) if refusal.is_about_form() => refusal,
                Err(Failure::Status(refusal)) if refusal.is_out_of_tokens() => {
                    self.learned.lock().has_reasoned = true;
                    return Ok(Completion::out_of_tokens());
                }
                Err(failure) => return Err(CallError::Failed(failure)),
            };
            let was_guess = negotiation.is_guessing();
            let has_next = negotiation.advance(&refusal, |one, other| request.body(one) != request.body(other));
            // What a server says to a guess would hide what it first objected to.
            let cause = first_refusal.take().filter(|_| was_guess).unwrap_or(refusal);
            if !has_next {
                return Err(CallError::Failed(Failure::Status(cause)));
            }
            first_refusal = Some(cause);
        };

        let completion = Completion::read(&response, conversation, started);
        let completion = completion.ok_or_else(|| CallError::Unreadable(self.endpoint.format_error(&response)))?;
        self.metrics.record_usage(completion.usage);
        self.metrics.cached_tokens.inc_by(completion.usage.cached_tokens.into());
        let mut learned = self.learned.lock();
        let has_schema_worked = learned.working_requests.contains(&(true, false));
        learned.dialect.merge(&negotiation.current, has_schema_worked);
        learned.working_requests.insert(kind);
        learned.has_reasoned |= completion.has_reasoned;
        Ok(completion)
    }

    /// Fails if the server has cut the prompt, and otherwise learns from its count.
    ///
    /// A count alone proves nothing. A prompt was cut if a longer one counts no more, although a short one counts less.
    pub(super) async fn check_count(
        &self,
        server: &ServerInfo,
        conversation: &Conversation,
        reported: u32,
    ) -> Result<(), Error> {
        let estimate = tokens::estimate(conversation);
        let is_suspect = tokens::suggests_cut(reported, estimate, self.window(server))
            || self.calibration.is_far_below(estimate, reported);
        if !is_suspect || self.learned.lock().has_useless_counts {
            self.calibration.record(estimate, reported);
            return Ok(());
        }
        // The schema stays, because some servers count it as part of the prompt.
        let mut longer = conversation.clone();
        if let Some(Message::System(text) | Message::User(text)) = longer.messages.first_mut() {
            text.insert_str(0, &PADDING.repeat(PADDING_COPIES));
        }
        let has_grown = |count: u32| count == 0 || count >= reported + PADDING_COPIES as u32;
        if self.reported_tokens(server, &longer).await.is_none_or(has_grown) {
            return Ok(());
        }
        if self
            .reported_tokens(server, &one_message(PADDING.to_owned()))
            .await
            .is_none_or(|count| count == 0 || count >= reported / 2)
        {
            self.learned.lock().has_useless_counts = true;
            return Ok(());
        }
        self.learned.lock().shown_window = Some((reported, Instant::now()));
        let advice = window_advice(server.kind);
        Err(Error::Invalid(format!("the model server cut the prompt to {reported} tokens; {advice}")))
    }
}

/// The reason why a request gave no completion.
enum CallError {
    Failed(Failure),
    Unreadable(Error),
}

fn one_message(text: String) -> Conversation {
    Conversation { messages: vec![Message::User(text)], max_tokens: 1, ..Conversation::default() }
}
