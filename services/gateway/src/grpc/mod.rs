//! The gRPC face.
//!
//! To add an RPC, do as `report` does: declare it in a service without streams, write its handler here, and say in
//! `subject` which repository its request is about.
//!
//! A request may leave its repository empty. A handler that needs one calls `Call::repo`, and one that reads several
//! repositories filters them by `Caller::covers`. It runs its queries and calls through `Call::tracker`.

mod api;
mod checkout;
mod client_snapshot;
mod decode;
mod edits;
mod history;
mod jobs;
mod proofs;
mod questions;
mod receive;
mod report;
mod reviews;
mod stack;
mod subject;
mod texts;

pub(crate) use api::Api;
pub(crate) use checkout::CheckoutApi;
pub(crate) use receive::receive;
pub(crate) use report::ReportApi;
pub(crate) use stack::Stack;
