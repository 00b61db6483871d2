//! Checking a change to the repository's own settings. Once merged, broken ones at the root would stop every review.

use precedent_domain::{BaseFile, Severity};

use super::hit::Hit;
use crate::file::ChangedFile;
use crate::policy::Policy;
use crate::redaction::redact;
use crate::rules::ids;
use crate::side::Side;

/// Returns a hit if `file` is a settings file or an ignore file, and its new version has a mistake.
pub(super) fn check(file_index: usize, file: &ChangedFile) -> Option<Hit> {
    let path = &file.change.path;
    if !BaseFile::is_policy(path) {
        return None;
    }
    let new_text = file.full_text.as_ref()?.new.clone();
    let (severity, consequence, cause) = match Policy::read(&[(path.clone(), new_text.into_bytes())]) {
        Err(error) => (Severity::Critical, "Once this is merged, no change can be reviewed", error.cause),
        Ok(mut policy) => (Severity::Warning, "This file has a mistake", policy.folder_mistakes.pop()?.cause),
    };

    // The finding is on the line that the error names if that was added, and otherwise on the first added line.
    let added_lines: Vec<_> = file.changed_lines(Side::New).map(|line| line.number).collect();
    let line = line_named_in(&cause).filter(|line| added_lines.contains(line)).or(added_lines.first().copied())?;
    Some(Hit {
        file_index,
        line,
        rule_id: ids::INVALID_SETTINGS.to_owned(),
        category: "support".to_owned(),
        severity,
        message: format!("{consequence}: {}.", redact(&cause)),
    })
}

/// Reads the number in "… at line 3: …".
fn line_named_in(cause: &str) -> Option<u32> {
    cause.split("at line ").nth(1)?.split(':').next()?.parse().ok()
}
