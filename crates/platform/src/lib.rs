//! What every role needs and none owns: settings, logs, and running and reaching gRPC services.

pub mod grpc;
pub mod settings;
pub mod terminal;

use std::error::Error;

/// An error's innermost cause. The layers above it tend to say only which library noticed.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
