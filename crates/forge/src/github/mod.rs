//! GitHub, and GitHub Enterprise Server.

mod change;
mod comments;

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{Api, Error, Query};
use crate::project::{Forge, GONE, LineComment, PullRequestComments, SyncState};
use crate::row::{number, read_row, text};

const ALL_COMMENTS: &[&str] = &["pulls", "comments"];
const FULL_PAGES: (&str, &str) = ("per_page", "100");

pub(crate) struct GitHub(pub(crate) Api);

/// The repository's comments at the last sync. A cursor that cannot be read only costs a full listing.
#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    count: u64,
    last_id: u64,
    last_update: String,
}

/// As much of a comment as tells whether it has changed.
struct Stamp {
    id: u64,
    pull_request: u32,
    updated_at: String,
}

impl Stamp {
    fn of(row: &Value) -> Self {
        let pull_request = text(&row["pull_request_url"]).rsplit('/').next().and_then(|it| it.parse().ok());
        let id = row["id"].as_u64().unwrap_or(0);
        Self { id, pull_request: pull_request.unwrap_or(0), updated_at: text(&row["updated_at"]) }
    }
}

impl Cursor {
    fn after(&self, stamps: &[Stamp]) -> Self {
        Self {
            count: self.count + stamps.iter().filter(|it| it.id > self.last_id).count() as u64,
            last_id: stamps.iter().map(|it| it.id).fold(self.last_id, u64::max),
            last_update: stamps.iter().map(|it| &it.updated_at).fold(&self.last_update, Ord::max).clone(),
        }
    }
}

fn version(stamps: &[Stamp]) -> String {
    let Cursor { count, last_id, last_update } = Cursor::default().after(stamps);
    if count == 0 { GONE.to_owned() } else { format!("{count} {last_id} {last_update}") }
}

impl GitHub {
    async fn stamps(&self, more: Query<'_>) -> Result<Vec<Stamp>, Error> {
        let query = [&[FULL_PAGES, ("sort", "created"), ("direction", "asc")], more].concat();
        self.0.list(ALL_COMMENTS, &query, |row| Stamp::of(&row)).await
    }

    /// What is new or edited since the cursor. Nothing lists deletions, so this gives up if the count does not add up.
    async fn news(&self, synced: &SyncState) -> Result<Option<(BTreeMap<u32, String>, Cursor)>, Error> {
        let Some(then) = serde_json::from_str::<Cursor>(&synced.cursor).ok().filter(|it| it.count > 0) else {
            return Ok(None);
        };
        let news = self.stamps(&[("since", &then.last_update)]).await?;
        let (now, single) = (then.after(&news), self.0.page(ALL_COMMENTS, &[("per_page", "1")]).await?);
        let mut versions = synced.versions.clone();
        // `since` includes its own second, whose comments are no news.
        for it in news.iter().filter(|it| it.id > then.last_id || it.updated_at > then.last_update) {
            versions.insert(it.pull_request, String::new());
        }
        Ok((single.linked("last").unwrap_or(single.items.len() as u64) == now.count).then_some((versions, now)))
    }
}

#[async_trait]
impl Forge for GitHub {
    async fn survey(&self, synced: &SyncState) -> Result<SyncState, Error> {
        let (versions, cursor) = match self.news(synced).await? {
            Some(news) => news,
            None => {
                let mut stamps = self.stamps(&[]).await?;
                stamps.sort_by_key(|it| it.pull_request);
                let groups = stamps.chunk_by(|a, b| a.pull_request == b.pull_request);
                (groups.map(|it| (it[0].pull_request, version(it))).collect(), Cursor::default().after(&stamps))
            }
        };
        Ok(SyncState { versions, cursor: serde_json::json!(cursor).to_string() })
    }

    async fn pull_request(&self, number: u32) -> Result<Option<PullRequestComments>, Error> {
        let number = number.to_string();
        let Some(pull) = self.0.object(&["pulls", &number]).await? else { return Ok(None) };
        let rows = self.0.list(&["pulls", &number, "comments"], &[FULL_PAGES], |row| row).await?;
        let stamps: Vec<_> = rows.iter().map(Stamp::of).collect();
        Ok(Some(PullRequestComments {
            version: if pull["state"] == "open" && !rows.is_empty() { String::new() } else { version(&stamps) },
            url: text(&pull["html_url"]),
            author: text(&pull["user"]["login"]),
            merged_head: (pull["merged"] == true).then(|| text(&pull["head"]["sha"])),
            notes: rows.iter().map(note).collect(),
        }))
    }
}

fn note(row: &Value) -> Result<LineComment, String> {
    let comment = read_row(row)?;
    let marker = comment.lines().next_back().map_or(' ', |(marker, _)| marker);
    // Old comments have no line, and the nearest one with their text is then taken.
    let last = if comment.diff_hunk.is_empty() { 0 } else { number(&row["original_line"]).max(1) };
    let first = Some(number(&row["original_start_line"])).filter(|first| (1..last).contains(first)).unwrap_or(last);
    Ok(LineComment {
        commit: text(&row["original_commit_id"]),
        path: comment.path.clone(),
        lines: first..=last,
        marker,
        row: row.clone(),
        comment,
    })
}
