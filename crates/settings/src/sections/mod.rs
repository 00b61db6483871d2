//! The settings as a whole, and a module for each group of sections.

pub(crate) mod automation;
pub(crate) mod models;
pub(crate) mod review;
pub(crate) mod serving;
pub(crate) mod telemetry;
pub(crate) mod tls;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::automation::{CatchUp, Forge, GitHub, Jobs, Mattermost, PullRequests, Rollout, Webhooks};
use self::models::{Decoder, Embedding, Judge, Models, Refinement};
use self::review::{Cache, Context, History, Review};
use self::serving::{Auth, Gateway, GitCache, Qdrant, Search, Serve, Services, Store};
use self::telemetry::{Log, Metrics, Traces};
use self::tls::Tls;
use crate::defaults::GENERATION_PORT;
use crate::error::Error;
use crate::folders::resolve_folder;
use crate::values::secret::Secret;
use crate::values::url::ServiceUrl;

/// Every setting. The path to a field is the setting's key, so `settings.review.timeout` is `review.timeout`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    /// The name of the profile that chooses each role's model. Unset, it is `gpu` with a usable GPU, else `cpu`.
    pub profile: Option<String>,
    /// The gateway that client commands call. Without one, they start the services in their own process.
    pub server: Option<ServiceUrl>,
    /// The bearer token that client commands send to `server`.
    pub token: Option<Secret>,
    /// The data folder as it was written. [`Settings::data_dir`] resolves it.
    data_dir: Option<PathBuf>,
    /// What is logged, and in which format.
    pub log: Log,
    /// Where metrics are served.
    pub metrics: Metrics,
    /// Where traces are sent.
    pub traces: Traces,
    /// How a service shuts down.
    pub serve: Serve,
    /// Who may call the services.
    pub auth: Auth,
    /// The certificates that services and clients use.
    pub tls: Tls,
    /// Where a gateway finds the other services.
    pub services: Services,
    /// The gateway's address and capacity.
    pub gateway: Gateway,
    /// The gateway's SQL database.
    pub store: Store,
    /// The gateway's copies of the repositories whose pull requests it reviews.
    pub git_cache: GitCache,
    /// The method and the limits of one review.
    pub review: Review,
    /// What the model is shown besides a hunk.
    pub context: Context,
    /// The cache of the models' answers.
    pub cache: Cache,
    /// How past comments and feedback bear on a review.
    pub history: History,
    /// The address and credentials of GitHub.
    pub github: GitHub,
    /// The address and credentials of GitLab.
    pub gitlab: Forge,
    /// The address and credentials of Gitea.
    pub gitea: Forge,
    /// How the forges' webhooks are received.
    pub webhooks: Webhooks,
    /// What is done on a pull request besides its review.
    pub pull_requests: PullRequests,
    /// What differs from one set of repositories to another.
    pub rollout: Rollout,
    /// How missed webhooks are made up for.
    pub catch_up: CatchUp,
    /// The queue of background jobs.
    pub jobs: Jobs,
    /// The chat bot's server and credentials.
    pub mattermost: Mattermost,
    /// The model that grades reviews in a backtest.
    pub judge: Judge,
    /// Where built-in models come from, and where they run.
    pub models: Models,
    /// The role that turns texts into vectors.
    pub embedding: Embedding,
    /// The role that finds similar vectors.
    pub search: Search,
    /// The Qdrant server behind the search role.
    pub qdrant: Qdrant,
    /// The role that writes findings and summaries.
    pub generation: Decoder<GENERATION_PORT>,
    /// The role that rewrites code to address a finding.
    pub refinement: Refinement,
    /// The problems that did not stop the settings from loading. This field is not a setting.
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
}

impl Settings {
    /// Returns the folder for the SQLite store and the embedded index.
    pub fn data_dir(&self) -> Result<PathBuf, Error> {
        resolve_folder(self.data_dir.as_deref(), "data_dir", |user| user.data_dir().to_owned())
    }

    /// Logs the problems that were met while the settings were loaded.
    ///
    /// They cannot be logged at once, because the settings say how to log. Call this when logging has started.
    pub fn log_warnings(&self) {
        for warning in &self.warnings {
            tracing::warn!("{warning}");
        }
    }
}
