//! Undoes what models do to white space when they copy code. Some change tabs or the margin, and some return none.

use super::Intent;
use super::lineage::{ALIKE, Origin, likeness, origins};
use super::nesting::{Nesting, is_closer};
use super::style::{Style, indent, indents, step};

/// `revised` with the indentation and the blank lines of `original`.
///
/// If the comment is about layout, the model's own layout stands wherever it gave one.
pub(super) fn restore(original: &[&str], revised: &[&str], style: &Style, intent: Intent) -> Vec<String> {
    let is_about_layout = intent.is_about_layout;
    let origins = origins(original, revised, style);
    let has_blocks = revised.iter().rev().skip(1).any(|line| style.code(line).ends_with(['{', '(', '[', ':']))
        || revised.iter().skip(1).any(|line| style.code(line).starts_with(is_closer));
    let is_stripped = indents(revised).all(|it| it.is_empty() || it == " ") && (has_blocks || !is_about_layout);
    let given = rescale(original, revised, style, is_about_layout);
    if is_about_layout && !is_stripped {
        return given;
    }
    let inferred = infer(original, revised, &origins, style);
    let is_known = |at: &usize| origins[*at] != Origin::New;
    let is_careful = (0..revised.len()).filter(is_known).all(|at| indent(&given[at]) == inferred[at]);
    let trusts_model = !is_stripped && (style.is_indented || is_careful);
    let lines = revised.iter().enumerate().map(|(at, line)| {
        let indent = if trusts_model { indent(&given[at]) } else { &inferred[at] };
        match origins[at] {
            _ if line.trim().is_empty() => String::new(),
            Origin::Copied(from) if !is_about_layout => {
                indent.to_owned() + original[from].trim_start_matches([' ', '\t'])
            }
            _ => indent.to_owned() + line.trim(),
        }
    });
    // A comment that is reworded may well take fewer lines.
    let rewords = |(line, origin): (&&str, &Origin)| matches!(origin, Origin::Edited(_)) && style.code(line).is_empty();
    let intent =
        Intent { may_drop_remarks: intent.may_drop_remarks || revised.iter().zip(&origins).any(rewords), ..intent };
    let gave_blank_lines = is_about_layout && revised.iter().any(|line| line.trim().is_empty());
    if gave_blank_lines {
        lines.collect()
    } else {
        with_blank_lines(original, lines.zip(origins.clone()), style, intent)
    }
}

/// Each line's indentation, whatever the model gave it. A known line moves only as far as its blocks have.
fn infer(original: &[&str], revised: &[&str], origins: &[Origin], style: &Style) -> Vec<String> {
    let first = original.iter().find(|line| !line.trim().is_empty()).copied().unwrap_or_default();
    let margin = style.shift(indent(first), first.trim_start().starts_with(is_closer).into());
    let mut nesting = Nesting::new(style, margin.clone());
    let old_depths = original.iter().map(|line| {
        let depth = nesting.depth(line);
        nesting.read(indent(line), line);
        depth
    });
    let old_depths: Vec<_> = old_depths.collect();

    let (mut nesting, mut above) = (Nesting::new(style, margin), None::<(&str, String)>);
    // Where indentation alone makes blocks: how far the lines of the present one have moved, and from where.
    let mut moved = (0, 0);
    let indents = revised.iter().zip(origins).map(|(line, origin)| {
        if line.trim().is_empty() {
            return String::new();
        }
        let expected = nesting.expected(line);
        let own = match origin.index() {
            None => expected,
            Some(from) if style.is_indented => {
                let old = indent(original[from]);
                moved.0 = if old.len() < moved.1 { 0 } else { moved.0 };
                let own = style.shift(old, moved.0);
                let follows_its_own = original[..from].iter().rfind(|it| !it.trim().is_empty()).map(|it| it.trim())
                    == above.as_ref().map(|(line, _)| line.trim());
                let opens = above.as_ref().is_some_and(|(line, _)| style.code(line).ends_with(':'));
                let most = above.as_ref().map_or(expected.len(), |(_, indent)| indent.len().max(expected.len()));
                if !follows_its_own && style.is_free && (own.len() > most || (opens && own.len() < expected.len())) {
                    moved = ((most as isize - old.len() as isize) / style.unit.len() as isize, old.len());
                }
                style.shift(old, moved.0)
            }
            Some(from) => style.shift(indent(original[from]), nesting.depth(line) - old_depths[from]),
        };
        nesting.read(&own, line);
        above = Some((line, own.clone()));
        own
    });
    indents.collect()
}

