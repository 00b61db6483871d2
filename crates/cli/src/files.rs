//! Writes a user's files atomically, so that each is either as it was or wholly new.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use precedent_domain::Suggestion;
use precedent_text::{encode_like, to_ascii_compatible};

use crate::exit::Failure;

/// Creates or replaces the file that `path` leads to. Its owner, its permissions and any link to it are kept.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<(), Failure> {
    write_atomically(path, content)
        .map_err(|error| Failure::failed(format!("cannot write {}: {error}", path.display())))
}

fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file() || metadata.permissions().readonly()) {
        return Err(io::Error::other("it is read-only, or not a file"));
    }
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    if let Some(existing) = existing {
        // A failure is ignored: only root can give a file away, and only root needs to.
        let _ = std::os::unix::fs::fchown(&file, Some(existing.uid()), Some(existing.gid()));
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Applies a patch that was made for the bytes `original`, unless the file has changed since.
///
/// The file keeps its encoding, and every byte outside the patched lines.
pub(crate) fn apply_patch(path: &Path, original: &[u8], patch: &Suggestion) -> Result<(), Failure> {
    let refusal = |cause| Failure::failed(format!("{} was left alone: {cause}", path.display()));
    let patched = patched(original, patch).ok_or_else(|| refusal("the patch does not fit its bytes"))?;
    if fs::read(path).ok().as_deref() != Some(original) {
        return Err(refusal("it has changed in the meantime"));
    }
    write(path, &patched)
}

/// Returns `original` with the patch applied, or `None` if it lacks the patch's lines or cannot be encoded back.
pub(crate) fn patched(original: &[u8], patch: &Suggestion) -> Option<Vec<u8>> {
    let text = to_ascii_compatible(original);
    if encode_like(original, &text) != original {
        return None;
    }
    let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let start = (patch.line as usize).checked_sub(1)?;
    let end = patch.end_line as usize;
    let replaced = lines.get(start..end)?.concat();
    let line_ending = replaced.strip_prefix(patch.original.as_bytes())?;
    if !line_ending.iter().all(|byte| matches!(byte, b'\r' | b'\n')) {
        return None;
    }

    let mut patched = lines[..start].concat();
    // A patch without text deletes its lines, with their last line ending.
    if !patch.text.is_empty() {
        patched.extend(patch.text.as_bytes());
        patched.extend(line_ending);
    }
    patched.extend(lines[end..].concat());
    Some(encode_like(original, &patched))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(line: u32, original: &str, text: &str) -> Suggestion {
        Suggestion { line, end_line: line, original: original.into(), text: text.into() }
    }

    fn utf16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    }

    #[test]
    fn every_byte_but_the_patched_lines_stays() {
        for (original, expected) in [
            (b"a\nb\nc\n".to_vec(), b"a\nB\nc\n".to_vec()),
            (b"\xef\xbb\xbfa\r\nb".to_vec(), b"\xef\xbb\xbfa\r\nB".to_vec()),
            (b"caf\xe9\nb\r\n\n".to_vec(), b"caf\xe9\nB\r\n\n".to_vec()),
            (utf16("\u{feff}\u{e9}\r\nb\r\n"), utf16("\u{feff}\u{e9}\r\nB\r\n")),
        ] {
            assert_eq!(patched(&original, &patch(2, "b", "B")), Some(expected));
        }
    }

    #[test]
    fn a_patch_without_text_deletes_its_lines() {
        assert_eq!(patched(b"a\nb\nc", &patch(2, "b", "")).unwrap(), b"a\nc");
    }

    #[test]
    fn a_patch_for_other_lines_does_not_apply() {
        assert_eq!(patched(b"a\nbb\n", &patch(2, "b", "B")), None);
        assert_eq!(patched(b"a\nbb\n", &patch(3, "b", "B")), None);
    }

    #[test]
    fn a_link_and_a_mode_survive_and_a_changed_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("run.sh");
        let link = folder.path().join("link");
        fs::write(&file, "a\n").unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();

        apply_patch(&link, b"a\n", &patch(1, "a", "b")).unwrap();
        let refusal = apply_patch(&link, b"a\n", &patch(1, "a", "c")).unwrap_err();
        assert!(refusal.message.ends_with("changed in the meantime"));
        assert_eq!(fs::read(&file).unwrap(), b"b\n");
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o750);
        assert!(link.is_symlink());
    }
}
