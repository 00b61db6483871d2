//! The REST client that every forge shares.
//!
//! Every address is built here from the configured URL. None is taken from an answer, not even that of the next page.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use precedent_settings::HttpUrl;
use reqwest::header::ACCEPT;
use reqwest::{Client, Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use super::response::{Page, Response};
use super::retry::{Attempt, AttemptError, RetryPolicy};
use crate::error::Error;
use crate::json::{self, JsonError};
use crate::kind::ForgeKind;
use crate::listed_repo::ListedRepo;
use crate::setup::Needs;

const MAX_JSON_BYTES: usize = 128 << 20;
/// The size of the largest file of a repository that is fetched.
const MAX_FETCHED_FILE_BYTES: usize = 2 << 20;
/// The number of pages after which a list is taken to be endless.
const MAX_PAGES: u32 = 100_000;
const REQUEST_TIMEOUT: Duration = Duration::from_mins(2);

#[derive(Clone)]
pub(crate) enum Credential {
    Anonymous,
    Token(String),
    App(Arc<dyn App>),
}

/// An app that is installed on a forge, and is issued short-lived tokens.
#[async_trait]
pub(crate) trait App: Send + Sync {
    /// Returns the login under which the app's comments appear.
    async fn login(&self, api: &Api) -> Result<String, Error>;

    /// Returns a phrase for each permission or event that the app lacks.
    async fn missing_permissions(&self, api: &Api, needs: Needs) -> Result<Vec<String>, Error>;

    /// Returns a token that reaches only the repository of `api`.
    async fn token(&self, api: &Api) -> Result<String, Error>;

    /// Lists the owner's repositories on which the app is installed. `api` is the root of the API.
    async fn repos_of(&self, api: &Api, owner: &str) -> Result<Vec<ListedRepo>, Error>;

    /// Drops the cached token for the repository of `api`.
    fn forget_token(&self, api: &Api);
}

/// One forge's REST API. The paths that its methods take are relative to one repository.
#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) kind: ForgeKind,
    pub(crate) client: Client,
    pub(crate) base: HttpUrl,
    /// The path from `base` to the root of the API.
    pub(crate) prefix: &'static [&'static str],
    /// The path from the root of the API to the repository.
    pub(crate) repo: Vec<String>,
    pub(crate) credential: Credential,
    /// The time past which no retry is waited for.
    pub(crate) deadline: Instant,
}

pub(crate) type Query<'a> = &'a [(&'a str, &'a str)];

struct Request<'a> {
    method: Method,
    path: &'a [&'a str],
    query: Query<'a>,
    accept: &'a str,
    body: Option<Value>,
    max_response_bytes: usize,
    /// Whether sending the request twice does no harm.
    is_idempotent: bool,
}

impl<'a> Request<'a> {
    fn new(method: Method, path: &'a [&'a str]) -> Self {
        let accept = "application/json";
        Self { method, path, query: &[], accept, body: None, max_response_bytes: MAX_JSON_BYTES, is_idempotent: true }
    }
}

impl Api {
    /// Returns the same API, with paths relative to its root instead of the repository.
    pub(crate) fn root(&self) -> Self {
        Self { repo: Vec::new(), ..self.clone() }
    }

