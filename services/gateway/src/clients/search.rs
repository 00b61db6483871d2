//! Calls to the search service, which holds the index of threads.

use precedent_domain::{Error, Stage};
use precedent_engine::{CallTracker, CallUsage, Reply};
use precedent_proto::v1::search_service_client::SearchServiceClient;
use precedent_proto::{MAX_MESSAGE_BYTES, v1};
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use super::transport::ServiceClients;

impl ServiceClients {
    /// Counts a repository's threads in the index of one embedding model.
    pub(crate) async fn count_indexed(&self, calls: &CallTracker, model: &str, repo: &str) -> Result<u32, Error> {
        let request = v1::CountRequest { scope: Some(v1::Scope { model: model.to_owned(), repo: repo.to_owned() }) };
        let response =
            self.call_search(calls, request, |mut client, request| async move { client.count(request).await });
        Ok(response.await?.entries)
    }

    /// Returns the ids of the threads that the index lacks, or has in another version.
    pub(crate) async fn find_stale(
        &self,
        calls: &CallTracker,
        request: v1::FindStaleRequest,
    ) -> Result<Vec<String>, Error> {
        let response =
            self.call_search(calls, request, |mut client, request| async move { client.find_stale(request).await });
        Ok(response.await?.thread_ids)
    }

    pub(crate) async fn upsert_entries(&self, calls: &CallTracker, request: v1::UpsertRequest) -> Result<(), Error> {
        self.call_search(calls, request, |mut client, request| async move { client.upsert(request).await }).await?;
        Ok(())
    }

    pub(crate) async fn delete_entries(&self, calls: &CallTracker, request: v1::DeleteRequest) -> Result<(), Error> {
        self.call_search(calls, request, |mut client, request| async move { client.delete(request).await }).await?;
        Ok(())
    }

    pub(crate) async fn query_index(
        &self,
        calls: &CallTracker,
        request: v1::QueryRequest,
    ) -> Result<Vec<v1::Hit>, Error> {
        let response =
            self.call_search(calls, request, |mut client, request| async move { client.query(request).await });
        Ok(response.await?.hits)
    }

    async fn call_search<M: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        calls: &CallTracker,
        message: M,
        send: impl Fn(SearchServiceClient<Channel>, Request<M>) -> F,
    ) -> Result<T, Error> {
        let send = |channel, request| {
            send(SearchServiceClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES), request)
        };
        let calling = async {
            let value = self.search(calls.scope()).call(message, send).await?;
            Ok(Reply { value, usage: CallUsage::default() })
        };
        Ok(calls.call(Stage::Search, calling).await?.value)
    }
}
