//! A server with one repository behind the APIs of GitHub Enterprise Server and GitLab.
//!
//! A page has two items, and any request that a sync should not make is refused.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

pub(crate) const FORGE_TOKEN: &str = "a-forge-token";

const PATH: &str = "src/a b.go";
/// The file at the commit `first`, on which every comment is made.
const COMMENTED_FILE: &str = "func read() {\n\tfile, _ := os.Open(path)\n\tuse(file)\n}\n\n\nconst limit = 10\n";
/// The file at the commit `last`, which is merged.
const MERGED_FILE: &str = "func read() {\n\tfile, err := os.Open(path)\n\tuse(file)\n}\n\n\nconst limit = 10\n";
const MAX_PAGE_ITEMS: usize = 2;

#[derive(Clone)]
pub(crate) struct Comment {
    pub(crate) id: u32,
    pub(crate) pull: u32,
    /// The id of the first comment in this one's thread.
    pub(crate) thread: u32,
    pub(crate) line: usize,
    pub(crate) author: &'static str,
    pub(crate) body: &'static str,
    /// The day in January 2024 on which the comment was last edited.
    pub(crate) day: u32,
}

/// A rate limit that hits one request.
pub(crate) struct RateLimit {
    /// The text that the request's address must contain.
    pub(crate) on_uri: &'static str,
    pub(crate) wait_seconds: u64,
}

#[derive(Default)]
pub(crate) struct Repository {
    pub(crate) comments: Vec<Comment>,
    /// The pull request that is still open. The others of numbers 1 to 3 are merged.
    pub(crate) open_pull: u32,
    pub(crate) rate_limit: Option<RateLimit>,
    /// The address of each request so far.
    pub(crate) requests: Vec<String>,
}

pub(crate) struct MockForge {
    pub(crate) url: String,
    repository: Arc<Mutex<Repository>>,
}

impl MockForge {
    pub(crate) async fn start(repository: Repository) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let repository = Arc::new(Mutex::new(repository));
        let router = Router::new().fallback_service(axum::routing::get(respond).with_state(repository.clone()));
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, repository }
    }

    pub(crate) fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock()
    }
}

#[derive(Clone, Copy)]
enum Api {
    GitHub,
    GitLab,
}

async fn respond(State(repository): State<Arc<Mutex<Repository>>>, uri: Uri, headers: HeaderMap) -> Response {
    let mut repository = repository.lock();
    repository.requests.push(uri.to_string());
    let has_token = headers.get("authorization").is_some_and(|value| *value == format!("Bearer {FORGE_TOKEN}"));
    if !has_token || !headers.contains_key("user-agent") {
        return (StatusCode::UNAUTHORIZED, Json(json!({"message": "Bad credentials"}))).into_response();
    }
    if let Some(limit) = repository.rate_limit.take_if(|limit| uri.to_string().contains(limit.on_uri)) {
        let api = if uri.path().starts_with("/api/v3/") { Api::GitHub } else { Api::GitLab };
        return rate_limited(api, limit.wait_seconds);
    }
    let query = Query::parse(&uri);
    let segments: Vec<&str> = uri.path().split('/').skip(2).collect();
    let response = match segments.as_slice() {
        ["v3", "repos", "acme", "widgets", path @ ..] => repository.respond_as_github(path, &query, &headers),
        ["v4", "projects", "acme%2Fsub%2Fwidgets", path @ ..] => repository.respond_as_gitlab(path, &query),
        _ => None,
    };
    response.unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
}

fn rate_limited(api: Api, wait_seconds: u64) -> Response {
    match api {
        Api::GitHub => {
            let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + wait_seconds;
            let headers = [("x-ratelimit-remaining", "0".to_owned()), ("x-ratelimit-reset", reset.to_string())];
            (StatusCode::FORBIDDEN, headers).into_response()
        }
        Api::GitLab => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", wait_seconds.to_string())]).into_response(),
    }
}

fn timestamp(day: u32) -> String {
    format!("2024-01-{day:02}T00:00:00Z")
}

/// The parameters of a request.
struct Query(HashMap<String, String>);

impl Query {
    fn parse(uri: &Uri) -> Self {
        let pairs = uri.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
        Self(pairs.map(|(key, value)| (key.to_owned(), value.replace("%3A", ":"))).collect())
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Responds with the requested page of `items`. GitHub links to the next page, and GitLab gives its number.
    fn page(&self, api: Api, items: Vec<Value>) -> Response {
        let number = |key, default: usize| self.get(key).map_or(default, |value| value.parse().unwrap());
        let page = number("page", 1);
        let size = number("per_page", MAX_PAGE_ITEMS).min(MAX_PAGE_ITEMS);
        let last_page = items.len().div_ceil(size);
        let link =
            |page, relation| format!("<http://elsewhere.invalid/?per_page={size}&page={page}>; rel=\"{relation}\"");
        let mut headers = HeaderMap::new();
        if page < last_page {
            let (name, value) = match api {
                Api::GitHub => ("link", format!("{}, {}", link(page + 1, "next"), link(last_page, "last"))),
                Api::GitLab => ("x-next-page", (page + 1).to_string()),
            };
            headers.insert(name, value.parse().unwrap());
        }
        let items = items.into_iter().skip((page - 1) * size).take(size);
        (headers, Json(Value::from_iter(items))).into_response()
    }

    /// Responds with the file at the requested commit.
    fn file(&self) -> Response {
        match self.get("ref") {
            Some("first") => COMMENTED_FILE.into_response(),
            Some("last") => MERGED_FILE.into_response(),
            other => panic!("there is no commit {other:?}"),
        }
    }
}

impl Repository {
    fn comments_on(&self, pull: &str) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(move |comment| comment.pull.to_string() == pull)
    }

