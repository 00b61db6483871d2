//! Acts as a GitHub App, with a short-lived token for each repository.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use precedent_settings::Settings;
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::client::FULL_PAGES;
use super::jwt::JwtSigner;
use super::payloads::{AppInfo, InstallationToken, InstalledRepos};
use super::setup::missing_from_app;
use crate::api::{Api, App, Credential};
use crate::error::Error;
use crate::github_like::payloads::Identified;
use crate::listed_repo::ListedRepo;
use crate::setup::Needs;

/// The age at which a token is replaced. GitHub accepts one for an hour.
const RENEW_AFTER: Duration = Duration::from_mins(50);

/// Loads the app that the settings name, if they name one. A key that cannot sign is refused here, at the start.
pub(super) fn load(settings: &Settings) -> Result<Option<Arc<dyn App>>, Error> {
    match (&settings.github.app_id, &settings.github.app_key_file) {
        (Some(id), Some(key_file)) => Ok(Some(Arc::new(GitHubApp::new(id, key_file)?))),
        (None, None) => Ok(None),
        _ => Err(Error::Usage("a GitHub App needs both `github.app_id` and `github.app_key_file`".into())),
    }
}

struct GitHubApp {
    signer: JwtSigner,
    /// The cached tokens, by their repository's path in the API.
    tokens: Mutex<HashMap<Vec<String>, CachedToken>>,
}

struct CachedToken {
    token: String,
    issued_at: Instant,
}

impl CachedToken {
    fn is_fresh(&self) -> bool {
        self.issued_at.elapsed() < RENEW_AFTER
    }
}

impl GitHubApp {
    fn new(id: &str, key_file: &Path) -> Result<Self, Error> {
        let unusable =
            |cause: &str| Error::Usage(format!("cannot use `github.app_key_file`, {}: {cause}", key_file.display()));
        let bytes = std::fs::read(key_file).map_err(|error| unusable(&error.to_string()))?;
        // People paste the key into an editor, which may save it with a byte-order mark.
        let pem = precedent_text::decode_text(&bytes).text;
        let signer =
            JwtSigner::new(id, &pem).ok_or_else(|| unusable("it must be the app's private RSA key, as PEM"))?;
        Ok(Self { signer, tokens: Mutex::default() })
    }

    /// Calls `api` as the app itself, which can do no more than name itself and ask for tokens.
    async fn call<T: DeserializeOwned>(
        &self,
        api: &Api,
        method: Method,
        path: &[&str],
        body: Option<Value>,
    ) -> Result<T, Error> {
        let jwt = self.signer.sign().ok_or_else(|| Error::Usage("cannot sign with `github.app_key_file`".into()))?;
        let api = Api { credential: Credential::Token(jwt), ..api.clone() };
        match api.send(method, path, body).await {
            Ok(response) => api.parse(&response),
            Err(Error::Refused(401, _)) => {
                let message = format!("{} does not accept `github.app_id` and `github.app_key_file`", api.base);
                Err(Error::Refused(401, message))
            }
            Err(Error::Refused(404, _)) => {
                Err(Error::Refused(404, "the GitHub App is not installed on this repository".into()))
            }
            Err(error) => Err(error),
        }
    }

    async fn request_token(&self, api: &Api) -> Result<String, Error> {
        let installation: Identified = self.call(api, Method::GET, &["installation"], None).await?;
        self.issue_token(api, installation, json!({"repositories": [api.repo.last()]})).await
    }

    async fn issue_token(&self, api: &Api, installation: Identified, scope: Value) -> Result<String, Error> {
        let path = ["app", "installations", &installation.id.to_string(), "access_tokens"];
        let issued: InstallationToken = self.call(&api.root(), Method::POST, &path, Some(scope)).await?;
        Ok(issued.token)
    }

    async fn installation_of(&self, api: &Api, owner: &str) -> Result<Identified, Error> {
        for collection in ["orgs", "users"] {
            match self.call(api, Method::GET, &[collection, owner, "installation"], None).await {
                Err(Error::Refused(404, _)) => {}
                outcome => return outcome,
            }
        }
        Err(Error::Refused(404, format!("the GitHub App is not installed for {owner}")))
    }
}

#[async_trait]
impl App for GitHubApp {
    async fn login(&self, api: &Api) -> Result<String, Error> {
        let app: AppInfo = self.call(&api.root(), Method::GET, &["app"], None).await?;
        Ok(format!("{}[bot]", app.slug))
    }

    async fn missing_permissions(&self, api: &Api, needs: Needs) -> Result<Vec<String>, Error> {
        let app: AppInfo = self.call(&api.root(), Method::GET, &["app"], None).await?;
        Ok(missing_from_app(&app, needs))
    }

    async fn token(&self, api: &Api) -> Result<String, Error> {
        if let Some(cached) = self.tokens.lock().get(&api.repo).filter(|cached| cached.is_fresh()) {
            return Ok(cached.token.clone());
        }
        let token = self.request_token(api).await?;
        let mut tokens = self.tokens.lock();
        tokens.retain(|_, cached| cached.is_fresh());
        tokens.insert(api.repo.clone(), CachedToken { token: token.clone(), issued_at: Instant::now() });
        Ok(token)
    }

