//! Taking comments into a history, and noting how far a sync has come.

use std::collections::{BTreeMap, HashSet};

use precedent_analysis::{Policy, screen_comment};
use precedent_domain::{Error, Exclusion, ReviewComment, Standing, check_range};
use precedent_engine::{FileContent, read_policy, run_blocking};
use precedent_store::{FixReport, ForgottenAuthors, SaveOutcome, storable};
use strum::VariantArray;

use super::service::RepoHistory;
use crate::metrics::METRICS;

const MAX_COMMENT_ID_BYTES: usize = 256;
const MAX_COMMENT_BYTES: usize = 8 << 20;

/// What an import has done. The API's `ImportHistoryResponse` documents each field.
pub(crate) struct ImportCounts {
    pub(crate) added: u32,
    pub(crate) updated: u32,
    pub(crate) unchanged: u32,
    pub(crate) indexed: u32,
    pub(crate) left_out: BTreeMap<String, u32>,
}

/// A pull request whose comments have all been imported. The API's `SyncedPullRequest` documents each field.
pub(crate) struct SyncedPullRequest {
    pub(crate) number: u32,
    pub(crate) version: String,
    pub(crate) comment_ids: Vec<String>,
    pub(crate) url_prefix: String,
}

/// The comments of one import, by what is to become of them.
#[derive(Default)]
struct Triage {
    /// The comments to store, redacted.
    kept: Vec<ReviewComment>,
    /// The comments of which a stored copy is to be deleted.
    unwanted_ids: Vec<String>,
    /// The reason for each comment that is left out.
    exclusions: Vec<Exclusion>,
    fix_reports: Vec<FixReport>,
}

impl RepoHistory<'_> {
    /// Redacts, stores and indexes comments. They are stored first, so that a failure to index loses nothing.
    ///
    /// `base_files` are the repository's settings, which say what to ignore and what to redact.
    pub(crate) async fn import(
        &self,
        mut comments: Vec<ReviewComment>,
        base_files: Vec<FileContent>,
    ) -> Result<ImportCounts, Error> {
        let Self { store, repo, calls, .. } = *self;
        for (position, comment) in comments.iter_mut().enumerate() {
            check_comment(position, comment)?;
            normalise_comment(comment);
        }
        let forgotten = calls.query(store.forgotten_authors(repo)).await?;
        if !forgotten.includes_everyone() {
            self.settle_standings(&mut comments).await?;
        }
        let Triage { kept, unwanted_ids, exclusions, fix_reports } =
            run_blocking(move || Ok::<_, Error>(triage(comments, &forgotten, &read_policy(&base_files)?))).await?;

        // An edit can turn a stored comment into one that is excluded.
        let newly_excluded = calls.query(store.stored_comment_ids(repo, &unwanted_ids)).await?;
        self.delete_comments(&newly_excluded).await?;
        let outcomes = calls.query(store.save_comments(repo, &kept, &fix_reports)).await?;

        let count_exclusion =
            |reason: Exclusion| (reason.name().to_owned(), count_comments(reason.name(), &exclusions, reason));
        Ok(ImportCounts {
            added: count_comments("added", &outcomes, SaveOutcome::Added),
            updated: count_comments("updated", &outcomes, SaveOutcome::Updated),
            unchanged: count_comments("unchanged", &outcomes, SaveOutcome::Unchanged),
            left_out: Exclusion::VARIANTS.iter().copied().map(count_exclusion).collect(),
            indexed: self.index_imported(&kept).await.map_err(|mut error| {
                error.message.insert_str(0, "the last comments were stored but not indexed: ");
                error
            })?,
        })
    }

    /// Records that pull requests have been read, and deletes the comments that they no longer have.
    ///
    /// Returns the number of comments that were deleted.
    pub(crate) async fn mark_synced(&self, pulls: &[SyncedPullRequest], cursor: Option<&str>) -> Result<u32, Error> {
        let Self { store, repo, calls, .. } = *self;
        if calls.query(store.forgotten_authors(repo)).await?.includes_everyone() {
            return Ok(0);
        }
        let mut deleted_ids = Vec::new();
        for pull in pulls {
            let present: HashSet<_> = pull.comment_ids.iter().collect();
            // A comment with the same number but another address was imported from some other repository.
            let url_prefix = pull.url_prefix.to_lowercase();
            for stored in calls.query(store.comments_on_pull_request(repo, pull.number)).await? {
                if stored.url.to_lowercase().starts_with(&url_prefix) && !present.contains(&stored.id) {
                    deleted_ids.push(stored.id);
                }
            }
        }
        self.delete_comments(&deleted_ids).await?;

        let versions: Vec<_> = pulls.iter().map(|pull| (pull.number, pull.version.as_str())).collect();
        calls.query(store.mark_synced(repo, &versions, cursor)).await?;
        Ok(deleted_ids.len() as u32)
    }

    /// Remembers the outsiders' comments, and recognises those whose authors the forge can no longer tell from staff.
    async fn settle_standings(&self, comments: &mut [ReviewComment]) -> Result<(), Error> {
        let Self { store, repo, calls, .. } = *self;
        let ids_with = |standing| -> Vec<_> {
            comments.iter().filter(|comment| comment.standing == standing).map(|comment| comment.id.clone()).collect()
        };
        let outsiders = ids_with(Standing::Outsider);
        let uncertain = ids_with(Standing::Uncertain);
        calls.query(store.add_outsider_comments(repo, &outsiders)).await?;
        let known = calls.query(store.outsider_comments(repo, &uncertain)).await?;
        for comment in comments.iter_mut().filter(|comment| known.contains(&comment.id)) {
            comment.standing = Standing::Outsider;
        }
        Ok(())
    }

    async fn index_imported(&self, comments: &[ReviewComment]) -> Result<u32, Error> {
        if comments.iter().all(ReviewComment::is_reply) {
            return Ok(0);
        }
        let model = self.clients.embedding_model(self.calls).await?;
        self.index_threads(&model, comments).await
    }
}

