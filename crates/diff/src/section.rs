//! Reading one file's section of a diff, from its header to its last hunk.

use crate::change::{Change, Content, FileChange};
use crate::cursor::Cursor;
use crate::error::Error;
use crate::git_header::GitHeader;
use crate::hunk::Hunk;
use crate::hunk_reader::read_hunks;
use crate::patch::Patch;
use crate::paths::{self, Label, lossy_string};

/// A `---` and `+++` pair.
struct Labels {
    old: Label,
    new: Label,
    /// Whether the lines end in CRLF. A changed file's content cannot cause that, so the diff itself was saved that
    /// way.
    is_crlf: bool,
}

/// Reads the section at the cursor, if it starts with `diff --git` or is a merge's combined diff.
pub(crate) fn read_git(cursor: &mut Cursor<'_>) -> Result<Option<Patch>, Error> {
    let at_start = cursor.clone();
    let (old_name, new_name) = if let Some(names) = cursor.take("diff --git ") {
        paths::parse_pair(names, " ")
            .ok_or_else(|| at_start.incomplete("a file's header", "does not name two paths"))?
    } else if let Some(name) = cursor.take_any(&["diff --cc ", "diff --combined "]) {
        (paths::parse_one(name), paths::parse_one(name))
    } else {
        return Ok(None);
    };
    let header = GitHeader::read(cursor);
    let mut file = FileChange {
        path: header.new_path.clone().unwrap_or_else(|| paths::without_prefixes(&old_name, &new_name)),
        old_path: header.old_path.clone(),
        change: header.change.unwrap_or(Change::Modified),
        content: header.content(),
        hunks: Vec::new(),
    };

    let part = format!("the header of {}", file.path);
    if cursor.starts_with("--- ") {
        let Labels { old, new, is_crlf } = read_labels(cursor, &part)?;
        if !old.is_null() && !new.is_null() && header.new_path.is_none() {
            file.path = paths::without_prefixes(&old.name, &new.name);
        }
        // Git writes no hunk for a merge or a rename whose changes it was told to ignore.
        if !cursor.starts_with("diff --") {
            file.hunks = read_hunks(cursor, &file.path, is_crlf)?;
        }
    } else if cursor.take("GIT binary patch").is_some() {
        skip_binary_data(cursor, &file.path)?;
        file.content = Content::Binary;
    } else if cursor.peek().is_some_and(|line| line.starts_with(b"Binary file") && line.ends_with(b"differ")) {
        cursor.advance();
        file.content = Content::Binary;
    } else if header.lacks_a_path() || (!header.needs_no_content() && !cursor.starts_with("diff --")) {
        return Err(cursor.incomplete(&part, "is followed by no content"));
    }
    Ok(Some(Patch { file, blobs: header.blobs }))
}

/// Reads the section that starts with the `---` and `+++` pair at the cursor, as `diff -u` writes it.
pub(crate) fn read_plain(cursor: &mut Cursor<'_>) -> Result<Patch, Error> {
    let Labels { old, new, is_crlf } = read_labels(cursor, "a file's header")?;
    let path = if old.is_null() {
        new.name.strip_prefix("b/").unwrap_or(&new.name).to_owned()
    } else if new.is_null() {
        old.name.strip_prefix("a/").unwrap_or(&old.name).to_owned()
    } else {
        paths::without_prefixes(&old.name, &new.name)
    };
    let hunks = read_hunks(cursor, &path, is_crlf)?;
    // Reproducible builds date real files at the epoch too, so the date alone proves nothing.
    let all_lines_are = |marker| hunks.iter().flat_map(Hunk::lines).all(|line| line.place.marker() == marker);
    let change = if old.is_null() || (old.is_stamped_absent && !new.is_stamped_absent && all_lines_are('+')) {
        Change::Added
    } else if new.is_null() || (new.is_stamped_absent && !old.is_stamped_absent && all_lines_are('-')) {
        Change::Deleted
    } else {
        Change::Modified
    };
    Ok(Patch { file: FileChange { path, old_path: None, change, content: Content::Text, hunks }, blobs: None })
}

