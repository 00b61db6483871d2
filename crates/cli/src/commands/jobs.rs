//! `precedent jobs`.

use precedent_platform::settings::Settings;
use precedent_proto::v1::{self, Job, ListJobsRequest, RetryJobRequest};
use precedent_review::report;
use precedent_text::inline;
use serde_json::{Value, json};

use crate::args::{JobState, Jobs};
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::output;

pub(crate) async fn run(args: Jobs, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = Gateway::new(settings)?;
    let (jobs, format) = match args {
        Jobs::List { state, repo, limit, output, .. } => {
            let state = state.map_or(v1::JobState::Unspecified, |state| match state {
                JobState::Waiting => v1::JobState::Waiting,
                JobState::Running => v1::JobState::Running,
                JobState::Done => v1::JobState::Done,
                JobState::Failed => v1::JobState::Failed,
            });
            let request =
                ListJobsRequest { repo: repo.map(|it| it.to_string()).unwrap_or_default(), state: state.into(), limit };
            (gateway.in_time(gateway.call(request, async |to, it| to.list_jobs(it).await)).await?.jobs, output.format)
        }
        Jobs::Retry { id, output, .. } => {
            let answer =
                gateway.in_time(gateway.call(RetryJobRequest { id }, async |to, it| to.retry_job(it).await)).await?;
            (Vec::from_iter(answer.job), output.format)
        }
    };
    let text = || if jobs.is_empty() { "No jobs.\n".to_owned() } else { jobs.iter().map(describe).collect() };
    output::result(format, text, || report::versioned(json!({"jobs": Value::from_iter(jobs.iter().map(fields))})))?;
    Ok(Exit::Complete)
}

fn state(job: &Job) -> String {
    job.state().as_str_name().trim_start_matches("JOB_STATE_").to_lowercase()
}

fn describe(job: &Job) -> String {
    let Job { id, kind, pull_request, attempts, note, created_at, .. } = job;
    let tries = if *attempts > 1 { format!("try {attempts}: ") } else { String::new() };
    let line = format!("{id}  {created_at}  {:<7}  {:<12}  {}", state(job), inline(kind), inline(pull_request));
    let note = if note.is_empty() { String::new() } else { format!("    {tries}{}\n", inline(note)) };
    format!("{}\n{note}", line.trim_end())
}

fn fields(job: &Job) -> Value {
    let Job { id, kind, repo, pull_request, attempts, note, created_at, updated_at, .. } = job;
    json!({
        "id": id, "kind": kind, "repo": repo, "pull_request": pull_request, "state": state(job), "attempts": attempts,
        "note": note, "created_at": created_at, "updated_at": updated_at,
    })
}
