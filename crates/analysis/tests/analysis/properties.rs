//! Seeded property tests of the readers.

use precedent_analysis::{Input, Policy, analyse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::{bare, details, diff, review, whole};

fn config() -> ProptestConfig {
    ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() }
}

fn document() -> impl Strategy<Value = Value> {
    let map =
        |inner| prop::collection::btree_map("[a-d]", inner, 1..4).prop_map(|it| it.into_iter().collect::<Value>());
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

/// Text from the pieces that these readers treat specially.
fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|it| it.concat() + "\n")
}

const DATA: &[&str] =
    &["a", ": ", "- ", "\n", "  ", "&x ", "*x", "<<: ", "[", "]", "{", "}", ",", "\"", "|", "---\n", " = ", "é", "1"];
const CODE: &[&str] = &[
    "func ", "def ", "class ", "a", "(", ")", "{", "}", "\n", "\t", "  ", ":", ";", "import ", "'", "é", " = ", "//",
    ",",
];
const SETTINGS: &[&str] = &[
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

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_key_diff_is_empty_just_for_equal_values_and_the_same_in_every_format(old in document(), new in document()) {
        let compare = |path, write: fn(&Value) -> String| details(whole(&[(path, &write(&old), &(write(&new) + "\n\n"))]));
        let from_json = compare("a.json", |it| format!("{it:#}\n"));
        prop_assert_eq!(from_json == ["no key or value changed"], old == new);
        prop_assert!(from_json.iter().all(|line| !line.starts_with('|')));
        prop_assert_eq!(&from_json, &compare("a.yaml", |it| format!("{it}\n")));
        let sorted = |mut lines: Vec<String>| (lines.sort(), lines).1;
        prop_assert_eq!(sorted(from_json), sorted(compare("a.toml", |it| toml::to_string(it).unwrap())));
    }

    #[test]
    fn any_text_gives_a_bounded_digest(
        (path, old, new) in prop_oneof![
            (prop::sample::select(&["a.yaml", "a.json", "a.toml"][..]), soup(DATA), soup(DATA)),
            (prop::sample::select(&["a.go", "a.py", "a.rs", "a.ts", "a.java", "a.cc"][..]), soup(CODE), soup(CODE)),
        ]
    ) {
        for send in [whole, bare] {
            prop_assert!(review(send(&[(path, &old, &new)])).digest.len() <= 6000);
        }
    }

    #[test]
    fn a_bare_diff_never_reports_the_removal_of_what_is_still_there(
        old in prop::collection::btree_map(0..12, 0..3_usize, 1..10),
        new in prop::collection::btree_map(0..12, 0..3_usize, 1..10),
        context in 0..4_usize,
    ) {
        let form = |(name, form): (&i32, &usize)| match form {
            0 => format!("func f{name}(a int) {{\n\tone()\n}}\n"),
            1 => format!("func f{name}(\n\ta int,\n\tb int,\n) {{\n\ttwo()\n}}\n"),
            _ => format!("// It is new.\nfunc f{name}(a int) {{ one() }}\n"),
        };
        let [before, after] = [&old, &new].map(|it| it.iter().map(form).collect::<String>());
        let change = precedent_diff::parse(diff(&[("a.go", &before, &after)], context).as_bytes()).unwrap();
        for line in details(Input { change, ..Input::default() }) {
            let name = |lead| line.strip_prefix(lead)?.split('(').next()?.parse::<i32>().ok();
            prop_assert!(name("- func f").is_none_or(|it| !new.contains_key(&it)), "{line}");
            prop_assert!(name("+ func f").is_none_or(|it| !old.contains_key(&it)), "{line}");
        }
    }

    #[test]
    fn any_settings_are_used_or_refused_by_name(text in soup(SETTINGS), path in prop::sample::select(&[".precedent.toml", ".precedentignore", ".gitattributes"][..])) {
        let base_files = vec![(path.to_owned(), text.into_bytes())];
        match Policy::read(&base_files) {
            Ok(_) => prop_assert_eq!(analyse(Input { base_files, ..bare(&[("é/a", "", "é\n")]) }).unwrap().draft.finish(1).files.len(), 1),
            Err(error) => prop_assert!(error.to_string().contains(path)),
        }
    }
}
