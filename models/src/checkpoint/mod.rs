//! A model on disk: a folder as Hugging Face's libraries save it, or a GGUF file, which is read as if it were one.

mod gguf;
pub(crate) mod quantize;
mod tensors;
mod vocabulary;
mod weights;

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

pub(crate) use gguf::{is_gguf, parts_of};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
pub(crate) use tensors::Tensors;
pub(crate) use vocabulary::Vocabulary;
pub(crate) use weights::Weights;

use crate::error::Cause;

pub(crate) const WEIGHT_INDEX: &str = "model.safetensors.index.json";
/// The first one that exists is used.
pub(crate) const WEIGHT_FILES: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];

#[derive(Debug, Clone)]
pub(crate) struct Checkpoint(pub(crate) PathBuf);

impl Checkpoint {
    pub(crate) fn optional_text(&self, name: &str) -> Result<Option<String>, Cause> {
        if is_gguf(&self.0) {
            return Ok(gguf::describe(&self.0, name)?.as_ref().map(Value::to_string));
        }
        if !self.0.is_dir() {
            return Err(Cause(format!("{} is neither a folder nor a .gguf file", self.0.display())));
        }
        let path = self.0.join(name);
        match std::fs::read(&path) {
            Ok(bytes) => Ok(Some(precedent_text::decode(&bytes))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Cause::at(&path)(error)),
        }
    }

    pub(crate) fn optional_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Cause> {
        let parse = |text: String| serde_json::from_str(&text).map_err(Cause::at(&self.0.join(name)));
        self.optional_text(name)?.map(parse).transpose()
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T, Cause> {
        self.optional_json(name)?.ok_or_else(|| self.missing(name))
    }

    /// The files that the weights are split over, if an index names any.
    pub(crate) fn shards(&self) -> Result<Option<BTreeSet<String>>, Cause> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: HashMap<String, String>,
        }
        let Some(index) = self.optional_json::<Index>(WEIGHT_INDEX)? else { return Ok(None) };
        match index.weight_map.values().find(|name| !is_plain_name(name)) {
            Some(name) => Err(Cause(format!("{WEIGHT_INDEX} names {name:?}, which is not a file beside it"))),
            None => Ok(Some(index.weight_map.into_values().collect())),
        }
    }

    pub(crate) fn weight_files(&self) -> Result<Vec<PathBuf>, Cause> {
        if is_gguf(&self.0) {
            let name = self.0.file_name().unwrap_or_default().to_string_lossy();
            return Ok(parts_of(&name).iter().map(|part| self.0.with_file_name(part)).collect());
        }
        if let Some(shards) = self.shards()? {
            return Ok(shards.iter().map(|name| self.0.join(name)).collect());
        }
        let found = WEIGHT_FILES.iter().map(|name| self.0.join(name)).find(|path| path.exists());
        found.map(|path| vec![path]).ok_or_else(|| self.missing(WEIGHT_FILES[0]))
    }

    pub(crate) fn tensors(&self) -> Result<Tensors, Cause> {
        Tensors::open(&self.weight_files()?)
    }

    /// Differs between checkpoints, and takes no longer for a large one: it reads the weights only here and there.
    pub(crate) fn fingerprint(&self) -> Result<String, Cause> {
        const SAMPLES: u64 = 256;
        let mut digest = Sha256::new();
        for name in ["config.json", "tokenizer_config.json", "chat_template.jinja"] {
            digest.update(self.optional_text(name)?.unwrap_or_default());
        }
        for path in self.weight_files()? {
            let file = File::open(&path).map_err(Cause::at(&path))?;
            let (length, mut sample) = (file.metadata()?.len(), [0; 256]);
            for index in 0..SAMPLES {
                let read = file.read_at(&mut sample, length / SAMPLES * index).map_err(Cause::at(&path))?;
                digest.update(&sample[..read]);
            }
        }
        Ok(hex::encode(digest.finalize()))
    }

    fn missing(&self, name: &str) -> Cause {
        let has_gguf = self.0.read_dir().into_iter().flatten().flatten().any(|entry| is_gguf(&entry.path()));
        let hint = if has_gguf { "; to use a GGUF file, name the file itself" } else { "" };
        Cause(format!("{} does not exist{hint}", self.0.join(name).display()))
    }
}

/// Whether `name` is one harmless part of a path.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
