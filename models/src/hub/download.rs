//! Downloads a hub repository's files, one at a time.
//!
//! A file appears under its name only when it is whole and, where the hub gives a SHA-256, has that checksum. A broken
//! download resumes. A lost connection, HTTP 429 or 5xx, or a wrong checksum gets three attempts. One
//! that gets further than any before it starts that count afresh.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::Retryable;
use precedent_platform::terminal;
use reqwest::header::{CONTENT_TYPE, ETAG, IF_RANGE, LOCATION, RANGE};
use reqwest::{Client, Response, StatusCode};
use sha2::{Digest, Sha256};

use super::config::Hub;
use crate::error::LoadError;

/// The delays before the second and the third attempt.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(600)];
/// The delay after HTTP 429, if the hub names none.
const RATE_LIMIT_DELAY: Duration = Duration::from_secs(30);
/// The longest delay that the hub may ask for, which is the period of its rate limits.
const MAX_RATE_LIMIT_DELAY: Duration = Duration::from_mins(5);
const MAX_REDIRECTS: usize = 5;
/// The longest wait for the next bytes. A mirror may fetch a whole file from upstream before it sends any.
const STALL_TIMEOUT: Duration = Duration::from_mins(5);
const SHA256_HEX_DIGITS: usize = 64;
const PROGRESS_TEMPLATE: &str = "{msg} [{bar:25}] {bytes}/{total_bytes}, {eta} left";

/// A client that copies files from one revision of one repository into its folder in the cache.
pub(super) struct Downloader<'a> {
    hub: &'a Hub,
    client: Client,
    repo: &'a str,
    revision: &'a str,
    folder: &'a Path,
}

/// The reason why one attempt at a file failed.
enum DownloadError {
    /// Another attempt may succeed.
    Transient(String),
    /// Another attempt may succeed after this delay.
    RateLimited(String, Duration),
    Permanent(String),
}

impl DownloadError {
    fn into_load_error(self) -> LoadError {
        let (Self::Transient(cause) | Self::RateLimited(cause, _) | Self::Permanent(cause)) = self;
        LoadError(cause)
    }
}

impl From<io::Error> for DownloadError {
    fn from(error: io::Error) -> Self {
        Self::Permanent(format!("cannot write to `models.cache_dir`: {error}"))
    }
}

/// The two files of an unfinished download.
struct PartialFile {
    /// The file with the bytes that have arrived.
    data_path: PathBuf,
    /// The file with the entity tag of the version that those bytes belong to.
    etag_path: PathBuf,
}

/// The response at the end of a file's redirects.
struct FileResponse {
    response: Response,
    /// The file's checksum in hexadecimal, if the hub gave one on the way.
    sha256: Option<String>,
}

impl<'a> Downloader<'a> {
    pub(super) fn new(hub: &'a Hub, repo: &'a str, revision: &'a str, folder: &'a Path) -> Result<Self, LoadError> {
        if hub.offline {
            return Err(LoadError(format!("it is not in {}, and `models.offline` is set", hub.cache_dir.display())));
        }
        Ok(Self { hub, client: precedent_http::client(&hub.url, &hub.tls)?, repo, revision, folder })
    }

    /// Downloads a file that the repository must have.
    pub(super) async fn download(&self, name: &str) -> Result<(), LoadError> {
        self.download_first_of(&[name]).await.map(drop)
    }

