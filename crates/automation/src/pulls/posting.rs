//! Putting a review on its pull request, once.
//!
//! A request that got no answer may still have worked, so every try first looks at which comments are there.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use parking_lot::Mutex;
use precedent_domain::Review;
use precedent_forge::{Account, Error, PendingLineComment};
use precedent_review::report::{self, InlineComment};
use precedent_review::{CommentMarker, PostedFinding, ReplyKind, not_yet_posted};
use tokio::sync::OnceCell;

use super::comments::PullComments;
use super::fetch::ReviewedHead;
use crate::metrics::METRICS;
use crate::pull_request::PullRequestHandle;

/// A comment is tried three times, after pauses of one second and of two.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new().with_min_delay(Duration::from_secs(1)).with_max_times(2);

/// Writes on one pull request.
pub(super) struct Poster<'a> {
    pull: &'a PullRequestHandle,
    account: OnceCell<Account>,
    /// The id of the summary comment, once that is known.
    summary_id: Option<String>,
}

/// A comment of ours on the pull request as a whole.
pub(super) struct OwnComment {
    id: String,
    pub(super) marker: CommentMarker,
}

/// Why one try at creating a comment has failed.
enum TryError {
    /// The request that creates the comment failed. The forge's client never repeats such a request.
    Create(Error),
    /// Some other request failed, which the forge's client has already repeated.
    Other(Error),
}

impl<'a> Poster<'a> {
    pub(super) fn new(pull: &'a PullRequestHandle) -> Self {
        Self { pull, account: OnceCell::new(), summary_id: None }
    }

    /// Lists our own general comments. Anyone can write a marker, so only those from our account count.
    pub(super) async fn own_general_comments(&self) -> Result<Vec<OwnComment>, Error> {
        let comments = self.pull.project.comments();
        let (account, all) = tokio::try_join!(self.account(), comments.remarks(self.pull.number))?;
        let own = all
            .into_iter()
            .filter(|comment| account.is_author(&comment.author, comment.by_bot))
            .filter_map(|comment| Some(OwnComment { marker: CommentMarker::parse(&comment.body)?, id: comment.id }));
        Ok(own.collect())
    }

    /// Edits the summary comment, or creates it if there is none.
    pub(super) async fn write_summary(&mut self, body: &str) -> Result<(), Error> {
        if let Some(id) = &self.summary_id {
            match self.pull.project.comments().edit_remark(self.pull.number, id, body).await {
                // Someone has deleted the comment.
                Err(Error::Refused(404, _)) => {}
                outcome => return outcome,
            }
        }
        self.summary_id = Some(with_retries(|| self.try_write_summary(body)).await?);
        Ok(())
    }

    /// Comments on the lines of the findings that are not in `posted`, and adds those findings to it.
    ///
    /// The `unrelated` ones silence nothing, because what is now found on their lines is another problem.
    pub(super) async fn post_findings(
        &self,
        review: &Review,
        head: &ReviewedHead,
        posted: &mut BTreeSet<PostedFinding>,
        unrelated: &BTreeSet<PostedFinding>,
    ) -> Result<(), Error> {
        let posted = Mutex::new(posted);
        with_retries(|| self.try_post_findings(review, head, &posted, unrelated)).await
    }

    async fn account(&self) -> Result<&Account, Error> {
        self.account.get_or_try_init(|| self.pull.project.comments().account()).await
    }

    /// Returns the id of the summary that it has edited or created.
    async fn try_write_summary(&self, body: &str) -> Result<String, TryError> {
        let comments = self.pull.project.comments();
        let own = self.own_general_comments().await?;
        match own.into_iter().find(|comment| matches!(comment.marker, CommentMarker::Summary { .. })) {
            Some(summary) => {
                comments.edit_remark(self.pull.number, &summary.id, body).await?;
                Ok(summary.id)
            }
            None => comments.add_remark(self.pull.number, body).await.map_err(TryError::Create),
        }
    }

    async fn try_post_findings(
        &self,
        review: &Review,
        head: &ReviewedHead,
        posted: &Mutex<&mut BTreeSet<PostedFinding>>,
        unrelated: &BTreeSet<PostedFinding>,
    ) -> Result<(), TryError> {
        let silencing = || &**posted.lock() - unrelated;
        if not_yet_posted(review, &silencing()).is_empty() {
            return Ok(());
        }
        let on_forge = PullComments::read(self.pull).await?;
        note_posted(&on_forge, &mut posted.lock());

        let (findings, comments) = self.comments_to_post(review, head, &silencing());
        if comments.is_empty() {
            return Ok(());
        }
        let heading = report::heading_comment(review, comments.len());
        let creating = self.pull.project.comments().add_inline(&head.pull_request, &heading, &comments);
        let refused_indices = creating.await.map_err(TryError::Create)?;

        METRICS.posted_findings.with_label_values(&["refused"]).inc_by(refused_indices.len() as u64);
        METRICS.posted_findings.with_label_values(&["inline"]).inc_by((comments.len() - refused_indices.len()) as u64);
        let accepted = findings.into_iter().enumerate().filter(|(index, _)| !refused_indices.contains(index));
        posted.lock().extend(accepted.map(|(_, finding)| finding));
        Ok(())
    }

    /// Returns the new findings that have a place in the forge's diff, and the comment for each.
    fn comments_to_post(
        &self,
        review: &Review,
        head: &ReviewedHead,
        posted: &BTreeSet<PostedFinding>,
    ) -> (Vec<PostedFinding>, Vec<PendingLineComment>) {
        let files: HashMap<_, _> = head.diff.files.iter().map(|file| (&file.path, file)).collect();
        let placed = not_yet_posted(review, posted).into_iter().filter_map(|finding| {
            let file = files.get(&finding.path)?;
            let InlineComment { place, start, body } =
                report::inline_comment(review, finding, file, self.pull.dialect())?;
            let old_path = file.old_path.as_ref().unwrap_or(&file.path).clone();
            let comment = PendingLineComment { path: file.path.clone(), old_path, place, start, body };
            Some((PostedFinding::new(review, finding), comment))
        });
        placed.unzip()
    }
}

/// Adds the findings that have a comment to `posted`. A mended one is taken out, so that its return gets a new comment.
pub(super) fn note_posted(comments: &PullComments, posted: &mut BTreeSet<PostedFinding>) {
    for thread in comments.findings() {
        // Only the latest place of an open finding stays quiet.
        for place in thread.places() {
            posted.remove(place);
        }
        if thread.mended_in().is_none() {
            posted.insert(thread.latest().clone());
        }
    }
}

pub(super) fn count_reply(kind: &ReplyKind) {
    METRICS.replies.with_label_values(&[<&str>::from(kind)]).inc();
}

/// Repeats `one_try` if the request that creates the comment meets an outage.
async fn with_retries<T, F: Future<Output = Result<T, TryError>>>(one_try: impl FnMut() -> F) -> Result<T, Error> {
    let outcome = one_try.retry(BACKOFF).when(|error| matches!(error, TryError::Create(Error::Failed(_)))).await;
    outcome.map_err(|(TryError::Create(error) | TryError::Other(error))| error)
}

impl From<Error> for TryError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}
