//! `precedent feedback`, which records that the team accepted or dismissed a finding.

use precedent_domain::Repo;
use precedent_proto::v1::{self, RecordFeedbackRequest, RecordFeedbackResponse};
use precedent_settings::Settings;
use precedent_text::{abbreviate, count, inline};
use serde_json::{Value, json};

use crate::args::{Decision, Feedback};
use crate::client::{GatewayClient, Rpc};
use crate::exit::{Exit, Failure};
use crate::{checkout, output};

pub(crate) async fn run(args: Feedback, settings: &Settings) -> Result<Exit, Failure> {
    let Feedback { fingerprint, decision, repo, common } = args;
    let gateway = GatewayClient::new(settings)?;
    let repo = checkout::repo_or_current(repo).await?;
    let (text, json) = gateway.within_deadline(record(&gateway, &repo, fingerprint, decision)).await?;
    output::print_result(common.output.format, &text, json)?;
    Ok(Exit::Complete)
}

/// Records a decision, and returns the result as text and as JSON.
pub(crate) async fn record(
    gateway: &GatewayClient,
    repo: &Repo,
    fingerprint: String,
    decision: Decision,
) -> Result<(String, Value), Failure> {
    let feedback = match decision {
        Decision::Accepted => v1::Feedback::Accepted,
        Decision::Dismissed => v1::Feedback::Dismissed,
    };
    let request =
        RecordFeedbackRequest { repo: repo.to_string(), fingerprint: fingerprint.clone(), feedback: feedback.into() };
    let RecordFeedbackResponse { repo, review_id, path, message, dismissals } =
        gateway.call(Rpc::record_feedback, request).await?;

    let reviews = if dismissals > 0 { format!(" in {}", count(dismissals as usize, "review")) } else { String::new() };
    let text = inline(&format!("Recorded as {decision}{reviews}: \"{}\" {path}", abbreviate(&message, 160))) + "\n";
    let json = json!({
        "repo": repo,
        "fingerprint": fingerprint,
        "feedback": decision.to_string(),
        "review_id": review_id,
        "path": path,
        "message": message,
        "dismissals": dismissals,
    });
    Ok((text, json))
}
