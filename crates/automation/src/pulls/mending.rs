//! Checking the open findings again after a push, and closing the threads of those that are mended.
//!
//! A finding that the new review makes again is open. That a review is silent proves little, so any other is mended only
//! if its patch was applied, its rule no longer matches, or the model finds the mend.

use precedent_domain::{Category, Citation, Error, ErrorKind, FileOutcome, Review, Revision, Status, UndoneFix};
use precedent_engine::{DiscussedChange, EarlierFinding, Place, Recheck, RequestContext};
use precedent_review::report::{self, Dialect, ListedFinding};
use precedent_review::{PostedReply, ReplyKind, find_again};

use super::comments::{FindingThread, PullComments, without_marker};
use super::fetch::ReviewedHead;
use super::posting::count_reply;
use super::run::PullRun;
use super::signs::{Edits, SignReader};

/// The most findings that a model looks at again for one push.
const MAX_RECHECKS: usize = 20;
/// The most commits that are looked at to find the one that has mended a finding.
const MAX_TRACED_COMMITS: usize = 10;

pub(super) struct Mend {
    /// The id of the finding's comment.
    thread_id: String,
    commit: String,
    evidence: Vec<Citation>,
}

/// The findings that are mended, and an outage that has kept others from being checked.
#[derive(Default)]
pub(super) struct Mends {
    pub(super) found: Vec<Mend>,
    pub(super) outage: Option<Error>,
}

/// An open finding that the new review has not made again.
struct Candidate<'a> {
    thread: &'a FindingThread<'a>,
    path_now: &'a str,
    edits: Edits,
}

pub(super) async fn find_mends(
    run: &PullRun<'_>,
    context: &RequestContext,
    change: DiscussedChange,
    review: &Review,
    head: &ReviewedHead,
) -> Result<Mends, Error> {
    let comments = PullComments::read(&run.pull).await?;
    let mut reader = SignReader::new(&run.pull, &comments);
    let mut threads = comments.findings();
    threads.retain(|thread| thread.mended_in().is_none());

    let mut mended = Vec::new();
    let mut doubtful = Vec::new();
    for candidate in candidates(&mut reader, &threads, review).await? {
        if candidate.edits.is_patch_applied || candidate.thread.comment.is_applied() {
            mended.push((candidate, Vec::new()));
        } else if !is_by_rule(candidate.thread) {
            doubtful.push(candidate);
        } else if review.omitted_findings == 0 && candidate.edits.text_now.as_ref() != Some(&candidate.edits.text_then)
        {
            mended.push((candidate, Vec::new()));
        }
    }

    let mut mends = Mends::default();
    doubtful.sort_by_key(|candidate| candidate.edits.have_lines_changed == Some(false));
    doubtful.truncate(if review.status == Status::Failed { 0 } else { MAX_RECHECKS });
    if !doubtful.is_empty() {
        let verdicts =
            run.deps.reviewer.recheck(context, change, doubtful.iter().map(Candidate::to_finding).collect()).await;
        for (candidate, verdict) in doubtful.into_iter().zip(verdicts) {
            let have_lines_changed = candidate.edits.have_lines_changed == Some(true);
            let is_gone = candidate.edits.text_now.is_none();
            match verdict {
                // A mend away from the finding's lines must be shown.
                Ok(Recheck::Mended(evidence)) if have_lines_changed || is_gone || !evidence.is_empty() => {
                    mended.push((candidate, evidence));
                }
                // The lines have been rewritten, and their review has not brought the finding back.
                Err(Error { kind: ErrorKind::BadAnswer, .. }) if have_lines_changed => {
                    mended.push((candidate, Vec::new()))
                }
                Err(error @ Error { kind: ErrorKind::Unavailable, .. }) => mends.outage = Some(error),
                Err(error) => tracing::warn!(%error, "a finding was not checked again, and stays open"),
                Ok(_) => {}
            }
        }
    }

    for (candidate, mut evidence) in mended {
        let commit = mending_commit(&mut reader, &candidate, head).await?;
        evidence.retain(|citation| citation.revision == Revision::Head);
        for citation in &mut evidence {
            citation.url = run.pull.project.lines_url(&review.head, citation).unwrap_or_default();
        }
        mends.found.push(Mend { thread_id: candidate.thread.id().clone(), commit, evidence });
    }
    Ok(mends)
}

