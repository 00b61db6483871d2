//! Working out which findings are open, mended and dismissed, and what the summary and the commit status say of them.

use std::collections::{BTreeSet, HashSet};
use std::time::SystemTime;

use precedent_domain::{Error, Finding, Review, Severity};
use precedent_forge::StatusState;
use precedent_review::report::{self, FindingState, ListedFinding, Summary};
use precedent_review::{PostedFinding, find_again, not_yet_posted};
use precedent_store::PullRequestRecord;

use super::comments::{FindingThread, PullComments};
use super::run::PullRun;
use super::signs::SignReader;
use super::status;

/// Every finding of a pull request, as it stands now.
pub(super) struct Standing<'a> {
    review: &'a Review,
    pub(super) listed: Vec<ListedFinding>,
    /// The open findings that have no comment.
    pub(super) in_full: Vec<&'a Finding>,
    /// The ids of the comments whose findings are dismissed.
    pub(super) dismissed: BTreeSet<String>,
}

impl<'a> Standing<'a> {
    /// Returns the standing that the review alone gives, for a pull request whose comments cannot be read.
    pub(super) fn of_review(review: &'a Review, posted: &BTreeSet<PostedFinding>) -> Self {
        let in_full = not_yet_posted(review, posted);
        let listed =
            review.findings.iter().filter(|finding| !in_full.contains(finding)).map(ListedFinding::new).collect();
        Self { review, listed, in_full, dismissed: BTreeSet::new() }
    }

    /// Reads the standing from the pull request's comments. `posted` may also name comments that have been deleted.
    pub(super) async fn read(
        run: &PullRun<'_>,
        comments: &PullComments,
        review: &'a Review,
        posted: &BTreeSet<PostedFinding>,
    ) -> Self {
        let mut standing = Self { review, listed: Vec::new(), in_full: Vec::new(), dismissed: BTreeSet::new() };
        let (mended, unmended): (Vec<_>, Vec<_>) =
            comments.findings().into_iter().partition(|thread| thread.mended_in().is_some());
        let found_again = find_again(review, &Vec::from_iter(unmended.iter().map(FindingThread::latest)));
        let mut reader = Some(SignReader::new(&run.pull, comments));
        let again_or_not = found_again.iter().copied().chain(std::iter::repeat(None));
        for (thread, found_again) in Vec::from_iter(unmended.iter().chain(&mended).zip(again_or_not)) {
            let mut is_dismissed = thread.is_retracted();
            if let Some(signs) = reader.as_mut().filter(|_| !is_dismissed && thread.mended_in().is_none()) {
                match signs.reactions(thread).await {
                    Ok(reactions) => is_dismissed = reactions.close_it(),
                    Err(error) => {
                        tracing::warn!(%error, "the reactions to findings were not read, so those stay open");
                        reader = None;
                    }
                }
            }
            let mut listed = ListedFinding::from_comment(&thread.comment.comment.body);
            listed.location = format!("{}:{}", thread.comment.path, thread.latest().line());
            listed.url.clone_from(&thread.comment.comment.url);
            listed.fingerprint.clone_from(&thread.posted.fingerprint);
            if let Some(finding) = found_again.map(|index| &review.findings[index]) {
                listed.location = finding.location();
                listed.severity = listed.severity.max(finding.severity);
            }
            if let Some(commit) = thread.mended_in() {
                listed.state = FindingState::Mended(commit.clone());
            } else if is_dismissed {
                listed.state = FindingState::Dismissed;
                standing.dismissed.insert(thread.id().clone());
            }
            standing.listed.push(listed);
        }

        let unposted = not_yet_posted(review, posted);
        let dismissed_by_name: HashSet<_> = comments.dismissed_fingerprints().collect();
        for (index, finding) in review.findings.iter().enumerate() {
            if found_again.contains(&Some(index)) {
                continue;
            }
            let mut listed = ListedFinding::new(finding);
            if dismissed_by_name.contains(&finding.fingerprint) {
                listed.state = FindingState::Dismissed;
            } else if unposted.contains(&finding) {
                standing.in_full.push(finding);
                continue;
            }
            standing.listed.push(listed);
        }
        standing
    }

    pub(super) fn to_comment(&self, will_retry: bool) -> String {
        report::summary_comment(Summary {
            review: self.review,
            listed: &self.listed,
            in_full: &self.in_full,
            will_retry,
        })
    }

    /// Returns the commit status that this pull request alone gives its head, with its description, if it gets one.
    pub(super) fn verdict(&self, run: &PullRun<'_>, will_retry: bool) -> Option<(StatusState, String)> {
        let open = self.listed.iter().filter(|finding| finding.state == FindingState::Open);
        let severities: Vec<Severity> =
            open.map(|finding| finding.severity).chain(self.in_full.iter().map(|finding| finding.severity)).collect();
        Some(status::verdict(self.review, &severities, status::threshold(run)?, will_retry))
    }
}

/// Returns the review that the summary shows, unless that has expired, or a new one is under way.
pub(super) async fn shown_review(run: &PullRun<'_>, record: &PullRequestRecord) -> Result<Option<Review>, Error> {
    let Some(shown) = &record.posted_review else { return Ok(None) };
    Ok(run.deps.store.review(&shown.id, SystemTime::now()).await?.map(|stored| stored.review))
}