    async fn repos_of(&self, api: &Api, owner: &str) -> Result<Vec<ListedRepo>, Error> {
        let installation = self.installation_of(api, owner).await?;
        let token = self.issue_token(api, installation, json!({"permissions": {"metadata": "read"}})).await?;
        let api = Api { credential: Credential::Token(token), ..api.clone() };
        let mut repos = Vec::new();
        for number in 1_u32.. {
            let query = [FULL_PAGES, ("page", &number.to_string())];
            let page: InstalledRepos = api.get(&["installation", "repositories"], &query).await?.unwrap_or_default();
            let is_last = page.repositories.is_empty() || repos.len() + page.repositories.len() >= page.total_count;
            repos.extend(page.repositories);
            if is_last {
                break;
            }
        }
        Ok(repos)
    }

    fn forget_token(&self, api: &Api) {
        self.tokens.lock().remove(&api.repo);
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
    use ring::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};

    use super::*;
    use crate::kind::ForgeKind;
    use crate::test_support::StandIn;

    /// The length of what PKCS#8 puts before a 2048-bit key in PKCS#1 form.
    const PKCS8_HEADER_BYTES: usize = 26;

    /// Returns a key that was made for these tests and opens nothing, in PKCS#8 form.
    fn pkcs8_key() -> Vec<u8> {
        let text: String = include_str!("../../testdata/throwaway-rsa-key.base64").split_whitespace().collect();
        BASE64_STANDARD.decode(text).unwrap()
    }

    fn public_key() -> Vec<u8> {
        RsaKeyPair::from_pkcs8(&pkcs8_key()).unwrap().public_key().as_ref().to_vec()
    }

    fn pem(label: &str, der: &[u8]) -> String {
        let lines: Vec<_> = der.chunks(48).map(|chunk| BASE64_STANDARD.encode(chunk)).collect();
        format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
    }

    fn load_key(content: &[u8]) -> Result<GitHubApp, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        GitHubApp::new("4711", file.path())
    }

    fn assert_signs(content: &[u8]) {
        let jwt = load_key(content).unwrap().signer.sign().unwrap();
        let (message, signature) = jwt.rsplit_once('.').unwrap();
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap();
        let verifier = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key());
        assert!(verifier.verify(message.as_bytes(), &signature).is_ok());

        let (header, claims) = message.split_once('.').unwrap();
        let decode = |part| serde_json::from_slice::<Value>(&BASE64_URL_SAFE_NO_PAD.decode(part).unwrap()).unwrap();
        assert_eq!(decode(header), json!({"alg": "RS256", "typ": "JWT"}));
        let claims = decode(claims);
        assert_eq!(claims["iss"], "4711");
        assert_eq!(claims["exp"].as_u64().unwrap() - claims["iat"].as_u64().unwrap(), 540);
    }

    #[test]
    fn both_forms_of_key_sign_however_they_are_saved() {
        let key = pkcs8_key();
        for text in [pem("PRIVATE KEY", &key), pem("RSA PRIVATE KEY", &key[PKCS8_HEADER_BYTES..])] {
            assert_signs(text.as_bytes());
            assert_signs(text.replace('\n', "\r\n").as_bytes());
            let with_mark = format!("\u{feff}{text}");
            assert_signs(with_mark.as_bytes());
            assert_signs(&Vec::from_iter(with_mark.encode_utf16().flat_map(u16::to_le_bytes)));
        }
    }

    #[tokio::test]
    async fn an_owners_repositories_are_listed_with_a_token_that_reads_no_code() {
        let answers = vec![
            ("/users/solo/installation", json!({"id": 5})),
            ("/app/installations/5/access_tokens", json!({"token": "t"})),
            ("/installation/repositories", json!({"total_count": 2, "repositories": [{"full_name": "solo/a"}]})),
        ];
        let forge = StandIn::start(ForgeKind::GitHub, answers).await;
        let app = load_key(pem("PRIVATE KEY", &pkcs8_key()).as_bytes()).unwrap();
        assert_eq!(app.repos_of(&forge.project.api.root(), "solo").await.unwrap().len(), 2, "each page has one");
        assert_eq!(forge.last_posted(), json!({"permissions": {"metadata": "read"}}));
    }

    #[test]
    fn a_key_that_cannot_sign_is_refused_when_it_is_loaded() {
        for text in [
            String::new(),
            "not a key".to_owned(),
            pem("RSA PUBLIC KEY", &public_key()),
            pem("RSA PRIVATE KEY", &public_key()),
            pem("PRIVATE KEY", &pkcs8_key()[..600]),
        ] {
            let error = load_key(text.as_bytes()).err().unwrap().to_string();
            assert!(error.ends_with("it must be the app's private RSA key, as PEM"), "{error}");
        }
    }
}