async fn candidates<'a>(
    reader: &mut SignReader<'_>,
    threads: &'a [FindingThread<'a>],
    review: &'a Review,
) -> Result<Vec<Candidate<'a>>, Error> {
    let found_again = find_again(review, &Vec::from_iter(threads.iter().map(|thread| &thread.posted)));
    let mut candidates = Vec::new();
    for (thread, found_again) in threads.iter().zip(found_again) {
        let path = &thread.comment.path;
        let file = review.files.iter().find(|file| file.path == *path || file.old_path.as_ref() == Some(path));
        let is_unread = file.is_some_and(|file| file.outcome == FileOutcome::Failed);
        let is_on_this_head = thread.posted.origin().is_some_and(|(commit, _)| commit == review.head);
        if found_again.is_some() || is_unread || is_on_this_head || thread.is_retracted() {
            continue;
        }
        let path_now = file.map_or(path, |file| &file.path);
        if let Some(edits) = reader.edits(thread, path_now, &review.head).await?
            && edits.origin.commit != review.head
            && reader.reactions(thread).await?.net_votes >= 0
        {
            candidates.push(Candidate { thread, path_now, edits });
        }
    }
    Ok(candidates)
}

/// Returns whether a finding comes from a rule that every review applies, and so would be made again if it held.
fn is_by_rule(thread: &FindingThread<'_>) -> bool {
    let kind = ListedFinding::from_comment(&thread.comment.comment.body).kind();
    Category::from_name(&kind).name() != kind && kind != UndoneFix::RULE_ID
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
    fn to_finding(&self) -> EarlierFinding {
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
        }
    }
}

/// Gives each mended finding its closing line, and resolves its thread if `pull_requests.resolve_mended` is set.
pub(super) async fn close_threads(run: &PullRun<'_>, mends: &[Mend]) -> Result<(), Error> {
    if mends.is_empty() {
        return Ok(());
    }
    let comments = PullComments::read(&run.pull).await?;
    for thread in comments.findings().iter().filter(|thread| thread.mended_in().is_none()) {
        let Some(mend) = mends.iter().find(|mend| mend.thread_id == *thread.id()) else { continue };
        post_closing_line(run, thread, mend).await?;
        if run.deps.settings.pull_requests.resolve_mended
            && let Err(error) = run.pull.project.comments().resolve(run.pull.number, thread.comment).await
        {
            tracing::warn!(%error, "the thread of a mended finding was not resolved");
        }
    }
    Ok(())
}

async fn post_closing_line(run: &PullRun<'_>, thread: &FindingThread<'_>, mend: &Mend) -> Result<(), Error> {
    let kind = ReplyKind::Mended(mend.commit.clone());
    let reply = PostedReply { thread: Some(thread.id().clone()), ..PostedReply::new(kind.clone(), run.id) };
    let url = run.pull.project.commit_url(&mend.commit);
    let body = |quotes_finding: bool| {
        let finding = quotes_finding.then_some(thread.comment.comment.body.as_str());
        report::mended_comment(reply.clone(), finding, &url, &mend.evidence)
    };

    let forge = run.pull.project.comments();
    // Gitea's conversation shows a reply that comes through its API apart from the thread.
    if let Err(error) = forge.reply(run.pull.number, thread.comment, &body(run.pull.dialect() == Dialect::Plain)).await
    {
        // A forge may take no reply on a line that is gone. A request that has failed may also have worked.
        tracing::warn!(%error, "a closing line did not reach its thread");
        if PullComments::read(&run.pull).await?.own_replies().all(|posted| *posted != reply) {
            forge.add_remark(run.pull.number, &body(true)).await?;
        }
    }
    count_reply(&kind);
    Ok(())
}
