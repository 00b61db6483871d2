//! GGUF files as llama.cpp's converter writes them, in the terms of `transformers`.

use std::fs::File;
use std::io::BufReader;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use candle_core::quantized::GgmlDType;
use candle_core::quantized::gguf_file::{self, Content, TensorInfo};
use candle_core::{DType, Device, Tensor};
use serde_json::{Value, json};

use super::vocabulary;
use crate::backend::Stored;
use crate::error::Cause;

const MAX_PARTS: usize = 999;

/// A part of a tensor's name in the file, and in `transformers`.
const NAMES: [(&str, &str); 15] = [
    ("token_embd", "model.embed_tokens"),
    ("output_norm", "model.norm"),
    ("output", "lm_head"),
    ("blk", "model.layers"),
    ("attn_norm", "input_layernorm"),
    ("attn_q", "self_attn.q_proj"),
    ("attn_k", "self_attn.k_proj"),
    ("attn_v", "self_attn.v_proj"),
    ("attn_output", "self_attn.o_proj"),
    ("attn_q_norm", "self_attn.q_norm"),
    ("attn_k_norm", "self_attn.k_norm"),
    ("ffn_norm", "post_attention_layernorm"),
    ("ffn_gate", "mlp.gate_proj"),
    ("ffn_up", "mlp.up_proj"),
    ("ffn_down", "mlp.down_proj"),
];

pub(crate) fn is_gguf(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gguf")) && !path.is_dir()
}

/// All files of a model that is split, as in `model-00001-of-00003.gguf`. Otherwise just `name`.
pub(crate) fn parts_of(name: &str) -> Vec<String> {
    let split = || {
        let (stem, rest) = name.rsplit_once("-00001-of-")?;
        let count: usize = rest.split_once('.')?.0.parse().ok().filter(|count| (1..=MAX_PARTS).contains(count))?;
        Some((1..=count).map(|part| format!("{stem}-{part:05}-of-{rest}")).collect())
    };
    split().unwrap_or_else(|| vec![name.to_owned()])
}

struct Header(Content);

impl Header {
    fn read(path: &Path) -> Result<Self, Cause> {
        let mut file = BufReader::new(File::open(path).map_err(Cause::at(path))?);
        let unreadable = |Cause(cause)| match cause.contains("unknown dtype") {
            true => "it has a kind of quantisation that the built-in decoder lacks; take a K or Q8_0 file".to_owned(),
            false => format!("it is not a whole GGUF file ({cause})"),
        };
        Content::read(&mut file).map(Self).map_err(|error| Cause::at(path)(unreadable(error.into())))
    }

    /// Null if the file lacks it.
    fn get(&self, key: &str) -> Value {
        self.0.metadata.get(key).map_or(Value::Null, to_json)
    }

    fn architecture(&self) -> String {
        self.get("general.architecture").as_str().unwrap_or_default().to_owned()
    }

    /// A key under the architecture's name.
    fn own(&self, key: &str) -> Value {
        self.get(&format!("{}.{key}", self.architecture()))
    }

    fn token(&self, id: &Value) -> Option<&String> {
        self.0.metadata.get("tokenizer.ggml.tokens")?.to_vec().ok()?.get(id.as_u64()? as usize)?.to_string().ok()
    }

    fn head_size(&self) -> Option<u64> {
        let shared = || self.own("embedding_length").as_u64()?.checked_div(self.own("attention.head_count").as_u64()?);
        self.own("attention.key_length").as_u64().or_else(shared)
    }

    fn config(&self) -> Value {
        let stops = ["eos", "eot", "eom"].map(|name| self.get(&format!("tokenizer.ggml.{name}_token_id")));
        let scaling = Some(self.own("rope.scaling.type")).filter(|kind| !kind.is_null() && kind != "none");
        let tokens = self.0.metadata.get("tokenizer.ggml.tokens").and_then(|it| Some(it.to_vec().ok()?.len()));
        json!({
            "model_type": self.architecture(),
            "vocab_size": tokens,
            "num_hidden_layers": self.own("block_count"),
            "max_position_embeddings": self.own("context_length"),
            "hidden_size": self.own("embedding_length"),
            "num_attention_heads": self.own("attention.head_count"),
            "num_key_value_heads": self.own("attention.head_count_kv"),
            "num_local_experts": self.own("expert_count"),
            "head_dim": self.head_size(),
            "rms_norm_eps": self.own("attention.layer_norm_rms_epsilon"),
            "rope_theta": self.own("rope.freq_base"),
            "rope_scaling": scaling.map(|kind| json!({"rope_type": kind})),
            "eos_token_id": stops,
        })
    }

