//! Tests of tokens, both for callers of the gateway and between the services.

use precedent_platform::grpc::bearer;
use precedent_proto::v1::{GetReviewRequest, ReviewRequest};
use tonic::{Code, Request};

use crate::support::fixtures::{EXAMPLE_HISTORY, diff_of};
use crate::support::model_server::ModelServer;
use crate::support::sandbox::Sandbox;
use crate::support::server::Server;

/// Two tokens. The second is given by the hash of its secret, which is `second-second-second`.
const TOKENS: &str = r#"
[[token]]
name = "first"
secret = "first-first-first"
repos = ["git.example.com/first/*"]

[[token]]
name = "second"
sha256 = "ddd5e3f7ce1da76ffbb389e3a357d375329b0dc357d34d8a0cf2bc588b7786a0"
repos = ["git.example.com/second/app"]
reviews_per_minute = 1
"#;

/// Makes a request with the token of this name, whose secret is the name three times.
fn as_caller<T>(name: &str, message: T) -> Request<T> {
    let secret = [name; 3].join("-").try_into().unwrap();
    bearer::attach(Request::new(message), Some(&secret))
}

async fn start_gateway(sandbox: &mut Sandbox) -> Server {
    sandbox.write("tokens.toml", TOKENS);
    sandbox.set("auth.tokens_file", "tokens.toml").serve("gateway").await.ready().await
}

/// Reviews an empty diff, and returns the review's id.
async fn review(server: &Server, caller: &str, repo: &str) -> Result<String, Code> {
    let request = ReviewRequest { diff: Some(Vec::new()), repo: repo.to_owned(), ..ReviewRequest::default() };
    let response = server.gateway().review(as_caller(caller, request)).await.map_err(|status| status.code())?;
    Ok(response.into_inner().review.unwrap().id)
}

#[tokio::test]
async fn a_token_reaches_only_its_repositories_and_its_own_results() {
    let mut sandbox = Sandbox::new();
    let server = start_gateway(&mut sandbox).await;
    assert_eq!(review(&server, "stranger", "").await, Err(Code::Unauthenticated));
    assert_eq!(review(&server, "first", "git.example.com/second/app").await, Err(Code::PermissionDenied));
    for repo in ["git.example.com/first/app", ""] {
        let id = review(&server, "first", repo).await.unwrap();
        let fetch =
            async |caller| server.gateway().get_review(as_caller(caller, GetReviewRequest { id: id.clone() })).await;
        fetch("first").await.unwrap();
        assert_eq!(fetch("second").await.unwrap_err().code(), Code::NotFound);
    }

    sandbox.set("server", &server.url);
    let anonymous = sandbox.review("", &[]).await.json(3);
    assert!(anonymous["problems"][0]["message"].as_str().unwrap().contains("PRECEDENT_TOKEN"), "{anonymous:#}");
    sandbox.set("token", "first-first-first").review("", &[]).await.json(0);
    for command in
        [&["history", "import", EXAMPLE_HISTORY][..], &["history", "reindex", "--repo", "git.example.com/acme/widgets"]]
    {
        let output = sandbox.run(command).await;
        assert_eq!(output.code, 3, "{output:?}");
        assert!(output.stderr.contains("is not for git.example.com/acme/widgets"), "{output:?}");
    }
    assert!(!server.log().contains("first-first"));
}

#[tokio::test]
async fn a_report_needs_its_permission_by_name_and_counts_only_the_tokens_repositories() {
    let mut sandbox = Sandbox::new();
    let reader = "[[token]]\nname = 'reader'\nsecret = 'reader-reader-reader'\nrepos = ['git.example.com/first/*']\nallow = ['report']";
    sandbox.write("tokens.toml", format!("{TOKENS}{reader}"));
    let server = sandbox.set("auth.tokens_file", "tokens.toml").serve("gateway").await.ready().await;
    for name in ["first", "second"] {
        review(&server, name, &format!("git.example.com/{name}/app")).await.unwrap();
    }
    sandbox.set("server", &server.url).set("token", "first-first-first");
    assert!(sandbox.run(&["report"]).await.stderr.contains("lacks \"report\""));

    let report = sandbox
        .set("token", "reader-reader-reader")
        .run(&["report", "--since", "1y", "--format", "json"])
        .await
        .json(0);
    assert_eq!(report["total"]["reviews"], 1);
    assert_eq!(report["by_repo"][0]["name"], "git.example.com/first/app");
    assert!(report["notes"][0].as_str().unwrap().contains("gateway.keep_results"));
    assert_eq!(sandbox.run(&["report", "--repo", "git.example.com/second/app"]).await.code, 3);
}

