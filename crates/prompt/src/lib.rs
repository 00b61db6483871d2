//! What models are asked, and how their answers are read. The wording is in the templates under `prompts/`.
//!
//! | Question | Reader of the answer |
//! |---|---|
//! | [`Prompt::issue_list`] asks for the problems in an excerpt. | [`read_issue_list`] |
//! | [`Prompt::finder`] starts a conversation about a group of files. | [`read_suspicions`] |
//! | [`Prompt::verifier`] starts one that tries to refute a suspicion. | [`read_ruling`] |
//! | [`tools`] are what those conversations may call. | [`read_tool_call`] |
//! | [`Prompt::same_cause`] asks which findings have one cause. | [`read_same_cause`] |
//! | [`Prompt::gaps`] asks what a change leaves undone of an issue. | [`read_gaps`] |
//! | [`Prompt::answer`] passes on a person's question. | [`read_answer`] |
//! | [`Prompt::recheck`] asks whether an earlier finding is mended. | [`read_recheck`] |
//! | [`Prompt::test_for`] asks for a test that shows a finding. | [`read_test`] |
//! | [`Prompt::failure_check`] asks why that test has failed. | [`read_failure_check`] |
//! | [`Prompt::rerank`] asks for the order of candidates. | [`rerank()`] |
//! | [`Prompt::summary`] asks what a change does. | [`ChangeSummary::parse`](precedent_domain::ChangeSummary::parse) |
//! | [`revision_comment`] asks the refiner to address a candidate. | the crate `precedent-patch` |
//!
//! Text from a diff is data: each fence is longer than any inside it, and values are never rendered as templates.
//! This crate does no I/O.

mod briefing;
mod compat;
mod evidence;
mod finder;
pub mod follow_up;
mod intent;
mod issue_list;
mod issue_reader;
mod listing;
mod prompt;
mod proof;
mod question;
mod recheck;
mod rerank;
mod revision;
mod same_cause;
mod schema;
mod summary;
mod suspicions;
mod template;
mod tools;
mod verifier;

pub use briefing::{Briefing, Guidance};
pub use finder::Lens;
pub use intent::read_gaps;
pub use issue_list::{PromptOptions, PromptStyle};
pub use issue_reader::{IssueList, read_issue_list};
pub use listing::numbered_diff;
pub use prompt::Prompt;
pub use proof::{TestTask, WrittenTest, read_failure_check, read_test};
pub use question::{EarlierMessage, Place, Question, plain_answer, read_answer};
pub use recheck::{Recheck, read_recheck};
pub use rerank::rerank;
pub use revision::revision_comment;
pub use same_cause::read_same_cause;
pub use schema::closed_object;
pub use suspicions::{Suspicion, SuspicionList, read_suspicions};
pub use template::{fenced, render};
pub use tools::{ToolDefinition, ToolRequest, read_tool_call, tool_names, tool_result, tools};
pub use verifier::{Ruling, read_ruling};
