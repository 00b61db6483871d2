//! Undoes what models do to white space when they copy code.
//!
//! Some models change the unit or the margin of the indentation. Others, such as CodeReviewer, return none at all, and
//! then it is inferred from brackets and colons.

use crate::blank_lines::restore_blank_lines;
use crate::intent::Intent;
use crate::lines::{eq_trimmed, indent, indents, is_blank, is_closing_bracket, trimmed_range};
use crate::nesting::Nesting;
use crate::origin::{Origin, origins};
use crate::rescale::rescale;
use crate::style::Style;

/// Returns all of `revised`, with the indentation and the blank lines of `original`. `path` tells the language.
pub fn reindent(path: &str, original: &str, revised: &str) -> String {
    let original = lines_without_blank_ends(original);
    let revised = lines_without_blank_ends(revised);
    let intent = Intent { may_drop_comments: true, ..Intent::default() };
    restore_layout(&original, &revised, &Style::detect(path, &original), intent).join("\n")
}

fn lines_without_blank_ends(text: &str) -> Vec<&str> {
    let lines: Vec<_> = text.lines().collect();
    lines[trimmed_range(&lines, is_blank)].to_vec()
}

/// Returns `revised` with the indentation and the blank lines of `original`.
///
/// If the comment is about layout, the model's own layout stands wherever it gave one.
pub(crate) fn restore_layout(original: &[&str], revised: &[&str], style: &Style, intent: Intent) -> Vec<String> {
    let is_about_layout = intent.is_about_layout;
    let is_flat = indents(revised).all(|indent| matches!(indent, "" | " "));
    // Flat code without blocks may be the very layout that the comment asks for.
    let is_stripped = is_flat && (!is_about_layout || has_blocks(revised, style));
    let rescaled = rescale(original, revised, style, is_about_layout);
    if is_about_layout && !is_stripped {
        return rescaled;
    }

    let origins = origins(original, revised, style);
    let inferred = infer_indents(original, revised, &origins, style);
    // The inference is a guess, so an old line that the model left where it was is no sign of a slip.
    let is_in_place = |index: usize| {
        let Some(old_index) = origins[index].old_index() else { return true };
        [indent(original[old_index]), &inferred[index]].contains(&indent(&rescaled[index]))
            || is_in_new_block(&rescaled, &origins, index, original[old_index])
    };
    let trusts_model = !is_stripped && (style.has_significant_indent || (0..revised.len()).all(is_in_place));

    let mut lines = Vec::new();
    for (index, line) in revised.iter().enumerate() {
        let indent = if trusts_model { indent(&rescaled[index]) } else { &inferred[index] };
        let text = match origins[index] {
            Origin::Copied(old_index) if !is_about_layout => original[old_index].trim_start_matches([' ', '\t']),
            _ => line.trim(),
        };
        lines.push(if is_blank(line) { String::new() } else { format!("{indent}{text}") });
    }
    if is_about_layout && revised.iter().any(|line| is_blank(line)) {
        return lines;
    }
    // A comment that is reworded may well take fewer lines.
    let rewords_comment = revised
        .iter()
        .zip(&origins)
        .any(|(line, origin)| matches!(origin, Origin::Edited(_)) && style.has_no_code(line));
    restore_blank_lines(original, lines, &origins, style, intent.may_drop_comments || rewords_comment)
}

/// Returns whether the line at `index`, which was `old_line`, has moved right to stand under a new line.
///
/// Brackets do not show every block: not Ruby's, nor the body of an `if` without braces.
fn is_in_new_block(lines: &[String], origins: &[Origin], index: usize, old_line: &str) -> bool {
    let old_width = indent(old_line).len();
    let mut width = indent(&lines[index]).len();
    for (line, origin) in lines[..index].iter().zip(origins).rev().filter(|(line, _)| !is_blank(line)) {
        if width <= old_width {
            break;
        }
        if indent(line).len() < width && *origin == Origin::New {
            return true;
        }
        width = width.min(indent(line).len());
    }
    false
}

/// Returns whether some line stands inside a block that another line opens or closes.
fn has_blocks(lines: &[&str], style: &Style) -> bool {
    lines.windows(2).any(|pair| {
        style.code(pair[0]).ends_with(['{', '(', '[', ':']) || style.code(pair[1]).starts_with(is_closing_bracket)
    })
}

