//! Reads pull requests on GitHub, GitLab and Gitea, comments on them, and receives their webhooks.
//!
//! [`Forges`] holds the forges that the settings name, and turns an address into a [`Project`]: one repository on one
//! forge. A project offers two traits. [`Changes`] can only read, and [`Comments`] can only comment and resolve a thread.
//! A project also sets one commit status. So nothing here can merge, approve, close or push, whatever the credential allows.
//!
//! # Adding a forge
//!
//! Each forge is one folder with the same files. `gitlab/` is the simplest to copy.
//!
//! | File | What to write there |
//! |---|---|
//! | `mod.rs` | A `ForgeSpec`, which says where the forge's settings, API and pages are |
//! | `client.rs` | A struct that wraps an `Api`, which does authentication, paging and retries |
//! | `payloads.rs` | Serde structs for the fields of the API's answers that we act on |
//! | `changes.rs` | `impl Changes`, to read a pull request |
//! | `comments.rs` | `impl Comments`, to comment on it |
//! | `history.rs` | `impl History`, to list past review comments |
//! | `listings.rs` | `impl Listings`, to list open pull requests and read issues |
//! | `statuses.rs` | `impl Statuses`, to set the commit status |
//! | `setup.rs` | `impl Setup`, to ask for the server's version and the credential's permissions |
//! | `webhook.rs` | A `WebhookSpec`, which verifies a delivery and says what it means |
//!
//! Then add a variant to [`ForgeKind`] and to [`ForgeKind::ALL`], and a section to `precedent_settings::Settings`. The
//! compiler asks for the one line in `registry.rs` that ties the variant to its `ForgeSpec`. If the addresses of the
//! forge's pull requests have a new form, add that to `address.rs`, and to the pattern for links in `precedent-chat`.
//!
//! Outside this crate, the compiler asks which `Dialect` of suggestion the forge takes, in `precedent-automation`. The
//! new settings need their rows in the manual, and values in the chart: search `helm/` and the CLI's help for `gitea`.

mod address;
mod api;
mod changes;
mod comments;
mod compat;
mod diagnosis;
mod error;
pub mod export;
mod forge;
mod forges;
mod gitea;
mod github;
mod github_like;
mod gitlab;
mod history;
mod json;
mod kind;
mod listed_repo;
mod listings;
mod owners;
mod patches;
mod project;
mod registry;
mod row;
mod setup;
mod site;
mod statuses;
#[cfg(test)]
mod test_support;
pub mod webhook;
mod webhook_spec;

pub use changes::{Changes, Commit, Diff, FolderEntry, PullRequest, Revision};
pub use comments::{Account, Comments, GeneralComment, LineComment, PendingLineComment, Reaction};
pub use compat::*;
pub use error::Error;
pub use forges::Forges;
pub use history::{Discussion, SyncState};
pub use kind::ForgeKind;
pub use listings::{OpenPullRequest, OpenPullRequests};
pub use project::{BaseFiles, Project};
pub use registry::has_webhook_secret;
pub use row::to_export_row;
pub use statuses::StatusState;
