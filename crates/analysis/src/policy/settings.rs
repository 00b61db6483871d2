//! `.precedent.toml`.

use std::num::NonZeroUsize;

use precedent_review::Severity;
use serde::Deserialize;

use super::Globs;
use crate::rules::{Rule, is_built_in_rule};

const MAX_RULES: usize = 200;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub(super) ignore: Globs,
    pub(super) min_severity: Option<Severity>,
    pub(super) max_findings: Option<NonZeroUsize>,
    pub(super) disabled_rules: Vec<String>,
    pub(super) commits: CommitSettings,
    pub(super) path: Vec<PathSettings>,
    pub(super) rule: Vec<Rule>,
}

/// What is not set follows the repository's habit.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CommitSettings {
    pub(crate) conventional: Option<bool>,
    pub(crate) signed: Option<bool>,
    pub(crate) max_subject_length: usize,
}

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
        // Counted before any is compiled.
        let table: toml::Table = precedent_text::toml::parse(text)?;
        if table.values().filter_map(toml::Value::as_array).any(|list| list.len() > MAX_RULES && list[0].is_table()) {
            return Err(format!("the limit is {MAX_RULES} each of `[[rule]]` and `[[path]]`"));
        }
        let settings: Self = precedent_text::toml::parse(text)?;
        let is_own = |rules: &[Rule], id: &str| rules.iter().any(|rule| rule.id.eq_ignore_ascii_case(id));
        for (index, Rule { id, .. }) in settings.rule.iter().enumerate() {
            if is_built_in_rule(id) || is_own(&settings.rule[..index], id) {
                return Err(format!("there already is a rule named `{id}`"));
            }
        }
        let mut disabled = settings.disabled_rules.iter().chain(settings.path.iter().flat_map(|it| &it.disabled_rules));
        match disabled.find(|id| !is_built_in_rule(id) && !is_own(&settings.rule, id)) {
            Some(id) => Err(format!("`disabled_rules` names {id:?}, which is no rule; docs/rules.md lists them")),
            None => Ok(settings),
        }
    }
}
