//! Reading a merge request on GitLab.

use async_trait::async_trait;
use serde_json::Value;

use super::{FULL_PAGES, GitLab};
use crate::change::BASE_COMMITS;
use crate::patches::{self, Hunks, Patch};
use crate::row::text;
use crate::{Changes, Commit, Diff, Error, PullRequest};

fn commit(row: Value) -> Commit {
    let (id, message) = (text(&row["id"]), text(&row["message"]).trim_end().to_owned());
    // A merge request's commits may come without their parents.
    Commit {
        is_merge: row["parent_ids"].get(1).is_some() || message.starts_with("Merge branch '"),
        id,
        message,
        signed: None,
    }
}

fn patch(row: Value) -> Patch {
    let hunks = match text(&row["diff"]) {
        hunks if hunks.starts_with("@@") => Hunks::Text(hunks),
        hunks if hunks.starts_with("Binary files") => Hunks::Binary,
        _ if row["renamed_file"] == true && row["collapsed"] == false && row["too_large"] == false => {
            Hunks::Text(String::new())
        }
        // Older versions do not say that they have left it out.
        _ => Hunks::LeftOut,
    };
    let side = |path: &str, absent: &str| (row[absent] != true).then(|| text(&row[path]));
    let mode = text(&row[if row["deleted_file"] == true { "a_mode" } else { "b_mode" }]);
    Patch { old_path: side("old_path", "new_file"), new_path: side("new_path", "deleted_file"), mode, hunks }
}

#[async_trait]
impl Changes for GitLab {
    /// It has no base until GitLab has worked out the diff of its head.
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error> {
        Ok(self.0.object(&["merge_requests", &number.to_string()]).await?.map(|row| PullRequest {
            number,
            head: text(&row["sha"]),
            base: if row["diff_refs"]["head_sha"] == row["sha"] {
                text(&row["diff_refs"]["start_sha"])
            } else {
                String::new()
            },
            is_open: row["state"] == "opened",
            is_draft: row["draft"] == true || row["work_in_progress"] == true,
            row,
        }))
    }

    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error> {
        // Larger pages make some versions fail.
        let files =
            self.0.list(&["merge_requests", &pull.number.to_string(), "diffs"], &[("per_page", "30")], patch).await?;
        let diff = patches::join(self, files, [&text(&pull.row["diff_refs"]["base_sha"]), &pull.head]).await?;
        Ok(Diff { is_cut: text(&pull.row["changes_count"]).ends_with('+'), ..diff })
    }

    async fn commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let commits =
            self.0.list(&["merge_requests", &pull.number.to_string(), "commits"], &[FULL_PAGES], commit).await?;
        Ok(commits.into_iter().rev().collect())
    }

    async fn base_commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let page =
            self.0.page(&["repository", "commits"], &[("ref_name", &pull.base), ("per_page", BASE_COMMITS)]).await?;
        Ok(page.items.into_iter().map(commit).collect())
    }

    async fn file(&self, path: &str, commit: &str) -> Result<Option<Vec<u8>>, Error> {
        self.0.file(&["repository", "files", path, "raw"], commit, "*/*").await
    }

    async fn folder(&self, path: &str, commit: &str) -> Result<Vec<String>, Error> {
        let query = [FULL_PAGES, ("ref", commit), ("path", path)];
        match self.0.list(&["repository", "tree"], &query, |it| text(&it["name"])).await {
            Err(Error::Refused(404, _)) => Ok(Vec::new()),
            names => names,
        }
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        Ok(Vec::from_iter(
            pull.row["head_pipeline"]["status"].as_str().map(|it| ("pipeline".to_owned(), it.to_owned())),
        ))
    }

    async fn reviewers(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let read = |it: Value| (text(&it["user"]["username"]), text(&it["state"]));
        self.0.list(&["merge_requests", &pull.number.to_string(), "reviewers"], &[FULL_PAGES], read).await
    }
}
