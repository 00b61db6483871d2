//! Reading a TOML file that a person wrote.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

const MAX_TOML_BYTES: u64 = 1 << 20;

/// Reads and parses a TOML file of at most 1 MiB.
///
/// The error is the cause alone, without the path. It repeats no value, because one might be a secret.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let bytes = read_start(path, MAX_TOML_BYTES + 1).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_TOML_BYTES {
        return Err("it is larger than the limit of 1 MiB".to_owned());
    }
    let text = precedent_text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    precedent_text::toml::parse(&text)
}

fn read_start(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}
