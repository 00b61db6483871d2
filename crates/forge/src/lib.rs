//! Repository names, and what forges say about pull requests.

mod api;
pub mod export;
mod gitea;
mod github;
mod gitlab;
mod project;
mod repo;
mod row;

pub use api::Error;
pub use project::{Discussion, Project, Synced};
pub use repo::{InvalidRepo, Repo};
pub use row::write_row;
