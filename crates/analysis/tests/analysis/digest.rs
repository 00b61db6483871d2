//! The digest as a whole, and the order of files.

use precedent_analysis::analyse;

use crate::support::{diff_only, review};

#[test]
fn source_comes_before_configuration_tests_documents_and_generated_files() {
    let edits = [
        ("go.sum", "", "a\n"),
        ("README.md", "Old.\n", "New.\n"),
        ("a_test.go", "", "package a\nfunc TestA() {}\n"),
        ("values.yaml", "a: 1\n", "a: 2\n"),
        ("a.go", "", "package a\nfunc A() {}\n"),
    ];
    let expected = "a.go: added, +2 -0\n  + func A()\nvalues.yaml: modified, +1 -1\n  ~ a: 1 → 2\na_test.go: added, +2 -0\n\
                    README.md: modified, +1 -1\n  |- Old.\n  |+ New.\ngo.sum: added, +1 -0 (lock file)";
    assert_eq!(review(diff_only(&edits)).digest, expected);
    let order: Vec<_> = analyse(diff_only(&edits)).unwrap().excerpts.into_iter().map(|excerpt| excerpt.path).collect();
    assert_eq!(order, ["a.go", "values.yaml", "a_test.go", "README.md"]);
}

#[test]
fn a_huge_change_fits_and_all_that_is_left_out_is_counted() {
    let code: String = (0..40).map(|number| format!("func Fünction{number}(a int) {{}}\n")).collect();
    let path_of = |number: usize| format!("pkg{}/file{number}.{}", number % 7, ["go", "md", "lock"][number % 3]);
    let paths: Vec<_> = (0..1500).map(path_of).collect();
    let mut edits: Vec<_> = paths.iter().map(|path| (path.as_str(), "", code.as_str())).collect();
    let digest = review(diff_only(&edits)).digest;
    assert!((5000..=6000).contains(&digest.len()), "{}", digest.len());

    let counted = |prefix: &str| -> usize {
        digest.lines().filter_map(|line| line.strip_prefix(prefix)?.split(' ').next()?.parse::<usize>().ok()).sum()
    };
    let listed = digest.matches(": added, ").count();
    assert_eq!(listed + counted("and "), 1500);
    assert_eq!(digest.matches("+ func").count() + counted("  and "), listed * 40);

    edits.reverse();
    assert_eq!(review(diff_only(&edits)).digest, digest);
}
