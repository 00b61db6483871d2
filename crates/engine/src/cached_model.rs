//! Model calls that are answered from the cache if the same model has been asked the same for this repository.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use precedent_analysis::Redactor;
use precedent_domain::{AnswerBatch, AnswerUse, CachedAnswer, Error, ErrorKind, Repo, Stage};
use precedent_prompt::Prompt;
use sha2::{Digest, Sha256};

use crate::engine::Engine;
use crate::metrics::Measurement;
use crate::model_client::ModelClient;
use crate::tracker::{CallTracker, Reply};

/// Larger answers are not cached. Together with `cache.max_answers`, this bounds a repository's share of the store.
const MAX_ANSWER_BYTES: usize = 64 << 10;
/// Answers are written in batches at most this often, because each write waits for the disk.
const WRITE_INTERVAL: Duration = Duration::from_millis(250);
/// The time that a write gets after the deadline. It is half of the least that a deadline leaves for storing a result.
const LATE_WRITE_TIMEOUT: Duration = Duration::from_millis(25);

/// The models of one request, behind the answer cache.
pub(crate) struct CachedModel<'a> {
    engine: &'a Engine,
    pub(crate) uncached: ModelClient<'a>,
    /// The repository whose answers are used. Without one, every call goes to its model.
    repo: Option<&'a Repo>,
    writes: Mutex<PendingWrites>,
    /// The cache's first failure, after which the request goes on without it.
    failure: OnceLock<String>,
}

struct PendingWrites {
    batch: AnswerBatch,
    last_flush: Instant,
    has_added_answers: bool,
}

/// A parsed answer of the generator.
pub(crate) struct Answer<T> {
    pub(crate) value: T,
    pub(crate) was_cached: bool,
}

