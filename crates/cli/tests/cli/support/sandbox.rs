//! A user with an empty home folder, and the processes that they start.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use precedent_settings::Sources;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use super::process::{ProcessOutput, wait_for_output};
use super::server::Server;

pub(crate) struct Sandbox {
    home: TempDir,
    variables: Vec<(String, String)>,
    /// The folder in which commands run.
    pub(crate) cwd: PathBuf,
}

impl Sandbox {
    /// Creates a sandbox with the `tiny` profile. It shares the real model cache, so that weights are downloaded once.
    pub(crate) fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let model_cache = Sources::from_process(None).load().unwrap().models.cache_dir().unwrap();
        let mut sandbox = Self { cwd: home.path().to_owned(), home, variables: Vec::new() };
        sandbox.set("profile", "tiny").set("models.cache_dir", model_cache.to_str().unwrap());
        sandbox
    }

    /// Gives a setting this value for all later commands. An empty value restores the default.
    pub(crate) fn set(&mut self, key: &str, value: &str) -> &mut Self {
        self.env(&format!("PRECEDENT_{}", key.replace('.', "__").to_uppercase()), value)
    }

    pub(crate) fn env(&mut self, name: &str, value: &str) -> &mut Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.cwd.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.cwd.join(name)).unwrap()
    }

    /// Prepares a command that sees the sandbox's home and settings, and not those of whoever runs the tests.
    pub(crate) fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars().filter(|(name, _)| would_affect_tests(name)) {
            command.env_remove(name);
        }
        command
            .args(args)
            .current_dir(&self.cwd)
            .env("HOME", self.home())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", self.home().parent().unwrap())
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    /// Runs a shell script that must succeed, and returns what it prints. The script may make git commits.
    pub(crate) async fn shell(&self, script: &str) -> String {
        let mut command = self.command("sh", &["-ec", script]);
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        let output = wait_for_output(command.spawn().unwrap()).await;
        assert_eq!(output.code, 0, "{script}: {}", output.stderr);
        output.stdout.trim().to_owned()
    }

    /// Writes `files`, commits all that has changed, and returns the commit's id. The first call makes the repository.
    pub(crate) async fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (name, content) in files {
            self.write(name, content);
        }
        let message = message.replace('\'', r"'\''");
        self.shell(&format!(
            "test -e .git || git init -qb main; git add -A; git commit -qm '{message}'; git rev-parse HEAD"
        ))
        .await
    }

    /// Starts `precedent` with these arguments.
    pub(crate) fn spawn(&self, args: &[&str]) -> Child {
        self.command(env!("CARGO_BIN_EXE_precedent"), args).spawn().unwrap()
    }

    /// Runs `precedent` with these arguments, to its end.
    pub(crate) async fn run(&self, args: &[&str]) -> ProcessOutput {
        wait_for_output(self.spawn(args)).await
    }

    /// Runs a `history` command that must succeed, and returns its result as JSON.
    pub(crate) async fn history(&self, args: &[&str]) -> Value {
        self.run(&[&["history"], args, &["--format", "json"]].concat()).await.json(0)
    }

    /// Reviews `diff` from standard input, and asks for JSON.
    pub(crate) async fn review(&self, diff: impl Into<Vec<u8>>, args: &[&str]) -> ProcessOutput {
        let mut child = self.spawn(&[&["review", "--diff", "-", "--format", "json"], args].concat());
        let mut stdin = child.stdin.take().unwrap();
        let diff = diff.into();
        tokio::spawn(async move { stdin.write_all(&diff).await });
        wait_for_output(child).await
    }

    /// Starts a role on a free port, and waits until it listens.
    pub(crate) async fn serve(&self, role: &str) -> Server {
        Server::attach(self.spawn(&["serve", role, "--listen", "127.0.0.1:0"])).await
    }
}

/// Returns whether a variable must be kept from the sandbox. The settings for the model hub are let through.
fn would_affect_tests(variable: &str) -> bool {
    let has_known_prefix = ["PRECEDENT_", "XDG_", "GIT_", "CLICOLOR"].iter().any(|prefix| variable.starts_with(prefix));
    has_known_prefix && !variable.starts_with("PRECEDENT_MODELS__HUB")
}