    /// Downloads the first of these files that the repository has, and returns its name.
    pub(super) async fn download_first_of<'n>(&self, names: &[&'n str]) -> Result<&'n str, LoadError> {
        for name in names {
            if self.download_if_present(name).await? {
                return Ok(name);
            }
        }
        Err(LoadError(format!("{} has no {} for it", self.hub.url, names.join(" or "))))
    }

    /// Downloads a file if the repository has it, and returns whether it has.
    pub(super) async fn download_if_present(&self, name: &str) -> Result<bool, LoadError> {
        let partial = PartialFile::for_path(&self.folder.join(name));
        let arrived_bytes = || partial.resume_point().map_or(0, |(length, _)| length);
        let mut most_bytes = arrived_bytes();
        let mut delays = RETRY_DELAYS.into_iter();
        let delay_after = |error: &DownloadError, _| {
            if arrived_bytes() > most_bytes {
                most_bytes = arrived_bytes();
                delays = RETRY_DELAYS.into_iter();
            }
            match error {
                DownloadError::Transient(_) => delays.next(),
                DownloadError::RateLimited(_, asked) => delays.next().map(|delay| delay.max(*asked)),
                DownloadError::Permanent(_) => None,
            }
        };
        let attempt = || self.try_download(name);
        attempt.retry(std::iter::empty()).adjust(delay_after).await.map_err(DownloadError::into_load_error)
    }

    /// Checks that the hub would send this file. Nothing is written.
    pub(super) async fn probe(&self, name: &str) -> Result<(), LoadError> {
        let partial = PartialFile::for_path(&self.folder.join(name));
        let status = self.request(name, &partial).await.map_err(DownloadError::into_load_error)?.response.status();
        if !status.is_success() {
            return Err(LoadError(self.describe_status(status, name)));
        }
        Ok(())
    }

    fn describe_status(&self, status: StatusCode, name: &str) -> String {
        format!("{} answered HTTP {status} for {name}", self.hub.url)
    }

    /// Makes one attempt at a file, and returns whether the repository has it.
    async fn try_download(&self, name: &str) -> Result<bool, DownloadError> {
        let path = self.folder.join(name);
        if path.exists() {
            return Ok(true);
        }
        let partial = PartialFile::for_path(&path);
        let FileResponse { mut response, sha256 } = self.request(name, &partial).await?;
        let status = response.status();
        match status {
            StatusCode::OK | StatusCode::PARTIAL_CONTENT => {}
            StatusCode::NOT_FOUND => return Ok(false),
            StatusCode::RANGE_NOT_SATISFIABLE => return Err(partial.discard(self.describe_status(status, name))),
            StatusCode::TOO_MANY_REQUESTS => {
                let delay = precedent_http::retry_after(response.headers()).unwrap_or(RATE_LIMIT_DELAY);
                return Err(DownloadError::RateLimited(
                    self.describe_status(status, name),
                    delay.min(MAX_RATE_LIMIT_DELAY),
                ));
            }
            _ if status.is_server_error() => {
                return Err(DownloadError::Transient(self.describe_status(status, name)));
            }
            _ => return Err(DownloadError::Permanent(self.describe_status(status, name))),
        }
        if header(&response, CONTENT_TYPE.as_str()).is_some_and(|kind| kind.starts_with("text/html")) {
            return Err(DownloadError::Permanent(format!("{} answered with a web page for {name}", self.hub.url)));
        }

        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        let mut file = partial.open_for(&response)?;
        let resumed_bytes = file.metadata()?.len();
        let total_bytes = resumed_bytes + response.content_length().unwrap_or(0);
        let bar = terminal::progress_bar(total_bytes, PROGRESS_TEMPLATE);
        let bar = bar.with_message(name.to_owned()).with_position(resumed_bytes);
        terminal::log_progress(&bar, move |bar| {
            format!("Fetching {}: {} of {} MB", bar.message(), bar.position() / 1_000_000, total_bytes / 1_000_000)
        });
        while let Some(chunk) = self.with_stall_timeout(response.chunk()).await? {
            file.write_all(&chunk)?;
            bar.inc(chunk.len() as u64);
        }
        if !partial.sync_and_verify(file, sha256).await? {
            return Err(partial.discard(format!("{name} does not have the checksum that the hub gives for it")));
        }
        fs::rename(&partial.data_path, &path)?;
        fs::remove_file(&partial.etag_path)?;
        Ok(true)
    }

    /// Requests a file, or the rest of a partial one.
    ///
    /// Redirects are followed by hand, because the checksum comes with the first, and the token must not leave the hub.
    async fn request(&self, name: &str, partial: &PartialFile) -> Result<FileResponse, DownloadError> {
        let segments = self.repo.split('/').chain(["resolve", self.revision]).chain(name.split('/'));
        let mut url = self.hub.url.join(segments);
        let hub_origin = url.origin();
        let mut sha256 = None;
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.get(url.clone());
            if let Some(token) = &self.hub.token
                && url.origin() == hub_origin
            {
                request = request.bearer_auth(token.expose());
            }
            if let Some((offset, etag)) = partial.resume_point() {
                request = request.header(RANGE, format!("bytes={offset}-")).header(IF_RANGE, etag);
            }
            let response = self.with_stall_timeout(request.send()).await?;
            sha256 = sha256.or_else(|| announced_sha256(&response));
            match header(&response, LOCATION.as_str()).and_then(|location| url.join(location).ok()) {
                Some(next) if response.status().is_redirection() => url = next,
                _ => return Ok(FileResponse { response, sha256 }),
            }
        }
        Err(DownloadError::Permanent(format!("{} redirects {name} in circles", self.hub.url)))
    }

    async fn with_stall_timeout<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, DownloadError> {
        let cause = match tokio::time::timeout(STALL_TIMEOUT, step).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => precedent_http::explain(error, "`models.hub_url`"),
            Err(_) => "it sent nothing for five minutes".to_owned(),
        };
        Err(DownloadError::Transient(format!("the connection to {} failed: {cause}", self.hub.url)))
    }
}

