//! Running a service, and reaching one.

mod client;
mod server;

pub use client::{connect, deadline, explain, with_timeout};
pub use server::{ServeError, Service, Shutdown};
