//! Parsing the edits in a model's answer, whether it wrote SEARCH/REPLACE blocks or a unified diff.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::error::PatchError;

/// The line between a block's SEARCH lines and its new ones.
const DIVIDER: &str = "=======";
/// The most lines of one block that are tried as its divider.
const MAX_DIVIDERS: usize = 16;
/// The numbers of signs that a marker may have. It should have seven, but models miscount.
const MARKER_SIGNS: RangeInclusive<usize> = 5..=9;

/// One edit: some lines of a file, and the lines to put in their place.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Block<'a> {
    /// The path as the answer writes it, if it does.
    pub(super) path: Option<&'a str>,
    pub(super) search: Vec<&'a str>,
    pub(super) replace: Vec<&'a str>,
    /// The line at which a hunk's header says that the edit starts.
    pub(super) line_hint: Option<usize>,
}

impl<'a> Block<'a> {
    pub(super) fn normalised_path(&self) -> Option<&'a str> {
        self.path.map(|path| path.strip_prefix("./").unwrap_or(path))
    }

    /// Returns whether the block searches for nothing, which is how a model creates a file.
    pub(super) fn is_creation(&self) -> bool {
        self.search.iter().all(|line| line.trim().is_empty())
    }

    /// Returns whether the block drops code and adds an ellipsis, which would stand in the file in place of that code.
    pub(super) fn elides_code(&self) -> bool {
        let ellipses = |lines: &[&str]| lines.iter().filter(|line| is_ellipsis(line)).count();
        let kept: HashSet<_> = self.replace.iter().map(|line| line.trim()).chain(["", "pass"]).collect();
        let drops_code = self.search.iter().any(|line| !kept.contains(line.trim()));
        drops_code && ellipses(&self.replace) > ellipses(&self.search)
    }
}

/// Returns whether `line` is a bare ellipsis, or a comment that starts with one.
fn is_ellipsis(line: &str) -> bool {
    let line = line.trim();
    let content = line.trim_start_matches(['#', '/', '*', ' ']);
    let is_comment = content != line;
    ["...", "…"].iter().any(|dots| content == *dots || (is_comment && content.starts_with(dots)))
}

/// Parses the SEARCH/REPLACE blocks of `answer`. A block belongs to the last path that stands above it.
///
/// `is_known` says whether a path is one of the files, and `is_present` whether a block's SEARCH lines are in its file.
pub(super) fn search_replace_blocks<'a>(
    answer: &'a str,
    is_known: impl Fn(&str) -> bool,
    is_present: impl Fn(&Block<'_>) -> bool,
) -> Result<Vec<Block<'a>>, PatchError> {
    let mut blocks = Vec::new();
    let mut path = None;
    let mut line_above = "";
    let mut lines = answer.lines();
    while let Some(line) = lines.next() {
        if is_marker(line, '<', "SEARCH") {
            let body = read_body(&mut lines)?;
            let mut block = split_body(&body, path, &is_present)?;
            if block.is_creation() && could_name_a_new_file(line_above) {
                block.path = Some(line_above);
            }
            blocks.push(block);
            line_above = "";
        } else if !is_fence(line) || is_known(line.trim_matches('`')) {
            line_above = strip_decoration(line);
            if is_known(line_above) || looks_like_path(line_above) {
                path = Some(line_above);
            }
        }
    }
    Ok(blocks)
}

/// Takes the lines up to the REPLACE marker.
fn read_body<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Result<Vec<&'a str>, PatchError> {
    let mut body = Vec::new();
    for line in lines {
        if is_marker(line, '>', "REPLACE") {
            return Ok(body);
        }
        body.push(line);
    }
    Err(PatchError::Unfinished)
}

/// Splits a block's lines at its divider.
///
/// A heading's underline can look like the divider, so the SEARCH lines go on for as long as the file has them.
fn split_body<'a>(
    body: &[&'a str],
    path: Option<&'a str>,
    is_present: impl Fn(&Block<'_>) -> bool,
) -> Result<Block<'a>, PatchError> {
    let split_at = |divider: usize| Block {
        path,
        search: body[..divider].to_vec(),
        replace: body[divider + 1..].to_vec(),
        line_hint: None,
    };
    let exact: Vec<_> = (0..body.len()).filter(|&row| body[row].trim_end() == DIVIDER).take(MAX_DIVIDERS).collect();
    let divider = match exact[..] {
        [first, ref later @ ..] => later.iter().copied().rfind(|&row| is_present(&split_at(row))).unwrap_or(first),
        [] => body.iter().position(|line| is_marker(line, '=', "")).ok_or(PatchError::Unfinished)?,
    };
    Ok(split_at(divider))
}

