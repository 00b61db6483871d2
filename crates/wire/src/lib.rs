//! Converts a review to and from the API's messages, which are also the form in which the store keeps it.

pub mod decode;
pub mod encode;
pub mod snapshot;
