//! Reading a TOML file, however it was saved.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

const MAX_BYTES: u64 = 1 << 20;

/// The error is the cause alone. It repeats no value, because one might be a secret.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > MAX_BYTES {
        return Err("it is larger than the limit of 1 MiB".to_owned());
    }
    let text = precedent_text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    precedent_text::toml::parse(&text)
}
