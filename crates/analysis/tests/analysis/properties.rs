//! Seeded property tests of the readers.

use std::collections::BTreeMap;

use precedent_analysis::{Input, Policy, analyse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::{details, diff_only, review, unified_diff, with_files};

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() }
}

/// Returns small maps that YAML, JSON and TOML can all hold.
fn document() -> impl Strategy<Value = Value> {
    let map = |inner| prop::collection::btree_map("[a-d]", inner, 1..4).prop_map(Value::from_iter);
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        "[a-c1: é]{0,3}".prop_map(Value::from)
    ];
    let value = leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from), map(inner)]
    });
    map(value.boxed())
}

/// Returns random text made of `pieces`, which are those that a reader treats specially.
fn text_from(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|chosen| chosen.concat() + "\n")
}

const CONFIG_PIECES: &[&str] =
    &["a", ": ", "- ", "\n", "  ", "&x ", "*x", "<<: ", "[", "]", "{", "}", ",", "\"", "|", "---\n", " = ", "é", "1"];
const CODE_PIECES: &[&str] = &[
    "func ", "def ", "class ", "a", "(", ")", "{", "}", "\n", "\t", "  ", ":", ";", "import ", "'", "é", " = ", "//",
    ",",
];
const SETTINGS_PIECES: &[&str] = &[
    "[[rule]]\n",
    "[[path]]\n",
    "id = 'a'\n",
    "severity = 'info'\n",
    "message = 'm'\n",
    "pattern = '(?<secret>.)'\n",
    "pattern = '['\n",
    "paths = ['**/[', '!']\n",
    "paths = ['*']\n",
    "ignore = ['{a,', '/']\n",
    "max_findings = 0\n",
    "\\",
    "\r",
    "\u{feff}",
];

const CONFIG_PATHS: &[&str] = &["a.yaml", "a.json", "a.toml"];
const CODE_PATHS: &[&str] = &["a.go", "a.py", "a.rs", "a.ts", "a.java", "a.cc"];
const POLICY_PATHS: &[&str] = &[".precedent.toml", ".precedentignore", ".gitattributes"];

/// The number in each function's name, and which of three layouts the function has.
type Functions = BTreeMap<i32, usize>;

fn functions() -> impl Strategy<Value = Functions> {
    prop::collection::btree_map(0..12, 0..3_usize, 1..10)
}

fn go_source(functions: &Functions) -> String {
    let write = |(number, layout): (&i32, &usize)| match layout {
        0 => format!("func f{number}(a int) {{\n\tone()\n}}\n"),
        1 => format!("func f{number}(\n\ta int,\n\tb int,\n) {{\n\ttwo()\n}}\n"),
        _ => format!("// It is new.\nfunc f{number}(a int) {{ one() }}\n"),
    };
    functions.iter().map(write).collect()
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_key_diff_is_empty_just_for_equal_values_and_the_same_in_every_format(old in document(), new in document()) {
        let compare = |path, write: fn(&Value) -> String| {
            // The blank lines make a change even of equal values.
            details(with_files(&[(path, &write(&old), &(write(&new) + "\n\n"))]))
        };
        let from_json = compare("a.json", |value| format!("{value:#}\n"));
        let from_yaml = compare("a.yaml", |value| format!("{value}\n"));
        let from_toml = compare("a.toml", |value| toml::to_string(value).unwrap());
        prop_assert_eq!(from_json == ["no key or value changed"], old == new);
        prop_assert!(from_json.iter().all(|line| !line.starts_with('|')));
        prop_assert_eq!(&from_json, &from_yaml);
        prop_assert_eq!(sorted(from_json), sorted(from_toml));
    }

    #[test]
    fn any_text_gives_a_bounded_digest(
        (path, old, new) in prop_oneof![
            (prop::sample::select(CONFIG_PATHS), text_from(CONFIG_PIECES), text_from(CONFIG_PIECES)),
            (prop::sample::select(CODE_PATHS), text_from(CODE_PIECES), text_from(CODE_PIECES)),
        ]
    ) {
        for input_of in [with_files, diff_only] {
            prop_assert!(review(input_of(&[(path, &old, &new)])).digest.len() <= 6000);
        }
    }

    #[test]
    fn a_bare_diff_never_reports_the_removal_of_what_is_still_there(
        old in functions(),
        new in functions(),
        context in 0..4_usize,
    ) {
        let diff = unified_diff(&[("a.go", &go_source(&old), &go_source(&new))], context);
        let change = precedent_diff::parse(diff.as_bytes()).unwrap();
        for line in details(Input { change, ..Input::default() }) {
            let number_after = |prefix| line.strip_prefix(prefix)?.split('(').next()?.parse::<i32>().ok();
            prop_assert!(number_after("- func f").is_none_or(|removed| !new.contains_key(&removed)), "{line}");
            prop_assert!(number_after("+ func f").is_none_or(|added| !old.contains_key(&added)), "{line}");
        }
    }

    #[test]
    fn any_settings_are_used_or_refused_by_name(
        text in text_from(SETTINGS_PIECES),
        path in prop::sample::select(POLICY_PATHS),
    ) {
        let base_files = vec![(path.to_owned(), text.into_bytes())];
        if let Err(error) = Policy::read(&base_files) {
            prop_assert!(error.to_string().contains(path));
        } else {
            let analysis = analyse(Input { base_files, ..diff_only(&[("é/a", "", "é\n")]) }).unwrap();
            prop_assert_eq!(analysis.draft.finish(1).files.len(), 1);
        }
    }
}
