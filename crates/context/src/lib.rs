//! The context that a model is shown besides the hunk that it reviews.
//!
//! A [`ContextIndex`] is built once for a change, and gathers snippets for each of the change's excerpts. It does no
//! I/O. Semantic context needs a checkout and a language server, so the client finds it with [`semantic::resolve`] and
//! sends the results with its request.

mod compat;
mod file;
mod index;
mod neighbouring;
mod paths;
mod random;
pub mod semantic;
mod shown;
mod similar;

pub use compat::*;
pub use index::{ContextIndex, ContextKinds, MAX_CONTEXT_LINES};
