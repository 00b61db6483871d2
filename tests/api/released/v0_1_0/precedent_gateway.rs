// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_gateway`.

use precedent_gateway::Access as _;
fn Access__from_file(path: &std::path::Path) -> Result<precedent_gateway::Access, precedent_gateway::TokensError> { precedent_gateway::Access::from_file(path) }
fn Access__open() -> precedent_gateway::Access { precedent_gateway::Access::open() }
fn Access__traits_1(value: precedent_gateway::Access) -> impl Clone + Send + Sync + std::fmt::Debug { value }

use precedent_gateway::Peers as _;
fn Peers__field_embedding(value: &precedent_gateway::Peers) -> *const precedent_platform::grpc::Replicas { &raw const value.embedding }
fn Peers__field_search(value: &precedent_gateway::Peers) -> *const precedent_platform::grpc::Replicas { &raw const value.search }
fn Peers__field_generation(value: &precedent_gateway::Peers) -> *const precedent_platform::grpc::Replicas { &raw const value.generation }
fn Peers__field_refinement(value: &precedent_gateway::Peers) -> *const precedent_platform::grpc::Replicas { &raw const value.refinement }
fn Peers__field_token(value: &precedent_gateway::Peers) -> *const Option<precedent_platform::settings::Secret> { &raw const value.token }
fn Peers__at(settings: &precedent_platform::settings::Settings) -> precedent_gateway::Peers { precedent_gateway::Peers::at(settings) }
fn Peers__traits_1(value: precedent_gateway::Peers) -> impl Send + Sync { value }

use precedent_gateway::TokensError as _;
fn TokensError__traits_1(value: precedent_gateway::TokensError) -> impl Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_gateway::service as _;
fn service(settings: &precedent_platform::settings::Settings, peers: precedent_gateway::Peers, access: precedent_gateway::Access, halt: tokio_util::sync::CancellationToken) -> Result<precedent_platform::grpc::Service, Box<dyn std::error::Error>> { precedent_gateway::service(settings, peers, access, halt) }
