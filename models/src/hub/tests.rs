//! Tests downloads against a scripted hub that, like the real one, redirects weights to another host.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use precedent_settings::{Settings, Tls};
use sha2::{Digest, Sha256};

use super::source::OPTIONAL_FILES;
use super::*;
use crate::checkpoint::{Checkpoint, WEIGHT_INDEX};
use crate::error::{Error, LoadError};

const WEIGHTS: &str = "0123456789";

/// The file, the range and the credentials of each request.
type RequestLog = Arc<Mutex<Vec<String>>>;

/// Starts a server, and returns its address. `answer` is given each request's file name and range.
async fn serve(
    log: &RequestLog,
    answer: impl Fn(&str, Option<&str>) -> Response + Clone + Send + Sync + 'static,
) -> String {
    let log = log.clone();
    let handler = async move |request: Request| {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap());
        let name = request.uri().path().trim_start_matches("/mirror/acme/model/resolve/main/");
        log.lock().push(format!("{name} {:?} {:?}", header("range"), header("authorization")));
        answer(name, header("range"))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
    url
}

fn hub_at(server: &str, cache: &Path) -> Hub {
    let url = format!("{server}/mirror/").parse().unwrap();
    Hub { url, token: None, tls: Tls::default(), offline: false, cache_dir: cache.to_owned() }
}

/// Serves weights that break off after four bytes, unless the rest is asked for.
fn flaky_storage(_name: &str, range: Option<&str>) -> Response {
    if range == Some("bytes=4-") {
        return Response::builder().status(206).body(WEIGHTS[4..].into()).unwrap();
    }
    let reset = stream::once(tokio::time::sleep(Duration::from_millis(100))).map(|()| Err("reset"));
    let body = Body::from_stream(stream::iter([Ok(&WEIGHTS[..4])]).chain(reset));
    Response::builder().header("etag", "\"v1\"").body(body).unwrap()
}

/// Returns a model whose weights are on flaky storage. Its hub announces the checksum of `announced_weights`.
async fn flaky_model(log: &RequestLog, cache: &Path, announced_weights: &str) -> ModelSource {
    let location = format!("{}/blob", serve(log, flaky_storage).await);
    let checksum = hex::encode(Sha256::digest(announced_weights));
    let answer = move |name: &str, _: Option<&str>| {
        let response = match name {
            "config.json" | "tokenizer.json" => Response::builder().body("{}".into()),
            "model.safetensors" => Response::builder()
                .status(302)
                .header("location", &location)
                .header("x-linked-etag", &checksum)
                .body(Body::empty()),
            _ => Response::builder().status(404).body(Body::empty()),
        };
        response.unwrap()
    };
    let token = "t0ken".to_owned().try_into().ok();
    let hub = Hub { token, ..hub_at(&serve(log, answer).await, cache) };
    ModelSource::resolve(hub, "acme/model").unwrap()
}

#[tokio::test]
async fn a_broken_download_resumes_and_is_then_never_repeated() {
    let log = RequestLog::default();
    let cache = tempfile::tempdir().unwrap();
    let source = flaky_model(&log, cache.path(), WEIGHTS).await;
    let (checkpoint, concurrent_fetch) = tokio::join!(source.fetch(), source.fetch());
    assert_eq!(fs::read_to_string(checkpoint.unwrap().path.join("model.safetensors")).unwrap(), WEIGHTS);
    concurrent_fetch.unwrap();
    let requests = std::mem::take(&mut *log.lock());
    let weight_requests = [
        r#"model.safetensors None Some("Bearer t0ken")"#,
        "/blob None None",
        r#"model.safetensors Some("bytes=4-") Some("Bearer t0ken")"#,
        r#"/blob Some("bytes=4-") None"#,
    ];
    assert_eq!(requests[2 + OPTIONAL_FILES.len()..], weight_requests);

    source.fetch().await.unwrap();
    assert_eq!(log.lock().len(), 0);
}

#[tokio::test]
async fn a_download_goes_on_for_as_long_as_it_gets_further() {
    let two_bytes_at_a_time = |_: &str, range: Option<&str>| {
        let start: usize = range.map_or(0, |range| range.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap());
        let response = Response::builder().status(if start == 0 { 200 } else { 206 }).header("etag", "\"v1\"");
        let reset = stream::once(tokio::time::sleep(Duration::from_millis(100))).map(|()| Err("reset"));
        let reset = reset.take(usize::from(start + 2 < WEIGHTS.len()));
        response.body(Body::from_stream(stream::iter([Ok(&WEIGHTS[start..start + 2])]).chain(reset))).unwrap()
    };
    let cache = tempfile::tempdir().unwrap();
    let hub = hub_at(&serve(&RequestLog::default(), two_bytes_at_a_time).await, cache.path());
    let checkpoint = ModelSource::resolve(hub, "acme/model/q4.gguf").unwrap().fetch().await.unwrap();
    assert_eq!(fs::read_to_string(checkpoint.path).unwrap(), WEIGHTS);
}

