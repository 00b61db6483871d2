//! `precedent jobs`, which lists and retries the work that webhooks and chat have asked for.

use precedent_proto::v1::{self, Job, ListJobsRequest, RetryJobRequest};
use precedent_settings::Settings;
use precedent_text::inline;
use serde_json::{Value, json};

use crate::args::{JobState, Jobs};
use crate::client::{GatewayClient, Rpc};
use crate::exit::{Exit, Failure};
use crate::output;

pub(crate) async fn run(command: Jobs, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = GatewayClient::new(settings)?;
    let format = command.common_options().output.format;
    let jobs = gateway.within_deadline(list_or_retry(&gateway, command)).await?;
    let text = if jobs.is_empty() { "No jobs.\n".to_owned() } else { jobs.iter().map(describe).collect() };
    let rows: Vec<Value> = jobs.iter().map(to_json).collect();
    output::print_result(format, &text, json!({"jobs": rows}))?;
    Ok(Exit::Complete)
}

/// Makes the command's call, and returns the jobs to show.
async fn list_or_retry(gateway: &GatewayClient, command: Jobs) -> Result<Vec<Job>, Failure> {
    match command {
        Jobs::List { state, repo, limit, .. } => {
            let repo = repo.map(|repo| repo.to_string()).unwrap_or_default();
            let request = ListJobsRequest { repo, state: encode_state(state).into(), limit };
            Ok(gateway.call(Rpc::list_jobs, request).await?.jobs)
        }
        Jobs::Retry { id, .. } => {
            let response = gateway.call(Rpc::retry_job, RetryJobRequest { id }).await?;
            Ok(Vec::from_iter(response.job))
        }
    }
}

fn encode_state(state: Option<JobState>) -> v1::JobState {
    match state {
        None => v1::JobState::Unspecified,
        Some(JobState::Waiting) => v1::JobState::Waiting,
        Some(JobState::Running) => v1::JobState::Running,
        Some(JobState::Done) => v1::JobState::Done,
        Some(JobState::Failed) => v1::JobState::Failed,
    }
}

fn state_name(job: &Job) -> String {
    job.state().as_str_name().trim_start_matches("JOB_STATE_").to_lowercase()
}

fn describe(job: &Job) -> String {
    let Job { id, kind, pull_request, attempts, note, created_at, .. } = job;
    let line = format!("{id}  {created_at}  {:<7}  {:<12}  {}", state_name(job), inline(kind), inline(pull_request));
    let mut text = format!("{}\n", line.trim_end());
    if !note.is_empty() {
        let attempt = if *attempts > 1 { format!("try {attempts}: ") } else { String::new() };
        text += &format!("    {attempt}{}\n", inline(note));
    }
    text
}

fn to_json(job: &Job) -> Value {
    json!({
        "id": job.id,
        "kind": job.kind,
        "repo": job.repo,
        "pull_request": job.pull_request,
        "state": state_name(job),
        "attempts": job.attempts,
        "note": job.note,
        "created_at": job.created_at,
        "updated_at": job.updated_at,
    })
}
