//! Acting as a GitHub App, with a short-lived token for each repository.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures::future::BoxFuture;
use reqwest::Method;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use crate::api::{Api, Credential, Error};
use crate::row::text;

/// A token lasts an hour.
const RENEW_AFTER: Duration = Duration::from_mins(50);

pub(crate) struct App {
    id: String,
    key: RsaKeyPair,
    /// By the repository's path in the API, with the time of issue.
    tokens: Mutex<HashMap<Vec<String>, (String, Instant)>>,
}

impl App {
    pub(crate) fn new(id: &str, key_file: &Path) -> Result<Self, Error> {
        let bad =
            |cause: &str| Error::Usage(format!("cannot use `github.app_key_file`, {}: {cause}", key_file.display()));
        let pem = precedent_text::decode(&std::fs::read(key_file).map_err(|error| bad(&error.to_string()))?);
        let key = match PrivateKeyDer::from_pem_slice(pem.as_bytes()) {
            Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
            Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
            _ => None,
        };
        let key = key.ok_or_else(|| bad("it must be the app's private RSA key, as PEM"))?;
        Ok(Self { id: id.to_owned(), key, tokens: Mutex::default() })
    }

    /// Calls `api` as the app itself, which can do no more than name itself and ask for tokens.
    pub(crate) async fn call(
        &self,
        api: &Api,
        method: Method,
        path: &[&str],
        body: Option<Value>,
    ) -> Result<Value, Error> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        // Backdated, and short of the ten minutes that are allowed, for a clock that is off.
        let parts = [json!({"alg": "RS256", "typ": "JWT"}), json!({"iss": self.id, "iat": now - 60, "exp": now + 480})];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public().modulus_len()];
        let signing = self.key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature);
        signing.map_err(|_| Error::Usage("cannot sign with `github.app_key_file`".to_owned()))?;
        let credential = Credential::Token(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)));
        Api { credential, ..api.clone() }.send(method, path, body).await.map_err(|error| match error {
            Error::Refused(401, _) => {
                Error::Refused(401, format!("{} does not accept `github.app_id` and `github.app_key_file`", api.base))
            }
            Error::Refused(404, _) => Error::Refused(404, "the GitHub App is not installed on this repository".into()),
            other => other,
        })
    }

    /// One that reaches only the repository of `api`.
    pub(crate) fn token<'a>(&'a self, api: &'a Api) -> BoxFuture<'a, Result<String, Error>> {
        Box::pin(async move {
            if let Some((token, _)) = self.tokens().get(&api.repo).filter(|(_, at)| at.elapsed() < RENEW_AFTER) {
                return Ok(token.clone());
            }
            let installation = text(&self.call(api, Method::GET, &["installation"], None).await?["id"]);
            let (path, scope) = (["app", "installations", &installation, "access_tokens"], [api.repo.last()]);
            let issued = self.call(&api.top(), Method::POST, &path, Some(json!({"repositories": scope}))).await?;
            let (token, mut tokens) = (text(&issued["token"]), self.tokens());
            tokens.retain(|_, (_, at)| at.elapsed() < RENEW_AFTER);
            tokens.insert(api.repo.clone(), (token.clone(), Instant::now()));
            Ok(token)
        })
    }

    pub(crate) fn forget_token(&self, api: &Api) {
        self.tokens().remove(&api.repo);
    }

    fn tokens(&self) -> MutexGuard<'_, HashMap<Vec<String>, (String, Instant)>> {
        self.tokens.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
