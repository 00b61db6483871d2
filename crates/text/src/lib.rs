//! Text at Precedent's edges: reading it as people save it, and keeping it inert where it is written.

mod encoding;
pub mod markdown;
mod place;
mod quoting;
mod tokens;
pub mod toml;

pub use encoding::{archive_kind, decode, encode_like, to_ascii_compatible, unpack};
pub use place::file_and_lines;
pub use quoting::{abbreviate, count, fence, first_line, inline, one_line, printable, without_runner_commands};
pub use tokens::estimate_tokens;
