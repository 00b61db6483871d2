//! Reads a file's hunks, holding each to the counts in its header.

use crate::lines::Lines;
use crate::paths::lossy;
use crate::{Error, Hunk, NewLine, OldLine};

/// Leaves room to count lines from any accepted number without overflow.
const MAX_LINE_NUMBER: u32 = 1 << 30;

#[derive(Clone, Copy)]
struct Range {
    start: u32,
    count: u32,
}

/// `@@ -1,2 +1,3 @@ heading`. A merge's combined diff has one more `@` and one more old range for each further parent.
struct Header {
    parents: Vec<Range>,
    new: Range,
    heading: String,
}

/// Reads every hunk at the cursor. `crlf` says that the diff itself was saved with CRLF.
pub(crate) fn read_all(lines: &mut Lines<'_>, path: &str, crlf: bool) -> Result<Vec<Hunk>, Error> {
    let mut hunks = Vec::new();
    let (mut old_end, mut new_end) = (0, 0);
    loop {
        let within = format!("a hunk of {path}");
        let header =
            lines.peek().and_then(Header::parse).ok_or_else(|| lines.missing(&within, "has no valid header"))?;
        let (old, new) = (header.parents[0], header.new);
        if old.start < old_end || new.start < new_end {
            return Err(lines.malformed(format!("{within} overlaps the one before it")));
        }
        (old_end, new_end) = (old.start + old.count, new.start + new.count);
        let (at_header, combined) = (lines.clone(), header.parents.len() > 1);
        lines.advance();
        let hunk = read_body(lines, header, &within, crlf)?;
        if hunk.has_changes() {
            hunks.push(hunk);
        } else if !combined {
            return Err(at_header.malformed(format!("{within} changes no line; `--word-diff` output cannot be read")));
        }
        if lines.peek().is_some_and(continues_a_hunk) && !starts_a_file(lines) {
            return Err(lines.missing(&within, "has more lines than its header counts"));
        }
        while lines.peek().is_some_and(<[u8]>::is_empty) {
            lines.advance();
        }
        if !lines.starts_with("@@") {
            return Ok(hunks);
        }
    }
}

/// Whether a `---` and `+++` pair is next.
pub(crate) fn starts_a_file(lines: &Lines<'_>) -> bool {
    let mut ahead = lines.clone();
    ahead.take("--- ").is_some() && ahead.starts_with("+++ ")
}

fn continues_a_hunk(line: &[u8]) -> bool {
    // Two dashes start a mail signature, a MIME boundary or a separator.
    matches!(line, [b'+' | b' ', ..] | [b'-']) || (line.starts_with(b"-") && !line.starts_with(b"--"))
}

fn read_body(lines: &mut Lines<'_>, header: Header, within: &str, crlf: bool) -> Result<Hunk, Error> {
    let Header { mut parents, mut new, heading } = header;
    let mut hunk = Hunk::new(OldLine(parents[0].start), NewLine(new.start), &heading);
    let mut lines_due = parents.iter().map(|range| u64::from(range.count)).sum::<u64>() + u64::from(new.count);
    while lines_due > 0 {
        let short = || lines.missing(within, "has fewer lines than its header counts; it may be truncated or wrapped");
        let line = lines.peek_raw().ok_or_else(short)?;
        if line.starts_with(b"\\") {
            lines.advance();
            continue;
        }
        let line = if crlf || line == b"\r" { line.strip_suffix(b"\r").unwrap_or(line) } else { line };
        // Editors strip the space from a blank context line, so missing markers count as spaces.
        let (markers, text) = line.split_at(parents.len().min(line.len()));
        if markers.iter().any(|marker| !b" +-".contains(marker)) {
            return Err(short());
        }
        let in_new = !markers.contains(&b'-');
        let in_parent = |index: usize| *markers.get(index).unwrap_or(&b' ') == if in_new { b' ' } else { b'-' };
        let sides = parents.iter_mut().enumerate().filter(|(index, _)| in_parent(*index)).map(|(_, range)| range);
        for range in sides.chain(in_new.then_some(&mut new)) {
            range.count =
                range.count.checked_sub(1).ok_or_else(|| lines.missing(within, "does not match its header"))?;
            lines_due -= 1;
        }
        // A merge is read against its first parent, so a line that only another parent had is no part of the change.
        let text = String::from_utf8_lossy(text);
        match (in_parent(0), in_new) {
            (true, true) => hunk.push(' ', &text),
            (true, false) => hunk.push('-', &text),
            (false, true) => hunk.push('+', &text),
            (false, false) => {}
        }
        lines.advance();
    }
    lines.take("\\");
    Ok(hunk)
}

impl Header {
    /// Git's own limit on the parents that it shows is far below this.
    const MAX_PARENTS: usize = 256;

    fn parse(line: &[u8]) -> Option<Self> {
        let line = lossy(line);
        let (fence, rest) = line.split_once(' ')?;
        if !(2..=Self::MAX_PARENTS).contains(&fence.len()) || fence.bytes().any(|byte| byte != b'@') {
            return None;
        }
        let mut fields = rest.splitn(fence.len() + 1, ' ');
        let parents =
            (1..fence.len()).map(|_| Range::parse(fields.next()?.strip_prefix('-')?)).collect::<Option<_>>()?;
        let new = Range::parse(fields.next()?.strip_prefix('+')?)?;
        Some(Self { parents, new, heading: fields.next()?.strip_prefix(fence)?.trim().to_owned() })
    }
}

impl Range {
    fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| text.parse().ok().filter(|number| *number <= MAX_LINE_NUMBER);
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let (start, count): (u32, u32) = (number(start)?, number(count)?);
        // An empty range names the line before it.
        let start = start + u32::from(count == 0);
        (start > 0).then_some(Self { start, count })
    }
}
