//! Downloads one file at a time. A file appears under its name only when it is whole, and a broken download resumes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use precedent_platform::terminal;
use reqwest::header::{ETAG, IF_RANGE, LOCATION, RANGE};
use reqwest::{Client, Response, StatusCode};
use sha2::{Digest, Sha256};

use super::Hub;
use crate::error::Cause;

const ATTEMPTS: u32 = 3;
const MAX_REDIRECTS: usize = 5;
/// A mirror may fetch a whole file from upstream before it sends a byte.
const STALL: Duration = Duration::from_mins(5);
const BAR: &str = "{msg} [{bar:25}] {bytes}/{total_bytes}, {eta} left";

pub(super) struct Downloader<'a> {
    hub: &'a Hub,
    client: Client,
    repo: &'a str,
    revision: &'a str,
    folder: &'a Path,
}

enum Failure {
    /// Worth another attempt.
    Passing(String),
    Final(Cause),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Final(Cause(format!("cannot write to `models.cache_dir`: {error}")))
    }
}

/// A file on its way, and the tag of the version that its bytes belong to.
struct Partial {
    bytes: PathBuf,
    tag: PathBuf,
}

impl<'a> Downloader<'a> {
    pub(super) fn new(hub: &'a Hub, repo: &'a str, revision: &'a str, folder: &'a Path) -> Result<Self, Cause> {
        if hub.offline {
            return Err(Cause(format!("it is not in {}, and `models.offline` is set", hub.cache.display())));
        }
        Ok(Self { hub, client: precedent_platform::http::client(&hub.url, &hub.tls)?, repo, revision, folder })
    }

    pub(super) async fn require(&self, name: &str) -> Result<(), Cause> {
        self.require_one(&[name]).await.map(drop)
    }

