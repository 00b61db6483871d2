//! Reading a pull request on Gitea.

use async_trait::async_trait;

use super::{FULL_PAGES, Gitea};
use crate::change::{BASE_COMMITS, pairs, reviewers_in};
use crate::{Changes, Commit, Diff, Error, PullRequest};

const WITHOUT_FILES: (&str, &str) = ("files", "false");

fn below<'a>(first: &'a str, path: &'a str) -> Vec<&'a str> {
    [first].into_iter().chain(path.split_terminator('/')).collect()
}

#[async_trait]
impl Changes for Gitea {
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error> {
        Ok(self.0.object(&["pulls", &number.to_string()]).await?.map(|row| PullRequest::read(number, row)))
    }

    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error> {
        Ok(Diff { bytes: self.0.diff(&["pulls", &format!("{}.diff", pull.number)], "*/*").await?, ..Diff::default() })
    }

    async fn commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let path = ["pulls", &pull.number.to_string(), "commits"];
        Ok(self.0.list(&path, &[FULL_PAGES, WITHOUT_FILES], Commit::read).await?.into_iter().rev().collect())
    }

    async fn base_commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let query = [("sha", pull.base.as_str()), ("limit", BASE_COMMITS), ("stat", "false"), WITHOUT_FILES];
        Ok(self.0.page(&["commits"], &query).await?.items.into_iter().map(Commit::read).collect())
    }

    async fn file(&self, path: &str, commit: &str) -> Result<Option<Vec<u8>>, Error> {
        self.0.file(&below("raw", path), commit, "*/*").await
    }

    async fn folder(&self, path: &str, commit: &str) -> Result<Vec<String>, Error> {
        let listing = self.0.find(&below("contents", path), &[("ref", commit)]).await?.unwrap_or_default();
        Ok(pairs(&listing, "name", "type").into_iter().map(|it| it.0).collect())
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let combined = self.0.find(&["commits", &pull.head, "status"], &[FULL_PAGES]).await?.unwrap_or_default();
        Ok(pairs(&combined["statuses"], "context", "status"))
    }

    async fn reviewers(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let reviews = self.0.list(&["pulls", &pull.number.to_string(), "reviews"], &[FULL_PAGES], |it| it).await?;
        Ok(reviewers_in(&Vec::from_iter(reviews.into_iter().filter(|it| it["dismissed"] != true)), pull))
    }
}
