//! The settings for working on pull requests and in chat.

use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{HttpUrl, Secret, Span, positive};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Forge {
    pub url: Option<HttpUrl>,
    pub token: Option<Secret>,
    pub webhook_secret: Option<Secret>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct GitHub {
    #[serde(flatten)]
    pub forge: Forge,
    pub app_id: Option<String>,
    pub app_key_file: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Webhooks {
    pub listen: Option<SocketAddr>,
    pub drafts: bool,
    /// The address of a chat's incoming webhook is its key.
    pub installation_url: Option<Secret>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Jobs {
    pub concurrency: NonZeroU16,
    pub lease: Span,
    pub attempts: NonZeroU16,
    pub retry_delay: Span,
    pub keep: Span,
    pub max_waiting: NonZeroU32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Mattermost {
    pub url: Option<HttpUrl>,
    pub token: Option<Secret>,
    pub command_token: Option<Secret>,
    pub channels: Option<String>,
}

impl Default for Jobs {
    fn default() -> Self {
        Self {
            concurrency: positive(4),
            lease: Span(Duration::from_secs(30)),
            attempts: positive(5),
            retry_delay: Span(Duration::from_secs(30)),
            keep: Span(Duration::from_hours(7 * 24)),
            max_waiting: positive(10_000).into(),
        }
    }
}
