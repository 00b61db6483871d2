//! The declarations in a syntax tree: functions, methods, types, fields, constants and imports.
//!
//! The grammars give like things like names, so one outliner serves them all. Macros are not expanded.

mod declaration;
mod imports;
mod nodes;
mod outliner;

pub use declaration::{Declaration, DeclarationKind};
pub use outliner::outline;
