//! Repository names, and what forges say about pull requests.

mod comment;
pub mod github;
mod repo;

pub use comment::ReviewComment;
pub use repo::{InvalidRepo, Repo};
