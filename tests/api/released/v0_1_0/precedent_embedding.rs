// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_embedding`.

use precedent_embedding::service as _;
fn service(model: std::sync::Arc<dyn precedent_models::Embedder>) -> precedent_platform::grpc::Service { precedent_embedding::service(model) }
