//! A temporary folder in which a shell script builds repositories.

use std::path::PathBuf;
use std::process::Command;

use precedent_git::Repository;
use tempfile::TempDir;

/// A script that builds `work`, on the branch `topic`. That branch edits one file, and `main` has moved on since.
pub(crate) const DIVERGED_BRANCHES: &str = "git init -q -b main work && cd work && mkdir sub
    echo one > a.txt && echo kept > sub/kept.txt && git add . && git commit -qm Start && git tag start
    git checkout -qb topic && echo two >> a.txt && git commit -qam 'Add two' -m 'It follows one.'
    git checkout -q main && echo later > later.txt && git add . && git commit -qm Later && git checkout -q topic";

pub(crate) struct Fixture {
    folder: TempDir,
}

impl Fixture {
    pub(crate) fn new(script: &str) -> Self {
        let fixture = Self { folder: tempfile::tempdir().unwrap() };
        fixture.shell(script);
        fixture
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub(crate) async fn open(&self, name: &str) -> Repository {
        Repository::open(&self.path(name)).await.unwrap()
    }

    /// Returns the object id of a revision of `work`.
    pub(crate) fn id(&self, revision: &str) -> String {
        self.shell(&format!("git -C work rev-parse {revision}"))
    }

    /// Runs a script without the user's git settings, and returns what it prints.
    pub(crate) fn shell(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.folder.path());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}