/// Parses the one line by which `diff -r` reports a binary file, or `git diff --submodule=log` a submodule.
pub(crate) fn parse_notice(line: &[u8]) -> Option<Patch> {
    let file = parse_binary_notice(line).or_else(|| parse_submodule_notice(line))?;
    Some(Patch { file, blobs: None })
}

/// Parses `Binary files OLD and NEW differ`.
fn parse_binary_notice(line: &[u8]) -> Option<FileChange> {
    let names = line.strip_prefix(b"Binary files ")?.strip_suffix(b" differ")?;
    let (old_name, new_name) = paths::parse_pair(names, " and ")?;
    let path = paths::without_prefixes(&old_name, &new_name);
    Some(FileChange { path, old_path: None, change: Change::Modified, content: Content::Binary, hunks: Vec::new() })
}

/// Parses `Submodule PATH OLD..NEW`, which a remark in brackets may follow.
fn parse_submodule_notice(line: &[u8]) -> Option<FileChange> {
    let notice = lossy_string(line.strip_prefix(b"Submodule ")?);
    let (before_dots, after_dots) = notice.rsplit_once("..")?;
    let (path, old_id) = before_dots.trim_end_matches('.').rsplit_once(' ')?;
    if !old_id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let change = match after_dots.split_once(' ') {
        Some((_, "(new submodule)")) => Change::Added,
        Some((_, "(submodule deleted)")) => Change::Deleted,
        _ => Change::Modified,
    };
    Some(FileChange { path: path.to_owned(), old_path: None, change, content: Content::Submodule, hunks: Vec::new() })
}

/// Reads the `---` and `+++` lines at the cursor. `part` names the header in an error.
fn read_labels(cursor: &mut Cursor<'_>, part: &str) -> Result<Labels, Error> {
    let missing = |cursor: &Cursor<'_>| cursor.incomplete(part, "has no `+++` line");
    let old = read_label(cursor, "--- ").ok_or_else(|| missing(cursor))?;
    // `--combined-all-paths` names every parent.
    while cursor.take("--- ").is_some() {}
    let is_crlf = cursor.peek_raw().is_some_and(|line| line.ends_with(b"\r"));
    let new = read_label(cursor, "+++ ").ok_or_else(|| missing(cursor))?;
    Ok(Labels { old, new, is_crlf })
}

fn read_label(cursor: &mut Cursor<'_>, marker: &str) -> Option<Label> {
    // The line is not trimmed, because a tab at its end says where a name with spaces ends.
    let line = cursor.peek_raw()?;
    cursor.take(marker)?;
    Some(Label::parse(&line[marker.len()..]))
}

/// Skips the forward and the reverse block of a binary patch.
fn skip_binary_data(cursor: &mut Cursor<'_>, path: &str) -> Result<(), Error> {
    let part = format!("the binary data of {path}");
    skip_binary_block(cursor, &part)?;
    skip_binary_block(cursor, &part)
}

/// Skips a block of base-85 lines, each of which starts with a letter for its length, and the blank line after it.
fn skip_binary_block(cursor: &mut Cursor<'_>, part: &str) -> Result<(), Error> {
    if cursor.take_any(&["literal ", "delta "]).is_none() {
        return Err(cursor.incomplete(part, "lacks a block"));
    }
    let mut is_empty = true;
    while let Some([length_letter, data @ ..]) = cursor.peek() {
        let decoded_length = match length_letter {
            b'A'..=b'Z' => length_letter - b'A' + 1,
            b'a'..=b'z' => length_letter - b'a' + 27,
            _ => 0,
        };
        // Base 85 writes five characters for four bytes.
        if data.len() != usize::from(decoded_length).div_ceil(4) * 5 {
            return Err(cursor.incomplete(part, "has a line of the wrong length"));
        }
        is_empty = false;
        cursor.advance();
    }
    if is_empty {
        return Err(cursor.incomplete(part, "has an empty block"));
    }
    cursor.advance();
    Ok(())
}
