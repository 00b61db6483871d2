//! A checkpoint on disk, as Hugging Face's libraries save it.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use candle_core::safetensors::MmapedSafetensors;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tokenizers::Tokenizer;

use crate::error::Cause;

pub(super) const WEIGHT_INDEX: &str = "model.safetensors.index.json";

#[derive(Debug, Clone)]
pub(crate) struct Folder(pub(crate) PathBuf);

impl Folder {
    pub(crate) fn optional_text(&self, name: &str) -> Result<Option<String>, Cause> {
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

    /// The tokenizer, without the padding and truncation that its file may ask for.
    pub(crate) fn tokenizer(&self) -> Result<Tokenizer, Cause> {
        let text = self.optional_text("tokenizer.json")?.ok_or_else(|| self.missing("tokenizer.json"))?;
        let mut tokenizer: Tokenizer = text.parse().map_err(Cause::at(&self.0.join("tokenizer.json")))?;
        tokenizer.with_padding(None).with_truncation(None)?;
        Ok(tokenizer)
    }

    pub(crate) fn weight_files(&self) -> Result<BTreeSet<String>, Cause> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: HashMap<String, String>,
        }
        let names: BTreeSet<_> = match self.optional_json::<Index>(WEIGHT_INDEX)? {
            Some(index) => index.weight_map.into_values().collect(),
            None => ["model.safetensors".to_owned()].into(),
        };
        match names.iter().find(|name| !super::is_plain_name(name)) {
            Some(name) => Err(Cause(format!("{WEIGHT_INDEX} names {name:?}, which is not a file beside it"))),
            None => Ok(names),
        }
    }

    /// Differs between checkpoints, and takes no longer for a large one: it reads the weights only here and there.
    pub(crate) fn fingerprint(&self) -> Result<String, Cause> {
        const SAMPLES: u64 = 256;
        let mut digest = Sha256::new();
        for name in ["config.json", "tokenizer_config.json", "chat_template.jinja"] {
            digest.update(self.optional_text(name)?.unwrap_or_default());
        }
        for path in self.weight_files()?.iter().map(|name| self.0.join(name)) {
            let file = File::open(&path).map_err(Cause::at(&path))?;
            let (length, mut sample) = (file.metadata()?.len(), [0; 256]);
            for index in 0..SAMPLES {
                let read = file.read_at(&mut sample, length / SAMPLES * index).map_err(Cause::at(&path))?;
                digest.update(&sample[..read]);
            }
        }
        Ok(hex::encode(digest.finalize()))
    }

    #[expect(unsafe_code, reason = "weights are mapped, so that a large model is never in memory twice")]
    pub(crate) fn weights(&self) -> Result<MmapedSafetensors, Cause> {
        let paths: Vec<_> = self.weight_files()?.iter().map(|name| self.0.join(name)).collect();
        // SAFETY: the cache only ever gains a file by renaming, and a user's folder is not written while it loads.
        Ok(unsafe { MmapedSafetensors::multi(&paths) }?)
    }

    fn missing(&self, name: &str) -> Cause {
        Cause(format!("{} does not exist", self.0.join(name).display()))
    }
}
