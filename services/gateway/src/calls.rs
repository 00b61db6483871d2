//! Calls to the other four services: under the deadline, accounted for, and given up on when a service is down.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use futures::TryFutureExt;
use precedent_forge::Repo;
use precedent_platform::grpc::{self, Replicas};
use precedent_platform::telemetry::traces;
use precedent_proto::v1::embedding_service_client::EmbeddingServiceClient;
use precedent_proto::v1::generation_service_client::GenerationServiceClient;
use precedent_proto::v1::refinement_service_client::RefinementServiceClient;
use precedent_proto::v1::revision::Outcome;
use precedent_proto::v1::search_service_client::SearchServiceClient;
use precedent_proto::v1::{
    CountTokensRequest, EmbedRequest, GenerateRequest, MatchTokensRequest, ReviseRequest, Vector, Work,
};
use precedent_proto::{MAX_MESSAGE_BYTES, milliseconds};
use precedent_review::{Problem, Prompt, Review, Stage, StageUsage};
use precedent_text::estimate_tokens;
use tokio::sync::OnceCell;
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};
use uuid::Uuid;

use crate::deadline::{Deadline, Fault, FaultKind};
use crate::metrics::{self, METRICS};
use crate::{Peers, store};

/// The least window that the manual asks of a model.
const ASSUMED_WINDOW: u32 = 8192;
/// After this many outages in a row, a review stops calling that service, so that a large one fails quickly.
const MAX_OUTAGES: u32 = 8;
/// Half of the least time that a deadline leaves for storing the result.
const LAST_MOMENT: Duration = Duration::from_millis(25);

/// The calls that are made for one request to the gateway.
pub(crate) struct Calls<'a> {
    peers: &'a Peers,
    pub(crate) deadline: &'a Deadline,
    /// An import's calls stay out of the metrics of where review time goes.
    is_review: bool,
    /// The repository. Without one, nothing is reused beyond this request.
    cache_scope: String,
    tallies: Mutex<BTreeMap<Stage, Tally>>,
    /// The generator and its caveat, as the first count of tokens gave them.
    generator: OnceLock<(Work, String)>,
    refiner: OnceCell<Option<Work>>,
    context_microseconds: AtomicU64,
    /// What went wrong with a service or the store, rather than with an answer.
    outages: Mutex<Vec<Problem>>,
}

/// A model's answer, and what it may be cached under.
pub(crate) struct Written {
    pub(crate) text: String,
    pub(crate) model_key: String,
}

#[derive(Default)]
struct Tally {
    usage: StageUsage,
    work_ms: u32,
    caveat: String,
    outages: u32,
    given_up: Option<Fault>,
}

impl<'a> Calls<'a> {
    pub(crate) fn new(peers: &'a Peers, deadline: &'a Deadline, repo: Option<&Repo>) -> Self {
        Self {
            peers,
            deadline,
            is_review: false,
            cache_scope: repo.map_or_else(|| Uuid::new_v4().to_string(), Repo::to_string),
            tallies: Mutex::default(),
            generator: OnceLock::new(),
            refiner: OnceCell::new(),
            context_microseconds: 0.into(),
            outages: Mutex::default(),
        }
    }

    pub(crate) fn of_review(peers: &'a Peers, deadline: &'a Deadline, repo: Option<&Repo>) -> Self {
        Self { is_review: true, ..Self::new(peers, deadline, repo) }
    }

    /// Runs one step until the deadline.
    pub(crate) async fn step<T>(&self, stage: Stage, work: impl Future<Output = T>) -> Result<T, Fault> {
        let work = self.deadline.bound(work);
        if self.is_review && !self.deadline.has_passed() { metrics::step(stage.name(), work).await } else { work.await }
    }

    /// As [`Self::step`], with a moment more once the deadline has passed.
    pub(crate) async fn step_to_the_end<T>(&self, stage: Stage, work: impl Future<Output = T>) -> Option<T> {
        match self.deadline.has_passed() {
            true => tokio::time::timeout(LAST_MOMENT, work).await.ok(),
            false => self.step(stage, work).await.ok(),
        }
    }

    /// A step of finding context, which is the gateway's own work.
    pub(crate) async fn find_context<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Fault> {
        let timed = || {
            let started = Instant::now();
            (work(), started.elapsed())
        };
        let (found, took) = self.step(Stage::Context, crate::off_thread(timed)).await?;
        self.context_microseconds.fetch_add(took.as_micros().max(1) as u64, Ordering::Relaxed);
        Ok(found)
    }

    /// The embedding model's name, and one vector per text.
    pub(crate) async fn embed(&self, texts: Vec<String>) -> Result<(String, Vec<Vector>), Fault> {
        let (count, request) = (texts.len(), EmbedRequest { texts, cache_scope: self.cache_scope.clone() });
        let send = |to, it| async {
            EmbeddingServiceClient::new(to).max_decoding_message_size(MAX_MESSAGE_BYTES).embed(it).await
        };
        let response = self.call(Stage::Embedding, &self.peers.embedding, request, send, |it| it.work.clone()).await?;
        Ok((response.work.unwrap_or_default().model, exactly(count, response.vectors, Stage::Embedding)?))
    }

