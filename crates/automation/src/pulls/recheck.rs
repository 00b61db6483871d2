//! Checking the open findings again after a push.
//!
//! That a review is silent proves little, and nor does another finding on the same line. So unless the new review has a
//! finding's very words, that is mended only if its patch was applied, its rule no longer matches, or the model finds the mend.

use std::collections::{BTreeSet, HashSet};

use precedent_domain::{
    Category, Citation, Error, ErrorKind, FileOutcome, Review, Revision, Source, Status, UndoneFix,
};
use precedent_engine::{DiscussedChange, EarlierFinding, Place, Recheck, RequestContext};
use precedent_review::report::ListedFinding;
use precedent_review::{PostedFinding, find_again};

use super::comments::{FindingThread, PullComments, without_marker};
use super::fetch::ReviewedHead;
use super::follow_ups::{FollowUp, News};
use super::run::PullRun;
use super::signs::{Edits, SignReader};
use super::snapshot::add_links;

/// The most findings that a model looks at again for one push.
const MAX_RECHECKS: usize = 20;
/// The most new findings that an earlier one is compared with. The nearest are taken.
const MAX_COMPARED: usize = 5;
/// The most commits that are looked at to find the one that has mended a finding.
const MAX_TRACED_COMMITS: usize = 10;

/// What a push has done to the earlier findings.
#[derive(Default)]
pub(super) struct Rechecked {
    pub(super) follow_ups: Vec<FollowUp>,
    /// The earlier findings on whose lines the new review has found another problem.
    pub(super) unrelated: BTreeSet<PostedFinding>,
    /// A failure that may pass, and has kept some findings from being checked.
    pub(super) outage: Option<Error>,
}

/// An earlier finding that the new review has not made in the same words.
struct Candidate<'a> {
    thread: &'a FindingThread<'a>,
    /// The finding's rule id or category.
    kind: String,
    is_dismissed: bool,
    path_now: &'a str,
    edits: Edits,
    /// The index of the new review's finding on the same code.
    on_same_line: Option<usize>,
    /// The indices of the new findings that may be this one again, the likeliest first.
    similar: Vec<usize>,
}

enum Verdict {
    Unchanged,
    Mended(Vec<Citation>),
    /// The new finding with this index is the same, on code that has been edited.
    Moved(usize),
    /// The finding is as it was, and the new one on its line is another.
    Unrelated,
}

pub(super) async fn recheck_findings(
    run: &PullRun<'_>,
    context: &RequestContext,
    change: DiscussedChange,
    review: &Review,
    head: &ReviewedHead,
) -> Result<Rechecked, Error> {
    let comments = PullComments::read(&run.pull).await?;
    let mut reader = SignReader::new(&run.pull, &comments);
    let mut threads = comments.findings();
    threads.retain(|thread| thread.mended_in().is_none());

    let mut decided = Vec::new();
    let mut doubtful = Vec::new();
    for candidate in candidates(&mut reader, &threads, review).await? {
        match candidate.verdict_without_model(review) {
            Some(verdict) => decided.push((candidate, verdict)),
            None => doubtful.push(candidate),
        }
    }
    let mut rechecked = Rechecked::default();
    doubtful.sort_by_key(|candidate| candidate.edits.have_lines_changed == Some(false));
    doubtful.truncate(if review.status == Status::Failed { 0 } else { MAX_RECHECKS });
    if !doubtful.is_empty() {
        let findings = doubtful.iter().map(|candidate| candidate.to_earlier_finding(review)).collect();
        for (candidate, answer) in doubtful.into_iter().zip(run.deps.reviewer.recheck(context, change, findings).await)
        {
            if let Err(error) = &answer {
                tracing::warn!(%error, "the model did not check a finding again");
                if error.kind == ErrorKind::Unavailable {
                    rechecked.outage = Some(error.clone());
                }
            }
            let verdict = candidate.verdict_from(answer, review);
            decided.push((candidate, verdict));
        }
    }

    let mut taken = HashSet::new();
    for (candidate, verdict) in decided {
        let news = match verdict {
            Verdict::Mended(mut evidence) => {
                evidence.retain(|citation| citation.revision == Revision::Head);
                add_links(&mut evidence, &run.pull.project, &review.head, None);
                News::Mended { commit: mending_commit(&mut reader, &candidate, head).await?, evidence }
            }
            Verdict::Moved(index) if taken.insert(index) => News::StillOpen(Box::new(review.findings[index].clone())),
            Verdict::Unrelated => {
                rechecked.unrelated.insert(candidate.thread.latest().clone());
                continue;
            }
            Verdict::Moved(_) | Verdict::Unchanged => continue,
        };
        rechecked.follow_ups.push(FollowUp { thread_id: candidate.thread.id().clone(), news });
    }
    Ok(rechecked)
}

