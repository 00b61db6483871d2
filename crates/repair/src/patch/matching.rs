//! Finding a block's lines in a file, and writing its new ones in the file's own indentation.

use std::ops::Range;

use super::blocks::Block;

pub(super) enum Miss {
    Absent,
    Ambiguous(usize),
}

pub(super) fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// The indices of the lines of each match. Blank lines do not count.
fn matches(lines: &[String], search: &[&str], trim: fn(&str) -> &str) -> Vec<Vec<usize>> {
    let solid = Vec::from_iter((0..lines.len()).filter(|&it| !lines[it].trim().is_empty()));
    let is_match = |rows: &&[usize]| rows.iter().zip(search).all(|(&row, wanted)| trim(&lines[row]) == trim(wanted));
    solid.windows(search.len()).filter(is_match).map(<[usize]>::to_vec).collect()
}

/// The lines to replace, and those to put there.
pub(super) fn place(lines: &[String], block: &Block<'_>) -> Result<(Range<usize>, Vec<String>), Miss> {
    let search = Vec::from_iter(block.search.iter().copied().filter(|it| !it.trim().is_empty()));
    let blank = |lines: &mut dyn Iterator<Item = &&str>| lines.take_while(|it| it.trim().is_empty()).count();
    let (above, below) = (blank(&mut block.search.iter()), blank(&mut block.search.iter().rev()));
    if search.is_empty() {
        return Err(Miss::Absent);
    }
    let mut found = matches(lines, &search, str::trim_end);
    if found.is_empty() {
        found = matches(lines, &search, str::trim);
    }
    let hinted = found.iter().find(|rows| Some(rows[0] + 1) == block.line.map(|line| line + above));
    let rows = match (hinted, &found[..]) {
        (Some(rows), _) | (None, [rows]) => rows,
        (None, []) => return Err(Miss::Absent),
        (None, several) => return Err(Miss::Ambiguous(several.len())),
    };
    let margins = Vec::from_iter(search.iter().zip(rows).map(|(wanted, &row)| (margin(wanted), margin(&lines[row]))));
    let has_tabs = lines.iter().any(|it| it.starts_with('\t')) && !lines.iter().any(|it| it.starts_with("  "));
    let indented = |line: &&str| {
        let (own, code) = (margin(line), line.trim_start());
        // Of the margins that this one starts with, the longest, and of those the first.
        let known = margins.iter().rev().filter(|(written, _)| own.starts_with(written)).max_by_key(|it| it.0.len());
        let (real, extra) = known.map_or_else(
            || {
                (
                    &margins[0].1[..margins[0]
                        .1
                        .floor_char_boundary((margins[0].1.len() + own.len()).saturating_sub(margins[0].0.len()))],
                    "",
                )
            },
            |(written, real)| (*real, &own[written.len()..]),
        );
        let extra = if has_tabs { extra.replace("    ", "\t") } else { extra.to_owned() };
        if code.is_empty() { String::new() } else { format!("{real}{extra}{code}") }
    };
    let (mut start, mut end) = (rows[0], rows[rows.len() - 1] + 1);
    start -= lines[..start].iter().rev().take(above).take_while(|it| it.trim().is_empty()).count();
    end += lines[end..].iter().take(below).take_while(|it| it.trim().is_empty()).count();
    // The new lines may have the file's indentation although the SEARCH lines do not.
    let first = block.replace.iter().find(|it| !it.trim().is_empty()).map(|it| margin(it));
    let has_real_margin = margins[0].0 != margins[0].1 && first == Some(margins[0].1);
    let is_exact = has_real_margin || margins.iter().all(|(written, real)| written == real);
    Ok((
        start..end,
        block.replace.iter().map(|line| if is_exact { (*line).to_owned() } else { indented(line) }).collect(),
    ))
}