fn check_comment(position: usize, comment: &ReviewComment) -> Result<(), Error> {
    let ReviewComment { id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at, fix, .. } =
        comment;
    for (field, value) in [("id", id), ("path", path), ("body", body)] {
        if value.is_empty() {
            return Err(Error::invalid_input(format!("comments[{position}].{field} is missing")));
        }
    }
    check_range(&format!("the size of comments[{position}].id"), id.len(), 1..=MAX_COMMENT_ID_BYTES)?;
    let texts = [id, in_reply_to, path, diff_hunk, body, author, url, created_at, updated_at];
    let fix_texts = fix.iter().flat_map(|fix| [&fix.old, &fix.new]);
    let size = texts.into_iter().chain(fix_texts).map(String::len).sum();
    check_range(&format!("the size of comments[{position}]"), size, 0..=MAX_COMMENT_BYTES)
}

fn normalise_comment(comment: &mut ReviewComment) {
    // The address is shown as a link, so any other scheme is dropped.
    let url = comment.url.to_lowercase();
    if !url.starts_with("https://") && !url.starts_with("http://") {
        comment.url.clear();
    }
    // The index must get the same ids and texts as the store.
    for text in [&mut comment.id, &mut comment.body, &mut comment.diff_hunk] {
        *text = storable(text);
    }
}

fn triage(comments: Vec<ReviewComment>, forgotten: &ForgottenAuthors, policy: &Policy) -> Triage {
    let mut triage = Triage::default();
    for mut comment in comments {
        let is_forgotten = forgotten.includes(&comment.author);
        if !is_forgotten && comment.reports_fix() {
            triage
                .fix_reports
                .push(FixReport { thread_id: comment.in_reply_to.clone(), author: comment.author.clone() });
        }
        let exclusion = if is_forgotten { Some(Exclusion::Forgotten) } else { comment.exclusion() };
        let exclusion = exclusion.or_else(|| screen_comment(&mut comment, policy).err().map(|_| Exclusion::Ignored));
        triage.exclusions.extend(exclusion);
        match exclusion {
            None => triage.kept.push(comment),
            // A stored copy stays. Its author may have been staff then, and a review hides it while its file is ignored.
            Some(Exclusion::Outsider | Exclusion::Ignored) => {}
            Some(_) => triage.unwanted_ids.push(comment.id),
        }
    }
    triage
}

/// Counts the comments that have the `wanted` outcome, and adds them to the metric under `label`.
fn count_comments<T: PartialEq>(label: &str, outcomes: &[T], wanted: T) -> u32 {
    let count = outcomes.iter().filter(|&outcome| *outcome == wanted).count();
    METRICS.history_comments.with_label_values(&[label]).inc_by(count as u64);
    count as u32
}
