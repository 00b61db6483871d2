//! One head of a pull request: reviewed as far as it is new, posted, and remembered.

use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use precedent_diff::ChangeSet;
use precedent_forge::{Pull, Revision};
use precedent_proto::v1::{self, ReviewRequest};
use precedent_review::{Piece, Problem, Review, Stage, Status, report, unsaid};
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::PullRequest;
use super::fetch::Fetched;
use super::posting::Poster;
use super::progress::{self, Progress};
use crate::pipeline::Event;
use crate::run::Run;
use crate::setback::Setback;
use crate::store::{Latest, Record};
use crate::{metrics, off_thread};

/// What is known of the pull request. Only the holder of its lane may have this, because it is written back.
pub(super) struct Past {
    pub(super) record: Record,
    pub(super) seen: Vec<Piece>,
}

pub(super) struct Reviewed {
    pub(super) review: v1::Review,
    pub(super) posting: Result<Posting, Setback>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Posting {
    /// Or not asked for.
    Done,
    /// The head has moved, so nothing was posted.
    Superseded,
}

/// It changes with the head, and also with the target branch if that changes the diff.
pub(super) fn version(revision: &Revision) -> String {
    hex::encode(Sha256::new().chain_update(&revision.pull.head).chain_update(&revision.diff.bytes).finalize())
}

impl PullRequest {
    pub(super) async fn past(&self, run: Run<'_>) -> Result<Past, Setback> {
        let (record, seen) = run.gateway.store.pull_request(&self.project.repo, self.number).await?;
        Ok(Past { record, seen })
    }

    pub(super) async fn review(
        &self,
        run: Run<'_>,
        revision: Revision,
        options: ReviewRequest,
        past: Option<Past>,
        tell: impl Fn(Event<'_>) + Sync,
    ) -> Result<Reviewed, Setback> {
        // A review that departs from the settings says nothing of what the next one has to read.
        let is_usual = !options.no_model && options.focus.is_none() && options.method.is_none();
        let (posts, is_anew, has_lane) =
            (options.post, !is_usual || options.no_cache || options.explain, past.is_some());
        let Past { mut record, seen } = past.unwrap_or(Past { record: Record::default(), seen: Vec::new() });
        let (at, version) = (revision.pull.clone(), version(&revision));
        let Fetched { mut request, change, standing } =
            run.deadline.bound(self.fetch(run, revision, options)).await??;
        let (request, pieces) = off_thread(move || {
            let known = request.continue_from(if is_anew { &[] } else { &seen });
            (request, Mutex::new(known))
        })
        .await;

        let (hunks, mut poster) = (request.excerpts.len(), Poster::new(self));
        let most = request.about.max_findings();
        let (sender, receiver) = watch::channel(Progress::new(hunks, request.findings.clone(), most));
        let reviewing = async {
            let (sender, deadline) =
                (sender, &if posts { run.deadline.before_posting() } else { run.deadline.clone() });
            let follow = |event: Event<'_>| {
                if let Event::Read(excerpt, findings) = event {
                    pieces.lock().unwrap_or_else(PoisonError::into_inner).push(Piece::new(excerpt, findings.to_vec()));
                }
                sender.send_if_modified(|progress| progress.follow(&event));
                tell(event);
            };
            Run { deadline, ..run }.review(request, follow).await
        };
        let showing = async {
            if posts && hunks > 0 {
                drop(run.deadline.bound(progress::show(&mut poster, receiver, &at.head, &standing)).await);
            }
        };
        let mut review = Review { pull_request: self.link(), ..tokio::join!(reviewing, showing).0 };

        let (store, key) = (&run.gateway.store, (&self.project.repo, self.number));
        let remember = async |review: &mut Review, record: &Record, seen| {
            let saving = tokio::time::timeout_at(
                run.deadline.answer_due,
                store.save_pull_request(key, record, seen, SystemTime::now()),
            );
            if has_lane && let Ok(Err(error)) = saving.await {
                review.fall_short(Problem::new(Stage::Store, error.to_string()));
            }
        };
        // Before posting, so that a second try has the same findings.
        remember(&mut review, &record, is_usual.then(|| pieces.into_inner().unwrap_or_else(PoisonError::into_inner)))
            .await;
        let mut posting = Ok(Posting::Done);
        if posts {
            let writing = run.deadline.bound(self.post(&mut poster, &mut review, &at, &change, &standing, &mut record));
            posting = metrics::step(Stage::Forge.name(), writing).await.unwrap_or_else(|fault| Err(fault.into()));
            match &posting {
                Ok(Posting::Superseded) => {
                    review.fall_short(Problem::new(Stage::Forge, "a new push came, so this was not posted"))
                }
                Ok(_) => {
                    record.posted = if is_usual && review.status == Status::Complete { version } else { String::new() }
                }
                Err(setback) => fall_short(&mut review, setback),
            }
        }
        review.summary += &format!(" {standing}");
        if is_usual && review.status == Status::Complete {
            record.latest = Some(Latest { id: review.id.clone(), head: at.head, finished_at: SystemTime::now() });
        }
        remember(&mut review, &record, None).await;
        Ok(Reviewed { review: run.keep(review).await, posting })
    }

    async fn post(
        &self,
        poster: &mut Poster<'_>,
        review: &mut Review,
        at: &Pull,
        change: &ChangeSet,
        standing: &str,
        record: &mut Record,
    ) -> Result<Posting, Setback> {
        if self.project.pull(self.number).await?.head != at.head {
            return Ok(Posting::Superseded);
        }
        let inline = poster.comment(review, at, change, &mut record.said).await.map_err(Setback::from);
        if let Err(setback) = &inline {
            fall_short(review, setback);
        }
        poster.summarise(&report::summary(review, standing, &unsaid(review, &record.said))).await?;
        inline.map(|()| Posting::Done)
    }
}

fn fall_short(review: &mut Review, setback: &Setback) {
    let problem = Problem::new(Stage::Forge, format!("posting failed: {}", setback.message()));
    if !review.problems.contains(&problem) {
        review.fall_short(problem);
    }
}
