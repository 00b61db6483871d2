//! The files of a checkpoint.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use precedent_text::{Decoded, decode_text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::gguf::{GgufHeader, is_gguf, shard_names};
use super::tensors::TensorIndex;
use crate::error::LoadError;

/// The file that lists the shards of a sharded checkpoint.
pub(crate) const WEIGHT_INDEX: &str = "model.safetensors.index.json";
/// The files that can hold unsharded weights. The first one that exists is used.
pub(crate) const WEIGHT_FILES: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];
const CHAT_TEMPLATE: &str = "chat_template.jinja";

/// A model's folder or GGUF file.
#[derive(Debug, Clone)]
pub(crate) struct Checkpoint {
    pub(crate) path: PathBuf,
}

impl Checkpoint {
    pub(crate) fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub(crate) fn is_gguf(&self) -> bool {
        is_gguf(&self.path)
    }

    /// Reads a UTF-8 file that a program wrote, such as `config.json`. Returns `None` if there is no such file.
    ///
    /// A byte-order mark is dropped, because an editor may have added one.
    pub(crate) fn optional_text(&self, name: &str) -> Result<Option<String>, LoadError> {
        if self.is_gguf() {
            return Ok(self.json_from_gguf(name)?.as_ref().map(Value::to_string));
        }
        let text = self.read_in_folder(name, |path| fs::read_to_string(path))?;
        Ok(text.map(|text| text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text)))
    }

    pub(crate) fn optional_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, LoadError> {
        let Some(text) = self.optional_text(name)? else { return Ok(None) };
        serde_json::from_str(&text).map(Some).map_err(LoadError::in_file(&self.path.join(name)))
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T, LoadError> {
        self.optional_json(name)?.ok_or_else(|| self.missing_file(name))
    }

    /// Returns the chat template that has a file of its own, and warns if that file has invalid bytes.
    pub(crate) fn chat_template(&self) -> Result<Option<String>, LoadError> {
        let Some(template) = self.decode_chat_template()? else { return Ok(None) };
        if template.had_invalid_bytes {
            tracing::warn!("{}", precedent_text::invalid_bytes_note(self.path.join(CHAT_TEMPLATE).display()));
        }
        Ok(Some(template.text))
    }

    fn decode_chat_template(&self) -> Result<Option<Decoded>, LoadError> {
        if self.is_gguf() {
            return Ok(None);
        }
        let bytes = self.read_in_folder(CHAT_TEMPLATE, |path| fs::read(path))?;
        Ok(bytes.map(|bytes| decode_text(&bytes)))
    }

    fn read_in_folder<T>(&self, name: &str, read: fn(&Path) -> io::Result<T>) -> Result<Option<T>, LoadError> {
        if !self.path.is_dir() {
            return Err(LoadError(format!("{} is neither a folder nor a .gguf file", self.path.display())));
        }
        let path = self.path.join(name);
        match read(&path) {
            Ok(content) => Ok(Some(content)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(LoadError::in_file(&path)(error)),
        }
    }

    /// Builds from a GGUF file's metadata what a folder would have in the file of this name.
    fn json_from_gguf(&self, name: &str) -> Result<Option<Value>, LoadError> {
        let header = || GgufHeader::read(&self.path);
        let json = match name {
            "config.json" => header()?.config(),
            "tokenizer_config.json" => header()?.tokenizer_config(),
            "tokenizer.json" => match header()?.tokenizer() {
                Ok(tokenizer) => tokenizer,
                // A tokenizer that cannot be rebuilt may lie beside the file.
                Err(error) => Self::new(self.path.with_file_name(".")).optional_json(name)?.ok_or(error)?,
            },
            _ => return Ok(None),
        };
        Ok(Some(json))
    }

    /// Returns the names of the files that the weights are split over, or `None` if there is no index of them.
    pub(crate) fn shards(&self) -> Result<Option<BTreeSet<String>>, LoadError> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: HashMap<String, String>,
        }
        let Some(index) = self.optional_json::<Index>(WEIGHT_INDEX)? else { return Ok(None) };
        if let Some(name) = index.weight_map.values().find(|name| !is_safe_file_name(name)) {
            return Err(LoadError(format!("{WEIGHT_INDEX} names {name:?}, which is not a file beside it")));
        }
        Ok(Some(index.weight_map.into_values().collect()))
    }

    pub(crate) fn weight_files(&self) -> Result<Vec<PathBuf>, LoadError> {
        if self.is_gguf() {
            let name = self.path.file_name().unwrap_or_default().to_string_lossy();
            return Ok(shard_names(&name).iter().map(|shard| self.path.with_file_name(shard)).collect());
        }
        if let Some(shards) = self.shards()? {
            return Ok(shards.iter().map(|name| self.path.join(name)).collect());
        }
        let found = WEIGHT_FILES.iter().map(|name| self.path.join(name)).find(|path| path.exists());
        found.map(|path| vec![path]).ok_or_else(|| self.missing_file(WEIGHT_FILES[0]))
    }

    pub(crate) fn tensors(&self) -> Result<TensorIndex, LoadError> {
        TensorIndex::open(&self.weight_files()?)
    }

    /// Returns a digest that tells checkpoints apart. It takes no longer for a large one, because it reads only evenly
    /// spaced samples of the weights.
    pub(crate) fn fingerprint(&self) -> Result<String, LoadError> {
        const SAMPLES_PER_FILE: u64 = 256;
        const SAMPLE_BYTES: usize = 256;
        let mut digest = Sha256::new();
        for name in ["config.json", "tokenizer_config.json"] {
            digest.update(self.optional_text(name)?.unwrap_or_default());
        }
        if let Some(template) = self.decode_chat_template()? {
            digest.update(template.text);
        }
        for path in self.weight_files()? {
            let file = File::open(&path).map_err(LoadError::in_file(&path))?;
            let stride = file.metadata()?.len() / SAMPLES_PER_FILE;
            let mut sample = [0; SAMPLE_BYTES];
            for index in 0..SAMPLES_PER_FILE {
                let length = file.read_at(&mut sample, stride * index).map_err(LoadError::in_file(&path))?;
                digest.update(&sample[..length]);
            }
        }
        Ok(hex::encode(digest.finalize()))
    }

    pub(super) fn missing_file(&self, name: &str) -> LoadError {
        let has_gguf = self.path.read_dir().is_ok_and(|entries| entries.flatten().any(|entry| is_gguf(&entry.path())));
        let hint = if has_gguf { "; to use a GGUF file, name the file itself" } else { "" };
        LoadError(format!("{} does not exist{hint}", self.path.join(name).display()))
    }
}

