//! Every setting and its default. `docs/settings.md` describes them, and a test holds the two together.

mod delivery;
mod file;
mod layers;
mod method;
mod values;

use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

pub use delivery::{Forge, GitHub, Jobs, Mattermost, Webhooks};
use directories::ProjectDirs;
pub use file::read_toml;
pub use layers::{Error, Sources};
pub use method::{LanguageServers, PromptStyle, SemanticPlan};
use serde::{Deserialize, Serialize};
pub use values::{Device, HttpUrl, LogFormat, Quantization, Secret, ServiceUrl, ServiceUrls, Similarity, Size, Span};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    pub profile: Option<String>,
    pub server: Option<ServiceUrl>,
    pub token: Option<Secret>,
    data_dir: Option<PathBuf>,
    pub log: Log,
    pub metrics: Metrics,
    pub traces: Traces,
    pub serve: Serve,
    pub auth: Auth,
    pub tls: Tls,
    pub services: Services,
    pub gateway: Gateway,
    pub store: Store,
    pub review: Review,
    pub context: Context,
    pub cache: Cache,
    pub history: History,
    pub github: GitHub,
    pub gitlab: Forge,
    pub gitea: Forge,
    pub webhooks: Webhooks,
    pub jobs: Jobs,
    pub mattermost: Mattermost,
    pub judge: Judge,
    pub models: Models,
    pub embedding: Embedding,
    pub search: Search,
    pub qdrant: Qdrant,
    pub generation: Decoder<7323>,
    pub refinement: Refinement,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Log {
    pub filter: Option<String>,
    pub format: LogFormat,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Metrics {
    pub listen: Option<SocketAddr>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Traces {
    pub url: Option<ServiceUrl>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Serve {
    pub drain_timeout: Span,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Auth {
    pub tokens_file: Option<PathBuf>,
    pub service_token: Option<Secret>,
    pub allow_anonymous: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tls {
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    pub mutual: bool,
}

/// Where a gateway that runs alone finds the other services.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Services {
    pub embedding: ServiceUrls,
    pub search: ServiceUrls,
    pub generation: ServiceUrls,
    pub refinement: ServiceUrls,
    pub wait: Option<Span>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gateway {
    pub listen: SocketAddr,
    pub max_reviews: NonZeroU16,
    pub max_hunks: NonZeroU16,
    pub keep_results: Span,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Store {
    /// It may hold a password.
    pub url: Option<Secret>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Review {
    pub timeout: Span,
    pub max_findings: NonZeroU16,
    pub concurrency: NonZeroU16,
    pub max_tokens: NonZeroU32,
    pub summary: bool,
    pub prompt: PromptStyle,
    pub two_passes: bool,
    pub strict_pruning: bool,
    pub max_hunk_findings: NonZeroU16,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Context {
    pub neighbouring: bool,
    pub similar: bool,
    pub precedents: bool,
    pub semantic: bool,
    pub semantic_plan: SemanticPlan,
    pub semantic_timeout: Span,
    pub language_servers: LanguageServers,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cache {
    pub enabled: bool,
    pub max_answers: NonZeroU32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct History {
    pub recall_floor: Similarity,
    pub support_floor: Similarity,
    pub feedback_floor: Similarity,
    pub dismissals: NonZeroU16,
    pub groups: Option<String>,
}

/// The model that grades reviews in a backtest.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Judge {
    pub model: Option<String>,
    pub url: Option<HttpUrl>,
    pub api_key: Option<Secret>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Models {
    cache_dir: Option<PathBuf>,
    pub hub_url: Option<HttpUrl>,
    pub hub_token: Option<Secret>,
    pub offline: bool,
    pub device: Device,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Embedding {
    pub listen: SocketAddr,
    pub model: Option<String>,
    pub url: Option<HttpUrl>,
    pub api_key: Option<Secret>,
    pub cached_vectors: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Search {
    pub listen: SocketAddr,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Qdrant {
    pub url: Option<ServiceUrl>,
    pub api_key: Option<Secret>,
    pub shards: NonZeroU16,
    pub replication_factor: NonZeroU16,
}

/// A role that writes text, and listens on `PORT` by default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decoder<const PORT: u16> {
    pub listen: SocketAddr,
    pub model: Option<String>,
    pub url: Option<HttpUrl>,
    pub api_key: Option<Secret>,
    pub quantization: Option<Quantization>,
    pub context_tokens: NonZeroU32,
    pub kv_cache: Option<Size>,
    pub draft_tokens: u8,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refinement {
    #[serde(flatten)]
    pub decoder: Decoder<7324>,
    pub beams: NonZeroU16,
}

impl Settings {
    /// The folder for the store and the embedded index.
    pub fn data_dir(&self) -> Result<PathBuf, Error> {
        folder(self.data_dir.as_ref(), "data_dir", |user| user.data_dir().to_owned())
    }
}

impl Models {
    /// The folder for downloaded and quantised weights.
    pub fn cache_dir(&self) -> Result<PathBuf, Error> {
        folder(self.cache_dir.as_ref(), "models.cache_dir", |user| user.cache_dir().join("models"))
    }
}

fn user_folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "precedent")
}

fn folder(set: Option<&PathBuf>, key: &'static str, default: fn(ProjectDirs) -> PathBuf) -> Result<PathBuf, Error> {
    let folder = match set.map(|path| (path, path.strip_prefix("~"))) {
        Some((_, Ok(below_home))) => std::env::home_dir().map(|home| home.join(below_home)),
        Some((path, Err(_))) => Some(path.clone()),
        None => user_folders().map(default),
    };
    folder.ok_or(Error::NoHome(key))
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

const fn positive(number: u16) -> NonZeroU16 {
    NonZeroU16::new(number).expect("a default is not zero")
}

const fn tokens(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).expect("a default is not zero")
}

impl Default for Serve {
    fn default() -> Self {
        // Kubernetes waits 30 seconds before it kills a pod.
        Self { drain_timeout: Span(Duration::from_secs(25)) }
    }
}

impl Default for Services {
    fn default() -> Self {
        Self {
            embedding: Embedding::default().listen.into(),
            search: Search::default().listen.into(),
            generation: loopback(7323).into(),
            refinement: loopback(7324).into(),
            wait: None,
        }
    }
}

impl Default for Gateway {
    fn default() -> Self {
        Self {
            listen: loopback(7320),
            max_reviews: positive(32),
            max_hunks: positive(16),
            keep_results: Span(Duration::from_hours(30 * 24)),
        }
    }
}

impl Default for Review {
    fn default() -> Self {
        Self {
            timeout: Span(Duration::from_mins(30)),
            max_findings: positive(10),
            concurrency: positive(4),
            max_tokens: tokens(1_000_000),
            summary: true,
            prompt: PromptStyle::IssueList,
            two_passes: true,
            strict_pruning: false,
            max_hunk_findings: positive(5),
        }
    }
}

impl Default for Context {
    fn default() -> Self {
        Self {
            neighbouring: true,
            similar: true,
            precedents: true,
            semantic: false,
            semantic_plan: SemanticPlan::Exhaustive,
            semantic_timeout: Span(Duration::from_mins(2)),
            language_servers: LanguageServers([("go".to_owned(), vec!["gopls".to_owned()])].into()),
        }
    }
}

impl Default for Cache {
    fn default() -> Self {
        Self { enabled: true, max_answers: NonZeroU32::new(20_000).expect("it is not zero") }
    }
}

impl Default for History {
    fn default() -> Self {
        Self {
            recall_floor: Similarity(0.35),
            support_floor: Similarity(0.55),
            feedback_floor: Similarity(0.7),
            dismissals: positive(2),
            groups: None,
        }
    }
}

impl Default for Embedding {
    fn default() -> Self {
        Self { listen: loopback(7321), model: None, url: None, api_key: None, cached_vectors: 10_000 }
    }
}

impl Default for Search {
    fn default() -> Self {
        Self { listen: loopback(7322) }
    }
}

impl Default for Qdrant {
    fn default() -> Self {
        Self { url: None, api_key: None, shards: positive(1), replication_factor: positive(1) }
    }
}

impl<const PORT: u16> Default for Decoder<PORT> {
    fn default() -> Self {
        Self {
            listen: loopback(PORT),
            model: None,
            url: None,
            api_key: None,
            quantization: None,
            context_tokens: tokens(8192),
            kv_cache: None,
            draft_tokens: 16,
        }
    }
}

impl Default for Refinement {
    fn default() -> Self {
        Self { decoder: Decoder::default(), beams: positive(10) }
    }
}
