//! GitLab.

mod change;
mod comments;

use async_trait::async_trait;
use precedent_history::ReviewComment;
use serde_json::Value;

use crate::api::{Api, Error};
use crate::project::{Forge, LineComment, PullRequestComments, SyncState};
use crate::row::{number, text};

const FULL_PAGES: (&str, &str) = ("per_page", "100");

pub(crate) struct GitLab(pub(crate) Api);

fn version(request: &Value) -> String {
    let is_open = request["state"] == "opened" || request["state"] == "locked";
    if is_open { String::new() } else { format!("{} {}", request["user_notes_count"], text(&request["updated_at"])) }
}

/// Internal notes are hidden from some who can read the repository.
fn is_public(note: &&Value) -> bool {
    ["system", "internal", "confidential"].iter().all(|flag| note[flag] != true)
}

#[async_trait]
impl Forge for GitLab {
    async fn survey(&self, _: &SyncState) -> Result<SyncState, Error> {
        let query = [FULL_PAGES, ("state", "all"), ("order_by", "created_at"), ("sort", "asc")];
        let versions = self.0.list(&["merge_requests"], &query, |it| (number(&it["iid"]), version(&it))).await?;
        Ok(SyncState { versions: versions.into_iter().collect(), cursor: String::new() })
    }

    async fn pull_request(&self, number: u32) -> Result<Option<PullRequestComments>, Error> {
        let number = number.to_string();
        let Some(request) = self.0.object(&["merge_requests", &number]).await? else { return Ok(None) };
        let threads = self.0.list(&["merge_requests", &number, "discussions"], &[FULL_PAGES], |it| it).await?;
        let threads = threads.iter().filter_map(|thread| Some((&thread["id"], thread["notes"].as_array()?)));
        let notes = threads.flat_map(|(thread, notes)| {
            let first = notes.iter().find(is_public).filter(|first| first["position"].is_object());
            notes.iter().filter(is_public).filter_map(move |row| Some((thread, first?, row)))
        });
        Ok(Some(PullRequestComments {
            version: version(&request),
            url: text(&request["web_url"]),
            author: text(&request["author"]["username"]),
            merged_head: (request["state"] == "merged").then(|| text(&request["sha"])),
            notes: notes.map(|(thread, first, row)| note(&text(&request["web_url"]), thread, first, row)).collect(),
        }))
    }
}

/// `first` is the first note of its thread.
fn note(page: &str, thread: &Value, first: &Value, row: &Value) -> Result<LineComment, String> {
    let (position, id) = (&first["position"], text(&row["id"]));
    let (marker, [line, path, commit]) = match (number(&position["old_line"]), number(&position["new_line"])) {
        (1.., 0) => ('-', ["old_line", "old_path", "base_sha"]),
        (old, _) => (if old == 0 { '+' } else { ' ' }, ["new_line", "new_path", "head_sha"]),
    };
    let comment = ReviewComment {
        in_reply_to: Some(text(&first["id"])).filter(|first| *first != id).unwrap_or_default(),
        path: text(&position[path]),
        body: text(&row["body"]),
        author: text(&row["author"]["username"]),
        url: format!("{page}#note_{id}"),
        created_at: text(&row["created_at"]),
        updated_at: text(&row["updated_at"]),
        by_bot: row["author"]["bot"] == true,
        id,
        ..ReviewComment::default()
    };
    if let Some((name, _)) =
        [("id", &comment.id), (path, &comment.path), ("body", &comment.body)].iter().find(|it| it.1.is_empty())
    {
        return Err(format!("it has no `{name}`"));
    }
    let last = number(&position[line]);
    let start =
        Some(number(&position["line_range"]["start"][line])).filter(|it| (1..last).contains(it)).unwrap_or(last);
    let mut row = row.clone();
    row["discussion_id"] = thread.clone();
    Ok(LineComment {
        commit: text(&position[commit]),
        path: comment.path.clone(),
        lines: start..=last,
        marker,
        comment,
        row,
    })
}
