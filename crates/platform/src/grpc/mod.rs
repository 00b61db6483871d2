//! Running a service, and reaching one.

pub mod bearer;
mod client;
mod server;
mod shutdown;

pub use client::{connect, deadline, explain, with_timeout};
pub use server::{ServeError, Service};
pub use shutdown::Shutdown;
