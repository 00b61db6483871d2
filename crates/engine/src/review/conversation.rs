//! One conversation in which the generator reads the repository, and then answers.
//!
//! It is bounded in turns, tokens and time. At a bound the model is asked once for its answer, under a schema and without
//! tools. The same happens if it stops calling tools without having given an answer that can be read.
//!
//! Each turn is cached under all that came before it. A later review replays the calls against its own snapshot, and asks
//! the model again only from the first result that differs.

use std::collections::HashSet;

use futures::future::join_all;
use precedent_domain::{Error, ErrorKind, Pass, PassReport, Stage};
use precedent_prompt::{Prompt, ToolRequest, follow_up, read_tool_call, tool_names, tools};
use precedent_text::estimate_tokens;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tracing::Instrument;

use super::budget::TokenBudget;
use super::event::Event;
use super::investigation::{Investigation, Limit};
use super::run::ReviewRun;
use crate::metrics::{Measurement, UNKNOWN_TOOL};
use crate::ports::{Conversation, Message, ToolCall, Turn};
use crate::tracker::Reply;

/// The version of a [`CachedTurn`], which is part of its key.
const CACHE_FORMAT: &str = "turn v1";
/// The tokens of the tools' definitions, with what a chat template says about them.
const TOOL_DEFINITION_TOKENS: u32 = 800;
/// The tokens that are kept free for the message that asks for the answer, and for errors in counting.
const SPARE_TOKENS: u32 = 200;
/// The least room for results that is worth another turn with tools.
const MIN_RESULT_TOKENS: u32 = 500;
/// The most of one result. A snapshot's own bounds are lower, but any client may serve one.
const MAX_RESULT_TOKENS: u32 = 12_000;
const MAX_CALLS_PER_TURN: usize = 8;
/// The most turns in which every call is wrong or repeated. A model that does this is going round in circles.
const MAX_WASTED_TURNS: u16 = 3;

pub(super) struct Dialogue<'a> {
    run: &'a ReviewRun<'a>,
    investigation: &'a Investigation,
    /// What the model is asked to be, such as a finder or a verifier.
    role: Pass,
    budget: &'a TokenBudget,
    conversation: Conversation,
    answer_schema: String,
    /// The digest of the conversation so far, as far as it decides the next turn.
    digest: Sha256,
    /// The size of the conversation: as the model last reported it, and an estimate for what has been added since.
    tokens: u32,
    turns: u16,
    wasted_turns: u16,
    /// Whether the model has been asked for its answer, after which it gets no more tools.
    is_closing: bool,
    made_calls: HashSet<ToolRequest>,
    /// The turns to be cached, each under its identity, once they have led to an answer.
    unsaved_turns: Vec<(String, Reply<String>)>,
    pub(super) report: PassReport,
}

#[derive(Serialize, Deserialize)]
struct CachedTurn {
    turn: Turn,
    /// A replay is charged what the turn has cost, so that it meets its bounds at the same turn.
    input_tokens: u32,
}

/// Returns the tokens of a conversation's first turn.
pub(super) async fn measure(run: &ReviewRun<'_>, prompt: &Prompt) -> u32 {
    run.model.uncached.prompt_size(prompt).await.saturating_add(TOOL_DEFINITION_TOKENS + SPARE_TOKENS)
}

impl<'a> Dialogue<'a> {
    /// Starts with `prompt`, whose size is `tokens` by [`measure`]. The budget must pay for at least that.
    pub(super) fn new(
        run: &'a ReviewRun<'a>,
        investigation: &'a Investigation,
        role: Pass,
        (prompt, tokens): (Prompt, u32),
        budget: &'a TokenBudget,
    ) -> Self {
        let Prompt { instructions, input, json_schema, max_tokens, identity } = prompt;
        let shown_prompt = if run.change.explains { input.clone() } else { String::new() };
        let seal = |text| run.change.redactor.seal(text);
        let messages = vec![Message::System(seal(instructions)), Message::User(seal(input))];
        Self {
            run,
            investigation,
            role,
            budget,
            conversation: Conversation { messages, tools: tools(), max_tokens, ..Conversation::default() },
            answer_schema: json_schema,
            digest: Sha256::new().chain_update(CACHE_FORMAT).chain_update(identity),
            tokens: tokens - SPARE_TOKENS,
            turns: 0,
            wasted_turns: 0,
            is_closing: false,
            made_calls: HashSet::new(),
            unsaved_turns: Vec::new(),
            report: PassReport {
                name: role.name().to_owned(),
                cached: true,
                prompt: shown_prompt,
                ..PassReport::default()
            },
        }
    }

