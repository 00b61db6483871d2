//! The gateway: the one service that callers see, and the only one that calls the others or holds review logic.

mod access;
mod api;
mod deadline;
mod history;
mod peers;
mod pipeline;
mod request;
mod store;
mod wire;

use std::sync::Arc;

pub use access::{Access, TokensError};
pub use peers::Peers;
use precedent_platform::grpc::Service;
use precedent_platform::settings::{self, Settings};
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::gateway_service_server::{GatewayServiceServer, SERVICE_NAME};
use store::Store;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::service::interceptor::InterceptedService;

struct Gateway {
    settings: Settings,
    peers: Peers,
    store: Store,
    /// One permit for each review that may run.
    admission: Arc<Semaphore>,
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
        store: Store::new(settings.data_dir()?, settings.gateway.keep_results.0),
        admission: Arc::new(Semaphore::new(settings.gateway.max_reviews.get().into())),
        settings: settings.clone(),
        peers,
        halt,
    });
    let server = GatewayServiceServer::new(api::Api(gateway.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let routes =
        Routes::new(InterceptedService::new(server, move |call| access.authenticate(deadline::stamp_arrival(call))));
    Ok(Service::new(SERVICE_NAME, routes, async move { gateway.store.open().await }))
}
