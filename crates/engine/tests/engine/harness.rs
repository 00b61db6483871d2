//! An engine on fake ports, and small changes to review with it.

use std::sync::Arc;
use std::time::Duration;

use precedent_analysis::FileVersions;
use precedent_domain::Review;
use precedent_engine::{Change, Deadline, Engine, OnEvent, Ports, RequestContext, ReviewOptions};
use precedent_prompt::Prompt;
use precedent_settings::Sources;

use crate::fakes::{BAD_CODE, FakeCache, FakeHistory, FakeModel, StepLog, is_about_causes, is_summary};

/// The ways in which a test departs from the defaults.
#[derive(Default)]
pub(crate) struct Setup {
    pub(crate) settings: Vec<(&'static str, &'static str)>,
    pub(crate) model: FakeModel,
    pub(crate) history: FakeHistory,
    pub(crate) cache: FakeCache,
}

pub(crate) struct Harness {
    pub(crate) engine: Engine,
    pub(crate) model: Arc<FakeModel>,
    pub(crate) steps: Arc<StepLog>,
}

impl Setup {
    pub(crate) fn start(self) -> Harness {
        let flags = self.settings.into_iter().map(|(key, value)| (key, value.to_owned())).collect();
        let settings = Sources { flags, ..Sources::default() }.load().unwrap();
        let model = Arc::new(self.model);
        let steps = Arc::new(StepLog::default());
        let ports = Ports {
            model: model.clone(),
            precedents: Arc::new(self.history),
            answers: Arc::new(self.cache),
            metrics: steps.clone(),
        };
        Harness { engine: Engine::new(&settings, ports), model, steps }
    }
}

impl Harness {
    pub(crate) fn with_model(model: FakeModel) -> Self {
        Setup { model, ..Setup::default() }.start()
    }

    /// Reviews a change to the repository `app`.
    pub(crate) async fn review(&self, change: Change) -> Review {
        self.review_with(&context("app"), change, ReviewOptions::default(), &|_| {}).await
    }

    pub(crate) async fn review_with(
        &self,
        context: &RequestContext,
        change: Change,
        options: ReviewOptions,
        on_event: OnEvent<'_>,
    ) -> Review {
        let change = self.engine.analyse(change, options, &|| false).unwrap();
        self.engine.review(context, change, on_event).await
    }

    /// Returns the prompts about hunks that the generator has been sent since the last call of this.
    pub(crate) fn take_hunk_prompts(&self) -> Vec<Prompt> {
        let prompts = std::mem::take(&mut *self.model.prompts.lock());
        prompts.into_iter().filter(|prompt| !is_summary(prompt) && !is_about_causes(prompt)).collect()
    }
}

/// Makes the context of a request for `repo`, or for no repository if that is empty.
pub(crate) fn context(repo: &str) -> RequestContext {
    RequestContext {
        repo: repo.parse().ok(),
        caller: "ci".into(),
        deadline: Deadline::from_now(Duration::from_mins(10)),
    }
}

pub(crate) fn bare_diff(diff: String) -> Change {
    Change { diff: diff.into_bytes(), ..Change::default() }
}

/// Makes the diff of a file to which `code` is added as line `line`.
pub(crate) fn adding(path: &str, line: u32, code: &str) -> String {
    let start = line - 1;
    format!(
        "--- a/{path}\n+++ b/{path}\n@@ -{start},2 +{start},3 @@\n \tname = clean(name)\n+\t{code}\n \treturn data\n"
    )
}

/// Makes the diff of these files, each with [`BAD_CODE`] on line 5.
pub(crate) fn bad_files(paths: &[&str]) -> Change {
    bare_diff(paths.iter().map(|path| adding(path, 5, BAD_CODE)).collect())
}

/// Returns the text of a Go file that has [`BAD_CODE`] on line 5.
pub(crate) fn bad_file_text() -> String {
    format!("package app\n\nfunc load(name string) []byte {{\n\tname = clean(name)\n\t{BAD_CODE}\n\treturn data\n}}\n")
}

/// Makes the change that a checkout would send for `load.go`: the diff, and the whole file.
pub(crate) fn bad_change_from_checkout() -> Change {
    let versions = FileVersions { base: None, head: Some(bad_file_text().into_bytes()) };
    Change { files: [("load.go".to_owned(), versions)].into(), head: "abc".into(), ..bad_files(&["load.go"]) }
}

pub(crate) fn file_reasons(review: &Review) -> Vec<Option<&str>> {
    review.files.iter().map(|file| file.reason.as_deref()).collect()
}

#[track_caller]
pub(crate) fn assert_has_note(review: &Review, words: &str) {
    assert!(review.notes.iter().any(|note| note.contains(words)), "no note has {words:?}: {:?}", review.notes);
}
