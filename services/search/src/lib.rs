//! The search service: an index of review threads in Qdrant, embedded in this process or on a server.
//!
//! The index holds only ids, vectors and hashes, never a comment's text, and can be rebuilt from the SQL store.
//! Requests are validated in `api`, and then go to one of the two implementations of the trait in `index`.

mod api;
mod batch;
mod embedded;
mod error;
mod index;
mod point;
mod remote;
mod schema;

use std::sync::Arc;

use precedent_platform::grpc::Service;
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::search_service_server::{SERVICE_NAME, SearchServiceServer};
use precedent_settings::{Check, Settings};
use tonic::service::Routes;

use crate::api::SearchApi;
use crate::embedded::EmbeddedIndex;
use crate::error::Error;
use crate::index::Index;
use crate::remote::RemoteIndex;

/// Builds the search role, on the Qdrant server at `qdrant.url`, or else on an embedded one in the data folder.
pub fn service(settings: &Settings) -> Result<Service, precedent_settings::Error> {
    let index: Arc<dyn Index> = match &settings.qdrant.url {
        Some(url) => Arc::new(RemoteIndex::new(url.clone(), settings)),
        None => Arc::new(EmbeddedIndex::new(settings.data_dir()?.join("index"))),
    };
    let server =
        SearchServiceServer::new(SearchApi { index: index.clone() }).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let start = |index: Arc<dyn Index>| async move { index.start().await };
    let check = |index: Arc<dyn Index>| async move { vec![Check::from_result("index", check_index(&*index).await)] };
    Ok(Service::new(SERVICE_NAME, Routes::new(server), index, start, check))
}

/// Says where the index is, if it works and this version may write to it.
async fn check_index(index: &dyn Index) -> Result<String, Error> {
    let location = index.check().await?;
    index.writable_collections().await?;
    Ok(location)
}
