//! What the steps of one attempt at a repair share: the generator, and the notes for the result.

use std::sync::Arc;

use precedent_analysis::Redactor;
use precedent_domain::{Error, ErrorKind, Repo};
use precedent_prompt::Prompt;
use precedent_repair::{RepairTask, Selection, SourceFile};

use crate::cached_model::CachedModel;
use crate::engine::Engine;
use crate::tracker::CallTracker;

/// One attempt at a repair, in progress.
pub(super) struct FixRun<'a> {
    pub(super) model: CachedModel<'a>,
    /// The generator's context window, in tokens.
    pub(super) window: u32,
    pub(super) notes: Vec<String>,
}

impl<'a> FixRun<'a> {
    pub(super) async fn start(
        engine: &'a Engine,
        calls: &'a CallTracker,
        repo: Option<&'a Repo>,
        redactor: Arc<Redactor>,
    ) -> Self {
        let model = CachedModel::new(engine, calls, repo, redactor);
        let window = model.uncached.count_tokens(&[]).await.window;
        Self { model, window, notes: Vec::new() }
    }

    /// Writes the cache, and returns the notes for the result.
    pub(super) async fn finish(mut self) -> Vec<String> {
        self.notes.extend(self.model.close().await);
        self.notes.extend(self.model.uncached.caveat());
        self.notes
    }

    /// Asks the generator which of `sources` it needs, besides those that are `selected` already.
    pub(super) async fn pick_files(
        &mut self,
        task: &RepairTask<'_>,
        selected: &Selection<'_>,
        sources: &[SourceFile],
        summaries: &[String],
    ) -> Result<Vec<usize>, Error> {
        let make_prompt = |max_bytes| task.files_prompt(selected, sources, summaries, max_bytes);
        self.ask_to_choose("files", make_prompt, |answer| RepairTask::read_files(answer, sources)).await
    }

    /// Asks the generator to choose files, elements or lines. A repair can do without, so a bad answer is only noted.
    pub(super) async fn ask_to_choose<T>(
        &mut self,
        what: &str,
        make_prompt: impl Fn(usize) -> Prompt,
        parse: impl Fn(&str) -> Result<Vec<T>, &'static str>,
    ) -> Result<Vec<T>, Error> {
        let (prompt, ()) = self.model.uncached.fit_prompt(|max_bytes| (make_prompt(max_bytes), ())).await?;
        match self.model.generate(prompt, parse).await {
            Err(error) if error.kind == ErrorKind::BadAnswer => {
                self.notes.push(format!("The model chose no {what}: {}.", error.message));
                Ok(Vec::new())
            }
            answer => answer,
        }
    }
}
