//! The gRPC clients of the other four services.

mod models;
mod search;
mod transport;

pub(crate) use transport::ServiceClients;
