//! One suite for both backends, through the service's gRPC interface.
//!
//! The `server` half runs against the Qdrant at `PRECEDENT_TEST_QDRANT_URL`, and without one against a stand-in.
#![cfg(test)]

mod stand_in;

use precedent_platform::settings::Sources;
use precedent_proto::v1::search_service_client::SearchServiceClient;
use precedent_proto::v1::{
    CountRequest, DeleteRequest, FindStaleRequest, IndexEntry, QueryRequest, Scope, UpsertRequest, Vector,
};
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
        Self::new(folder, ("qdrant.url", url))
    }

    /// `scope` is a model and a repository, with a colon between them.
    fn scope(&self, scope: &str) -> Option<Scope> {
        scope
            .split_once(':')
            .map(|(model, repo)| Scope { model: format!("{}/{model}", self.unique), repo: repo.into() })
    }

    /// An entry's words are its code reversed, its terms are the bytes of its id, and its version is its code.
    async fn upsert(&self, scope: &str, entries: &[(&str, &[f32])]) -> Result<(), Status> {
        let entry = |&(id, values): &(&str, &[f32])| IndexEntry {
            thread_id: id.into(),
            version: format!("{values:?}"),
            words: Some(Vector { values: values.iter().rev().copied().collect() }),
            code: Some(Vector { values: values.into() }),
            terms: terms(id),
        };
        let request = UpsertRequest { scope: self.scope(scope), entries: entries.iter().map(entry).collect() };
        self.client.clone().upsert(request).await.map(drop)
    }

    /// `scope` may have several repositories, with commas between them.
    async fn entries(&self, scope: &str, request: QueryRequest) -> Result<Vec<IndexEntry>, Status> {
        let Scope { model, repo } = self.scope(scope).unwrap();
        let repos: Vec<_> = repo.split(',').map(str::to_owned).collect();
        let hits =
            self.client.clone().query(QueryRequest { model, repos: repos.clone(), ..request }).await?.into_inner().hits;
        assert!(hits.iter().all(|hit| repos.contains(&hit.repo)));
        Ok(hits.into_iter().map(|hit| hit.entry.unwrap()).collect())
    }

    /// The ids that are found, in byte order.
    async fn found(&self, scope: &str, request: QueryRequest) -> String {
        let mut ids: Vec<_> = self.entries(scope, request).await.unwrap().into_iter().map(|it| it.thread_id).collect();
        ids.sort();
        ids.join(" ")
    }

    async fn stale(&self, scope: &str, entries: &[(&str, &[f32])]) -> Vec<String> {
        let versions = entries.iter().map(|&(id, values)| (id.into(), format!("{values:?}"))).collect();
        let request = FindStaleRequest { scope: self.scope(scope), versions };
        self.client.clone().find_stale(request).await.unwrap().into_inner().thread_ids
    }

    async fn count(&self, scope: &str) -> u32 {
        self.client.clone().count(CountRequest { scope: self.scope(scope) }).await.unwrap().into_inner().entries
    }
}

fn terms(text: &str) -> Vec<u32> {
    text.bytes().filter(u8::is_ascii_alphanumeric).map(u32::from).collect()
}

fn near(code: &[&[f32]], limit: u32) -> QueryRequest {
    QueryRequest {
        code: code.iter().map(|&it| Vector { values: it.into() }).collect(),
        limit,
        ..QueryRequest::default()
    }
}

const X: &[f32] = &[1.0, 0.0];
const Y: &[f32] = &[0.0, 1.0];

async fn hits_come_nearest_first_and_whole(search: Search) {
    search.upsert("m:r", &[("far", Y), ("ba", &[2.0, 0.0]), ("?", &[0.6, 0.8])]).await.unwrap();
    let entries = search.entries("m:r", near(&[X], 2)).await.unwrap();
    let [words, code] = [Y, X].map(|it| Some(Vector { values: it.into() }));
    assert_eq!(
        entries[0],
        IndexEntry { thread_id: "ba".into(), version: "[2.0, 0.0]".into(), words, code, terms: terms("ab") }
    );
    assert_eq!((entries.len(), &*entries[1].thread_id, entries[1].terms.len()), (2, "?", 0));
}

async fn each_of_the_three_searches_puts_its_own_forward(search: Search) {
    search.upsert("m:r", &[("x", X), ("y", Y), ("between", &[1.0, 1.0]), ("z", &[-1.0, -1.0])]).await.unwrap();
    assert_eq!(search.found("m:r", near(&[X, Y], 2)).await, "x y", "the best match counts, and not the mean");
    assert_eq!(search.found("m:r", QueryRequest { terms: terms("zq"), ..near(&[], 9) }).await, "z");
    let all = QueryRequest { words: vec![Vector { values: X.into() }], terms: terms("z"), ..near(&[X], 1) };
    assert_eq!(search.found("m:r", all).await, "x y z");
    assert_eq!(search.found("m:r", near(&[], 9)).await, "");
}

async fn a_rare_term_counts_for_more(search: Search) {
    search.upsert("m:r", &[("a1", X), ("a2", X), ("a3", X), ("b456", X)]).await.unwrap();
    assert_eq!(search.found("m:r", QueryRequest { terms: terms("ab"), ..near(&[], 1) }).await, "b456");
}

