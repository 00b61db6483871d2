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
pub use change::{Changes, Commit, Diff, PullRequest, Revision};
pub use comments::{Account, Comments, GeneralComment, PendingLineComment, Reaction};
pub use compat::*;
pub use project::{Discussion, LineComment, Project, SyncState};
pub use row::to_export_row;
pub use site::{ForgeKind, Forges};
