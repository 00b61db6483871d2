//! The file that a patch is for, and the steps from a rewrite to a checked edit of that file.

use precedent_diff::trim_bom_and_cr;
use precedent_domain::{REDACTED, Suggestion, Window};

use crate::alignment::align;
use crate::indentation::restore_layout;
use crate::intent::Intent;
use crate::lines::{is_blank, trimmed_range};
use crate::nesting::count_outdented_closers;
use crate::overrun::without_overrun;
use crate::style::Style;
use crate::suggestion::smallest_suggestion;

/// The change that a rewrite amounts to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    /// The rewrite changes nothing that counts.
    Nothing,
    Patch(Suggestion),
    /// The code changed, but applying the change would damage the file.
    Withheld(WithheldReason),
}

/// The reason why a rewrite that changes the code is not offered as a patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum WithheldReason {
    /// The rewrite cannot be aligned with its window.
    #[error("the revision leaves out code, or unbalances its brackets")]
    Misfit,
    #[error("the revision adds a syntax error")]
    Syntax,
    /// Applying the edit would write the placeholder where the secret was, or lose the secret unseen.
    #[error("the edit touches a redacted secret")]
    Secret,
    #[error("the edit touches bytes that are not UTF-8")]
    Encoding,
}

/// A function that says whether the lines after an edit have a syntax error that the lines before it lack.
type SyntaxCheck<'a> = &'a dyn Fn(&[&str], &[&str]) -> bool;

/// The file that a patch is for, or as much of it as is known.
pub struct PatchTarget<'a> {
    /// The number of the first of `lines`.
    start: u32,
    lines: Vec<&'a str>,
    style: Style,
    adds_syntax_error: SyntaxCheck<'a>,
}

impl<'a> PatchTarget<'a> {
    /// Makes a target of `lines`, the first of which has the number `start`. `path` tells the language.
    pub fn new(path: &str, start: u32, lines: Vec<&'a str>, adds_syntax_error: SyntaxCheck<'a>) -> Self {
        let lines: Vec<_> = lines.into_iter().map(trim_bom_and_cr).collect();
        Self { start, style: Style::detect(path, &lines), lines, adds_syntax_error }
    }

    /// Returns the edit that `revised` amounts to, for a person's comment on all of `window`.
    ///
    /// Even if the comment mentions layout, a change of layout counts only when nothing else changes.
    pub fn edit_for_comment(&self, window: &Window<'_>, revised: &str, comment: &str) -> Edit {
        let intent = Intent::from_comment(comment);
        match self.edit(window, revised, Intent { is_about_layout: false, ..intent }) {
            Edit::Nothing if intent.is_about_layout => self.edit(window, revised, intent),
            edit => edit,
        }
    }

    /// Returns the edit that `revised` amounts to, as a rewrite of `window`. The crate's documentation lists the steps.
    pub fn edit(&self, window: &Window<'_>, revised: &str, intent: Intent) -> Edit {
        // A code fence swallows blank lines at either end, so those take no part.
        let shown = trimmed_range(&window.lines, is_blank);
        let raw_lines = &window.lines[shown.clone()];
        let old: Vec<_> = raw_lines.iter().copied().map(trim_bom_and_cr).collect();
        let new: Vec<_> = revised.lines().map(trim_bom_and_cr).collect();
        let end_in_file = window.start.0.saturating_sub(self.start) as usize + shown.end;
        let new = without_overrun(&old, &new, self.lines.get(end_in_file..).unwrap_or_default());
        if !self.is_changed(&old, new, intent) {
            return Edit::Nothing;
        }

        let focus = window.focus.map(|focus| focus.saturating_sub(shown.start).min(old.len() - 1));
        let Some(alignment) = align(&old, new, focus, intent.may_shrink, &self.style) else {
            return Edit::Withheld(WithheldReason::Misfit);
        };

        let replaced = &old[alignment.old.clone()];
        let replacement = &new[alignment.new];
        if count_outdented_closers(replacement, &self.style) > count_outdented_closers(replaced, &self.style) {
            return Edit::Withheld(WithheldReason::Misfit);
        }

        let is_on_comment = focus.is_some_and(|index| self.style.has_no_code(old[index]));
        let restore = |may_drop_comments| {
            let intent = Intent { may_drop_comments, ..intent };
            let lines = restore_layout(replaced, replacement, &self.style, intent);
            self.is_changed(replaced, &lines, intent).then_some(lines)
        };
        // A comment that is lost beside another edit is a slip. If nothing else changes, its loss may be the edit.
        let restored = restore(intent.may_drop_comments || is_on_comment)
            .or_else(|| restore(intent.may_shrink || focus.is_none()));
        let Some(restored) = restored else { return Edit::Nothing };

        let start = window.start.0 + (shown.start + alignment.old.start) as u32;
        let suggestion = smallest_suggestion(start, &raw_lines[alignment.old], &restored, window.line_ending());
        match self.check(&suggestion) {
            Ok(()) => Edit::Patch(suggestion),
            Err(reason) => Edit::Withheld(reason),
        }
    }

