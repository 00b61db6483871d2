//! From a refiner's rewrite of a window to the smallest edit of the file.

use crate::alignment::align;
use crate::{Suggestion, Window, indentation};
use precedent_diff::code_of;

/// What a rewrite amounts to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Edit {
    Nothing,
    Patch(Suggestion),
    /// The code changed, but applying the change would damage the file.
    Unsafe,
}

/// Compares `revised` with the window. Indentation and blank lines count as a change only if `layout_matters`.
pub(crate) fn edit(window: &Window<'_>, revised: &str, layout_matters: bool) -> Edit {
    // Fences swallow blank lines at either end, so those take no part.
    let (blanks, raw) = without_blank_ends(&window.lines);
    let old: Vec<_> = raw.iter().map(|line| code_of(line)).collect();
    let revised: Vec<_> = revised.lines().collect();
    let focus = window.focus.saturating_sub(blanks).min(old.len() - 1);
    let Some((part, new)) = align(&old, &revised, focus) else { return Edit::Unsafe };
    let (skipped, raw, old) = (blanks + part.start, &raw[part.clone()], &old[part]);
    let new = indentation::restore(old, new);
    let new: Vec<_> = new.iter().map(String::as_str).collect();

    let same =
        |(a, b): &(&&str, &&str)| if layout_matters { a.trim_end() == b.trim_end() } else { a.trim() == b.trim() };
    let code =
        |lines: &[&str]| lines.iter().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect::<Vec<_>>();
    let mut prefix = old.iter().zip(&new).take_while(same).count();
    if (!layout_matters && code(old) == code(&new)) || (prefix == old.len() && prefix == new.len()) {
        return Edit::Nothing;
    }
    // An edit that wraps lines in a block moves them, so from here on indentation counts.
    let exact = |(a, b): &(&&str, &&str)| a.trim_end() == b.trim_end();
    let mut suffix = old[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(exact).count();

    // A suggestion replaces at least one line, and its empty text means deletion rather than one empty line.
    let mut lines = new[prefix..new.len() - suffix].to_vec();
    if prefix + suffix == old.len() || lines == [""] {
        if prefix > 0 {
            prefix -= 1;
            lines.insert(0, old[prefix]);
        } else if suffix > 0 {
            lines.push(old[old.len() - suffix]);
            suffix -= 1;
        }
    }
    let replaced = &raw[prefix..raw.len() - suffix];
    let Some(first) = replaced.first() else { return Edit::Unsafe };
    let ending = if window.lines.iter().any(|line| line.ends_with('\r')) { "\r\n" } else { "\n" };
    let mark = if first.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let line = window.start.0 + (skipped + prefix) as u32;
    let suggestion = Suggestion {
        line,
        end_line: line + replaced.len() as u32 - 1,
        text: format!("{mark}{}", lines.join(ending)),
        original: replaced.join("\n").trim_end_matches('\r').to_owned(),
    };
    // The diff had bytes that are not UTF-8, and a suggestion cannot write them back.
    let is_lossy = [&suggestion.text, &suggestion.original].iter().any(|it| it.contains(char::REPLACEMENT_CHARACTER));
    // Applying it would write the mark where the secret was, or lose the secret unseen.
    let is_redacted = [&suggestion.text, &suggestion.original].iter().any(|text| text.contains(crate::REDACTED));
    if is_lossy || is_redacted { Edit::Unsafe } else { Edit::Patch(suggestion) }
}

/// How many blank lines come first, and the lines between those and the last ones.
fn without_blank_ends<'a, 'b>(lines: &'a [&'b str]) -> (usize, &'a [&'b str]) {
    let has_code = |line: &&str| !line.trim().is_empty();
    let start = lines.iter().position(has_code).unwrap_or(0);
    (start, &lines[start..lines.iter().rposition(has_code).map_or(start, |last| last + 1)])
}

