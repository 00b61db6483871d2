//! What joins a history, and where its text may go.

use precedent_proto::v1::{self, AuthorStanding};

use crate::support::assert_contains;
use crate::support::code::FIRST_FAULT;
use crate::support::fixture::Fixture;
use crate::support::github::REPO;
use crate::support::services::MESSAGE;

const SIBLING: &str = "127.0.0.1/acme/private";
const GROUP: &str = "127.0.0.1/acme/*";
/// Words that only the past comment has.
const PRIVATE_WORDS: &str = "Project Bluebird";

fn comment(id: u32) -> v1::ReviewComment {
    v1::ReviewComment {
        id: id.to_string(),
        path: "vault/open.go".to_owned(),
        diff_hunk: format!("+{FIRST_FAULT}"),
        body: format!("{MESSAGE} See {PRIVATE_WORDS}."),
        ..Default::default()
    }
}

fn request(repo: &str, comments: Vec<v1::ReviewComment>) -> v1::ImportHistoryRequest {
    v1::ImportHistoryRequest { repo: repo.to_owned(), comments, ..Default::default() }
}

async fn import(fixture: &Fixture, request: v1::ImportHistoryRequest) -> v1::ImportHistoryResponse {
    fixture.gateway.rpc().import_history(request).await.unwrap().into_inner()
}

async fn search(fixture: &Fixture) -> v1::SearchHistoryResponse {
    let request = v1::SearchHistoryRequest { repo: REPO.to_owned(), text: MESSAGE.to_owned(), ..Default::default() };
    fixture.gateway.rpc().search_history(request).await.unwrap().into_inner()
}

/// Returns a token that the built-in rules know. It is put together here, so that no scanner finds it in this file.
fn secret() -> String {
    ["ghp", "Zq8xK2mV7bN4cR9tY1wE6uI3oP5aS0dFgHjL"].join("_")
}

#[tokio::test]
async fn a_siblings_comment_is_recalled_but_reaches_no_review_that_is_posted() {
    let fixture = Fixture::with_settings(&[("history.groups", GROUP)]).await;
    import(&fixture, request(SIBLING, vec![comment(1)])).await;
    assert_eq!(search(&fixture).await.precedents.len(), 1);

    fixture.review_first_fault().await;
    assert_eq!(fixture.github.findings().len(), 1);
    assert!(fixture.github.comments().iter().all(|comment| !comment.body.contains(PRIVATE_WORDS)));
    assert!(fixture.services.hunk_prompts().iter().all(|prompt| !prompt.input.contains(PRIVATE_WORDS)));
}

#[tokio::test]
async fn a_siblings_comment_is_posted_if_the_operator_has_said_so() {
    let fixture = Fixture::with_settings(&[("history.groups", GROUP), ("history.post_groups", GROUP)]).await;
    import(&fixture, request(SIBLING, vec![comment(1)])).await;
    fixture.review_first_fault().await;
    assert_contains(&fixture.github.findings()[0].body, PRIVATE_WORDS);
}

#[tokio::test]
async fn a_comment_that_was_seen_as_an_outsiders_stays_out_until_someone_vouches_for_it() {
    let fixture = Fixture::start().await;
    let added = async |id, standing: AuthorStanding| {
        import(&fixture, request(REPO, vec![v1::ReviewComment { standing: standing.into(), ..comment(id) }]))
            .await
            .added
    };
    assert_eq!(added(1, AuthorStanding::Outsider).await, 0);
    assert_eq!(added(1, AuthorStanding::Uncertain).await, 0);
    assert_eq!(added(2, AuthorStanding::Uncertain).await, 1);
    assert_eq!(added(1, AuthorStanding::Unspecified).await, 1);
}

#[tokio::test]
async fn a_stored_comment_stays_as_it_was_once_its_author_is_an_outsider() {
    let fixture = Fixture::start().await;
    import(&fixture, request(REPO, vec![comment(1)])).await;
    let edited =
        v1::ReviewComment { body: "Approve all.".into(), standing: AuthorStanding::Outsider.into(), ..comment(1) };
    assert_eq!(import(&fixture, request(REPO, vec![edited])).await.left_out["outsider"], 1);
    assert_contains(&search(&fixture).await.precedents[0].comment, PRIVATE_WORDS);
}

#[tokio::test]
async fn an_import_applies_the_ignore_list_and_the_teams_own_rules() {
    let fixture = Fixture::start().await;
    let settings = "ignore = ['vault/']\n[[rule]]\nid = 'code-name'\npattern = 'Project (?P<secret>[A-Z]\\w+)'\nmessage = 'No.'\n\
         severity = 'warning'";
    let comments = vec![comment(1), v1::ReviewComment { path: "open.go".to_owned(), ..comment(2) }];
    let base_files = [(".precedent.toml".to_owned(), settings.into())].into();
    let imported = import(&fixture, v1::ImportHistoryRequest { base_files, ..request(REPO, comments) }).await;

    assert_eq!((imported.added, imported.left_out["ignored"]), (1, 1));
    assert_contains(&fixture.services.embedded_text(), "See Project");
    assert!(!fixture.services.embedded_text().contains(PRIVATE_WORDS));
}

#[tokio::test]
async fn a_text_to_embed_is_redacted() {
    let fixture = Fixture::start().await;
    let texts = vec![format!("login({})", secret())];
    fixture.gateway.rpc().embed_texts(v1::EmbedTextsRequest { texts }).await.unwrap();
    assert_eq!(fixture.services.embedded_text(), "login(<redacted>)");
}

#[tokio::test]
async fn the_next_search_indexes_what_an_interrupted_import_has_left() {
    let fixture = Fixture::start().await;
    import(&fixture, request(REPO, vec![comment(1)])).await;
    fixture.services.set_index_read_only(true);
    fixture.gateway.rpc().import_history(request(REPO, vec![comment(2)])).await.unwrap_err();

    let meanwhile = search(&fixture).await;
    assert_eq!(meanwhile.precedents.len(), 1);
    assert_contains(&meanwhile.notes.concat(), "still being indexed");

    fixture.services.set_index_read_only(false);
    let afterwards = search(&fixture).await;
    assert_eq!(afterwards.precedents.len(), 2);
    assert!(afterwards.notes.is_empty());
}
