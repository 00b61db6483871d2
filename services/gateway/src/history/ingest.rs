//! Taking comments in, and noting how far a sync has come.

use std::collections::{BTreeMap, HashSet};

use precedent_analysis::redact_hunk;
use precedent_history::{Exclusion, ReviewComment};
use precedent_proto::v1::{ImportHistoryResponse, SyncedPullRequest};

use super::History;
use crate::deadline::Fault;
use crate::metrics::METRICS;
use crate::store::{Forgotten, Saved};

/// The comments of one call, by what is to become of them.
#[derive(Default)]
struct Sorted {
    /// Redacted.
    kept: Vec<ReviewComment>,
    left_out: Vec<(Exclusion, String)>,
    /// Threads that a reply reports fixed, each with the reply's author.
    fixed: Vec<(String, String)>,
}

fn sort(comments: Vec<ReviewComment>, forgotten: &Forgotten) -> Sorted {
    let mut sorted = Sorted::default();
    for mut comment in comments {
        let is_forgotten = forgotten.has(&comment.author);
        if !is_forgotten && comment.reports_fix() {
            sorted.fixed.push((comment.in_reply_to.clone(), comment.author.clone()));
        }
        if let Some(reason) = is_forgotten.then_some(Exclusion::Forgotten).or_else(|| comment.exclusion()) {
            sorted.left_out.push((reason, comment.id));
            continue;
        }
        let code = comment.fix.iter_mut().flat_map(|fix| [&mut fix.old, &mut fix.new]);
        redact_hunk(&comment.path, &mut comment.diff_hunk, code.collect(), &mut comment.body);
        sorted.kept.push(comment);
    }
    sorted
}

impl History<'_> {
    /// Stores first, so that a failure to index loses nothing.
    pub(super) async fn import(&self, comments: Vec<ReviewComment>) -> Result<ImportHistoryResponse, Fault> {
        let (store, calls) = (&self.gateway.store, self.calls);
        let forgotten = calls.store(store.forgotten(self.repo)).await?;
        let Sorted { kept, left_out, fixed } = crate::off_thread(move || sort(comments, &forgotten)).await;
        let (reasons, ids): (Vec<_>, Vec<_>) = left_out.into_iter().unzip();
        // An edit can turn a stored comment into one that is left out.
        self.delete(&calls.store(store.existing(self.repo, &ids)).await?).await?;
        let saved = calls.store(store.save_comments(self.repo, &kept, &fixed)).await?;

        let count = |outcome: &str, number: usize| {
            METRICS.comments.with_label_values(&[outcome]).inc_by(number as u64);
            number as u32
        };
        let [added, updated, unchanged] =
            [("added", Saved::Added), ("updated", Saved::Updated), ("unchanged", Saved::Unchanged)]
                .map(|(name, kind)| count(name, saved.iter().filter(|&&it| it == kind).count()));
        let left_out = Exclusion::ALL
            .map(|it| (it.name().to_owned(), count(it.name(), reasons.iter().filter(|&&reason| reason == it).count())));
        let indexing = async {
            if kept.iter().all(ReviewComment::is_reply) {
                Ok(0)
            } else {
                self.index(&calls.embed(Vec::new()).await?.0, &kept).await
            }
        };
        let indexed = indexing.await.map_err(|mut fault| {
            fault.problem.message.insert_str(0, "the last comments were stored but not indexed: ");
            fault
        })?;
        let (repo, left_out) = (self.repo.to_string(), BTreeMap::from(left_out));
        Ok(ImportHistoryResponse { repo, added, updated, unchanged, indexed, left_out })
    }

    /// Gives the number of comments that were deleted.
    pub(super) async fn mark_synced(&self, pulls: &[SyncedPullRequest], cursor: Option<&str>) -> Result<u32, Fault> {
        let (store, calls, mut gone) = (&self.gateway.store, self.calls, Vec::new());
        if calls.store(store.forgotten(self.repo)).await?.has("") {
            return Ok(0);
        }
        for pull in pulls {
            let present: HashSet<_> = pull.comment_ids.iter().collect();
            let stored = calls.store(store.comments_of_pull_request(self.repo, pull.number)).await?;
            let is_its = |url: &str| url.to_lowercase().starts_with(&pull.url_prefix.to_lowercase());
            gone.extend(stored.into_iter().filter(|(id, url)| is_its(url) && !present.contains(id)).map(|(id, _)| id));
        }
        self.delete(&gone).await?;
        calls.store(store.mark_synced(self.repo, pulls, cursor)).await.map(|()| gone.len() as u32)
    }
}
