//! A client for as much of the Language Server Protocol as looking up names needs.

mod answers;
mod connection;
mod error;
mod process;
mod server;

pub(super) use answers::{FilePosition, OutlineEntry};
pub(super) use error::LspError;
pub(super) use server::LanguageServer;
