//! `precedent feedback`.

use precedent_platform::settings::Settings;
use precedent_proto::v1::{self, RecordFeedbackRequest, RecordFeedbackResponse};
use precedent_review::report;
use precedent_text::{abbreviate, count, inline};
use serde_json::json;

use super::history::named_or_here;
use crate::args::{Decision, Feedback};
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::output;

pub(crate) async fn run(args: Feedback, settings: &Settings) -> Result<Exit, Failure> {
    let (gateway, repo) = (Gateway::new(settings)?, named_or_here(args.repo).await?);
    let (feedback, name) = match args.decision {
        Decision::Accepted => (v1::Feedback::Accepted, "accepted"),
        Decision::Dismissed => (v1::Feedback::Dismissed, "dismissed"),
    };
    let request = RecordFeedbackRequest {
        repo: repo.to_string(),
        fingerprint: args.fingerprint.clone(),
        feedback: feedback.into(),
    };
    let recording = gateway.call(request, async |to, it| to.record_feedback(it).await);
    let RecordFeedbackResponse { repo, review_id, path, message, dismissals } = gateway.in_time(recording).await?;
    let times = if dismissals > 0 { format!(" in {}", count(dismissals as usize, "review")) } else { String::new() };
    output::result(
        args.output.format,
        || inline(&format!("Recorded as {name}{times}: \"{}\" {path}", abbreviate(&message, 160))) + "\n",
        || {
            report::versioned(json!({
                "repo": repo, "fingerprint": args.fingerprint, "feedback": name, "review_id": review_id, "path": path,
                "message": message, "dismissals": dismissals,
            }))
        },
    )?;
    Ok(Exit::Complete)
}
