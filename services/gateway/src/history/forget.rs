//! Forgetting a repository or an author. A run that is cut short is finished by the next.

use std::collections::HashSet;

use precedent_proto::v1::DeleteRequest;

use super::History;
use crate::deadline::Fault;
use crate::metrics::METRICS;

impl History<'_> {
    /// Deletes the comments by `author`, or everything if that is empty, and counts them.
    pub(super) async fn forget(&self, author: &str) -> Result<u32, Fault> {
        let (store, calls, repo) = (&self.gateway.store, self.calls, self.repo);
        let (ids, citations): (Vec<_>, HashSet<_>) =
            calls.store(store.comments_by(repo, author)).await?.into_iter().unzip();
        if !ids.is_empty() {
            calls.store(store.erase_precedents(repo, &citations)).await?;
        }
        if !ids.is_empty() || author.is_empty() {
            calls.store(store.erase_answers(|other| self.gateway.groups.share(other, repo.as_str()))).await?;
        }
        if author.is_empty() {
            self.unindex(DeleteRequest { all: true, ..Default::default() }).await?;
            calls.store(store.erase_repo(repo)).await?;
            METRICS.comments.with_label_values(&["deleted"]).inc_by(ids.len() as u64);
        } else {
            self.delete(&ids).await?;
        }
        Ok(ids.len() as u32)
    }
}
