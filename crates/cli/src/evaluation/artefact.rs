//! The file in which an evaluation keeps every case, and from which it resumes.
//!
//! An artefact belongs to one data file and one set of settings. A later run skips the rows that have a sound result,
//! and tries the rows with problems again.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use futures::StreamExt;
use precedent_domain::{Repo, Review};
use precedent_eval::ConfigurationRun;
use precedent_platform::terminal;
use precedent_settings::Settings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::exit::Failure;
use crate::{files, output};

const ARTEFACT_VERSION: u32 = 1;
/// The interval between saves, as a multiple of the time that one takes. Saving thus costs at most 5% of a run.
const SAVE_INTERVAL_FACTOR: u32 = 20;
const MAX_SAVE_INTERVAL: Duration = Duration::from_mins(1);
/// The number of consecutive rows without an answer from any model after which a service is taken to be down.
const MAX_UNANSWERED_ROWS: usize = 8;

/// The names of the models that answered, by stage.
pub(super) type ModelsByStage = BTreeMap<String, String>;

/// Returns the models that have had a part in `review`.
pub(super) fn models_by_stage(review: &Review) -> ModelsByStage {
    let with_model = review.usage.iter().filter(|(_, usage)| !usage.model.is_empty());
    with_model.map(|(stage, usage)| (stage.clone(), usage.model.clone())).collect()
}

/// Everything that an evaluation's results depend on.
pub(crate) struct Setup<'a> {
    /// The name of the `eval` subcommand.
    pub(crate) task: &'a str,
    /// The bytes of the data file.
    pub(crate) data: &'a [u8],
    pub(crate) repo: Option<&'a Repo>,
    /// The values of any other flags that affect the results.
    pub(crate) flags: String,
    pub(crate) settings: &'a Settings,
}

impl Setup<'_> {
    /// Returns the artefact's default path in the data folder.
    pub(crate) fn default_path(&self) -> Result<PathBuf, Failure> {
        let data_dir = self.settings.data_dir().map_err(Failure::usage)?;
        Ok(data_dir.join(format!("evaluations/{}-{}.json", self.task, self.hash())))
    }

    fn hash(&self) -> String {
        let Settings { profile, server, review, context, history, embedding, generation, refinement, .. } =
            self.settings;
        let review = (
            review.max_findings,
            review.max_hunk_findings,
            review.max_tokens,
            review.prompt,
            review.two_passes,
            review.strict_pruning,
        );
        let data_hash = hex::encode(Sha256::digest(self.data));
        let setup = json!([self.task, data_hash, env!("CARGO_PKG_VERSION"), profile, server, review, context, history]);
        // The models' settings go in by their `Debug` form, which leaves out the API keys.
        let setup = format!("{setup} {embedding:?} {generation:?} {refinement:?} {:?} {}", self.repo, self.flags);
        hex::encode(&Sha256::digest(setup)[..8])
    }
}

/// The result of one row in one configuration. `C` is the evaluation's type of case.
pub(super) struct RowResult<C> {
    pub(super) configuration: String,
    pub(super) row_number: usize,
    pub(super) case: C,
    pub(super) models: ModelsByStage,
    pub(super) has_failed: bool,
}

/// An open artefact. It is saved from time to time, and when it is dropped.
pub(crate) struct Artefact<C: Serialize> {
    path: PathBuf,
    setup_hash: String,
    /// The cases so far, by the name of their configuration.
    pub(crate) configurations: BTreeMap<String, ConfigurationRun<C>>,
    next_save: Instant,
    has_unsaved_cases: bool,
}

/// The fields of the file that a run needs in order to resume.
#[derive(Deserialize)]
struct StoredArtefact {
    artefact_version: u32,
    setup: String,
    configurations: Value,
}

impl<C: Serialize + DeserializeOwned> Artefact<C> {
    /// Opens the artefact at `path`, which need not exist yet. `restart` discards its cases.
    pub(crate) fn open(path: PathBuf, setup: &Setup, restart: bool) -> Result<Self, Failure> {
        let setup_hash = setup.hash();
        let configurations = read_cases(&path, &setup_hash, restart)
            .map_err(|cause| Failure::usage(format!("cannot resume from {}: {cause}", path.display())))?;
        Ok(Self { path, setup_hash, configurations, next_save: Instant::now(), has_unsaved_cases: false })
    }
}

