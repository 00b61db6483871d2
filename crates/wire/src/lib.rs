//! A review as the API carries it and the store keeps it, and back.

pub mod decode;
pub mod encode;
