//! Running the user's test on a fresh scratch copy. That keeps the working tree clean, and is no sandbox.

use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use precedent_proto::v1::SourceFile;
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::Workspace;
use crate::exit::Failure;

/// Of the output's end.
const KEPT_BYTES: usize = 6000;
/// For output that is still on its way when the test has ended.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub(crate) struct Tester<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) command: &'a str,
    /// Where it runs, below the root.
    pub(crate) folder: &'a std::path::Path,
    pub(crate) timeout: Duration,
}

pub(crate) struct TestRun {
    /// The end of its output and how it ended, unless it passed.
    pub(crate) failure: Option<String>,
    /// Whether the shell could not start it.
    pub(crate) is_unrunnable: bool,
}

/// Ends the test and all that it has started, also when the work is dropped.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        self.0.inspect(|&leader| _ = killpg(Pid::from_raw(leader as i32), Signal::SIGKILL));
    }
}

impl Tester<'_> {
    /// `edited` has been checked against the workspace.
    pub(crate) async fn run(&self, edited: &[SourceFile]) -> Result<TestRun, Failure> {
        let failed = |error| Failure::failed(format!("cannot run the test in a scratch copy: {error}"));
        let scratch = tempfile::Builder::new().prefix("precedent-fix-").tempdir().map_err(failed)?;
        tokio::task::block_in_place(|| self.workspace.copy_to(scratch.path())).map_err(failed)?;
        for SourceFile { path, content } in edited {
            let path = scratch.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap_or(&path))
                .and_then(|()| std::fs::write(&path, content))
                .map_err(failed)?;
        }
        let (mut shell, folder) = (Command::new("sh"), scratch.path().join(self.folder));
        std::fs::create_dir_all(&folder).map_err(failed)?;
        // The model's code is not to have our tokens, nor git a way back to the user's repository.
        let is_ours = |name: &str| {
            name.starts_with("PRECEDENT_") || ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "HF_TOKEN"].contains(&name)
        };
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_ours)) {
            shell.env_remove(name);
        }
        shell
            .arg("-c")
            .arg(format!("exec 2>&1\n{}", self.command))
            .current_dir(&folder)
            .env("PWD", &folder)
            .process_group(0);
        let mut child =
            shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(failed)?;
        let (group, mut output, mut tail) = (Group(child.id()), child.stdout.take().expect("it is piped"), Vec::new());
        let ended = {
            let mut reading = std::pin::pin!(async {
                while output.read_buf(&mut tail).await.is_ok_and(|count| count > 0) {
                    tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
                    tail.reserve(64 << 10);
                }
                std::future::pending().await
            });
            let ended = tokio::select! { ended = tokio::time::timeout(self.timeout, child.wait()) => ended.ok(), never = &mut reading => never };
            drop(group);
            drop(tokio::time::timeout(LAST_WORDS, reading).await);
            ended.transpose().map_err(failed)?
        };
        // Without the scratch folder's name, paths are the repository's, and the same failure is the same text.
        let output = String::from_utf8_lossy(&tail).replace(&format!("{}/", scratch.path().display()), "");
        let ending = ended.map_or(format!("no result within {:?}", self.timeout), |status| status.to_string());
        Ok(TestRun {
            failure: ended
                .is_none_or(|it| !it.success())
                .then(|| format!("{}\n({ending})", output.trim_end()).trim_start().to_owned()),
            is_unrunnable: matches!(ended.and_then(|it| it.code()), Some(126 | 127)),
        })
    }
}
