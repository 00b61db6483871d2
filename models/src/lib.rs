//! The models behind the embedding, generation and refinement services.
//!
//! [`Models`] turns settings into an [`Embedder`], a [`Generator`] and a [`Refiner`]. Each is either built in, and runs
//! on candle in this process, or remote, and runs on an OpenAI-compatible server. Dropping a call's future stops its
//! work.
//!
//! A built-in model (`encoder`, `decoder` or `t5`) has three layers:
//!
//! 1. Its *scheduler* runs on the model's own threads (`worker`), and decides what goes into each forward pass.
//! 2. Its *network* turns one flat batch of tokens into hidden states or logits.
//! 3. The *backend* does the arithmetic, with our kernels or with candle's, and holds the KV cache in pages of sixteen
//!    tokens.
//!
//! The networks are our own, because candle's stock decoders keep one sequence's KV cache inside, its BERT's mask
//! overflows in half precision, and its T5 differs from the one in `transformers`.

mod backend;
mod cache_key;
mod catalogue;
mod checkpoint;
mod compat;
mod conversation;
mod deadline;
mod decoder;
mod device;
mod encoder;
mod error;
mod gpu_plan;
mod hub;
mod kv_cache;
mod metrics;
mod models;
mod options;
mod page_pool;
mod prefixed;
mod prompt;
mod reasoning;
mod refiner;
mod remote;
mod revision;
mod rotary;
mod t5;
#[cfg(test)]
mod test_support;
mod traits;
mod usage;
mod worker;

pub use catalogue::{Profile, profiles, quality_caveat};
pub use compat::*;
pub use conversation::{Answer, Conversation, Message, Tool, ToolCall};
pub use deadline::with_timeout;
pub use error::Error;
pub use gpu_plan::ModelRole;
pub use models::Models;
pub use prompt::{Prompt, ResponseFormat};
pub use refiner::{CodeSnippet, Refiner};
pub use traits::{Embedder, Generator, Model};
pub use usage::Usage;
pub use worker::device_failure;
