//! Finding a model's files: in a folder, in the cache, or on the hub.

mod download;
mod folder;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use download::Downloader;
pub(crate) use folder::Folder;
use precedent_platform::Check;
use precedent_platform::grpc::CHECK_TIMEOUT;
use precedent_platform::settings::{HttpUrl, Secret, Settings, Tls};
use sha2::{Digest, Sha256};

use crate::Error;
use crate::error::Cause;

/// The version of the cache's layout.
const LAYOUT: &str = "v1";
/// Written last. A model that has it never touches the network again.
const COMPLETE: &str = ".complete";

const REQUIRED_FILES: [&str; 2] = ["config.json", "tokenizer.json"];
const OPTIONAL_FILES: [&str; 6] = [
    folder::WEIGHT_INDEX,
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
    Folder(PathBuf),
    Hub { repo: String, revision: String },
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

    /// A folder must look like one. Otherwise a checkout under review could supply a model by naming a folder after it.
    pub(crate) fn source(self, name: &str) -> Result<Source, Error> {
        let (repo, revision) = name.split_once('@').unwrap_or((name, "main"));
        let origin = if Path::new(name).is_absolute() || name.starts_with("./") || name.starts_with("../") {
            Origin::Folder(name.into())
        } else if repo.split('/').count() == 2 && repo.split('/').chain([revision]).all(is_plain_name) {
            Origin::Hub { repo: repo.to_owned(), revision: revision.to_owned() }
        } else {
            return Err(Error::Settings(format!(
                "{name:?} is neither a hub name, such as Qwen/Qwen3-14B, nor a folder that starts with / or ./; \
                 for a model on a server, also set the role's `url`"
            )));
        };
        Ok(Source { name: name.to_owned(), hub: self, origin })
    }
}

impl Source {
    pub(crate) fn is_downloaded(&self) -> bool {
        matches!(&self.origin, Origin::Hub { repo, revision } if self.download_dir(repo, revision).join(COMPLETE).exists())
    }

    /// The model's files, downloaded first if need be.
    pub(crate) async fn fetch(&self) -> Result<Folder, Error> {
        let (repo, revision) = match &self.origin {
            Origin::Folder(path) => return Ok(Folder(path.clone())),
            Origin::Hub { repo, revision } => (repo, revision),
        };
        let folder = Folder(self.download_dir(repo, revision));
        if !self.is_downloaded() {
            let failed = |Cause(cause)| Error::Download { model: self.name.clone(), cause };
            self.download(repo, revision, &folder).await.map_err(failed)?;
        }
        Ok(folder)
    }

    /// Says whether the model is `loaded` or, before that, whether its files are there and pass `inspect`, or can be had.
    pub(crate) async fn check(
        &self,
        loaded: Option<Result<(), Error>>,
        inspect: fn(&Folder) -> Result<(), Cause>,
    ) -> Check {
        let name = &self.name;
        if let Some(loaded) = loaded {
            return Check::of("model", loaded.map(|()| format!("{name} is loaded")));
        }
        if let Origin::Hub { repo, revision } = &self.origin
            && !self.is_downloaded()
        {
            return match self.probe(repo, revision).await {
                Ok(()) => Check::warning("model", format!("{name} is not downloaded yet; run `precedent models pull`")),
                Err(Cause(cause)) => Check::failed("model", Error::Download { model: name.clone(), cause }),
            };
        }
        let found = self.fetch().await.and_then(|folder| {
            let inspected = inspect(&folder).and_then(|()| folder.weights()).and_then(|_| folder.tokenizer());
            inspected.map(|_| format!("{name} is in {}", folder.0.display())).map_err(|cause| cause.loading(name))
        });
        Check::of("model", found)
    }

    async fn probe(&self, repo: &str, revision: &str) -> Result<(), Cause> {
        let folder = self.download_dir(repo, revision);
        let downloader = Downloader::new(&self.hub, repo, revision, &folder)?;
        let late = |_| Cause(format!("{} did not answer", self.hub.url));
        tokio::time::timeout(CHECK_TIMEOUT, downloader.probe(REQUIRED_FILES[0])).await.map_err(late)?
    }

    /// The cache folder for what is computed from the weights. A local model gets a new one when its weights change.
    pub(crate) fn derived_dir(&self, folder: &Folder) -> Result<PathBuf, Cause> {
        if matches!(self.origin, Origin::Hub { .. }) {
            return Ok(folder.0.clone());
        }
        let mut identity = Sha256::new();
        for name in folder.weight_files()? {
            let path = folder.0.join(name);
            let metadata = path.metadata().map_err(Cause::at(&path))?;
            identity.update(format!("{:?} {} {:?}", path.canonicalize()?, metadata.len(), metadata.modified()?));
        }
        Ok(self.hub.cache.join(format!("folder-{}", hex::encode(&identity.finalize()[..8]))))
    }

    fn download_dir(&self, repo: &str, revision: &str) -> PathBuf {
        self.hub.cache.join(format!("{repo}@{revision}"))
    }

    async fn download(&self, repo: &str, revision: &str, folder: &Folder) -> Result<(), Cause> {
        let downloader = Downloader::new(&self.hub, repo, revision, &folder.0)?;
        let _lock = lock(&folder.0).await?;
        if self.is_downloaded() {
            return Ok(());
        }
        downloader.require(REQUIRED_FILES[0]).await?;
        tracing::info!("Downloading {} from {}", self.name, self.hub.url);
        downloader.require(REQUIRED_FILES[1]).await?;
        for name in OPTIONAL_FILES {
            downloader.get(name).await?;
        }
        for name in folder.weight_files()? {
            downloader.require(&name).await?;
        }
        fs::write(folder.0.join(COMPLETE), "").map_err(Cause::at(&folder.0))
    }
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

/// Whether `name` is one harmless part of a path.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

#[cfg(test)]
mod tests;
