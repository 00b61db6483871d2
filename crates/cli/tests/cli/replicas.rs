//! Tests of several replicas of one service.

use serde_json::json;

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;
use crate::support::process::{column, eventually};
use crate::support::sandbox::Sandbox;

#[tokio::test]
async fn replicas_share_the_load_and_killing_one_loses_no_hunk() {
    // Each replica has a model server of its own, which shows what that replica was sent.
    let (first_model, first_home) = ModelServer::start().await;
    let (second_model, second_home) = ModelServer::start().await;
    let mut first = first_home.serve("generation").await;
    let second = second_home.serve("generation").await;
    let refinement = second_home.serve("refinement").await;
    let mut sandbox = Sandbox::new();
    sandbox.set("services.generation", &format!("{}, {}", first.url, second.url.replace("127.0.0.1", "localhost")));
    let gateway =
        sandbox.set("context.similar", "false").set("services.refinement", &refinement.url).serve("gateway").await;

    let paths = ["slow.go1", "slow.go2", "slow.go3", "slow.go4"];
    let args = ["--server", &gateway.url];
    let (output, ()) = tokio::join!(sandbox.review(diff_of(&paths), &args), async {
        eventually(async || first_model.prompts().len() + second_model.prompts().len() == 4).await;
        assert!(!first_model.prompts().is_empty());
        assert!(!second_model.prompts().is_empty());
        first.child.kill().await.unwrap();
        second_model.until_holding(4).await;
        second_model.release();
    });
    assert_eq!(column(&output.json(0)["findings"], "path"), json!(paths));
}
