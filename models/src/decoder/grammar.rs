//! Holds an answer to a JSON Schema, token by token, with llguidance.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie};
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};

use crate::Error;
use crate::error::Cause;
use crate::hub::Folder;

/// Compiles schemas for one vocabulary.
pub(super) struct Grammars(ParserFactory);

/// One answer's place in its schema.
pub(super) struct Constraint(Matcher);

impl Grammars {
    /// `vocabulary` is the number of scores that the network gives, which may exceed the tokenizer's tokens.
    pub(super) fn load(folder: &Folder, vocabulary: usize, stop: u32) -> Result<Self, Cause> {
        let mut words = llguidance::token_bytes_from_tokenizer_json(&folder.json("tokenizer.json")?)?;
        words.resize(vocabulary, Vec::new());
        let tokens: TokEnv =
            Arc::new(ApproximateTokEnv::new(TokTrie::from(&TokRxInfo::new(vocabulary as u32, stop), &words)));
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
    /// Rules out every token that cannot come next.
    pub(super) fn mask(&mut self, scores: &mut [f32]) -> Result<(), Error> {
        let allowed = self.0.compute_mask_or_eos().map_err(Error::compute)?;
        for (score, token) in scores.iter_mut().zip(0..) {
            if !allowed.is_allowed(token) {
                *score = f32::NEG_INFINITY;
            }
        }
        Ok(())
    }

    /// Says whether `token` completes the answer.
    pub(super) fn advance(&mut self, token: u32) -> Result<bool, Error> {
        self.0.consume_token(token).map_err(Error::compute)?;
        Ok(self.0.is_stopped())
    }
}
