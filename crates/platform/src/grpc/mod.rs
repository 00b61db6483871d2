//! Serving a role over gRPC, and calling one.
//!
//! A role is described by a [`Service`]. [`Service::listen`] serves it on a port, and [`Service::serve_in_memory`]
//! inside the process, so that one code path covers both a cluster and a single command.
//!
//! A client uses [`connect`] for one address, or [`Replicas`] to spread its calls over several.

pub mod bearer;
mod client;
mod connection;
mod diagnostics;
mod error;
mod listener;
mod observe;
mod pool;
mod replicas;
mod server;
mod service;
mod shutdown;

pub use client::{connect, explain, is_from_other_protocol, request_timeout, with_headers, with_timeout};
pub use diagnostics::diagnose;
pub use error::ServeError;
pub use replicas::Replicas;
pub use server::ListenOptions;
pub use service::{Service, WebServer};
pub use shutdown::Shutdown;

pub use crate::compat::grpc::*;