fn is_marker(line: &str, sign: char, word: &str) -> bool {
    let line = line.trim();
    let after_signs = line.trim_start_matches(sign);
    MARKER_SIGNS.contains(&(line.len() - after_signs.len())) && after_signs.trim().eq_ignore_ascii_case(word)
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```")
}

/// Removes the Markdown, the quotes and the label that a model may put around a path.
fn strip_decoration(line: &str) -> &str {
    const DECORATION: [char; 8] = [' ', '\t', '#', '*', '`', ':', '"', '\''];
    let line = line.trim_matches(DECORATION);
    let after_label = ["File:", "file:", "Path:"].iter().find_map(|label| line.strip_prefix(label));
    after_label.unwrap_or(line).trim_matches(DECORATION)
}

fn looks_like_path(text: &str) -> bool {
    let has_path_shape = match text.split_once(' ') {
        // If the text has spaces, only a folder at its start tells it from a sentence.
        Some((first_word, rest)) => first_word.contains('/') && rest.contains('.'),
        None => text.contains(['.', '/']),
    };
    has_path_shape && !text.ends_with('.')
}

/// Returns whether `text` could be a new file's name. Such a name need not look like a path, as `Makefile` shows.
fn could_name_a_new_file(text: &str) -> bool {
    let has_extension = text.rsplit_once('.').is_some_and(|(_, end)| end.chars().all(char::is_alphanumeric));
    let is_short_name = match text.split(' ').count() {
        1 => true,
        2 => has_extension,
        _ => false,
    };
    is_short_name && !text.is_empty() && !text.ends_with('.')
}

/// Parses each hunk of a unified diff in `answer` as a block. Models miscount, so a hunk's header is only a hint.
pub(super) fn diff_blocks(answer: &str) -> Result<Vec<Block<'_>>, PatchError> {
    let mut blocks = Vec::<Block<'_>>::new();
    let mut path = None;
    let mut is_in_hunk = false;
    let mut lines = answer.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(new_header) = lines.next_if(|next| line.starts_with("--- ") && next.starts_with("+++ ")) {
            let old_path = header_path(line, "a/");
            let new_path = header_path(new_header, "b/");
            if old_path != new_path && old_path != "/dev/null" {
                return Err(PatchError::Removal);
            }
            path = Some(new_path);
            is_in_hunk = false;
        } else if let Some(ranges) = line.strip_prefix("@@") {
            let old_start = ranges.trim_start_matches([' ', '-']).split([',', ' ']).next().unwrap_or_default();
            blocks.push(Block { path, line_hint: old_start.parse().ok(), ..Block::default() });
            is_in_hunk = true;
        } else if is_in_hunk && let Some(block) = blocks.last_mut() {
            is_in_hunk = add_hunk_line(block, line);
        }
    }
    // The blank lines between a hunk and the prose after it are not context.
    for Block { search, replace, .. } in &mut blocks {
        while search.last() == Some(&"") && replace.last() == Some(&"") {
            search.pop();
            replace.pop();
        }
    }
    Ok(blocks)
}

/// Returns the path in a `---` or `+++` line, without git's `prefix` or a timestamp.
fn header_path<'a>(line: &'a str, prefix: &str) -> &'a str {
    let path = line["--- ".len()..].split('\t').next().unwrap_or_default().trim();
    path.strip_prefix(prefix).unwrap_or(path)
}

/// Adds a line of a hunk to `block`. Returns `false` if the line is not part of a hunk.
fn add_hunk_line<'a>(block: &mut Block<'a>, line: &'a str) -> bool {
    let mut chars = line.chars();
    let marker = chars.next();
    let text = chars.as_str();
    match marker {
        Some('+') => block.replace.push(text),
        Some('-') => block.search.push(text),
        Some(' ') | None => {
            block.search.push(text);
            block.replace.push(text);
        }
        Some('\\') => {}
        Some(_) => return false,
    }
    true
}

/// Returns the text of each fenced code block of `answer` that is closed.
pub(super) fn fenced_code(answer: &str) -> Vec<String> {
    let lines: Vec<_> = answer.lines().collect();
    let mut sections: Vec<_> = lines.split(|line| is_fence(line)).collect();
    // Prose and code alternate, and no fence closes the last section.
    sections.pop();
    sections.iter().skip(1).step_by(2).map(|code| code.join("\n") + "\n").collect()
}