    fn is_open(&self, pull: &str) -> bool {
        pull == self.open_pull.to_string()
    }

    fn respond_as_github(&self, path: &[&str], query: &Query, headers: &HeaderMap) -> Option<Response> {
        Some(match *path {
            ["pulls", "comments"] => {
                let since = query.get("since").unwrap_or_default();
                let recent = self.comments.iter().filter(|comment| timestamp(comment.day).as_str() >= since);
                query.page(Api::GitHub, recent.map(github_comment).collect())
            }
            ["pulls", pull] => Json(self.github_pull(pull)).into_response(),
            ["pulls", pull, "comments"] => {
                query.page(Api::GitHub, self.comments_on(pull).map(github_comment).collect())
            }
            ["collaborators", _, "permission"] => Json(json!({"permission": "write"})).into_response(),
            ["contents"] if query.get("ref") == Some("HEAD") => Json(json!([])).into_response(),
            ["contents", "src", "a%20b.go"] if headers["accept"] == "application/vnd.github.raw+json" => query.file(),
            _ => return None,
        })
    }

    fn github_pull(&self, pull: &str) -> Value {
        json!({
            "state": if self.is_open(pull) { "open" } else { "closed" },
            "merged": !self.is_open(pull),
            "user": {"login": "author"},
            "head": {"sha": "last"},
            "html_url": format!("https://git.example.com/acme/widgets/pull/{pull}"),
        })
    }

    fn respond_as_gitlab(&self, path: &[&str], query: &Query) -> Option<Response> {
        Some(match *path {
            ["merge_requests"] if query.get("state") == Some("all") => {
                query.page(Api::GitLab, ["1", "2", "3"].map(|pull| self.gitlab_merge_request(pull)).into())
            }
            ["merge_requests", pull] => Json(self.gitlab_merge_request(pull)).into_response(),
            ["merge_requests", pull, "discussions"] => query.page(Api::GitLab, self.gitlab_discussions(pull)),
            ["repository", "files", "src%2Fa%20b.go", "raw"] => query.file(),
            _ => return None,
        })
    }

    fn gitlab_merge_request(&self, pull: &str) -> Value {
        let last_edit = self.comments_on(pull).map(|comment| comment.day).max().unwrap_or(1);
        json!({
            "iid": pull.parse::<u32>().unwrap(),
            "state": if self.is_open(pull) { "opened" } else { "merged" },
            "sha": "last",
            "author": {"username": "author"},
            "user_notes_count": self.comments_on(pull).count(),
            "updated_at": timestamp(last_edit),
            "web_url": format!("https://git.example.com/acme/sub/widgets/-/merge_requests/{pull}"),
        })
    }

    /// Returns a general comment, and then each thread with one of GitLab's own notes at its end.
    fn gitlab_discussions(&self, pull: &str) -> Vec<Value> {
        let general = json!({"individual_note": true, "notes": [{"id": 901, "body": "Why now?", "system": false}]});
        let mut discussions = vec![general];
        for first in self.comments_on(pull).filter(|comment| comment.thread == comment.id) {
            let thread = self.comments_on(pull).filter(|comment| comment.thread == first.id);
            let mut notes: Vec<Value> = thread.map(gitlab_note).collect();
            notes.push(json!({"id": 900, "body": "changed this line in version 2", "system": true}));
            discussions.push(json!({"notes": notes}));
        }
        discussions
    }
}

fn github_comment(&Comment { id, pull, thread, line, author, body, day }: &Comment) -> Value {
    let added_lines: String = COMMENTED_FILE.lines().take(line).map(|code| format!("\n+{code}")).collect();
    json!({
        "id": id,
        "in_reply_to_id": (thread != id).then_some(thread),
        "path": PATH,
        "diff_hunk": format!("@@ -0,0 +1,7 @@{added_lines}"),
        "body": body,
        "user": {"login": author, "type": "User"},
        "line": null,
        "original_line": line,
        "original_commit_id": "first",
        "commit_id": "last",
        "created_at": timestamp(1),
        "updated_at": timestamp(day),
        "html_url": format!("https://git.example.com/acme/widgets/pull/{pull}#discussion_r{id}"),
        "pull_request_url": format!("https://git.example.com/api/v3/repos/acme/widgets/pulls/{pull}"),
    })
}

fn gitlab_note(&Comment { id, line, author, body, day, .. }: &Comment) -> Value {
    json!({
        "id": id,
        "type": "DiffNote",
        "body": body,
        "author": {"username": author},
        "system": false,
        "created_at": timestamp(1),
        "updated_at": timestamp(day),
        "position": {
            "base_sha": "base",
            "head_sha": "first",
            "old_path": PATH,
            "new_path": PATH,
            "old_line": null,
            "new_line": line,
        },
    })
}
