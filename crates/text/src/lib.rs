//! Text at Precedent's edges: decoding what people save, and quoting it safely in prompts, terminals and Markdown.

mod archive;
pub mod chat_markdown;
mod compat;
mod encoding;
mod identifiers;
mod location;
pub mod markdown;
mod quoting;
mod tokens;
pub mod toml;

pub use archive::{archive_kind, unpack};
pub use compat::*;
pub use encoding::{Decoded, decode_text, encode_like, invalid_bytes_note, to_ascii_compatible};
pub use identifiers::{CamelCase, identifiers, is_identifier_char, split_identifier};
pub use location::file_and_lines;
pub use quoting::{abbreviate, count, fence, first_line, inline, one_line, printable, without_runner_commands};
pub use tokens::estimate_tokens;
