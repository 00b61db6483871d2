// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_generation`.

use precedent_generation::service as _;
fn service(model: std::sync::Arc<dyn precedent_models::Generator>) -> precedent_platform::grpc::Service { precedent_generation::service(model) }
