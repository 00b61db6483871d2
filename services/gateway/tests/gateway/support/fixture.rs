//! A gateway that is wired to its stand-ins, and the steps that most tests take with it.

use precedent_proto::v1::{self, Job, JobState};
use precedent_settings::{Settings, Sources};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpSocket;

use super::code::{self, CLEAN, FIRST_FAULT};
use super::gateway::Gateway;
use super::github::{self, GitHub, Webhook};
use super::mattermost::{self, Mattermost};
use super::services::{Generator, Services};
use super::wait;

pub(crate) struct Fixture {
    pub(crate) gateway: Gateway,
    pub(crate) github: GitHub,
    pub(crate) mattermost: Mattermost,
    pub(crate) services: Services,
    settings: Settings,
    _data_dir: TempDir,
    _web_port: Option<TcpSocket>,
}

impl Fixture {
    /// Starts a gateway with the default settings.
    pub(crate) async fn start() -> Self {
        Self::with_settings(&[]).await
    }

    /// Starts a gateway with these keys and values laid over the default settings.
    pub(crate) async fn with_settings(overrides: &[(&'static str, &str)]) -> Self {
        let github = GitHub::start().await;
        let mattermost = Mattermost::start().await;
        let data_dir = TempDir::new().unwrap();
        let web_port = reserve_port();
        let wiring = [
            ("data_dir", data_dir.path().to_str().unwrap()),
            ("webhooks.listen", &web_port.local_addr().unwrap().to_string()),
            ("github.url", &github.url()),
            ("github.token", github::TOKEN),
            ("github.webhook_secret", github::WEBHOOK_SECRET),
            ("mattermost.url", &mattermost.url),
            ("mattermost.command_token", mattermost::COMMAND_TOKEN),
            ("mattermost.channels", &format!("{} = {}", mattermost::TEAM_CHANNEL, github::REPO)),
        ];
        let flags = wiring.iter().chain(overrides).map(|&(key, value)| (key, value.to_owned())).collect();
        let settings = Sources { flags, ..Sources::default() }.load().unwrap();

        // Only Linux lets the gateway listen on a port that stays reserved.
        let web_port = cfg!(target_os = "linux").then_some(web_port);
        let services = Services::default();
        let gateway = Gateway::start(&settings, &services).await;
        Self { gateway, github, mattermost, services, settings, _data_dir: data_dir, _web_port: web_port }
    }

    /// Starts a new gateway with the same settings and data, once the old one has been stopped or killed.
    pub(crate) async fn restart(&mut self) {
        self.gateway = Gateway::start(&self.settings, &self.services).await;
    }

    /// Posts a webhook, and returns the status and body of the answer.
    pub(crate) async fn deliver(&self, webhook: &Webhook) -> (StatusCode, Value) {
        let request = self.gateway.request(Method::POST, "/webhooks/github");
        send(request.headers(webhook.headers.clone()).body(webhook.body.clone())).await
    }

    /// Posts a webhook that must become a new job, and returns the job's id.
    pub(crate) async fn enqueue(&self, webhook: &Webhook) -> String {
        let (status, answer) = self.deliver(webhook).await;
        assert_eq!(status, StatusCode::ACCEPTED, "{answer}");
        assert_eq!(answer["outcome"], "queued");
        answer["job"].as_str().unwrap().to_owned()
    }

    /// Posts a webhook, waits for all the work that follows from it, and returns its own job, which must succeed.
    pub(crate) async fn process(&self, webhook: &Webhook) -> Job {
        let id = self.enqueue(webhook).await;
        let job = self.finished_job(&id).await;
        assert_eq!(job.state(), JobState::Done, "{job:?}");
        job
    }

    /// Opens a pull request with one fault, and returns the finished job of its review.
    pub(crate) async fn review_first_fault(&self) -> Job {
        self.process(&self.github.open(&code::file(FIRST_FAULT, CLEAN))).await
    }

    /// Opens a pull request with one fault, and returns its job's id once the review waits for the paused generator.
    pub(crate) async fn start_paused_review(&self) -> String {
        self.services.set_generator(Generator::Paused);
        let id = self.enqueue(&self.github.open(&code::file(FIRST_FAULT, CLEAN))).await;
        wait::until("the first prompt", || !self.services.hunk_prompts().is_empty()).await;
        id
    }

    /// Returns the jobs that a request selects, newest first.
    pub(crate) async fn list_jobs(&self, request: v1::ListJobsRequest) -> Vec<Job> {
        self.gateway.rpc().list_jobs(request).await.unwrap().into_inner().jobs
    }

    /// Returns all jobs, newest first.
    pub(crate) async fn jobs(&self) -> Vec<Job> {
        self.list_jobs(v1::ListJobsRequest::default()).await
    }

    /// Waits until no job is waiting or running, and returns all jobs, newest first.
    pub(crate) async fn finished_jobs(&self) -> Vec<Job> {
        let is_finished = |job: &Job| matches!(job.state(), JobState::Done | JobState::Failed);
        let probe = async || Some(self.jobs().await).filter(|jobs| jobs.iter().all(is_finished));
        wait::until_some("all jobs to finish", probe).await
    }

    /// Waits until no job is waiting or running, and returns the one with this id.
    pub(crate) async fn finished_job(&self, id: &str) -> Job {
        self.finished_jobs().await.into_iter().find(|job| job.id == id).expect("the job is listed")
    }
}

/// Binds a free port without listening on it, so that no other test is given the same one.
fn reserve_port() -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    socket
}

/// Sends a request, and returns the status and body of the answer. A body that is not JSON becomes a JSON string.
pub(crate) async fn send(request: RequestBuilder) -> (StatusCode, Value) {
    let response = request.send().await.unwrap();
    let status = response.status();
    let body = response.text().await.unwrap();
    (status, serde_json::from_str(&body).unwrap_or(Value::String(body)))
}
