// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_search`.

use precedent_search::service as _;
fn service(settings: &precedent_platform::settings::Settings) -> Result<precedent_platform::grpc::Service, precedent_platform::settings::Error> { precedent_search::service(settings) }
