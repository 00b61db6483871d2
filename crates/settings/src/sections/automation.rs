//! The settings for working on pull requests and in chat.

use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::defaults::{nonzero_u16, nonzero_u32};
use crate::values::quantity::TimeSpan;
use crate::values::secret::Secret;
use crate::values::text::{from_str_by_variant_name, serde_as_text};
use crate::values::url::HttpUrl;

/// The `[gitlab]` and `[gitea]` sections, and the keys that `[github]` shares with them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Forge {
    /// The forge's address, with any sub-path. GitHub and GitLab default to their public sites.
    pub url: Option<HttpUrl>,
    /// The API token for pull requests and `history sync`. It is sent only to the forge's host.
    pub token: Option<Secret>,
    /// The secret that authenticates the forge's webhooks. Without one, they are refused.
    pub webhook_secret: Option<Secret>,
    /// The logins, separated by commas, of bots that the forge does not mark as such.
    pub bots: Option<String>,
}

/// The `[github]` section.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct GitHub {
    /// The keys that every forge has. They stand directly in the section, as in `github.token`.
    #[serde(flatten)]
    pub forge: Forge,
    /// The root of the REST API, if that is not where GitHub usually has it.
    pub api_url: Option<HttpUrl>,
    /// The id of a GitHub App, which takes the place of the token.
    pub app_id: Option<String>,
    /// The PEM file with that app's private key.
    pub app_key_file: Option<PathBuf>,
}

/// The `[webhooks]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Webhooks {
    /// The IP address and port that receive webhooks and the chat's slash command, in plain HTTP.
    pub listen: Option<SocketAddr>,
    /// Whether a draft pull request is reviewed without anyone asking.
    pub drafts: bool,
    /// The URL that is told of each new installation of the GitHub App.
    ///
    /// It is a secret, because the address of a chat's incoming webhook is also its key.
    pub installation_url: Option<Secret>,
    /// How long a push waits for another before a model reads it.
    pub quiet_period: TimeSpan,
}

impl Default for Webhooks {
    fn default() -> Self {
        Self { listen: None, drafts: false, installation_url: None, quiet_period: TimeSpan(Duration::from_secs(3)) }
    }
}

/// The `[pull_requests]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PullRequests {
    /// The least severity at which an open finding fails the commit status.
    pub commit_status: CommitStatus,
    /// Whether the thread of a mended finding is resolved, where the forge allows that.
    pub resolve_mended: bool,
    /// The most questions that are answered in one thread. With 0, none is.
    pub max_answers: u16,
}

impl Default for PullRequests {
    fn default() -> Self {
        Self { commit_status: CommitStatus::Off, resolve_mended: false, max_answers: 5 }
    }
}

/// Whether a pull request's head gets a commit status, and the least severity that fails it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum CommitStatus {
    Off,
    Critical,
    Warning,
    Info,
}

serde_as_text!(CommitStatus);
from_str_by_variant_name!(CommitStatus);

/// The `[rollout]` section.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rollout {
    /// The TOML file that gives sets of repositories their mode, their skips and their defaults.
    pub file: Option<PathBuf>,
}

/// The `[catch_up]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CatchUp {
    /// Whether the gateway looks for pull requests whose webhooks it has missed.
    pub enabled: bool,
    /// The time between two looks at a repository.
    pub interval: TimeSpan,
    /// A pull request that has been left alone for longer than this is not caught up on.
    pub max_age: TimeSpan,
    /// The addresses, separated by commas, of repositories to look at besides those that send webhooks.
    pub repos: Option<String>,
}

impl Default for CatchUp {
    fn default() -> Self {
        Self {
            enabled: true,
            interval: TimeSpan(Duration::from_mins(15)),
            max_age: TimeSpan(Duration::from_hours(7 * 24)),
            repos: None,
        }
    }
}

/// The `[jobs]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Jobs {
    /// The number of jobs that use the models at once on each gateway. As many quick jobs run beside them.
    pub concurrency: NonZeroU16,
    /// How long a job stays with a gateway that has died, before it passes to another.
    pub lease: TimeSpan,
    /// The number of times that a job is tried before it has failed.
    pub attempts: NonZeroU16,
    /// The pause after a job's first attempt. It doubles with each attempt, up to an hour.
    pub retry_delay: TimeSpan,
    /// How long a job that has ended is still listed, and its webhook recognised as a repeat.
    pub keep: TimeSpan,
    /// The number of waiting jobs at which webhooks are refused with status 503.
    pub max_waiting: NonZeroU32,
}

impl Default for Jobs {
    fn default() -> Self {
        Self {
            concurrency: nonzero_u16(4),
            lease: TimeSpan(Duration::from_secs(30)),
            attempts: nonzero_u16(5),
            retry_delay: TimeSpan(Duration::from_secs(30)),
            keep: TimeSpan(Duration::from_hours(7 * 24)),
            max_waiting: nonzero_u32(10_000),
        }
    }
}

/// The `[mattermost]` section.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Mattermost {
    /// The address of the Mattermost server.
    pub url: Option<HttpUrl>,
    /// The access token of the bot's account.
    pub token: Option<Secret>,
    /// The token that Mattermost sends with the slash command.
    pub command_token: Option<Secret>,
    /// The repositories that each channel may see, as `ID = github.com/acme/*, example.com/a/app`.
    ///
    /// Channels are separated by `;`, and the id `*` stands for every channel.
    pub channels: Option<String>,
    /// The repositories of which each channel's questions may read every file, written as `channels` is.
    ///
    /// Elsewhere a question reads only the pull request's changed files.
    pub ask_channels: Option<String>,
}
