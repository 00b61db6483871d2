//! Runs one git command and collects its output.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

use crate::error::{Error, MAX_OUTPUT_BYTES};

/// The capacity of a pipe, and so the most that one read can bring.
const PIPE_BYTES: usize = 64 << 10;

/// A git command that is ready to run in a folder.
pub(crate) struct GitCommand<'a> {
    folder: &'a Path,
    /// The subcommand, followed by its arguments.
    args: &'a [&'a str],
    stdin: String,
    is_isolated: bool,
}

impl<'a> GitCommand<'a> {
    pub(crate) fn new(folder: &'a Path, args: &'a [&'a str]) -> Self {
        Self { folder, args, stdin: String::new(), is_isolated: false }
    }

    /// Says whether the folder is a bare repository of our own, to which no outside setting applies.
    pub(crate) fn isolated(self, is_isolated: bool) -> Self {
        Self { is_isolated, ..self }
    }

    pub(crate) fn with_stdin(self, stdin: String) -> Self {
        Self { stdin, ..self }
    }

    /// Runs the command, and returns its standard output as text without surrounding white space.
    pub(crate) async fn text(self) -> Result<String, Error> {
        let bytes = self.bytes().await?;
        Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
    }

    /// Runs a command that prints one path, which need not be UTF-8.
    pub(crate) async fn path(self) -> Result<PathBuf, Error> {
        let mut bytes = self.bytes().await?;
        bytes.pop_if(|last| *last == b'\n');
        Ok(OsString::from_vec(bytes).into())
    }

    /// Runs the command, and returns its standard output. A command that writes too much is killed.
    pub(crate) async fn bytes(self) -> Result<Vec<u8>, Error> {
        let mut child = self.build().spawn().map_err(Error::Process)?;
        let mut stdin = child.stdin.take().expect("standard input is piped");
        let stdout = child.stdout.take().expect("standard output is piped");

        // A failed write is ignored: if git stops reading, its exit status says why.
        let input = self.stdin;
        tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });

        let wait = async { child.wait_with_output().await.map_err(Error::Process) };
        let (bytes, exit) = tokio::try_join!(biased; read_limited(stdout), wait)?;
        if !exit.status.success() {
            return Err(failure(self.args[0], &exit.stderr));
        }
        Ok(bytes)
    }

    /// Starts the command for a caller that reads its output bit by bit. Its standard error is dropped.
    pub(crate) fn start(self) -> Result<(Child, BufReader<ChildStdout>), Error> {
        let mut child = self.build().stderr(Stdio::null()).spawn().map_err(Error::Process)?;
        let stdout = child.stdout.take().expect("standard output is piped");
        Ok((child, BufReader::with_capacity(PIPE_BYTES, stdout)))
    }

    /// Returns the process to be started, with all three of its streams piped.
    pub(crate) fn build(&self) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(self.folder)
            .arg("--no-optional-locks")
            // A user's own value for either setting could make git treat source files as binary.
            .args(["-c", "core.bigFileThreshold=512m", "-c", "core.attributesFile=/dev/null"])
            // This setting can name a hook, which git runs whenever it reads the index.
            .args(["-c", "core.fsmonitor="])
            .args(self.args)
            // This variable would override the number of context lines in a diff.
            .env_remove("GIT_DIFF_OPTS")
            // These would change what a pathspec matches.
            .env_remove("GIT_LITERAL_PATHSPECS")
            .env_remove("GIT_ICASE_PATHSPECS")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        if self.is_isolated {
            isolate(&mut command);
        }
        command
    }
}

/// Keeps the settings of the user and the machine from a command, and any repository that the environment names.
fn isolate(command: &mut Command) {
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
        command.env_remove(name);
    }
    command.env("GIT_DIR", ".").env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
}

/// Returns the error of a command that has failed with this standard error.
pub(crate) fn failure(command: &str, stderr: &[u8]) -> Error {
    let stderr = precedent_text::one_line(&String::from_utf8_lossy(stderr));
    Error::Command { command: command.to_owned(), message: stderr.trim_start_matches("fatal: ").to_owned() }
}

async fn read_limited(stdout: ChildStdout) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    stdout.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes).await.map_err(Error::Process)?;
    if bytes.len() > MAX_OUTPUT_BYTES {
        return Err(Error::OutputTooLarge);
    }
    Ok(bytes)
}
