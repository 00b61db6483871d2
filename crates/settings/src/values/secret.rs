//! Keys and tokens, which are never printed and are compared only by their digests.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A key or token that is fit for an HTTP header. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Secret(String);

impl Secret {
    /// Returns the secret's text, which must stay out of logs and error messages.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Secret {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // A key that was pasted or read from a file often ends in a line feed.
        let key = text.trim();
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("it must be ASCII without spaces");
        }
        Ok(Self(key.to_owned()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("(secret)")
    }
}

/// A token's SHA-256 digest.
pub type TokenDigest = [u8; 32];

/// Hashes a token. Tokens are compared in this form, so that the time a comparison takes says nothing about them.
pub fn token_digest(token: &str) -> TokenDigest {
    Sha256::digest(token).into()
}
