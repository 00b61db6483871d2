//! One repository behind GitHub Enterprise Server's API and GitLab's. Pages have two items, and any other request is refused.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

pub(crate) const TOKEN: &str = "a-forge-token";
/// `src/a b.go` at the commit `first`, where every comment is made, and at `last`, which is merged.
const FILES: [&str; 2] = [
    "func read() {\n\tfile, _ := os.Open(path)\n\tuse(file)\n}\n\n\nconst limit = 10\n",
    "func read() {\n\tfile, err := os.Open(path)\n\tuse(file)\n}\n\n\nconst limit = 10\n",
];

#[derive(Clone)]
pub(crate) struct Comment {
    pub(crate) id: u32,
    pub(crate) pull: u32,
    /// The id of its thread's first comment.
    pub(crate) thread: u32,
    pub(crate) line: usize,
    pub(crate) author: &'static str,
    pub(crate) body: &'static str,
    /// The day of its last edit.
    pub(crate) day: u32,
}

#[derive(Default)]
pub(crate) struct Repository {
    pub(crate) comments: Vec<Comment>,
    /// Pull requests 1 to 3 are merged, except this one.
    pub(crate) open: u32,
    /// The next request whose address has this text is told to wait so many seconds.
    pub(crate) limit: Option<(&'static str, u32)>,
    pub(crate) requests: Vec<String>,
}

pub(crate) struct Forge {
    pub(crate) url: String,
    repository: Arc<Mutex<Repository>>,
}

impl Forge {
    pub(crate) async fn start(repository: Repository) -> Self {
        let (listener, repository) =
            (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(Mutex::new(repository)));
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().fallback_service(axum::routing::get(answer).with_state(repository.clone()));
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, repository }
    }

    pub(crate) fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap()
    }
}

fn time(day: u32) -> String {
    format!("2024-01-{day:02}T00:00:00Z")
}

struct Query(HashMap<String, String>);

impl Query {
    fn has(&self, key: &str, value: &str) -> bool {
        self.0.get(key).is_some_and(|it| it == value)
    }

    /// GitHub links to the next page, and GitLab gives its number.
    fn page(&self, is_github: bool, items: Vec<Value>) -> Response {
        let number = |key, default| self.0.get(key).map_or(default, |it| it.parse::<usize>().unwrap());
        let (page, size) = (number("page", 1), number("per_page", 2).min(2));
        let (last, mut headers) = (items.len().div_ceil(size), HeaderMap::new());
        let link =
            |page, relation| format!("<http://elsewhere.invalid/?per_page={size}&page={page}>; rel=\"{relation}\"");
        match is_github {
            _ if page >= last => {}
            true => drop(
                headers.insert("link", format!("{}, {}", link(page + 1, "next"), link(last, "last")).parse().unwrap()),
            ),
            false => drop(headers.insert("x-next-page", (page + 1).into())),
        }
        (headers, Json(Value::from_iter(items.into_iter().skip((page - 1) * size).take(size)))).into_response()
    }

    fn file(&self) -> Response {
        FILES[["first", "last"].iter().position(|commit| self.has("ref", commit)).unwrap()].into_response()
    }
}

async fn answer(State(repository): State<Arc<Mutex<Repository>>>, uri: Uri, headers: HeaderMap) -> Response {
    let (mut repository, is_github) = (repository.lock().unwrap(), uri.path().starts_with("/api/v3/"));
    repository.requests.push(uri.to_string());
    if headers.get("authorization").is_none_or(|it| *it != format!("Bearer {TOKEN}"))
        || !headers.contains_key("user-agent")
    {
        return (StatusCode::UNAUTHORIZED, Json(json!({"message": "Bad credentials"}))).into_response();
    }
    if let Some((_, seconds)) = repository.limit.take_if(|(text, _)| uri.to_string().contains(*text)) {
        let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + u64::from(seconds);
        let spent = [("x-ratelimit-remaining", "0".to_owned()), ("x-ratelimit-reset", reset.to_string())];
        return match is_github {
            true => (StatusCode::FORBIDDEN, spent).into_response(),
            false => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds.to_string())]).into_response(),
        };
    }
    let pairs = uri.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    let query = Query(pairs.map(|(key, value)| (key.to_owned(), value.replace("%3A", ":"))).collect());
    let answer = match uri.path().split('/').skip(2).collect::<Vec<_>>().as_slice() {
        ["v3", "repos", "acme", "widgets", path @ ..] => repository.github(path, &query, &headers),
        ["v4", "projects", "acme%2Fsub%2Fwidgets", path @ ..] => repository.gitlab(path, &query),
        _ => None,
    };
    answer.unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
}

