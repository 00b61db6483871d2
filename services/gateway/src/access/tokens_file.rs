//! The file of tokens that `auth.tokens_file` names. No error repeats any of its values but a token's name.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use precedent_domain::RepoPattern;
use precedent_settings::{Secret, TokenDigest, read_toml, token_digest};
use serde::Deserialize;

use super::caller::Caller;
use super::permission::Permission;

/// A shorter secret could be guessed.
const MIN_SECRET_CHARS: usize = 16;

/// The holder of each token.
pub(super) type Callers = HashMap<TokenDigest, Arc<Caller>>;

/// A mistake in the file of tokens.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the tokens in {path}: {cause}")]
pub struct TokensError {
    path: PathBuf,
    cause: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokensFile {
    #[serde(default)]
    token: Vec<TokenEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokenEntry {
    name: String,
    secret: Option<Secret>,
    /// The name of the environment variable that holds the secret.
    secret_env: Option<String>,
    sha256: Option<String>,
    repos: Vec<String>,
    allow: Option<Vec<Permission>>,
    reviews_per_minute: Option<NonZeroU32>,
}

pub(super) fn read_callers(path: &Path) -> Result<Callers, TokensError> {
    let callers = read_toml(path).and_then(TokensFile::into_callers);
    callers.map_err(|cause| TokensError { path: path.to_owned(), cause })
}

impl TokensFile {
    fn into_callers(self) -> Result<Callers, String> {
        if self.token.is_empty() {
            return Err("it has no [[token]], so nobody could call".to_owned());
        }
        let mut callers = Callers::new();
        let mut names = HashSet::new();
        for entry in &self.token {
            let mistake = |cause: &str| format!("the token {:?} {cause}", entry.name);
            if entry.name.is_empty() || !names.insert(&entry.name) {
                return Err(mistake("needs a name of its own"));
            }
            let scopes = entry.scopes().map_err(mistake)?;
            let permissions = entry.allow.clone().unwrap_or_else(|| Permission::DEFAULT.into());
            let caller = Caller::new(entry.name.clone(), scopes, permissions, entry.reviews_per_minute);
            if callers.insert(entry.digest().map_err(mistake)?, Arc::new(caller)).is_some() {
                return Err(mistake("has the same secret as another"));
            }
        }
        Ok(callers)
    }
}

impl TokenEntry {
    fn scopes(&self) -> Result<Vec<RepoPattern>, &'static str> {
        let scopes: Option<_> = self.repos.iter().map(|pattern| RepoPattern::parse(pattern)).collect();
        scopes.ok_or("has an entry in `repos` that is not host/path, host/path/* or *")
    }

    fn digest(&self) -> Result<TokenDigest, &'static str> {
        match (&self.secret, &self.secret_env, &self.sha256) {
            (Some(secret), None, None) => digest_of(secret),
            (None, Some(name), None) => {
                let secret = std::env::var(name).ok().and_then(|text| Secret::try_from(text).ok());
                digest_of(&secret.ok_or("has a `secret_env` that names no variable with a secret")?)
            }
            (None, None, Some(digits)) => {
                hex::FromHex::from_hex(digits.trim()).or(Err("has a `sha256` that is not 64 hexadecimal digits"))
            }
            _ => Err("needs one of `secret`, `secret_env` and `sha256`"),
        }
    }
}

fn digest_of(secret: &Secret) -> Result<TokenDigest, &'static str> {
    if secret.expose().len() < MIN_SECRET_CHARS {
        return Err("has a secret of fewer than 16 characters");
    }
    Ok(token_digest(secret.expose()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Callers, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read_callers(file.path()).map_err(|error| error.cause)
    }

    #[test]
    fn a_secret_may_come_from_the_environment() {
        // Cargo sets this variable for a test.
        let callers = read("[[token]]\nname = 'ci'\nsecret_env = 'CARGO_PKG_NAME'\nrepos = ['*']\n").unwrap();
        assert!(callers.contains_key(&token_digest(env!("CARGO_PKG_NAME"))));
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
            (good.replace("secret", "secret_env"), "names no variable"),
            (good.replace("'*'", "'example.com/acme*'"), "`repos`"),
            (good.replace("repos", "repo"), "unknown field `repo`"),
            (good.replace("['*']", "'hunter2'"), "line 4"),
            (format!("{good}allow = ['merge']"), "line 5"),
        ] {
            let error = read(&text).unwrap_err();
            assert!(error.contains(cause), "{error}");
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
