//! Tests of `precedent refine`.

use std::collections::HashMap;

use precedent_proto::v1::ReviseRequest;
use precedent_proto::v1::refinement_service_client::RefinementServiceClient;
use precedent_proto::v1::revision::Outcome;

use crate::support::model_server::ModelServer;
use crate::support::sandbox::Sandbox;

const FILE: &str = "package a\r\n\r\nfunc read(path string) {\r\n\ttoken := \"q7Zk3Vd81nPw0sLx\"\r\n\
                    \r\n\tfile, _ := os.Open(path)\r\n}";

#[tokio::test]
async fn a_comment_becomes_a_patch_which_is_written_only_on_request() {
    let (models, sandbox) = ModelServer::start().await;
    sandbox.write("a.go", FILE);
    let args = ["refine", "a.go:3-7", "--comment", "Keep the error."];
    let shown = sandbox.run(&args).await;
    assert_eq!(shown.code, 0, "{shown:?}");
    assert!(shown.stdout.contains("+ \tfile, err := os.Open(path)"), "{shown:?}");
    assert_eq!(sandbox.read("a.go"), FILE, "{shown:?}");

    let result = sandbox.run(&[&args[..], &["--apply", "--format", "json"]].concat()).await.json(0);
    assert_eq!(result["suggestion"]["line"], 6);
    assert_eq!(result["applied"], true);
    assert_eq!(sandbox.read("a.go"), FILE.replace(", _ :=", ", err :="));
    assert!(!models.prompts().concat().contains("q7Zk3Vd81nPw0sLx"));
}

#[tokio::test]
async fn a_printed_patch_is_one_for_git_apply_at_the_root() {
    let (_models, mut sandbox) = ModelServer::start().await;
    sandbox.commit("Start", &[("src/a b.go", FILE)]).await;
    sandbox.cwd.push("src");
    let printed = sandbox.run(&["refine", "a b.go:3-7", "--comment", "Keep the error.", "--patch"]).await;
    sandbox.write("../fix.diff", printed.stdout);
    sandbox.shell("cd .. && git apply fix.diff").await;
    assert_eq!(sandbox.read("a b.go"), FILE.replace(", _ :=", ", err :="));

    let unchanged = sandbox.run(&["refine", "a b.go:3-7", "--comment", "Vague.", "--patch"]).await;
    assert_eq!((unchanged.code, unchanged.stdout.as_str()), (1, ""));
}

#[tokio::test]
async fn without_a_sound_patch_the_file_is_left_alone_and_the_status_says_why() {
    let (_models, sandbox) = ModelServer::start().await;
    for (path, comment, code, words) in [
        ("a.go", "Vague.", 1, "the model changed nothing"),
        ("broken.refined.go", "Keep the error.", 1, "adds a syntax error"),
        ("prose.refined.go", "Keep the error.", 3, "holds no whole code block"),
    ] {
        sandbox.write(path, FILE);
        let output = sandbox.run(&["refine", &format!("{path}:6"), "--comment", comment, "--apply"]).await;
        assert_eq!(output.code, code, "{output:?}");
        assert!(format!("{}{}", output.stdout, output.stderr).contains(words), "{output:?}");
        assert_eq!(sandbox.read(path), FILE);
    }
    for (lines, cause) in [
        ("a.go", "such as"),
        ("a.go:4-2", "such as"),
        ("a.go:6-8", "has only 7 lines"),
        ("a.go:2", "blank"),
        ("b.go:1", "cannot read"),
    ] {
        sandbox.run(&["refine", lines, "--comment", "Why?"]).await.assert_refused(cause);
    }
}

/// A small T5 model, which `models/reference/make_t5.py` fine-tuned on the triples in its folder.
const TINY_T5: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../models/reference/codereviewer");

#[tokio::test]
async fn a_fine_tuned_t5_returns_the_revisions_that_it_learned() {
    let triples = std::fs::read_to_string(format!("{TINY_T5}/triples.jsonl")).unwrap();
    let triples: Vec<HashMap<String, String>> =
        triples.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut sandbox = Sandbox::new();
    let server = sandbox.set("refinement.model", TINY_T5).serve("refinement").await.ready().await;
    for hunk in triples.chunk_by(|a, b| a["old"] == b["old"]) {
        let comments = hunk.iter().map(|triple| triple["comment"].clone()).collect();
        let request = ReviseRequest { code: hunk[0]["old"].clone(), comments, ..ReviseRequest::default() };
        let revisions =
            RefinementServiceClient::new(server.channel()).revise(request).await.unwrap().into_inner().revisions;
        let learned = hunk
            .iter()
            .map(|triple| Outcome::Code(triple["new"].lines().map(str::trim).collect::<Vec<_>>().join("\n")));
        assert_eq!(
            revisions.into_iter().flat_map(|revision| revision.outcome).collect::<Vec<_>>(),
            learned.collect::<Vec<_>>()
        );
    }

    // The gateway gives the lines their indentation back.
    sandbox.write("load.go", &triples[0]["old"]);
    let output = sandbox.run(&["refine", "load.go:1-4", "--comment", &triples[0]["comment"], "--apply"]).await;
    assert_eq!(sandbox.read("load.go"), triples[0]["new"], "{output:?}");
}
