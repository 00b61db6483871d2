//! Semantic context: what a language server knows about the names in a change.
//!
//! The work has two halves. In the client, which has the checkout, [`resolve()`] plans queries for the changed lines,
//! puts them to a language server, and widens each answer to a [`Passage`]. In the gateway, the
//! [`ContextIndex`](crate::ContextIndex) chooses among those [`LspResults`] for each excerpt.

mod checkout;
mod collector;
mod lsp;
mod mentions;
mod plan;
mod resolve;
mod results;
mod select;
mod session;

pub use plan::QueryPlan;
pub use resolve::{ResolveOptions, resolve};
pub use results::{Lookup, LookupKind, LspResults, MAX_HITS, MAX_PASSAGE_BYTES, MAX_PASSAGE_LINES, Passage};

pub use crate::compat::semantic::*;
