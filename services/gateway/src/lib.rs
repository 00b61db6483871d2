//! The gateway: the one service that callers see, and the only one that calls the others or holds review logic.

mod access;
mod api;
mod budget;
mod cache;
mod deadline;
mod diagnosis;
mod fairness;
mod history;
mod hunk;
mod method;
mod metrics;
mod pattern;
mod peers;
mod pipeline;
mod refine;
mod request;
mod store;
mod wire;

use std::sync::Arc;

pub use access::{Access, TokensError};
use fairness::{Admission, Turns};
use history::Scales;
use pattern::Groups;
pub use peers::Peers;
use precedent_platform::grpc::Service;
use precedent_platform::settings::{self, Settings};
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::gateway_service_server::{GatewayServiceServer, SERVICE_NAME};
use store::Store;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;

struct Gateway {
    settings: Settings,
    peers: Peers,
    store: Store,
    admission: Admission,
    turns: Turns,
    groups: Groups,
    scales: Scales,
    halt: CancellationToken,
}

/// When `halt` is cancelled, open reviews end as if their deadline had come.
pub fn service(
    settings: &Settings,
    peers: Peers,
    access: Access,
    halt: CancellationToken,
) -> Result<Service, settings::Error> {
    let gateway = Arc::new(Gateway {
        store: Store::new(settings)?,
        admission: Admission::new(settings.gateway.max_reviews.get().into()),
        turns: Turns::new(settings.gateway.max_hunks.get().into()),
        groups: Groups::read(settings.history.groups.as_deref())?,
        scales: Scales::default(),
        settings: settings.clone(),
        peers,
        halt,
    });
    let server = GatewayServiceServer::new(api::Api(gateway.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let start = |gateway: Arc<Gateway>| async move { gateway.store.open().await };
    let service = Service::new(SERVICE_NAME, Routes::new(server), gateway, start, diagnosis::checks);
    Ok(service.behind(move |call| access.authenticate(deadline::stamp_arrival(call))))
}

/// Runs parsing and scoring where they hold up no other call.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
