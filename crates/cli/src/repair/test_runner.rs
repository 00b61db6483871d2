//! Runs the user's test on a fresh scratch copy. The copy keeps the working tree clean, but it is not a sandbox.

use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{fs, io};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use precedent_platform::terminal;
use precedent_proto::v1::SourceFile;
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdout, Command};

use super::environment::Environment;
use super::workspace::Workspace;
use crate::exit::Failure;

/// The number of bytes that are read from a test at a time.
const READ_BUFFER_BYTES: usize = 64 << 10;
/// The time allowed for output that is still on its way when the test has ended.
const OUTPUT_DRAIN_TIMEOUT: Duration = Duration::from_millis(200);

/// A test command, and the files that it runs on.
pub(crate) struct TestRunner<'a> {
    pub(crate) workspace: &'a Workspace,
    /// The script that `sh` runs.
    pub(crate) command: &'a str,
    /// The folder in which the command runs, relative to the workspace's root.
    pub(crate) folder: &'a Path,
    pub(crate) timeout: Duration,
    pub(crate) environment: Environment<'a>,
    /// The number of bytes that are kept from the end of the output.
    pub(crate) kept_bytes: usize,
}

/// The result of one run of the test.
pub(crate) struct TestRun {
    /// The end of the test's output and its exit status, or `None` if the test passed.
    pub(crate) failure_output: Option<String>,
    /// Whether the shell could not find or execute the command.
    pub(crate) could_not_start: bool,
    pub(crate) has_timed_out: bool,
}

impl TestRunner<'_> {
    /// The end of the output that a prompt has room for.
    pub(crate) const SHOWN_BYTES: usize = 6000;

    /// Runs the test with the `edited` files, whose paths must have passed [`Workspace::check_writable`].
    pub(crate) async fn run(&self, edited: &[SourceFile]) -> Result<TestRun, Failure> {
        let _spinner = terminal::spinner("Running the test");
        self.run_in_scratch_copy(edited)
            .await
            .map_err(|error| Failure::failed(format!("cannot run the test in a scratch copy: {error}")))
    }

    async fn run_in_scratch_copy(&self, edited: &[SourceFile]) -> io::Result<TestRun> {
        let scratch = tokio::task::block_in_place(|| self.make_scratch_copy(edited))?;
        let child = self.spawn(&scratch.path().join(self.folder))?;
        let mut output = Vec::new();
        let status = self.wait(child, &mut output).await?;
        if status.is_some_and(|status| status.success()) {
            return Ok(TestRun { failure_output: None, could_not_start: false, has_timed_out: false });
        }

        // Without the scratch folder's name, paths are the repository's own, and the same failure gives the same text.
        let output = String::from_utf8_lossy(&output).replace(&format!("{}/", scratch.path().display()), "");
        let ending = match status {
            Some(status) => status.to_string(),
            None => format!("no result within {:?}", self.timeout),
        };
        let failure_output = format!("{}\n({ending})", output.trim_end()).trim_start().to_owned();
        // A shell exits with 126 if a command is not executable, and with 127 if it is not found.
        let could_not_start = matches!(status.and_then(|status| status.code()), Some(126 | 127));
        Ok(TestRun { failure_output: Some(failure_output), could_not_start, has_timed_out: status.is_none() })
    }

    fn make_scratch_copy(&self, edited: &[SourceFile]) -> io::Result<TempDir> {
        let scratch = tempfile::Builder::new().prefix("precedent-test-").tempdir()?;
        self.workspace.copy_to(scratch.path())?;
        for file in edited {
            let path = scratch.path().join(&file.path);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(&path, &file.content)?;
        }
        fs::create_dir_all(scratch.path().join(self.folder))?;
        Ok(scratch)
    }

    /// Starts the test in a process group of its own, with standard error merged into standard output.
    fn spawn(&self, folder: &Path) -> io::Result<Child> {
        let mut shell = Command::new("sh");
        for (name, _) in std::env::vars_os() {
            if !self.environment.passes(&name.to_string_lossy()) {
                shell.env_remove(name);
            }
        }
        shell
            .arg("-c")
            .arg(format!("exec 2>&1\n{}", self.command))
            .current_dir(folder)
            .env("PWD", folder)
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
    }

    /// Waits for the test while collecting the end of its `output`. Returns `None` if it runs out of time.
    async fn wait(&self, mut child: Child, output: &mut Vec<u8>) -> io::Result<Option<ExitStatus>> {
        let process_group = ProcessGroupGuard { leader: child.id() };
        let mut stdout = child.stdout.take().expect("standard output is piped");
        let mut exit = std::pin::pin!(tokio::time::timeout(self.timeout, child.wait()));
        // A test may close its output before it ends, and a process that it started may keep the output open after.
        let status = tokio::select! {
            status = &mut exit => status,
            () = read_tail(&mut stdout, output, self.kept_bytes) => exit.await,
        };
        drop(process_group);
        let _ = tokio::time::timeout(OUTPUT_DRAIN_TIMEOUT, read_tail(&mut stdout, output, self.kept_bytes)).await;
        status.ok().transpose()
    }
}

/// Reads `stdout` to its end, and keeps only the last bytes in `tail`. Cancelling this loses no output.
async fn read_tail(stdout: &mut ChildStdout, tail: &mut Vec<u8>, kept_bytes: usize) {
    while stdout.read_buf(tail).await.is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(kept_bytes));
        tail.reserve(READ_BUFFER_BYTES);
    }
}

/// A guard that kills the test and all that it has started when it is dropped, as it also is on Ctrl-C.
struct ProcessGroupGuard {
    leader: Option<u32>,
}

impl Drop for ProcessGroupGuard {
    fn drop(&mut self) {
        if let Some(leader) = self.leader {
            // An error means that the whole group has already ended.
            let _ = killpg(Pid::from_raw(leader as i32), Signal::SIGKILL);
        }
    }
}