impl Repository {
    fn on(&self, pull: &str) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(move |it| it.pull.to_string() == pull)
    }

    fn github(&self, path: &[&str], query: &Query, headers: &HeaderMap) -> Option<Response> {
        let row = |it: &Comment| {
            let hunk: String = FILES[0].lines().take(it.line).map(|line| format!("\n+{line}")).collect();
            json!({
                "id": it.id, "in_reply_to_id": Some(it.thread).filter(|first| *first != it.id), "path": "src/a b.go",
                "diff_hunk": format!("@@ -0,0 +1,7 @@{hunk}"), "body": it.body, "user": {"login": it.author, "type": "User"},
                "line": null, "original_line": it.line, "original_commit_id": "first", "commit_id": "last",
                "created_at": time(1), "updated_at": time(it.day),
                "html_url": format!("https://git.example.com/acme/widgets/pull/{}#discussion_r{}", it.pull, it.id),
                "pull_request_url": format!("https://git.example.com/api/v3/repos/acme/widgets/pulls/{}", it.pull),
            })
        };
        Some(match *path {
            ["pulls", "comments"] => {
                let since =
                    self.comments.iter().filter(|it| query.0.get("since").is_none_or(|since| time(it.day) >= *since));
                query.page(true, since.map(row).collect())
            }
            ["pulls", pull] => {
                let is_open = pull == self.open.to_string();
                let state = if is_open { "open" } else { "closed" };
                Json(json!({"state": state, "merged": !is_open, "user": {"login": "author"}, "head": {"sha": "last"},
 "html_url": format!("https://git.example.com/acme/widgets/pull/{pull}")}))
                .into_response()
            }
            ["pulls", pull, "comments"] => query.page(true, self.on(pull).map(row).collect()),
            ["contents", "src", "a%20b.go"] if headers["accept"] == "application/vnd.github.raw+json" => query.file(),
            _ => return None,
        })
    }

    fn gitlab(&self, path: &[&str], query: &Query) -> Option<Response> {
        let request = |pull: &str| {
            json!({
                "iid": pull.parse::<u32>().unwrap(), "state": if pull == self.open.to_string() { "opened" } else { "merged" },
                "sha": "last", "author": {"username": "author"}, "user_notes_count": self.on(pull).count(),
                "updated_at": time(self.on(pull).map(|it| it.day).max().unwrap_or(1)),
                "web_url": format!("https://git.example.com/acme/sub/widgets/-/merge_requests/{pull}"),
            })
        };
        let note = |it: &Comment| {
            let position = json!({
                "base_sha": "base", "head_sha": "first", "old_path": "src/a b.go", "new_path": "src/a b.go", "old_line": null,
                "new_line": it.line,
            });
            json!({
                "id": it.id, "type": "DiffNote", "body": it.body, "author": {"username": it.author}, "system": false,
                "created_at": time(1), "updated_at": time(it.day), "position": position,
            })
        };
        Some(match *path {
            ["merge_requests"] if query.has("state", "all") => query.page(false, ["1", "2", "3"].map(request).into()),
            ["merge_requests", pull] => Json(request(pull)).into_response(),
            ["merge_requests", pull, "discussions"] => {
                let threads = self.on(pull).filter(|it| it.thread == it.id).map(|first| {
                    let system = json!({"id": 900, "body": "changed this line in version 2", "system": true});
                    json!({"notes": Value::from_iter(self.on(pull).filter(|it| it.thread == first.id).map(note).chain([system]))})
                });
                let general =
                    json!({"individual_note": true, "notes": [{"id": 901, "body": "Why now?", "system": false}]});
                query.page(false, [general].into_iter().chain(threads).collect())
            }
            ["repository", "files", "src%2Fa%20b.go", "raw"] => query.file(),
            _ => return None,
        })
    }
}
