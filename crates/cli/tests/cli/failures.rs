//! Tests that a failure is never reported as a clean review.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;
use crate::support::process::{column, eventually, send_signal, wait_for_output};
use crate::support::sandbox::Sandbox;
use crate::support::server::closed_address;

#[track_caller]
fn assert_problem(review: &Value, status: &str, stage: &str, cause: &str) {
    assert_eq!(review["status"], json!(status), "{review:#}");
    assert_eq!(column(&review["problems"], "stage"), json!([stage]), "{review:#}");
    assert!(review["problems"][0]["message"].as_str().unwrap().contains(cause), "{review:#}");
}

#[tokio::test]
async fn a_bad_answer_fails_its_file_and_spares_the_others() {
    let (_models, sandbox) = ModelServer::start().await;
    for (path, cause) in [
        ("prose.go", "no issue list"),
        ("nothing.go", "empty"),
        ("length.go", "cut off at"),
        ("cut.go", "cut off or malformed"),
        ("http500.go", "HTTP 500"),
    ] {
        assert_problem(&sandbox.review(diff_of(&[path]), &[]).await.json(3), "failed", "generation", cause);
        let review = sandbox.review(diff_of(&[path, "a.go"]), &[]).await.json(3);
        assert_problem(&review, "partial", "generation", cause);
        assert_eq!(column(&review["files"], "reason"), json!(["error", null]));
        assert_eq!(column(&review["findings"], "path"), json!(["a.go"]));
    }
}

#[tokio::test]
async fn an_unreadable_answer_gets_one_more_try() {
    let (models, sandbox) = ModelServer::start().await;
    sandbox.review(diff_of(&["prose.go"]), &[]).await.json(3);
    assert_eq!(models.prompts().len(), 2);
    assert_eq!(column(&sandbox.review(diff_of(&["second-try.go"]), &[]).await.json(0)["findings"], "line"), json!([2]));
}

#[tokio::test]
async fn an_unusable_revision_costs_only_its_patch() {
    let (_models, sandbox) = ModelServer::start().await;
    for (behaviour, cause) in [("prose", "no whole code block"), ("nothing", "empty"), ("cut", "no whole code block")] {
        let review = sandbox.review(diff_of(&[&format!("{behaviour}.refined.go")]), &[]).await.json(0);
        assert_eq!(review["status"], "complete");
        assert_eq!(column(&review["findings"], "suggestion"), json!([null, null]));
        let note = review["notes"][0].as_str().unwrap();
        assert!(note.starts_with("The refiner wrote no usable patch for 3 comments") && note.contains(cause), "{note}");
    }
}

#[tokio::test]
async fn a_refiner_that_is_down_makes_the_review_partial() {
    let (_models, sandbox) = ModelServer::start().await;
    let review = sandbox.review(diff_of(&["http500.refined.go"]), &[]).await.json(3);
    assert_problem(&review, "partial", "refinement", "HTTP 500");
    assert_eq!(column(&review["findings"], "suggestion"), json!([null, null]));
}

#[tokio::test]
async fn a_server_that_is_down_is_not_asked_about_every_hunk() {
    let (models, mut sandbox) = ModelServer::start().await;
    let paths: Vec<_> = (0..200).map(|number| format!("http500.go{number}")).collect();
    let diff = diff_of(&paths.iter().map(String::as_str).collect::<Vec<_>>());
    let review = sandbox.review(diff.as_str(), &[]).await.json(3);
    assert_eq!(column(&review["files"], "reason"), json!(vec!["error"; 200]));
    assert!(models.prompts().len() < 50, "{}", models.prompts().len());

    sandbox.set("generation.url", &format!("http://{}/v1", closed_address()));
    assert_problem(&sandbox.review(diff, &[]).await.json(3), "failed", "generation", "Connection refused");
}

#[tokio::test]
async fn a_model_that_cannot_be_had_is_never_swapped() {
    let mut sandbox = Sandbox::new();
    sandbox.set("models.cache_dir", "empty").set("models.offline", "true");
    let review = sandbox.review(diff_of(&["a.go"]), &["--profile", "cpu"]).await.json(3);
    assert_problem(&review, "failed", "generation", "cannot download Qwen/Qwen2.5-Coder-1.5B-Instruct");
}

