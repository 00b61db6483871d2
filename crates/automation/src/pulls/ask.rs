//! Answering a question about a pull request, wherever it was asked.

use precedent_domain::{Answer, Error};
use precedent_engine::{OnEvent, Question, ReviewOptions};

use super::fetch::fetch_change;
use super::run::PullRun;
use super::snapshot::{add_links, attach_snapshot};

/// What the asker may be shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Repository,
    ChangedFiles,
}

/// The deadline of `run` must leave the caller any time that it needs to post the answer.
pub(crate) async fn answer_question(
    run: &PullRun<'_>,
    question: Question,
    options: ReviewOptions,
    reach: Reach,
    on_event: OnEvent<'_>,
) -> Result<Answer, Error> {
    let fetching = async { run.pull.project.revision(run.pull.fetch().await?).await };
    let revision = run.deadline().run(fetching).await??;
    let _reservation = run.deps.reviewer.reserve_bytes(2 * revision.diff.bytes.len())?;
    let (mut change, head) = run.deadline().run(fetch_change(run, revision, options)).await??;
    let snapshot = if reach == Reach::Repository { attach_snapshot(run, &mut change, &head) } else { None };

    let mut answer = run.deps.reviewer.answer(&run.context, change.to_discussed(), question, on_event).await?;
    add_links(&mut answer.evidence, &run.pull.project, &head.pull_request.head, snapshot.as_deref());
    Ok(answer)
}
