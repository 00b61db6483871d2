//! Reads one file's section of a diff, from its header to its last hunk.

use crate::hunk_reader;
use crate::lines::Lines;
use crate::paths::{self, Label, lossy};
use crate::series::Patch;
use crate::{Change, Content, Error, FileChange};

/// The object ids of an empty file, in SHA-1 and SHA-256 repositories.
const EMPTY_BLOBS: [&str; 2] =
    ["e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"];

/// What git says between `diff --git` and the content.
#[derive(Default)]
struct Extended {
    change: Option<Change>,
    from: Option<String>,
    to: Option<String>,
    mode: Option<String>,
    mode_changed: bool,
    blobs: Option<(String, String)>,
    dissimilar: bool,
}

/// Reads the section at the cursor, if it starts with `diff --git` or is a merge's combined diff.
pub(crate) fn read_git(lines: &mut Lines<'_>) -> Result<Option<Patch>, Error> {
    let at_start = lines.clone();
    let names = if let Some(names) = lines.take("diff --git ") {
        paths::pair(names, " ").ok_or_else(|| at_start.missing("a file's header", "does not name two paths"))?
    } else if let Some(name) = lines.take("diff --cc ").or_else(|| lines.take("diff --combined ")) {
        (paths::whole(name), paths::whole(name))
    } else {
        return Ok(None);
    };
    let extended = Extended::read(lines);
    let mut file = FileChange {
        path: extended.to.clone().unwrap_or_else(|| paths::without_prefixes(&names.0, &names.1)),
        old_path: extended.from.clone(),
        change: extended.change.unwrap_or(Change::Modified),
        content: match extended.mode.as_deref() {
            Some("120000") => Content::Symlink,
            Some("160000") => Content::Submodule,
            _ => Content::Text,
        },
        hunks: Vec::new(),
    };
    let within = format!("the header of {}", file.path);
    if lines.starts_with("--- ") {
        let (old, new, crlf) = read_labels(lines).ok_or_else(|| lines.missing(&within, "has no `+++` line"))?;
        if !old.is_null() && !new.is_null() && extended.to.is_none() {
            file.path = paths::without_prefixes(&old.name, &new.name);
        }
        // Git writes no hunk for a merge or a rename whose changes it was told to ignore.
        if !lines.starts_with("diff --") {
            file.hunks = hunk_reader::read_all(lines, &file.path, crlf)?;
        }
    } else if lines.take("GIT binary patch").is_some() {
        skip_binary_data(lines, &file.path)?;
        file.content = Content::Binary;
    } else if lines.peek().is_some_and(|line| line.starts_with(b"Binary file") && line.ends_with(b"differ")) {
        lines.advance();
        file.content = Content::Binary;
    } else if extended.from.is_some() != extended.to.is_some()
        || (!extended.stands_alone() && !lines.starts_with("diff --"))
    {
        return Err(lines.missing(&within, "is followed by no content"));
    }
    Ok(Some(Patch { file, blobs: extended.blobs }))
}

/// Reads the section that starts with the `---` and `+++` pair at the cursor, as `diff -u` writes it.
pub(crate) fn read_plain(lines: &mut Lines<'_>) -> Result<Patch, Error> {
    let (old, new, crlf) = read_labels(lines).ok_or_else(|| lines.missing("a file's header", "has no `+++` line"))?;
    let path = match (old.is_null(), new.is_null()) {
        (true, _) => new.name.strip_prefix("b/").unwrap_or(&new.name).to_owned(),
        (_, true) => old.name.strip_prefix("a/").unwrap_or(&old.name).to_owned(),
        _ => paths::without_prefixes(&old.name, &new.name),
    };
    let hunks = hunk_reader::read_all(lines, &path, crlf)?;
    // Reproducible builds date real files at the epoch too, so the date alone proves nothing.
    let only = |marker| hunks.iter().flat_map(|hunk| hunk.lines()).all(|line| line.place.marker() == marker);
    let change = if old.is_null() || (old.dated_absent && !new.dated_absent && only('+')) {
        Change::Added
    } else if new.is_null() || (new.dated_absent && !old.dated_absent && only('-')) {
        Change::Deleted
    } else {
        Change::Modified
    };
    Ok(Patch { file: FileChange { path, old_path: None, change, content: Content::Text, hunks }, blobs: None })
}

