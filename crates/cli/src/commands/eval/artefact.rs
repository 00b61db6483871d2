//! The file in which an evaluation keeps every case, and from which it resumes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use futures::StreamExt;
use precedent_eval::Cases;
use precedent_platform::settings::Settings;
use precedent_platform::terminal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::args::EvalOptions;
use crate::exit::Failure;
use crate::{files, output};

const FORMAT: u32 = 1;
/// Saving may take this share of a run's time.
const SAVING_SHARE: u32 = 20;
/// So many rows in a row without any answer mean that a service is down.
const MAX_SILENT_ROWS: usize = 8;

pub(super) struct Artefact<C: Serialize> {
    path: PathBuf,
    /// A hash of the data and of the settings that results depend on.
    setup: String,
    pub(super) configurations: BTreeMap<String, Cases<C>>,
    /// When it is worth saving again.
    due: Instant,
    is_saved: bool,
}

/// One row in one configuration.
pub(super) struct Trial<C> {
    pub(super) configuration: String,
    pub(super) number: usize,
    pub(super) case: C,
    /// Those that answered, by stage.
    pub(super) models: BTreeMap<String, String>,
    pub(super) has_failed: bool,
}

#[derive(Deserialize)]
struct Stored {
    artefact_version: u32,
    setup: String,
    configurations: Value,
}

impl<C: Serialize> Artefact<C> {
    /// `variant` is whatever else the results depend on.
    pub(super) fn open(
        task: &str,
        data: &[u8],
        options: &EvalOptions,
        variant: &str,
        settings: &Settings,
    ) -> Result<Self, Failure>
    where
        C: DeserializeOwned,
    {
        let Settings { profile, server, review, context, history, embedding, generation, refinement, .. } = settings;
        let review = (
            review.max_findings,
            review.max_hunk_findings,
            review.max_tokens,
            review.prompt,
            review.two_passes,
            review.strict_pruning,
        );
        let setup = json!([
            task,
            hex::encode(Sha256::digest(data)),
            env!("CARGO_PKG_VERSION"),
            profile,
            server,
            review,
            context,
            history
        ]);
        // In this form they show no key.
        let models = format!("{embedding:?} {generation:?} {refinement:?} {:?} {variant}", options.repo);
        let setup = hex::encode(&Sha256::digest(format!("{setup} {models}"))[..8]);
        let path = match &options.artefact {
            Some(path) => path.clone(),
            None => settings.data_dir().map_err(Failure::usage)?.join(format!("evaluations/{task}-{setup}.json")),
        };
        let refusal = |cause: &str| Failure::usage(format!("cannot resume from {}: {cause}", path.display()));
        let configurations = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => BTreeMap::new(),
            Err(error) => return Err(refusal(&error.to_string())),
            Ok(bytes) => match serde_json::from_str::<Stored>(&precedent_text::decode(&bytes)) {
                Err(_) if bytes.is_empty() => BTreeMap::new(),
                Err(_) => {
                    return Err(refusal("it is no evaluation's artefact; choose another file with --artefact"));
                }
                Ok(stored) if stored.artefact_version > FORMAT => {
                    return Err(refusal("a newer version of Precedent wrote it"));
                }
                Ok(_) if options.restart => BTreeMap::new(),
                Ok(stored) if stored.setup != setup => {
                    return Err(refusal("it is of other data or settings; use --restart, or another --artefact"));
                }
                Ok(stored) => serde_json::from_value(stored.configurations)
                    .map_err(|_| refusal("it is damaged; use --restart"))?,
            },
        };
        Ok(Self { path, setup, configurations, due: Instant::now(), is_saved: true })
    }

    /// Records trials as they end, `concurrency` at a time, until none is left or a service seems to be down.
    pub(super) async fn fill(
        &mut self,
        trials: impl ExactSizeIterator<Item = impl Future<Output = Trial<C>>>,
        concurrency: usize,
    ) -> Result<(), Failure> {
        let bar = terminal::progress_bar(trials.len() as u64, "{spinner} Evaluating [{bar:25}] {pos}/{len}, {elapsed}");
        let (mut trials, mut silent) = (futures::stream::iter(trials).buffer_unordered(concurrency), 0);
        while silent < MAX_SILENT_ROWS
            && let Some(trial) = trials.next().await
        {
            silent = if trial.has_failed && trial.models.is_empty() { silent + 1 } else { 0 };
            self.record(trial)?;
            bar.inc(1);
        }
        bar.finish_and_clear();
        Ok(())
    }

    /// Refuses a case by other models than the earlier ones, as after a server's were changed.
    fn record(&mut self, Trial { configuration, number, case, models, .. }: Trial<C>) -> Result<(), Failure> {
        let cases = self.configurations.entry(configuration).or_default();
        for (stage, model) in models {
            let known = cases.models.entry(stage).or_insert_with(|| model.clone());
            if *known != model {
                return Err(Failure::usage(format!(
                    "the earlier rows were done by {known}, and this one by {model}; use --restart"
                )));
            }
        }
        cases.rows.insert(number, case);
        self.is_saved = false;
        if Instant::now() >= self.due { self.save(None) } else { Ok(()) }
    }

    pub(super) fn finish(mut self, report: &impl Serialize) -> Result<(), Failure> {
        self.save(Some(json!(report)))?;
        output::tell(&precedent_text::inline(&format!("Every case is in {}", self.path.display())));
        Ok(())
    }

    fn save(&mut self, report: Option<Value>) -> Result<(), Failure> {
        let started = Instant::now();
        let content = json!({"artefact_version": FORMAT, "setup": self.setup, "report": report, "configurations": self.configurations});
        self.is_saved = true;
        files::write(&self.path, format!("{content}\n").as_bytes())?;
        self.due = started + (started.elapsed() * SAVING_SHARE).min(Duration::from_mins(1));
        Ok(())
    }
}

/// An interrupted run keeps its last rows too.
impl<C: Serialize> Drop for Artefact<C> {
    fn drop(&mut self) {
        if !self.is_saved
            && let Err(failure) = self.save(None)
        {
            output::tell(&precedent_text::inline(&failure.message));
        }
    }
}