#[tokio::test]
async fn the_timeout_keeps_what_was_finished() {
    let (_models, mut sandbox) = ModelServer::start().await;
    sandbox.set("review.concurrency", "2");
    let diff = diff_of(&["a.go", "slow.go", "slow.refined.go", "unstarted.go"]);
    let review = sandbox.review(diff, &["--timeout", "8s"]).await.json(3);
    assert_problem(&review, "partial", "gateway", "time ran out");
    assert_eq!(column(&review["files"], "reason"), json!([null, "deadline", "deadline", "deadline"]));
    assert_eq!(review["findings"][0]["suggestion"]["text"], "\tfile, err := os.Open(path)");
    assert_eq!(review["usage"]["generation"]["calls"], 3, "the call that ran out of time is accounted for");
}

#[tokio::test]
async fn the_timeout_also_covers_input_that_never_ends() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn(&["review", "--diff", "-", "--timeout", "200ms", "--format", "json"]);
    let _still_open = child.stdin.take();
    assert_problem(&wait_for_output(child).await.json(3), "failed", "gateway", "time ran out");
}

#[tokio::test]
async fn a_gateway_or_a_service_that_is_not_there_is_named() {
    let mut sandbox = Sandbox::new();
    let address = closed_address();
    let review = sandbox.review(diff_of(&["a.go"]), &["--server", &address]).await.json(3);
    assert_problem(&review, "failed", "gateway", &format!("no answer from the gateway at http://{address}"));

    let gateway = sandbox.set("services.generation", &address).serve("gateway").await;
    let review = sandbox.review(diff_of(&["a.go"]), &["--server", &gateway.url]).await.json(3);
    assert_problem(
        &review,
        "failed",
        "generation",
        &format!("no answer from the generation service at http://{address}"),
    );
}

#[tokio::test]
async fn a_gateway_that_dies_leaves_the_findings_that_it_had_sent() {
    let (models, mut sandbox) = ModelServer::start().await;
    let mut gateway = sandbox.set("review.concurrency", "1").serve("all").await;
    let args = ["--server", &gateway.url];
    let (output, ()) = tokio::join!(sandbox.review(diff_of(&["a.go", "slow.go"]), &args), async {
        models.until_holding(1).await;
        gateway.child.kill().await.unwrap();
    });
    let review = output.json(3);
    assert_problem(&review, "partial", "gateway", "no answer from the gateway");
    assert_eq!(column(&review["findings"], "path"), json!(["a.go"]));
}

#[tokio::test]
async fn ctrl_c_and_a_dropped_connection_stop_the_model_server() {
    let (models, mut sandbox) = ModelServer::start().await;
    let generation = sandbox.serve("generation").await;
    let gateway = sandbox.set("services.generation", &generation.url).serve("gateway").await;
    sandbox.write("change.diff", diff_of(&["slow.go"]));
    let remote = ["--server", &gateway.url];
    for (args, signal) in [(&[][..], Signal::SIGINT), (&remote, Signal::SIGINT), (&remote, Signal::SIGKILL)] {
        let mut client = sandbox.spawn(&[&["review", "--diff", "change.diff"], args].concat());
        models.until_holding(1).await;
        send_signal(&client, signal);
        assert_eq!(client.wait().await.unwrap().code(), (signal == Signal::SIGINT).then_some(130));
        models.until_holding(0).await;
    }
}

#[tokio::test]
async fn a_caller_who_goes_stops_the_built_in_model() {
    let mut sandbox = Sandbox::new();
    let gateway = sandbox.set("log.filter", "precedent=debug").serve("all").await.ready().await;
    sandbox.write("change.diff", diff_of(&["a.go"]));
    let client = sandbox.spawn(&["review", "--diff", "change.diff", "--server", &gateway.url]);
    eventually(async || gateway.log().contains("started work")).await;
    drop(client);
    eventually(async || gateway.log().contains("ended work")).await;
    assert!(gateway.log().contains("error=the call was cancelled"), "{}", gateway.log());
}

#[tokio::test]
async fn a_server_that_does_not_speak_grpc_is_called_that() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let only_http1 = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let _ = stream.write_all(b"HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\n\r\n").await;
            let _ = stream.read_to_end(&mut Vec::new()).await;
        }
    });
    let mut addresses = vec![only_http1];
    for router in [axum::Router::new(), axum::Router::new().fallback(async || "<html>Sign in</html>")] {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        addresses.push(listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
    }
    for address in addresses {
        for command in [&["history", "stats"][..], &["report"]] {
            let output = Sandbox::new().run(&[command, &["--server", &address.to_string()]].concat()).await;
            assert_eq!(output.code, 3, "{output:?}");
            assert!(output.stderr.contains("does not speak gRPC"), "{output:?}");
        }
    }
}
