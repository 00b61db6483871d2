//! Signs the JSON Web Tokens with which a GitHub App proves who it is.

use std::time::UNIX_EPOCH;

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde::Serialize;

/// The number of seconds by which a token is backdated, in case GitHub's clock is behind ours.
const BACKDATE_SECONDS: u64 = 60;
/// The number of seconds until a token expires. It is short of the ten minutes allowed, for the same reason.
const LIFETIME_SECONDS: u64 = 480;

#[derive(Serialize)]
struct Claims<'a> {
    iss: &'a str,
    iat: u64,
    exp: u64,
}

pub(super) struct JwtSigner {
    app_id: String,
    key: EncodingKey,
}

impl JwtSigner {
    /// Returns `None` unless `pem` is a private RSA key, in PKCS#1 or PKCS#8 form.
    pub(super) fn new(app_id: &str, pem: &str) -> Option<Self> {
        let key = EncodingKey::from_rsa_pem(pem.as_bytes()).ok()?;
        let signer = Self { app_id: app_id.to_owned(), key };
        // The library accepts a public or a damaged key, and notices only when it signs.
        signer.sign()?;
        Some(signer)
    }

    pub(super) fn sign(&self) -> Option<String> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let claims = Claims { iss: &self.app_id, iat: now - BACKDATE_SECONDS, exp: now + LIFETIME_SECONDS };
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key).ok()
    }
}
