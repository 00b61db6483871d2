//! What a language server knows about the names in a change.
//!
//! In the client, [`resolve`] plans queries for the changed lines, asks, and widens each answer to a [`Passage`]. In
//! the gateway, [`LspResults`] chooses among those for each excerpt.

mod checkout;
mod lsp;
mod mentions;
mod plan;
mod resolve;
mod select;

pub use crate::compat::semantic::*;
pub use plan::QueryPlan;
pub use resolve::{ResolveOptions, resolve};

/// The most hits that one lookup keeps.
pub const MAX_HITS: usize = 40;
pub const MAX_PASSAGE_LINES: usize = 120;
pub const MAX_PASSAGE_BYTES: usize = 64 << 10;

/// The API's `context.proto` documents each field.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LspResults {
    pub passages: Vec<Passage>,
    pub lookups: Vec<Lookup>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Passage {
    pub path: String,
    pub line: u32,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lookup {
    pub path: String,
    /// Lines and columns.
    pub places: Vec<(u32, u32)>,
    pub kind: LookupKind,
    pub symbol: String,
    /// For each, the index of its passage, and its own line.
    pub hits: Vec<(usize, u32)>,
}

/// In the order in which one symbol's are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LookupKind {
    Definition,
    TypeDefinition,
    References,
    Search,
}

impl LookupKind {
    fn is_definition(self) -> bool {
        self <= Self::TypeDefinition
    }
}