    /// Fetches one JSON document. Returns `None` if the forge answers 404.
    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &[&str], query: Query<'_>) -> Result<Option<T>, Error> {
        let response = self.execute(Request { query, ..Request::new(Method::GET, path) }).await?;
        response.map(|response| self.parse(&response)).transpose()
    }

    /// Does as [`Self::get`] for something that the caller can do without, so that a refusal is `None` too.
    pub(crate) async fn get_if_allowed<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: Query<'_>,
    ) -> Result<Option<T>, Error> {
        match self.get(path, query).await {
            Err(Error::Refused(..)) => Ok(None),
            answer => answer,
        }
    }

    /// Fetches a file at a commit. Returns `None` if the file is missing or too large.
    pub(crate) async fn get_file(&self, path: &[&str], commit: &str, accept: &str) -> Result<Option<Vec<u8>>, Error> {
        let query = &[("ref", commit)];
        let max_response_bytes = MAX_FETCHED_FILE_BYTES;
        let request = Request { query, accept, max_response_bytes, ..Request::new(Method::GET, path) };
        Ok(self.execute(request).await?.and_then(|response| response.body))
    }

    pub(crate) async fn get_diff(&self, path: &[&str], accept: &str) -> Result<Vec<u8>, Error> {
        let max_response_bytes = precedent_diff::MAX_BYTES;
        let request = Request { accept, max_response_bytes, ..Request::new(Method::GET, path) };
        let response = self.execute_or_not_found(request).await?;
        response.body.ok_or_else(|| Error::Usage(precedent_diff::Error::TooLarge.to_string()))
    }

    /// Fetches one page of a list, or a list that has no pages.
    pub(crate) async fn get_page<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: Query<'_>,
    ) -> Result<Page<T>, Error> {
        let response = self.execute_or_not_found(Request { query, ..Request::new(Method::GET, path) }).await?;
        // Gitea writes an empty list as null.
        let items: Option<Vec<T>> = self.parse(&response)?;
        Ok(Page { items: items.unwrap_or_default(), headers: response.headers })
    }

    /// Fetches every page of a list. `query` should set the size of a page.
    pub(crate) async fn get_all<T: DeserializeOwned>(&self, path: &[&str], query: Query<'_>) -> Result<Vec<T>, Error> {
        self.get_at_least(path, query, 0).await
    }

    /// Does as [`Self::get_all`], and goes on to `expected` items even if the forge names no further page.
    pub(crate) async fn get_at_least<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: Query<'_>,
        expected: usize,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        for number in 1..=MAX_PAGES {
            let page = self.get_page(path, &[query, &[("page", &number.to_string())]].concat()).await?;
            let falls_short = !page.items.is_empty() && items.len() + page.items.len() < expected;
            let has_next = page.has_next(items.len()) || falls_short;
            items.extend(page.items);
            if !has_next {
                return Ok(items);
            }
        }
        Err(self.unexpected_answer(None))
    }

    /// Sends a POST that creates something. It is sent again only if the forge cannot have acted on it.
    pub(crate) async fn create(&self, path: &[&str], body: Value) -> Result<Response, Error> {
        let request = Request { body: Some(body), is_idempotent: false, ..Request::new(Method::POST, path) };
        self.execute_or_not_found(request).await
    }

    /// Sends a request that has the same effect however often it is sent.
    pub(crate) async fn send(&self, method: Method, path: &[&str], body: Option<Value>) -> Result<Response, Error> {
        self.execute_or_not_found(Request { body, ..Request::new(method, path) }).await
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self, response: &Response) -> Result<T, Error> {
        json::parse(response.body.as_deref().unwrap_or_default()).map_err(|error| self.invalid_json(error))
    }

    async fn execute_or_not_found(&self, request: Request<'_>) -> Result<Response, Error> {
        self.execute(request).await?.ok_or_else(|| self.not_found())
    }

    /// Sends a request, with retries. Returns `None` if the forge answers 404.
    async fn execute(&self, request: Request<'_>) -> Result<Option<Response>, Error> {
        let policy = RetryPolicy { url: &self.base, deadline: self.deadline, is_idempotent: request.is_idempotent };
        policy.run(|attempt| self.try_once(&request, attempt)).await
    }

    async fn try_once(&self, request: &Request<'_>, attempt: Attempt) -> Result<Option<Response>, AttemptError> {
        let token = self.bearer_token().await.map_err(AttemptError::Permanent)?;
        match self.round_trip(request, token).await {
            Ok(response) if response.status.is_success() => Ok(Some(response)),
            Ok(response) if response.status == StatusCode::NOT_FOUND => Ok(None),
            Ok(response) => Err(self.classify_failure(request, &response, attempt)),
            Err(error) => {
                let may_have_acted = !error.is_connect();
                let explanation = precedent_http::explain(error, &self.setting("url"));
                let cause = format!("gave no answer: {explanation}");
                Err(AttemptError::Transient { cause, wait: attempt.outage_wait(), may_have_acted })
            }
        }
    }

    pub(crate) async fn bearer_token(&self) -> Result<Option<String>, Error> {
        match &self.credential {
            Credential::Anonymous => Ok(None),
            Credential::Token(token) => Ok(Some(token.clone())),
            Credential::App(app) => app.token(self).await.map(Some),
        }
    }

    async fn round_trip(&self, request: &Request<'_>, token: Option<String>) -> reqwest::Result<Response> {
        let repo = self.repo.iter().map(String::as_str);
        let segments = self.prefix.iter().copied().chain(repo).chain(request.path.iter().copied());
        let mut url = self.base.join(segments);
        if !request.query.is_empty() {
            url.query_pairs_mut().extend_pairs(request.query);
        }

        let mut builder = self.client.request(request.method.clone(), url);
        builder = builder.header(ACCEPT, request.accept).timeout(REQUEST_TIMEOUT);
        if let Some(token) = token {
            builder = builder.bearer_auth(token);
        }
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }

        let mut response = builder.send().await?;
        let body = precedent_http::read_body(&mut response, request.max_response_bytes).await?;
        Ok(Response { status: response.status(), headers: response.headers().clone(), body })
    }

    fn classify_failure(&self, request: &Request<'_>, response: &Response, attempt: Attempt) -> AttemptError {
        if let Some(wait) = response.rate_limit_wait(attempt.default_rate_limit_wait()) {
            let cause = match self.credential {
                Credential::Anonymous => format!("is limiting requests without {}", self.setting("token")),
                _ => "is limiting this token's requests".to_owned(),
            };
            return AttemptError::Transient { cause, wait, may_have_acted: false };
        }
        if let Credential::App(app) = &self.credential
            && response.status == StatusCode::UNAUTHORIZED
            && attempt.is_first()
        {
            app.forget_token(self);
            return AttemptError::TokenExpired;
        }
        if response.status.is_server_error() {
            let cause = format!("answered {}", response.status);
            return AttemptError::Transient { cause, wait: attempt.outage_wait(), may_have_acted: true };
        }
        AttemptError::Permanent(self.refused(request, response))
    }

    fn refused(&self, request: &Request<'_>, response: &Response) -> Error {
        let status = response.status;
        let credential = self.credential_name();
        let advice = match status.as_u16() {
            300..=399 => {
                let url = self.setting("url");
                format!("; redirects are not followed, so check {url}, and whether the repository has moved")
            }
            401 | 403 if matches!(request.path.first(), Some(&("orgs" | "groups"))) => {
                format!("; {credential} must be able to read the organisation or group")
            }
            401 | 403 if request.method == Method::GET => {
                format!("; {credential} must be able to read its own account, the code and the pull requests")
            }
            401 | 403 if request.path.first() == Some(&"statuses") => {
                format!("; {credential} must be able to set commit statuses")
            }
            401 | 403 => format!("; {credential} must be able to comment on pull requests"),
            _ => String::new(),
        };
        let message = response.error_message();
        let detail = if message.is_empty() { message } else { format!(" ({message})") };
        Error::Refused(status.as_u16(), format!("{} answered {status}{detail}{advice}", self.base))
    }

    /// Returns the error for a 404 where something had to exist. A forge also hides a private repository that way.
    pub(crate) fn not_found(&self) -> Error {
        let advice = format!("check its name and, if it is private, {}", self.credential_name());
        Error::Refused(404, format!("{} does not show this repository; {advice}", self.base))
    }

    /// Returns the error for an answer that does not fit its struct. It names the field, if one is at fault.
    pub(crate) fn invalid_json(&self, error: JsonError) -> Error {
        let names_field = matches!(error, JsonError::MissingField(_) | JsonError::InvalidField(_));
        self.unexpected_answer(names_field.then_some(error))
    }

    pub(crate) fn unexpected_answer(&self, cause: Option<JsonError>) -> Error {
        let detail = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
        let url = self.setting("url");
        Error::Failed(format!("{} does not answer as this forge's API does{detail}; check {url}", self.base))
    }

    pub(crate) fn credential_name(&self) -> String {
        match self.credential {
            Credential::App(_) => "the app's installation".to_owned(),
            _ => self.setting("token"),
        }
    }

    /// Returns the quoted name of one of this forge's settings.
    fn setting(&self, key: &str) -> String {
        format!("`{}.{key}`", self.kind.name())
    }
}
