//! The lines that a refiner is asked to rewrite.

use precedent_diff::{NewLine, trim_bom_and_cr};

/// Consecutive lines of the new file, which a refiner rewrites as a comment asks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Window<'a> {
    /// The number of the first line.
    pub start: NewLine,
    /// The index of the commented line, or of the line after it if it was removed. It is `None` if the comment is
    /// about all of the lines.
    pub focus: Option<usize>,
    /// The lines as the diff has them, with any carriage return or byte-order mark. At least one is not blank.
    pub lines: Vec<&'a str>,
}

impl<'a> Window<'a> {
    /// Makes a window for a comment that is about all of `lines`. Returns `None` if they are all blank.
    pub fn whole(start: NewLine, lines: Vec<&'a str>) -> Option<Self> {
        let has_code = lines.iter().any(|line| !line.trim().is_empty());
        has_code.then_some(Self { start, focus: None, lines })
    }

    /// Returns the line ending that most of the lines have.
    pub fn line_ending(&self) -> &'static str {
        let crlf_lines = self.lines.iter().filter(|line| line.ends_with('\r')).count();
        if crlf_lines * 2 >= self.lines.len() { "\r\n" } else { "\n" }
    }

    /// Returns the lines as a model should see them, without carriage returns or a byte-order mark.
    pub fn code(&self) -> String {
        self.lines.iter().map(|line| trim_bom_and_cr(line)).collect::<Vec<_>>().join("\n")
    }
}
