//! One prompt with its growing answer, and the rules by which that answer goes on and ends.

use std::sync::Arc;

use super::chat::ChatFormat;
use super::draft::Drafter;
use super::grammar::JsonConstraint;
use super::logits::Logits;
use super::prefix_cache::{PageKey, page_keys};
use crate::error::Error;

/// The tokens of one request.
pub(super) struct Sequence {
    /// The prompt, and then the answer so far.
    pub(super) tokens: Vec<u32>,
    pub(super) prompt_len: usize,
    /// The most tokens that the prompt and the answer may have together.
    pub(super) max_len: usize,
    /// The key in the prefix cache of each of the prompt's pages.
    pub(super) page_keys: Vec<PageKey>,
    pub(super) cache_scope: String,
    pub(super) drafter: Drafter,
    /// The reason why the answer ended, or `None` while it goes on.
    pub(super) finish_reason: Option<FinishReason>,
    constraint: OutputConstraint,
    stop_tokens: Vec<u32>,
}

/// The way in which a response format is enforced.
pub(super) enum OutputConstraint {
    None,
    Json(Box<JsonConstraint>),
    /// The answer ends as soon as it has this text, such as a closing fence.
    StopText {
        text: String,
        chat: Arc<ChatFormat>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FinishReason {
    /// A stop token or the constraint ended the answer.
    Stop,
    /// The answer reached its limit of tokens, and is cut off.
    Length,
}

/// The parameters by which a sequence's answer is decoded.
pub(super) struct DecodingParams {
    pub(super) constraint: OutputConstraint,
    pub(super) stop_tokens: Vec<u32>,
    pub(super) max_new_tokens: usize,
    pub(super) drafter: Drafter,
}

impl Sequence {
    /// Starts a sequence. Its answer may be finished already, if the schema allows only one.
    pub(super) fn new(cache_scope: &str, prompt: Vec<u32>, params: DecodingParams) -> Result<Self, Error> {
        if prompt.is_empty() {
            return Err(Error::Invalid("the prompt has no tokens".to_owned()));
        }
        let DecodingParams { constraint, stop_tokens, max_new_tokens, drafter } = params;
        let mut sequence = Self {
            prompt_len: prompt.len(),
            max_len: prompt.len() + max_new_tokens,
            page_keys: page_keys(cache_scope, &prompt),
            cache_scope: cache_scope.to_owned(),
            tokens: prompt,
            drafter,
            finish_reason: None,
            constraint,
            stop_tokens,
        };
        sequence.append_forced_tokens()?;
        Ok(sequence)
    }

    /// Appends the tokens that a forward pass yields. `first_row` has the logits of the next token, and each later row
    /// those of the token after one more token of `draft`.
    ///
    /// A row counts only if the draft was right up to it, so the answer is what it would be without a draft.
    pub(super) fn extend(&mut self, logits: &Logits, first_row: usize, draft: &[u32]) -> Result<(), Error> {
        let start = self.tokens.len();
        while self.finish_reason.is_none() && draft.starts_with(&self.tokens[start..]) {
            let mask = match &mut self.constraint {
                OutputConstraint::Json(constraint) => Some(constraint.token_mask()?),
                _ => None,
            };
            let is_allowed = |token| mask.as_ref().is_none_or(|mask| mask.is_allowed(token));
            let row = first_row + self.tokens.len() - start;
            self.append(logits.best_allowed(row, is_allowed)?)?;
            self.append_forced_tokens()?;
        }
        Ok(())
    }

    /// Appends the tokens that the schema leaves no choice about. They need no forward pass of their own.
    fn append_forced_tokens(&mut self) -> Result<(), Error> {
        let forced = match &mut self.constraint {
            OutputConstraint::Json(constraint) if self.finish_reason.is_none() => constraint.forced_tokens(),
            _ => return Ok(()),
        };
        for token in forced {
            self.append(token)?;
            if self.finish_reason.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// Appends one token, unless it is a stop token, and notes whether the answer has ended.
    fn append(&mut self, token: u32) -> Result<(), Error> {
        if self.stop_tokens.contains(&token) {
            self.finish_reason = Some(FinishReason::Stop);
            return Ok(());
        }
        self.tokens.push(token);
        let is_complete = match &mut self.constraint {
            OutputConstraint::None => false,
            OutputConstraint::Json(constraint) => constraint.advance(token)?,
            OutputConstraint::StopText { text, chat } => {
                // A text has at most one token for each of its bytes.
                let tail_start = self.tokens.len().saturating_sub(text.len()).max(self.prompt_len);
                chat.tokenizer.decode_with_special_tokens(&self.tokens[tail_start..]).contains(text.as_str())
            }
        };
        if is_complete {
            self.finish_reason = Some(FinishReason::Stop);
        } else if self.tokens.len() >= self.max_len {
            self.finish_reason = Some(FinishReason::Length);
        }
        Ok(())
    }
}
