//! Downloads from a scripted hub that, like the real one, redirects weights to another host.

use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use futures::StreamExt;

use super::*;

const WEIGHTS: &str = "0123456789";

type Log = Arc<Mutex<Vec<String>>>;

/// Starts a server, and logs each request as its file, range and credentials.
async fn serve(log: &Log, answer: impl Fn(&str, Option<&str>) -> Response + Clone + Send + Sync + 'static) -> String {
    let log = log.clone();
    let handler = async move |request: Request| {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap());
        let name = request.uri().path().trim_start_matches("/mirror/acme/model/resolve/main/");
        log.lock().unwrap().push(format!("{name} {:?} {:?}", header("range"), header("authorization")));
        answer(name, header("range"))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
    url
}

/// A model whose weights break off after four bytes unless a range is asked for.
async fn model(log: &Log, cache: &Path, checksum_of: &str) -> Source {
    let storage = serve(log, |_, range| match range {
        Some("bytes=4-") => Response::builder().status(206).body(WEIGHTS[4..].into()).unwrap(),
        _ => {
            let broken = futures::stream::once(tokio::time::sleep(Duration::from_millis(100))).map(|()| Err("reset"));
            let body = Body::from_stream(futures::stream::iter([Ok(&WEIGHTS[..4])]).chain(broken));
            Response::builder().header("etag", "\"v1\"").body(body).unwrap()
        }
    });
    let (location, checksum) = (format!("{}/blob", storage.await), hex::encode(Sha256::digest(checksum_of)));
    let hub = serve(log, move |name, _| {
        let response = Response::builder();
        match name {
            "config.json" | "tokenizer.json" => response.body("{}".into()),
            "model.safetensors" => response
                .status(302)
                .header("location", &location)
                .header("x-linked-etag", &checksum)
                .body(Body::empty()),
            _ => response.status(404).body(Body::empty()),
        }
        .unwrap()
    });
    let (url, token) = (format!("{}/mirror/", hub.await).parse().unwrap(), "t0ken".to_owned().try_into().ok());
    Hub { url, token, tls: Tls::default(), offline: false, cache: cache.to_owned() }.source("acme/model").unwrap()
}

#[tokio::test]
async fn a_broken_download_resumes_and_is_then_never_repeated() {
    let (log, cache) = (Log::default(), tempfile::tempdir().unwrap());
    let source = model(&log, cache.path(), WEIGHTS).await;
    let (folder, at_the_same_time) = tokio::join!(source.fetch(), source.fetch());
    assert_eq!(fs::read_to_string(folder.unwrap().0.join("model.safetensors")).unwrap(), WEIGHTS);
    at_the_same_time.unwrap();
    let requests = std::mem::take(&mut *log.lock().unwrap());
    let weights = [
        r#"model.safetensors None Some("Bearer t0ken")"#,
        "/blob None None",
        r#"model.safetensors Some("bytes=4-") Some("Bearer t0ken")"#,
        r#"/blob Some("bytes=4-") None"#,
    ];
    assert_eq!(requests[2 + OPTIONAL_FILES.len()..], weights);

    source.fetch().await.unwrap();
    assert_eq!(log.lock().unwrap().len(), 0);
}

#[tokio::test]
async fn a_split_gguf_file_and_codereviewers_layout_are_fetched_whole() {
    let parts = ["q4-00001-of-00002.gguf", "q4-00002-of-00002.gguf"];
    let older = ["config.json", "vocab.json", "merges.txt", "added_tokens.json", "pytorch_model.bin"];
    let answer = move |name: &str, _: Option<&str>| {
        let status = if parts.contains(&name) || older.contains(&name) { 200 } else { 404 };
        Response::builder().status(status).body("{}".into()).unwrap()
    };
    let (url, cache) = (format!("{}/mirror", serve(&Log::default(), answer).await), tempfile::tempdir().unwrap());
    let hub =
        Hub { url: url.parse().unwrap(), token: None, tls: Tls::default(), offline: false, cache: cache.path().into() };
    for (name, files) in [(format!("acme/model/{}", parts[0]), &parts[..]), ("acme/model".to_owned(), &older)] {
        let source = hub.clone().source(&name).unwrap();
        assert!(!source.is_downloaded());
        let weights = source.fetch().await.unwrap().weight_files().unwrap();
        assert!(source.is_downloaded() && weights.last().unwrap().ends_with(files.last().unwrap()));
        assert!(files.iter().all(|file| cache.path().join("acme/model@main").join(file).exists()));
    }
}

#[tokio::test]
async fn weights_with_a_wrong_checksum_are_not_kept() {
    let cache = tempfile::tempdir().unwrap();
    let source = model(&Log::default(), cache.path(), "other bytes").await;
    assert!(matches!(source.fetch().await, Err(Error::Download { .. })));
    assert!(!source.is_downloaded() && !cache.path().join("acme/model@main/model.safetensors").exists());
}

#[tokio::test]
async fn a_failed_download_names_its_cause_and_the_ways_out() {
    let cache = tempfile::tempdir().unwrap();
    for (status, kind, offline, cause) in [
        (403, "text/plain", false, "answered HTTP 403 Forbidden for config.json"),
        (404, "text/plain", false, "has no config.json for it"),
        (200, "text/html", false, "answered with a web page"),
        (200, "text/plain", true, "`models.offline` is set"),
    ] {
        let answer = move |_: &str, _: Option<&str>| {
            Response::builder().status(status).header("content-type", kind).body(Body::empty()).unwrap()
        };
        let url = serve(&Log::default(), answer).await.parse().unwrap();
        let source = Hub { url, token: None, tls: Tls::default(), offline, cache: cache.path().to_owned() }
            .source("acme/model")
            .unwrap();
        let error = source.fetch().await.unwrap_err().to_string();
        assert!(error.contains("acme/model") && error.contains(cause) && error.contains("`models.hub_url`"), "{error}");
    }
}

#[test]
fn no_name_leads_out_of_the_cache() {
    let hub = Hub::new(&Settings::default()).unwrap();
    for name in ["acme/..", "a/../b", "a/b@../c", "gpt-4o", "a/b c", "a/../b.gguf", "a/b/c/d.gguf"] {
        assert!(matches!(hub.clone().source(name), Err(Error::Settings(_))), "{name}");
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(WEIGHT_INDEX), r#"{"weight_map": {"w": "../../x"}}"#).unwrap();
    assert!(Checkpoint(folder.path().to_owned()).weight_files().unwrap_err().0.contains("not a file beside it"));
}
