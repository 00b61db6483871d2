//! A checkpoint's tokenizer, from `tokenizer.json` or rebuilt from the lists that other layouts have.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tokenizers::Tokenizer;

use super::Checkpoint;
use crate::Error;
use crate::error::Cause;

/// A code point that Unicode reserves for a program's own use. A text is tokenised in pieces, cut at each one.
const CUT: char = '\u{FDD0}';

/// A tokenizer that can keep a user's text from being read as control tokens.
pub(crate) struct Vocabulary {
    pub(crate) tokenizer: Tokenizer,
    control_tokens: Vec<String>,
}

impl Vocabulary {
    pub(crate) fn load(checkpoint: &Checkpoint) -> Result<Self, Cause> {
        let tokenizer = checkpoint.tokenizer()?;
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let controls = added.filter(|token| token.special || token.content.starts_with('<'));
        Ok(Self { control_tokens: controls.map(|token| token.content).collect(), tokenizer })
    }

    /// Cuts each control token in `text` in two, so that [`Self::encode`] reads it as characters.
    pub(crate) fn disarm(&self, text: &str) -> String {
        self.control_tokens.iter().fold(text.to_owned(), |text, token| {
            let (first, rest) = token.split_at(token.ceil_char_boundary(1));
            if text.contains(token) { text.replace(token, &format!("{first}{CUT}{rest}")) } else { text }
        })
    }

    /// It adds no token of its own.
    pub(crate) fn encode(&self, text: &str) -> Result<Vec<u32>, Error> {
        let mut tokens = Vec::new();
        for piece in text.split(CUT) {
            tokens.extend(self.tokenizer.encode_fast(piece, false).map_err(Error::compute)?.get_ids());
        }
        Ok(tokens)
    }

    pub(crate) fn encode_plain(&self, text: &str) -> Result<Vec<u32>, Error> {
        self.encode(&self.disarm(text))
    }

    /// Without special tokens.
    pub(crate) fn decode(&self, tokens: &[u32]) -> Result<String, Error> {
        self.tokenizer.decode(tokens, true).map_err(Error::compute)
    }
}

impl Checkpoint {
    /// The tokenizer, without the padding and truncation that its file may ask for.
    pub(crate) fn tokenizer(&self) -> Result<Tokenizer, Cause> {
        let mut tokenizer: Tokenizer =
            self.tokenizer_json()?.parse().map_err(Cause::at(&self.0.join("tokenizer.json")))?;
        tokenizer.with_padding(None).with_truncation(None)?;
        Ok(tokenizer)
    }

    pub(crate) fn tokenizer_json(&self) -> Result<String, Cause> {
        if let Some(text) = self.optional_text("tokenizer.json")? {
            return Ok(text);
        }
        // RoBERTa's layout, which CodeReviewer has.
        let Some(tokens) = self.optional_json::<BTreeMap<String, u32>>("vocab.json")? else {
            return Err(self.missing("tokenizer.json"));
        };
        let merges = self.optional_text("merges.txt")?.ok_or_else(|| self.missing("merges.txt"))?;
        let merges = merges.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("#version")).collect();
        let mut added: BTreeMap<String, u32> = self.optional_json("added_tokens.json")?.unwrap_or_default();
        let markers = ["<s>", "</s>", "<pad>", "<unk>", "<mask>"].into_iter();
        added.extend(markers.filter_map(|marker| Some((marker.to_owned(), *tokens.get(marker)?))));
        let added = added.into_iter().map(|(token, id)| (token, id, true)).collect();
        Ok(byte_level(Style::Gpt2, tokens.into_iter().collect(), merges, added).to_string())
    }
}

/// How a byte-level tokenizer cuts text into words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Gpt2,
    SmolLm,
    Qwen2,
    Llama3,
}

impl Style {
    /// By its name in a GGUF file.
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "gpt-2" => Some(Self::Gpt2),
            "smollm" | "starcoder" => Some(Self::SmolLm),
            "qwen2" | "deepseek-r1-qwen" => Some(Self::Qwen2),
            "llama-bpe" | "llama3" => Some(Self::Llama3),
            _ => None,
        }
    }
}

/// A `tokenizer.json`. Each added token comes with its id, and whether it is special.
pub(super) fn byte_level(style: Style, mut tokens: Value, merges: Value, added: Vec<(String, u32, bool)>) -> Value {
    let bytes =
        |cuts: bool| json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": cuts});
    let words = |digits: &str| {
        let pattern = format!(
            r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
        );
        json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
    };
    let steps = match style {
        Style::Gpt2 => json!([bytes(true)]),
        Style::SmolLm => json!([{"type": "Digits", "individual_digits": true}, bytes(true)]),
        Style::Qwen2 => json!([words(""), bytes(false)]),
        Style::Llama3 => json!([words("{1,3}"), bytes(false)]),
    };
    // The library numbers an added token itself, unless the vocabulary has it.
    added.iter().for_each(|(token, id, _)| tokens[token] = (*id).into());
    let added = added.into_iter().map(|(content, id, special)| {
        json!({"id": id, "content": content, "special": special, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
    });
    json!({
        "added_tokens": added.collect::<Value>(),
        "normalizer": (style == Style::Qwen2).then(|| json!({"type": "NFC"})),
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "decoder": bytes(true),
        "model": {"type": "BPE", "ignore_merges": style == Style::Llama3, "vocab": tokens, "merges": merges},
    })
}
