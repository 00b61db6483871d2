//! A search service on either backend, and shorthand for calling it.
//!
//! A scope is written `model:repo`, and an entry is a thread's id and the vector of its code.

use precedent_proto::v1::search_service_client::SearchServiceClient;
use precedent_proto::v1::{CountRequest, FindStaleRequest, IndexEntry, QueryRequest, Scope, UpsertRequest, Vector};
use precedent_settings::Sources;
use tempfile::TempDir;
use tonic::Status;
use tonic::transport::Channel;

use crate::fake_qdrant;

/// The key and value of the one setting that chooses a backend.
type Setting = (&'static str, String);

pub(crate) struct Search {
    backend: Setting,
    /// The prefix of this test's model names. A real server outlives the test, so each needs collections of its own.
    pub(crate) test_id: String,
    pub(crate) client: SearchServiceClient<Channel>,
    _folder: TempDir,
}

impl Search {
    pub(crate) fn embedded() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self::new(("data_dir", folder.path().display().to_string()), folder)
    }

    /// Starts a service on the Qdrant at `PRECEDENT_TEST_QDRANT_URL`, or else on a fake one.
    pub(crate) fn server() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let url = std::env::var("PRECEDENT_TEST_QDRANT_URL").unwrap_or_else(|_| fake_qdrant::start(folder.path()));
        Self::new(("qdrant.url", url), folder)
    }

    pub(crate) fn new(backend: Setting, folder: TempDir) -> Self {
        Self { client: start_service(&backend), backend, test_id: uuid::Uuid::new_v4().to_string(), _folder: folder }
    }

    /// Starts one more service on the same backend, and returns its client.
    pub(crate) fn start_replica(&self) -> SearchServiceClient<Channel> {
        start_service(&self.backend)
    }

    fn scope(&self, scope: &str) -> Option<Scope> {
        let (model, repo) = scope.split_once(':')?;
        Some(Scope { model: format!("{}/{model}", self.test_id), repo: repo.into() })
    }

    /// Stores entries. An entry's words are its code reversed, its terms are the bytes of its id, and its version is
    /// its code.
    pub(crate) async fn upsert(&self, scope: &str, entries: &[(&str, &[f32])]) -> Result<(), Status> {
        let entry = |&(id, code): &(&str, &[f32])| IndexEntry {
            thread_id: id.into(),
            version: version(code),
            words: Some(Vector { values: code.iter().rev().copied().collect() }),
            code: Some(vector(code)),
            terms: terms(id),
        };
        let request = UpsertRequest { scope: self.scope(scope), entries: entries.iter().map(entry).collect() };
        self.client.clone().upsert(request).await.map(drop)
    }

    /// Returns the entries that `request` finds. `scope` may have several repositories, with commas between them.
    pub(crate) async fn query(&self, scope: &str, request: QueryRequest) -> Result<Vec<IndexEntry>, Status> {
        let Scope { model, repo } = self.scope(scope).unwrap();
        let repos: Vec<_> = repo.split(',').map(str::to_owned).collect();
        let request = QueryRequest { model, repos: repos.clone(), ..request };
        let hits = self.client.clone().query(request).await?.into_inner().hits;
        assert!(hits.iter().all(|hit| repos.contains(&hit.repo)));
        Ok(hits.into_iter().map(|hit| hit.entry.unwrap()).collect())
    }

    /// Returns the ids that `request` finds, in byte order and with spaces between them.
    pub(crate) async fn found_ids(&self, scope: &str, request: QueryRequest) -> String {
        let entries = self.query(scope, request).await.unwrap();
        let mut ids: Vec<_> = entries.into_iter().map(|entry| entry.thread_id).collect();
        ids.sort();
        ids.join(" ")
    }

    /// Returns the ids of the entries that the index lacks, or has in another version.
    pub(crate) async fn stale_ids(&self, scope: &str, entries: &[(&str, &[f32])]) -> Vec<String> {
        let versions = entries.iter().map(|&(id, code)| (id.into(), version(code))).collect();
        let request = FindStaleRequest { scope: self.scope(scope), versions };
        self.client.clone().find_stale(request).await.unwrap().into_inner().thread_ids
    }

    pub(crate) async fn count(&self, scope: &str) -> u32 {
        let request = CountRequest { scope: self.scope(scope) };
        self.client.clone().count(request).await.unwrap().into_inner().entries
    }
}

fn start_service(backend: &Setting) -> SearchServiceClient<Channel> {
    let api_key = std::env::var("PRECEDENT_TEST_QDRANT_API_KEY").ok().map(|key| ("qdrant.api_key", key));
    let flags = [backend.clone()].into_iter().chain(api_key).collect();
    let settings = Sources { flags, ..Sources::default() }.load().unwrap();
    SearchServiceClient::new(precedent_search::service(&settings).unwrap().serve_in_memory())
}

fn version(code: &[f32]) -> String {
    format!("{code:?}")
}

pub(crate) fn vector(values: &[f32]) -> Vector {
    Vector { values: values.into() }
}

/// Makes a term of each letter and digit in `text`.
pub(crate) fn terms(text: &str) -> Vec<u32> {
    text.bytes().filter(u8::is_ascii_alphanumeric).map(u32::from).collect()
}

/// Makes a query for the entries whose code is near any of these vectors.
pub(crate) fn near(code: &[&[f32]], limit: u32) -> QueryRequest {
    QueryRequest { code: code.iter().copied().map(vector).collect(), limit, ..QueryRequest::default() }
}
