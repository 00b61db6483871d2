//! What models are asked, and how their answers are read. The wording is in the templates under `prompts/`.
//!
//! | Question | Reader of the answer |
//! |---|---|
//! | [`Prompt::issue_list`] asks for the problems in an excerpt. | [`read_issue_list`] |
//! | [`Prompt::rerank`] asks for the order of candidates. | [`rerank()`] |
//! | [`Prompt::summary`] asks what a change does. | [`ChangeSummary::parse`](precedent_domain::ChangeSummary::parse) |
//! | [`revision_comment`] asks the refiner to address a candidate. | the crate `precedent-patch` |
//!
//! Text from a diff is data: each fence is longer than any inside it, and values are never rendered as templates.
//! This crate does no I/O.

mod compat;
mod issue_list;
mod issue_reader;
mod listing;
mod prompt;
mod rerank;
mod revision;
mod schema;
mod summary;
mod template;

pub use issue_list::{PromptOptions, PromptStyle};
pub use issue_reader::{IssueList, read_issue_list};
pub use prompt::Prompt;
pub use rerank::rerank;
pub use revision::revision_comment;
pub use schema::closed_object;
pub use template::render;
