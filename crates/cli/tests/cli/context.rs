//! Tests of what the model is shown besides a hunk, and of what `--explain` says about it.

use precedent_proto::v1::{self, Lookup, LookupHit, LookupKind, Passage, SourcePosition};
use serde_json::{Value, json};

use crate::support::fixtures::{checkout_with_api_change, diff_of};
use crate::support::model_server::ModelServer;
use crate::support::process::column;
use crate::support::sandbox::Sandbox;

fn hunk_explanation<'a>(review: &'a Value, path: &str) -> &'a Value {
    review["explanation"].as_array().unwrap().iter().find(|hunk| hunk["path"] == path).unwrap()
}

#[tokio::test]
async fn the_function_comes_first_and_then_the_co_changed_file_with_the_newer_api() {
    let (models, mut sandbox) = ModelServer::start().await;
    checkout_with_api_change(&mut sandbox).await;
    let review = sandbox.run(&["review", "--explain", "--format", "json"]).await.json(0);
    let hunk = hunk_explanation(&review, "remove.go");
    let context = &hunk["passes"][0]["context"];
    assert_eq!(column(&hunk["passes"], "name"), json!(["context", "plain"]));
    assert_eq!(hunk["passes"][1]["context"], json!([]));
    assert_eq!(column(context, "path"), json!(["remove.go", "create.go", "count.go"]));
    assert_eq!(column(context, "kind"), json!(["neighbouring", "similar", "similar"]));
    assert_eq!(context[0]["line"], 3);
    let block = "@@ -47,3 +47,4 @@\n \n func Create(b Build) {\n\
                 +\tmade, err := client.JobsV1beta1().Builds(space).Create(b)\n }";
    assert_eq!(context[1]["text"], block);
    assert!(models.prompts().iter().any(|sent| *sent == hunk["passes"][0]["prompt"] && sent.contains(block)));

    let fates = ["kept", "unchanged", "duplicate", "duplicate", "unchanged", "duplicate"];
    assert_eq!(column(&hunk["candidates"], "fate"), json!(fates));
    assert_eq!(column(&hunk["candidates"], "pass").as_array().unwrap()[2..4], ["context", "plain"]);
    assert_eq!(review["context"], json!(["files", "neighbouring", "similar"]));

    let text = sandbox.run(&["review", "--explain"]).await.stdout;
    let parts = [
        "hunk: remove.go:7-12",
        "similar: Similar code in this change's files (create.go:47-50)",
        "candidate 3: duplicate (of candidate 1)",
    ];
    for part in parts {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(sandbox.run(&["review", "--format", "json"]).await.json(0).get("explanation").is_none());
}

#[tokio::test]
async fn a_hunk_in_no_function_gets_fifty_lines_and_each_kind_can_be_switched_off() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let settings =
        |value| (1..=200).map(|n| format!("key{n}: {}\n", if n == 100 { value } else { 0 })).collect::<String>();
    sandbox.shell("git init --quiet --initial-branch=main").await;
    sandbox.write("clean.go.yaml", settings(0));
    sandbox.shell("git add . && git commit -qm 'Start'").await;
    sandbox.write("clean.go.yaml", settings(1));
    let passes = async |sandbox: &Sandbox| {
        sandbox.run(&["review", "--explain", "--format", "json"]).await.json(0)["explanation"][0]["passes"].take()
    };
    assert_eq!(column(&passes(&sandbox).await, "name"), json!(["plain"]));
    let passes = passes(sandbox.set("context.neighbouring", "true").set("review.two_passes", "false")).await;
    assert_eq!(column(&passes, "name"), json!(["context"]));
    assert_eq!(["line", "end_line"].map(|field| column(&passes[0]["context"], field)), [json!([75]), json!([124])]);
}

#[tokio::test]
async fn context_that_does_not_fit_is_left_out_with_a_note_and_the_review_is_complete() {
    for (key, value, note) in [
        ("generation.context_tokens", "3100", "some context did not fit the model's window."),
        ("review.max_tokens", "4500", "`review.max_tokens` had no room for context."),
    ] {
        let (_models, mut sandbox) = ModelServer::start().await;
        checkout_with_api_change(&mut sandbox).await;
        let review = sandbox.set(key, value).run(&["review", "--format", "json"]).await.json(0);
        assert!(review["notes"].to_string().contains(note), "{}", review["notes"]);
    }
}

