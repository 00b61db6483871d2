//! Reading git's extended header: the lines between `diff --git` and a file's content.

use crate::change::{Change, Content};
use crate::cursor::Cursor;
use crate::patch::BlobIds;
use crate::paths::{self, lossy_string};

/// The object ids of an empty file, in SHA-1 and SHA-256 repositories.
const EMPTY_BLOBS: [&str; 2] =
    ["e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"];
/// The length of the shortest abbreviation that git makes of an object id.
const MIN_BLOB_ID_LENGTH: usize = 4;
const MODE_DIGITS: usize = 6;
const SYMLINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

/// What the extended header says of a file.
#[derive(Default)]
pub(crate) struct GitHeader {
    pub(crate) change: Option<Change>,
    /// The path that the file was renamed or copied from.
    pub(crate) old_path: Option<String>,
    /// The path that the file was renamed or copied to.
    pub(crate) new_path: Option<String>,
    pub(crate) blobs: Option<BlobIds>,
    mode: Option<String>,
    is_mode_changed: bool,
    /// Whether the similarity score says that the content changed too.
    is_content_changed: bool,
}

impl GitHeader {
    /// Reads header lines for as long as they follow.
    pub(crate) fn read(cursor: &mut Cursor<'_>) -> Self {
        let mut header = Self::default();
        loop {
            if let Some(mode) = cursor.take("new file mode ") {
                header.change = Some(Change::Added);
                header.mode = Some(lossy_string(mode));
            } else if let Some(mode) = cursor.take("deleted file mode ") {
                header.change = Some(Change::Deleted);
                header.mode = Some(lossy_string(mode));
            } else if let Some(mode) = cursor.take("new mode ") {
                // A shorter mode means that the diff was cut off in this line.
                header.is_mode_changed = mode.len() == MODE_DIGITS;
                header.mode = Some(lossy_string(mode));
            } else if let Some(path) = cursor.take("rename from ") {
                header.change = Some(Change::Renamed);
                header.old_path = Some(paths::parse_one(path));
            } else if let Some(path) = cursor.take("copy from ") {
                header.change = Some(Change::Copied);
                header.old_path = Some(paths::parse_one(path));
            } else if let Some(path) = cursor.take_any(&["rename to ", "copy to "]) {
                header.new_path = Some(paths::parse_one(path));
            } else if let Some(score) = cursor.take_any(&["similarity index ", "dissimilarity index "]) {
                header.is_content_changed = score != b"100%";
            } else if let Some(index) = cursor.take("index ") {
                header.read_index(&lossy_string(index));
            } else if cursor.take_any(&["old mode ", "mode "]).is_none() {
                return header;
            }
        }
    }

    /// Reads `OLD..NEW`, which a mode may follow. A merge lists the ids of all its parents as `OLD`.
    fn read_index(&mut self, index: &str) {
        let mut ids = index;
        if let Some((before_mode, mode)) = index.split_once(' ') {
            ids = before_mode;
            self.mode.get_or_insert_with(|| mode.to_owned());
        }
        let (parents, new) = ids.split_once("..").unwrap_or((ids, ""));
        let first_parent = parents.split(',').next().unwrap_or(parents);
        self.blobs = Some(BlobIds { old: first_parent.to_owned(), new: new.to_owned() });
    }

    /// Returns what the mode says that the path holds. Only the content can show that a regular file is binary.
    pub(crate) fn content(&self) -> Content {
        match self.mode.as_deref() {
            Some(SYMLINK_MODE) => Content::Symlink,
            Some(SUBMODULE_MODE) => Content::Submodule,
            _ => Content::Text,
        }
    }

    /// Returns whether a rename or a copy names only one of its two paths.
    pub(crate) fn lacks_a_path(&self) -> bool {
        self.old_path.is_some() != self.new_path.is_some()
    }

    /// Returns whether git could have written this header with nothing after it.
    pub(crate) fn needs_no_content(&self) -> bool {
        match (self.change, &self.blobs) {
            (Some(Change::Added), Some(blobs)) => is_empty_blob(&blobs.new),
            // `--irreversible-delete` leaves the content out.
            (Some(Change::Deleted), Some(blobs)) => blobs.old.len() == blobs.new.len(),
            (Some(Change::Renamed | Change::Copied), None) => !self.is_content_changed,
            (None, None) => self.is_mode_changed,
            _ => false,
        }
    }
}

fn is_empty_blob(id: &str) -> bool {
    id.len() >= MIN_BLOB_ID_LENGTH && EMPTY_BLOBS.iter().any(|empty| empty.starts_with(id))
}
