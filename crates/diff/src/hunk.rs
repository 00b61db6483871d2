//! Hunks, their lines and line numbers.

/// A line's number in the file before the change, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OldLine(pub u32);

/// A line's number in the file after the change, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NewLine(pub u32);

/// Which sides a line is on, and where.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Context(OldLine, NewLine),
    Removed(OldLine),
    Added(NewLine),
}

impl Place {
    /// The line's number after the change, unless it was removed.
    pub fn new_line(self) -> Option<NewLine> {
        match self {
            Self::Context(_, new) | Self::Added(new) => Some(new),
            Self::Removed(_) => None,
        }
    }

    /// The character that starts this line in a unified diff.
    pub fn marker(self) -> char {
        match self {
            Self::Context(..) => ' ',
            Self::Removed(_) => '-',
            Self::Added(_) => '+',
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line<'a> {
    pub place: Place,
    /// Without the line feed, but with the carriage return of a CRLF file. Bytes that were not UTF-8 are U+FFFD.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn code(&self) -> &'a str {
        code_of(self.text)
    }
}

/// A line without the marks that belong to its file's encoding.
pub fn code_of(line: &str) -> &str {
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
}

impl Hunk {
    pub(crate) fn new(old_start: OldLine, new_start: NewLine, heading: &str) -> Self {
        Self { old_start, new_start, heading: heading.to_owned(), body: String::new() }
    }

    pub(crate) fn push(&mut self, marker: char, text: &str) {
        self.body.push(marker);
        self.body.push_str(text);
        self.body.push('\n');
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.lines().any(|line| !matches!(line.place, Place::Context(..)))
    }

    pub(crate) fn size(&self) -> usize {
        self.body.len()
    }

    /// The number of the hunk's first old line or, if it has none, of the old line that follows it.
    pub fn old_start(&self) -> OldLine {
        self.old_start
    }

    /// The number of the hunk's first new line or, if it has none, of the new line that follows it.
    pub fn new_start(&self) -> NewLine {
        self.new_start
    }

    /// The text after the second `@@`: usually the start of the enclosing function.
    pub fn heading(&self) -> &str {
        &self.heading
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut next = (self.old_start, self.new_start);
        self.body.split_terminator('\n').map(move |line| {
            let place = match line.as_bytes()[0] {
                b'+' => Place::Added(next.1),
                b'-' => Place::Removed(next.0),
                _ => Place::Context(next.0, next.1),
            };
            next = after(next, place);
            Line { place, text: &line[1..] }
        })
    }

    /// Lets `edit` change the heading and the text of the lines.
    pub fn rewrite(&mut self, edit: impl Fn(&mut String)) {
        edit(&mut self.heading);
        let mut body = String::with_capacity(self.body.len());
        for line in self.lines() {
            let mut text = line.text.to_owned();
            edit(&mut text);
            body.extend([line.place.marker().encode_utf8(&mut [0; 4]), text.replace('\n', " ").as_str(), "\n"]);
        }
        self.body = body;
    }

    /// Cuts the hunk above the lines with these ascending indices, and drops the pieces that change nothing.
    pub fn cut(&self, cuts: &[usize]) -> Vec<Hunk> {
        let mut next = (self.old_start, self.new_start);
        let (mut pieces, mut piece) = (Vec::new(), Hunk::new(next.0, next.1, &self.heading));
        for (index, line) in self.lines().enumerate() {
            if cuts.binary_search(&index).is_ok() {
                // Further down, the heading may no longer name the enclosing function.
                pieces.push(std::mem::replace(&mut piece, Hunk::new(next.0, next.1, "")));
            }
            piece.push(line.place.marker(), line.text);
            next = after(next, line.place);
        }
        pieces.push(piece);
        pieces.retain(Hunk::has_changes);
        pieces
    }
}

fn after((old, new): (OldLine, NewLine), place: Place) -> (OldLine, NewLine) {
    let on_old_side = !matches!(place, Place::Added(_));
    (OldLine(old.0 + u32::from(on_old_side)), NewLine(new.0 + u32::from(place.new_line().is_some())))
}