async fn candidates<'a>(
    reader: &mut SignReader<'_>,
    threads: &'a [FindingThread<'a>],
    review: &'a Review,
) -> Result<Vec<Candidate<'a>>, Error> {
    let found_again = find_again(review, &Vec::from_iter(threads.iter().map(FindingThread::latest)));
    let mut candidates = Vec::new();
    for (thread, &on_same_line) in threads.iter().zip(&found_again) {
        let listed = ListedFinding::from_comment(&thread.comment.comment.body);
        let kind = listed.kind();
        let path = &thread.comment.path;
        let file = review.files.iter().find(|file| file.path == *path || file.old_path.as_ref() == Some(path));
        let again = on_same_line.map(|index| &review.findings[index]);
        let is_repeated = again.is_some_and(|again| is_rule(&kind) || listed.has_words_of(again));
        let is_unread = file.is_some_and(|file| file.outcome == FileOutcome::Failed);
        let is_on_this_head = thread.latest().origin().is_some_and(|(commit, _)| commit == review.head);
        if is_repeated || is_unread || is_on_this_head {
            continue;
        }
        // A dismissed finding matters only if it would silence one of another kind.
        let is_dismissed = thread.is_retracted() || reader.reactions(thread).await?.net_votes < 0;
        if is_dismissed && again.is_none_or(|again| again.kind() == kind) {
            continue;
        }
        let path_now = file.map_or(path, |file| &file.path);
        let Some(edits) = reader.edits(thread, path_now, &review.head).await? else { continue };

        let may_be_same = |index: &usize| {
            let new = &review.findings[*index];
            let has_same_source = if is_rule(&kind) { new.kind() == kind } else { new.source == Source::Model };
            new.path == *path_now && has_same_source && !found_again.contains(&Some(*index))
        };
        let mut similar: Vec<_> = (0..review.findings.len()).filter(may_be_same).collect();
        similar.sort_by_key(|&index| review.findings[index].line.abs_diff(thread.latest().line()));
        let similar = on_same_line.into_iter().chain(similar).take(MAX_COMPARED).collect();
        if edits.origin.commit != review.head {
            candidates.push(Candidate { thread, kind, is_dismissed, path_now, edits, on_same_line, similar });
        }
    }
    Ok(candidates)
}

/// Returns whether a finding's kind is a rule that every review applies, so that it would be made again if it held.
fn is_rule(kind: &str) -> bool {
    Category::from_name(kind).name() != kind && kind != UndoneFix::RULE_ID
}

/// Returns the last commit that has changed the finding's file. It is the head if the mend lies in another file.
async fn mending_commit(
    reader: &mut SignReader<'_>,
    candidate: &Candidate<'_>,
    head: &ReviewedHead,
) -> Result<String, Error> {
    let Edits { origin, text_then, text_now, .. } = &candidate.edits;
    let mut commit = &head.pull_request.head;
    if text_now.as_ref() != Some(text_then) {
        for earlier in head.commits.iter().rev().skip(1).take(MAX_TRACED_COMMITS) {
            if *earlier == origin.commit || reader.file_text(candidate.path_now, earlier).await? != *text_now {
                break;
            }
            commit = earlier;
        }
    }
    Ok(commit.clone())
}

impl Candidate<'_> {
    fn verdict_without_model(&self, review: &Review) -> Option<Verdict> {
        if is_rule(&self.kind) {
            let is_edited = self.edits.text_now.as_ref() != Some(&self.edits.text_then);
            return Some(match self.similar.first() {
                Some(&again) => Verdict::Moved(again),
                // The cap may have left the finding out.
                None if is_edited && review.omitted_findings == 0 => Verdict::Mended(Vec::new()),
                None => Verdict::Unchanged,
            });
        }
        let is_applied = self.edits.is_patch_applied || self.thread.comment.is_applied();
        (is_applied && self.on_same_line.is_none()).then(|| Verdict::Mended(Vec::new()))
    }

    fn verdict_from(&self, answer: Result<Recheck, Error>, review: &Review) -> Verdict {
        let is_rewritten = self.on_same_line.is_none() && self.edits.have_lines_changed == Some(true);
        let has_other_kind_on_line = self.on_same_line.is_some_and(|index| review.findings[index].kind() != self.kind);
        match answer {
            Ok(Recheck::Mended(_)) if self.is_dismissed => Verdict::Unrelated,
            // A mend that has left the finding's line as it was must be shown.
            Ok(Recheck::Mended(evidence)) if is_rewritten || self.edits.text_now.is_none() || !evidence.is_empty() => {
                Verdict::Mended(evidence)
            }
            Ok(Recheck::Open { repeated_by: Some(repeats) }) => match repeats.first() {
                Some(&position) if self.on_same_line.is_none() => Verdict::Moved(self.similar[position]),
                None if has_other_kind_on_line => Verdict::Unrelated,
                _ => Verdict::Unchanged,
            },
            // The lines have been rewritten, and their review has found nothing that may be the same.
            Err(Error { kind: ErrorKind::BadAnswer, .. }) if is_rewritten && self.similar.is_empty() => {
                Verdict::Mended(Vec::new())
            }
            _ => Verdict::Unchanged,
        }
    }

    fn to_earlier_finding(&self, review: &Review) -> EarlierFinding {
        let Edits { origin, text_then, text_now, .. } = &self.edits;
        EarlierFinding {
            place: Place {
                path: self.path_now.to_owned(),
                line: *origin.lines.end(),
                is_removed: origin.marker == '-',
            },
            comment: without_marker(&origin.comment.body).to_owned(),
            file_then: text_then.to_string(),
            file_now: text_now.as_deref().map(str::to_owned),
            new_findings: self.similar.iter().map(|&index| review.findings[index].clone()).collect(),
        }
    }
}
