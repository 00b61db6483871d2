//! From a file's edited text back to its bytes, and from those to a patch.

use precedent_review::REDACTED;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::{EditedFile, PatchError};

const MARK: &[u8] = "\u{feff}".as_bytes();

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

/// `shown` is `original` as the model saw it. Lines that are the same in `edited` keep their own bytes, secrets included.
pub(super) fn transplant(
    path: &str,
    original: &[u8],
    shown: &[String],
    edited: &[String],
) -> Result<Vec<u8>, PatchError> {
    let (mark, body) = original.split_at(if original.starts_with(MARK) { MARK.len() } else { 0 });
    let (old, is_unicode) = (lines(body), str::from_utf8(body).is_ok());
    let ending: &[u8] =
        if old.iter().filter(|it| it.ends_with(b"\r\n")).count() * 2 > old.len() { b"\r\n" } else { b"\n" };
    let mut bytes = Vec::new();
    for edit in capture_diff_slices(Algorithm::Myers, shown, edited) {
        if edit.tag() == DiffTag::Equal {
            bytes.extend(old.get(edit.old_range()).ok_or_else(|| PatchError::Hidden(path.to_owned()))?.concat());
            bytes.extend(if bytes.ends_with(b"\n") { &[][..] } else { ending });
            continue;
        }
        for line in &edited[edit.new_range()] {
            if line.contains(REDACTED) {
                return Err(PatchError::Hidden(path.to_owned()));
            }
            if line.contains(['\u{fffd}', '\0']) || !(is_unicode || line.is_ascii()) {
                return Err(PatchError::Encoding(path.to_owned()));
            }
            bytes.extend([line.as_bytes(), ending].concat());
        }
    }
    if !body.is_empty() && !body.ends_with(b"\n") && bytes.ends_with(ending) {
        bytes.truncate(bytes.len() - ending.len());
    }
    Ok([mark, &bytes].concat())
}

/// As `git apply` takes it, at the repository's root.
pub fn unified_diff(files: &[EditedFile]) -> Vec<u8> {
    let mut patch = Vec::new();
    for EditedFile { path, old, new } in files {
        let tab = if path.contains(' ') { "\t" } else { "" };
        let from =
            if old.is_some() { format!("--- a/{path}{tab}") } else { "new file mode 100644\n--- /dev/null".to_owned() };
        patch.extend(format!("diff --git a/{path} b/{path}\n").bytes());
        if old.is_none() && new.is_empty() {
            patch.extend(b"new file mode 100644\n");
            continue;
        }
        patch.extend(format!("{from}\n+++ b/{path}{tab}\n").bytes());
        let (old, new) = (lines(old.as_deref().unwrap_or_default()), lines(new));
        for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), 3) {
            let span = |range: fn(&similar::DiffOp) -> std::ops::Range<usize>| {
                let count: usize = hunk.iter().map(|it| range(it).len()).sum();
                let start = hunk.iter().map(range).find(|it| !it.is_empty()).map_or(0, |it| it.start + 1);
                format!("{start},{count}")
            };
            patch.extend(
                format!("@@ -{} +{} @@\n", span(similar::DiffOp::old_range), span(similar::DiffOp::new_range)).bytes(),
            );
            for edit in &hunk {
                let (removed, added) = (&old[edit.old_range()], &new[edit.new_range()]);
                let sides = if edit.tag() == DiffTag::Equal {
                    [(b' ', removed), (b' ', &[])]
                } else {
                    [(b'-', removed), (b'+', added)]
                };
                for (marker, line) in
                    sides.into_iter().flat_map(|(marker, lines)| lines.iter().map(move |it| (marker, *it)))
                {
                    let end = if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
                    patch.extend([&[marker], line, end.as_bytes()].concat());
                }
            }
        }
    }
    patch
}
