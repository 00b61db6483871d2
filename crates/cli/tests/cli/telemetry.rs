//! Tests of metrics and logs. `scripts/e2e observability` has Prometheus read the metrics, and Jaeger the traces.

use std::collections::BTreeSet;

use precedent_proto::v1::{ReviewRequest, StreamReviewRequest};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;
use crate::support::process::eventually;
use crate::support::server::Server;

const TRACE_ID: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

/// Fetches the server's metrics, and takes out the `role` label and all quotes.
async fn scrape(server: &Server) -> String {
    let url = server.logged_field("url");
    let mut stream = tokio::net::TcpStream::connect(url.split('/').nth(2).unwrap()).await.unwrap();
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").await.unwrap();
    let mut page = String::new();
    stream.read_to_string(&mut page).await.unwrap();
    page.replace(",role=\"all\"", "").replace("{role=\"all\"}", "").replace('"', "")
}

#[tokio::test]
async fn metrics_count_every_ending_and_return_to_rest() {
    let (models, mut sandbox) = ModelServer::start().await;
    let server = sandbox.set("metrics.listen", "127.0.0.1:0").serve("all").await;
    let args = ["--server", &server.url, "--repo", "git.example.com/secret/name"];
    sandbox.review(diff_of(&["a.go"]), &args).await.json(0);
    sandbox.review(diff_of(&["a.go", "b.go", "c.go", "prose.go"]), &args).await.json(3);
    sandbox.review("not a diff", &args).await.assert_refused("diff");
    let request = ReviewRequest { diff: Some(diff_of(&["slow.go"]).into()), ..ReviewRequest::default() };
    let stream = server.gateway().stream_review(StreamReviewRequest { request: Some(request) }).await.unwrap();
    models.until_holding(1).await;

    let has_metrics = async |lines: &[&str]| {
        let page = scrape(&server).await;
        lines.iter().all(|line| page.contains(&format!("\nprecedent_{line}\n")))
    };
    let busy = ["reviews_running 1", "hunks_pending 1", "inference_calls{model=scripted,state=running} 1"];
    assert!(has_metrics(&busy).await);
    assert!(has_metrics(&["grpc_open_calls{method=precedent.v1.GatewayService/StreamReview} 1"]).await);
    drop(stream);
    let idle = busy.map(|line| line.replace(" 1", " 0"));
    eventually(async || has_metrics(&idle.each_ref().map(String::as_str)).await).await;

    let page = scrape(&server).await;
    for line in [
        "review_duration_seconds_count{hunks=1-3,status=complete} 1",
        "review_duration_seconds_count{hunks=4-10,status=partial} 1",
        "review_duration_seconds_count{hunks=1-3,status=cancelled} 1",
        "review_duration_seconds_count{hunks=51+,status=failed} 0",
        "review_first_finding_seconds_count 2",
        "review_problems_total{stage=generation} 1",
        "findings_total{severity=warning} 4",
        "grpc_duration_seconds_count{code=OK,method=precedent.v1.GatewayService/StreamReview} 2",
        "grpc_duration_seconds_count{code=INVALID_ARGUMENT,method=precedent.v1.GatewayService/StreamReview} 1",
        "inference_tokens_total{direction=output,model=scripted} 180",
    ] {
        assert!(page.contains(&format!("\nprecedent_{line}\n")), "{line}\n{page}");
    }
    let naming_a_repo: Vec<_> = page.lines().filter(|line| line.contains("secret/name")).collect();
    assert!(!naming_a_repo.is_empty());
    assert!(naming_a_repo.iter().all(|line| line.starts_with("precedent_repo_")), "{naming_a_repo:?}");

    let names = |text: &str, prefix| -> BTreeSet<_> {
        let named = text.lines().filter_map(|line| line.strip_prefix(prefix));
        named.map(|rest| rest.split([' ', '`']).next().unwrap().to_owned()).collect()
    };
    assert_eq!(
        names(&page, "# TYPE precedent_"),
        names(include_str!("../../../../docs/monitoring.md"), "| `precedent_")
    );
}

#[tokio::test]
async fn json_logs_carry_the_callers_trace() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let server = sandbox.set("log.format", "JSON").serve("all").await;
    sandbox.env("TRACEPARENT", &format!("00-{TRACE_ID}-00f067aa0ba902b7-01"));
    let review = sandbox.review(diff_of(&["a.go", "http500.go"]), &["--server", &server.url]).await.json(3);
    eventually(async || server.log().contains("reviewed")).await;
    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let line = |message: &str| lines.iter().find(|line| line["message"] == message).unwrap();
    assert_eq!(line("reviewed")["review_id"], review["id"]);
    assert_eq!(line("reviewed")["trace_id"], TRACE_ID);
    assert_eq!(line("a call failed")["trace_id"], TRACE_ID);
    assert_eq!(line("listening").get("trace_id"), None);

    let taken = sandbox.run(&["serve", "gateway", "--listen", &server.logged_field("address")]).await;
    assert_eq!(taken.code, 2);
    assert_eq!(serde_json::from_str::<Value>(&taken.stderr).unwrap()["level"], "error");
}
