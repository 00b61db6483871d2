//! What the HTTP port accepts and refuses.

use reqwest::{Method, StatusCode};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::support::assert_contains;
use crate::support::code::{self, CLEAN, FIRST_FAULT};
use crate::support::fixture::{self, Fixture};
use crate::support::github::{BOT, Webhook};

const MAX_WEBHOOK_BYTES: usize = 25 << 20;
const MAX_COMMAND_BYTES: usize = 256 << 10;

/// Sends a POST by hand, so that its head and body can disagree, and returns the answer's status line.
async fn post_raw(fixture: &Fixture, path: &str, header: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(fixture.gateway.web_address).await.unwrap();
    let request = format!("POST {path} HTTP/1.1\r\nhost: localhost\r\n{header}\r\n\r\n{body}");
    stream.write_all(request.as_bytes()).await.unwrap();
    BufReader::new(stream).lines().next_line().await.unwrap().unwrap()
}

#[tokio::test]
async fn a_webhook_without_a_fitting_signature_is_rejected() {
    let fixture = Fixture::start().await;
    let genuine = fixture.github.open(&code::file(FIRST_FAULT, CLEAN));
    let altered = Webhook { body: format!("{} ", genuine.body), ..genuine.clone() };
    let mut unsigned = genuine;
    unsigned.headers.remove("x-hub-signature-256");

    for webhook in [altered, unsigned] {
        let (status, answer) = fixture.deliver(&webhook).await;
        assert_eq!(status, StatusCode::UNAUTHORIZED);
        assert_eq!(answer["outcome"], "rejected");
        assert_contains(answer["cause"].as_str().unwrap(), "`github.webhook_secret`");
    }
    assert_eq!(fixture.jobs().await, []);
}

#[tokio::test]
async fn a_signed_body_that_is_no_event_is_a_bad_request() {
    let fixture = Fixture::start().await;
    let (status, answer) = fixture.deliver(&Webhook::new("pull_request", &json!("not an object"))).await;
    assert_eq!(status, StatusCode::BAD_REQUEST);
    assert_eq!(answer["outcome"], "rejected");
}

#[tokio::test]
async fn events_that_need_no_work_are_acknowledged_and_ignored() {
    let fixture = Fixture::start().await;
    fixture.github.open(&code::file(FIRST_FAULT, CLEAN));
    let own_comment = fixture.github.comment(BOT, "Done.\n<!-- precedent v1 {\"answer\":\"1\"} -->");

    for webhook in [fixture.github.ping(), fixture.github.pull_event("locked"), own_comment] {
        let ignored = json!({"outcome": "ignored", "job": null});
        assert_eq!(fixture.deliver(&webhook).await, (StatusCode::ACCEPTED, ignored));
    }
    assert_eq!(fixture.jobs().await, []);
}

#[tokio::test]
async fn only_the_routes_that_are_set_up_answer() {
    let fixture = Fixture::start().await;
    let send = async |method, path| fixture::send(fixture.gateway.request(method, path)).await;

    assert_eq!(send(Method::GET, "/healthz").await, (StatusCode::OK, json!("ok")));
    assert_eq!(send(Method::GET, "/webhooks/github").await.0, StatusCode::METHOD_NOT_ALLOWED);
    assert_eq!(send(Method::POST, "/webhooks/bitbucket").await.0, StatusCode::NOT_FOUND);

    let (status, answer) = send(Method::POST, "/webhooks/gitlab").await;
    assert_eq!(status, StatusCode::NOT_FOUND);
    assert_eq!(answer["cause"], "this gateway has no `gitlab.webhook_secret`");
}

#[tokio::test]
async fn a_body_that_is_announced_as_too_large_is_refused_unread() {
    let fixture = Fixture::start().await;
    for (path, limit) in [("/webhooks/github", MAX_WEBHOOK_BYTES), ("/webhooks/mattermost", MAX_COMMAND_BYTES)] {
        let status_line = post_raw(&fixture, path, &format!("content-length: {}", limit + 1), "").await;
        assert_eq!(status_line, "HTTP/1.1 413 Payload Too Large", "{path}");
    }
}

#[tokio::test]
async fn a_chunked_body_is_refused_when_it_passes_the_limit() {
    let fixture = Fixture::start().await;
    let size = MAX_COMMAND_BYTES + 1;
    let chunk = format!("{size:x}\r\n{}", "a".repeat(size));
    let status_line = post_raw(&fixture, "/webhooks/mattermost", "transfer-encoding: chunked", &chunk).await;
    assert_eq!(status_line, "HTTP/1.1 413 Payload Too Large");
}

#[tokio::test]
async fn a_large_webhook_within_the_limit_is_accepted() {
    let fixture = Fixture::start().await;
    let mut payload: serde_json::Value = serde_json::from_str(&fixture.github.open_draft("package a\n").body).unwrap();
    payload["pull_request"]["body"] = "a".repeat(1 << 20).into();
    fixture.process(&Webhook::new("pull_request", &payload)).await;
}
