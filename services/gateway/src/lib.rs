//! The gateway: the one service that callers see, and the only one that calls the others or holds review logic.

mod access;
mod api;
mod budget;
mod cache;
mod calls;
mod chat;
mod deadline;
mod diagnosis;
mod fairness;
mod fix;
mod history;
mod hunk;
mod jobs;
mod method;
mod metrics;
mod pattern;
mod peers;
mod pipeline;
mod pulls;
mod refine;
mod request;
mod run;
mod setback;
mod store;
mod web;
mod wire;

use std::sync::Arc;

pub use access::{Access, TokensError};
use chat::Chat;
use fairness::{Admission, Turns};
use history::Scales;
use jobs::Queue;
use pattern::Groups;
pub use peers::Peers;
use precedent_forge::Forges;
use precedent_platform::grpc::{Service, Shutdown};
use precedent_platform::settings::Settings;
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
    forges: Forges,
    chat: Option<Chat>,
    queue: Queue,
    halt: CancellationToken,
}

/// When `halt` is cancelled, open reviews end as if their deadline had come.
pub fn service(
    settings: &Settings,
    peers: Peers,
    access: Access,
    halt: CancellationToken,
) -> Result<Service, Box<dyn std::error::Error>> {
    let gateway = Arc::new(Gateway {
        store: Store::new(settings)?,
        admission: Admission::new(settings.gateway.max_reviews.get().into()),
        turns: Turns::new(settings.gateway.max_hunks.get().into()),
        groups: Groups::read(settings.history.groups.as_deref())?,
        scales: Scales::default(),
        forges: Forges::configured(settings)?,
        chat: Chat::new(settings)?,
        queue: Queue::new(settings)?,
        settings: settings.clone(),
        peers,
        halt,
    });
    if gateway.chat.is_some() && gateway.forges.is_empty() {
        return Err(bad_setting("mattermost.url", "chat needs a forge, such as one with `github.token`").into());
    }
    let server = GatewayServiceServer::new(api::Api(gateway.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let start = |gateway: Arc<Gateway>| async move { gateway.store.open().await };
    let service = Service::new(SERVICE_NAME, Routes::new(server), gateway.clone(), start, diagnosis::checks);
    let service = service.behind(move |call| access.authenticate(deadline::stamp_arrival(call)));
    Ok(service.beside(web::routes(&gateway)?, async move |Shutdown { drain, .. }| {
        // Without a forge it would only fail the jobs of other gateways.
        if !gateway.forges.is_empty() {
            tokio::join!(jobs::work(&gateway, &drain), drain.run_until_cancelled(chat::listen(&gateway)));
        }
    }))
}

fn bad_setting(key: &str, cause: impl Into<String>) -> precedent_platform::settings::Error {
    let origin = "the configuration".to_owned();
    precedent_platform::settings::Error::BadValue { origin, key: key.to_owned(), cause: cause.into() }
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