/// Reads the one line by which `diff -r` reports a binary file, or `git diff --submodule=log` a submodule.
pub(crate) fn read_notice(line: &[u8]) -> Option<Patch> {
    let (path, change, content) = if let Some(names) = line.strip_prefix(b"Binary files ") {
        let (old, new) = paths::pair(names.strip_suffix(b" differ")?, " and ")?;
        (paths::without_prefixes(&old, &new), Change::Modified, Content::Binary)
    } else {
        let notice = lossy(line.strip_prefix(b"Submodule ")?);
        let (before_range, after_range) = notice.rsplit_once("..")?;
        let (path, old_id) = before_range.trim_end_matches('.').rsplit_once(' ')?;
        old_id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(())?;
        let change = match after_range.split_once(' ') {
            Some((_, "(new submodule)")) => Change::Added,
            Some((_, "(submodule deleted)")) => Change::Deleted,
            _ => Change::Modified,
        };
        (path.to_owned(), change, Content::Submodule)
    };
    Some(Patch { file: FileChange { path, old_path: None, change, content, hunks: Vec::new() }, blobs: None })
}

/// Returns both labels, and whether their lines end in CRLF, which a changed file's content cannot cause.
fn read_labels(lines: &mut Lines<'_>) -> Option<(Label, Label, bool)> {
    // The tab at the end of the line says where a name with spaces ends.
    let label = |lines: &mut Lines<'_>, marker: &str| {
        let raw = lines.peek_raw()?;
        lines.take(marker).map(|_| Label::parse(&raw[marker.len()..]))
    };
    let old = label(lines, "--- ")?;
    // `--combined-all-paths` names every parent.
    while lines.take("--- ").is_some() {}
    let crlf = lines.peek_raw()?.ends_with(b"\r");
    Some((old, label(lines, "+++ ")?, crlf))
}

/// Skips the forward and the reverse block of base-85 lines, each of which starts with a letter for its length.
fn skip_binary_data(lines: &mut Lines<'_>, path: &str) -> Result<(), Error> {
    let within = format!("the binary data of {path}");
    for _ in 0..2 {
        lines
            .take("literal ")
            .or_else(|| lines.take("delta "))
            .ok_or_else(|| lines.missing(&within, "lacks a block"))?;
        let mut is_empty = true;
        while let Some([letter, data @ ..]) = lines.peek() {
            let bytes = match letter {
                b'A'..=b'Z' => letter - b'A' + 1,
                b'a'..=b'z' => letter - b'a' + 27,
                _ => 0,
            };
            if data.len() != usize::from(bytes).div_ceil(4) * 5 {
                return Err(lines.missing(&within, "has a line of the wrong length"));
            }
            is_empty = false;
            lines.advance();
        }
        if is_empty {
            return Err(lines.missing(&within, "has an empty block"));
        }
        lines.advance();
    }
    Ok(())
}

impl Extended {
    fn read(lines: &mut Lines<'_>) -> Self {
        let mut header = Self::default();
        loop {
            if let Some(mode) = lines.take("new file mode ") {
                (header.change, header.mode) = (Some(Change::Added), Some(lossy(mode)));
            } else if let Some(mode) = lines.take("deleted file mode ") {
                (header.change, header.mode) = (Some(Change::Deleted), Some(lossy(mode)));
            } else if let Some(mode) = lines.take("new mode ") {
                (header.mode_changed, header.mode) = (mode.len() == 6, Some(lossy(mode)));
            } else if let Some(path) = lines.take("rename from ") {
                (header.change, header.from) = (Some(Change::Renamed), Some(paths::whole(path)));
            } else if let Some(path) = lines.take("copy from ") {
                (header.change, header.from) = (Some(Change::Copied), Some(paths::whole(path)));
            } else if let Some(path) = lines.take("rename to ").or_else(|| lines.take("copy to ")) {
                header.to = Some(paths::whole(path));
            } else if let Some(score) = lines.take("similarity index ").or_else(|| lines.take("dissimilarity index ")) {
                header.dissimilar = score != b"100%";
            } else if let Some(index) = lines.take("index ") {
                let index = lossy(index);
                let (ids, mode) = index.split_once(' ').map_or((&*index, None), |(ids, mode)| (ids, Some(mode)));
                let (old, new) = ids.split_once("..").unwrap_or((ids, ""));
                header.blobs = Some((old.split(',').next().unwrap_or(old).to_owned(), new.to_owned()));
                header.mode = header.mode.or(mode.map(str::to_owned));
            } else if lines.take("old mode ").or_else(|| lines.take("mode ")).is_none() {
                return header;
            }
        }
    }

    /// Whether git could have written this header with nothing after it.
    fn stands_alone(&self) -> bool {
        match (self.change, &self.blobs) {
            (Some(Change::Added), Some((_, new))) => {
                new.len() >= 4 && EMPTY_BLOBS.iter().any(|empty| empty.starts_with(new.as_str()))
            }
            // `--irreversible-delete` leaves the content out.
            (Some(Change::Deleted), Some((old, new))) => old.len() == new.len(),
            (Some(Change::Renamed | Change::Copied), None) => !self.dissimilar,
            (None, None) => self.mode_changed,
            _ => false,
        }
    }
}
