//! What a forge's answer says about paging and rate limits.

use std::time::{Duration, SystemTime};

use precedent_text::{abbreviate, inline};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

pub(crate) struct Page {
    pub(crate) items: Vec<Value>,
    pub(crate) headers: HeaderMap,
}

pub(crate) struct Answer {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    /// None if it is too large.
    pub(crate) body: Option<Vec<u8>>,
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

impl Page {
    /// The number of the page that the `Link` header has under this relation.
    pub(crate) fn linked(&self, relation: &str) -> Option<u64> {
        let link = header(&self.headers, "link")?.split(',').find(|it| it.contains(&format!("rel=\"{relation}\"")))?;
        link.split(['?', '&', '>']).find_map(|pair| pair.strip_prefix("page="))?.parse().ok()
    }

    /// Gitea filters some lists after it has paged them, and gives only their total, so a short page proves nothing.
    pub(crate) fn has_next(&self, before: usize) -> bool {
        let total = header(&self.headers, "x-total-count").and_then(|it| it.parse::<usize>().ok());
        self.linked("next").is_some()
            || header(&self.headers, "x-next-page").is_some_and(|next| !next.is_empty())
            || total.is_some_and(|total| !self.items.is_empty() && before + self.items.len() < total)
    }
}

impl Answer {
    pub(crate) fn json(&self) -> Option<Value> {
        serde_json::from_slice(self.body.as_ref()?).ok()
    }

    pub(crate) fn message(&self) -> String {
        inline(&abbreviate(self.json().unwrap_or_default()["message"].as_str().unwrap_or_default(), 200))
    }

    /// How long to wait, if this is a rate limit.
    pub(crate) fn rate_limit(&self, unless_told: Duration) -> Option<Duration> {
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
