//! Asks GitHub's GraphQL API who resolved each thread, which its REST API does not say.

use std::collections::HashMap;

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use crate::api::{Api, Credential};
use crate::error::Error;
use crate::github_like::payloads::{User, login_of};

const THREADS_QUERY: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved resolvedBy { login } comments(first: 1) { nodes { url } } } } } } }";

const MAX_THREAD_PAGES: usize = 50;

#[derive(Deserialize)]
struct QueryResult {
    data: Data,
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
    let [_, owner, name] = rest.repo.as_slice() else { return Err(rest.not_found()) };
    let graphql = graphql_api(rest).await?;
    let mut resolvers = HashMap::new();
    let mut cursor = None;
    for _ in 0..MAX_THREAD_PAGES {
        let variables = json!({"owner": owner, "name": name, "number": number, "after": cursor});
        let query = json!({"query": THREADS_QUERY, "variables": variables});
        let response = graphql.send(Method::POST, &["graphql"], Some(query)).await?;
        let page = graphql.parse::<QueryResult>(&response)?.data.repository.pull_request.review_threads;
        for thread in page.nodes.into_iter().flatten().filter(|thread| thread.is_resolved) {
            if let Some(id) = thread.first_comment_id() {
                resolvers.insert(id, login_of(thread.resolved_by));
            }
        }
        if !page.page_info.has_next_page {
            break;
        }
        cursor = page.page_info.end_cursor;
    }
    Ok(resolvers)
}

async fn graphql_api(rest: &Api) -> Result<Api, Error> {
    // An app's token belongs to a repository, so it is fetched before the path loses that.
    let credential = rest.bearer_token().await?.map_or(Credential::Anonymous, Credential::Token);
    // Enterprise Server has `api/graphql` beside `api/v3`. On github.com, neither has a prefix.
    let prefix = rest.prefix.get(..1).unwrap_or_default();
    Ok(Api { prefix, credential, ..rest.root() })
}
