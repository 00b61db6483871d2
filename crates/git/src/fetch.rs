//! Fetches commits by their ids into a bare repository of our own.

use std::path::PathBuf;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::command::failure;
use crate::error::Error;
use crate::repository::Repository;

/// The settings of every fetch. It goes to one address only, asks nobody for a password, and starts no other work.
const FETCH_SETTINGS: [(&str, &str); 8] = [
    ("protocol.allow", "never"),
    ("protocol.http.allow", "always"),
    ("protocol.https.allow", "always"),
    ("http.followRedirects", "false"),
    // A server gives a commit that is not at the tip of a branch only in this version of the protocol.
    ("protocol.version", "2"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // The objects stay in one file, whose growth is cheap to watch.
    ("fetch.unpackLimit", "1"),
];

/// A repository on an HTTP server.
#[derive(Clone)]
pub struct Remote {
    pub url: String,
    /// The value of the `Authorization` header. It is passed in the environment, and never written to disk.
    pub authorization: Option<String>,
    /// The PEM file with the authorities that the server's certificate may come from.
    pub ca_file: Option<PathBuf>,
}

/// The processes of one fetch, which are killed when this is dropped. Killing git alone would leave its helpers.
struct ProcessGroup(Option<Pid>);

impl Repository {
    /// Whether the repository has the commit with this id.
    pub async fn has_commit(&self, id: &str) -> bool {
        self.resolve(id, "commit").await.is_some()
    }

    /// Fetches `commits`, each with `depth` commits of history. Only one fetch may run in a repository at a time.
    pub async fn fetch(&self, remote: &Remote, commits: &[&str], depth: u32) -> Result<(), Error> {
        if let Some(id) = commits.iter().find(|id| id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            return Err(Error::UnknownCommit((*id).to_owned()));
        }
        // The references tell the server at the next fetch what it need not send.
        let refspecs: Vec<_> = commits.iter().zip(0..).map(|(id, slot)| format!("+{id}:refs/fetched/{slot}")).collect();
        let depth = format!("--depth={depth}");
        let mut args = vec!["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", &depth, "--", &remote.url];
        args.extend(refspecs.iter().map(String::as_str));

        let mut command = self.git(&args).build();
        let settings = remote.settings();
        command.env("GIT_CONFIG_COUNT", settings.len().to_string()).env("GIT_TERMINAL_PROMPT", "0");
        for (index, (key, value)) in settings.into_iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let child = command.env_remove("SSH_ASKPASS").process_group(0).spawn().map_err(Error::Process)?;
        let mut group = ProcessGroup(child.id().map(|id| Pid::from_raw(id.cast_signed())));
        let exit = child.wait_with_output().await.map_err(Error::Process)?;
        group.0 = None;
        if exit.status.success() { Ok(()) } else { Err(failure("fetch", &exit.stderr)) }
    }
}

impl Remote {
    fn settings(&self) -> Vec<(&'static str, String)> {
        let mut settings = Vec::from(FETCH_SETTINGS.map(|(key, value)| (key, value.to_owned())));
        settings.extend(self.authorization.iter().map(|value| ("http.extraHeader", format!("Authorization: {value}"))));
        settings.extend(self.ca_file.iter().map(|path| ("http.sslCAInfo", path.display().to_string())));
        settings
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            // The signal fails only if the processes have ended by themselves.
            let _ = killpg(group, Signal::SIGKILL);
        }
    }
}
