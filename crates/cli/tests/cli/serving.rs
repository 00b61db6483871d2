//! Tests of the gateway's contract, and of a service's start and stop, as a gRPC client sees them.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use futures::TryStreamExt;
use nix::sys::signal::Signal;
use precedent_platform::grpc::with_timeout;
use precedent_proto::REVIEW_ID_KEY;
use precedent_proto::v1::stream_review_response::Event;
use precedent_proto::v1::{GetReviewRequest, Review, ReviewRequest, ReviewStatus, StreamReviewRequest};
use tonic::{Code, IntoRequest, Status};

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;
use crate::support::process::{eventually, send_signal};
use crate::support::sandbox::Sandbox;
use crate::support::server::Server;

fn request(paths: &[&str]) -> ReviewRequest {
    ReviewRequest { diff: Some(diff_of(paths).into()), ..ReviewRequest::default() }
}

async fn review(server: &Server, request: impl IntoRequest<ReviewRequest>) -> Result<Review, Status> {
    Ok(server.gateway().review(request).await?.into_inner().review.unwrap())
}

async fn stored_review(server: &Server, id: &str) -> Result<Review, Status> {
    Ok(server.gateway().get_review(GetReviewRequest { id: id.to_owned() }).await?.into_inner().review.unwrap())
}

#[tokio::test]
async fn the_stream_ends_with_the_one_result_that_the_unary_call_gives() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let server = sandbox.set("review.max_findings", "1").set("review.concurrency", "1").serve("all").await;
    let stream =
        server.gateway().stream_review(StreamReviewRequest { request: Some(request(&["b.go", "a.go"])) }).await;
    let mut events: Vec<_> =
        stream.unwrap().into_inner().map_ok(|message| message.event.unwrap()).try_collect().await.unwrap();
    let Some(Event::Review(streamed)) = events.pop() else { panic!("the last event is not the result") };
    let descriptions = events.iter().map(|event| match event {
        Event::Progress(progress) => format!("{}/{}", progress.hunks_done, progress.hunks_total),
        Event::Finding(finding) => finding.path.clone(),
        Event::Review(_) => panic!("a second result"),
    });
    assert_eq!(descriptions.collect::<Vec<_>>(), ["0/2", "a.go", "1/2", "b.go", "2/2"]);
    assert_eq!(streamed.findings[0].path.as_str(), "a.go");
    assert_eq!(streamed.omitted_findings, 1);
    assert_eq!(stored_review(&server, &streamed.id).await.unwrap(), streamed);

    let unary = review(&server, request(&["b.go", "a.go"])).await.unwrap();
    assert_eq!(Review { id: streamed.id.clone(), timings: streamed.timings.clone(), ..unary }, streamed);
}

#[tokio::test]
async fn the_unary_call_is_never_falsely_green() {
    let (_models, sandbox) = ModelServer::start().await;
    let server = sandbox.serve("all").await.ready().await;
    for (path, code) in [("prose.go", Code::Aborted), ("slow.go", Code::DeadlineExceeded)] {
        let status = review(&server, with_timeout(request(&["a.go", path]), Duration::from_secs(8))).await.unwrap_err();
        let id = status.metadata().get(REVIEW_ID_KEY).unwrap_or_else(|| panic!("{status}")).to_str().unwrap();
        assert_eq!(status.code(), code, "{status}");
        assert!(status.message().contains(id), "{status}");
        let kept = stored_review(&server, id).await.unwrap();
        assert_eq!(kept.status(), ReviewStatus::Partial);
        assert_eq!(kept.findings.len(), 1);
    }
    let allowed = review(&server, ReviewRequest { allow_partial: true, ..request(&["prose.go"]) }).await;
    assert_eq!(allowed.unwrap().status(), ReviewStatus::Failed);

    assert_eq!(review(&server, ReviewRequest::default()).await.unwrap_err().code(), Code::InvalidArgument);
    assert_eq!(stored_review(&server, "unknown").await.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn a_full_gateway_refuses_until_a_caller_leaves() {
    let (models, mut sandbox) = ModelServer::start().await;
    let server = sandbox.set("gateway.max_reviews", "1").serve("all").await;
    tokio::select! {
        result = review(&server, request(&["slow.go"])) => panic!("{result:?}"),
        () = async {
            models.until_holding(1).await;
            assert_eq!(review(&server, request(&["a.go"])).await.unwrap_err().code(), Code::ResourceExhausted);
        } => {}
    }
    models.until_holding(0).await;
    eventually(async || review(&server, request(&["a.go"])).await.is_ok()).await;
}

#[tokio::test]
async fn sigterm_lets_an_open_review_finish_or_else_keeps_its_work() {
    for (drain_timeout, status) in [("10m", ReviewStatus::Complete), ("100ms", ReviewStatus::Partial)] {
        let (models, mut sandbox) = ModelServer::start().await;
        let mut server =
            sandbox.set("serve.drain_timeout", drain_timeout).set("review.concurrency", "1").serve("all").await;
        let open = review(&server, ReviewRequest { allow_partial: true, ..request(&["a.go", "slow.go"]) });
        let (result, ()) = tokio::join!(open, async {
            models.until_holding(1).await;
            send_signal(&server.child, Signal::SIGTERM);
            eventually(async || server.log().contains("draining")).await;
            assert_eq!(review(&server, request(&["a.go"])).await.unwrap_err().code(), Code::Unavailable);
            if status == ReviewStatus::Complete {
                models.release();
            }
        });
        let result = result.unwrap();
        assert_eq!(result.status(), status);
        assert_eq!(result.findings[0].path.as_str(), "a.go");
        assert!(server.child.wait().await.unwrap().success());
    }
}

#[tokio::test]
async fn a_service_is_not_ready_without_its_model_and_ends_if_there_is_none() {
    let hub = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.set("models.cache_dir", "empty").set("models.hub_url", &format!("http://{}", hub.local_addr().unwrap()));
    let mut servers =
        futures::future::join_all(["embedding", "generation", "refinement", "all"].map(|role| sandbox.serve(role)))
            .await;
    for server in &servers {
        assert!(!server.is_ready().await);
    }
    drop(hub);
    for server in &mut servers {
        assert_eq!(server.child.wait().await.unwrap().code(), Some(3));
        eventually(async || server.log().contains("error: cannot download")).await;
    }
}

#[tokio::test]
async fn the_data_folder_is_private_whichever_role_makes_it() {
    for role in ["gateway", "search", "all"] {
        let (_models, mut sandbox) = ModelServer::start().await;
        sandbox.set("data_dir", "data").serve(role).await.ready().await;
        assert_eq!(sandbox.cwd.join("data").metadata().unwrap().permissions().mode() & 0o777, 0o700, "{role}");
    }
}
