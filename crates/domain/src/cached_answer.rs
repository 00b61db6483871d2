//! A model's answer as the cache keeps it.

use std::collections::BTreeMap;
use std::time::SystemTime;

/// The answers that a request has received or reused since its last write to the cache, by their keys.
pub type AnswerBatch = BTreeMap<String, AnswerUse>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CachedAnswer {
    pub text: String,
    /// The first numbered line of the prompt that was answered, or 0. It lets the answer follow code that has moved.
    pub first_line: u32,
}

/// One use of an answer. The cache evicts the answers that were used least recently.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AnswerUse {
    pub used_at: SystemTime,
    /// The answer to store, or `None` if the cache has it already.
    pub new_answer: Option<CachedAnswer>,
}