#[tokio::test]
async fn a_patch_that_would_break_the_syntax_is_withheld_and_its_finding_kept() {
    let (_models, sandbox) = ModelServer::start().await;
    let review = sandbox.review(diff_of(&["broken.refined.go"]), &["--explain"]).await.json(0);
    assert_eq!(review["explanation"][0]["candidates"][0]["reason"], "no patch: the revision adds a syntax error");
    assert!(review["findings"][0]["message"].is_string());
    assert!(review["findings"][0].get("suggestion").is_none());
}

#[tokio::test]
async fn a_language_server_that_is_missing_hangs_or_comes_with_the_change_costs_only_its_context() {
    let (_models, mut sandbox) = ModelServer::start().await;
    checkout_with_api_change(&mut sandbox).await;
    sandbox.write("bin/planted", "#!/bin/sh\ntouch ran\n");
    sandbox.shell("chmod 755 bin/planted").await;
    let path = format!("bin:{}/bin:{}", sandbox.cwd.display(), std::env::var("PATH").unwrap());
    sandbox.env("PATH", &path).set("context.semantic_timeout", "2s");
    for (server, cause) in [
        ("no-such-server", "is not installed"),
        ("planted", "is not installed outside the checkout"),
        ("sleep 600", "did not finish within `context.semantic_timeout`"),
        ("echo hello", "stopped, or does not speak the protocol"),
    ] {
        let review = sandbox
            .set("context.language_servers", &format!("go={server}"))
            .run(&["review", "--semantic", "--format", "json"])
            .await
            .json(0);
        assert!(review["notes"].to_string().contains(&format!("`{server}` {cause}")), "{}", review["notes"]);
        assert_eq!(column(&review["findings"], "path"), json!(["count.go", "create.go", "remove.go"]));
    }
    assert!(!sandbox.cwd.join("ran").exists());
}

#[tokio::test]
async fn semantic_context_is_ordered_merged_trimmed_and_redacted_by_the_gateway() {
    let (models, sandbox) = ModelServer::start().await;
    let passage = |path: &str, line: u32, count: u32| Passage {
        path: path.into(),
        line,
        text: (line..line + count).map(|n| format!("row{n}\n")).collect(),
    };
    let mut passages = vec![
        passage("t.go", 1, 9),
        passage("t.go", 2, 7),
        passage("u.go", 1, 7),
        passage("u.go", 5, 7),
        passage("t.go", 8, 7),
        passage("private/p.go", 1, 7),
    ];
    passages.push(Passage { text: "token = \"q7Zk3Vd81nPw0sLx\"\n".into(), ..passage("s.go", 1, 0) });
    passages.extend((0..9).map(|n| passage(&format!("many{n}.go"), 1, 1)));
    let lookup = |symbol: &str, column, kind: LookupKind, hits: &[(u32, u32)]| Lookup {
        path: "clean.go".into(),
        positions: vec![SourcePosition { line: 2, column }],
        kind: kind.into(),
        symbol: symbol.into(),
        hits: hits.iter().map(|&(passage, line)| LookupHit { passage, line }).collect(),
    };
    let lookups = vec![
        lookup("path", 21, LookupKind::References, &(7..16).map(|passage| (passage, 1)).collect::<Vec<_>>()),
        lookup("Open", 16, LookupKind::References, &[(2, 4), (3, 8), (4, 11), (5, 4), (99, 1)]),
        lookup("Open", 16, LookupKind::Definition, &[(6, 1)]),
        lookup("file", 2, LookupKind::Definition, &[(1, 5)]),
        lookup("file", 2, LookupKind::TypeDefinition, &[(0, 1)]),
        lookup("absent", 1, LookupKind::Search, &[(2, 4)]),
    ];
    let request = v1::ReviewRequest {
        diff: Some(diff_of(&["clean.go"]).into()),
        base_files: vec![v1::BaseFile { path: ".precedentignore".into(), content: "private/".into() }],
        semantic_context: Some(v1::SemanticContext { passages, lookups }),
        explain: true,
        ..Default::default()
    };
    let server = sandbox.serve("all").await;
    let review = server.gateway().review(request).await.unwrap().into_inner().review.unwrap();
    let shown: Vec<_> = review.explanation[0].passes[0]
        .context
        .iter()
        .map(|snippet| format!("{}:{}-{}", snippet.path, snippet.line, snippet.end_line))
        .collect();
    assert_eq!(shown[..5], ["t.go:1-9", "s.go:1-1", "t.go:10-14", "u.go:1-11", "many0.go:1-1"]);
    assert_eq!(shown.len(), 9, "{shown:?}");
    assert!(!models.prompts().concat().contains("q7Zk3Vd81nPw0sLx"), "{shown:?}");
}
