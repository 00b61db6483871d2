//! The gRPC face.
//!
//! To add an RPC, declare it in `gateway.proto`, write its handler in one of the modules here, say in `subject` which
//! repository its request is about, and add its method to `api`. The compiler asks for each of these in turn.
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
mod reviews;
mod stack;
mod subject;
mod texts;

pub(crate) use api::Api;
pub(crate) use checkout::CheckoutApi;
pub(crate) use receive::receive;
pub(crate) use stack::Stack;