async fn an_entry_is_replaced_not_repeated(search: Search) {
    search.upsert("m:r", &[("a", X), ("b", X)]).await.unwrap();
    search.upsert("m:r", &[("a", Y)]).await.unwrap();
    assert_eq!(search.stale("m:r", &[("a", X), ("b", X), ("c", X)]).await, ["a", "c"]);
    assert_eq!((search.count("m:r").await, &*search.found("m:r", near(&[Y], 1)).await), (2, "a"));
}

async fn repositories_and_models_see_only_their_own(search: Search) {
    search.upsert("m:acme/a b", &[("1", X)]).await.unwrap();
    search.upsert("m:acme/a b c", &[("1", Y), ("2", Y)]).await.unwrap();
    search.upsert("../other model:acme/a b", &[("3", &[1.0, 0.0, 0.0])]).await.unwrap();
    for (scope, found) in [("m:acme/a b", "1"), ("m:acme", ""), ("m:acme/a b,acme/a b c", "1 1 2")] {
        let words = vec![Vector { values: X.into() }];
        assert_eq!(search.found(scope, QueryRequest { words, terms: terms("123"), ..near(&[Y], 9) }).await, found);
    }
    assert_eq!(search.stale("m:acme/a b", &[("1", X), ("2", Y)]).await, ["2"]);
}

async fn deleting_reaches_every_model_and_no_other_repository(search: Search) {
    // On a real server it reaches other tests' collections too.
    let repo = &search.unique;
    let scopes = [format!("m:{repo}"), format!("n:{repo}"), "m:other".to_owned()];
    for scope in &scopes {
        search.upsert(scope, &[("a", X), ("b", Y)]).await.unwrap();
    }
    for (request, counts) in [
        (DeleteRequest::default(), [2, 2, 2]),
        (DeleteRequest { thread_ids: vec!["a".into(), "unknown".into()], ..DeleteRequest::default() }, [1, 1, 2]),
        (DeleteRequest { all: true, except_model: format!("{repo}/n"), ..DeleteRequest::default() }, [0, 1, 2]),
    ] {
        search.client.clone().delete(DeleteRequest { repo: repo.clone(), ..request }).await.unwrap();
        assert_eq!(futures::future::join_all(scopes.iter().map(|it| search.count(it))).await, counts);
    }
}

async fn an_index_that_was_never_filled_is_empty(search: Search) {
    search.upsert("m:r", &[]).await.unwrap();
    assert_eq!((search.count("m:r").await, &*search.found("m:r", near(&[X], 1)).await), (0, ""));
    assert_eq!(search.stale("m:r", &[("1", X)]).await, ["1"]);
}

async fn first_writers_and_readers_do_not_trip_over_each_other(search: Search) {
    let writes = ["a", "b", "c", "d"].map(async |id| {
        search.upsert("m:r", &[(id, X)]).await.unwrap();
        assert!(search.found("m:r", near(&[X], 9)).await.contains(id));
    });
    futures::future::join_all(writes).await;
    assert_eq!(search.count("m:r").await, 4);
}

async fn two_services_find_what_the_other_stored(mut search: Search) {
    search.upsert("m:r", &[("a", X)]).await.unwrap();
    let first = std::mem::replace(&mut search.client, start(&search.settings));
    search.upsert("m:r", &[("b", Y)]).await.unwrap();
    let _second = std::mem::replace(&mut search.client, first);
    assert_eq!(search.found("m:r", near(&[X], 9)).await, "a b");
}

async fn a_bad_request_is_refused_and_changes_nothing(search: Search) {
    search.upsert("m:r", &[("a", X)]).await.unwrap();
    let refusals = [
        search.upsert("no scope", &[]).await,
        search.upsert("m:", &[]).await,
        search.upsert("m:r", &[("", X)]).await,
        search.upsert("m:r", &[("b", &[f32::NAN, 0.0])]).await,
        search.upsert("m:r", &[("b", X), ("c", &[1.0])]).await,
        search.entries("m:r", near(&[X], 0)).await.map(drop),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().code()), [Code::InvalidArgument; 6]);
    assert!(search.upsert("m:r", &[("b", &[1.0, 0.0, 0.0])]).await.unwrap_err().message().contains("dim"));
    assert_eq!(search.found("m:r", near(&[X], 9)).await, "a");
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
    hits_come_nearest_first_and_whole,
    each_of_the_three_searches_puts_its_own_forward,
    a_rare_term_counts_for_more,
    an_entry_is_replaced_not_repeated,
    repositories_and_models_see_only_their_own,
    deleting_reaches_every_model_and_no_other_repository,
    an_index_that_was_never_filled_is_empty,
    first_writers_and_readers_do_not_trip_over_each_other,
    two_services_find_what_the_other_stored,
    a_bad_request_is_refused_and_changes_nothing,
);

#[tokio::test]
async fn a_server_that_is_down_is_named() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let search = Search::new(tempfile::tempdir().unwrap(), ("qdrant.url", format!("http://{closed}")));
    let status = search.entries("m:r", near(&[X], 1)).await.unwrap_err();
    assert_eq!(status.code(), Code::Unavailable);
    assert!(status.message().starts_with(&format!("Qdrant at http://{closed} failed")), "{status}");
}
