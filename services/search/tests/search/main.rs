//! One suite for both backends, through the service's gRPC interface.
//!
//! The `server` half runs against the Qdrant at `PRECEDENT_TEST_QDRANT_URL`, and without one against a fake.
//! `PRECEDENT_TEST_QDRANT_API_KEY` is that server's key.
#![cfg(test)]

mod fake_qdrant;
mod harness;

use futures::future::join_all;
use precedent_proto::v1::{Batch, BatchQuery, DeleteRequest, IndexEntry, QueryRequest, TopicTerms};
use tonic::Code;

use crate::harness::{Search, near, terms, vector};

const X: &[f32] = &[1.0, 0.0];
const Y: &[f32] = &[0.0, 1.0];

async fn hits_come_nearest_first_with_all_their_fields(search: Search) {
    search.upsert("m:r", &[("far", Y), ("ba", &[2.0, 0.0]), ("?", &[0.6, 0.8])]).await.unwrap();
    let entries = search.query("m:r", near(&[X], 2)).await.unwrap();
    let nearest = IndexEntry {
        thread_id: "ba".into(),
        version: "[2.0, 0.0]".into(),
        words: Some(vector(Y)),
        code: Some(vector(X)),
        terms: terms("ab"),
    };
    assert_eq!(entries.len(), 2);
    assert_eq!(entries[0], nearest);
    assert_eq!(entries[1].thread_id, "?");
    assert!(entries[1].terms.is_empty());
}

async fn each_of_the_three_searches_adds_its_own_hits(search: Search) {
    search.upsert("m:r", &[("x", X), ("y", Y), ("between", &[1.0, 1.0]), ("z", &[-1.0, -1.0])]).await.unwrap();
    assert_eq!(search.found_ids("m:r", near(&[X, Y], 2)).await, "x y", "the best match counts, and not the mean");
    assert_eq!(search.found_ids("m:r", QueryRequest { terms: terms("zq"), ..near(&[], 9) }).await, "z");
    let all = QueryRequest { words: vec![vector(X)], terms: terms("z"), ..near(&[X], 1) };
    assert_eq!(search.found_ids("m:r", all).await, "x y z");
    assert_eq!(search.found_ids("m:r", near(&[], 9)).await, "");
}

/// Returns a batch with these topics for each query, which keeps one hit of each. A topic's words are its code reversed.
fn batch(queries: &[&[&[f32]]]) -> QueryRequest {
    let topics = queries.concat();
    let words = topics.iter().map(|code| vector(&[code[1], code[0]])).collect();
    let queries = queries.iter().map(|topics| BatchQuery { topics: vec![TopicTerms::default(); topics.len()] });
    let batch = Batch { queries: queries.collect(), keep: 1, ..Batch::default() };
    QueryRequest { words, batch: Some(batch), ..near(&topics, 9) }
}

async fn a_batch_gives_the_best_hits_of_each_query_once(search: Search) {
    search
        .upsert("m:r", &[("x", X), ("x2", X), ("y", Y), ("between", &[1.0, 1.0]), ("z", &[-1.0, 0.0])])
        .await
        .unwrap();
    let opposite: &[f32] = &[-1.0, 0.0];
    let entries = search.query("m:r", batch(&[&[Y], &[&[0.6, -0.8], X], &[Y], &[opposite]])).await.unwrap();
    assert_eq!(entries.iter().map(|entry| entry.thread_id.as_str()).collect::<Vec<_>>(), ["y", "x", "z"]);
}

async fn a_batch_puts_a_hit_that_says_the_same_before_one_with_the_same_code(search: Search) {
    search.upsert("m:r", &[("same words", X), ("same code", &[0.96, 0.28])]).await.unwrap();
    for (min_text_similarity, best) in [(0.0, "same code"), (0.99, "same words")] {
        let queries = vec![BatchQuery { topics: vec![TopicTerms { terms: terms("cod") }] }];
        let batch = Batch { queries, keep: 1, min_text_similarity, ..Batch::default() };
        let request = QueryRequest { words: vec![vector(Y)], batch: Some(batch), ..near(&[Y], 9) };
        assert_eq!(search.found_ids("m:r", request).await, best);
    }
}

async fn a_rare_term_counts_for_more(search: Search) {
    search.upsert("m:r", &[("a1", X), ("a2", X), ("a3", X), ("b456", X)]).await.unwrap();
    assert_eq!(search.found_ids("m:r", QueryRequest { terms: terms("ab"), ..near(&[], 1) }).await, "b456");
}

async fn an_entry_is_replaced_not_repeated(search: Search) {
    search.upsert("m:r", &[("a", X), ("b", X)]).await.unwrap();
    search.upsert("m:r", &[("a", Y)]).await.unwrap();
    assert_eq!(search.stale_ids("m:r", &[("a", X), ("b", X), ("c", X)]).await, ["a", "c"]);
    assert_eq!(search.count("m:r").await, 2);
    assert_eq!(search.found_ids("m:r", near(&[Y], 1)).await, "a");
}

