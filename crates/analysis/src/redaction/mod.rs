//! Taking secrets out of text.
//!
//! Secrets are collected first and replaced afterwards. So a secret that a rule knows by its surroundings is also
//! replaced where those are missing: in a hunk, its heading, another file or a commit message. A rule redacts even
//! where it is quiet, disabled or suppressed. A secret that no rule knows is not redacted.

mod redactor;
mod secrets;

use precedent_syntax::join_lines;
pub(crate) use redactor::Redactor;
pub(crate) use secrets::Secrets;

use crate::policy::Policy;

/// Returns prose without the secrets that the built-in rules find.
pub fn redact(text: &str) -> String {
    let mut secrets = Secrets::default();
    secrets.scan_prose(text, &[]);
    let mut redacted = text.to_owned();
    secrets.into_redactor().redact(&mut redacted);
    redacted
}

/// Takes the secrets out of whole files, each given with its path, and out of the `prose` about them.
pub fn redact_files(files: Vec<(&str, &mut String)>, prose: Vec<&mut String>, policy: &Policy) {
    let mut secrets = Secrets::default();
    for (path, text) in &files {
        secrets.scan_file(path, text, &policy.rules);
    }
    for text in &prose {
        secrets.scan_prose(text, &policy.rules);
    }
    let redactor = secrets.into_redactor();
    for text in files.into_iter().map(|(_, text)| text).chain(prose) {
        redactor.redact(text);
    }
}

/// Takes the secrets out of a past comment, out of the hunk of `path` that it was made on, and out of more `code`.
///
/// Only the built-in rules are used.
pub fn redact_hunk(path: &str, hunk: &mut String, code: Vec<&mut String>, comment: &mut String) {
    let mut secrets = Secrets::default();
    for marker_of_other_side in ['+', '-'] {
        let lines = hunk.lines().filter(|line| !line.starts_with(marker_of_other_side));
        let unmarked = lines.map(|line| line.strip_prefix(['+', '-', ' ']).unwrap_or(line));
        secrets.scan_file(path, &join_lines(unmarked), &[]);
    }
    for text in &code {
        secrets.scan_file(path, &join_lines(text.lines()), &[]);
    }
    secrets.scan_prose(comment, &[]);
    let redactor = secrets.into_redactor();
    for text in [hunk, comment].into_iter().chain(code) {
        redactor.redact(text);
    }
}
