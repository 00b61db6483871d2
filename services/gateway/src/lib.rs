//! The gateway: the one service that callers see, and the only one that calls the other four.
//!
//! It has two faces, `grpc` and `webhooks`. Behind them it wires together the engine, the automation and the store,
//! and implements the engine's ports: `clients` for the models, `history` for precedents, `answer_cache` and `metrics`.

mod access;
mod admission;
mod answer_cache;
mod byte_budget;
mod clients;
mod compat;
mod components;
mod daily_budget;
mod diagnosis;
mod grpc;
mod history;
mod metrics;
mod peers;
mod reviews;
mod service;
mod status;
mod tally;
mod webhooks;

pub use access::{Access, TokensError};
pub use peers::Peers;
pub use service::service;
