//! The built-in rules, which `rules.toml` defines.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rayon::prelude::*;
use serde::Deserialize;

use super::ids;
use super::rule::Rule;

static BUILT_IN_RULES: LazyLock<Vec<Rule>> = LazyLock::new(compile_rules);

/// The content of `rules.toml`.
#[derive(Deserialize)]
struct RulesFile {
    /// The pieces of pattern that `{{name}}` stands for.
    fragments: BTreeMap<String, String>,
    #[serde(rename = "rule")]
    rules: Vec<toml::Table>,
}

/// Returns the built-in rules, which are compiled on the first call.
///
/// That call must not come from a rayon thread: while it waited, it could take up a job that waits for these rules.
pub(crate) fn built_in_rules() -> &'static [Rule] {
    &BUILT_IN_RULES
}

/// Returns whether `id`, in any letter case, names a built-in rule or check.
pub fn is_built_in_rule(id: &str) -> bool {
    built_in_ids().any(|known| known.eq_ignore_ascii_case(id))
}

fn built_in_ids() -> impl Iterator<Item = &'static str> {
    built_in_rules().iter().map(Rule::id).chain(ids::ALL)
}

fn rules_file() -> RulesFile {
    toml::from_str(include_str!("../../rules.toml")).expect("rules.toml is valid")
}

fn compile_rules() -> Vec<Rule> {
    let RulesFile { fragments, rules } = rules_file();
    let compile = |mut rule: toml::Table| {
        let pattern = rule["pattern"].as_str().unwrap_or_default();
        // Two rounds are needed, because fragments use each other.
        let pattern = expand_fragments(&expand_fragments(pattern, &fragments), &fragments);
        rule["pattern"] = pattern.into();
        // Reading a rule runs its examples, which only the tests need to do.
        if !cfg!(test) {
            rule.remove("matches");
            rule.remove("passes");
        }
        rule.try_into().expect("each built-in rule is valid")
    };
    rules.into_par_iter().map(compile).collect()
}

fn expand_fragments(pattern: &str, fragments: &BTreeMap<String, String>) -> String {
    let mut expanded = pattern.to_owned();
    for (name, fragment) in fragments {
        expanded = expanded.replace(&format!("{{{{{name}}}}}"), fragment);
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_rule_has_examples_of_both_kinds_and_gets_them_right() {
        let definitions = rules_file().rules;
        for definition in &definitions {
            let has_examples = |key: &str| definition[key].as_array().is_some_and(|examples| !examples.is_empty());
            assert!(has_examples("matches"), "{}", definition["id"]);
            assert!(has_examples("passes"), "{}", definition["id"]);
        }
        assert_eq!(built_in_rules().len(), definitions.len());
    }

    #[test]
    fn every_built_in_rule_is_in_the_manual() {
        let manual = include_str!("../../../../docs/reference.md");
        for id in built_in_ids() {
            assert!(manual.contains(&format!("| `{id}` |")), "{id}");
        }
    }
}
