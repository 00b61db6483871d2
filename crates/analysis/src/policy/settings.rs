//! The settings in one `.precedent.toml`, and the operator's defaults for them.
//!
//! An unknown key, a bad pattern, or a rule that fails its own examples makes the whole file invalid.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use precedent_domain::Severity;
use serde::Deserialize;

use crate::globs::Globs;
use crate::rules::{Rule, is_built_in_rule};

/// The most `[[rule]]` tables in a file, and the most `[[path]]` tables.
const MAX_TABLES: usize = 200;
/// The start of the id of each of the operator's rules. A repository may name those without knowing which there are.
const OPERATOR_RULE_PREFIX: &str = "org.";

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub(super) ignore: Globs,
    pub(super) min_severity: Option<Severity>,
    pub(super) max_findings: Option<NonZeroUsize>,
    pub(super) effort: Option<PolicyEffort>,
    pub(super) guidance: Option<String>,
    pub(super) disabled_rules: Vec<String>,
    pub(super) enabled_rules: Vec<String>,
    pub(super) commits: Option<CommitSettings>,
    #[serde(rename = "path")]
    pub(super) paths: Vec<PathSettings>,
    #[serde(rename = "rule")]
    pub(super) rules: Vec<Rule>,
}

/// The settings that an operator gives to some repositories. A repository's own settings override them.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Settings")]
pub struct Defaults(pub(super) Settings);

/// The value of the key `effort`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::EnumString)]
#[serde(try_from = "String")]
#[strum(ascii_case_insensitive)]
pub enum PolicyEffort {
    Auto,
    Quick,
    Standard,
    Deep,
}

/// The `[commits]` table. A requirement that is not set follows the repository's habit.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CommitSettings {
    pub(crate) conventional: Option<bool>,
    pub(crate) signed: Option<bool>,
    pub(crate) max_subject_length: usize,
}

/// A `[[path]]` table, whose settings hold for the files that `paths` matches.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PathSettings {
    pub(super) paths: Globs,
    #[serde(default)]
    pub(super) guidance: String,
    pub(super) min_severity: Option<Severity>,
    #[serde(default)]
    pub(super) disabled_rules: Vec<String>,
}

impl Default for CommitSettings {
    fn default() -> Self {
        Self { conventional: None, signed: None, max_subject_length: 100 }
    }
}

impl TryFrom<String> for PolicyEffort {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse().map_err(|_| "an effort is auto, quick, standard or deep")
    }
}

impl TryFrom<Settings> for Defaults {
    type Error = String;

    fn try_from(settings: Settings) -> Result<Self, String> {
        // A client, an import and a repair read only the repository's own ignore list.
        if !settings.ignore.is_empty() {
            return Err("`ignore` belongs in each repository's own settings".to_owned());
        }
        if let Some(id) = settings.rules.iter().map(Rule::id).find(|id| !id.starts_with(OPERATOR_RULE_PREFIX)) {
            return Err(format!(
                "name the rule `{id}` as `{OPERATOR_RULE_PREFIX}{id}`, so that it differs from a team's"
            ));
        }
        settings.check_rules_differ()?;
        settings.check_named_rules(&settings.rules)?;
        Ok(Self(settings))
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
        settings.check_rules_differ()?;
        Ok(settings)
    }

    /// Checks that each rule that is turned on or off is built in, the operator's, or one of `team_rules`.
    pub(super) fn check_named_rules(&self, team_rules: &[Rule]) -> Result<(), String> {
        let disabled = self.disabled_rules.iter().chain(self.paths.iter().flat_map(|table| &table.disabled_rules));
        let disabled = disabled.map(|id| ("disabled_rules", id));
        for (key, id) in disabled.chain(self.enabled_rules.iter().map(|id| ("enabled_rules", id))) {
            let exists = is_built_in_rule(id)
                || id.to_ascii_lowercase().starts_with(OPERATOR_RULE_PREFIX)
                || team_rules.iter().any(|rule| rule.id().eq_ignore_ascii_case(id));
            if !exists {
                return Err(format!("`{key}` names {id:?}, which is no rule; docs/reference.md lists them"));
            }
        }
        Ok(())
    }

    /// Returns the `[[path]]` tables that match a path, which starts at this file's folder.
    pub(super) fn tables_for<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a PathSettings> {
        self.paths.iter().filter(move |table| table.paths.matches(path))
    }

    /// Returns the least severity that these settings give a file. The last table that matches decides.
    pub(super) fn min_severity_for(&self, path: &str) -> Option<Severity> {
        self.tables_for(path).filter_map(|table| table.min_severity).last().or(self.min_severity)
    }

    /// Returns whether these settings turn a rule off for a file, or `None` if they do not name it.
    pub(super) fn disables(&self, rule_id: &str, path: &str) -> Option<bool> {
        let lists_rule = |ids: &[String]| ids.iter().any(|id| id.eq_ignore_ascii_case(rule_id));
        let is_disabled = lists_rule(&self.disabled_rules)
            || self.paths.iter().any(|table| lists_rule(&table.disabled_rules) && table.paths.matches(path));
        (is_disabled || lists_rule(&self.enabled_rules)).then_some(is_disabled)
    }

    pub(super) fn guidance_texts(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().map(|table| &table.guidance).chain(&self.guidance)
    }

    pub(super) fn guidance_texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.paths.iter_mut().map(|table| &mut table.guidance).chain(&mut self.guidance)
    }

    fn check_rules_differ(&self) -> Result<(), String> {
        let mut ids = HashSet::new();
        match self.rules.iter().map(Rule::id).find(|id| is_built_in_rule(id) || !ids.insert(id.to_ascii_lowercase())) {
            Some(id) => Err(format!("there already is a rule named `{id}`")),
            None => Ok(()),
        }
    }
}
