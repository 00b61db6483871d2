//! What the code for pull requests and for chat works with.

use std::sync::Arc;

use precedent_engine::Metrics;
use precedent_forge::Forges;
use precedent_settings::Settings;
use precedent_store::Store;

use crate::git_cache::GitCache;
use crate::jobs::JobQueue;
use crate::reviewer::Reviewer;
use crate::rollout::Rollout;

pub(crate) struct Dependencies {
    pub(crate) settings: Settings,
    pub(crate) store: Arc<Store>,
    pub(crate) forges: Forges,
    pub(crate) rollout: Rollout,
    /// The cache is there even if it is turned off, so that what it holds can be erased.
    pub(crate) git_cache: Option<Arc<GitCache>>,
    pub(crate) queue: Arc<JobQueue>,
    pub(crate) reviewer: Arc<dyn Reviewer>,
    /// The time spent on a forge is recorded here, beside that of a review's other steps.
    pub(crate) review_metrics: Arc<dyn Metrics>,
}
