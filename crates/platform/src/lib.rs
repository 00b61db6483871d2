//! What every role needs and none owns: settings, telemetry, and running and reaching gRPC services.

mod check;
pub mod grpc;
pub mod http;
pub mod settings;
pub mod telemetry;
pub mod terminal;

use std::error::Error;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

pub use check::{Check, CheckStatus};

/// Creates a lock file, not yet locked, in the data folder or below it.
///
/// Whichever role comes first makes the folders. Only their owner may enter them, because the store holds source code.
pub fn data_lock_file(folder: &Path, name: &str) -> std::io::Result<File> {
    DirBuilder::new().mode(0o700).recursive(true).create(folder)?;
    File::create(folder.join(name))
}

/// An error's innermost cause. The layers above it tend to say only which library noticed.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
