//! Resolves a thread, and asks who has resolved one. Only GitHub's GraphQL API can do either.

use std::collections::HashMap;

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::api::{Api, Credential};
use crate::error::Error;
use crate::github_like::payloads::{User, login_of};

const THREADS_QUERY: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id isResolved resolvedBy { login } comments(first: 1) { nodes { url } } } } } } }";

const RESOLVE_MUTATION: &str =
    "mutation($thread: ID!) { resolveReviewThread(input: {threadId: $thread}) { thread { isResolved } } }";

const MAX_THREAD_PAGES: usize = 50;

#[derive(Deserialize)]
struct QueryResult {
    data: Data,
}

/// GraphQL reports a refusal with the status 200.
#[derive(Deserialize)]
struct MutationResult {
    errors: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct Data {
    repository: Repository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    pull_request: PullRequest,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullRequest {
    review_threads: ThreadPage,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadPage {
    page_info: PageInfo,
    /// GraphQL writes a node that it cannot load as null.
    nodes: Vec<Option<Thread>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: Option<String>,
    is_resolved: bool,
    resolved_by: Option<User>,
    comments: CommentPage,
}

#[derive(Deserialize)]
struct CommentPage {
    nodes: Vec<Option<Comment>>,
}

#[derive(Deserialize)]
struct Comment {
    url: String,
}

impl Thread {
    /// Returns the id that the REST API gives the first comment, which ends that comment's URL.
    fn first_comment_id(&self) -> Option<String> {
        let first = self.comments.nodes.first()?.as_ref()?;
        first.url.rsplit_once("#discussion_r").map(|(_, id)| id.to_owned())
    }
}

/// Returns the login of whoever resolved each resolved thread, by the id of the thread's first comment.
pub(super) async fn fetch_resolvers(rest: &Api, number: u32) -> Result<HashMap<String, String>, Error> {
    let resolved = fetch_threads(rest, number).await?.into_iter().filter(|thread| thread.is_resolved);
    Ok(resolved.filter_map(|thread| Some((thread.first_comment_id()?, login_of(thread.resolved_by)))).collect())
}

/// Resolves the thread that starts with the comment `first_id`. Returns false if there is no such thread.
pub(super) async fn resolve_thread(rest: &Api, number: u32, first_id: &str) -> Result<bool, Error> {
    let threads = fetch_threads(rest, number).await?;
    let thread = threads.into_iter().find(|thread| thread.first_comment_id().as_deref() == Some(first_id));
    let Some(id) = thread.and_then(|thread| thread.id) else { return Ok(false) };

    let graphql = graphql_api(rest).await?;
    let mutation = json!({"query": RESOLVE_MUTATION, "variables": {"thread": id}});
    let response = graphql.send(Method::POST, &["graphql"], Some(mutation)).await?;
    if graphql.parse::<MutationResult>(&response)?.errors.is_some() {
        let advice = format!("GitHub did not resolve the thread; {} needs \"Contents: write\"", rest.credential_name());
        return Err(Error::Refused(403, advice));
    }
    Ok(true)
}

async fn fetch_threads(rest: &Api, number: u32) -> Result<Vec<Thread>, Error> {
    let [_, owner, name] = rest.repo.as_slice() else { return Err(rest.not_found()) };
    let graphql = graphql_api(rest).await?;
    let mut threads = Vec::new();
    let mut cursor = None;
    for _ in 0..MAX_THREAD_PAGES {
        let variables = json!({"owner": owner, "name": name, "number": number, "after": cursor});
        let query = json!({"query": THREADS_QUERY, "variables": variables});
        let response = graphql.send(Method::POST, &["graphql"], Some(query)).await?;
        let page = graphql.parse::<QueryResult>(&response)?.data.repository.pull_request.review_threads;
        threads.extend(page.nodes.into_iter().flatten());
        if !page.page_info.has_next_page {
            break;
        }
        cursor = page.page_info.end_cursor;
    }
    Ok(threads)
}

async fn graphql_api(rest: &Api) -> Result<Api, Error> {
    // An app's token belongs to a repository, so it is fetched before the path loses that.
    let credential = rest.bearer_token().await?.map_or(Credential::Anonymous, Credential::Token);
    // Enterprise Server has `api/graphql` beside `api/v3`. On github.com, neither has a prefix.
    let prefix = rest.prefix.get(..1).unwrap_or_default();
    Ok(Api { prefix, credential, ..rest.root() })
}
