//! Resolves a model's name to a checkpoint on disk, and downloads it first if need be.

use std::fs;
use std::path::{Path, PathBuf};

use precedent_settings::{CHECK_TIMEOUT, Check};
use sha2::{Digest, Sha256};

use super::config::Hub;
use super::download::Downloader;
use super::lock::lock_folder;
use crate::checkpoint::{Checkpoint, WEIGHT_FILES, WEIGHT_INDEX, is_gguf, is_safe_file_name, shard_names};
use crate::error::{Error, LoadError};
use crate::worker::run_blocking;

/// The end of the name of the file that marks a model as wholly downloaded.
const COMPLETE_MARKER: &str = ".complete";
const CONFIG_FILE: &str = "config.json";
/// The files that are downloaded if the repository has them.
pub(super) const OPTIONAL_FILES: [&str; 6] = [
    WEIGHT_INDEX,
    "tokenizer_config.json",
    "generation_config.json",
    "chat_template.jinja",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
];

/// The place that one built-in model's files come from.
#[derive(Debug, Clone)]
pub(crate) struct ModelSource {
    /// The model's name, as the settings or the profile give it.
    pub(crate) name: String,
    hub: Hub,
    location: ModelLocation,
    /// The error that every fetch gives, if the model could not be loaded anyway.
    refusal: Option<Error>,
}

#[derive(Debug, Clone)]
enum ModelLocation {
    Local(PathBuf),
    Hub(HubModel),
}

/// A model on the hub, and its folder in the cache.
#[derive(Debug, Clone)]
struct HubModel {
    repo: String,
    revision: String,
    /// The name of a GGUF file in the repository, if that file is the model.
    gguf_file: Option<String>,
    folder: PathBuf,
}

impl HubModel {
    /// Parses `OWNER/REPOSITORY` or `OWNER/REPOSITORY/FILE.gguf`, each with an optional `@REVISION`.
    fn parse(name: &str, cache_dir: &Path) -> Option<Self> {
        let (path, revision) = name.split_once('@').unwrap_or((name, "main"));
        let (repo, gguf_file) = match path.rsplit_once('/') {
            Some((repo, file)) if repo.contains('/') && is_gguf(Path::new(file)) => (repo, Some(file)),
            _ => (path, None),
        };
        if repo.split('/').count() != 2 || !path.split('/').chain([revision]).all(is_safe_file_name) {
            return None;
        }
        Some(Self {
            repo: repo.to_owned(),
            revision: revision.to_owned(),
            gguf_file: gguf_file.map(str::to_owned),
            folder: cache_dir.join(format!("{repo}@{revision}")),
        })
    }

    /// Returns the path of the completion marker. Each of a repository's GGUF files has its own.
    fn marker_path(&self) -> PathBuf {
        self.folder.join(format!("{}{COMPLETE_MARKER}", self.gguf_file.as_deref().unwrap_or_default()))
    }

    fn downloader<'a>(&'a self, hub: &'a Hub) -> Result<Downloader<'a>, LoadError> {
        Downloader::new(hub, &self.repo, &self.revision, &self.folder)
    }
}

impl ModelSource {
    /// Reads `name` as a local path or a hub name.
    ///
    /// A path must start with `/`, `./` or `../`. Otherwise a checkout under review could supply a model by naming a
    /// folder after it.
    pub(crate) fn resolve(hub: Hub, name: &str) -> Result<Self, Error> {
        let location = if Path::new(name).is_absolute() || name.starts_with("./") || name.starts_with("../") {
            ModelLocation::Local(name.into())
        } else if let Some(model) = HubModel::parse(name, &hub.cache_dir) {
            ModelLocation::Hub(model)
        } else {
            return Err(Error::Settings(format!(
                "{name:?} is neither a hub name, such as Qwen/Qwen3-14B or OWNER/REPOSITORY/FILE.gguf, nor a path \
                 that starts with / or ./; for a model on a server, also set the role's `url`"
            )));
        };
        Ok(Self { name: name.to_owned(), hub, location, refusal: None })
    }

    pub(crate) fn with_refusal(self, refusal: Option<Error>) -> Self {
        Self { refusal, ..self }
    }

    /// Returns whether this is a hub model that the cache has.
    pub(crate) fn is_downloaded(&self) -> bool {
        matches!(&self.location, ModelLocation::Hub(model) if model.marker_path().exists())
    }

    /// Returns whether the model is local or downloaded.
    pub(crate) fn is_on_disk(&self) -> bool {
        self.pending_download().is_none()
    }

    fn pending_download(&self) -> Option<&HubModel> {
        match &self.location {
            ModelLocation::Hub(model) if !self.is_downloaded() => Some(model),
            _ => None,
        }
    }

    fn checkpoint(&self) -> Checkpoint {
        match &self.location {
            ModelLocation::Local(path) => Checkpoint::new(path),
            ModelLocation::Hub(HubModel { folder, gguf_file: None, .. }) => Checkpoint::new(folder),
            ModelLocation::Hub(HubModel { folder, gguf_file: Some(file), .. }) => Checkpoint::new(folder.join(file)),
        }
    }

