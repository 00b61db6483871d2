//! The review engine: it reviews a change, answers questions about it, writes a test for a finding, turns a comment into
//! a patch, and repairs a bug.
//!
//! Start at [`Engine::review`], which reads as the steps of a review. The engine knows no transport and no database.
//! It reaches models, the team's history, the answer cache and metrics through the traits in [`Ports`], which the
//! gateway implements over gRPC and SQL, and which the tests implement in memory.

mod blocking;
mod cached_model;
mod deadline;
mod engine;
mod fairness;
mod fix;
mod input;
mod metrics;
mod model_client;
mod panics;
mod ports;
mod prove;
mod refine;
mod request_context;
mod review;
mod tracker;

pub use blocking::run_blocking;
pub use deadline::{Deadline, milliseconds};
pub use engine::Engine;
pub use fairness::{FairSemaphore, Permit};
pub use fix::{FixRequest, FixResult};
pub use input::{FileContent, LineRange, read_policy, redacted_input_error};
pub use metrics::{FixOutcome, Measurement, Metrics, ProofOutcome, QUEUE_STEP, UNKNOWN_TOOL, timed_step};
pub use panics::catch_panic;
pub use ports::{
    AnswerCache, Conversation, Generation, Message, Model, ModelPrompt, Ports, PrecedentSource, Revision, Snapshot,
    TeamHistory, ThreadScope, TokenCounts, Tool, ToolCall, Turn,
};
pub use precedent_prompt::{EarlierMessage, Place, Question, Recheck};
pub use prove::{FailureRequest, ProofAnswer, TestRequest};
pub use refine::{RefineRequest, Refinement};
pub use request_context::{RequestContext, Tenant};
pub use review::{
    AnalysedChange, Change, DiscussedChange, EarlierFinding, Event, MethodOverrides, OnEvent, Rechecks, ReviewOptions,
};
pub use tracker::{CallScope, CallTracker, CallUsage, Reply, UsageReport};
