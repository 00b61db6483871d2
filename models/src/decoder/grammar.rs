//! Constrained decoding, which holds an answer to a JSON Schema token by token, with llguidance.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{SimpleVob, TokEnv, TokRxInfo, TokTrie, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use precedent_text::first_line;
use serde_json::{Value, json};

use super::chat::ChatFormat;
use crate::checkpoint::Checkpoint;
use crate::error::{Error, LoadError};

/// A compiler of schemas for one vocabulary.
pub(super) struct GrammarCompiler(ParserFactory);

/// The state of one answer within its schema.
pub(super) struct JsonConstraint(Matcher);

/// The model's tokenizer, as llguidance needs it.
struct GrammarTokenizer {
    trie: TokTrie,
    chat: Arc<ChatFormat>,
}

impl TokenizerEnv for GrammarTokenizer {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    /// Tokenises forced text as the model saw it in training, so that skipping it does not steer the answer.
    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        let tokens = str::from_utf8(bytes).ok().and_then(|text| self.chat.tokenizer.encode_escaped(text).ok());
        match tokens {
            // The check is needed because a tokenizer may add a space, or normalise the text.
            Some(tokens) if self.trie.decode_raw(&tokens) == bytes => tokens,
            _ => self.trie.greedy_tokenize(bytes),
        }
    }
}

impl GrammarCompiler {
    /// Builds a compiler. `vocab_size` is the number of the network's logits, which may exceed the tokenizer's tokens.
    pub(super) fn load(checkpoint: &Checkpoint, vocab_size: usize, chat: Arc<ChatFormat>) -> Result<Self, LoadError> {
        let mut token_bytes = llguidance::token_bytes_from_tokenizer_json(&checkpoint.tokenizer_json()?.parse()?)?;
        token_bytes.resize(vocab_size, Vec::new());
        let trie = TokTrie::from(&TokRxInfo::new(vocab_size as u32, chat.stop_tokens[0]), &token_bytes);
        let tokenizer: TokEnv = Arc::new(GrammarTokenizer { trie, chat });
        let mut factory = ParserFactory::new_simple(&tokenizer)?;
        // llguidance's diagnostics quote the answer, which quotes source code.
        factory.quiet().limits_mut().verbose_errors = false;
        Ok(Self(factory))
    }

    pub(super) fn compile(&self, schema: &Value) -> Result<JsonConstraint, Error> {
        let mut schema = schema.clone();
        if let Some(keywords) = schema.as_object_mut() {
            // Left free to write white space, a small model may write nothing else. These are the separators that
            // models saw most in training.
            let layout = json!({"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "});
            keywords.insert("x-guidance".to_owned(), layout);
        }
        let matcher = Matcher::new(self.0.create_parser(TopLevelGrammar::from_json_schema(schema)));
        if let Some(error) = matcher.get_error() {
            return Err(Error::Invalid(format!("json_schema cannot be enforced: {}", first_line(error))));
        }
        Ok(JsonConstraint(matcher))
    }
}

impl JsonConstraint {
    /// Returns the set of tokens that can come next.
    pub(super) fn token_mask(&mut self) -> Result<SimpleVob, Error> {
        self.0.compute_mask_or_eos().map_err(Error::compute)
    }

    /// Returns the tokens that must come next, such as those of an object's key.
    pub(super) fn forced_tokens(&mut self) -> Vec<u32> {
        self.0.compute_ff_tokens()
    }

    /// Consumes `token`, and returns whether it completes the answer.
    pub(super) fn advance(&mut self, token: u32) -> Result<bool, Error> {
        self.0.consume_token(token).map_err(Error::compute)?;
        Ok(self.0.is_stopped())
    }
}