#[tokio::test]
async fn a_token_never_recalls_another_repositorys_comments_unless_the_operator_shares_them() {
    let (models, mut sandbox) = ModelServer::start().await;
    let ours = "git.example.com/first/app";
    let theirs = "git.example.com/second/app";
    sandbox.history(&["import", EXAMPLE_HISTORY, "--repo", theirs]).await;
    sandbox.write("ours.json", r#"{"id": 1, "path": "a.go", "diff_hunk": "+x := y", "body": "Rename this."}"#);
    sandbox.history(&["import", "ours.json", "--repo", ours]).await;
    sandbox.write("tokens.toml", TOKENS);
    sandbox.set("auth.tokens_file", "tokens.toml").set("token", "first-first-first");
    for (groups, is_shared) in
        [(format!("{theirs}, git.example.com/third/*"), false), (format!("{ours}, {theirs}"), true)]
    {
        let server = sandbox.set("history.groups", &groups).serve("all").await.ready().await;
        sandbox.set("server", &server.url);
        let review = sandbox.review(diff_of(&["a.go"]), &["--repo", ours, "--explain"]).await.json(0);
        let found = sandbox.history(&["search", "The error is ignored", "--repo", ours, "--limit", "50"]).await;
        for seen in [review.to_string(), found.to_string(), models.prompts().concat()] {
            assert_eq!(seen.contains("Please check it"), is_shared, "{seen}");
        }
        for command in [&["stats"][..], &["export"], &["reindex"]] {
            assert!(!sandbox.history(command).await.to_string().contains(theirs));
        }
        assert_eq!(sandbox.history(&["forget", "--author", "reviewer-1"]).await["deleted"], 0);
        for command in [
            &["history", "search", "x"][..],
            &["history", "stats"],
            &["history", "export"],
            &["history", "forget"],
            &["feedback", "0", "accepted"],
        ] {
            let output = sandbox.run(&[command, &["--repo", theirs]].concat()).await;
            assert_eq!(output.code, 3, "{output:?}");
            assert!(output.stderr.contains("is not for"), "{output:?}");
        }
    }
}

#[tokio::test]
async fn a_rate_limit_holds_back_only_its_own_token() {
    let mut sandbox = Sandbox::new();
    let server = start_gateway(&mut sandbox).await;
    review(&server, "second", "").await.unwrap();
    assert_eq!(review(&server, "second", "").await, Err(Code::ResourceExhausted));
    review(&server, "first", "").await.unwrap();
}

#[tokio::test]
async fn a_service_with_a_token_answers_only_a_gateway_that_has_it() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let generation = sandbox.set("auth.service_token", "right").serve("generation").await.ready().await;
    sandbox.set("services.generation", &generation.url);
    for (token, code) in [("right", 0), ("wrong", 3), ("", 3)] {
        let gateway = sandbox.set("auth.service_token", token).serve("gateway").await;
        let review = sandbox.review(diff_of(&["clean.go"]), &["--server", &gateway.url]).await.json(code);
        assert_eq!(review.to_string().contains("auth.service_token"), code == 3, "{review:#}");
    }
}

#[tokio::test]
async fn an_open_address_needs_authentication_or_consent() {
    // The port is taken, so a service that gets past the check fails to bind, and nothing is ever exposed.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let everywhere = format!("0.0.0.0:{}", taken.local_addr().unwrap().port());
    let serve = async |sandbox: &Sandbox, role| sandbox.run(&["serve", role, "--listen", &everywhere]).await;
    for (role, setting, value) in [
        ("gateway", "auth.tokens_file", "tokens.toml"),
        ("all", "auth.allow_anonymous", "true"),
        ("search", "auth.service_token", "secret"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.write("tokens.toml", TOKENS);
        serve(&sandbox, role).await.assert_refused(setting);
        serve(sandbox.set(setting, value), role).await.assert_refused("cannot listen");
    }
}

#[tokio::test]
async fn a_token_with_a_list_of_permissions_can_do_nothing_else() {
    const REPO: &str = "git.example.com/acme/widgets";
    let permissions = ["review", "post", "feedback", "read_history", "write_history", "forget", "jobs"];
    let token =
        |name: &str| format!("[[token]]\nname = '{name}'\nsecret = '{name:-<16}'\nrepos = ['*']\nallow = ['{name}']\n");
    let mut sandbox = Sandbox::new();
    sandbox.write("tokens.toml", permissions.map(token).concat());
    sandbox.write("empty.diff", "");
    let server = sandbox.set("auth.tokens_file", "tokens.toml").serve("gateway").await.ready().await;
    sandbox.set("server", &server.url);

    for (command, expected) in [
        (&["review", "--diff", "empty.diff"][..], &["review", "post"][..]),
        (&["review", "--pr", "https://git.example.com/acme/widgets/pull/1", "--post"], &["post"]),
        (&["feedback", "0", "accepted", "--repo", REPO], &["feedback"]),
        (&["history", "search", "x", "--repo", REPO], &["read_history", "write_history"]),
        (&["history", "import", EXAMPLE_HISTORY], &["write_history"]),
        (&["history", "forget", "--author", "someone", "--undo"], &["forget"]),
        (&["jobs", "list"], &["jobs"]),
    ] {
        let mut allowed = Vec::new();
        for name in permissions {
            let output = sandbox.set("token", &format!("{name:-<16}")).run(command).await;
            if !format!("{output:?}").contains("in its `allow`") {
                allowed.push(name);
            }
        }
        assert_eq!(allowed, expected, "{command:?}");
    }
}