    /// Goes on until the model has given an answer that `parse` can read.
    pub(super) async fn answer<T, E: ToString>(&mut self, parse: impl Fn(&str) -> Result<T, E>) -> Result<T, Error> {
        let span = tracing::info_span!("conversation", otel.name = self.role.name());
        let answer = self.read_and_answer(parse).instrument(span).await?;
        for (identity, reply) in std::mem::take(&mut self.unsaved_turns) {
            self.run.model.remember(&identity, reply, 0).await;
        }
        Ok(answer)
    }

    /// Says what is wrong with the last answer, and returns the next. Returns `None` if there is no room or no answer.
    pub(super) async fn try_again<T, E: ToString>(
        &mut self,
        complaint: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Option<T> {
        self.say(complaint);
        let needed = self.tokens + SPARE_TOKENS;
        if needed > self.budget.left() || needed + self.conversation.max_tokens > self.investigation.window {
            return None;
        }
        self.answer(parse).await.ok()
    }

    async fn read_and_answer<T, E: ToString>(&mut self, parse: impl Fn(&str) -> Result<T, E>) -> Result<T, Error> {
        while !self.is_closing {
            if let Some(bound) = self.reached_bound() {
                self.investigation.note(Limit::Conversation(bound));
                break;
            }
            match self.take_turn().await {
                Ok(turn) if !turn.tool_calls.is_empty() => self.answer_calls(&turn.tool_calls).await,
                Ok(turn) if let Ok(answer) = parse(&turn.text) => return Ok(answer),
                Ok(_) | Err(Error { kind: ErrorKind::BadAnswer, .. }) => break,
                Err(error) => return Err(error),
            }
        }
        self.is_closing = true;
        self.say(follow_up::ANSWER_NOW);
        self.conversation.json_schema.clone_from(&self.answer_schema);
        let turn = self.take_turn().await?;
        parse(&turn.text).map_err(|cause| {
            let message =
                format!("the {} gave no answer when it was asked for one: {}", self.role.name(), cause.to_string());
            Error::at(Stage::Generation, ErrorKind::BadAnswer, message)
        })
    }

    /// Names the bound that leaves no room for another turn with tools, and for a last one after it.
    fn reached_bound(&self) -> Option<&'static str> {
        let investigation = self.investigation;
        let end = if self.role == Pass::Finder { &investigation.finders_end } else { &investigation.verifiers_end };
        let after_turn = self.tokens + MIN_RESULT_TOKENS + SPARE_TOKENS;
        if self.turns >= self.run.settings().review.max_turns.get() {
            Some("`review.max_turns`")
        } else if self.wasted_turns >= MAX_WASTED_TURNS {
            Some("the limit on wrong or repeated calls")
        } else if after_turn + self.conversation.max_tokens > investigation.window {
            Some("the end of its window")
        } else if self.tokens + after_turn > self.budget.left() {
            Some("its share of `review.max_tokens`")
        } else if end.has_passed() {
            Some("its share of the time")
        } else {
            None
        }
    }

    async fn take_turn(&mut self) -> Result<Turn, Error> {
        self.turns += 1;
        let identity = hex::encode(self.digest.clone().finalize());
        let cached = self.run.model.look_up(Stage::Generation, &identity).await;
        let CachedTurn { turn, input_tokens } = match cached.and_then(|cached| serde_json::from_str(&cached.text).ok())
        {
            Some(cached @ CachedTurn { .. }) => {
                self.conversation.messages.push(Message::Assistant(cached.turn.clone()));
                cached
            }
            None => self.ask_model(identity).await.inspect_err(|_| self.budget.charge(self.tokens))?,
        };
        self.budget.charge(input_tokens);
        self.tokens = input_tokens;
        self.count(&turn.text);
        for call in &turn.tool_calls {
            self.count(&format!("{} {}", call.name, call.arguments));
        }
        Ok(turn)
    }

