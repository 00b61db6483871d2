//! The settings for running the services: their addresses, authentication, capacity and databases.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::defaults::{
    EMBEDDING_PORT, GATEWAY_PORT, GENERATION_PORT, REFINEMENT_PORT, SEARCH_PORT, loopback, nonzero_u16,
};
use crate::values::quantity::{MemorySize, TimeSpan};
use crate::values::secret::Secret;
use crate::values::url::{ServiceUrl, ServiceUrls};

/// The `[serve]` section, which applies to every role.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Serve {
    /// How long open calls may go on after SIGTERM.
    pub drain_timeout: TimeSpan,
}

impl Default for Serve {
    fn default() -> Self {
        // Kubernetes waits 30 seconds before it kills a pod.
        Self { drain_timeout: TimeSpan(Duration::from_secs(25)) }
    }
}

/// The `[auth]` section.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Auth {
    /// The TOML file of tokens that the gateway accepts. Without it, the gateway asks for no token.
    pub tokens_file: Option<PathBuf>,
    /// The bearer token that the gateway sends to the other four roles, and that they require.
    pub service_token: Option<Secret>,
    /// Whether a role without authentication may listen on an address other than loopback.
    pub allow_anonymous: bool,
}

/// The `[services]` section, which tells a gateway that runs alone where the other roles' replicas are.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Services {
    /// The addresses of the embedding role.
    pub embedding: ServiceUrls,
    /// The addresses of the search role.
    pub search: ServiceUrls,
    /// The addresses of the generation role.
    pub generation: ServiceUrls,
    /// The addresses of the refinement role.
    pub refinement: ServiceUrls,
    /// How long a call waits for a role that has no reachable replica. Unset, the call fails at once.
    pub wait: Option<TimeSpan>,
}

impl Default for Services {
    fn default() -> Self {
        Self {
            embedding: loopback(EMBEDDING_PORT).into(),
            search: loopback(SEARCH_PORT).into(),
            generation: loopback(GENERATION_PORT).into(),
            refinement: loopback(REFINEMENT_PORT).into(),
            wait: None,
        }
    }
}

/// The `[gateway]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gateway {
    /// The IP address and port that the gateway listens on. Port 0 picks a free one.
    pub listen: SocketAddr,
    /// The number of reviews that may run at once. One more is refused with `RESOURCE_EXHAUSTED`.
    pub max_reviews: NonZeroU16,
    /// The number of hunks that are worked on at once, over all reviews. Repositories take turns.
    pub max_hunks: NonZeroU16,
    /// The total size of the requests that are held at once. One more is refused with `RESOURCE_EXHAUSTED`.
    pub max_bytes: MemorySize,
    /// How long `GetReview` can fetch a finished review.
    pub keep_results: TimeSpan,
}

impl Default for Gateway {
    fn default() -> Self {
        Self {
            listen: loopback(GATEWAY_PORT),
            max_reviews: nonzero_u16(32),
            max_hunks: nonzero_u16(16),
            max_bytes: MemorySize::from_mebibytes(192),
            keep_results: TimeSpan(Duration::from_hours(30 * 24)),
        }
    }
}

/// The `[git_cache]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GitCache {
    /// Whether the gateway fetches the repositories of pull requests. Without them, `auto` is `quick`.
    pub enabled: bool,
    /// The folder of the cache. Unset, it is `git` in the data folder.
    pub dir: Option<PathBuf>,
    /// The size of all repositories together, beyond which the least recently used are deleted.
    pub max_size: MemorySize,
    /// The most that one fetch may bring.
    pub max_fetch_size: MemorySize,
    /// The time limit of one fetch.
    pub fetch_timeout: TimeSpan,
    /// The number of commits that are fetched up to the base, and up to the head.
    pub depth: NonZeroU16,
}

impl Default for GitCache {
    fn default() -> Self {
        Self {
            enabled: true,
            dir: None,
            max_size: MemorySize::from_mebibytes(4096),
            max_fetch_size: MemorySize::from_mebibytes(1024),
            fetch_timeout: TimeSpan(Duration::from_mins(3)),
            depth: nonzero_u16(1000),
        }
    }
}

/// The `[store]` section.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Store {
    /// The URL of a PostgreSQL database, which may hold a password. Without one, the store is SQLite.
    pub url: Option<Secret>,
}

/// The `[search]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Search {
    /// The IP address and port that the search role listens on.
    pub listen: SocketAddr,
}

impl Default for Search {
    fn default() -> Self {
        Self { listen: loopback(SEARCH_PORT) }
    }
}

/// The `[qdrant]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Qdrant {
    /// The gRPC address of a Qdrant server, usually on port 6334. Without one, Qdrant is embedded.
    pub url: Option<ServiceUrl>,
    /// The server's API key.
    pub api_key: Option<Secret>,
    /// The number of shards in a new collection on the server. An existing collection keeps its own.
    pub shards: NonZeroU16,
    /// The number of copies of each shard in a new collection on the server.
    pub replication_factor: NonZeroU16,
}

impl Default for Qdrant {
    fn default() -> Self {
        Self { url: None, api_key: None, shards: nonzero_u16(1), replication_factor: nonzero_u16(1) }
    }
}
