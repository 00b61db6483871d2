//! Repository names, what forges say about pull requests, and commenting on those.
//!
//! [`Changes`] can only read, and [`Comments`] can only comment. Nothing here can merge, approve, close or push.

mod answer;
mod api;
mod app;
mod change;
mod comments;
mod compat;
pub mod export;
mod gitea;
mod github;
mod gitlab;
mod patches;
mod payload;
mod project;
mod row;
mod site;
pub mod webhook;

pub use api::Error;
pub use change::{Changes, Commit, Diff, Pull, Revision};
pub use comments::{Account, Comments, Inline, Reaction, Remark};
pub use compat::*;
pub use project::{Discussion, Note, Project, Synced};
pub use row::write_row;
pub use site::{Forges, Kind};
