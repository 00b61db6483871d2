//! The file of tokens that `auth.tokens_file` names. No error repeats any of its values but a token's name.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use precedent_platform::grpc::bearer::{self, TokenDigest};
use precedent_platform::settings::{self, Secret};
use serde::Deserialize;

use super::rate::Bucket;
use super::{Access, Caller};
use crate::pattern::Pattern;

/// A shorter secret could be guessed.
const MIN_SECRET_CHARS: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("cannot read the tokens in {path}: {cause}")]
pub struct TokensError {
    path: PathBuf,
    cause: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    token: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    secret: Option<Secret>,
    sha256: Option<String>,
    repos: Vec<String>,
    reviews_per_minute: Option<NonZeroU32>,
}

impl Access {
    /// Only the holders of these tokens may call.
    pub fn from_file(path: &Path) -> Result<Self, TokensError> {
        let callers = settings::read_toml(path).and_then(callers);
        callers
            .map(|callers| Self(Some(Arc::new(callers))))
            .map_err(|cause| TokensError { path: path.to_owned(), cause })
    }
}

fn callers(File { token: entries }: File) -> Result<HashMap<TokenDigest, Arc<Caller>>, String> {
    if entries.is_empty() {
        return Err("it has no [[token]], so nobody could call".to_owned());
    }
    let (mut callers, mut names) = (HashMap::new(), HashSet::new());
    for entry in entries {
        let name = entry.name.clone();
        let fault = |cause: &str| format!("the token {name:?} {cause}");
        if name.is_empty() || !names.insert(name.clone()) {
            return Err(fault("needs a name of its own"));
        }
        let scopes = entry.repos.iter().map(|pattern| Pattern::read(pattern)).collect::<Option<_>>();
        let scopes = scopes.ok_or_else(|| fault("has an entry in `repos` that is not host/path, host/path/* or *"))?;
        let reviews = entry.reviews_per_minute.map(|rate| Mutex::new(Bucket::new(rate)));
        if callers
            .insert(digest(&entry).map_err(fault)?, Arc::new(Caller { name: entry.name, scopes, reviews }))
            .is_some()
        {
            return Err(fault("has the same secret as another"));
        }
    }
    Ok(callers)
}

fn digest(entry: &Entry) -> Result<TokenDigest, &'static str> {
    match (&entry.secret, &entry.sha256) {
        (Some(secret), None) if secret.expose().len() >= MIN_SECRET_CHARS => Ok(bearer::digest(secret.expose())),
        (Some(_), None) => Err("has a secret of fewer than 16 characters"),
        (None, Some(text)) => {
            hex::FromHex::from_hex(text.trim()).or(Err("has a `sha256` that is not 64 hexadecimal digits"))
        }
        _ => Err("needs either `secret` or `sha256`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Access, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Access::from_file(file.path()).map_err(|error| error.cause)
    }

    #[test]
    fn a_scope_ends_at_a_slash_and_ignores_how_a_name_is_written() {
        let scopes =
            ["https://Git.example.com/acme/*", "git@git.example.com:solo/app.git"].map(|it| Pattern::read(it).unwrap());
        let caller = Caller { name: "ci".into(), scopes: scopes.into(), reviews: None };
        for (name, allowed) in [
            ("git.example.com/acme/a", true),
            ("git@GIT.example.com:acme/sub/b.git", true),
            ("git.example.com/solo/app", true),
            ("git.example.com/acme-evil/a", false),
            ("git.example.com/acme", false),
            ("git.example.com/solo/app2", false),
            ("git.example.com/acme/../other", false),
        ] {
            assert_eq!(caller.repo(name).is_ok(), allowed, "{name}");
        }
    }

    #[test]
    fn a_faulty_file_is_refused_without_repeating_a_secret() {
        let good = "[[token]]\nname = 'ci'\nsecret = 'hunter2hunter2hunter2'\nrepos = ['*']\n";
        read(&format!("\u{feff}{}", good.replace('\n', "\r\n"))).unwrap();
        for (text, cause) in [
            (String::new(), "no [[token]]"),
            (good.repeat(2), "a name of its own"),
            (good.to_owned() + &good.replace("'ci'", "'other'"), "the same secret"),
            (good.replace("hunter2hunter2", ""), "fewer than 16"),
            (good.replace("secret", "sha256"), "64 hexadecimal digits"),
            (good.replace("'*'", "'example.com/acme*'"), "`repos`"),
            (good.replace("repos", "repo"), "unknown field `repo`"),
            (good.replace("['*']", "'hunter2'"), "line 4"),
        ] {
            let error = read(&text).unwrap_err();
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }
}
