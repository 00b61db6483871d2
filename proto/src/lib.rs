//! The `precedent.v1` gRPC API. The `.proto` files beside this crate are its documentation.

use std::time::Duration;

/// Generated messages, clients and servers.
pub mod v1 {
    #![allow(clippy::all, clippy::allow_attributes_without_reason, reason = "generated code")]
    tonic::include_proto!("precedent.v1");
}

/// The API's description, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// The largest gRPC message that any service or client accepts: a diff at its limit, and as much again for context.
pub const MAX_MESSAGE_BYTES: usize = 160 << 20;

/// The metadata key under which a non-OK answer to `Review` carries the review's id.
pub const REVIEW_ID_KEY: &str = "precedent-review-id";

/// A duration as the API's `_ms` fields hold it.
pub fn milliseconds(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}