async fn repositories_and_models_see_only_their_own_entries(search: Search) {
    search.upsert("m:acme/a b", &[("1", X)]).await.unwrap();
    search.upsert("m:acme/a b c", &[("1", Y), ("2", Y)]).await.unwrap();
    search.upsert("../other model:acme/a b", &[("3", &[1.0, 0.0, 0.0])]).await.unwrap();
    for (scope, found) in [("m:acme/a b", "1"), ("m:acme", ""), ("m:acme/a b,acme/a b c", "1 1 2")] {
        let words = vec![vector(X)];
        assert_eq!(search.found_ids(scope, QueryRequest { words, terms: terms("123"), ..near(&[Y], 9) }).await, found);
    }
    assert_eq!(search.stale_ids("m:acme/a b", &[("1", X), ("2", Y)]).await, ["2"]);
}

async fn deleting_reaches_every_model_and_no_other_repository(search: Search) {
    // On a real server a deletion reaches other tests' collections too, so this test has a repository of its own.
    let repo = &search.test_id;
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
        assert_eq!(join_all(scopes.iter().map(|scope| search.count(scope))).await, counts);
    }
}

async fn an_index_that_was_never_filled_is_empty(search: Search) {
    search.upsert("m:r", &[]).await.unwrap();
    assert_eq!(search.count("m:r").await, 0);
    assert_eq!(search.found_ids("m:r", near(&[X], 1)).await, "");
    assert_eq!(search.stale_ids("m:r", &[("1", X)]).await, ["1"]);
}

async fn a_new_collection_takes_concurrent_writes_and_reads(search: Search) {
    let writes = ["a", "b", "c", "d"].map(async |id| {
        search.upsert("m:r", &[(id, X)]).await.unwrap();
        assert!(search.found_ids("m:r", near(&[X], 9)).await.contains(id));
    });
    join_all(writes).await;
    assert_eq!(search.count("m:r").await, 4);
}

async fn two_services_find_what_the_other_stored(mut search: Search) {
    search.upsert("m:r", &[("a", X)]).await.unwrap();
    let second = search.start_replica();
    let first = std::mem::replace(&mut search.client, second);
    search.upsert("m:r", &[("b", Y)]).await.unwrap();
    let _second = std::mem::replace(&mut search.client, first);
    assert_eq!(search.found_ids("m:r", near(&[X], 9)).await, "a b");
}

async fn a_bad_request_is_refused_and_changes_nothing(search: Search) {
    search.upsert("m:r", &[("a", X)]).await.unwrap();
    let refusals = [
        search.upsert("no scope", &[]).await,
        search.upsert("m:", &[]).await,
        search.upsert("m:r", &[("", X)]).await,
        search.upsert("m:r", &[("b", &[f32::NAN, 0.0])]).await,
        search.upsert("m:r", &[("b", X), ("c", &[1.0])]).await,
        search.query("m:r", near(&[X], 0)).await.map(drop),
        search.query("m:r", batch(&[&[X], &[]])).await.map(drop),
        search.query("m:r", QueryRequest { words: Vec::new(), ..batch(&[&[X]]) }).await.map(drop),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().code()), [Code::InvalidArgument; 8]);
    assert!(search.upsert("m:r", &[("b", &[1.0, 0.0, 0.0])]).await.unwrap_err().message().contains("dim"));
    assert_eq!(search.found_ids("m:r", near(&[X], 9)).await, "a");
}

/// Makes two tests of each function, one for each backend.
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
    hits_come_nearest_first_with_all_their_fields,
    each_of_the_three_searches_adds_its_own_hits,
    a_batch_gives_the_best_hits_of_each_query_once,
    a_batch_puts_a_hit_that_says_the_same_before_one_with_the_same_code,
    a_rare_term_counts_for_more,
    an_entry_is_replaced_not_repeated,
    repositories_and_models_see_only_their_own_entries,
    deleting_reaches_every_model_and_no_other_repository,
    an_index_that_was_never_filled_is_empty,
    a_new_collection_takes_concurrent_writes_and_reads,
    two_services_find_what_the_other_stored,
    a_bad_request_is_refused_and_changes_nothing,
);

#[tokio::test]
async fn the_error_for_a_server_that_is_down_names_it() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let search = Search::new(("qdrant.url", format!("http://{closed}")), tempfile::tempdir().unwrap());
    let status = search.query("m:r", near(&[X], 1)).await.unwrap_err();
    assert_eq!(status.code(), Code::Unavailable);
    assert!(status.message().starts_with(&format!("Qdrant at http://{closed} failed")), "{status}");
}