    /// Returns the model's checkpoint, and downloads it first if need be.
    pub(crate) async fn fetch(&self) -> Result<Checkpoint, Error> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        }
        if let Some(model) = self.pending_download() {
            self.download(model).await.map_err(|error| self.download_error(error))?;
        }
        Ok(self.checkpoint())
    }

    fn download_error(&self, LoadError(cause): LoadError) -> Error {
        Error::Download { model: self.name.clone(), cause }
    }

    /// Fetches the model, and calls `read` with its checkpoint off the async threads.
    pub(crate) async fn with_checkpoint<T: Send + 'static>(
        self,
        read: impl FnOnce(&Checkpoint) -> Result<T, LoadError> + Send + 'static,
    ) -> Result<T, Error> {
        let checkpoint = self.fetch().await?;
        run_blocking(move || read(&checkpoint).map_err(|error| error.for_model(&self.name))).await
    }

    /// Describes the model's state for `precedent doctor`, without downloading or loading it.
    ///
    /// If loading has ended, the check is its outcome. Otherwise the files on disk must pass `validate`, or the hub
    /// must be willing to send them.
    pub(crate) async fn check(
        &self,
        load_outcome: Option<Result<(), Error>>,
        validate: fn(&Checkpoint) -> Result<(), LoadError>,
    ) -> Check {
        let name = &self.name;
        if let Some(outcome) = load_outcome.or_else(|| self.refusal.clone().map(Err)) {
            return Check::from_result("model", outcome.map(|()| format!("{name} is loaded")));
        }
        if let Some(model) = self.pending_download() {
            return match self.probe_hub(model).await {
                Ok(()) => Check::warning("model", format!("{name} is not downloaded yet; run `precedent models pull`")),
                Err(error) => Check::failed("model", self.download_error(error)),
            };
        }
        let validate_all = move |checkpoint: &Checkpoint| {
            validate(checkpoint)?;
            checkpoint.tensors()?;
            checkpoint.tokenizer().map(drop)
        };
        let outcome = self.clone().with_checkpoint(validate_all).await;
        let message = match &self.location {
            ModelLocation::Hub(_) => format!("{name} is in {}", self.checkpoint().path.display()),
            ModelLocation::Local(_) => format!("{name} can be read"),
        };
        Check::from_result("model", outcome.map(|()| message))
    }

    async fn probe_hub(&self, model: &HubModel) -> Result<(), LoadError> {
        let downloader = model.downloader(&self.hub)?;
        let file = model.gguf_file.as_deref().unwrap_or(CONFIG_FILE);
        let timed_out = |_| LoadError(format!("{} did not answer", self.hub.url));
        tokio::time::timeout(CHECK_TIMEOUT, downloader.probe(file)).await.map_err(timed_out)?
    }

    /// Returns the cache folder for files that are computed from the weights, such as their quantised copy. A local
    /// model gets a new folder when its weights change.
    pub(crate) fn derived_files_dir(&self) -> Result<PathBuf, LoadError> {
        if let ModelLocation::Hub(model) = &self.location {
            return Ok(model.folder.clone());
        }
        let mut identity = Sha256::new();
        for path in self.checkpoint().weight_files()? {
            let metadata = path.metadata().map_err(LoadError::in_file(&path))?;
            identity.update(format!("{:?} {} {:?}", path.canonicalize()?, metadata.len(), metadata.modified()?));
        }
        Ok(self.hub.cache_dir.join(format!("folder-{}", hex::encode(&identity.finalize()[..8]))))
    }

    async fn download(&self, model: &HubModel) -> Result<(), LoadError> {
        let downloader = model.downloader(&self.hub)?;
        let _lock = lock_folder(&model.folder).await?;
        // The last holder of the lock may have downloaded the model.
        if self.is_downloaded() {
            return Ok(());
        }
        let shards = match &model.gguf_file {
            Some(file) => Some(shard_names(file).into_iter().collect()),
            None => {
                download_config_and_tokenizer(&downloader).await?;
                self.checkpoint().shards()?
            }
        };
        tracing::info!("Downloading {} from {}", self.name, self.hub.url);
        if let Some(shards) = shards {
            for name in &shards {
                downloader.download(name).await?;
            }
        } else {
            downloader.download_first_of(&WEIGHT_FILES).await?;
        }
        fs::write(model.marker_path(), "").map_err(LoadError::in_file(&model.folder))
    }
}

async fn download_config_and_tokenizer(downloader: &Downloader<'_>) -> Result<(), LoadError> {
    downloader.download(CONFIG_FILE).await?;
    if downloader.download_first_of(&["tokenizer.json", "vocab.json"]).await? == "vocab.json" {
        downloader.download("merges.txt").await?;
        downloader.download_if_present("added_tokens.json").await?;
    }
    for name in OPTIONAL_FILES {
        downloader.download_if_present(name).await?;
    }
    Ok(())
}