#[cfg(test)]
mod tests {
    use precedent_diff::NewLine;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn run(original: &str, revised: &str, layout_matters: bool) -> Edit {
        let lines: Vec<_> = original.split('\n').collect();
        // The comment is on the first line that the rewrite does not copy.
        let copied = lines.iter().zip(revised.split('\n')).take_while(|(a, b)| *a == b).count();
        edit(&Window { start: NewLine(10), focus: copied.min(lines.len() - 1), lines }, revised, layout_matters)
    }

    fn check(original: &str, revised: &str, expected: (u32, u32, &str)) {
        let Edit::Patch(patch) = run(original, revised, false) else { panic!("no patch for {revised:?}") };
        assert_eq!((patch.line, patch.end_line, patch.text.as_str()), expected);
    }

    #[test]
    fn a_suggestion_covers_only_the_lines_that_change() {
        check("\na\nb\nc\n", "a\nB\nc", (12, 12, "B"));
        check("a\nb\nc", "a\nc", (11, 11, ""));
        check("a\nb", "a\nnew\nb", (10, 10, "a\nnew"));
        check("a\nb", "new\na\nb", (10, 10, "new\na"));
        check("a\nb\nc", "a\n\nc", (10, 11, "a\n"));
    }

    #[test]
    fn line_endings_tabs_and_the_byte_order_mark_are_the_files_own() {
        check("\u{feff}a\r\n\tb\r", "A\n    x\n    b", (10, 10, "\u{feff}A\r\n\tx"));
    }

    #[test]
    fn white_space_is_a_change_only_where_layout_matters() {
        assert_eq!(run("if a:\n  b\nc", "if a:\n  b\n\n  c", false), Edit::Nothing);
        assert_eq!(run("if a:\n  b \nc", "\nif a:\n  b\nc\n", true), Edit::Nothing);
        assert!(matches!(run("if a:\n  b\nc", "if a:\n  b\n  c", true), Edit::Patch(Suggestion { line: 12, .. })));
    }

    #[test]
    fn a_quotation_of_the_commented_lines_changes_nothing() {
        let window = Window {
            start: NewLine(1),
            focus: 2,
            lines: vec!["\t} else {", "\t\tif a {", "\t\t\tb()", "\t\t}", "\t\tc()"],
        };
        assert_eq!(edit(&window, "if a {\n    b()\n}", false), Edit::Nothing);
        let Edit::Patch(patch) = edit(&window, "if a {\n    B()\n}\nc()\n}", false) else { panic!("no patch") };
        assert_eq!((patch.line, patch.end_line, patch.text.as_str()), (3, 3, "\t\t\tB()"));
    }

    #[test]
    fn an_edit_that_would_damage_the_file_is_withheld() {
        assert_eq!(run("a\nb\nc\nd\ne", "C", false), Edit::Unsafe);
        assert_eq!(run("a\n// caf\u{fffd}", "a\n// cafe", false), Edit::Unsafe);
        assert_eq!(run("a\nkey = <redacted>", "a\nkey := <redacted>", false), Edit::Unsafe);
        check("a\n// caf\u{fffd}", "A\n// caf\u{fffd}", (10, 10, "A"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn applying_a_suggestion_gives_the_revised_code(old in "[ab](\n[ab]?){0,6}\n[ab]", new in "[ab](\n[ab]?){0,6}\n[ab]") {
            let (old, new) = (format!("first\n{old}\nlast"), format!("first\n{new}\nlast"));
            let mut lines: Vec<_> = old.split('\n').collect();
            match run(&old, &new, true) {
                Edit::Nothing => prop_assert_eq!(old, new),
                Edit::Unsafe => prop_assert!(new.len() < old.len()),
                Edit::Patch(Suggestion { line, end_line, text, original }) => {
                    let replacement = text.split('\n').filter(|_| !text.is_empty());
                    let replaced: Vec<_> = lines.splice(line as usize - 10..=end_line as usize - 10, replacement).collect();
                    prop_assert_eq!((replaced.join("\n"), lines.join("\n")), (original.clone(), new));
                }
            }
        }
    }
}
