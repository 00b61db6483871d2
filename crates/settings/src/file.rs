//! Reading a TOML file that a person wrote.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use precedent_text::{decode_text, invalid_bytes_note};
use serde::de::DeserializeOwned;

const MAX_TOML_BYTES: u64 = 1 << 20;

/// Reads and parses a TOML file of at most 1 MiB, and logs a warning if it has invalid bytes.
///
/// The error is the cause alone, without the path. It repeats no value, because one might be a secret.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    read_toml_with_warnings(path, |warning| tracing::warn!("{warning}"))
}

/// Does what [`read_toml`] does, for a caller that cannot log yet: `warn` receives the warning.
pub(crate) fn read_toml_with_warnings<T: DeserializeOwned>(
    path: &Path,
    warn: impl FnOnce(String),
) -> Result<T, String> {
    let bytes = read_start(path, MAX_TOML_BYTES + 1).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_TOML_BYTES {
        return Err("it is larger than the limit of 1 MiB".to_owned());
    }
    let decoded = decode_text(&bytes);
    if decoded.had_invalid_bytes {
        warn(invalid_bytes_note(path.display()));
    }
    let text = decoded.text.replace("\r\n", "\n").replace('\r', "\n");
    precedent_text::toml::parse(&text)
}

fn read_start(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}
