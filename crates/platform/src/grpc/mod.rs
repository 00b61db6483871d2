//! Running a service, and reaching one.

pub mod bearer;
mod client;
mod diagnostics;
mod listener;
mod observed;
mod replicas;
mod server;
mod service;
mod shutdown;
mod tls;

pub use client::{connect, deadline, explain, with_headers, with_timeout};
pub use diagnostics::{CHECK_TIMEOUT, diagnose};
pub use replicas::Replicas;
pub use server::{Listen, ServeError};
pub use service::{Service, Web};
pub use shutdown::Shutdown;