/// Between two known lines, the old blank lines stand unless the model has written other code with its own.
/// So do comments that it has only left out.
fn with_blank_lines(
    original: &[&str],
    lines: impl Iterator<Item = (String, Origin)>,
    style: &Style,
    intent: Intent,
) -> Vec<String> {
    let (mut result, mut added, mut from) = (Vec::new(), Vec::<String>::new(), 0);
    for (line, origin) in lines {
        let Some(index) = origin.index() else {
            added.push(line);
            continue;
        };
        let is_blank = |line: &&&str| line.trim().is_empty();
        let gap = &original[from..index];
        let blanks = gap.iter().skip_while(|it| !is_blank(it)).take_while(is_blank).map(|&it| it.to_owned());
        let is_only_blank = added.iter().all(String::is_empty);
        let has_lost_its_paragraph =
            is_only_blank && !gap.last().iter().all(is_blank) && line.trim().starts_with(is_closer);
        if is_only_blank && !intent.may_drop_remarks && gap.iter().all(|it| style.code(it).is_empty()) {
            added = gap.iter().map(|&it| it.to_owned()).collect();
        } else if is_only_blank || !added.contains(&String::new()) {
            added.retain(|it| !it.is_empty());
            // New lines join the paragraph above, unless they replace or introduce the one below.
            let introduces = |it: &String| style.code(it).is_empty() || it.trim().starts_with(['@', '#']);
            let is_below = added.iter().all(introduces) || added.last().is_some_and(|it| it.ends_with(['{', ':']));
            let at = if is_below || !gap.last().iter().all(is_blank) { 0 } else { added.len() };
            added.splice(at..at, blanks.filter(|_| !has_lost_its_paragraph));
        }
        result.append(&mut added);
        result.push(line);
        from = index + 1;
    }
    // What replaces the last paragraph stays apart from the one above.
    if !added.is_empty() && !added.contains(&String::new()) {
        result.extend(original[from..].iter().take_while(|it| it.trim().is_empty()).map(|&it| it.to_owned()));
    }
    result.append(&mut added);
    result
}

/// The model's own indentation, in the file's unit and at the file's margin.
fn rescale(original: &[&str], revised: &[&str], style: &Style, is_about_layout: bool) -> Vec<String> {
    let has_tabs = |lines: &[&str]| indents(lines).any(|indent| indent.contains('\t'));
    let is_copied = |line: &&str| !line.trim().is_empty() && original.contains(line);
    let width = match style.unit == "\t" {
        true if !has_tabs(revised) => Some(tab_width(original, revised)),
        false if is_about_layout || has_tabs(original) => None,
        false if has_tabs(revised) => Some(1),
        false if !revised.iter().filter(|it| !indent(it).is_empty()).any(is_copied) => step(revised),
        _ => None,
    };
    let convert = |line: &&str| {
        let levels = width.map_or(0, |width| indent(line).len() / width);
        style.unit.repeat(levels) + &line[levels * width.unwrap_or(0)..]
    };
    let mut lines: Vec<String> = revised.iter().map(convert).collect();

    let margin = indents(original).min_by_key(|indent| indent.len()).unwrap_or_default();
    let is_copy = |line: &str| original.first().is_some_and(|first| likeness(first, line) >= ALIKE);
    // A model that strips only its answer's first line leaves the others where they were.
    let kept_margin = lines.len() > 1 && indents(&lines[1..]).all(|indent| indent.starts_with(margin));
    let kept_lines = lines.iter().skip(1).any(|line| is_copied(&line.as_str()));
    if indents(&lines).any(str::is_empty) && !(kept_margin && kept_lines) {
        lines.iter_mut().filter(|line| !line.trim().is_empty()).for_each(|line| line.insert_str(0, margin));
    } else if let Some(first) = lines.first_mut().filter(|first| indent(first).is_empty() && !first.is_empty()) {
        first.insert_str(0, if is_copy(first) { indent(original[0]) } else { margin });
    }
    lines
}

/// How many spaces the model wrote for a tab, judged by a line that it copied.
fn tab_width(original: &[&str], revised: &[&str]) -> usize {
    let margin = indents(original).map(str::len).min().unwrap_or(0);
    let stripped = if indents(revised).all(|indent| !indent.is_empty()) { 0 } else { margin };
    let widths = original.iter().filter(|line| !line.trim().is_empty()).filter_map(|line| {
        let copy = revised.iter().find(|copy| copy.trim() == line.trim())?;
        indent(copy).len().checked_div(indent(line).len() - stripped)
    });
    widths.filter(|width| [2, 4, 8].contains(width)).min().or(step(revised)).unwrap_or(4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(path: &str, original: &str, revised: &str, expected: &str) {
        let (original, revised): (Vec<_>, Vec<_>) = (original.lines().collect(), revised.lines().collect());
        assert_eq!(restore(&original, &revised, &Style::of(path, &original), Intent::default()).join("\n"), expected);
    }

    /// The refiner returns `expected` without indentation or blank lines, as CodeReviewer does.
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
    fn and_from_colons() {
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