impl<C: Serialize> Artefact<C> {
    /// Returns a configuration's cases, which are empty if it is new.
    pub(super) fn cases(&mut self, configuration: String) -> &mut ConfigurationRun<C> {
        self.configurations.entry(configuration).or_default()
    }

    /// Runs `rows`, `concurrency` at a time, and records each result. Stops early if a service seems to be down.
    pub(super) async fn run_and_record(
        &mut self,
        rows: impl ExactSizeIterator<Item = impl Future<Output = RowResult<C>>>,
        concurrency: usize,
    ) -> Result<(), Failure> {
        let bar = terminal::progress("Evaluating", rows.len() as u64, "cases");
        let mut results = futures::stream::iter(rows).buffer_unordered(concurrency);
        let mut unanswered = 0;
        while unanswered < MAX_UNANSWERED_ROWS
            && let Some(result) = results.next().await
        {
            unanswered = if result.has_failed && result.models.is_empty() { unanswered + 1 } else { 0 };
            self.record(result)?;
            bar.inc(1);
        }
        bar.finish_and_clear();
        Ok(())
    }

    /// Saves the artefact with the run's report, and returns its path.
    pub(crate) fn finish(mut self, report: &impl Serialize) -> Result<PathBuf, Failure> {
        self.save(Some(json!(report)))?;
        Ok(self.path.clone())
    }

    /// Adds a case, unless other models answered it than the earlier ones, as they do after a server's are changed.
    fn record(&mut self, result: RowResult<C>) -> Result<(), Failure> {
        let cases = self.cases(result.configuration);
        for (stage, model) in result.models {
            let earlier = cases.models.entry(stage).or_insert_with(|| model.clone());
            if *earlier != model {
                return Err(Failure::usage(format!(
                    "the earlier rows were done by {earlier}, and this one by {model}; use --restart"
                )));
            }
        }
        cases.rows.insert(result.row_number, result.case);
        self.has_unsaved_cases = true;
        if Instant::now() >= self.next_save {
            self.save(None)?;
        }
        Ok(())
    }

    fn save(&mut self, report: Option<Value>) -> Result<(), Failure> {
        let started = Instant::now();
        let content = json!({
            "artefact_version": ARTEFACT_VERSION,
            "setup": self.setup_hash,
            "report": report,
            "configurations": self.configurations,
        });
        // The flag is cleared first, so that `drop` does not repeat a write that fails.
        self.has_unsaved_cases = false;
        files::write(&self.path, format!("{content}\n").as_bytes())?;
        self.next_save = started + (started.elapsed() * SAVE_INTERVAL_FACTOR).min(MAX_SAVE_INTERVAL);
        Ok(())
    }
}

/// Saves the last rows of a run that is interrupted.
impl<C: Serialize> Drop for Artefact<C> {
    fn drop(&mut self) {
        if self.has_unsaved_cases
            && let Err(failure) = self.save(None)
        {
            output::print_escaped_message(&failure.message);
        }
    }
}

/// Reads the cases to resume from. Any other file is refused even with `restart`, so that it is not overwritten.
fn read_cases<C: DeserializeOwned>(
    path: &Path,
    setup_hash: &str,
    restart: bool,
) -> Result<BTreeMap<String, ConfigurationRun<C>>, String> {
    let bytes = match std::fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(error.to_string()),
    };
    if bytes.is_empty() {
        return Ok(BTreeMap::new());
    }
    let stored: StoredArtefact = serde_json::from_slice(&bytes)
        .map_err(|_| "it is no evaluation's artefact; choose another file with --artefact")?;
    if stored.artefact_version > ARTEFACT_VERSION {
        return Err("a newer version of Precedent wrote it".to_owned());
    }
    if restart {
        return Ok(BTreeMap::new());
    }
    if stored.setup != setup_hash {
        return Err("it is of other data or settings; use --restart, or another --artefact".to_owned());
    }
    serde_json::from_value(stored.configurations).map_err(|_| "it is damaged; use --restart".to_owned())
}
