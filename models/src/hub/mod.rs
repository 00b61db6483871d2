//! Finding a model's files: in a folder, in the cache, or on the hub.

mod download;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use download::Downloader;
use precedent_platform::Check;
use precedent_platform::grpc::CHECK_TIMEOUT;
use precedent_platform::settings::{HttpUrl, Secret, Settings, Tls};
use sha2::{Digest, Sha256};

use crate::Error;
use crate::checkpoint::{Checkpoint, WEIGHT_FILES, WEIGHT_INDEX, is_gguf, is_plain_name, parts_of};
use crate::error::Cause;
use crate::worker::blocking;

/// The version of the cache's layout.
const LAYOUT: &str = "v1";
/// Written last. A model that has it never touches the network again.
const COMPLETE: &str = ".complete";

const CONFIG: &str = "config.json";
const OPTIONAL_FILES: [&str; 6] = [
    WEIGHT_INDEX,
    "tokenizer_config.json",
    "generation_config.json",
    "chat_template.jinja",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
];

#[derive(Debug, Clone)]
pub(crate) struct Hub {
    url: HttpUrl,
    token: Option<Secret>,
    tls: Tls,
    offline: bool,
    cache: PathBuf,
}

/// Where one model comes from.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub(crate) name: String,
    hub: Hub,
    origin: Origin,
}

#[derive(Debug, Clone)]
enum Origin {
    Path(PathBuf),
    Hub(Listing),
}

/// A model on the hub, and its place in the cache.
#[derive(Debug, Clone)]
struct Listing {
    repo: String,
    revision: String,
    /// A GGUF file, which is a whole model by itself.
    file: Option<String>,
    folder: PathBuf,
}

impl Hub {
    pub(crate) fn new(Settings { models: settings, tls, .. }: &Settings) -> Result<Self, Error> {
        Ok(Self {
            url: settings
                .hub_url
                .clone()
                .map_or_else(|| "https://huggingface.co".parse(), Ok)
                .map_err(Error::Settings)?,
            token: settings.hub_token.clone(),
            tls: tls.clone(),
            offline: settings.offline,
            cache: settings.cache_dir().map_err(|error| Error::Settings(error.to_string()))?.join(LAYOUT),
        })
    }

    /// A path must look like one. Otherwise a checkout under review could supply a model by naming a folder after it.
    pub(crate) fn source(self, name: &str) -> Result<Source, Error> {
        let (path, revision) = name.split_once('@').unwrap_or((name, "main"));
        let (repo, file) = match path.rsplit_once('/') {
            Some((repo, file)) if repo.contains('/') && is_gguf(Path::new(file)) => (repo, Some(file)),
            _ => (path, None),
        };
        let origin = if Path::new(name).is_absolute() || name.starts_with("./") || name.starts_with("../") {
            Origin::Path(name.into())
        } else if repo.split('/').count() == 2 && path.split('/').chain([revision]).all(is_plain_name) {
            let folder = self.cache.join(format!("{repo}@{revision}"));
            Origin::Hub(Listing { repo: repo.into(), revision: revision.into(), file: file.map(Into::into), folder })
        } else {
            return Err(Error::Settings(format!(
                "{name:?} is neither a hub name, such as Qwen/Qwen3-14B or OWNER/REPOSITORY/FILE.gguf, nor a path \
                 that starts with / or ./; for a model on a server, also set the role's `url`"
            )));
        };
        Ok(Source { name: name.to_owned(), hub: self, origin })
    }
}

impl Listing {
    /// One repository has many GGUF files, and each has its own mark.
    fn mark(&self) -> PathBuf {
        self.folder.join(format!("{}{COMPLETE}", self.file.as_deref().unwrap_or_default()))
    }

    fn downloader<'a>(&'a self, hub: &'a Hub) -> Result<Downloader<'a>, Cause> {
        Downloader::new(hub, &self.repo, &self.revision, &self.folder)
    }
}

impl Source {
    pub(crate) fn is_downloaded(&self) -> bool {
        matches!(&self.origin, Origin::Hub(listing) if listing.mark().exists())
    }

    /// Whether its files need no download.
    pub(crate) fn is_at_hand(&self) -> bool {
        matches!(self.origin, Origin::Path(_)) || self.is_downloaded()
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint(match &self.origin {
            Origin::Hub(Listing { folder, file: Some(file), .. }) => folder.join(file),
            Origin::Hub(Listing { folder: path, .. }) | Origin::Path(path) => path.clone(),
        })
    }

    /// The model's files, downloaded first if need be.
    pub(crate) async fn fetch(&self) -> Result<Checkpoint, Error> {
        if let Origin::Hub(listing) = &self.origin
            && !self.is_downloaded()
        {
            self.download(listing).await.map_err(|Cause(cause)| Error::Download { model: self.name.clone(), cause })?;
        }
        Ok(self.checkpoint())
    }

