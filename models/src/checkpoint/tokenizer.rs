//! Loads a checkpoint's tokenizer, and keeps untrusted text from being read as control tokens.

use std::collections::BTreeMap;

use tokenizers::Tokenizer;

use super::byte_level::{AddedToken, PreTokenizer, byte_level_tokenizer};
use super::files::Checkpoint;
use crate::error::{Error, LoadError};

/// A code point that Unicode reserves for a program's own use. A text is split at each one, and its pieces are
/// tokenised apart.
pub(crate) const TOKEN_BREAK: char = '\u{FDD0}';
/// The special tokens of RoBERTa's vocabulary.
const ROBERTA_SPECIAL_TOKENS: [&str; 5] = ["<s>", "</s>", "<pad>", "<unk>", "<mask>"];

/// A tokenizer that can keep a user's text from being read as control tokens.
pub(crate) struct PromptTokenizer {
    inner: Tokenizer,
    control_tokens: Vec<String>,
}

impl PromptTokenizer {
    pub(crate) fn load(checkpoint: &Checkpoint) -> Result<Self, LoadError> {
        let inner = checkpoint.tokenizer()?;
        let control_tokens = inner
            .get_added_tokens_decoder()
            .into_values()
            .filter(|token| token.special || token.content.starts_with('<'))
            .map(|token| token.content)
            .collect();
        Ok(Self { inner, control_tokens })
    }

    pub(crate) fn token_id(&self, token: &str) -> Option<u32> {
        self.inner.token_to_id(token)
    }

    /// Puts a break into each control token in `text`, so that [`Self::encode`] reads it as characters.
    pub(crate) fn escape_control_tokens(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for token in &self.control_tokens {
            if text.contains(token) {
                let (first, rest) = token.split_at(token.ceil_char_boundary(1));
                text = text.replace(token, &format!("{first}{TOKEN_BREAK}{rest}"));
            }
        }
        text
    }

    /// Tokenises `text`, in which unescaped control tokens have their meaning. No start or end token is added.
    pub(crate) fn encode(&self, text: &str) -> Result<Vec<u32>, Error> {
        let mut tokens = Vec::new();
        for piece in text.split(TOKEN_BREAK) {
            tokens.extend(self.inner.encode_fast(piece, false).map_err(Error::compute)?.get_ids());
        }
        Ok(tokens)
    }

    /// Tokenises `text`, and reads any control token in it as characters.
    pub(crate) fn encode_escaped(&self, text: &str) -> Result<Vec<u32>, Error> {
        self.encode(&self.escape_control_tokens(text))
    }

    /// Returns the text of `tokens`, without the special ones.
    pub(crate) fn decode(&self, tokens: &[u32]) -> Result<String, Error> {
        self.inner.decode(tokens, true).map_err(Error::compute)
    }

    pub(crate) fn decode_with_special_tokens(&self, tokens: &[u32]) -> String {
        self.inner.decode(tokens, false).unwrap_or_default()
    }
}

impl Checkpoint {
    /// Loads the tokenizer, without the padding and truncation that its file may ask for.
    pub(crate) fn tokenizer(&self) -> Result<Tokenizer, LoadError> {
        let mut tokenizer: Tokenizer =
            self.tokenizer_json()?.parse().map_err(LoadError::in_file(&self.path.join("tokenizer.json")))?;
        tokenizer.with_padding(None).with_truncation(None)?;
        Ok(tokenizer)
    }

    /// Returns the text of `tokenizer.json`. Without that file, it is built from `vocab.json` and `merges.txt`, which
    /// is RoBERTa's layout and CodeReviewer's.
    pub(crate) fn tokenizer_json(&self) -> Result<String, LoadError> {
        if let Some(text) = self.optional_text("tokenizer.json")? {
            return Ok(text);
        }
        let Some(vocab) = self.optional_json::<BTreeMap<String, u32>>("vocab.json")? else {
            return Err(self.missing_file("tokenizer.json"));
        };
        let merges = self.optional_text("merges.txt")?.ok_or_else(|| self.missing_file("merges.txt"))?;
        let merges = merges.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("#version")).collect();

        let mut special_ids: BTreeMap<String, u32> = self.optional_json("added_tokens.json")?.unwrap_or_default();
        for token in ROBERTA_SPECIAL_TOKENS {
            if let Some(id) = vocab.get(token) {
                special_ids.insert(token.to_owned(), *id);
            }
        }
        let added_tokens: Vec<_> =
            special_ids.into_iter().map(|(content, id)| AddedToken { content, id, is_special: true }).collect();
        Ok(byte_level_tokenizer(PreTokenizer::Gpt2, vocab.into_iter().collect(), merges, &added_tokens).to_string())
    }
}
