//! GitHub.

mod export;

pub use export::{BadRow, Export, ExportError, MAX_EXPORT_BYTES, read_export};
