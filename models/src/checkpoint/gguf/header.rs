//! Turns a GGUF file's metadata into the JSON files of a Hugging Face folder.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use candle_core::quantized::gguf_file::{self, Content};
use serde_json::{Value, json};

use crate::checkpoint::byte_level::{AddedToken, PreTokenizer, byte_level_tokenizer};
use crate::error::LoadError;

/// The `token_type` of a control token.
const CONTROL_TOKEN: u64 = 3;
/// The `token_type` of any other token that was added to the vocabulary.
const USER_DEFINED_TOKEN: u64 = 4;

/// The token that ends a document. Qwen's models may end an answer with it, and their GGUF files do not say so.
const END_OF_TEXT: &str = "<|endoftext|>";

/// The metadata of a GGUF file, and the list of its tensors.
pub(crate) struct GgufHeader {
    pub(super) content: Content,
}

impl GgufHeader {
    pub(crate) fn read(path: &Path) -> Result<Self, LoadError> {
        let mut file = BufReader::new(File::open(path).map_err(LoadError::in_file(path))?);
        let content = Content::read(&mut file).map_err(explain_read_error).map_err(LoadError::in_file(path))?;
        Ok(Self { content })
    }

    /// Returns a metadata value as JSON, or null if the file lacks it.
    fn get(&self, key: &str) -> Value {
        self.content.metadata.get(key).map_or(Value::Null, to_json)
    }

    pub(super) fn architecture(&self) -> String {
        self.get("general.architecture").as_str().unwrap_or_default().to_owned()
    }

    /// Returns a value whose key starts with the architecture's name.
    fn hyperparameter(&self, key: &str) -> Value {
        self.get(&format!("{}.{key}", self.architecture()))
    }

    fn tokenizer_field(&self, key: &str) -> Value {
        self.get(&format!("tokenizer.ggml.{key}"))
    }

    fn vocabulary(&self) -> Option<&Vec<gguf_file::Value>> {
        self.content.metadata.get("tokenizer.ggml.tokens")?.to_vec().ok()
    }

    /// Returns the text of a special token, such as `bos` or `eos`.
    fn special_token(&self, name: &str) -> Option<&String> {
        let id = self.tokenizer_field(&format!("{name}_token_id")).as_u64()?;
        self.vocabulary()?.get(id as usize)?.to_string().ok()
    }

    /// Returns the ids of the tokens that end an answer.
    fn stop_tokens(&self) -> Vec<u64> {
        let named = ["eos", "eot", "eom"].map(|name| self.tokenizer_field(&format!("{name}_token_id")).as_u64());
        let is_end_of_text = |token: &gguf_file::Value| token.to_string().is_ok_and(|text| text == END_OF_TEXT);
        let end_of_text = self.vocabulary().and_then(|tokens| tokens.iter().position(is_end_of_text));
        named.into_iter().flatten().chain(end_of_text.map(|id| id as u64)).collect()
    }

    pub(super) fn head_dim(&self) -> Option<u64> {
        self.hyperparameter("attention.key_length").as_u64().or_else(|| {
            let hidden_size = self.hyperparameter("embedding_length").as_u64()?;
            hidden_size.checked_div(self.hyperparameter("attention.head_count").as_u64()?)
        })
    }

    /// Builds the model's `config.json`.
    pub(crate) fn config(&self) -> Value {
        let rope_type = Some(self.hyperparameter("rope.scaling.type")).filter(|kind| !kind.is_null() && kind != "none");
        json!({
            "model_type": self.architecture(),
            "vocab_size": self.vocabulary().map(Vec::len),
            "num_hidden_layers": self.hyperparameter("block_count"),
            "max_position_embeddings": self.hyperparameter("context_length"),
            "hidden_size": self.hyperparameter("embedding_length"),
            "num_attention_heads": self.hyperparameter("attention.head_count"),
            "num_key_value_heads": self.hyperparameter("attention.head_count_kv"),
            "num_local_experts": self.hyperparameter("expert_count"),
            "head_dim": self.head_dim(),
            "rms_norm_eps": self.hyperparameter("attention.layer_norm_rms_epsilon"),
            "rope_theta": self.hyperparameter("rope.freq_base"),
            "rope_scaling": rope_type.map(|kind| json!({"rope_type": kind})),
            "eos_token_id": self.stop_tokens(),
        })
    }

    /// Builds the model's `tokenizer_config.json`.
    pub(crate) fn tokenizer_config(&self) -> Value {
        json!({
            "bos_token": self.special_token("bos"),
            "eos_token": self.special_token("eos"),
            "chat_template": self.get("tokenizer.chat_template"),
        })
    }

    /// Builds the model's `tokenizer.json`, if the tokenizer is of a kind that can be rebuilt exactly.
    pub(crate) fn tokenizer(&self) -> Result<Value, LoadError> {
        let model = self.tokenizer_field("model");
        let pre = self.tokenizer_field("pre");
        let pre_tokenizer = pre.as_str().filter(|_| model == "gpt2").and_then(PreTokenizer::from_gguf_name);
        let pre_tokenizer = pre_tokenizer.ok_or_else(|| {
            format!(
                "its tokenizer ({model}, {pre}) cannot be rebuilt exactly; put the model's tokenizer.json beside it"
            )
        })?;

        let tokens = self.tokenizer_field("tokens");
        let tokens_with_ids = || tokens.as_array().into_iter().flatten().filter_map(Value::as_str).zip(0u32..);
        let token_types = self.tokenizer_field("token_type");
        let mut added_tokens = Vec::new();
        for (token, id) in tokens_with_ids() {
            if let Some(kind @ (CONTROL_TOKEN | USER_DEFINED_TOKEN)) = token_types[id as usize].as_u64() {
                added_tokens.push(AddedToken { content: token.to_owned(), id, is_special: kind == CONTROL_TOKEN });
            }
        }
        let merges = self.tokenizer_field("merges");
        Ok(byte_level_tokenizer(pre_tokenizer, tokens_with_ids().collect(), merges, &added_tokens))
    }
}

fn explain_read_error(error: candle_core::Error) -> String {
    let cause = precedent_text::first_line(error);
    if cause.contains("unknown dtype") {
        "it has a kind of quantisation that the built-in decoder lacks; take a K or Q8_0 file".to_owned()
    } else {
        format!("it is not a whole GGUF file ({cause})")
    }
}

fn to_json(value: &gguf_file::Value) -> Value {
    use gguf_file::Value::*;
    match value {
        Array(items) => items.iter().map(to_json).collect(),
        String(text) => text.as_str().into(),
        Bool(flag) => (*flag).into(),
        F32(number) => (*number).into(),
        F64(number) => (*number).into(),
        I8(number) => (*number).into(),
        I16(number) => (*number).into(),
        I32(number) => (*number).into(),
        I64(number) => (*number).into(),
        U8(_) | U16(_) | U32(_) | U64(_) => value.to_u64().ok().into(),
    }
}

#[cfg(test)]
mod tests {
    use gguf_file::Value::{Array, String, U32};

    use super::*;

    #[test]
    fn an_answer_also_ends_at_the_end_of_a_text() {
        let tokens = Array(["a", END_OF_TEXT, "<|im_end|>"].map(|token| String(token.to_owned())).into());
        let metadata = [("tokenizer.ggml.tokens", &tokens), ("tokenizer.ggml.eos_token_id", &U32(2))];
        let mut file = tempfile::NamedTempFile::new().unwrap();
        gguf_file::write(&mut file, &metadata, &[]).unwrap();
        assert_eq!(GgufHeader::read(file.path()).unwrap().config()["eos_token_id"], json!([2, 1]));
    }
}