/// Infers the indentation of each line of `revised`, whatever the model gave it.
///
/// A new line goes where a formatter would put it. A line from `original` moves only as far as its blocks have.
fn infer_indents(original: &[&str], revised: &[&str], origins: &[Origin], style: &Style) -> Vec<String> {
    let first = original.iter().copied().find(|line| !is_blank(line)).unwrap_or_default();
    let starts_by_closing = first.trim_start().starts_with(is_closing_bracket);
    let margin = style.shift(indent(first), starts_by_closing.into());
    let old_depths = depths(original, Nesting::new(style, margin.clone()));

    let mut nesting = Nesting::new(style, margin);
    let mut block_shift = BlockShift::default();
    let mut above = None;
    let mut indents = Vec::new();
    for (&line, origin) in revised.iter().zip(origins) {
        if is_blank(line) {
            indents.push(String::new());
            continue;
        }
        let expected = nesting.expected_indent(line);
        let inferred = match origin.old_index() {
            None => expected,
            Some(old_index) if style.has_significant_indent => {
                block_shift.place(original, old_index, above.as_ref(), expected.len(), style)
            }
            Some(old_index) => style.shift(indent(original[old_index]), nesting.depth(line) - old_depths[old_index]),
        };
        nesting.read(&inferred, line);
        above = Some(PlacedLine { text: line, indent_len: inferred.len() });
        indents.push(inferred);
    }
    indents
}

/// Returns the depth of each line in blocks, relative to the first line.
fn depths(lines: &[&str], mut nesting: Nesting<'_>) -> Vec<isize> {
    let mut depths = Vec::new();
    for line in lines {
        depths.push(nesting.depth(line));
        nesting.read(indent(line), line);
    }
    depths
}

/// A line of the rewrite whose indentation has been inferred.
struct PlacedLine<'a> {
    text: &'a str,
    indent_len: usize,
}

/// The distance by which the current block has moved, in a language where indentation alone makes blocks.
#[derive(Default)]
struct BlockShift {
    levels: isize,
    /// The length of the block's old indentation. A line that had less is past the end of the block.
    old_indent_len: usize,
}

