//! A team's past: keeping its review comments in the store and the index, and bringing them to bear on a review.
//!
//! The store holds the truth. The index has only ids, vectors and hashes, and can be rebuilt from it.

mod embeddings;
mod feedback;
mod forget;
mod groups;
mod import;
mod index;
mod indexing;
mod precedent_source;
mod recall;
mod service;

pub(crate) use import::SyncedPullRequest;
pub(crate) use recall::{SimilarityFloors, ThreadSearch};
pub(crate) use service::History;
