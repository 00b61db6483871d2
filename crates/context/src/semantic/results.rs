//! The answers that the client sends to the gateway. The API's `context.proto` has the same shapes.

/// The most hits that one lookup keeps.
pub const MAX_HITS: usize = 40;
/// The most lines of one passage. A longer definition is cut short.
pub const MAX_PASSAGE_LINES: usize = 120;
/// The most bytes of one passage. A larger passage is dropped.
pub const MAX_PASSAGE_BYTES: usize = 64 << 10;

/// Everything that language servers and the text search found for a change.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LspResults {
    /// The code that the lookups point at. Each passage is stored once.
    pub passages: Vec<Passage>,
    pub lookups: Vec<Lookup>,
}

/// Whole lines of a file after the change.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Passage {
    /// The file's path from the repository's root.
    pub path: String,
    /// The number of the first line, counted from 1.
    pub line: u32,
    pub text: String,
}

/// One question about a changed file, with its answer.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lookup {
    /// The path of the changed file.
    pub path: String,
    /// The line and byte column, counted from 1, of each position in that file where the question has this answer.
    pub places: Vec<(u32, u32)>,
    pub kind: LookupKind,
    /// The name or text that was asked about.
    pub symbol: String,
    /// The answer. Each hit is the index of its passage, and its own line in the passage's file.
    pub hits: Vec<(usize, u32)>,
}

/// A question about a symbol. One symbol's answers are shown in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LookupKind {
    Definition,
    /// The definition of the symbol's type, or of a function's result.
    TypeDefinition,
    References,
    /// A text search for the symbol in the tracked files.
    Search,
}

impl LookupKind {
    pub(super) fn is_definition(self) -> bool {
        matches!(self, Self::Definition | Self::TypeDefinition)
    }
}
