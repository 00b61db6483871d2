//! A repository that a shell script builds, and short ways to ask about it.

use std::process::Command;

use precedent_analysis::Policy;
use precedent_domain::{Revision, SnapshotAnswer, SnapshotQuery};
use precedent_git::Repository;
use precedent_snapshot::{GitFiles, Head, SnapshotReader};
use tempfile::TempDir;

pub(crate) struct Fixture {
    pub(crate) folder: TempDir,
    reader: SnapshotReader,
}

impl Fixture {
    /// Commits what the script `base` writes, and then what `change` does.
    pub(crate) async fn committed(base: &str, change: &str) -> Self {
        Self::new(base, &format!("{change}\n git add -A && git commit -q --allow-empty -m Change"), None).await
    }

    /// Commits what the script `base` writes, and leaves `change` in the working tree.
    pub(crate) async fn uncommitted(base: &str, change: &str, written: &[&str], removed: &[&str]) -> Self {
        let owned = |paths: &[&str]| paths.iter().map(|&path| path.to_owned()).collect();
        Self::new(base, change, Some(Head::WorkingTree { written: owned(written), removed: owned(removed) })).await
    }

    async fn new(base: &str, change: &str, head: Option<Head>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let shell = |script: &str| {
            let mut command = Command::new("sh");
            command.args(["-ec", &format!("mkdir -p work && cd work\n{script}")]).current_dir(folder.path());
            command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
            for role in ["AUTHOR", "COMMITTER"] {
                command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
            }
            let output = command.output().unwrap();
            assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap().lines().last().unwrap_or_default().to_owned()
        };
        let base =
            shell(&format!("git init -q -b main\n{base}\n git add -A && git commit -qm Start && git rev-parse HEAD"));
        shell(change);
        let head = head.unwrap_or_else(|| Head::Commit(shell("git rev-parse HEAD")));

        let repository = Repository::open(&folder.path().join("work")).await.unwrap();
        let policy = Policy::read(&[(".precedentignore".to_owned(), b"private/\n*.key\n".to_vec())]).unwrap();
        let reader = SnapshotReader::new(GitFiles::new(repository, base, head).await, policy.into());
        Self { folder, reader }
    }

    /// Returns the answer as lines of text: the remarks, and then each passage as `path:line (title) text`.
    pub(crate) async fn ask(&self, query: SnapshotQuery) -> String {
        let SnapshotAnswer { mut remarks, passages } = self.reader.answer(&query).await.unwrap();
        for passage in passages {
            let title = if passage.title.is_empty() { String::new() } else { format!(" ({})", passage.title) };
            let line = if passage.line == 0 { String::new() } else { format!(":{}", passage.line) };
            remarks.push(format!("{}{line}{title} {}", passage.path, passage.text).trim_end().to_owned());
        }
        remarks.join("\n")
    }

    pub(crate) async fn read(&self, path: &str) -> String {
        self.read_lines(path, Revision::Head, 1, u32::MAX).await
    }

    pub(crate) async fn read_lines(&self, path: &str, revision: Revision, line: u32, end_line: u32) -> String {
        self.ask(SnapshotQuery::ReadFile { path: path.into(), revision, line, end_line }).await
    }

    pub(crate) async fn search(&self, pattern: &str, path: &str) -> String {
        self.ask(SnapshotQuery::Search { pattern: pattern.into(), path: path.into(), revision: Revision::Head }).await
    }

    pub(crate) async fn list(&self, path: &str) -> String {
        self.ask(SnapshotQuery::ListFolder { path: path.into() }).await
    }

    pub(crate) async fn symbol(&self, name: &str) -> String {
        self.ask(SnapshotQuery::FindSymbol { name: name.into() }).await
    }

    pub(crate) async fn history(&self, path: &str, revision: Revision, line: u32) -> String {
        self.ask(SnapshotQuery::LineHistory { path: path.into(), revision, line, end_line: line }).await
    }
}

#[track_caller]
pub(crate) fn assert_has(answer: &str, words: &str) {
    assert!(answer.contains(words), "{words:?} is not in:\n{answer}");
}
