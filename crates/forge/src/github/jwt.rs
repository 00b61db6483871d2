//! Signs the JSON Web Tokens with which a GitHub App proves who it is.

use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;

/// The number of seconds by which a token is backdated, in case GitHub's clock is behind ours.
const BACKDATE_SECONDS: u64 = 60;
/// The number of seconds until a token expires. It is short of the ten minutes allowed, for the same reason.
const LIFETIME_SECONDS: u64 = 480;

pub(super) struct JwtSigner {
    app_id: String,
    key: RsaKeyPair,
}

impl JwtSigner {
    /// Returns `None` unless `pem` is a private RSA key, in PKCS#1 or PKCS#8 form.
    pub(super) fn new(app_id: &str, pem: &str) -> Option<Self> {
        let key = match PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()? {
            PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok()?,
            PrivateKeyDer::Pkcs8(key) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok()?,
            _ => return None,
        };
        Some(Self { app_id: app_id.to_owned(), key })
    }

    pub(super) fn sign(&self) -> Option<String> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let header = json!({"alg": "RS256", "typ": "JWT"});
        let claims = json!({"iss": self.app_id, "iat": now - BACKDATE_SECONDS, "exp": now + LIFETIME_SECONDS});
        let message = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public().modulus_len()];
        self.key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature).ok()?;
        Some(format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}
