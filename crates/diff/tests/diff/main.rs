//! The diff reader, against stored awkward diffs, real git and generated input.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod from_git;
mod properties;
mod samples;
mod saved_forms;

use precedent_diff::{ChangeSet, FileChange, LinePosition};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}.patch", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn added_lines(file: &FileChange) -> Vec<(u32, String)> {
    let lines = file.hunks.iter().flat_map(|hunk| hunk.lines());
    lines
        .filter_map(
            |line| if let LinePosition::Added(at) = line.place { Some((at.0, line.text.to_owned())) } else { None },
        )
        .collect()
}

/// One line per file: `Renamed old -> new +1 -2`.
fn outline(changes: &ChangeSet) -> Vec<String> {
    let line = |file: &FileChange| {
        let from = file.old_path.as_ref().map(|path| format!("{path} -> ")).unwrap_or_default();
        format!("{:?} {from}{} +{} -{}", file.change, file.path, file.added(), file.removed())
    };
    changes.files.iter().map(line).collect()
}
