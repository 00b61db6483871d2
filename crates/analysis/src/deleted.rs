//! Choosing the deleted files that are worth a model's time, because other code may still depend on them.

use precedent_diff::Hunk;
use precedent_domain::SkipReason;

use crate::classify::FileKind;
use crate::file::ChangedFile;
use crate::split::split_hunks;

/// The total size of the deleted files that are read. Removing a whole package must not cost as much as writing it.
const MAX_DELETED_BYTES: usize = 64 << 10;

/// Returns the hunks of the deleted source and configuration files that fit whole, each with the index of its file.
pub(crate) fn hunks_to_read(files: &[ChangedFile], order: &[usize]) -> Vec<(usize, Hunk)> {
    let mut hunks = Vec::new();
    let mut room = MAX_DELETED_BYTES;
    for &index in order {
        let file = &files[index];
        if file.skip != Some(SkipReason::Deleted) || ![FileKind::Source, FileKind::Config].contains(&file.kind) {
            continue;
        }
        if let Some(left) = room.checked_sub(file.change.hunks.iter().map(Hunk::byte_len).sum()) {
            room = left;
            hunks.extend(split_hunks(file, None, true).map(|hunk| (index, hunk)));
        }
    }
    hunks
}