    /// Returns a text that is equal for two pieces of code that differ only in layout which the language ignores.
    pub fn normalize(&self, lines: &[&str]) -> String {
        self.style.normalize(lines)
    }

    fn is_changed(&self, old: &[&str], new: &[impl AsRef<str>], intent: Intent) -> bool {
        let differs = old.iter().copied().ne(new.iter().map(AsRef::as_ref));
        differs && (intent.is_about_layout || self.style.normalize(old) != self.style.normalize(new))
    }

    /// Checks that applying `suggestion` would not damage the file.
    fn check(&self, suggestion: &Suggestion) -> Result<(), WithheldReason> {
        let touches =
            |placeholder: &str| suggestion.text.contains(placeholder) || suggestion.original.contains(placeholder);
        if touches(REDACTED) {
            return Err(WithheldReason::Secret);
        }
        if touches("\u{fffd}") {
            return Err(WithheldReason::Encoding);
        }
        match suggestion.apply(self.start, &self.lines) {
            Some(edited) if !(self.adds_syntax_error)(&self.lines, &edited) => Ok(()),
            _ => Err(WithheldReason::Syntax),
        }
    }
}

#[cfg(test)]
mod tests {
    use precedent_diff::NewLine;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Makes a target of the window alone, in which `= =` is the only syntax error.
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

    /// Checks the first line, the last line and the text of the patch.
    #[track_caller]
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
            assert_eq!(run(old, new, false), Edit::Nothing, "{old}");
            assert!(matches!(run(old, new, true), Edit::Patch(_)), "{old}");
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
    fn a_block_that_the_rewrite_leaves_open_does_not_take_an_outer_blocks_bracket() {
        let original = "f() {\n\tn = g();\n\tuse(n);\n}";
        let left_open = "f() {\n\tn = g();\n\tif (n < 0) {\n\t\treturn;\n\tuse(n);\n}";
        assert_eq!(run(original, left_open, false), Edit::Withheld(WithheldReason::Misfit));
        let closed = "f() {\n\tn = g();\n\tif (n > 0) {\n\t\tuse(n);\n\t}";
        check(original, closed, (12, 12, "\tif (n > 0) {\n\t\tuse(n);\n\t}"));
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

    /// The pattern of a line of code, with any indentation and either line ending.
    const CODE_LINE: &str =
        "( {0,5}|\t{0,2})(if a \\{|\\}\\)?|f\\(é|g\\(1\\)|g\\(2\\)|// é|case 1:|else:|\"\\{|pass|\\.\\.\\.|)\r?";

    /// The pattern of a few lines, each of one letter or blank.
    const SHORT_TEXT: &str = "[ab](\n[ab]?){0,6}\n[ab]";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_rewrite_of_any_code_gives_a_patch_that_applies_or_none(
            [old, new] in prop::array::uniform2(prop::collection::vec(CODE_LINE, 0..9)),
            path in prop::sample::select(vec!["a.go", "a.py", "a.yaml", "a.txt"]),
            focus in prop::option::of(0_usize..9),
            [is_about_layout, may_shrink] in prop::array::uniform2(any::<bool>()),
        ) {
            let Some(window) = Window::whole(NewLine(3), old.iter().map(String::as_str).collect()) else { return Ok(()) };
            let window = Window { focus, ..window };
            let intent = Intent { is_about_layout, may_shrink, may_drop_comments: false };
            let target = target(path, &window);
            match target.edit(&window, &new.join("\n"), intent) {
                Edit::Patch(patch) => prop_assert!(patch.apply(3, &target.lines).is_some_and(|after| after != target.lines)),
                edit => prop_assert_ne!(edit, Edit::Withheld(WithheldReason::Syntax)),
            }
        }

        #[test]
        fn applying_a_suggestion_gives_the_revised_code(old in SHORT_TEXT, new in SHORT_TEXT) {
            let old = format!("first\n{old}\nlast");
            let new = format!("first\n{new}\nlast");
            let mut lines: Vec<_> = old.split('\n').collect();
            match run(&old, &new, true) {
                Edit::Nothing => prop_assert_eq!(old, new),
                Edit::Withheld(_) => prop_assert!(new.len() < old.len()),
                Edit::Patch(Suggestion { line, end_line, text, original }) => {
                    let replacement = text.split('\n').filter(|_| !text.is_empty());
                    let replaced: Vec<_> = lines.splice(line as usize - 10..=end_line as usize - 10, replacement).collect();
                    prop_assert_eq!(replaced.join("\n"), original);
                    prop_assert_eq!(lines.join("\n"), new);
                }
            }
        }
    }
}
