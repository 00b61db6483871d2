//! Finding a block's SEARCH lines in a file, and giving its new lines the file's own indentation.
//!
//! Blank lines and trailing white space are ignored. Indentation is ignored only if there is no match otherwise.

use std::ops::Range;

use super::blocks::Block;

pub(super) enum MatchError {
    Absent,
    /// The lines occur this many times.
    Ambiguous(usize),
}

/// The rows of a file to replace, counted from 0, and the lines to put there.
pub(super) struct Replacement {
    pub(super) rows: Range<usize>,
    pub(super) lines: Vec<String>,
}

pub(super) fn find_replacement(file: &[String], block: &Block<'_>) -> Result<Replacement, MatchError> {
    let search: Vec<_> = block.search.iter().copied().filter(|line| !is_blank(line)).collect();
    if search.is_empty() {
        return Err(MatchError::Absent);
    }
    let blanks_above = count_leading_blanks(block.search.iter());
    let blanks_below = count_leading_blanks(block.search.iter().rev());
    let matched_rows = find_only_match(file, &search, block.line_hint.map(|line| line + blanks_above))?;

    // The blank lines around the SEARCH lines are replaced too, as far as the file has them.
    let mut start = matched_rows[0];
    let mut end = matched_rows[matched_rows.len() - 1] + 1;
    start -= count_leading_blanks(file[..start].iter().rev().take(blanks_above));
    end += count_leading_blanks(file[end..].iter().take(blanks_below));

    let lines = Reindenter::new(file, &search, &matched_rows).reindent(&block.replace);
    Ok(Replacement { rows: start..end, lines })
}

/// Returns the row of each line of `search`. If there are several matches, one that starts at `line_hint` is taken.
fn find_only_match(file: &[String], search: &[&str], line_hint: Option<usize>) -> Result<Vec<usize>, MatchError> {
    let mut matches = find_matches(file, search, str::trim_end);
    if matches.is_empty() {
        matches = find_matches(file, search, str::trim);
    }
    if let Some(hinted) = matches.iter().position(|rows| Some(rows[0] + 1) == line_hint) {
        return Ok(matches.remove(hinted));
    }
    match matches.len() {
        0 => Err(MatchError::Absent),
        1 => Ok(matches.remove(0)),
        count => Err(MatchError::Ambiguous(count)),
    }
}

fn find_matches(file: &[String], search: &[&str], trim: fn(&str) -> &str) -> Vec<Vec<usize>> {
    let non_blank_rows: Vec<_> = (0..file.len()).filter(|&row| !is_blank(&file[row])).collect();
    let is_match = |rows: &&[usize]| rows.iter().zip(search).all(|(&row, wanted)| trim(&file[row]) == trim(wanted));
    non_blank_rows.windows(search.len()).filter(is_match).map(<[usize]>::to_vec).collect()
}

/// The indentation of one SEARCH line, as the model wrote it and as the file has it.
struct IndentPair<'a> {
    written: &'a str,
    actual: &'a str,
}

/// A mapping from the model's indentation to the file's.
struct Reindenter<'a> {
    /// The pair of each SEARCH line that is not blank. There is at least one.
    pairs: Vec<IndentPair<'a>>,
    file_uses_tabs: bool,
}

impl<'a> Reindenter<'a> {
    fn new(file: &'a [String], search: &[&'a str], matched_rows: &[usize]) -> Self {
        let pairs = search
            .iter()
            .zip(matched_rows)
            .map(|(line, &row)| IndentPair { written: indentation(line), actual: indentation(&file[row]) });
        let any_line_starts_with = |prefix| file.iter().any(|line| line.starts_with(prefix));
        Self { pairs: pairs.collect(), file_uses_tabs: any_line_starts_with("\t") && !any_line_starts_with("  ") }
    }

    fn reindent(&self, new_lines: &[&str]) -> Vec<String> {
        if self.is_indented_like_the_file(new_lines) {
            new_lines.iter().map(|&line| line.to_owned()).collect()
        } else {
            new_lines.iter().map(|line| self.reindent_line(line)).collect()
        }
    }

    fn is_indented_like_the_file(&self, new_lines: &[&str]) -> bool {
        let search_is_exact = self.pairs.iter().all(|pair| pair.written == pair.actual);
        // The new lines may have the file's indentation although the SEARCH lines do not.
        let first = &self.pairs[0];
        let first_new = new_lines.iter().find(|line| !is_blank(line)).map(|line| indentation(line));
        search_is_exact || (first.written != first.actual && first_new == Some(first.actual))
    }

    fn reindent_line(&self, line: &str) -> String {
        let code = line.trim_start();
        if code.is_empty() {
            return String::new();
        }
        let written = indentation(line);
        // The line is placed relative to the first of the deepest SEARCH lines whose indentation it extends.
        let extended = self.pairs.iter().rev().filter(|pair| written.starts_with(pair.written));
        match extended.max_by_key(|pair| pair.written.len()) {
            Some(pair) => {
                let extra = &written[pair.written.len()..];
                let extra = if self.file_uses_tabs { extra.replace("    ", "\t") } else { extra.to_owned() };
                format!("{}{extra}{code}", pair.actual)
            }
            // The line is left of all of them, so it stays that much left of the first.
            None => {
                let first = &self.pairs[0];
                let width = (first.actual.len() + written.len()).saturating_sub(first.written.len());
                format!("{}{code}", &first.actual[..first.actual.floor_char_boundary(width)])
            }
        }
    }
}

/// Returns the white space at the start of `line`.
pub(super) fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

fn count_leading_blanks(lines: impl Iterator<Item = impl AsRef<str>>) -> usize {
    lines.take_while(|line| is_blank(line.as_ref())).count()
}
