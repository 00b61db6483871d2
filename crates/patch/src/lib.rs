//! From a refiner's rewrite of a window to the smallest edit of the file.

mod alignment;
mod compat;
mod indentation;
mod intent;
mod lineage;
mod nesting;
mod style;

pub use intent::Intent;
use precedent_diff::code_of;
use style::Style;

use precedent_domain::{REDACTED, Suggestion, Window};

/// What a rewrite amounts to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    Nothing,
    Patch(Suggestion),
    /// The code changed, but applying the change would damage the file.
    Withheld(WithheldReason),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum WithheldReason {
    #[error("the revision leaves out code, or unbalances its brackets")]
    Misfit,
    #[error("the revision adds a syntax error")]
    Syntax,
    #[error("the edit touches a redacted secret")]
    Secret,
    #[error("the edit touches bytes that are not UTF-8")]
    Encoding,
}

/// Whether the second of two texts has a syntax error that the first lacks.
type SyntaxCheck<'a> = &'a dyn Fn(&[&str], &[&str]) -> bool;

/// As much as is known of the file that a patch is for.
pub struct PatchTarget<'a> {
    /// The number of the first of `lines`.
    pub(crate) start: u32,
    pub(crate) lines: Vec<&'a str>,
    pub(crate) style: Style,
    adds_syntax_error: SyntaxCheck<'a>,
}

impl<'a> PatchTarget<'a> {
    pub fn new(path: &str, start: u32, lines: Vec<&'a str>, adds_syntax_error: SyntaxCheck<'a>) -> Self {
        let lines: Vec<_> = lines.into_iter().map(code_of).collect();
        Self { start, style: Style::of(path, &lines), lines, adds_syntax_error }
    }

    /// The edit for a person's comment on all of `window`. Layout is its matter only if nothing else changes.
    pub fn edit_for_comment(&self, window: &Window<'_>, revised: &str, comment: &str) -> Edit {
        let intent = Intent::from_comment(comment);
        match self.edit(window, revised, Intent { is_about_layout: false, ..intent }) {
            Edit::Nothing if intent.is_about_layout => self.edit(window, revised, intent),
            edit => edit,
        }
    }

    /// Returns a text that is equal for two pieces of code that differ only in layout which the language ignores.
    pub fn normalize(&self, lines: &[&str]) -> String {
        self.style.essence(lines)
    }

    pub fn edit(&self, window: &Window<'_>, revised: &str, intent: Intent) -> Edit {
        // Fences swallow blank lines at either end, so those take no part.
        let (blanks, raw) = without_blank_ends(&window.lines);
        let old: Vec<_> = raw.iter().map(|line| code_of(line)).collect();
        let below = self.lines.get((window.start.0.saturating_sub(self.start)) as usize + blanks + raw.len()..);
        let revised =
            alignment::without_overrun(&old, revised.lines().map(code_of).collect(), below.unwrap_or_default());
        let is_same = |old: &[&str], new: &[&str]| {
            old == new || (!intent.is_about_layout && self.style.essence(old) == self.style.essence(new))
        };
        if is_same(&old, &revised) {
            return Edit::Nothing;
        }
        let focus = window.focus.map(|focus| focus.saturating_sub(blanks).min(old.len() - 1));
        let Some((part, written)) = alignment::align(&old, &revised, focus, intent.may_shrink, &self.style) else {
            return Edit::Withheld(WithheldReason::Misfit);
        };
        let is_on_remark = focus.is_some_and(|at| self.style.code(old[at]).is_empty());
        let intent = Intent { may_drop_remarks: intent.may_drop_remarks || is_on_remark, ..intent };
        let (skipped, raw, old) = (blanks + part.start, &raw[part.clone()], &old[part]);
        let restore = |intent| indentation::restore(old, &revised[written.clone()], &self.style, intent);
        let changes = |new: &Vec<String>| !is_same(old, &new.iter().map(String::as_str).collect::<Vec<_>>());
        // A lost comment is a slip beside another edit. Alone, it is the edit.
        let versions = [intent, Intent { may_drop_remarks: intent.may_shrink || focus.is_none(), ..intent }];
        let Some(new) = versions.into_iter().map(restore).find(changes) else { return Edit::Nothing };
        let suggestion = smallest(window.start.0 + skipped as u32, raw, &new, window.line_ending());
        let touches = |mark: &str| suggestion.text.contains(mark) || suggestion.original.contains(mark);
        match () {
            // Applying it would write the mark where the secret was, or lose the secret unseen.
            () if touches(REDACTED) => Edit::Withheld(WithheldReason::Secret),
            () if touches("\u{fffd}") => Edit::Withheld(WithheldReason::Encoding),
            () if suggestion
                .apply(self.start, &self.lines)
                .is_none_or(|after| (self.adds_syntax_error)(&self.lines, &after)) =>
            {
                Edit::Withheld(WithheldReason::Syntax)
            }
            () => Edit::Patch(suggestion),
        }
    }
}

