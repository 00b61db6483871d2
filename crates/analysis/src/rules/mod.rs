//! The rules, built in or a team's own: patterns that find secrets and dangerous commands without a model.

mod built_in;
pub(crate) mod heuristics;
pub(crate) mod ids;
mod pattern;
mod rule;

pub(crate) use built_in::built_in_rules;
pub use built_in::is_built_in_rule;
pub(crate) use rule::{Match, QuietIn, Rule};
