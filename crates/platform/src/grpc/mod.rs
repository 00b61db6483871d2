//! Running a service, and reaching one.

pub mod bearer;
mod client;
mod replicas;
mod server;
mod shutdown;

pub use client::{connect, deadline, explain, with_timeout};
pub use replicas::Replicas;
pub use server::{ServeError, Service};
pub use shutdown::Shutdown;
