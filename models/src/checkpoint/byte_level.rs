//! Builds the `tokenizer.json` of a byte-level BPE tokenizer from its lists of tokens and merges.

use serde_json::{Value, json};

/// The rule by which a tokenizer splits text into words before it merges their bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PreTokenizer {
    Gpt2,
    SmolLm,
    Qwen2,
    Llama3,
}

/// A token that is matched as a whole, before the text is split into words.
pub(super) struct AddedToken {
    pub(super) content: String,
    pub(super) id: u32,
    /// Whether decoding leaves the token out.
    pub(super) is_special: bool,
}

impl PreTokenizer {
    pub(super) fn from_gguf_name(name: &str) -> Option<Self> {
        match name {
            "gpt-2" => Some(Self::Gpt2),
            "smollm" | "starcoder" => Some(Self::SmolLm),
            "qwen2" | "deepseek-r1-qwen" => Some(Self::Qwen2),
            "llama-bpe" | "llama3" => Some(Self::Llama3),
            _ => None,
        }
    }

    fn steps(self) -> Value {
        match self {
            Self::Gpt2 => json!([byte_level_step(true)]),
            Self::SmolLm => json!([{"type": "Digits", "individual_digits": true}, byte_level_step(true)]),
            Self::Qwen2 => json!([split_step(""), byte_level_step(false)]),
            Self::Llama3 => json!([split_step("{1,3}"), byte_level_step(false)]),
        }
    }
}

/// Returns the step that maps bytes to characters. With `use_regex`, it also splits words as GPT-2 does.
fn byte_level_step(use_regex: bool) -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": use_regex})
}

/// Returns the step that splits words as Qwen2 and Llama 3 do. `digits` is the quantifier on the digits of one word.
fn split_step(digits: &str) -> Value {
    let pattern = format!(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    );
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

impl AddedToken {
    fn to_json(&self) -> Value {
        json!({
            "id": self.id,
            "content": self.content,
            "special": self.is_special,
            "single_word": false,
            "lstrip": false,
            "rstrip": false,
            "normalized": false,
        })
    }
}

/// Builds a `tokenizer.json`. `vocab` is an object that maps each token to its id.
pub(super) fn byte_level_tokenizer(
    pre_tokenizer: PreTokenizer,
    mut vocab: Value,
    merges: Value,
    added_tokens: &[AddedToken],
) -> Value {
    // The library numbers an added token itself, unless the vocabulary has it.
    for token in added_tokens {
        vocab[&token.content] = token.id.into();
    }
    let ignore_merges = pre_tokenizer == PreTokenizer::Llama3;
    json!({
        "added_tokens": added_tokens.iter().map(AddedToken::to_json).collect::<Value>(),
        "normalizer": (pre_tokenizer == PreTokenizer::Qwen2).then(|| json!({"type": "NFC"})),
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": pre_tokenizer.steps()},
        "decoder": byte_level_step(true),
        "model": {"type": "BPE", "ignore_merges": ignore_merges, "vocab": vocab, "merges": merges},
    })
}