    /// The embedding model's name, and one score per text.
    pub(crate) async fn match_tokens(
        &self,
        reference: String,
        texts: Vec<String>,
    ) -> Result<(String, Vec<f32>), Fault> {
        let (count, request) = (texts.len(), MatchTokensRequest { reference, texts });
        let send = |to, it| async { EmbeddingServiceClient::new(to).match_tokens(it).await };
        let response = self.call(Stage::Embedding, &self.peers.embedding, request, send, |it| it.work.clone()).await?;
        Ok((response.work.unwrap_or_default().model, exactly(count, response.scores, Stage::Embedding)?))
    }

    /// Makes one call to the search service.
    pub(crate) async fn search<M: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        message: M,
        send: impl Fn(SearchServiceClient<Channel>, Request<M>) -> F,
    ) -> Result<T, Fault> {
        let send = |to, it| send(SearchServiceClient::new(to).max_decoding_message_size(MAX_MESSAGE_BYTES), it);
        self.call(Stage::Search, &self.peers.search, message, send, |_| None).await
    }

    pub(crate) async fn store<T>(&self, query: impl Future<Output = Result<T, store::Error>>) -> Result<T, Fault> {
        self.step(Stage::Store, query)
            .await?
            .map_err(|error| self.noted(Fault::new(Stage::Store, FaultKind::Other, error)))
    }

    fn noted(&self, fault: Fault) -> Fault {
        let mut outages = self.outages.lock().unwrap_or_else(PoisonError::into_inner);
        if fault.kind != FaultKind::BadAnswer && !outages.contains(&fault.problem) {
            outages.push(fault.problem.clone());
        }
        fault
    }

    /// Whether a later try might be spared this problem.
    pub(crate) fn was_outage(&self, problem: &Problem) -> bool {
        self.outages.lock().unwrap_or_else(PoisonError::into_inner).contains(problem)
    }

    /// The model's window, and each prompt's size.
    ///
    /// If the service cannot say, they are estimated. The calls that follow then report what is wrong with it.
    pub(crate) async fn count_tokens(&self, prompts: &[Prompt]) -> (u32, Vec<u32>) {
        let request = CountTokensRequest { prompts: prompts.iter().cloned().map(as_request).collect() };
        let attempt = |to| async { GenerationServiceClient::new(to).count_tokens(self.request(request.clone())).await };
        let answer = self.step(Stage::Budget, self.peers.generation.call(attempt)).await;
        match answer.ok().and_then(Result::ok).map(Response::into_inner).filter(|it| it.tokens.len() == prompts.len()) {
            Some(counted) => {
                self.generator.get_or_init(|| (counted.work.unwrap_or_default(), counted.caveat));
                (counted.window, counted.tokens)
            }
            None => {
                (ASSUMED_WINDOW, prompts.iter().map(|it| estimate_tokens(&it.instructions, &it.input) as u32).collect())
            }
        }
    }

    /// The model that would answer for this stage, if its service has said.
    pub(crate) async fn model(&self, stage: Stage) -> Option<&Work> {
        if stage == Stage::Generation {
            return self.generator.get().map(|(work, _)| work);
        }
        let attempt =
            |to| async { RefinementServiceClient::new(to).revise(self.request(ReviseRequest::default())).await };
        let ask = async || self.deadline.bound(self.peers.refinement.call(attempt)).await.ok()?.ok()?.into_inner().work;
        self.refiner.get_or_init(ask).await.as_ref()
    }

    /// Counts a call that the cache has saved.
    pub(crate) fn count_cached(&self, stage: Stage, model: &Work) {
        let mut tallies = self.tallies();
        let tally = tallies.entry(stage).or_default();
        tally.usage.cached_calls += 1;
        tally.usage.model.clone_from(&model.model);
        if let Some((_, caveat)) = self.generator.get().filter(|_| stage == Stage::Generation) {
            tally.caveat.clone_from(caveat);
        }
    }

    pub(crate) async fn generate(&self, prompt: Prompt) -> Result<Written, Fault> {
        let request = GenerateRequest { cache_scope: self.cache_scope.clone(), ..as_request(prompt) };
        let send = |to, it| async { GenerationServiceClient::new(to).generate(it).await };
        let response =
            self.call(Stage::Generation, &self.peers.generation, request, send, |it| it.work.clone()).await?;
        self.tallies().entry(Stage::Generation).or_default().caveat = response.caveat;
        Ok(Written { text: response.text, model_key: response.work.unwrap_or_default().model_key })
    }

    pub(crate) async fn revise(&self, path: String, code: String, comment: String) -> Result<Written, Fault> {
        let request = ReviseRequest { path, code, comments: vec![comment], cache_scope: self.cache_scope.clone() };
        let send = |to, it| async { RefinementServiceClient::new(to).revise(it).await };
        let response =
            self.call(Stage::Refinement, &self.peers.refinement, request, send, |it| it.work.clone()).await?;
        match exactly(1, response.revisions, Stage::Refinement)?.remove(0).outcome {
            Some(Outcome::Code(text)) => Ok(Written { text, model_key: response.work.unwrap_or_default().model_key }),
            Some(Outcome::Error(cause)) => Err(Fault::new(Stage::Refinement, FaultKind::BadAnswer, cause)),
            None => Err(Fault::new(Stage::Refinement, FaultKind::Other, "the service sent an empty revision")),
        }
    }

    /// What a stage has used, if it was called.
    pub(crate) fn usage(&self, stage: Stage) -> Option<StageUsage> {
        self.tallies().get(&stage).map(|tally| tally.usage.clone())
    }

    /// Writes what the calls used, and what their models ask a reader to know.
    pub(crate) fn account(&self, review: &mut Review) {
        if let spent @ 1.. = self.context_microseconds.load(Ordering::Relaxed) {
            review.timings.insert("context_ms".to_owned(), milliseconds(Duration::from_micros(spent)));
        }
        for (stage, tally) in std::mem::take(&mut *self.tallies()) {
            review.usage.insert(stage.name().to_owned(), tally.usage);
            review.timings.insert(format!("{}_ms", stage.name()), tally.work_ms);
            review.notes.extend(Some(tally.caveat).filter(|caveat| !caveat.is_empty()));
        }
    }

    fn request<T>(&self, message: T) -> Request<T> {
        let request = grpc::with_headers(grpc::with_timeout(message, self.deadline.for_peer()), traces::headers());
        grpc::bearer::attach(request, self.peers.token.as_ref())
    }

    fn tallies(&self) -> MutexGuard<'_, BTreeMap<Stage, Tally>> {
        self.tallies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `work` finds the cost in a response. A call that reports none is charged the time that it took.
    async fn call<M: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        stage: Stage,
        replicas: &Replicas,
        message: M,
        send: impl Fn(Channel, Request<M>) -> F,
        work: fn(&T) -> Option<Work>,
    ) -> Result<T, Fault> {
        if let Some(fault) = self.tallies().entry(stage).or_default().given_up.clone() {
            return Err(fault);
        }
        let started = Instant::now();
        let count_loss = |status: &Status| {
            METRICS.lost_calls.with_label_values(&[stage.name()]).inc_by(status.source().is_some().into());
        };
        let attempt = |to| send(to, self.request(message.clone())).inspect_err(count_loss);
        let result = self.step(stage, replicas.call(attempt)).await;
        METRICS.replicas.with_label_values(&[stage.name()]).set(replicas.count() as i64);
        let mut tallies = self.tallies();
        let tally = tallies.entry(stage).or_default();
        let response = result.as_ref().ok().and_then(|answer| answer.as_ref().ok());
        tally.add(response.and_then(|it| work(it.get_ref())).unwrap_or_default(), milliseconds(started.elapsed()));

        let result = result?.map(Response::into_inner);
        let is_outage = result.as_ref().is_err_and(|status| status.code() == Code::Unavailable);
        tally.outages = if is_outage { tally.outages + 1 } else { 0 };
        result.map_err(|status| {
            // The message may quote a model server, which may quote code.
            tracing::warn!(stage = stage.name(), code = ?status.code(), "a call failed");
            let kind = match status.code() {
                Code::Aborted => FaultKind::BadAnswer,
                Code::FailedPrecondition => FaultKind::Unsupported,
                _ => FaultKind::Other,
            };
            let peer = format!("the {} service at {}", stage.name(), replicas.location());
            let fault = Fault::new(stage, kind, grpc::explain(&status, &peer));
            if tally.outages >= MAX_OUTAGES {
                tally.given_up = Some(fault.clone());
            }
            self.noted(fault)
        })
    }
}

impl Tally {
    fn add(&mut self, work: Work, took_ms: u32) {
        self.work_ms = self.work_ms.saturating_add(if work.compute_ms > 0 { work.compute_ms } else { took_ms });
        self.usage.calls += 1;
        self.usage.input_tokens = self.usage.input_tokens.saturating_add(work.input_tokens);
        self.usage.output_tokens = self.usage.output_tokens.saturating_add(work.output_tokens);
        if !work.model.is_empty() {
            self.usage.model = work.model;
        }
    }
}

fn as_request(Prompt { instructions, input, json_schema, max_tokens, .. }: Prompt) -> GenerateRequest {
    GenerateRequest { instructions, input, json_schema, max_tokens, cache_scope: String::new() }
}

fn exactly<T>(count: usize, results: Vec<T>, stage: Stage) -> Result<Vec<T>, Fault> {
    let wrong = format!("the service sent {} results for {count} inputs", results.len());
    if results.len() == count { Ok(results) } else { Err(Fault::new(stage, FaultKind::Other, wrong)) }
}
