//! A change in at most 6 KB, whatever its size.
//!
//! Only the files that can have a place in it are parsed. They share the room in turns, so that one large file does not
//! crowd out the rest, and whatever is left out is counted.

use std::collections::BTreeMap;

use precedent_diff::Change;
use precedent_review::Skip;
use precedent_text::{abbreviate, count, one_line};
use rayon::prelude::*;

use crate::file::File;
use crate::priority::Kind;
use crate::{keys, syntax};

pub(crate) const MAX_BYTES: usize = 6000;
/// The room for files' own lines. With more of them, none would have room for what changed in it.
const FILE_LINES_BYTES: usize = 2400;
const MAX_FILES: usize = 40;
/// Kept for counting the other files.
const TALLY_BYTES: usize = 900;
/// Kept for each file's "and 12345 more".
const COUNT_BYTES: usize = 24;
const MAX_LINE_CHARS: usize = 160;
const MAX_PATH_CHARS: usize = 120;
/// For a file that has no outline.
const FIRST_LINES: usize = 6;
const MAX_FOLDERS: usize = 3;

struct Entry {
    title: String,
    details: Vec<String>,
    /// Changes beyond `details`.
    more: usize,
    shown: usize,
}

pub(crate) fn write(files: &[File], order: &[usize]) -> String {
    let (mut listed, mut used) = (Vec::new(), 0);
    let mut ordered = order.iter().map(|&index| &files[index]).peekable();
    while let Some(title) = ordered.peek().map(|file| title(file))
        && listed.len() < MAX_FILES
        && used + title.len() < FILE_LINES_BYTES
    {
        used += title.len();
        listed.extend(ordered.next().map(|file| (file, title)));
    }
    let mut entries: Vec<_> = listed.into_par_iter().map(|(file, title)| entry(file, title)).collect();
    let counts = COUNT_BYTES * entries.iter().filter(|it| !it.details.is_empty()).count();
    let tally = tally(ordered);
    share(&mut entries, MAX_BYTES.saturating_sub(used + counts + tally.len()));

    let mut digest = String::new();
    for Entry { title, details, more, shown } in entries {
        digest += &(title + &details[..shown].concat());
        if let left @ 1.. = details.len() - shown + more {
            digest += &format!("  and {left} more\n");
        }
    }
    (digest + &tally).trim_end().to_owned()
}

fn entry(file: &File, title: String) -> Entry {
    let (details, more) = details(file);
    let details = details.iter().map(|line| format!("  {}\n", abbreviate(&one_line(line), MAX_LINE_CHARS)));
    Entry { title, details: details.collect(), more, shown: 0 }
}

/// One line of each file in turn, for as long as they fit.
fn share(entries: &mut [Entry], mut room: usize) {
    for round in 0..entries.iter().map(|it| it.details.len()).max().unwrap_or(0) {
        for entry in entries.iter_mut().filter(|it| it.shown == round) {
            if let Some(left) = entry.details.get(round).and_then(|line| room.checked_sub(line.len())) {
                (room, entry.shown) = (left, round + 1);
            }
        }
    }
}

fn title(file: &File) -> String {
    let name = |path: &str| abbreviate(&one_line(path), MAX_PATH_CHARS);
    let old_path = name(file.change.old_path.as_deref().unwrap_or_default());
    let change = match file.change.change {
        Change::Added => "added".to_owned(),
        Change::Deleted => "deleted".to_owned(),
        Change::Modified => "modified".to_owned(),
        Change::Renamed => format!("renamed from {old_path}"),
        Change::Copied => format!("copied from {old_path}"),
        Change::TypeChanged => "changed in type".to_owned(),
    };
    let skip = file.skip.filter(|skip| !matches!(skip, Skip::Deleted | Skip::NoContentChange));
    let skip = skip.map(|skip| format!(" ({})", skip.name().replace('_', " "))).unwrap_or_default();
    format!("{}: {change}, +{} -{}{skip}\n", name(&file.change.path), file.change.added(), file.change.removed())
}

/// What changed in a file, and how many changes that leaves out.
fn details(file: &File) -> (Vec<String>, usize) {
    if file.kind == Kind::Tests || file.skip.is_some_and(|skip| skip != Skip::Deleted) {
        return (Vec::new(), 0);
    }
    let (mut lines, more) = match (syntax::compare(file), keys::compare(file)) {
        (Some((lines, has_gaps)), _) if !lines.is_empty() => {
            (lines.into_iter().chain(has_gaps.then(|| "~ other lines".to_owned())).collect(), 0)
        }
        (_, Some((lines, _))) if lines.is_empty() && file.whole.is_some() && !file.has_new_secret => {
            (vec!["no key or value changed".to_owned()], 0)
        }
        (_, Some((lines, more))) if !lines.is_empty() => (lines, more),
        _ => return first_lines(file),
    };
    lines.extend(file.has_new_secret.then(|| "~ a redacted value".to_owned()));
    (lines, more)
}

/// They start with a bar, so that they are not taken for an outline.
fn first_lines(file: &File) -> (Vec<String>, usize) {
    let lines = file.change.hunks.iter().flat_map(|hunk| hunk.lines());
    let mut changed = lines.filter(|line| line.place.marker() != ' ' && !line.text.trim().is_empty());
    let first =
        changed.by_ref().take(FIRST_LINES).map(|line| format!("|{} {}", line.place.marker(), line.code())).collect();
    (first, changed.count())
}

/// The files that have no line of their own, counted by kind, with the folders that hold the most of them.
fn tally<'a>(files: impl Iterator<Item = &'a File>) -> String {
    let mut kinds = BTreeMap::<Kind, (usize, usize, BTreeMap<&str, usize>)>::new();
    for File { kind, change, .. } in files {
        let (added, removed, folders) = kinds.entry(*kind).or_default();
        (*added, *removed) = (*added + change.added(), *removed + change.removed());
        *folders.entry(change.path.rsplit_once('/').map_or(".", |(folder, _)| folder)).or_default() += 1;
    }
    let room = TALLY_BYTES / kinds.len().max(1);
    let lines = kinds.into_iter().map(|(kind, (added, removed, folders))| {
        let noun = match kind {
            Kind::Source => "more source file",
            Kind::Config => "more configuration file",
            Kind::Tests => "more test file",
            Kind::Docs => "more document",
            Kind::Generated => "more generated file",
        };
        let mut line = format!("and {}, +{added} -{removed}", count(folders.values().sum(), noun));
        let mut folders: Vec<_> = folders.into_iter().collect();
        folders.sort_by_key(|(_, files)| std::cmp::Reverse(*files));
        for (folder, files) in folders.into_iter().take(MAX_FOLDERS) {
            let part = format!("; {files} in {}", one_line(folder));
            line += if line.len() + part.len() < room { &part } else { "" };
        }
        line + "\n"
    });
    lines.collect()
}