#[tokio::test]
async fn a_rate_limit_is_waited_out_for_as_long_as_the_hub_asks() {
    let first_request = Arc::new(std::sync::OnceLock::new());
    let limited_for_two_seconds = move |_: &str, _: Option<&str>| {
        let is_limited = first_request.get_or_init(std::time::Instant::now).elapsed() < Duration::from_secs(2);
        let response = Response::builder().status(if is_limited { 429 } else { 200 }).header("retry-after", "2");
        response.body(WEIGHTS.into()).unwrap()
    };
    let log = RequestLog::default();
    let cache = tempfile::tempdir().unwrap();
    let hub = hub_at(&serve(&log, limited_for_two_seconds).await, cache.path());
    ModelSource::resolve(hub, "acme/model/q4.gguf").unwrap().fetch().await.unwrap();
    assert_eq!(log.lock().len(), 2);
}

#[tokio::test]
async fn a_split_gguf_file_and_codereviewers_layout_are_fetched_whole() {
    let gguf_files = ["q4-00001-of-00002.gguf", "q4-00002-of-00002.gguf"];
    let roberta_files = ["config.json", "vocab.json", "merges.txt", "added_tokens.json", "pytorch_model.bin"];
    let answer = move |name: &str, _: Option<&str>| {
        let status = if gguf_files.contains(&name) || roberta_files.contains(&name) { 200 } else { 404 };
        Response::builder().status(status).body("{}".into()).unwrap()
    };
    let cache = tempfile::tempdir().unwrap();
    let url = format!("{}/mirror", serve(&RequestLog::default(), answer).await);
    let hub = Hub { url: url.parse().unwrap(), ..hub_at(&url, cache.path()) };
    for (name, files) in [("acme/model/q4-00001-of-00002.gguf", &gguf_files[..]), ("acme/model", &roberta_files)] {
        let source = ModelSource::resolve(hub.clone(), name).unwrap();
        assert!(!source.is_downloaded());
        let weights = source.fetch().await.unwrap().weight_files().unwrap();
        assert!(source.is_downloaded());
        assert!(weights.last().unwrap().ends_with(files.last().unwrap()));
        assert!(files.iter().all(|file| cache.path().join("acme/model@main").join(file).exists()));
    }
}

#[tokio::test]
async fn weights_with_a_wrong_checksum_are_not_kept() {
    let cache = tempfile::tempdir().unwrap();
    let source = flaky_model(&RequestLog::default(), cache.path(), "other bytes").await;
    assert!(matches!(source.fetch().await, Err(Error::Download { .. })));
    assert!(!source.is_downloaded());
    assert!(!cache.path().join("acme/model@main/model.safetensors").exists());
}

#[tokio::test]
async fn a_failed_download_is_retried_only_if_transient_and_names_its_cause_and_the_remedies() {
    let cache = tempfile::tempdir().unwrap();
    for (status, content_type, offline, attempts, cause) in [
        (403, "text/plain", false, 1, "answered HTTP 403 Forbidden for config.json"),
        (404, "text/plain", false, 1, "has no config.json for it"),
        (503, "text/plain", false, 3, "answered HTTP 503 Service Unavailable for config.json"),
        (200, "text/html", false, 1, "answered with a web page"),
        (200, "text/plain", true, 0, "`models.offline` is set"),
    ] {
        let answer = move |_: &str, _: Option<&str>| {
            Response::builder().status(status).header("content-type", content_type).body(Body::empty()).unwrap()
        };
        let log = RequestLog::default();
        let hub = Hub { offline, ..hub_at(&serve(&log, answer).await, cache.path()) };
        let error = ModelSource::resolve(hub, "acme/model").unwrap().fetch().await.unwrap_err().to_string();
        assert!(error.contains("acme/model"), "{error}");
        assert!(error.contains(cause), "{error}");
        assert!(error.contains("`models.hub_url`"), "{error}");
        assert_eq!(log.lock().len(), attempts, "{error}");
    }
}

#[test]
fn no_name_leads_out_of_the_cache() {
    let hub = Hub::new(&Settings::default()).unwrap();
    for name in ["acme/..", "a/../b", "a/b@../c", "gpt-4o", "a/b c", "a/../b.gguf", "a/b/c/d.gguf"] {
        assert!(matches!(ModelSource::resolve(hub.clone(), name), Err(Error::Settings(_))), "{name}");
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(WEIGHT_INDEX), r#"{"weight_map": {"w": "../../x"}}"#).unwrap();
    let LoadError(cause) = Checkpoint::new(folder.path()).weight_files().unwrap_err();
    assert!(cause.contains("not a file beside it"));
}