impl BlockShift {
    /// Returns the indentation of the old line at `old_index`, when it follows the line `above`.
    ///
    /// The line's block moves if the line has a new predecessor, and its old indentation is not possible after that.
    fn place(
        &mut self,
        original: &[&str],
        old_index: usize,
        above: Option<&PlacedLine<'_>>,
        expected_len: usize,
        style: &Style,
    ) -> String {
        let old_indent = indent(original[old_index]);
        if old_indent.len() < self.old_indent_len {
            self.levels = 0;
        }
        let old_above = original[..old_index].iter().rfind(|line| !is_blank(line));
        let has_same_predecessor = match (old_above, above) {
            (Some(old_above), Some(above)) => eq_trimmed(old_above, above.text),
            (old_above, above) => old_above.is_none() && above.is_none(),
        };
        let shifted_len = style.shift(old_indent, self.levels).len();
        let max_len = above.map_or(expected_len, |above| above.indent_len.max(expected_len));
        let starts_block = above.is_some_and(|above| style.code(above.text).ends_with(':'));
        let is_impossible = shifted_len > max_len || (starts_block && shifted_len < expected_len);
        if is_impossible && !has_same_predecessor && style.ignores_spacing {
            self.levels = (max_len as isize - old_indent.len() as isize) / style.unit.len() as isize;
            self.old_indent_len = old_indent.len();
        }
        style.shift(old_indent, self.levels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(path: &str, original: &str, revised: &str, expected: &str) {
        let original: Vec<_> = original.lines().collect();
        let revised: Vec<_> = revised.lines().collect();
        let restored = restore_layout(&original, &revised, &Style::detect(path, &original), Intent::default());
        assert_eq!(restored.join("\n"), expected);
    }

    /// Checks a refiner that returns `expected` without indentation or blank lines, as CodeReviewer does.
    #[track_caller]
    fn check_stripped(path: &str, original: &str, expected: &str) {
        let lines = expected.lines().filter(|line| !line.is_empty()).map(|line| format!(" {} \n", line.trim()));
        check(path, original, &lines.collect::<String>(), expected);
    }

    #[test]
    fn the_models_unit_becomes_the_files() {
        let nested = "if a {\n  b()\n  if c {\n    d()\n  }\n}";
        check("a.go", "if a {\n\tb()\n}", nested, "if a {\n\tb()\n\tif c {\n\t\td()\n\t}\n}");
        check("a.go", "\tif a {\n\t\tb()\n\t}", "if c {\n    b()\n}", "\tif c {\n\t\tb()\n\t}");
        check("a.py", "if a:\n  b()", "if a:\n    if c:\n        b()", "if a:\n  if c:\n    b()");
        check("a.py", "if a:\n    b()", "if a:\n\tc()", "if a:\n    c()");
    }

    #[test]
    fn a_block_without_braces_keeps_the_models_indentation() {
        for (path, original, wrapped) in
            [("a.c", "    g();", "    if (a)\n        g();"), ("a.rb", "  a\n  g()", "  a\n  if x\n    g()\n  end")]
        {
            check(path, original, wrapped, wrapped);
        }
    }

    #[test]
    fn a_stripped_margin_returns() {
        check("a.py", "    if a:\n        b()", "if a:\n    c()", "    if a:\n        c()");
        check("a.py", "        f(1)\n    b()", "f(2)\n    b()", "        f(2)\n    b()");
        check("a.py", "    x = 1", "x = 2", "    x = 2");
        check("a.py", "        a()\n    b()\n    c()", "a()\n    b()\n    d()", "        a()\n    b()\n    d()");
    }

    #[test]
    fn deliberate_indentation_stays() {
        let wrapped = "    if c:\n        a()\n        b()";
        check("a.py", "    a()\n    b()", wrapped, wrapped);
        let with_braces = "    if (a) {\n        b();\n        c();\n    }\n    d();";
        check("a.c", "    if (a)\n        c();\n    d();", with_braces, with_braces);
        let without_braces = "    if (a)\n        c();\n    d();";
        check("a.c", with_braces, without_braces, without_braces);
    }

    #[test]
    fn indentation_is_inferred_from_brackets_when_the_refiner_returns_none() {
        check_stripped("a.go", "\t\tx()\n\t}\n\ty()", "\t\tx()\n\t}\n\tif a &&\n\t\tb {\n\t\ty()\n\t}");
        check_stripped(
            "a.go",
            "\tgo f(func() {\n\t\tif a {\n\t\t\tb(\"}\")\n\t\t}\n\t})",
            "\tgo f(func() {\n\t\tb(\"}\")\n\t})",
        );
        check_stripped(
            "a.go",
            "\tswitch x {\n\tcase 1:\n\t\ta()\n\t}",
            "\tswitch x {\n\tcase 1:\n\t\ta()\n\tdefault:\n\t\tpanic(x)\n\t}",
        );
        check_stripped(
            "A.java",
            "  }\n  int f() {\n    g();",
            "  }\n  /**\n   * Counts.\n   */\n  int f() {\n    g();",
        );
    }

    #[test]
    fn indentation_is_inferred_from_colons_when_the_refiner_returns_none() {
        check_stripped(
            "a.py",
            "    if a:\n        b()\n    c()",
            "    if a:\n        b()\n    else:\n        raise E\n    c()",
        );
        check_stripped("a.py", "def f():\n    x = g()\ny = 1", "def f():\n    with lock:\n        x = g()\ny = 1");
        check_stripped("a.py", "    if a:\n        b()\n        c()\n    d()", "    b()\n    c()\n    d()");
        check_stripped("a.yaml", "a:\n  b: 1\nc: 2", "a:\n  b: 1\n  limits:\n    memory: 1Gi\nc: 2");
    }

    #[test]
    fn the_files_blank_lines_stay() {
        check_stripped("a.go", "one(1)\n\n\ntwo(2)\n\nend()", "one(1)\nadded()\n\n\ntwo(3)\n\n// Why.\nend()");
        check_stripped("a.go", "if a {\n\tb()\n\n\tgone()\n}\n\nlast()", "if a {\n\tb()\n}\n\nx = 1");
        check("a.go", "a()\nb()\n\nc(1)", "a()\n\nb()\nc(2)", "a()\nb()\n\nc(2)");
    }
}
