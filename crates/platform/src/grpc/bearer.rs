//! Bearer tokens on calls.

use sha2::{Digest, Sha256};
use tonic::Request;
use tonic::metadata::{Ascii, MetadataValue};

use crate::settings::Secret;

/// A token's SHA-256. Tokens are compared in this form, so the time that it takes says nothing about them.
pub type TokenDigest = [u8; 32];

pub fn digest(token: &str) -> TokenDigest {
    Sha256::digest(token).into()
}

/// The digest of the token that came with a call.
pub fn presented<T>(request: &Request<T>) -> Option<TokenDigest> {
    let (scheme, token) = request.metadata().get("authorization")?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| digest(token.trim()))
}

/// Sends `token` with the request, if there is one.
pub fn attach<T>(mut request: Request<T>, token: Option<&Secret>) -> Request<T> {
    if let Some(token) = token {
        let mut value: MetadataValue<Ascii> =
            format!("Bearer {}", token.expose()).parse().expect("a secret fits a header");
        value.set_sensitive(true);
        request.metadata_mut().insert("authorization", value);
    }
    request
}
