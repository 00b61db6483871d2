//! Calling one forge's REST API, within its rate limits. Every address is built here, and none comes from an answer.

use std::sync::Arc;
use std::time::Duration;

use precedent_platform::http;
use precedent_platform::settings::HttpUrl;
use reqwest::header::ACCEPT;
use reqwest::{Client, Method, StatusCode};
use serde_json::Value;
use tokio::time::Instant;

use crate::answer::{Answer, Page};
use crate::app::App;

const JSON: &str = "application/json";
const MAX_PAGE_BYTES: usize = 128 << 20;
const MAX_FILE_BYTES: usize = 2 << 20;
/// A list that is longer than this never ends.
const MAX_PAGES: u32 = 100_000;
const TIME_FOR_ONE_REQUEST: Duration = Duration::from_mins(2);
/// Of one request, after outages and rate limits.
const MAX_RETRIES: u32 = 4;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address or the settings are at fault.
    #[error("{0}")]
    Usage(String),
    /// The forge did nothing, and would answer with this status again.
    #[error("{1}")]
    Refused(u16, String),
    /// A later try may work. What was to be created may exist all the same.
    #[error("{0}")]
    Failed(String),
}

#[derive(Clone)]
pub(crate) enum Credential {
    None,
    Token(String),
    App(Arc<App>),
}

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) client: Client,
    pub(crate) base: HttpUrl,
    /// The path from `base` to the API, and from there to the repository.
    pub(crate) prefix: &'static [&'static str],
    pub(crate) repo: Vec<String>,
    /// That of its settings, such as `github`.
    pub(crate) section: &'static str,
    pub(crate) credential: Credential,
    pub(crate) deadline: Instant,
}

pub(crate) type Query<'a> = &'a [(&'a str, &'a str)];

struct Call<'a> {
    method: Method,
    path: &'a [&'a str],
    query: Query<'a>,
    accept: &'a str,
    body: Option<&'a Value>,
    limit: usize,
    /// Whether sending it twice does no harm.
    is_repeatable: bool,
}

impl<'a> Call<'a> {
    fn get(path: &'a [&'a str], query: Query<'a>) -> Self {
        Self { method: Method::GET, path, query, accept: JSON, body: None, limit: MAX_PAGE_BYTES, is_repeatable: true }
    }
}

impl Api {
    /// The same API, outside any repository.
    pub(crate) fn top(&self) -> Self {
        Self { repo: Vec::new(), ..self.clone() }
    }

    /// None if there is no such thing.
    pub(crate) async fn object(&self, path: &[&str]) -> Result<Option<Value>, Error> {
        self.find(path, &[]).await
    }

    pub(crate) async fn find(&self, path: &[&str], query: Query<'_>) -> Result<Option<Value>, Error> {
        self.call(Call::get(path, query)).await?.map(|answer| self.json(&answer)).transpose()
    }

    /// None if it is missing or too large.
    pub(crate) async fn file(&self, path: &[&str], commit: &str, accept: &str) -> Result<Option<Vec<u8>>, Error> {
        let answer = self.call(Call { accept, limit: MAX_FILE_BYTES, ..Call::get(path, &[("ref", commit)]) }).await?;
        Ok(answer.and_then(|it| it.body))
    }

    pub(crate) async fn diff(&self, path: &[&str], accept: &str) -> Result<Vec<u8>, Error> {
        let answer = self.call(Call { accept, limit: precedent_diff::MAX_BYTES, ..Call::get(path, &[]) }).await?;
        answer.ok_or_else(|| self.missing())?.body.ok_or(Error::Usage(precedent_diff::Error::TooLarge.to_string()))
    }

    pub(crate) async fn page(&self, path: &[&str], query: Query<'_>) -> Result<Page, Error> {
        let answer = self.call(Call::get(path, query)).await?.ok_or_else(|| self.missing())?;
        // Gitea writes an empty list as null.
        let items: Option<_> = serde_json::from_value(self.json(&answer)?).map_err(|_| self.garbled())?;
        Ok(Page { items: items.unwrap_or_default(), headers: answer.headers })
    }