impl PartialFile {
    fn for_path(path: &Path) -> Self {
        Self { data_path: path.with_added_extension("part"), etag_path: path.with_added_extension("etag") }
    }

    /// Returns the number of bytes that have arrived and their entity tag, if the download can be resumed.
    fn resume_point(&self) -> Option<(u64, String)> {
        let length = self.data_path.metadata().ok()?.len();
        let etag = fs::read_to_string(&self.etag_path).ok()?;
        (length > 0 && !etag.is_empty()).then_some((length, etag))
    }

    /// Opens the file to append the body of `response`. A response with the whole file starts it afresh.
    fn open_for(&self, response: &Response) -> io::Result<File> {
        let file = File::options().create(true).append(true).open(&self.data_path)?;
        if response.status() == StatusCode::OK {
            file.set_len(0)?;
            fs::write(&self.etag_path, header(response, ETAG.as_str()).unwrap_or_default())?;
        }
        Ok(file)
    }

    /// Flushes the file to disk, and returns whether it has the expected checksum, if there is one.
    async fn sync_and_verify(&self, file: File, expected_sha256: Option<String>) -> io::Result<bool> {
        let path = self.data_path.clone();
        let verify = move || {
            file.sync_all()?;
            match expected_sha256 {
                Some(expected) => Ok(file_sha256(&path)? == expected),
                None => Ok(true),
            }
        };
        tokio::task::spawn_blocking(verify).await.map_err(io::Error::other)?
    }

    /// Deletes the bytes that have arrived, and returns the error that makes the next attempt start afresh.
    fn discard(&self, cause: String) -> DownloadError {
        match fs::remove_file(&self.data_path) {
            Ok(()) => DownloadError::Transient(cause),
            Err(error) => error.into(),
        }
    }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Returns the checksum that the hub gives for a large file. For a small file, the same header has a SHA-1, which is
/// that of git's object and not of the content.
fn announced_sha256(response: &Response) -> Option<String> {
    let etag = header(response, "x-linked-etag")?.trim_matches('"');
    (etag.len() == SHA256_HEX_DIGITS).then(|| etag.to_owned())
}

fn file_sha256(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    let mut file = BufReader::with_capacity(1 << 20, File::open(path)?);
    while let bytes @ [_, ..] = file.fill_buf()? {
        hash.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(hex::encode(hash.finalize()))
}
