//! Tests of how repositories share one gateway.

use precedent_proto::v1::{ReviewRequest, StreamReviewRequest};
use tonic::Code;

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;

fn request(repo: &str, paths: &[&str]) -> ReviewRequest {
    ReviewRequest { diff: Some(diff_of(paths).into()), repo: repo.to_owned(), ..ReviewRequest::default() }
}

#[tokio::test]
async fn a_repository_with_huge_reviews_starves_no_other() {
    let (models, mut sandbox) = ModelServer::start().await;
    let server = sandbox.set("gateway.max_reviews", "4").set("gateway.max_hunks", "1").serve("all").await;
    let start = async |request| server.gateway().stream_review(StreamReviewRequest { request: Some(request) }).await;
    let paths: Vec<_> = (0..30).map(|index| format!("slow.go{index}")).collect();
    let huge = || request("huge", &paths.iter().map(String::as_str).collect::<Vec<_>>());
    let _running = [start(huge()).await.unwrap(), start(huge()).await.unwrap(), start(huge()).await.unwrap()];
    assert_eq!(start(huge()).await.unwrap_err().code(), Code::ResourceExhausted);

    models.until_holding(1).await;
    let mut small = start(request("small", &["clean.go"])).await.unwrap().into_inner();
    small.message().await.unwrap();
    models.release();
    while small.message().await.unwrap().is_some() {}
    // Twelve of the huge reviews' hunks were in the queue before it, and each takes four calls.
    let position = models.prompts().iter().position(|prompt| prompt.contains("clean.go")).unwrap();
    assert!(position < 24, "{position}");
}
