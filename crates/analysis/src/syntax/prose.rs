//! Which lines of a hunk are inside a comment or a string of several lines, and so only look like code.

use super::language::Language;

/// For each line, whether it starts inside one. The first line is the hunk's heading.
///
/// A hunk may start inside, and then shows only the end. One that shows neither end cannot be told from code.
pub(super) fn inside(language: Language, lines: &[&str]) -> Vec<bool> {
    let marks: &[(&str, &str)] = match language {
        Language::Python => &[(r#"""""#, r#"""""#), ("'''", "'''")],
        Language::Java => &[("/*", "*/"), (r#"""""#, r#"""""#)],
        Language::Rust => &[("/*", "*/"), ("r#\"", "\"#")],
        Language::C | Language::Cpp => &[("/*", "*/"), ("R\"(", ")\"")],
        Language::Go | Language::TypeScript | Language::Tsx | Language::JavaScript => &[("/*", "*/"), ("`", "`")],
    };
    let remark = if language == Language::Python { "#" } else { "//" };
    let (mut inside, mut awaited, mut is_first) = (Vec::new(), None::<&str>, true);
    for (row, line) in lines.iter().enumerate() {
        inside.push(awaited.is_some());
        let mut rest = *line;
        while let Some(next) = rest.chars().next() {
            let (before, mut step) = (&line[..line.len() - rest.len()], next.len_utf8());
            let ends_above = |end: &str| is_first && rest.starts_with(end) && row > 0;
            if let Some(end) = awaited {
                if rest.starts_with(end) {
                    (awaited, step) = (None, end.len());
                }
            } else if let Some((_, end)) = marks.iter().find(|(start, end)| {
                ends_above(end) && (start != end || is_closing(lines[row - 1], before, &rest[end.len()..]))
            }) {
                inside.fill(true);
                (is_first, step) = (false, end.len());
            } else if let Some((start, end)) = marks.iter().find(|(start, _)| rest.starts_with(start)) {
                (awaited, is_first, step) = (Some(*end), false, start.len());
            } else if rest.starts_with(remark) {
                break;
            } else if next == '"' || next == '\'' {
                step += rest[1..].find(next).map_or(0, |end| end + 1);
            }
            rest = &rest[step..];
        }
    }
    inside
}

/// For a mark that both starts and ends a string. A start follows a name, a bracket or the line that opens a block.
fn is_closing(above: &str, before: &str, after: &str) -> bool {
    let lead = if before.trim().is_empty() { above } else { before };
    let is_expected = lead.trim_end().ends_with(['=', '(', '[', ',', ':', '+']) || lead.trim_end().ends_with("return");
    !is_expected && after.trim_matches([' ', ')', ']', ',', ';']).is_empty()
}