    async fn ask_model(&mut self, identity: String) -> Result<CachedTurn, Error> {
        let Self { run, investigation, role, .. } = *self;
        self.report.cached = false;
        let _slot = investigation.slot().await;
        let _permit = run.wait_in_queue().await?;
        let Reply { value: turn, usage } = run.model.uncached.chat(&mut self.conversation).await?;
        run.engine.ports.metrics.record(Measurement::Turn { effort: investigation.effort, role });
        run.announce(Event::TokensUsed(usage.input_tokens.saturating_add(usage.output_tokens)));

        // An estimate errs high by a factor of two or so. A count far from it is one that the server did not make.
        let is_plausible = (self.tokens / 4..=self.tokens.saturating_mul(2)).contains(&usage.input_tokens);
        let new = CachedTurn { turn, input_tokens: if is_plausible { usage.input_tokens } else { self.tokens } };
        let json = serde_json::to_string(&new).expect("every key is a string");
        self.unsaved_turns.push((identity, Reply { value: json, usage }));
        Ok(new)
    }

    /// Makes the calls, and adds a result for each.
    async fn answer_calls(&mut self, calls: &[ToolCall]) {
        let requests: Vec<_> = calls.iter().enumerate().map(|(index, call)| self.admit(index, call)).collect();
        self.wasted_turns += u16::from(requests.iter().all(Result::is_err));
        let (run, toolbox) = (self.run, &self.investigation.toolbox);
        let results = join_all(requests.into_iter().zip(calls).map(async |(request, call)| match request {
            Ok(request) => {
                toolbox.call(run, &request).instrument(tracing::info_span!("tool", tool.name = call.name)).await
            }
            Err(refusal) => refusal,
        }));
        for (call, result) in calls.iter().zip(results.await) {
            let result = cut_to_tokens(result, self.room_for_result());
            self.count(&result);
            let content = run.change.redactor.seal(result);
            self.conversation.messages.push(Message::ToolResult { call_id: call.id.clone(), content });
        }
    }

    /// Returns what the call at `index` of its turn asks for, or what to tell the model instead.
    fn admit(&mut self, index: usize, call: &ToolCall) -> Result<ToolRequest, String> {
        let tool = tool_names().into_iter().find(|&name| name == call.name).unwrap_or(UNKNOWN_TOOL);
        self.run.engine.ports.metrics.record(Measurement::ToolCall { effort: self.investigation.effort, tool });
        let request = read_tool_call(&call.name, &call.arguments)?;
        if index >= MAX_CALLS_PER_TURN {
            return Err(follow_up::NO_ROOM.to_owned());
        }
        if !self.made_calls.insert(request.clone()) {
            return Err(follow_up::REPEATED_CALL.to_owned());
        }
        let phrase = request.to_string();
        self.run.announce(Event::Reading(&phrase));
        self.report.tool_calls.push(phrase);
        Ok(request)
    }

    /// Returns the tokens that a result may have, so that the window and the budget still allow a last turn.
    fn room_for_result(&self) -> u32 {
        let limit = self.investigation.window.saturating_sub(self.conversation.max_tokens).min(self.budget.left());
        limit.saturating_sub(self.tokens + SPARE_TOKENS).min(MAX_RESULT_TOKENS)
    }

    /// Adds the user's words. Some chat templates refuse two of the user's messages in a row, so those are joined.
    fn say(&mut self, text: &str) {
        self.count(text);
        let messages = &mut self.conversation.messages;
        let text = match messages.pop_if(|last| matches!(last, Message::User(_))) {
            Some(Message::User(earlier)) => format!("{}\n\n{text}", &*earlier),
            _ => text.to_owned(),
        };
        messages.push(Message::User(self.run.change.redactor.seal(text)));
    }

    /// Takes account of a text that has been added to the conversation.
    fn count(&mut self, text: &str) {
        self.digest.update(text.len().to_le_bytes());
        self.digest.update(text);
        self.tokens = self.tokens.saturating_add(estimate_tokens("", text) as u32);
    }
}

/// Cuts a tool's result after a whole line, and says so, if it may have more than `max_tokens`.
fn cut_to_tokens(mut result: String, max_tokens: u32) -> String {
    let fits = |text: &str| estimate_tokens("", text) <= max_tokens as usize;
    if fits(&result) {
        return result;
    }
    let line_ends: Vec<_> = result.match_indices('\n').map(|(line_feed, _)| line_feed + 1).collect();
    let fitting_lines = line_ends.partition_point(|&end| fits(&result[..end]));
    result.truncate(line_ends[..fitting_lines].last().copied().unwrap_or(0));
    result + follow_up::CUT_FOR_ROOM
}
