//! The traits through which the engine reaches the outside.

mod answers;
mod conversation;
mod model;
mod precedents;
mod snapshot;

use std::sync::Arc;

pub use answers::AnswerCache;
pub use conversation::{Conversation, Message, Tool, ToolCall, Turn};
pub use model::{Generation, Model, ModelPrompt, Revision, TokenCounts};
pub use precedents::{PrecedentSource, TeamHistory, ThreadScope};
pub use snapshot::Snapshot;

use crate::metrics::Metrics;

/// Everything outside the engine that it uses.
#[derive(Clone)]
pub struct Ports {
    pub model: Arc<dyn Model>,
    pub precedents: Arc<dyn PrecedentSource>,
    pub answers: Arc<dyn AnswerCache>,
    pub metrics: Arc<dyn Metrics>,
}
