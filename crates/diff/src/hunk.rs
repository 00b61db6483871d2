//! Hunks, their lines and line numbers.

/// A line's number in the file before the change, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OldLine(pub u32);

/// A line's number in the file after the change, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NewLine(pub u32);

/// The sides of a diff that a line is on, with its number on each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinePosition {
    Context(OldLine, NewLine),
    Removed(OldLine),
    Added(NewLine),
}

impl LinePosition {
    /// Returns the line's number before the change, unless it was added.
    pub fn old_line(self) -> Option<OldLine> {
        match self {
            Self::Context(old, _) | Self::Removed(old) => Some(old),
            Self::Added(_) => None,
        }
    }

    /// Returns the line's number after the change, unless it was removed.
    pub fn new_line(self) -> Option<NewLine> {
        match self {
            Self::Context(_, new) | Self::Added(new) => Some(new),
            Self::Removed(_) => None,
        }
    }

    /// Returns whether the line was added or removed.
    pub fn is_changed(self) -> bool {
        !matches!(self, Self::Context(..))
    }

    /// Returns the character that starts this line in a unified diff.
    pub fn marker(self) -> char {
        match self {
            Self::Context(..) => ' ',
            Self::Removed(_) => '-',
            Self::Added(_) => '+',
        }
    }
}

/// One line of a hunk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    /// The sides that the line is on, and its numbers there.
    pub place: LinePosition,
    /// The text without its line feed, but with the carriage return of a CRLF file. Bytes that were not UTF-8 are
    /// U+FFFD.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    /// Returns the text without a byte-order mark or a carriage return.
    pub fn code(&self) -> &'a str {
        trim_bom_and_cr(self.text)
    }
}

/// Returns a line without a leading byte-order mark or a trailing carriage return, which belong to its file's encoding.
pub fn trim_bom_and_cr(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_end_matches('\r')
}

/// Consecutive lines of one file, at least one of them changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    old_start: OldLine,
    new_start: NewLine,
    heading: String,
    /// The lines as a unified diff has them. One string keeps a hunk's memory close to its size in the diff.
    body: String,
    /// Whether a U+FFFD in the body may stand for invalid bytes, as opposed to being the file's own.
    pub(crate) is_lossy: bool,
}

impl Hunk {
    pub(crate) fn new(old_start: OldLine, new_start: NewLine, heading: &str) -> Self {
        Self { old_start, new_start, heading: heading.to_owned(), body: String::new(), is_lossy: false }
    }

    pub(crate) fn push(&mut self, marker: char, text: &str) {
        self.body.push(marker);
        self.body.push_str(text);
        self.body.push('\n');
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.lines().any(|line| line.place.is_changed())
    }

    /// Returns the size of the lines, with their markers and line feeds.
    pub fn byte_len(&self) -> usize {
        self.body.len()
    }

    /// Returns the number of the hunk's first old line or, if it has none, of the old line that follows it.
    pub fn old_start(&self) -> OldLine {
        self.old_start
    }

    /// Returns the number of the hunk's first new line or, if it has none, of the new line that follows it.
    pub fn new_start(&self) -> NewLine {
        self.new_start
    }

    /// Returns the text after the second `@@`, which is usually the start of the enclosing function.
    pub fn heading(&self) -> &str {
        &self.heading
    }

    /// Returns the lines in the diff's order.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut next = self.first_numbers();
        self.body.split_terminator('\n').map(move |line| {
            let place = match line.as_bytes()[0] {
                b'+' => LinePosition::Added(next.new),
                b'-' => LinePosition::Removed(next.old),
                _ => LinePosition::Context(next.old, next.new),
            };
            next.advance_past(place);
            Line { place, text: &line[1..] }
        })
    }

    /// Returns whether an added or removed line had bytes that were not UTF-8, and so shows U+FFFD in their place.
    pub fn changes_invalid_utf8(&self) -> bool {
        let is_damaged_change = |line: Line<'_>| line.place.is_changed() && line.text.contains('\u{fffd}');
        self.is_lossy && self.lines().any(is_damaged_change)
    }

    /// Applies `edit` to the heading and to the text of each line. A line feed that it adds to a line becomes a space.
    pub fn rewrite(&mut self, edit: impl Fn(&mut String)) {
        edit(&mut self.heading);
        let mut body = String::with_capacity(self.body.len());
        for line in self.lines() {
            let mut text = line.text.to_owned();
            edit(&mut text);
            body.push(line.place.marker());
            body.push_str(&text.replace('\n', " "));
            body.push('\n');
        }
        self.body = body;
    }

    /// Cuts the hunk above the lines with these ascending indices, and drops the pieces that change nothing.
    pub fn cut(&self, cuts: &[usize]) -> Vec<Hunk> {
        let empty_piece =
            |start: NextNumbers, heading| Hunk { is_lossy: self.is_lossy, ..Hunk::new(start.old, start.new, heading) };
        let mut next = self.first_numbers();
        let mut pieces = Vec::new();
        let mut piece = empty_piece(next, self.heading());
        for (index, line) in self.lines().enumerate() {
            if cuts.binary_search(&index).is_ok() {
                pieces.push(piece);
                // A later piece gets no heading, because it may be in another function.
                piece = empty_piece(next, "");
            }
            piece.push(line.place.marker(), line.text);
            next.advance_past(line.place);
        }
        pieces.push(piece);
        pieces.retain(Hunk::has_changes);
        pieces
    }

    fn first_numbers(&self) -> NextNumbers {
        NextNumbers { old: self.old_start, new: self.new_start }
    }
}

/// The number that the next line on each side will have.
#[derive(Clone, Copy)]
struct NextNumbers {
    old: OldLine,
    new: NewLine,
}

impl NextNumbers {
    fn advance_past(&mut self, position: LinePosition) {
        self.old.0 += u32::from(position.old_line().is_some());
        self.new.0 += u32::from(position.new_line().is_some());
    }
}