    /// Takes the first of these files that the model has.
    pub(super) async fn require_one<'n>(&self, names: &[&'n str]) -> Result<&'n str, Cause> {
        for name in names {
            if self.get(name).await? {
                return Ok(name);
            }
        }
        Err(Cause(format!("{} has no {} for it", self.hub.url, names.join(" or "))))
    }

    /// Whether the hub would send this file. Nothing is written.
    pub(super) async fn probe(&self, name: &str) -> Result<(), Cause> {
        match self.request(name, &Partial::of(&self.folder.join(name))).await.map(|(response, _)| response.status()) {
            Ok(status) if status.is_success() => Ok(()),
            Ok(status) => Err(Cause(format!("{} answered HTTP {status} for {name}", self.hub.url))),
            Err(Failure::Passing(cause) | Failure::Final(Cause(cause))) => Err(Cause(cause)),
        }
    }

    /// Says whether the model has this file.
    pub(super) async fn get(&self, name: &str) -> Result<bool, Cause> {
        let mut attempt = 1;
        loop {
            match self.attempt(name).await {
                Ok(found) => return Ok(found),
                Err(Failure::Final(cause)) => return Err(cause),
                Err(Failure::Passing(cause)) if attempt == ATTEMPTS => return Err(Cause(cause)),
                Err(Failure::Passing(_)) => tokio::time::sleep(Duration::from_millis(300) * attempt).await,
            }
            attempt += 1;
        }
    }

    async fn attempt(&self, name: &str) -> Result<bool, Failure> {
        let path = self.folder.join(name);
        if path.exists() {
            return Ok(true);
        }
        let partial = Partial::of(&path);
        let (mut response, checksum) = self.request(name, &partial).await?;
        let status = response.status();
        let answered = format!("{} answered HTTP {status} for {name}", self.hub.url);
        match status {
            StatusCode::OK | StatusCode::PARTIAL_CONTENT => {}
            StatusCode::NOT_FOUND => return Ok(false),
            StatusCode::RANGE_NOT_SATISFIABLE => return Err(partial.discard(answered)),
            _ if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                return Err(Failure::Passing(answered));
            }
            _ => return Err(Failure::Final(Cause(answered))),
        }
        if header(&response, "content-type").is_some_and(|kind| kind.starts_with("text/html")) {
            return Err(Failure::Final(Cause(format!("{} answered with a web page for {name}", self.hub.url))));
        }

        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        let mut file = File::options().create(true).append(true).open(&partial.bytes)?;
        if status == StatusCode::OK {
            file.set_len(0)?;
            fs::write(&partial.tag, header(&response, ETAG.as_str()).unwrap_or_default())?;
        }
        let had = file.metadata()?.len();
        let bar = terminal::progress_bar(had + response.content_length().unwrap_or(0), BAR);
        let bar = bar.with_message(name.to_owned()).with_position(had);
        while let Some(chunk) = self.in_time(response.chunk()).await? {
            file.write_all(&chunk)?;
            bar.inc(chunk.len() as u64);
        }
        let bytes = partial.bytes.clone();
        let sealing = tokio::task::spawn_blocking(move || {
            file.sync_all()?;
            checksum.map_or(Ok(true), |expected| Ok::<_, io::Error>(sha256(&bytes)? == expected))
        });
        if !sealing.await.map_err(io::Error::other)?? {
            return Err(partial.discard(format!("{name} does not have the checksum that the hub gives for it")));
        }
        fs::rename(&partial.bytes, &path)?;
        fs::remove_file(&partial.tag)?;
        Ok(true)
    }

    /// Follows the hub's redirects by hand: the checksum comes with the first, and the token must not leave the hub.
    async fn request(&self, name: &str, partial: &Partial) -> Result<(Response, Option<String>), Failure> {
        let mut url = self.hub.url.join(self.repo.split('/').chain(["resolve", self.revision]).chain(name.split('/')));
        let (origin, mut checksum) = (url.origin(), None);
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.get(url.clone());
            if let Some(token) = self.hub.token.as_ref().filter(|_| url.origin() == origin) {
                request = request.bearer_auth(token.expose());
            }
            if let Some((length, tag)) = partial.resumable() {
                request = request.header(RANGE, format!("bytes={length}-")).header(IF_RANGE, tag);
            }
            let response = self.in_time(request.send()).await?;
            // Small files have a SHA-1 here, which is git's and not the content's.
            let linked = header(&response, "x-linked-etag").map(|tag| tag.trim_matches('"'));
            checksum = checksum.or(linked.filter(|tag| tag.len() == 64).map(str::to_owned));
            match header(&response, LOCATION.as_str()).and_then(|location| url.join(location).ok()) {
                Some(next) if response.status().is_redirection() => url = next,
                _ => return Ok((response, checksum)),
            }
        }
        Err(Failure::Final(Cause(format!("{} redirects {name} in circles", self.hub.url))))
    }

    async fn in_time<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, Failure> {
        let cause = match tokio::time::timeout(STALL, step).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => precedent_platform::http::explain(error, "`models.hub_url`"),
            Err(_) => "it sent nothing for five minutes".to_owned(),
        };
        Err(Failure::Passing(format!("the connection to {} failed: {cause}", self.hub.url)))
    }
}

impl Partial {
    fn of(path: &Path) -> Self {
        Self { bytes: path.with_added_extension("part"), tag: path.with_added_extension("etag") }
    }

    fn resumable(&self) -> Option<(u64, String)> {
        let (length, tag) = (self.bytes.metadata().ok()?.len(), fs::read_to_string(&self.tag).ok()?);
        (length > 0 && !tag.is_empty()).then_some((length, tag))
    }

    fn discard(&self, cause: String) -> Failure {
        fs::remove_file(&self.bytes).map_or_else(Failure::from, |()| Failure::Passing(cause))
    }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn sha256(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    let mut file = io::BufReader::with_capacity(1 << 20, File::open(path)?);
    while let bytes @ [_, ..] = io::BufRead::fill_buf(&mut file)? {
        hash.update(bytes);
        let length = bytes.len();
        io::BufRead::consume(&mut file, length);
    }
    Ok(hex::encode(hash.finalize()))
}
