//! One suite for both backends, through the service's gRPC interface.
//!
//! The `server` half runs against the Qdrant at `PRECEDENT_TEST_QDRANT_URL`, and without one against a stand-in.
#![cfg(test)]

mod stand_in;

use precedent_platform::settings::Sources;
use precedent_proto::v1::search_service_client::SearchServiceClient;
use precedent_proto::v1::{FindMissingRequest, IndexEntry, QueryRequest, Scope, UpsertRequest, Vector};
use tempfile::TempDir;
use tonic::transport::Channel;
use tonic::{Code, Status};

struct Search {
    settings: Vec<(&'static str, String)>,
    /// A real server outlives the test, so each test has models, and thus collections, of its own.
    unique: String,
    client: SearchServiceClient<Channel>,
    _folder: TempDir,
}

fn start(settings: &[(&'static str, String)]) -> SearchServiceClient<Channel> {
    let settings = Sources { flags: settings.to_vec(), ..Sources::default() }.load().unwrap();
    SearchServiceClient::new(precedent_search::service(&settings).unwrap().in_memory())
}

impl Search {
    fn new(folder: TempDir, setting: (&'static str, String)) -> Self {
        let settings = vec![setting];
        Self { client: start(&settings), settings, unique: uuid::Uuid::new_v4().to_string(), _folder: folder }
    }

    fn embedded() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let setting = ("data_dir", folder.path().display().to_string());
        Self::new(folder, setting)
    }

    fn server() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let url = std::env::var("PRECEDENT_TEST_QDRANT_URL").unwrap_or_else(|_| stand_in::start(folder.path()));
        Self::new(folder, ("search.url", url))
    }

    /// `scope` is a model and a repository, with a colon between them.
    fn scope(&self, scope: &str) -> Option<Scope> {
        scope
            .split_once(':')
            .map(|(model, repo)| Scope { model: format!("{}/{model}", self.unique), repo: repo.into() })
    }

    async fn upsert(&self, scope: &str, entries: &[(&str, &[f32])]) -> Result<(), Status> {
        let entry = |&(id, values): &(&str, &[f32])| IndexEntry {
            thread_id: id.into(),
            code: Some(Vector { values: values.into() }),
        };
        let request = UpsertRequest { scope: self.scope(scope), entries: entries.iter().map(entry).collect() };
        self.client.clone().upsert(request).await.map(drop)
    }

    async fn query(&self, scope: &str, values: &[f32], limit: u32) -> Result<String, Status> {
        let request = QueryRequest { scope: self.scope(scope), code: Some(Vector { values: values.into() }), limit };
        let hits = self.client.clone().query(request).await?.into_inner().hits;
        Ok(hits.iter().map(|hit| format!("{} {:.2}", hit.thread_id, hit.similarity)).collect::<Vec<_>>().join(", "))
    }

    async fn missing(&self, scope: &str, ids: &[&str]) -> Vec<String> {
        let request =
            FindMissingRequest { scope: self.scope(scope), thread_ids: ids.iter().map(|&id| id.into()).collect() };
        self.client.clone().find_missing(request).await.unwrap().into_inner().thread_ids
    }
}

async fn hits_come_nearest_first_with_their_cosine(search: Search) {
    search.upsert("m:r", &[("far", &[0.0, 1.0]), ("same", &[2.0, 0.0]), ("near", &[0.6, 0.8])]).await.unwrap();
    assert_eq!(search.query("m:r", &[1.0, 0.0], 2).await.unwrap(), "same 1.00, near 0.60");
}

async fn an_entry_is_replaced_not_repeated(search: Search) {
    search.upsert("m:r", &[("a", &[1.0, 0.0])]).await.unwrap();
    search.upsert("m:r", &[("a", &[0.6, 0.8])]).await.unwrap();
    assert_eq!(search.query("m:r", &[1.0, 0.0], 9).await.unwrap(), "a 0.60");
}

async fn repositories_and_models_see_only_their_own(search: Search) {
    search.upsert("m:acme/a b", &[("1", &[1.0, 0.0])]).await.unwrap();
    search.upsert("m:acme/a b c", &[("1", &[0.6, 0.8]), ("2", &[0.8, 0.6])]).await.unwrap();
    search.upsert("../other model:acme/a b", &[("3", &[1.0, 0.0, 0.0])]).await.unwrap();
    assert_eq!(search.query("m:acme/a b", &[1.0, 0.0], 9).await.unwrap(), "1 1.00");
    assert_eq!(search.query("m:acme", &[1.0, 0.0], 9).await.unwrap(), "");
    assert_eq!(search.missing("m:acme/a b", &["3", "1", "2"]).await, ["3", "2"]);
}

async fn an_index_that_was_never_filled_is_empty(search: Search) {
    search.upsert("m:r", &[]).await.unwrap();
    assert_eq!(search.query("m:r", &[1.0], 1).await.unwrap(), "");
    assert_eq!(search.missing("m:r", &["1"]).await, ["1"]);
}

async fn first_writers_do_not_trip_over_each_other(search: Search) {
    let ids = ["a", "b", "c", "d"];
    let writes = ids.map(async |id| search.upsert("m:r", &[(id, &[1.0])]).await);
    futures::future::try_join_all(writes).await.unwrap();
    assert_eq!(search.missing("m:r", &ids).await, [""; 0]);
}

async fn a_second_service_finds_what_the_first_stored(mut search: Search) {
    search.upsert("m:r", &[("a", &[1.0, 0.0])]).await.unwrap();
    let _first = std::mem::replace(&mut search.client, start(&search.settings));
    assert_eq!(search.query("m:r", &[1.0, 0.0], 9).await.unwrap(), "a 1.00");
}

async fn a_bad_request_is_refused_and_changes_nothing(search: Search) {
    search.upsert("m:r", &[("a", &[1.0, 0.0])]).await.unwrap();
    let refusals = [
        search.upsert("no scope", &[]).await,
        search.upsert("m:", &[]).await,
        search.upsert("m:r", &[("", &[1.0, 0.0])]).await,
        search.upsert("m:r", &[("b", &[f32::NAN, 0.0])]).await,
        search.upsert("m:r", &[("b", &[1.0, 0.0]), ("c", &[1.0])]).await,
        search.query("m:r", &[1.0, 0.0], 0).await.map(drop),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().code()), [Code::InvalidArgument; 6]);
    assert!(search.upsert("m:r", &[("b", &[1.0, 0.0, 0.0])]).await.unwrap_err().message().contains("dim"));
    assert_eq!(search.query("m:r", &[1.0, 0.0], 9).await.unwrap(), "a 1.00");
}

macro_rules! on_both_backends {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            #[tokio::test]
            async fn embedded() {
                super::$case(super::Search::embedded()).await;
            }

            #[tokio::test]
            async fn server() {
                super::$case(super::Search::server()).await;
            }
        }
    )*};
}

on_both_backends!(
    hits_come_nearest_first_with_their_cosine,
    an_entry_is_replaced_not_repeated,
    repositories_and_models_see_only_their_own,
    an_index_that_was_never_filled_is_empty,
    first_writers_do_not_trip_over_each_other,
    a_second_service_finds_what_the_first_stored,
    a_bad_request_is_refused_and_changes_nothing,
);

#[tokio::test]
async fn a_server_that_is_down_is_named() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let search = Search::new(tempfile::tempdir().unwrap(), ("search.url", format!("http://{closed}")));
    let status = search.query("m:r", &[1.0], 1).await.unwrap_err();
    assert_eq!(status.code(), Code::Unavailable);
    assert!(status.message().starts_with(&format!("Qdrant at http://{closed} failed")), "{status}");
}
