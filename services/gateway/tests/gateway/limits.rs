//! The bounds on what callers can make a gateway hold.

use precedent_proto::v1;
use tonic::Code;

use crate::support::code::FIRST_FAULT;
use crate::support::fixture::Fixture;
use crate::support::services::Generator;
use crate::support::{assert_contains, wait};

/// Returns a request for a small review, with a file that brings its size to `mebibytes`.
fn review_request(mebibytes: usize) -> v1::ReviewRequest {
    let diff = format!("--- /dev/null\n+++ b/a.go\n@@ -0,0 +1 @@\n+{FIRST_FAULT}\n");
    let padding = v1::BaseFile { path: "padding".to_owned(), content: vec![0; mebibytes << 20] };
    v1::ReviewRequest { diff: Some(diff.into()), base_files: vec![padding], ..Default::default() }
}

#[tokio::test]
async fn a_large_request_is_refused_while_another_holds_the_room_and_a_small_one_is_not() {
    let fixture = Fixture::with_settings(&[("gateway.max_bytes", "8MiB")]).await;
    fixture.services.set_generator(Generator::Paused);
    let mut first = fixture.gateway.rpc();
    let first = tokio::spawn(async move { first.review(review_request(4)).await });
    wait::until("the first prompt", || !fixture.services.hunk_prompts().is_empty()).await;

    let refusal = fixture.gateway.rpc().review(review_request(4)).await.unwrap_err();
    assert_eq!(refusal.code(), Code::ResourceExhausted);
    assert_contains(refusal.message(), "gateway.max_bytes");
    assert_eq!(fixture.jobs().await, []);

    fixture.services.set_generator(Generator::Answering);
    first.await.unwrap().unwrap();
    fixture.gateway.rpc().review(review_request(4)).await.unwrap();
}

#[tokio::test]
async fn a_small_message_of_countless_items_is_refused_before_it_is_decoded() {
    let fixture = Fixture::start().await;
    let request = v1::EmbedTextsRequest { texts: vec![String::new(); 1_000_001] };
    let refusal = fixture.gateway.rpc().embed_texts(request).await.unwrap_err();
    assert_eq!(refusal.code(), Code::InvalidArgument);
    assert_contains(refusal.message(), "items in the message");
}
