// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_refinement`.

use precedent_refinement::service as _;
fn service(refiner: precedent_models::Refiner) -> precedent_platform::grpc::Service { precedent_refinement::service(refiner) }
