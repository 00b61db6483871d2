//! What models are asked, and how their answers are read. The wording is in the templates under `prompts/`.

mod compat;
mod issue_list;
mod prompt;
mod rerank;
mod summary;

pub use issue_list::{IssueList, read_issue_list};
pub use prompt::{Prompt, PromptOptions, PromptStyle, closed_object, render, revision_comment};
pub use rerank::rerank;
