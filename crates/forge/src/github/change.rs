//! Reading a pull request on GitHub.

use async_trait::async_trait;
use serde_json::Value;

use super::{FULL_PAGES, GitHub};
use crate::change::{BASE_COMMITS, pairs, reviewers_in};
use crate::patches::{self, Hunks, Patch};
use crate::row::{number, text};
use crate::{Changes, Commit, Diff, Error, PullRequest};

fn contents(path: &str) -> Vec<&str> {
    ["contents"].into_iter().chain(path.split_terminator('/')).collect()
}

fn patch(row: Value) -> Patch {
    let (path, status) = (text(&row["filename"]), text(&row["status"]));
    let old_path = row["previous_filename"].as_str().unwrap_or(&path).to_owned();
    let hunks = match row["patch"].as_str() {
        Some(hunks) => Hunks::Text(hunks.to_owned()),
        // A file that is too large can count no changes either, so only its content tells.
        None => Hunks::LeftOut,
    };
    let (old_path, new_path) = ((status != "added").then_some(old_path), (status != "removed").then_some(path));
    Patch { old_path, new_path, mode: String::new(), hunks }
}

#[async_trait]
impl Changes for GitHub {
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error> {
        Ok(self.0.object(&["pulls", &number.to_string()]).await?.map(|row| PullRequest::read(number, row)))
    }

    /// Above 300 files or 20,000 lines there is only the list of files.
    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error> {
        let index = pull.number.to_string();
        match self.0.diff(&["pulls", &index], "application/vnd.github.diff").await {
            Err(Error::Refused(406 | 422, _)) => {}
            whole => return whole.map(|bytes| Diff { bytes, ..Diff::default() }),
        }
        let files = self.0.list(&["pulls", &index, "files"], &[FULL_PAGES], patch).await?;
        let is_cut = files.len() < number(&pull.row["changed_files"]) as usize;
        let range = format!("{}...{}", pull.base, pull.head);
        let compared =
            self.0.find(&["compare", &range], &[("per_page", "1")]).await?.ok_or_else(|| self.0.missing())?;
        Ok(Diff {
            is_cut,
            ..patches::join(self, files, [&text(&compared["merge_base_commit"]["sha"]), &pull.head]).await?
        })
    }

    async fn commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        self.0.list(&["pulls", &pull.number.to_string(), "commits"], &[FULL_PAGES], Commit::read).await
    }

    async fn base_commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let page = self.0.page(&["commits"], &[("sha", &pull.base), ("per_page", BASE_COMMITS)]).await?;
        Ok(page.items.into_iter().map(Commit::read).collect())
    }

    async fn file(&self, path: &str, commit: &str) -> Result<Option<Vec<u8>>, Error> {
        self.0.file(&contents(path), commit, "application/vnd.github.raw+json").await
    }

    async fn folder(&self, path: &str, commit: &str) -> Result<Vec<String>, Error> {
        let listing = self.0.find(&contents(path), &[("ref", commit)]).await?.unwrap_or_default();
        Ok(pairs(&listing, "name", "type").into_iter().map(|it| it.0).collect())
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let read = async |what| {
            self.0.find(&["commits", &pull.head, what], &[FULL_PAGES]).await.map(Option::unwrap_or_default)
        };
        let (statuses, runs) = tokio::try_join!(read("status"), read("check-runs"))?;
        Ok([pairs(&statuses["statuses"], "context", "state"), pairs(&runs["check_runs"], "name", "conclusion")]
            .concat())
    }

    async fn reviewers(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let reviews = self.0.list(&["pulls", &pull.number.to_string(), "reviews"], &[FULL_PAGES], |it| it).await?;
        let requested = [("requested_reviewers", "login"), ("requested_teams", "slug")];
        let requested = requested.into_iter().flat_map(|(list, name)| pairs(&pull.row[list], name, name));
        Ok(reviewers_in(&reviews, pull).into_iter().chain(requested.map(|it| (it.0, "unreviewed".into()))).collect())
    }
}