/// All of `revised`, with the indentation and the blank lines of `original`.
pub fn reindent(path: &str, original: &str, revised: &str) -> String {
    let [original, revised] = [original, revised].map(|text| text.lines().collect::<Vec<_>>());
    let (original, revised) = (without_blank_ends(&original).1, without_blank_ends(&revised).1);
    indentation::restore(
        original,
        revised,
        &Style::of(path, original),
        Intent { may_drop_remarks: true, ..Intent::default() },
    )
    .join("\n")
}

/// Replaces the fewest of `raw`, whose first line has the number `start`, so that they become `new`.
fn smallest(start: u32, raw: &[&str], new: &[String], ending: &str) -> Suggestion {
    let same = |(old, new): &(&&str, &String)| code_of(old) == *new;
    let mut prefix = raw.iter().zip(new).take_while(same).count();
    let mut suffix = raw[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(same).count();
    // A suggestion replaces at least one line, and its empty text means deletion rather than one empty line.
    if prefix + suffix == raw.len() || new[prefix..new.len() - suffix] == [""] {
        if prefix > 0 { prefix -= 1 } else { suffix = suffix.saturating_sub(1) }
    }
    let replaced = &raw[prefix..raw.len() - suffix];
    let text = new[prefix..new.len() - suffix].join(ending);
    let mark = if replaced[0].starts_with('\u{feff}') && !text.is_empty() { "\u{feff}" } else { "" };
    Suggestion {
        line: start + prefix as u32,
        end_line: start + (prefix + replaced.len()) as u32 - 1,
        text: format!("{mark}{text}"),
        original: replaced.join("\n").trim_end_matches('\r').to_owned(),
    }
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

    fn target<'a>(path: &str, window: &Window<'a>) -> PatchTarget<'a> {
        PatchTarget::new(path, window.start.0, window.lines.clone(), &|_, after| after.concat().contains("= ="))
    }

    fn run(original: &str, revised: &str, is_about_layout: bool) -> Edit {
        let lines: Vec<_> = original.split('\n').collect();
        // The comment is on the first line that the rewrite does not copy.
        let copied = lines.iter().zip(revised.split('\n')).take_while(|(a, b)| *a == b).count();
        let window = Window { start: NewLine(10), focus: Some(copied.min(lines.len() - 1)), lines };
        target("a.c", &window).edit(&window, revised, Intent { is_about_layout, ..Intent::default() })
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
        check("a(1)\n\nb\n\nc(1)\nd", "a(2)\nb\nc(2)\nd", (10, 14, "a(2)\n\nb\n\nc(2)"));
    }

    #[test]
    fn a_comment_that_the_model_only_forgot_stays() {
        check("a(1)\n// Why.\nb(1)\nc", "a(2)\nb(1)\nc", (10, 10, "a(2)"));
        check("a\n// Stale.\nb", "a\nb", (11, 11, ""));
    }

    #[test]
    fn line_endings_tabs_and_the_byte_order_mark_are_the_files_own() {
        check("\u{feff}a\r\n\tb\r", "A\n    x\n    b", (10, 10, "\u{feff}A\r\n\tx"));
    }

    #[test]
    fn white_space_is_a_change_only_for_a_comment_on_layout() {
        assert_eq!(run("if a:\n  b\nc", "if a:\n  b\n\n  c", false), Edit::Nothing);
        assert_eq!(run("if a:\n  b\nc", "\nif a:\n  b\nc\n", true), Edit::Nothing);
        for (old, new) in [("a \nb", "a\nb"), ("a\n\nb", "a\nb"), ("a\n  b", "a\nb"), ("f(a,b)", "f(a, b)")] {
            assert!(run(old, new, false) == Edit::Nothing && matches!(run(old, new, true), Edit::Patch(_)), "{old}");
        }
        assert!(matches!(run("if a:\n  b\nc", "if a:\n  b\n  c", true), Edit::Patch(Suggestion { line: 12, .. })));
    }

    #[test]
    fn a_quotation_of_the_commented_lines_changes_nothing() {
        let window = Window {
            start: NewLine(1),
            focus: Some(2),
            lines: vec!["\t} else {", "\t\tif a {", "\t\t\tb()", "\t\t}", "\t\tc()"],
        };
        let edit = |revised| target("a.go", &window).edit(&window, revised, Intent::default());
        assert_eq!(edit("if a {\n    b()\n}"), Edit::Nothing);
        let Edit::Patch(patch) = edit("if a {\n    B()\n}\nc()\n}") else { panic!("no patch") };
        assert_eq!((patch.line, patch.end_line, patch.text.as_str()), (3, 3, "\t\t\tB()"));
    }

    #[test]
    fn an_edit_that_would_damage_the_file_is_withheld() {
        assert_eq!(run("a\nb\nc\nd\ne", "C", false), Edit::Withheld(WithheldReason::Misfit));
        assert_eq!(run("a\nb = 1", "a\nb = = 1", false), Edit::Withheld(WithheldReason::Syntax));
        assert_eq!(run("a\n// caf\u{fffd}", "a\n// cafe", false), Edit::Withheld(WithheldReason::Encoding));
        assert_eq!(run("a\nkey = <redacted>", "a\nkey := <redacted>", false), Edit::Withheld(WithheldReason::Secret));
        check("a\n// caf\u{fffd}", "A\n// caf\u{fffd}", (10, 10, "A"));
    }

    #[test]
    fn a_persons_words_say_whether_code_may_go_or_only_move() {
        let window = Window::whole(NewLine(1), vec!["f(a,b)", "b()", "c()", "if d {"]).unwrap();
        let text = |revised, comment| match target("a.go", &window).edit_for_comment(&window, revised, comment) {
            Edit::Patch(patch) => format!("{}-{} {}", patch.line, patch.end_line, patch.text),
            other => format!("{other:?}"),
        };
        assert_eq!(text("if d {\n}", "Remove the calls."), "1-3 ");
        assert_eq!(text("if e {\n}", "Rename d."), "4-4 if e {");
        assert_eq!(text("f(a, b)\nb()\nc()\nif d {", "Run gofmt."), "1-1 f(a, b)");
        assert_eq!(text("f(a, b)\nb()\nc()\nif d {", "Is this right?"), "Nothing");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_rewrite_of_any_code_gives_a_patch_that_applies_or_none(
            [old, new] in prop::array::uniform2(prop::collection::vec("( {0,5}|\t{0,2})(if a \\{|\\}\\)?|f\\(é|g\\(1\\)|g\\(2\\)|// é|case 1:|else:|\"\\{|pass|\\.\\.\\.|)\r?", 0..9)),
            path in prop::sample::select(vec!["a.go", "a.py", "a.yaml", "a.txt"]),
            focus in prop::option::of(0_usize..9),
            [is_about_layout, may_shrink] in prop::array::uniform2(any::<bool>()),
        ) {
            let Some(window) = Window::whole(NewLine(3), old.iter().map(String::as_str).collect()) else { return Ok(()) };
            let (window, intent) = (Window { focus, ..window }, Intent { is_about_layout, may_shrink, may_drop_remarks: false });
            let target = target(path, &window);
            match target.edit(&window, &new.join("\n"), intent) {
                Edit::Patch(patch) => prop_assert!(patch.apply(3, &target.lines).is_some_and(|after| after != target.lines)),
                edit => prop_assert_ne!(edit, Edit::Withheld(WithheldReason::Syntax)),
            }
        }

        #[test]
        fn applying_a_suggestion_gives_the_revised_code(old in "[ab](\n[ab]?){0,6}\n[ab]", new in "[ab](\n[ab]?){0,6}\n[ab]") {
            let (old, new) = (format!("first\n{old}\nlast"), format!("first\n{new}\nlast"));
            let mut lines: Vec<_> = old.split('\n').collect();
            match run(&old, &new, true) {
                Edit::Nothing => prop_assert_eq!(old, new),
                Edit::Withheld(_) => prop_assert!(new.len() < old.len()),
                Edit::Patch(Suggestion { line, end_line, text, original }) => {
                    let replacement = text.split('\n').filter(|_| !text.is_empty());
                    let replaced: Vec<_> = lines.splice(line as usize - 10..=end_line as usize - 10, replacement).collect();
                    prop_assert_eq!((replaced.join("\n"), lines.join("\n")), (original.clone(), new));
                }
            }
        }
    }
}
