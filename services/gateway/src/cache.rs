//! Model calls that are answered from the store if the same model has been asked the same thing for this repository.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use precedent_forge::Repo;
use precedent_review::{Prompt, Stage};
use sha2::{Digest, Sha256};

use crate::Gateway;
use crate::calls::{Calls, Written};
use crate::deadline::{Fault, FaultKind};
use crate::metrics::METRICS;
use crate::store::{self, Answer, Answers};

/// With `cache.max_answers`, this bounds a repository's share of the store.
const MAX_ANSWER_BYTES: usize = 64 << 10;
/// Answers that come sooner than this after a write wait for the next, because each write waits for the disk.
const WRITE_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Cache<'a> {
    gateway: &'a Gateway,
    calls: &'a Calls<'a>,
    /// Without one, every call goes to its model.
    repo: Option<&'a Repo>,
    has_grown: AtomicBool,
    /// What has been answered or used since the last write, and when that was.
    unsaved: Mutex<(Answers, Instant)>,
    /// Once the store has failed, the review goes on without it.
    failure: OnceLock<String>,
}

impl<'a> Cache<'a> {
    pub(crate) fn new(gateway: &'a Gateway, calls: &'a Calls<'a>, repo: Option<&'a Repo>) -> Self {
        let repo = repo.filter(|_| gateway.settings.cache.enabled);
        let unsaved = Mutex::new((Answers::new(), Instant::now()));
        Self { gateway, calls, repo, has_grown: false.into(), unsaved, failure: OnceLock::new() }
    }

    /// What `read` makes of the answer, and whether that was a stored one. An unusable answer gets one more try.
    ///
    /// `line` is the prompt's first numbered line. `read` is told how far that has moved since the answer was written.
    pub(crate) async fn generate<T, E: ToString>(
        &self,
        prompt: Prompt,
        line: u32,
        read: impl Fn(&str, i64) -> Result<T, E>,
    ) -> Result<(T, bool), Fault> {
        let stored = self.find(Stage::Generation, &prompt.identity).await;
        if let Some(value) = stored.and_then(|it| read(&it.text, i64::from(line) - i64::from(it.line)).ok()) {
            return Ok((value, true));
        }
        let ask = async |prompt| {
            let written = self.calls.generate(prompt).await?;
            let value =
                read(&written.text, 0).map_err(|cause| Fault::new(Stage::Generation, FaultKind::BadAnswer, cause))?;
            Ok((value, written))
        };
        let (value, written) = match ask(prompt.clone()).await {
            Err(Fault { kind: FaultKind::BadAnswer, .. }) => ask(prompt.clone().insist()).await,
            result => result,
        }?;
        self.keep(&prompt.identity, written, line).await;
        Ok((value, false))
    }

    pub(crate) async fn revise(&self, path: &str, code: String, comment: String) -> Result<String, Fault> {
        let identity = format!("{:?}", (path, &code, &comment));
        if let Some(stored) = self.find(Stage::Refinement, &identity).await {
            return Ok(stored.text);
        }
        let written = self.calls.revise(path.to_owned(), code, comment).await?;
        let text = written.text.clone();
        self.keep(&identity, written, 0).await;
        Ok(text)
    }

    /// Saves the last answers, and brings the repository's back under their limit. Gives a note if the cache could not be used.
    pub(crate) async fn close(&self) -> Option<String> {
        self.save().await;
        let most = self.gateway.settings.cache.max_answers.get();
        if self.has_grown.load(Ordering::Relaxed) {
            self.with_store(|repo| self.gateway.store.trim_answers(repo, most, SystemTime::now())).await;
        }
        self.failure.get().map(|cause| format!("The cache was not used: {cause}."))
    }

    async fn find(&self, stage: Stage, identity: &str) -> Option<Answer> {
        self.repo?;
        let model = self.calls.model(stage).await?;
        let key = key(&model.model_key, identity)?;
        let found = self.with_store(|repo| self.gateway.store.answer(repo, &key)).await?;
        METRICS.cache_lookups.with_label_values(&[stage.name(), if found.is_some() { "hit" } else { "miss" }]).inc();
        let found = found?;
        self.calls.count_cached(stage, model);
        self.unsaved().0.entry(key).or_insert((SystemTime::now(), None));
        Some(found)
    }

    async fn keep(&self, identity: &str, Written { text, model_key }: Written, line: u32) {
        if let Some(key) = key(&model_key, identity).filter(|_| text.len() <= MAX_ANSWER_BYTES) {
            self.unsaved().0.insert(key, (SystemTime::now(), Some(Answer { text, line })));
            self.has_grown.store(true, Ordering::Relaxed);
        }
        if self.unsaved().1.elapsed() >= WRITE_EVERY {
            self.save().await;
        }
    }

    /// It also works just after the deadline, so that the next try has all that this one has finished.
    async fn save(&self) {
        let (answers, _) = std::mem::replace(&mut *self.unsaved(), (Answers::new(), Instant::now()));
        let Some(repo) = self.usable().filter(|_| !answers.is_empty()) else { return };
        let saving = self.gateway.store.save_answers(repo, answers);
        if let Some(Err(error)) = self.calls.step_to_the_end(Stage::Store, saving).await {
            self.failure.get_or_init(|| error.to_string());
        }
    }

    fn unsaved(&self) -> MutexGuard<'_, (Answers, Instant)> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn usable(&self) -> Option<&'a Repo> {
        self.repo.filter(|_| self.failure.get().is_none())
    }

    async fn with_store<T, F: Future<Output = Result<T, store::Error>>>(
        &self,
        query: impl FnOnce(&'a Repo) -> F,
    ) -> Option<T> {
        let answer = self.calls.step(Stage::Store, query(self.usable()?)).await.ok()?;
        answer.map_err(|error| self.failure.get_or_init(|| error.to_string())).ok()
    }
}

/// None for a service that does not say which model it has.
fn key(model_key: &str, identity: &str) -> Option<String> {
    (!model_key.is_empty()).then(|| hex::encode(Sha256::digest([model_key, identity].join("\0"))))
}
