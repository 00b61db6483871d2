//! Forgetting a repository or an author. A run that is cut short is finished by the next.

use std::collections::HashSet;

use precedent_domain::Error;
use precedent_proto::v1::DeleteRequest;

use super::service::RepoHistory;
use crate::metrics::METRICS;

impl RepoHistory<'_> {
    /// Deletes the comments by `author`, or everything if that is empty. Returns the number of comments.
    pub(crate) async fn forget(&self, author: &str) -> Result<u32, Error> {
        let Self { shared, store, repo, calls, .. } = *self;
        let forgets_everything = author.is_empty();
        let comments = calls.query(store.comments_by(repo, author)).await?;
        let (ids, citations): (Vec<_>, HashSet<_>) =
            comments.into_iter().map(|comment| (comment.id, comment.citation)).unzip();

        // The copies go first, because the comments themselves are what lets a second run find them.
        if !ids.is_empty() {
            calls.query(store.erase_precedents(repo, &citations)).await?;
        }
        if !ids.is_empty() || forgets_everything {
            calls.query(store.erase_answers(|other| shared.groups.share(other, repo.as_str()))).await?;
        }
        if forgets_everything {
            self.delete_from_index(DeleteRequest { all: true, ..DeleteRequest::default() }).await?;
            calls.query(store.erase_repo(repo)).await?;
            METRICS.history_comments.with_label_values(&["deleted"]).inc_by(ids.len() as u64);
        } else {
            self.delete_comments(&ids).await?;
        }
        Ok(ids.len() as u32)
    }
}
