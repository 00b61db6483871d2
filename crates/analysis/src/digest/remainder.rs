//! The digest's last lines, which count the files that have no title of their own.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use precedent_text::{count, one_line};

use crate::classify::FileKind;
use crate::file::ChangedFile;

/// The room for all of these lines.
const MAX_REMAINDER_BYTES: usize = 900;
const MAX_FOLDERS_PER_KIND: usize = 3;

/// The totals of the files of one kind.
#[derive(Default)]
struct Totals<'a> {
    added: usize,
    removed: usize,
    files_by_folder: BTreeMap<&'a str, usize>,
}

/// Returns a line for each kind of file, with the folders that hold the most of them.
pub(super) fn summarise(files: &[&ChangedFile]) -> String {
    let mut totals_by_kind = BTreeMap::<FileKind, Totals<'_>>::new();
    for ChangedFile { kind, change, .. } in files {
        let folder = change.path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let totals = totals_by_kind.entry(*kind).or_default();
        totals.added += change.added();
        totals.removed += change.removed();
        *totals.files_by_folder.entry(folder).or_default() += 1;
    }
    let room_per_line = MAX_REMAINDER_BYTES / totals_by_kind.len().max(1);
    totals_by_kind.into_iter().map(|(kind, totals)| describe(kind, totals, room_per_line)).collect()
}

fn describe(kind: FileKind, totals: Totals<'_>, room: usize) -> String {
    let noun = match kind {
        FileKind::Source => "more source file",
        FileKind::Config => "more configuration file",
        FileKind::Tests => "more test file",
        FileKind::Docs => "more document",
        FileKind::Generated => "more generated file",
    };
    let file_count = totals.files_by_folder.values().sum();
    let mut line = format!("and {}, +{} -{}", count(file_count, noun), totals.added, totals.removed);

    let mut folders: Vec<_> = totals.files_by_folder.into_iter().collect();
    folders.sort_by_key(|&(_, files)| Reverse(files));
    for (folder, files) in folders.into_iter().take(MAX_FOLDERS_PER_KIND) {
        let part = format!("; {files} in {}", one_line(folder));
        if line.len() + part.len() < room {
            line += &part;
        }
    }
    line + "\n"
}
