//! The digest: an outline of a change in at most 6,000 bytes, whatever its size.
//!
//! The most important files each get a title and, under it, their [`details`]. Only those files are parsed. They share
//! the room in turns, so that one large file does not crowd out the rest. Whatever is left out is counted: changes
//! under their file, and files by kind and folder.

mod declarations;
mod details;
mod hunk_outline;
mod keys;
mod pairing;
mod remainder;
mod report;
mod sign;
mod value_diff;

use details::Details;
use precedent_diff::Change;
use precedent_domain::SkipReason;
use precedent_text::{abbreviate, one_line};
use rayon::prelude::*;

use crate::file::ChangedFile;
use crate::scan::IsCancelled;

const MAX_DIGEST_BYTES: usize = 6000;
/// The room for the files' titles. With more of them, no file would have room for what changed in it.
const MAX_TITLES_BYTES: usize = 2400;
const MAX_LISTED_FILES: usize = 40;
/// The room that is kept for each file's "and 12345 more".
const OMITTED_COUNT_BYTES: usize = 24;
const MAX_DETAIL_CHARS: usize = 160;
const MAX_PATH_CHARS: usize = 120;

/// A file that is listed in the digest. Its title and each of its details end in a line feed.
struct Entry {
    title: String,
    details: Vec<String>,
    /// The number of changes beyond `details`.
    unlisted: usize,
    /// The number of `details` that there is room for.
    shown: usize,
}

/// Writes the digest. `order` holds the indices of the files, the most important first.
pub(crate) fn write(files: &[ChangedFile], order: &[usize], is_cancelled: IsCancelled<'_>) -> String {
    let ordered: Vec<_> = order.iter().map(|&index| &files[index]).collect();
    let titles = titles_that_fit(&ordered);
    let (listed, others) = ordered.split_at(titles.len());
    let new_entry = |((file, title), may_parse): ((&&ChangedFile, _), bool)| {
        Entry::new(title, Details::of(file, may_parse && !is_cancelled()))
    };
    let mut entries: Vec<_> =
        listed.par_iter().zip(titles).zip(details::within_parse_budget(listed)).map(new_entry).collect();
    let remainder = remainder::summarise(others);

    let reserved = entries.iter().map(Entry::reserved_bytes).sum::<usize>() + remainder.len();
    share_room(&mut entries, MAX_DIGEST_BYTES.saturating_sub(reserved));

    let digest: String = entries.iter().map(Entry::render).chain([remainder]).collect();
    digest.trim_end().to_owned()
}

impl Entry {
    fn new(title: String, Details { lines, unlisted }: Details) -> Self {
        let details = lines.iter().map(|line| format!("  {}\n", abbreviate(&one_line(line), MAX_DETAIL_CHARS)));
        Self { title, details: details.collect(), unlisted, shown: 0 }
    }

    /// Returns the room that the entry needs even if none of its details is shown.
    fn reserved_bytes(&self) -> usize {
        self.title.len() + if self.details.is_empty() { 0 } else { OMITTED_COUNT_BYTES }
    }

    fn render(&self) -> String {
        let mut text = self.title.clone() + &self.details[..self.shown].concat();
        let omitted = self.details.len() - self.shown + self.unlisted;
        if omitted > 0 {
            text += &format!("  and {omitted} more\n");
        }
        text
    }
}

/// Shows one more detail of each file in turn, for as long as they fit into `room` bytes.
fn share_room(entries: &mut [Entry], mut room: usize) {
    let rounds = entries.iter().map(|entry| entry.details.len()).max().unwrap_or(0);
    for round in 0..rounds {
        for entry in entries.iter_mut().filter(|entry| entry.shown == round) {
            if let Some(line) = entry.details.get(round)
                && line.len() <= room
            {
                room -= line.len();
                entry.shown += 1;
            }
        }
    }
}

/// Returns the titles of as many of the first files as can be listed.
fn titles_that_fit(files: &[&ChangedFile]) -> Vec<String> {
    let mut titles = Vec::new();
    let mut total_bytes = 0;
    for file in files.iter().take(MAX_LISTED_FILES) {
        let title = title(file);
        total_bytes += title.len();
        if total_bytes >= MAX_TITLES_BYTES {
            break;
        }
        titles.push(title);
    }
    titles
}

/// Returns a line such as `go.sum: modified, +2 -0 (lock file)`.
fn title(file: &ChangedFile) -> String {
    let shorten = |path: &str| abbreviate(&one_line(path), MAX_PATH_CHARS);
    let old_path = shorten(file.change.old_path.as_deref().unwrap_or_default());
    let change = match file.change.change {
        Change::Added => "added".to_owned(),
        Change::Deleted => "deleted".to_owned(),
        Change::Modified => "modified".to_owned(),
        Change::Renamed => format!("renamed from {old_path}"),
        Change::Copied => format!("copied from {old_path}"),
        Change::TypeChanged => "changed in type".to_owned(),
    };
    let skip_reason = match file.skip {
        // The rest of the title shows these reasons.
        None | Some(SkipReason::Deleted | SkipReason::NoContentChange) => String::new(),
        Some(reason) => format!(" ({})", reason.name().replace('_', " ")),
    };
    let path = shorten(&file.change.path);
    format!("{path}: {change}, +{} -{}{skip_reason}\n", file.change.added(), file.change.removed())
}
