//! The stored diffs, a scratch git repository, and short forms of a parsed change.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use precedent_diff::{ChangeSet, FileChange, Hunk, Line, LinePosition, NewLine};
use tempfile::TempDir;

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/fixtures/{name}.patch", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Returns the number and text of each added line.
pub(crate) fn added_lines(file: &FileChange) -> Vec<(u32, String)> {
    let if_added = |line: Line<'_>| match line.place {
        LinePosition::Added(NewLine(number)) => Some((number, line.text.to_owned())),
        _ => None,
    };
    file.hunks.iter().flat_map(Hunk::lines).filter_map(if_added).collect()
}

/// Returns one line per file: `Renamed old -> new +1 -2`.
pub(crate) fn outline(changes: &ChangeSet) -> Vec<String> {
    let line = |file: &FileChange| {
        let from = file.old_path.as_ref().map(|path| format!("{path} -> ")).unwrap_or_default();
        format!("{:?} {from}{} +{} -{}", file.change, file.path, file.added(), file.removed())
    };
    changes.files.iter().map(line).collect()
}

/// A git repository in a temporary folder.
pub(crate) struct Repository(TempDir);

impl Repository {
    pub(crate) fn new() -> Self {
        let repository = Self(TempDir::new().unwrap());
        repository.git("init -q -b main");
        repository
    }

    /// Runs git with `arguments`, which spaces separate, and returns its output.
    pub(crate) fn git(&self, arguments: &str) -> Vec<u8> {
        let output = Command::new("git")
            .args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"])
            .args(arguments.split(' '))
            .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
            .current_dir(self.0.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn commit(&self) {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
    }
}
