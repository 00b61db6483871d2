//! The ways in which serving can fail.

use std::io;
use std::net::SocketAddr;

/// The reason that a service could not start, or could not go on.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// A port could not be bound. `setting` names the flag or setting that chose it.
    #[error("cannot listen on {address}: {cause}; choose another address with {setting}")]
    Bind { address: SocketAddr, setting: &'static str, cause: io::Error },
    /// The files in the `tls` settings cannot be used.
    #[error("{0}")]
    Tls(String),
    /// The service's own start-up failed, such as the loading of its model.
    #[error("{0}")]
    Start(String),
    /// The server failed while it was serving.
    #[error("the server failed: {0}")]
    Transport(String),
}
