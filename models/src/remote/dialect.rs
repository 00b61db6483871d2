//! Finding the form of request that a server takes.
//!
//! A request starts with every field that helps on some server. If that is refused, one field at a time gives way: the
//! one that the refusal names, or else each in turn. What then works is remembered. The tools never give way, because a
//! model without them would answer without having looked.

use std::collections::{BTreeSet, VecDeque};

use super::failure::ErrorResponse;

/// One way in which a request departs from its first form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Concession {
    NoTemplateKwargs,
    /// Low effort is asked of a model that cannot stop reasoning.
    LowEffort,
    NoEffort,
    NoTemperature,
    /// `max_tokens` is renamed. It is never dropped, and Ollama knows no other name.
    MaxCompletionTokens,
    NoCacheSalt,
    NoToolChoice,
    NoStrictSchema,
    /// Any JSON object is asked for, without the schema.
    JsonObject,
    NoResponseFormat,
    /// The system message becomes part of the user's.
    NoSystemRole,
}

/// The concessions in the order in which they are tried, each with the words by which a refusal asks for it.
const CONCESSIONS: [(Concession, &[&str]); 11] = [
    (Concession::NoTemplateKwargs, &["chat_template_kwargs", "enable_thinking"]),
    (Concession::LowEffort, &["reasoning_effort", "reasoning effort", "think value"]),
    (Concession::NoEffort, &["reasoning_effort", "reasoning effort", "think value", "support thinking"]),
    (Concession::NoTemperature, &["temperature"]),
    (Concession::MaxCompletionTokens, &["max_tokens"]),
    (Concession::NoCacheSalt, &["cache_salt"]),
    (Concession::NoToolChoice, &["tool_choice"]),
    (Concession::NoStrictSchema, &["response_format", "json_schema", "strict"]),
    (Concession::JsonObject, &["response_format", "json_schema"]),
    (Concession::NoResponseFormat, &["response_format", "json_object"]),
    (Concession::NoSystemRole, &["system role", "'system'", "roles must alternate"]),
];

/// The concessions that a server needs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Dialect(BTreeSet<Concession>);

impl Dialect {
    pub(super) fn has(&self, concession: Concession) -> bool {
        self.0.contains(&concession)
    }

    pub(super) fn concessions(&self) -> impl Iterator<Item = Concession> {
        self.0.iter().copied()
    }

    /// Adds what a call has found out. Once a schema has worked, a refused one says nothing of the server.
    pub(super) fn merge(&mut self, other: &Self, has_schema_worked: bool) {
        let of_schemas = [Concession::NoStrictSchema, Concession::JsonObject, Concession::NoResponseFormat];
        self.0.extend(other.concessions().filter(|concession| !has_schema_worked || !of_schemas.contains(concession)));
    }

    fn with(&self, concession: Concession) -> Self {
        Self(self.concessions().chain([concession]).collect())
    }
}

/// The search for a dialect in which one request is taken.
pub(super) struct Negotiation {
    /// The dialect to try now.
    pub(super) current: Dialect,
    /// Whether it is worth guessing at a refusal that names no field. It is not once such requests have worked.
    may_guess: bool,
    /// The guesses that are left, once the guessing has begun.
    guesses: Option<VecDeque<Dialect>>,
}

impl Negotiation {
    pub(super) fn new(known: Dialect, may_guess: bool) -> Self {
        Self { current: known, may_guess, guesses: None }
    }

    pub(super) fn is_guessing(&self) -> bool {
        self.guesses.is_some()
    }

    /// Moves on to the next dialect after a refusal. Returns false if there is none.
    ///
    /// `differ` says whether two dialects make different requests, since a concession may not concern this one.
    pub(super) fn advance(&mut self, refusal: &ErrorResponse, differ: impl Fn(&Dialect, &Dialect) -> bool) -> bool {
        let is_named_in = |text: &str| {
            let mut named = CONCESSIONS.iter().filter(|(_, words)| words.iter().any(|word| text.contains(word)));
            named.find_map(|&(concession, _)| {
                Some(self.current.with(concession)).filter(|next| differ(next, &self.current))
            })
        };
        let text = refusal.text().to_lowercase();
        // The message may name other fields too, as advice, or quote the whole request.
        let parameter =
            [&refusal.body["error"]["param"], &refusal.body["detail"][0]["loc"]].map(ToString::to_string).concat();
        if let Some(next) = is_named_in(&parameter).or_else(|| is_named_in(&text)) {
            self.current = next;
            self.guesses = None;
            return true;
        }
        if !self.may_guess || text.contains("tool") {
            return false;
        }
        let next = self.guesses.get_or_insert_with(|| guesses(&self.current, differ)).pop_front();
        next.map(|next| self.current = next).is_some()
    }
}

/// Lists the dialects to try when a refusal names no field: each concession alone, and then ever more of them together.
fn guesses(refused: &Dialect, differ: impl Fn(&Dialect, &Dialect) -> bool) -> VecDeque<Dialect> {
    // The same request comes first, so that a refusal by chance does not cost a field for good.
    let mut guesses = VecDeque::from([refused.clone()]);
    let alone = CONCESSIONS.iter().map(|&(concession, _)| refused.with(concession));
    let together = CONCESSIONS.iter().scan(refused.clone(), |so_far, &(concession, _)| {
        // A server that does not know the other name for `max_tokens` would write without any limit.
        let next = so_far.with(concession);
        if concession != Concession::MaxCompletionTokens {
            so_far.clone_from(&next);
        }
        Some(next)
    });
    for guess in alone.chain(together) {
        if guesses.iter().all(|earlier| differ(&guess, earlier)) {
            guesses.push_back(guess);
        }
    }
    guesses
}
