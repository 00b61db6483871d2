//! The changes to the keys of configuration files, as the digest shows them.

use crate::support::{details, diff_only, with_files};

#[track_caller]
fn check(path: &str, old: &str, new: &str, expected: &[&str]) {
    assert_eq!(details(with_files(&[(path, old, new)])), expected);
}

#[test]
fn paths_have_dots_and_indices_and_both_values() {
    let old =
        "replicas: 2\nport: 80\nlegacy: {on: true}\nlabels: {app.io/name: a}\nargs: [a, c]\nnote: |\n  one\n  two\n";
    let new = "replicas: 3\nport: '80'\nlabels: {app.io/name: b}\nargs: [a, b, c]\nnote: |\n  one\n  2\n  3\nbgp: {peers: [{asn: 65001}]}\n";
    let expected = [
        "~ replicas: 2 → 3",
        r#"~ port: 80 → "80""#,
        r#"~ labels."app.io/name": "a" → "b""#,
        r#"+ args[1] = "b""#,
        "~ note: text changed (2 → 3 lines)",
        "+ bgp.peers[0].asn = 65001",
        "- legacy.on = true",
    ];
    check("values.yaml", old, new, &expected);
    check("a.json", r#"{"a": {"b": [1, 2]}}"#, r#"{"a": {"b": [1, null]}}"#, &["~ a.b[1]: 2 → null"]);
    check(
        "a.toml",
        "[[bin]]\nname = 'x'\nat = 2024-01-01\n",
        "[[bin]]\nname = 'x'\nat = 2025-01-01\n",
        &["~ bin[0].at: 2024-01-01 → 2025-01-01"],
    );
}

#[test]
fn a_change_to_an_anchor_shows_wherever_it_is_used() {
    let file = |size| {
        format!("base: &base {{size: {size}, tier: a}}\nweb: {{<<: *base, tier: b}}\ndb:\n  size: 9\n  <<: [*base]\n")
    };
    check("a.yml", &file(1), &file(2), &["~ base.size: 1 → 2", "~ web.size: 1 → 2"]);
}

#[test]
fn manifests_are_matched_by_kind_and_name() {
    let manifest = |kind, port| format!("---\nkind: {kind}\nmetadata: {{name: web}}\nport: {port}\n");
    let old = manifest("Service", 1) + &manifest("Pod", 2);
    check("a.yaml", &old, &(manifest("Pod", 2) + &manifest("Service", 1)), &["no key or value changed"]);
    check(
        "a.yaml",
        &old,
        &(manifest("Job", 1) + &manifest("Pod", 3)),
        &["+ Job web", "~ Pod web: port: 2 → 3", "- Service web"],
    );
}

#[test]
fn list_items_are_matched_by_name_and_their_order_counts() {
    check(
        "a.yaml",
        "- {name: a, v: 1}\n- {name: b, v: 1}\n",
        "- {name: c}\n- {name: a, v: 2}\n- {name: b, v: 1}\n",
        &[r#"+ [0].name = "c""#, "~ [1].v: 1 → 2"],
    );
    check("a.yaml", "steps: [a, b, c]\n", "steps: [c, b, a]\n", &["~ steps: reordered"]);
}

#[test]
fn templates_broken_files_and_bombs_fall_back_to_lines() {
    let levels = (1..30).map(|level| format!("k{level}: &k{level} [*k{0}, *k{0}, *k{0}]\n", level - 1));
    let bomb = format!("k0: &k0 [x]\n{}", levels.collect::<String>());
    let deep = |open: &str, close: &str| format!("{}{}\n", open.repeat(100_000), close.repeat(100_000));
    for (path, new) in [
        ("chart/templates/a.yaml", "a: \"{{ .Values.a }}\"\n"),
        ("a.yaml", "a: {{ .Values.a }}\n"),
        ("a.yaml", "a: [\n"),
        ("a.yaml", "a: &a [*a]\n"),
        ("a.yaml", &bomb),
        ("a.yaml", &deep("[", "]")),
        ("a.toml", &format!("a = {}", deep("[", "]"))),
        ("a.toml", &format!("{} = 1\n", ["a"; 50_000].join("."))),
        ("a.json", &deep("[\n", "]\n")),
    ] {
        assert!(details(with_files(&[(path, "", new)]))[0].starts_with("|+"), "{}", &new[..new.len().min(30)]);
    }
}

#[test]
fn a_bare_hunk_gives_the_part_of_the_path_that_it_shows() {
    let yaml = |tag| {
        format!(
            "a: 1\nspec:\n  b: 1\n  containers:\n  - name: web\n    x: 1\n    y: 1\n    z: 1\n    image: {tag}\n  - name: db\n  c: 1\n"
        )
    };
    assert_eq!(details(diff_only(&[("a.yaml", &yaml("v1"), &yaml("v2"))])), [r#"~ ….…[0].image: "v1" → "v2""#]);
    let json = |version| {
        format!(
            "{{\n  \"a\": 1,\n  \"b\": 1,\n  \"c\": 1,\n  \"dependencies\": {{\n    \"left\": \"{version}\"\n  }}\n}}\n"
        )
    };
    assert_eq!(
        details(diff_only(&[("package.json", &json("1.0"), &json("2.0"))])),
        [r#"~ dependencies.left: "1.0" → "2.0""#]
    );
    let toml = |value| format!("[package]\na = 1\nb = 1\nc = 1\nd = {value}\n");
    assert_eq!(details(diff_only(&[("a.toml", &toml(1), &toml(2))])), ["~ ….d: 1 → 2"]);
}

#[test]
fn a_moved_key_is_no_removal_and_a_long_number_is_not_unchanged() {
    let others: String = (0..9).map(|number| format!("  k{number}: 0\n")).collect();
    let moved = details(diff_only(&[("a.yaml", &format!("a:\n  x: 1\n{others}"), &format!("a:\n{others}  x: 1\n"))]));
    assert_eq!(moved, ["|- x: 1", "|+ x: 1"]);
    check(
        "a.json",
        "[123456789012345678901]",
        "[123456789012345678902]",
        &["|- [123456789012345678901]", "|+ [123456789012345678902]"],
    );
}
