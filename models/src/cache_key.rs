//! The key under which a model's answers are cached.

use sha2::{Digest, Sha256};

/// Hashes everything that decides a model's answers. The program's version is part of the key, because another
/// version may decode differently.
pub(crate) fn cache_key(parts: &[&str]) -> String {
    let digest = Sha256::digest(format!("{}{parts:?}", env!("CARGO_PKG_VERSION")));
    hex::encode(&digest[..16])
}

/// Hashes a cache scope for a server, which has no need of a repository's name.
pub(crate) fn scope_digest(scope: &str) -> String {
    hex::encode(Sha256::digest(scope))
}
