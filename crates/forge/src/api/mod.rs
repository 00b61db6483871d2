//! Calls one forge's REST API: authentication, paging, rate limits and retries.

mod client;
mod response;
mod retry;

pub(crate) use client::{Api, App, Credential, Query};
pub(crate) use response::header;
