//! The HTTP client for every outside service: forges, chat, model servers and the model hub.
//!
//! This crate holds what those callers share. Which answers deserve a retry is up to each of them.

mod client;
mod response;

pub use client::{client, client_without_pool, explain};
pub use response::{read_body, retry_after};
