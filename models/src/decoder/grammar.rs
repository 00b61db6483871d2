//! Holds an answer to a JSON Schema, token by token, with llguidance.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{SimpleVob, TokEnv, TokRxInfo, TokTrie, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};

use super::chat::Chat;
use crate::Error;
use crate::checkpoint::Checkpoint;
use crate::error::Cause;

/// Compiles schemas for one vocabulary.
pub(super) struct Grammars(ParserFactory);

/// One answer's place in its schema.
pub(super) struct Constraint(Matcher);

/// Forced text is tokenised as the model saw it in training, so that skipping it does not steer the answer.
struct Tokens {
    trie: TokTrie,
    chat: Arc<Chat>,
}

impl TokenizerEnv for Tokens {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        let tokens = str::from_utf8(bytes).ok().and_then(|text| self.chat.vocabulary.encode_plain(text).ok());
        // A tokenizer may add a space, or normalise the text.
        tokens
            .filter(|tokens| self.trie.decode_raw(tokens) == bytes)
            .unwrap_or_else(|| self.trie.greedy_tokenize(bytes))
    }
}

impl Grammars {
    /// `vocabulary` is the number of scores that the network gives, which may exceed the tokenizer's tokens.
    pub(super) fn load(checkpoint: &Checkpoint, vocabulary: usize, chat: Arc<Chat>) -> Result<Self, Cause> {
        let mut words = llguidance::token_bytes_from_tokenizer_json(&checkpoint.tokenizer_json()?.parse()?)?;
        words.resize(vocabulary, Vec::new());
        let trie = TokTrie::from(&TokRxInfo::new(vocabulary as u32, chat.stops[0]), &words);
        let tokens: TokEnv = Arc::new(Tokens { trie, chat });
        let mut factory = ParserFactory::new_simple(&tokens)?;
        // Its diagnostics quote the answer, which quotes source code.
        factory.quiet().limits_mut().verbose_errors = false;
        Ok(Self(factory))
    }

    pub(super) fn constrain(&self, schema: &Value) -> Result<Constraint, Error> {
        let mut schema = schema.clone();
        if let Some(keywords) = schema.as_object_mut() {
            // Left free to write white space, a small model may write nothing else. These are the separators that
            // models saw most in training.
            let layout = json!({"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "});
            keywords.insert("x-guidance".to_owned(), layout);
        }
        let matcher = Matcher::new(self.0.create_parser(TopLevelGrammar::from_json_schema(schema)));
        match matcher.get_error() {
            Some(error) => {
                Err(Error::Invalid(format!("json_schema cannot be enforced: {}", precedent_text::first_line(error))))
            }
            None => Ok(Constraint(matcher)),
        }
    }
}

impl Constraint {
    /// The tokens that can come next.
    pub(super) fn allowed(&mut self) -> Result<SimpleVob, Error> {
        self.0.compute_mask_or_eos().map_err(Error::compute)
    }

    /// The tokens that must come next.
    pub(super) fn forced(&mut self) -> Vec<u32> {
        self.0.compute_ff_tokens()
    }

    /// Says whether `token` completes the answer.
    pub(super) fn advance(&mut self, token: u32) -> Result<bool, Error> {
        self.0.consume_token(token).map_err(Error::compute)?;
        Ok(self.0.is_stopped())
    }
}
