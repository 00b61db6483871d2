//! The entries of an outline.

use std::ops::Range;

/// What a declaration declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeclarationKind {
    Type,
    /// A function or a method.
    Function,
    /// A field or a variant of a type.
    Field,
    /// A constant or a variable outside any type.
    Value,
    Import,
}

/// One name that a file declares.
#[derive(Debug, Clone)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// The names of the enclosing types and modules, each followed by a dot.
    pub owner: String,
    pub name: String,
    /// The declaration without its body and comments, on one line.
    pub signature: String,
    pub parameters: Vec<String>,
    pub return_type: String,
    /// A function's body, or the value of a field or constant. A type has none: its members are declarations.
    pub body: String,
    /// The rows of the name or, for an import, of the whole statement.
    pub rows: Range<usize>,
}

impl Declaration {
    /// Returns the name with those of its owners: `Store.Get`.
    pub fn qualified_name(&self) -> String {
        format!("{}{}", self.owner, self.name)
    }
}