    /// Fetches the model, and reads something from it off the async threads.
    pub(crate) async fn read<T: Send + 'static>(
        self,
        read: impl FnOnce(&Checkpoint) -> Result<T, Cause> + Send + 'static,
    ) -> Result<T, Error> {
        let checkpoint = self.fetch().await?;
        blocking(move || read(&checkpoint).map_err(|cause| cause.loading(&self.name))).await
    }

    /// Says whether the model is `loaded` or, before that, whether its files are there and pass `inspect`, or can be had.
    pub(crate) async fn check(
        &self,
        loaded: Option<Result<(), Error>>,
        inspect: fn(&Checkpoint) -> Result<(), Cause>,
    ) -> Check {
        let name = &self.name;
        if let Some(loaded) = loaded {
            return Check::of("model", loaded.map(|()| format!("{name} is loaded")));
        }
        if let Origin::Hub(listing) = &self.origin
            && !self.is_downloaded()
        {
            return match self.probe(listing).await {
                Ok(()) => Check::warning("model", format!("{name} is not downloaded yet; run `precedent models pull`")),
                Err(Cause(cause)) => Check::failed("model", Error::Download { model: name.clone(), cause }),
            };
        }
        let inspect = move |it: &Checkpoint| inspect(it).and_then(|()| it.tensors()).and_then(|_| it.tokenizer());
        let found = self.clone().read(inspect).await;
        let place = match &self.origin {
            Origin::Hub(_) => format!("is in {}", self.checkpoint().0.display()),
            Origin::Path(_) => "can be read".to_owned(),
        };
        Check::of("model", found.map(|_| format!("{name} {place}")))
    }

    async fn probe(&self, listing: &Listing) -> Result<(), Cause> {
        let (downloader, file) = (listing.downloader(&self.hub)?, listing.file.as_deref().unwrap_or(CONFIG));
        let late = |_| Cause(format!("{} did not answer", self.hub.url));
        tokio::time::timeout(CHECK_TIMEOUT, downloader.probe(file)).await.map_err(late)?
    }

    /// The cache folder for what is computed from the weights. A local model gets a new one when its weights change.
    pub(crate) fn derived_dir(&self) -> Result<PathBuf, Cause> {
        if let Origin::Hub(listing) = &self.origin {
            return Ok(listing.folder.clone());
        }
        let mut identity = Sha256::new();
        for path in self.checkpoint().weight_files()? {
            let metadata = path.metadata().map_err(Cause::at(&path))?;
            identity.update(format!("{:?} {} {:?}", path.canonicalize()?, metadata.len(), metadata.modified()?));
        }
        Ok(self.hub.cache.join(format!("folder-{}", hex::encode(&identity.finalize()[..8]))))
    }

    async fn download(&self, listing: &Listing) -> Result<(), Cause> {
        let downloader = listing.downloader(&self.hub)?;
        let _lock = lock(&listing.folder).await?;
        if self.is_downloaded() {
            return Ok(());
        }
        let weights = match &listing.file {
            Some(file) => Some(parts_of(file).into_iter().collect()),
            None => {
                download_small_files(&downloader).await?;
                self.checkpoint().shards()?
            }
        };
        tracing::info!("Downloading {} from {}", self.name, self.hub.url);
        for name in weights.iter().flatten() {
            downloader.require(name).await?;
        }
        if weights.is_none() {
            downloader.require_one(&WEIGHT_FILES).await?;
        }
        fs::write(listing.mark(), "").map_err(Cause::at(&listing.folder))
    }
}

async fn download_small_files(downloader: &Downloader<'_>) -> Result<(), Cause> {
    downloader.require(CONFIG).await?;
    if downloader.require_one(&["tokenizer.json", "vocab.json"]).await? == "vocab.json" {
        downloader.require("merges.txt").await?;
        downloader.get("added_tokens.json").await?;
    }
    for name in OPTIONAL_FILES {
        downloader.get(name).await?;
    }
    Ok(())
}

/// Keeps other processes from filling `folder` at the same time, until the file is dropped.
pub(crate) async fn lock(folder: &Path) -> Result<File, Cause> {
    let file =
        fs::create_dir_all(folder).and_then(|()| File::create(folder.join(".lock"))).map_err(Cause::at(folder))?;
    for attempt in 0_u64.. {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::Error(error)) => return Err(Cause::at(folder)(error)),
            Err(TryLockError::WouldBlock) if attempt == 10 => {
                tracing::info!("Waiting for another process to fill {}", folder.display())
            }
            Err(TryLockError::WouldBlock) => {}
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    Ok(file)
}

#[cfg(test)]
mod tests;
