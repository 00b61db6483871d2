//! A test of the whole system on real models, deployed as it is in a cluster.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::fixtures::{EXAMPLE_DIFF, EXAMPLE_HISTORY, EXAMPLE_REPO};
use crate::support::process::{column, send_signal};
use crate::support::sandbox::Sandbox;

#[tokio::test]
async fn five_processes_import_history_and_review_a_change() {
    // Each process has a home of its own, so they share nothing but gRPC.
    let homes: [Sandbox; 4] = std::array::from_fn(|_| Sandbox::new());
    let mut gateway_home = Sandbox::new();
    let mut servers = Vec::new();
    for (role, home) in ["embedding", "search", "generation", "refinement"].into_iter().zip(&homes) {
        let server = home.serve(role).await.ready().await;
        gateway_home.set(&format!("services.{role}"), &server.url);
        servers.push((role, server));
    }
    gateway_home.set("models.cache_dir", "empty").set("models.offline", "true");
    // This model fills a list with all that it is allowed to, which takes minutes.
    gateway_home.set("review.prompt", "primary_issue");
    let gateway = gateway_home.serve("gateway").await.ready().await;
    let mut client = Sandbox::new();
    client.set("server", &gateway.url);
    servers.push(("gateway", gateway));

    let imported = client.run(&["history", "import", EXAMPLE_HISTORY, "--format", "json"]).await.json(0);
    assert_eq!(
        imported["repos"],
        json!([{
            "repo": EXAMPLE_REPO, "added": 3, "updated": 0, "unchanged": 0, "indexed": 3,
            "left_out": {"acknowledgement": 1, "bot": 0, "forgotten": 0, "ignored": 0, "outsider": 0, "own": 0},
        }])
    );

    let review =
        client.run(&["review", "--diff", EXAMPLE_DIFF, "--repo", EXAMPLE_REPO, "--format", "json"]).await.json(0);
    assert_eq!(column(&review["files"], "outcome"), json!(["reviewed"]));
    assert_eq!(review["context"], json!(["history"]));
    // The gateway has no model, so every token here was read or written in another process. A search without a hit
    // would have made the review partial.
    let usage = &review["usage"];
    let decoder = "HuggingFaceTB/SmolLM2-135M-Instruct";
    assert_eq!(usage["search"]["calls"], 1 + review["findings"].as_array().unwrap().len());
    for (stage, model, tokens) in [
        ("embedding", "sentence-transformers/all-MiniLM-L6-v2", "input_tokens"),
        ("generation", decoder, "output_tokens"),
        ("refinement", decoder, "output_tokens"),
    ] {
        assert_eq!(usage[stage]["model"], model, "{stage}: {review:#}");
        assert!(usage[stage][tokens].as_u64() > Some(10), "{stage}: {review:#}");
    }
    assert!(review["notes"][0].as_str().unwrap().contains("writes poor reviews"), "{review:#}");

    for (role, mut server) in servers {
        let more_services =
            if role == "gateway" { " precedent.v1.checkoutservice precedent.v1.reportservice" } else { "" };
        let own_service = format!("precedent.v1.{role}service{more_services}");
        assert_eq!(
            server.reflected_services().await.join(" ").to_lowercase(),
            format!("{own_service} precedent.v1.diagnosticsservice grpc.health.v1.health")
        );
        send_signal(&server.child, Signal::SIGTERM);
        assert!(server.child.wait().await.unwrap().success());
        assert!(!server.log().contains("os.Open"), "{role} logged source code");
    }
}
