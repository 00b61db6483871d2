//! Sending a bearer token with a call, and reading the one that a call brought.

use http::HeaderMap;
use http::header::AUTHORIZATION;
use precedent_settings::{Secret, token_digest};
use tonic::Request;
use tonic::metadata::{Ascii, MetadataValue};

pub use crate::compat::bearer::*;

/// Returns the digest of the bearer token in a call's headers, if there is one.
///
/// A tower layer passes `request.headers()`, and a handler or interceptor `request.metadata().as_ref()`.
pub fn presented_digest(headers: &HeaderMap) -> Option<precedent_settings::TokenDigest> {
    let authorization = headers.get(AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = authorization.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token_digest(token.trim()))
}

/// Adds `token` to the request, if there is one.
pub fn attach<T>(mut request: Request<T>, token: Option<&Secret>) -> Request<T> {
    if let Some(token) = token {
        let mut value: MetadataValue<Ascii> =
            format!("Bearer {}", token.expose()).parse().expect("a secret fits a header");
        value.set_sensitive(true);
        request.metadata_mut().insert("authorization", value);
    }
    request
}