/// Returns whether `name` is one component of a path, which can lead neither out of its folder nor to a hidden file.
pub(crate) fn is_safe_file_name(name: &str) -> bool {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    !name.is_empty() && !name.starts_with('.') && name.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(name: &str, bytes: &[u8]) -> (tempfile::TempDir, Checkpoint) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
        let checkpoint = Checkpoint::new(folder.path());
        (folder, checkpoint)
    }

    #[test]
    fn json_may_start_with_a_byte_order_mark() {
        let (_folder, checkpoint) = folder_with("config.json", b"\xEF\xBB\xBF[1]");
        assert_eq!(checkpoint.json::<Vec<u32>>("config.json").unwrap(), [1]);
    }

    #[test]
    fn json_that_is_not_utf8_is_refused_by_name() {
        let (_folder, checkpoint) = folder_with("config.json", b"\"caf\xE9\"");
        let LoadError(cause) = checkpoint.json::<String>("config.json").unwrap_err();
        assert!(cause.contains("config.json"), "{cause}");
    }

    #[test]
    fn a_chat_template_with_invalid_bytes_is_still_read() {
        let (_folder, checkpoint) = folder_with(CHAT_TEMPLATE, b"{# caf\xE9 #}");
        assert_eq!(checkpoint.chat_template().unwrap().unwrap(), "{# caf\u{fffd} #}");
    }
}
