//! Reading a file's hunks, each of which must match the counts in its header.

use std::borrow::Cow;

use crate::cursor::Cursor;
use crate::error::Error;
use crate::hunk::{Hunk, NewLine, OldLine};

/// The highest line number that is accepted. It leaves room to count further lines without overflow.
const MAX_LINE_NUMBER: u32 = 1 << 30;
/// The most parents that a merge may have. Git's own limit on those that it shows is far lower.
const MAX_PARENTS: usize = 256;

/// The lines that a hunk covers on one side.
#[derive(Clone, Copy)]
struct LineRange {
    start: u32,
    count: u32,
}

/// A line such as `@@ -1,2 +1,3 @@ heading`.
///
/// A merge's combined diff has one more `@` and one more old range for each further parent.
struct HunkHeader {
    parents: Vec<LineRange>,
    new: LineRange,
    heading: String,
}

/// Reads every hunk at the cursor. `is_crlf` says that the diff itself was saved with CRLF.
pub(crate) fn read_hunks(cursor: &mut Cursor<'_>, path: &str, is_crlf: bool) -> Result<Vec<Hunk>, Error> {
    let part = format!("a hunk of {path}");
    let mut hunks = Vec::new();
    let mut old_end = 0;
    let mut new_end = 0;
    loop {
        let Some(header) = cursor.peek().and_then(HunkHeader::parse) else {
            return Err(cursor.incomplete(&part, "has no valid header"));
        };
        let old = header.parents[0];
        if old.start < old_end || header.new.start < new_end {
            return Err(cursor.malformed(format!("{part} overlaps the one before it")));
        }
        old_end = old.end();
        new_end = header.new.end();

        let at_header = cursor.clone();
        let is_merge = header.parents.len() > 1;
        cursor.advance();
        let hunk = read_body(cursor, header, &part, is_crlf)?;
        if hunk.has_changes() {
            hunks.push(hunk);
        } else if !is_merge {
            return Err(at_header.malformed(format!("{part} changes no line; `--word-diff` output cannot be read")));
        }

        if cursor.peek().is_some_and(looks_like_hunk_line) && !is_at_file_labels(cursor) {
            return Err(cursor.incomplete(&part, "has more lines than its header counts"));
        }
        while cursor.peek().is_some_and(<[u8]>::is_empty) {
            cursor.advance();
        }
        if !cursor.starts_with("@@") {
            return Ok(hunks);
        }
    }
}

/// Returns whether a `---` and `+++` pair is next.
pub(crate) fn is_at_file_labels(cursor: &Cursor<'_>) -> bool {
    let mut ahead = cursor.clone();
    ahead.take("--- ").is_some() && ahead.starts_with("+++ ")
}

fn looks_like_hunk_line(line: &[u8]) -> bool {
    // Two dashes start a mail signature, a MIME boundary or a separator.
    matches!(line, [b'+' | b' ' | b'-', ..]) && !line.starts_with(b"--")
}

/// Reads lines until every count in `header` is used up. `part` names the hunk in errors.
fn read_body(cursor: &mut Cursor<'_>, header: HunkHeader, part: &str, is_crlf: bool) -> Result<Hunk, Error> {
    const TOO_SHORT: &str = "has fewer lines than its header counts; it may be truncated or wrapped";

    let HunkHeader { mut parents, mut new, heading } = header;
    let mut hunk = Hunk::new(OldLine(parents[0].start), NewLine(new.start), &heading);
    let mut remaining = parents.iter().map(|range| u64::from(range.count)).sum::<u64>() + u64::from(new.count);
    while remaining > 0 {
        let line = cursor.peek_raw().ok_or_else(|| cursor.incomplete(part, TOO_SHORT))?;
        // The notice "\ No newline at end of file" is no line of the file.
        if line.starts_with(b"\\") {
            cursor.advance();
            continue;
        }
        let line = if is_crlf || line == b"\r" { line.strip_suffix(b"\r").unwrap_or(line) } else { line };
        // Editors strip the space from a blank context line, so missing markers count as spaces.
        let (markers, text) = line.split_at(parents.len().min(line.len()));
        if markers.iter().any(|marker| !b" +-".contains(marker)) {
            return Err(cursor.incomplete(part, TOO_SHORT));
        }

        let is_in_new = !markers.contains(&b'-');
        let marker_if_in_parent = if is_in_new { b' ' } else { b'-' };
        let is_in_parent = |index: usize| *markers.get(index).unwrap_or(&b' ') == marker_if_in_parent;
        let parents_with_line = parents.iter_mut().enumerate().filter(|(index, _)| is_in_parent(*index));
        for range in parents_with_line.map(|(_, range)| range).chain(is_in_new.then_some(&mut new)) {
            if range.count == 0 {
                return Err(cursor.incomplete(part, "does not match its header"));
            }
            range.count -= 1;
            remaining -= 1;
        }

        let text = String::from_utf8_lossy(text);
        hunk.is_lossy |= matches!(text, Cow::Owned(_));
        match (is_in_parent(0), is_in_new) {
            (true, true) => hunk.push(' ', &text),
            (true, false) => hunk.push('-', &text),
            (false, true) => hunk.push('+', &text),
            // A merge is read against its first parent, so a line that only another parent had is no change.
            (false, false) => {}
        }
        cursor.advance();
    }
    cursor.take("\\");
    Ok(hunk)
}

impl HunkHeader {
    fn parse(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line);
        let (at_signs, rest) = line.split_once(' ')?;
        let range_count = at_signs.len();
        if !(2..=MAX_PARENTS).contains(&range_count) || at_signs.bytes().any(|byte| byte != b'@') {
            return None;
        }
        let mut fields = rest.splitn(range_count + 1, ' ');
        let mut next_range = |sign: char| LineRange::parse(fields.next()?.strip_prefix(sign)?);
        let parents = (1..range_count).map(|_| next_range('-')).collect::<Option<_>>()?;
        let new = next_range('+')?;
        let heading = fields.next()?.strip_prefix(at_signs)?.trim().to_owned();
        Some(Self { parents, new, heading })
    }
}

impl LineRange {
    /// Parses `START,COUNT`, or `START` for one line.
    fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| text.parse::<u32>().ok().filter(|&number| number <= MAX_LINE_NUMBER);
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let count = number(count)?;
        // An empty range names the line before it.
        let start = number(start)? + u32::from(count == 0);
        (start > 0).then_some(Self { start, count })
    }

    fn end(self) -> u32 {
        self.start + self.count
    }
}
