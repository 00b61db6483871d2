//! Writing edited files as a unified diff. It is made of bytes, because a file need not be UTF-8.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use super::bytes::byte_lines;

const CONTEXT_LINES: usize = 3;

/// A file that a patch changes or creates.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EditedFile {
    pub path: String,
    /// The content before the patch, or `None` if the file is new.
    pub old: Option<Vec<u8>>,
    /// The content after the patch.
    pub new: Vec<u8>,
}

/// Returns the patch that `git apply` takes at the repository's root.
pub fn unified_diff(files: &[EditedFile]) -> Vec<u8> {
    let mut patch = Vec::new();
    for file in files {
        patch.extend(file_header(file).bytes());
        let old = byte_lines(file.old.as_deref().unwrap_or_default());
        let new = byte_lines(&file.new);
        for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES) {
            write_hunk(&mut patch, &hunk, &old, &new);
        }
    }
    patch
}

fn file_header(EditedFile { path, old, new }: &EditedFile) -> String {
    // Git ends a path that has spaces with a tab.
    let tab = if path.contains(' ') { "\t" } else { "" };
    let details = match old {
        Some(_) => format!("--- a/{path}{tab}\n+++ b/{path}{tab}\n"),
        None if new.is_empty() => "new file mode 100644\n".to_owned(),
        None => format!("new file mode 100644\n--- /dev/null\n+++ b/{path}{tab}\n"),
    };
    format!("diff --git a/{path} b/{path}\n{details}")
}

fn write_hunk(patch: &mut Vec<u8>, hunk: &[DiffOp], old: &[&[u8]], new: &[&[u8]]) {
    let old_range = header_range(hunk, DiffOp::old_range);
    let new_range = header_range(hunk, DiffOp::new_range);
    patch.extend(format!("@@ -{old_range} +{new_range} @@\n").bytes());
    for operation in hunk {
        if operation.tag() == DiffTag::Equal {
            write_lines(patch, b' ', &old[operation.old_range()]);
        } else {
            write_lines(patch, b'-', &old[operation.old_range()]);
            write_lines(patch, b'+', &new[operation.new_range()]);
        }
    }
}

/// Returns `START,COUNT` for the side of `hunk` whose rows `rows_of` gives.
fn header_range(hunk: &[DiffOp], rows_of: fn(&DiffOp) -> Range<usize>) -> String {
    let start = hunk.iter().map(rows_of).find(|rows| !rows.is_empty()).map_or(0, |rows| rows.start + 1);
    let count: usize = hunk.iter().map(|operation| rows_of(operation).len()).sum();
    format!("{start},{count}")
}

fn write_lines(patch: &mut Vec<u8>, marker: u8, lines: &[&[u8]]) {
    for &line in lines {
        patch.push(marker);
        patch.extend(line);
        if !line.ends_with(b"\n") {
            patch.extend(b"\n\\ No newline at end of file\n");
        }
    }
}
