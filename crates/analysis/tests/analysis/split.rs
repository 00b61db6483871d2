//! Splitting long hunks.

use precedent_analysis::{Input, analyse};

use crate::support::{diff_only, with_files};

/// Returns the first changed line of each piece.
fn first_lines(input: Input) -> Vec<String> {
    let excerpts = analyse(input).unwrap().excerpts;
    assert!(excerpts.iter().all(|excerpt| excerpt.len() <= 80));
    excerpts.iter().map(|excerpt| excerpt.changed_lines()[0].trim().to_owned()).collect()
}

#[test]
fn a_long_hunk_is_cut_between_functions_and_comments_stay_with_theirs() {
    // The unindented lines of the string would mislead a guess from the layout.
    let function = |name| format!("// {name} is long.\nfunc {name}() {{\n\ts := `\n{}`\n}}\n", "\ntext\n".repeat(14));
    let new = format!("package a\n{}", ["a", "b", "c", "d", "e"].map(function).concat());
    for input_of in [with_files, diff_only] {
        assert_eq!(
            first_lines(input_of(&[("a.go", "package a\n", &new)])),
            ["// a is long.", "// c is long.", "// e is long."]
        );
    }
}

#[test]
fn a_long_class_is_cut_between_methods_and_other_text_between_paragraphs() {
    let method = |name| format!("    @cached\n    def {name}(self):\n{}", "        step()\n".repeat(48));
    let class = format!("class A:\n{}", ["a", "b", "c"].map(method).concat());
    assert_eq!(first_lines(diff_only(&[("a.py", "", &class)])), ["class A:", "@cached", "@cached"]);
    let text = ["one", "two", "three"].map(|word| format!("{word}\n{}\n", "more\n".repeat(50))).concat();
    assert_eq!(first_lines(diff_only(&[("a.txt", "", &text)])), ["one", "two", "three"]);
}
