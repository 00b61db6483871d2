//! Undoes what models do to indentation when they copy code.

/// Gives `revised` the tabs and the left margin of `original`.
pub(crate) fn restore(original: &[&str], revised: &[&str]) -> Vec<String> {
    let mut lines: Vec<String> = revised.iter().map(|&line| line.to_owned()).collect();
    let has_tabs = |lines: &[&str]| indents(lines).any(|indent| indent.contains('\t'));
    if has_tabs(original) && !has_tabs(revised) {
        let width = tab_width(original, revised);
        for line in &mut lines {
            let tabs = (line.len() - line.trim_start_matches(' ').len()) / width;
            line.replace_range(..tabs * width, &"\t".repeat(tabs));
        }
    }
    let margin = indents(original).min_by_key(|indent| indent.len()).unwrap_or_default();
    let is_copy = |line: &str| original.first().is_some_and(|first| first.trim() == line.trim());
    // A model that strips only its answer's first line leaves the others where they were.
    let kept_margin = lines.len() > 1 && indents(&lines[1..]).all(|indent| indent.starts_with(margin));
    let kept_lines = lines.iter().skip(1).any(|line| !line.trim().is_empty() && original.contains(&line.as_str()));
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
    widths.filter(|width| [2, 4, 8].contains(width)).min().unwrap_or(4)
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn indents(lines: &[impl AsRef<str>]) -> impl Iterator<Item = &str> {
    lines.iter().map(AsRef::as_ref).filter(|line| !line.trim().is_empty()).map(indent)
}

#[cfg(test)]
mod tests {
    fn check(original: &str, revised: &str, expected: &str) {
        let lines = |text| str::lines(text).collect::<Vec<_>>();
        assert_eq!(super::restore(&lines(original), &lines(revised)).join("\n"), expected);
    }

    #[test]
    fn spaces_become_the_tabs_that_they_were() {
        check(
            "if a {\n\tb()\n}",
            "if a {\n  b()\n  if c {\n    d()\n  }\n}",
            "if a {\n\tb()\n\tif c {\n\t\td()\n\t}\n}",
        );
        check("\tif a {\n\t\tb()\n\t}", "if c {\n    b()\n}", "\tif c {\n\t\tb()\n\t}");
    }

    #[test]
    fn a_stripped_margin_returns() {
        check("    if a:\n        b()", "if a:\n    c()", "    if a:\n        c()");
        check("    x = 1", "x = 2", "    x = 2");
        check("        a()\n    b()\n    c()", "a()\n    b()\n    d()", "        a()\n    b()\n    d()");
    }

    #[test]
    fn deliberate_indentation_stays() {
        check("    a()\n    b()", "    if c:\n        a()\n        b()", "    if c:\n        a()\n        b()");
    }
}
