//! Reading from one forge's REST API, within its rate limits. Every address is built here, and none comes from an answer.

use std::time::{Duration, SystemTime};

use precedent_platform::http;
use precedent_platform::settings::{HttpUrl, Secret, Tls};
use precedent_text::{abbreviate, inline};
use reqwest::header::{ACCEPT, HeaderMap};
use reqwest::{Client, StatusCode};
use serde_json::Value;
use tokio::time::Instant;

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
    #[error("{0}")]
    Failed(String),
}

pub(crate) struct Api {
    client: Client,
    base: HttpUrl,
    /// The path from `base` to the repository.
    root: Vec<String>,
    /// That of its settings, such as `github`.
    section: &'static str,
    token: Option<Secret>,
    deadline: Instant,
}

pub(crate) struct Page {
    pub(crate) items: Vec<Value>,
    headers: HeaderMap,
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    /// None if it is too large.
    body: Option<Vec<u8>>,
}

pub(crate) type Query<'a> = &'a [(&'a str, &'a str)];

impl Api {
    pub(crate) fn new(
        section: &'static str,
        base: HttpUrl,
        root: Vec<String>,
        token: Option<Secret>,
        tls: &Tls,
        deadline: Instant,
    ) -> Result<Self, Error> {
        Ok(Self { client: http::client(&base, tls).map_err(Error::Usage)?, base, root, section, token, deadline })
    }

    /// None if there is no such thing.
    pub(crate) async fn object(&self, path: &[&str]) -> Result<Option<Value>, Error> {
        let answer = self.get(path, &[], "application/json", MAX_PAGE_BYTES).await?;
        answer.map(|answer| self.json(&answer)).transpose()
    }

    /// None if it is missing, binary or too large.
    pub(crate) async fn file(&self, path: &[&str], commit: &str, accept: &str) -> Result<Option<String>, Error> {
        let answer = self.get(path, &[("ref", commit)], accept, MAX_FILE_BYTES).await?;
        Ok(answer.and_then(|it| it.body).map(|it| precedent_text::decode(&it)).filter(|text| !text.contains('\0')))
    }

    pub(crate) async fn page(&self, path: &[&str], query: Query<'_>) -> Result<Page, Error> {
        let missing = || {
            let advice = format!("check its name and, if it is private, `{}.token`", self.section);
            Error::Failed(format!("{} does not show this repository; {advice}", self.base))
        };
        let answer = self.get(path, query, "application/json", MAX_PAGE_BYTES).await?.ok_or_else(missing)?;
        Ok(Page {
            items: serde_json::from_value(self.json(&answer)?).map_err(|_| self.garbled())?,
            headers: answer.headers,
        })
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

    async fn get(&self, path: &[&str], query: Query<'_>, accept: &str, limit: usize) -> Result<Option<Answer>, Error> {
        for retry in 0.. {
            let (answer, pause) = (self.send(path, query, accept, limit).await, Duration::from_secs(1 << retry));
            let (cause, pause) = match answer {
                Ok(answer) if answer.status.is_success() => return Ok(Some(answer)),
                Ok(answer) if answer.status == StatusCode::NOT_FOUND => return Ok(None),
                Ok(answer) => match answer.rate_limit(pause * 60) {
                    Some(pause) if self.token.is_some() => ("is limiting this token's requests".to_owned(), pause),
                    Some(pause) => (format!("is limiting requests without `{}.token`", self.section), pause),
                    None if answer.status.is_server_error() => (format!("answered {}", answer.status), pause),
                    None => return Err(self.refusal(&answer)),
                },
                Err(error) => {
                    (format!("gave no answer: {}", http::explain(error, &format!("`{}.url`", self.section))), pause)
                }
            };
            if retry == MAX_RETRIES || Instant::now() + pause >= self.deadline {
                return Err(Error::Failed(format!("{} {cause}; try again in {} s", self.base, pause.as_secs())));
            }
            tracing::info!("{} {cause}. Waiting {} s.", self.base, pause.as_secs());
            tokio::time::sleep(pause).await;
        }
        unreachable!("the last retry returns")
    }

    async fn send(&self, path: &[&str], query: Query<'_>, accept: &str, limit: usize) -> reqwest::Result<Answer> {
        let mut url = self.base.join(self.root.iter().map(String::as_str).chain(path.iter().copied()));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let mut request = self.client.get(url).header(ACCEPT, accept).timeout(TIME_FOR_ONE_REQUEST);
        if let Some(token) = &self.token {
            request = request.bearer_auth(token.expose());
        }
        let (mut response, mut body) = (request.send().await?, Vec::new());
        while body.len() <= limit
            && let Some(chunk) = response.chunk().await?
        {
            body.extend(chunk);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        Ok(Answer { status, headers, body: (body.len() <= limit).then_some(body) })
    }

    fn json(&self, answer: &Answer) -> Result<Value, Error> {
        answer.json().ok_or_else(|| self.garbled())
    }

    fn garbled(&self) -> Error {
        Error::Failed(format!("{} does not answer as this forge's API does; check `{}.url`", self.base, self.section))
    }

    fn refusal(&self, answer: &Answer) -> Error {
        let advice = match answer.status.is_redirection() {
            true => format!(
                "redirects are not followed, so check `{}.url`, and whether the repository has moved",
                self.section
            ),
            false => format!("`{}.token` must be able to read its code and its pull requests", self.section),
        };
        let said = Some(answer.message()).filter(|it| !it.is_empty()).map(|it| format!(" ({it})")).unwrap_or_default();
        Error::Failed(format!("{} answered {}{said}; {advice}", self.base, answer.status))
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

impl Page {
    /// The number of the page that the `Link` header has under this relation.
    pub(crate) fn linked(&self, relation: &str) -> Option<u64> {
        let link = header(&self.headers, "link")?.split(',').find(|it| it.contains(&format!("rel=\"{relation}\"")))?;
        link.split(['?', '&', '>']).find_map(|pair| pair.strip_prefix("page="))?.parse().ok()
    }

    /// Gitea filters some lists after it has paged them, and gives only their total, so a short page proves nothing.
    fn has_next(&self, before: usize) -> bool {
        let total = header(&self.headers, "x-total-count").and_then(|it| it.parse::<usize>().ok());
        self.linked("next").is_some()
            || header(&self.headers, "x-next-page").is_some_and(|next| !next.is_empty())
            || total.is_some_and(|total| !self.items.is_empty() && before + self.items.len() < total)
    }
}

impl Answer {
    fn json(&self) -> Option<Value> {
        serde_json::from_slice(self.body.as_ref()?).ok()
    }

    fn message(&self) -> String {
        inline(&abbreviate(self.json().unwrap_or_default()["message"].as_str().unwrap_or_default(), 200))
    }

    /// How long to wait, if this is a rate limit.
    fn rate_limit(&self, unless_told: Duration) -> Option<Duration> {
        let seconds = |name| header(&self.headers, name)?.parse::<u32>().ok().map(|it| Duration::from_secs(it.into()));
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let is_spent = header(&self.headers, "x-ratelimit-remaining") == Some("0");
        let reset = seconds("x-ratelimit-reset")
            .filter(|_| is_spent)
            .or_else(|| seconds("ratelimit-reset").filter(|_| self.status == 429));
        let told = seconds("retry-after").or(reset.map(|reset| reset.saturating_sub(now) + Duration::from_secs(1)));
        match self.status {
            StatusCode::TOO_MANY_REQUESTS => told.or(Some(unless_told)),
            StatusCode::FORBIDDEN => {
                told.or(self.message().to_lowercase().contains("rate limit").then_some(unless_told))
            }
            _ => None,
        }
    }
}
