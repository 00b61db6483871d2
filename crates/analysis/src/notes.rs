//! The notes that tell a review's reader what the analysis has left out or could not use.

use std::ops::Range;

use precedent_diff::Hunk;
use precedent_domain::BaseFile;
use precedent_text::{count, inline, invalid_bytes_note};

use crate::classify::crosses_ignore_list;
use crate::file::{ChangedFile, list_paths};
use crate::policy::Policy;
use crate::redaction::redact;
use crate::scan::MAX_HITS;

/// Returns the notes on the policy and on the changed files.
pub(crate) fn on_files(files: &[ChangedFile], policy: &Policy) -> Vec<String> {
    let mut notes = policy.notes().to_vec();
    notes.extend(mistake_notes(files, policy));
    notes.extend(own_settings_note(files));
    notes.extend(invalid_utf8_note(files));
    notes.extend(moved_note(files, policy));
    notes
}

/// Returns a note for each mistake in the files of a folder that the change touches.
fn mistake_notes(files: &[ChangedFile], policy: &Policy) -> Vec<String> {
    let mut notes = Vec::new();
    for mistake in policy.mistakes() {
        let folder = BaseFile::classify(&mistake.path).map_or("", |(_, folder)| folder);
        if files.iter().any(|file| file.change.path.starts_with(folder)) {
            let path = inline(&mistake.path);
            notes.push(format!("The base revision's {path} has a mistake: {}.", redact(&mistake.cause)));
        }
    }
    notes
}

fn own_settings_note(files: &[ChangedFile]) -> Option<String> {
    let paths = files.iter().map(|file| file.change.path.as_str());
    let paths: Vec<_> = paths.filter(|path| BaseFile::is_policy(path)).collect();
    (!paths.is_empty()).then(|| {
        format!("The change to {} does not apply yet: a review uses the settings of its base.", list_paths(&paths))
    })
}

/// Returns the note that names the reviewed files whose changed lines are not valid UTF-8.
fn invalid_utf8_note(files: &[ChangedFile]) -> Option<String> {
    let reviewed = files.iter().filter(|file| file.skip.is_none()).map(|file| &file.change);
    let invalid = reviewed.filter(|change| change.hunks.iter().any(Hunk::changes_invalid_utf8));
    let paths: Vec<_> = invalid.map(|change| change.path.as_str()).collect();
    if paths.is_empty() {
        return None;
    }
    Some(invalid_bytes_note(list_paths(&paths)))
}

fn moved_note(files: &[ChangedFile], policy: &Policy) -> Option<String> {
    let moved = files.iter().filter(|file| crosses_ignore_list(&file.change, policy));
    let paths: Vec<_> = moved.map(|file| file.change.path.as_str()).collect();
    (!paths.is_empty())
        .then(|| format!("No model read {}, which moved onto the ignore list or off it.", list_paths(&paths)))
}

/// Returns the note that counts suppressed findings, since the change's own author can write the comments that do it.
pub(crate) fn suppression_note(suppressed: usize) -> Option<String> {
    (suppressed > 0).then(|| format!("Comments in the change suppress {}.", count(suppressed, "rule finding")))
}

pub(crate) fn left_out_note(left_out: usize) -> Option<String> {
    (left_out > 0).then(|| format!("Left out {} beyond the {MAX_HITS} most serious.", count(left_out, "rule finding")))
}

/// Returns the note for a request that lets a model read less than the whole change.
pub(crate) fn scope_note(for_models: bool, focus: Option<&(String, Range<u32>)>) -> Option<String> {
    if !for_models {
        return Some("No model read this change, as requested.".to_owned());
    }
    let (path, lines) = focus?;
    Some(format!("A model read only lines {} to {} of {path}, as requested.", lines.start, lines.end - 1))
}
