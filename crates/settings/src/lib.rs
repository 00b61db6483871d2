//! Every setting, with its type, its default and the places that it is read from.
//!
//! [`Sources::load`] produces the [`Settings`], which have one field for each section of the settings file. A value
//! is validated as it is read, so a mistake is reported before any work starts. What only a trial can show, such as
//! whether a server answers, is reported as a [`Check`].
//!
//! To add a setting, add a field and its default to a section, and a row to the manual's table of settings. A test
//! holds the two together. The key, the environment variable and the error messages follow from the field.

mod check;
mod compat;
mod defaults;
mod error;
mod file;
mod folders;
mod sections;
mod sources;
mod tree;
mod values;

pub use check::{CHECK_TIMEOUT, Check, CheckStatus, root_cause};
pub use error::Error;
pub use file::read_toml;
pub use folders::data_lock_file;
pub use sections::Settings;
pub use sections::automation::{
    CatchUp, CommitStatus, Forge, GitHub, Jobs, Mattermost, PullRequests, Rollout, Webhooks,
};
pub use sections::models::{Decoder, Device, Embedding, Judge, Models, Quantization, Reasoning, Refinement};
pub use sections::review::{Cache, Context, Effort, History, LanguageServers, PromptStyle, Review, SemanticPlan};
pub use sections::serving::{Auth, Gateway, GitCache, Qdrant, Search, Serve, Services, Store};
pub use sections::telemetry::{Log, LogFormat, Metrics, Traces};
pub use sections::tls::Tls;
pub use sources::Sources;
pub use values::json::JsonObject;
pub use values::quantity::{MemorySize, ReasoningTokens, Similarity, TimeSpan, TokenLimit};
pub use values::secret::{Secret, TokenDigest, token_digest};
pub use values::url::{HttpUrl, ServiceUrl, ServiceUrls};
