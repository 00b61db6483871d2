//! The `precedent.v1` gRPC API. The `.proto` files beside this crate are its documentation.

mod history;
mod items;

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::Duration;

pub use items::count_items;
use prost::Message;
use tonic::Status;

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

/// Returns the name of every RPC, as `precedent.v1.Service/Method`.
pub fn methods() -> &'static [String] {
    static METHODS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let files = prost_types::FileDescriptorSet::decode(DESCRIPTORS).unwrap_or_default().file;
        let mut methods = Vec::new();
        for file in &files {
            for service in &file.service {
                let prefix = format!("{}.{}", file.package(), service.name());
                methods.extend(service.method.iter().map(|method| format!("{prefix}/{}", method.name())));
            }
        }
        methods
    });
    &METHODS
}

/// Converts a duration for one of the API's `_ms` fields. A duration that is too long becomes the largest value.
pub fn milliseconds(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}

impl v1::Work {
    /// Reports the cost of a call to `model`. The `model_key` and the `cached_tokens` are left empty.
    pub fn new(model: &str, input_tokens: u32, output_tokens: u32, compute: Duration) -> Self {
        Self {
            model: model.to_owned(),
            input_tokens,
            output_tokens,
            compute_ms: milliseconds(compute),
            ..Self::default()
        }
    }
}

/// Refuses a request whose `field` has a count or a size outside `allowed`.
///
/// `field` is a phrase for the message. If it starts with "the size", the message gives the limits in bytes.
pub fn check_range(field: &str, value: usize, allowed: RangeInclusive<usize>) -> Result<(), Status> {
    precedent_domain::check_range(field, value, allowed).map_err(|error| Status::invalid_argument(error.message))
}