impl<'a> CachedModel<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        calls: &'a CallTracker,
        repo: Option<&'a Repo>,
        redactor: Arc<Redactor>,
    ) -> Self {
        let writes = PendingWrites { batch: AnswerBatch::new(), last_flush: Instant::now(), has_added_answers: false };
        Self {
            engine,
            uncached: ModelClient::new(&*engine.ports.model, calls, redactor),
            repo: repo.filter(|_| engine.settings.cache.enabled),
            writes: Mutex::new(writes),
            failure: OnceLock::new(),
        }
    }

    /// Asks the generator, and parses its answer. An answer that cannot be parsed gets one retry.
    pub(crate) async fn generate<T, E: ToString>(
        &self,
        prompt: Prompt,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T, Error> {
        let answer = self.generate_about_lines(prompt, 0, |text, _| parse(text)).await?;
        Ok(answer.value)
    }

    /// Does the same as [`Self::generate`], for a prompt whose numbered lines start at `first_line`.
    ///
    /// A cached answer still serves after its code has moved, so `parse` also gets the number of lines that it moved.
    pub(crate) async fn generate_about_lines<T, E: ToString>(
        &self,
        prompt: Prompt,
        first_line: u32,
        parse: impl Fn(&str, i64) -> Result<T, E>,
    ) -> Result<Answer<T>, Error> {
        if let Some(cached) = self.look_up(Stage::Generation, &prompt.identity).await
            && let Ok(value) = parse(&cached.text, i64::from(first_line) - i64::from(cached.first_line))
        {
            return Ok(Answer { value, was_cached: true });
        }

        let ask = async |prompt| {
            let reply = self.uncached.generate(prompt).await?;
            match parse(&reply.value, 0) {
                Ok(value) => Ok((value, reply)),
                Err(cause) => Err(Error::at(Stage::Generation, ErrorKind::BadAnswer, cause)),
            }
        };
        let (value, reply) = match ask(prompt.clone()).await {
            Err(error) if error.kind == ErrorKind::BadAnswer => ask(prompt.clone().for_retry()).await?,
            first_try => first_try?,
        };
        self.remember(&prompt.identity, reply, first_line).await;
        Ok(Answer { value, was_cached: false })
    }

    /// Asks the refiner for `code` as it would be after `comment`.
    pub(crate) async fn revise(&self, path: &str, code: &str, comment: &str) -> Result<String, Error> {
        // This text is part of a stored key, so its form must not change.
        let identity = format!("{:?}", (path, code, comment));
        if let Some(cached) = self.look_up(Stage::Refinement, &identity).await {
            return Ok(cached.text);
        }
        let reply = self.uncached.revise(path, code, comment).await?;
        let revision = reply.value.clone();
        self.remember(&identity, reply, 0).await;
        Ok(revision)
    }

    /// Writes the last answers, and trims the cache to its limit. Returns a note if the cache could not be used.
    pub(crate) async fn close(&self) -> Option<String> {
        self.flush().await;
        let has_added_answers = self.writes.lock().has_added_answers;
        if let Some(repo) = self.usable_repo().filter(|_| has_added_answers) {
            let limit = self.engine.settings.cache.max_answers.get();
            self.use_cache(self.engine.ports.answers.trim(repo, limit)).await;
        }
        self.failure.get().map(|cause| format!("The cache was not used: {cause}."))
    }

    /// Returns the answer that the model of `stage` has given to the question with this `identity`.
    pub(crate) async fn look_up(&self, stage: Stage, identity: &str) -> Option<CachedAnswer> {
        let repo = self.usable_repo()?;
        let model = self.uncached.identity(stage).await?;
        let key = cache_key(&model.model_key, identity)?;
        let cached = self.use_cache(self.engine.ports.answers.get(repo, &key)).await?;
        self.engine.ports.metrics.record(Measurement::CacheLookup { stage, is_hit: cached.is_some() });

        let cached = cached?;
        self.uncached.count_cached_answer(stage, &model.model);
        self.writes.lock().batch.entry(key).or_insert(AnswerUse { used_at: SystemTime::now(), new_answer: None });
        Some(cached)
    }

    /// Keeps an answer for [`Self::look_up`]. `first_line` is where the numbered lines of its prompt start, if any.
    pub(crate) async fn remember(&self, identity: &str, Reply { value: text, usage }: Reply<String>, first_line: u32) {
        let is_flush_due = {
            let mut writes = self.writes.lock();
            if let Some(key) = cache_key(&usage.model_key, identity)
                && text.len() <= MAX_ANSWER_BYTES
            {
                let new_answer = Some(CachedAnswer { text, first_line });
                writes.batch.insert(key, AnswerUse { used_at: SystemTime::now(), new_answer });
                writes.has_added_answers = true;
            }
            writes.last_flush.elapsed() >= WRITE_INTERVAL
        };
        if is_flush_due {
            self.flush().await;
        }
    }

    /// Writes the pending answers, also just after the deadline, so that the next attempt has all that this one finished.
    async fn flush(&self) {
        let batch = {
            let mut writes = self.writes.lock();
            writes.last_flush = Instant::now();
            std::mem::take(&mut writes.batch)
        };
        let Some(repo) = self.usable_repo().filter(|_| !batch.is_empty()) else { return };
        let saving = self.engine.ports.answers.save(repo, batch);
        if !self.uncached.calls.deadline().has_passed() {
            self.use_cache(saving).await;
        } else if let Ok(Err(error)) = tokio::time::timeout(LATE_WRITE_TIMEOUT, saving).await {
            self.failure.get_or_init(|| error.message);
        }
    }

    fn usable_repo(&self) -> Option<&'a Repo> {
        self.repo.filter(|_| self.failure.get().is_none())
    }

    /// Runs one operation on the cache. Returns `None` if it fails or time runs out.
    async fn use_cache<T>(&self, operation: impl Future<Output = Result<T, Error>>) -> Option<T> {
        match self.uncached.calls.step(Stage::Store, operation).await.ok()? {
            Ok(value) => Some(value),
            Err(error) => {
                self.failure.get_or_init(|| error.message);
                None
            }
        }
    }
}

/// Makes the stored key of an answer. There is none if the service does not say which model it has.
fn cache_key(model_key: &str, identity: &str) -> Option<String> {
    if model_key.is_empty() {
        return None;
    }
    Some(hex::encode(Sha256::digest([model_key, identity].join("\0"))))
}
