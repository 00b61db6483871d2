//! The gRPC clients of the other four services.

mod conversation;
mod models;
mod search;
mod transport;

pub(crate) use transport::ServiceClients;
