//! Writing a user's files, so that each is either as it was or wholly new.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use precedent_review::Suggestion;
use precedent_text::{encode_like, to_ascii_compatible};

use crate::exit::Failure;

/// Replaces the file that `path` leads to, and keeps its permissions.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<(), Failure> {
    replace(path, content).map_err(|error| Failure::failed(format!("cannot write {}: {error}", path.display())))
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let (folder, old) = (path.parent().unwrap_or(&path), path.metadata().ok());
    if old.as_ref().is_some_and(|it| !it.is_file() || it.permissions().readonly()) {
        return Err(io::Error::other("it is read-only, or not a file"));
    }
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    if let Some(old) = old {
        // Only root can give a file away, and only root needs to.
        let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

/// Applies a patch that was made for `original`, unless the file has changed since. Every other byte stays.
pub(crate) fn apply(path: &Path, original: &[u8], patch: &Suggestion) -> Result<(), Failure> {
    let refusal = |cause| Failure::failed(format!("{} was left alone: {cause}", path.display()));
    let patched = patched(original, patch).ok_or_else(|| refusal("the patch does not fit its bytes"))?;
    if fs::read(path).ok().as_deref() != Some(original) {
        return Err(refusal("it has changed in the meantime"));
    }
    write(path, &patched)
}

fn patched(original: &[u8], patch: &Suggestion) -> Option<Vec<u8>> {
    let text = Some(to_ascii_compatible(original)).filter(|text| encode_like(original, text) == original)?;
    let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let (first, end) = ((patch.line as usize).checked_sub(1)?, patch.end_line as usize);
    let replaced = lines.get(first..end)?.concat();
    let ending =
        replaced.strip_prefix(patch.original.as_bytes()).filter(|rest| rest.iter().all(|it| b"\r\n".contains(it)))?;
    let new = if patch.text.is_empty() { Vec::new() } else { [patch.text.as_bytes(), ending].concat() };
    Some(encode_like(original, &[lines[..first].concat(), new, lines[end..].concat()].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(line: u32, original: &str, text: &str) -> Suggestion {
        Suggestion { line, end_line: line, original: original.into(), text: text.into() }
    }

    #[test]
    fn every_byte_but_the_patched_lines_stays() {
        let wide = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
        for (original, expected) in [
            (b"a\nb\nc\n".to_vec(), b"a\nB\nc\n".to_vec()),
            (b"\xef\xbb\xbfa\r\nb".to_vec(), b"\xef\xbb\xbfa\r\nB".to_vec()),
            (b"caf\xe9\nb\r\n\n".to_vec(), b"caf\xe9\nB\r\n\n".to_vec()),
            (wide("\u{feff}\u{e9}\r\nb\r\n"), wide("\u{feff}\u{e9}\r\nB\r\n")),
        ] {
            assert_eq!(patched(&original, &patch(2, "b", "B")), Some(expected));
        }
        assert_eq!(patched(b"a\nb\nc", &patch(2, "b", "")).unwrap(), b"a\nc");
        assert_eq!([patch(2, "b", "B"), patch(3, "b", "B")].map(|it| patched(b"a\nbb\n", &it)), [None, None]);
    }

    #[test]
    fn a_link_and_a_mode_survive_and_a_changed_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("run.sh"), folder.path().join("link"));
        fs::write(&file, "a\n").unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        apply(&link, b"a\n", &patch(1, "a", "b")).unwrap();
        assert!(apply(&link, b"a\n", &patch(1, "a", "c")).unwrap_err().message.ends_with("changed in the meantime"));
        assert_eq!(
            (fs::read(&file).unwrap(), file.metadata().unwrap().mode() & 0o777, link.is_symlink()),
            (b"b\n".into(), 0o750, true)
        );
    }
}
