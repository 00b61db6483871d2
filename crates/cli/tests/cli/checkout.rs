//! The stream on which a client serves its checkout, when the other side is older or does not play along.

use axum::extract::Request;
use futures::{StreamExt, stream};
use precedent_proto::v1::checkout_service_client::CheckoutServiceClient;
use precedent_proto::v1::review_checkout_request::Message as Sent;
use precedent_proto::v1::review_checkout_response::Message as Received;
use precedent_proto::v1::{self, stream_review_response};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Code;
use tonic::codegen::Service;

use crate::support::fixtures::{checkout_with_api_change, diff_of};
use crate::support::model_server::ModelServer;
use crate::support::server::Server;

/// Starts a proxy to `gateway` that knows only the RPCs of version 0.1.0, and returns its address.
async fn older_gateway(gateway: &Server) -> String {
    let channel = gateway.channel();
    let forward = async move |request: Request| {
        let mut channel = channel.clone();
        std::future::poll_fn(|context| channel.poll_ready(context)).await.unwrap();
        channel.call(request.map(tonic::body::Body::new)).await.unwrap()
    };
    let routes = tonic::service::Routes::default().into_axum_router();
    let routes = routes.route("/precedent.v1.GatewayService/{method}", axum::routing::post(forward));
    let incoming = tonic::transport::server::TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = incoming.local_addr().unwrap().to_string();
    tokio::spawn(tonic::transport::Server::builder().add_routes(routes.into()).serve_with_incoming(incoming));
    address
}

#[tokio::test]
async fn a_checkout_is_reviewed_at_standard_and_at_quick_by_an_older_gateway() {
    let (_model, mut sandbox) = ModelServer::start().await;
    checkout_with_api_change(&mut sandbox).await;
    let gateway = sandbox.set("generation.context_tokens", "32768").serve("all").await.ready().await;

    for (server, effort) in [(gateway.url.clone(), "standard"), (older_gateway(&gateway).await, "quick")] {
        let review = sandbox.run(&["review", "--server", &server, "--format", "json"]).await.json(0);
        assert_eq!((&review["effort"], &review["status"]), (&effort.into(), &"complete".into()));
    }
    let review =
        sandbox.set("review.effort", "quick").run(&["review", "--server", &gateway.url, "--format=json"]).await;
    assert_eq!(review.json(0)["effort"], "quick");
}

fn message(content: Sent) -> v1::ReviewCheckoutRequest {
    v1::ReviewCheckoutRequest { message: Some(content) }
}

/// Has a change reviewed by a client that meets the first query with what `reply` makes of its id, and then says no more.
async fn review_replying(gateway: &Server, reply: fn(u64) -> Option<Sent>) -> v1::Review {
    let diff = Some(diff_of(&["a.go"]).into_bytes());
    let request = v1::ReviewRequest { diff, effort: v1::Effort::Standard.into(), ..v1::ReviewRequest::default() };
    let (sender, messages) = mpsc::unbounded_channel();
    sender.send(message(Sent::Request(request))).unwrap();
    let mut sender = Some(sender);

    let mut client = CheckoutServiceClient::new(gateway.channel());
    let mut responses = client.review_checkout(UnboundedReceiverStream::new(messages)).await.unwrap().into_inner();
    let mut result = None;
    while let Some(response) = responses.next().await {
        match response.unwrap().message.unwrap() {
            Received::Query(query) => {
                let sender = sender.take().unwrap();
                reply(query.id).into_iter().for_each(|content| sender.send(message(content)).unwrap());
            }
            Received::Event(v1::StreamReviewResponse {
                event: Some(stream_review_response::Event::Review(review)),
            }) => {
                result = Some(review);
            }
            Received::Event(_) => {}
        }
    }
    result.unwrap()
}

#[tokio::test]
async fn a_client_that_does_not_answer_properly_costs_the_review_only_its_repository() {
    let (_model, sandbox) = ModelServer::start().await;
    let gateway = sandbox.serve("all").await.ready().await;
    fn answer(id: u64, remarks: Vec<String>) -> Option<Sent> {
        Some(Sent::Answer(v1::SnapshotAnswer { id, remarks, ..v1::SnapshotAnswer::default() }))
    }
    let replies: [fn(u64) -> Option<Sent>; 5] = [
        |_| None,
        |id| answer(id + 1, Vec::new()),
        |id| answer(id, vec!["x".repeat(300 << 10)]),
        |id| answer(id, vec![String::new(); 100_000]),
        |_| Some(Sent::Request(v1::ReviewRequest::default())),
    ];
    for reply in replies {
        let review = review_replying(&gateway, reply).await;
        assert_eq!(review.status(), v1::ReviewStatus::Complete);
        assert_eq!(review.notes, ["Some of the repository could not be read: the client has stopped answering."]);
    }
    assert_eq!(review_replying(&gateway, |id| answer(id, Vec::new())).await.notes, Vec::<String>::new());

    let mut client = CheckoutServiceClient::new(gateway.channel());
    let without_request = stream::iter(answer(1, Vec::new()).map(message));
    assert_eq!(client.review_checkout(without_request).await.unwrap_err().code(), Code::InvalidArgument);
}