    /// What `keep` makes of each item of a list. `query` says how many a page has.
    pub(crate) async fn list<T>(&self, path: &[&str], query: Query<'_>, keep: fn(Value) -> T) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        for number in 1..=MAX_PAGES {
            let page = self.page(path, &[query, &[("page", &number.to_string())]].concat()).await?;
            let has_next = page.has_next(items.len());
            items.extend(page.items.into_iter().map(keep));
            if !has_next {
                return Ok(items);
            }
        }
        Err(self.garbled())
    }

    /// Sends it again only if the forge cannot have acted on it.
    pub(crate) async fn create(&self, path: &[&str], body: Value) -> Result<Value, Error> {
        self.write(Call { method: Method::POST, body: Some(&body), is_repeatable: false, ..Call::get(path, &[]) }).await
    }

    /// For a request that has the same effect however often it is sent.
    pub(crate) async fn send(&self, method: Method, path: &[&str], body: Option<Value>) -> Result<Value, Error> {
        self.write(Call { method, body: body.as_ref(), ..Call::get(path, &[]) }).await
    }

    async fn write(&self, call: Call<'_>) -> Result<Value, Error> {
        Ok(self.call(call).await?.ok_or_else(|| self.missing())?.json().unwrap_or_default())
    }

    async fn call(&self, call: Call<'_>) -> Result<Option<Answer>, Error> {
        for retry in 0.. {
            let token = match &self.credential {
                Credential::None => None,
                Credential::Token(token) => Some(token.clone()),
                Credential::App(app) => Some(app.token(self).await?),
            };
            let (answer, pause) = (self.attempt(&call, token.as_deref()).await, Duration::from_secs(1 << retry));
            let (cause, pause, is_safe) = match answer {
                Ok(answer) if answer.status.is_success() => return Ok(Some(answer)),
                Ok(answer) if answer.status == StatusCode::NOT_FOUND => return Ok(None),
                Ok(answer) => match (answer.rate_limit(pause * 60), &self.credential) {
                    (Some(pause), Credential::None) => {
                        (format!("is limiting requests without `{}.token`", self.section), pause, true)
                    }
                    (Some(pause), _) => ("is limiting this token's requests".to_owned(), pause, true),
                    (None, Credential::App(app)) if answer.status == StatusCode::UNAUTHORIZED && retry == 0 => {
                        app.forget_token(self);
                        continue;
                    }
                    _ if answer.status.is_server_error() => (format!("answered {}", answer.status), pause, false),
                    _ => return Err(self.refusal(&answer, &call)),
                },
                Err(error) => {
                    let (is_unsent, setting) = (error.is_connect(), format!("`{}.url`", self.section));
                    (format!("gave no answer: {}", http::explain(error, &setting)), pause, is_unsent)
                }
            };
            if retry == MAX_RETRIES || Instant::now() + pause >= self.deadline || !(is_safe || call.is_repeatable) {
                return Err(Error::Failed(format!("{} {cause}; try again in {} s", self.base, pause.as_secs())));
            }
            tracing::info!("{} {cause}. Waiting {} s.", self.base, pause.as_secs());
            tokio::time::sleep(pause).await;
        }
        unreachable!("the last retry returns")
    }

    async fn attempt(&self, call: &Call<'_>, token: Option<&str>) -> reqwest::Result<Answer> {
        let repo = self.repo.iter().map(String::as_str);
        let mut url = self.base.join(self.prefix.iter().copied().chain(repo).chain(call.path.iter().copied()));
        if !call.query.is_empty() {
            url.query_pairs_mut().extend_pairs(call.query);
        }
        let mut request =
            self.client.request(call.method.clone(), url).header(ACCEPT, call.accept).timeout(TIME_FOR_ONE_REQUEST);
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        if let Some(body) = call.body {
            request = request.json(body);
        }
        let (mut response, mut body) = (request.send().await?, Vec::new());
        while body.len() <= call.limit
            && let Some(chunk) = response.chunk().await?
        {
            body.extend(chunk);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        Ok(Answer { status, headers, body: (body.len() <= call.limit).then_some(body) })
    }

    fn json(&self, answer: &Answer) -> Result<Value, Error> {
        answer.json().ok_or_else(|| self.garbled())
    }

    pub(crate) fn missing(&self) -> Error {
        let advice = format!("check its name and, if it is private, {}", self.setting());
        Error::Refused(404, format!("{} does not show this repository; {advice}", self.base))
    }

    pub(crate) fn garbled(&self) -> Error {
        Error::Failed(format!("{} does not answer as this forge's API does; check `{}.url`", self.base, self.section))
    }

    fn setting(&self) -> String {
        match self.credential {
            Credential::App(_) => "the app's installation".to_owned(),
            _ => format!("`{}.token`", self.section),
        }
    }

    fn refusal(&self, answer: &Answer, call: &Call<'_>) -> Error {
        let advice = match answer.status.as_u16() {
            300..=399 => format!(
                "; redirects are not followed, so check `{}.url`, and whether the repository has moved",
                self.section
            ),
            401 | 403 if call.method == Method::GET => {
                format!("; {} must be able to read its own account, the code and the pull requests", self.setting())
            }
            401 | 403 => format!("; {} must be able to comment on pull requests", self.setting()),
            _ => String::new(),
        };
        let said = Some(answer.message()).filter(|it| !it.is_empty()).map(|it| format!(" ({it})")).unwrap_or_default();
        Error::Refused(answer.status.as_u16(), format!("{} answered {}{said}{advice}", self.base, answer.status))
    }
}