    fn tokenizer(&self) -> Result<Value, Cause> {
        let [model, style, tokens, kinds, merges] =
            ["model", "pre", "tokens", "token_type", "merges"].map(|key| self.get(&format!("tokenizer.ggml.{key}")));
        let style = style.as_str().filter(|_| model == "gpt2").and_then(vocabulary::Style::named).ok_or_else(|| {
            format!(
                "its tokenizer ({model}, {style}) cannot be rebuilt exactly; put the model's tokenizer.json beside it"
            )
        })?;
        let tokens = || tokens.as_array().into_iter().flatten().filter_map(Value::as_str).zip(0..);
        // Kind 3 is a control token, and 4 is any other that was added to the vocabulary.
        let added = tokens().filter(|(_, id)| kinds[*id] == 3 || kinds[*id] == 4);
        let added = added.map(|(token, id)| (token.to_owned(), id as u32, kinds[id] == 3)).collect();
        Ok(vocabulary::byte_level(style, tokens().map(|(token, id)| (token, id as u32)).collect(), merges, added))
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

/// What a folder would have in the file of this name.
pub(super) fn describe(path: &Path, name: &str) -> Result<Option<Value>, Cause> {
    Ok(match name {
        "config.json" => Some(Header::read(path)?.config()),
        "tokenizer.json" => {
            let beside = super::Checkpoint(path.with_file_name("."));
            Some(Header::read(path)?.tokenizer().or_else(|cause| beside.optional_json(name)?.ok_or(cause))?)
        }
        "tokenizer_config.json" => {
            let header = Header::read(path)?;
            let [bos, eos] =
                ["bos", "eos"].map(|name| header.token(&header.get(&format!("tokenizer.ggml.{name}_token_id"))));
            Some(json!({"bos_token": bos, "eos_token": eos, "chat_template": header.get("tokenizer.chat_template")}))
        }
        _ => None,
    })
}

/// Where one tensor is in its file.
pub(super) struct Entry {
    /// Its offset is from the start of the file.
    info: TensorInfo,
    /// The converter weaves the two halves of each of a Llama's query and key heads together. This is a head's size.
    woven: Option<usize>,
}

/// Each tensor's name, file and place. Only the first file has metadata.
pub(super) fn entries(files: &[PathBuf]) -> Result<Vec<(String, PathBuf, Entry)>, Cause> {
    let (mut entries, mut head_size) = (Vec::new(), None);
    for path in files {
        let (header, size) = (Header::read(path)?, path.metadata()?.len());
        head_size = head_size.or(header.head_size().filter(|_| header.architecture() == "llama"));
        for (name, info) in header.0.tensor_infos {
            let is_woven = name.contains(".attn_q.") || name.contains(".attn_k.");
            let info = TensorInfo { offset: header.0.tensor_data_offset.saturating_add(info.offset), ..info };
            let entry = Entry { info, woven: head_size.filter(|_| is_woven).map(|size| size as usize) };
            if entry.info.offset.saturating_add(entry.length() as u64) > size {
                return Err(Cause::at(path)("it ends before its last tensor does; download it again"));
            }
            let parts = name.split('.').map(|part| NAMES.iter().find(|it| it.0 == part).map_or(part, |it| it.1));
            entries.push((parts.collect::<Vec<_>>().join("."), path.clone(), entry));
        }
    }
    Ok(entries)
}

impl Entry {
    pub(super) fn is_quantized(&self) -> bool {
        self.info.ggml_dtype.block_size() > 1
    }

    fn length(&self) -> usize {
        let values = self.info.shape.dims().iter().fold(1usize, |count, size| count.saturating_mul(*size));
        (values / self.info.ggml_dtype.block_size()).saturating_mul(self.info.ggml_dtype.type_size())
    }

    pub(super) fn read(&self, path: &Path) -> Result<Stored, Cause> {
        let (file, format, shape) = (File::open(path)?, self.info.ggml_dtype, self.info.shape.dims().to_vec());
        let length = self.length();
        let fills_heads = self.woven.is_none_or(|size| shape.first().is_some_and(|rows| rows.is_multiple_of(size)));
        if length == 0 || !shape.last().is_some_and(|row| row.is_multiple_of(format.block_size())) || !fills_heads {
            return Err(format!("a tensor cannot have the shape {shape:?}").into());
        }
        let mut bytes = vec![0; length];
        file.read_exact_at(&mut bytes, self.info.offset)?;
        if let Some(size) = self.woven {
            let row = length / shape[0];
            let half = |head, first| <[u8]>::chunks(head, row).skip(first).step_by(2);
            bytes = bytes
                .chunks(size * row)
                .flat_map(|head| half(head, 0).chain(half(head, 1)))
                .collect::<Vec<_>>()
                .concat();
        }
        let floats = match format {
            GgmlDType::F32 => DType::F32,
            GgmlDType::F16 => DType::F16,
            GgmlDType::BF16 => DType::BF16,
            _ => return Ok(Stored::Blocks { format, shape, bytes }),
        };
        Ok(Stored::Floats(Tensor::from_raw_buffer(&bytes, floats, &shape, &Device::Cpu)?))
    }
}
