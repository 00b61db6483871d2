//! The settings in a repository's `.precedent.toml`.
//!
//! An unknown key, a bad pattern, or a rule that fails its own examples makes the whole file invalid.

use std::num::NonZeroUsize;

use precedent_domain::Severity;
use serde::Deserialize;

use crate::globs::Globs;
use crate::rules::{Rule, is_built_in_rule};

/// The most `[[rule]]` tables in a file, and the most `[[path]]` tables.
const MAX_TABLES: usize = 200;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub(super) ignore: Globs,
    pub(super) min_severity: Option<Severity>,
    pub(super) max_findings: Option<NonZeroUsize>,
    pub(super) disabled_rules: Vec<String>,
    pub(super) commits: CommitSettings,
    #[serde(rename = "path")]
    pub(super) paths: Vec<PathSettings>,
    #[serde(rename = "rule")]
    pub(super) rules: Vec<Rule>,
}

/// The `[commits]` table. A requirement that is not set follows the repository's habit.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CommitSettings {
    pub(crate) conventional: Option<bool>,
    pub(crate) signed: Option<bool>,
    pub(crate) max_subject_length: usize,
}

/// A `[[path]]` table, whose settings hold for the files that `paths` matches.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PathSettings {
    pub(super) paths: Globs,
    #[serde(default)]
    pub(super) guidance: String,
    #[serde(default)]
    pub(super) disabled_rules: Vec<String>,
}

impl Default for CommitSettings {
    fn default() -> Self {
        Self { conventional: None, signed: None, max_subject_length: 100 }
    }
}

impl Settings {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        // The tables are counted first, because reading one compiles its patterns.
        let document: toml::Table = precedent_text::toml::parse(text)?;
        let mut lists = document.values().filter_map(toml::Value::as_array);
        if lists.any(|list| list.len() > MAX_TABLES && list[0].is_table()) {
            return Err(format!("the limit is {MAX_TABLES} each of `[[rule]]` and `[[path]]`"));
        }
        let settings: Self = precedent_text::toml::parse(text)?;
        settings.check_rule_ids()?;
        Ok(settings)
    }

    /// Checks that no two rules share an id, and that each disabled rule exists.
    fn check_rule_ids(&self) -> Result<(), String> {
        let exists = |id: &str, team_rules: &[Rule]| {
            is_built_in_rule(id) || team_rules.iter().any(|rule| rule.id().eq_ignore_ascii_case(id))
        };
        for (index, rule) in self.rules.iter().enumerate() {
            if exists(rule.id(), &self.rules[..index]) {
                return Err(format!("there already is a rule named `{}`", rule.id()));
            }
        }
        let disabled_for_paths = self.paths.iter().flat_map(|settings| &settings.disabled_rules);
        for id in self.disabled_rules.iter().chain(disabled_for_paths) {
            if !exists(id, &self.rules) {
                return Err(format!("`disabled_rules` names {id:?}, which is no rule; docs/reference.md lists them"));
            }
        }
        Ok(())
    }
}
