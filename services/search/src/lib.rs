//! The search service: an index of review threads in Qdrant, embedded or on a server.

mod api;
mod embedded;
mod index;
mod remote;

use std::sync::Arc;

use index::Index;
use precedent_platform::Check;
use precedent_platform::grpc::Service;
use precedent_platform::settings::{self, Settings};
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::search_service_server::{SERVICE_NAME, SearchServiceServer};
use tonic::service::Routes;

pub fn service(settings: &Settings) -> Result<Service, settings::Error> {
    let index: Arc<dyn Index> = match &settings.qdrant.url {
        Some(url) => Arc::new(remote::Remote::new(url.clone(), settings)),
        None => Arc::new(embedded::Embedded::new(settings.data_dir()?.join("index"))),
    };
    let server = SearchServiceServer::new(api::Api(index.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let check = |index: Arc<dyn Index>| async move {
        let checking = async {
            let place = index.check().await?;
            index::own_collections(&*index).await.map(|_| place)
        };
        vec![Check::of("index", checking.await)]
    };
    Ok(Service::new(SERVICE_NAME, Routes::new(server), index, |it| async move { it.start().await }, check))
}
