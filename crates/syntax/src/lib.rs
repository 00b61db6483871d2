//! Parsing source code and configuration files, whole or by the hunk.
//!
//! Go, Python, Rust, TypeScript, JavaScript, Java, C and C++ are read with tree-sitter: [`parse`] gives a tree, and
//! [`Walk`] visits its nodes. YAML, JSON and TOML are read by [`config`]. The crate does no I/O, and knows nothing of
//! diffs: a hunk is only a run of lines that may start and end anywhere.
//!
//! A *row* counts from 0, as in tree-sitter. A *line* number counts from 1, as in an editor.

mod brackets;
pub mod config;
mod depths;
mod errors;
mod functions;
mod language;
mod lines;
mod multiline;
mod outline;
mod parser;
mod walk;

pub use brackets::missing_closers;
pub use depths::nesting_depths;
pub use errors::{EditChecker, adds_syntax_error};
pub use functions::function_ranges;
pub use language::Language;
pub use lines::{indentation, join_lines};
pub use multiline::starts_in_comment_or_string;
pub use outline::{Declaration, DeclarationKind, outline};
pub use parser::{MAX_PARSED_BYTES, MAX_TOTAL_PARSED_BYTES, Parser, parse};
pub use walk::{Visit, Walk};
