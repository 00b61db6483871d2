//! Taking secrets out of text.
//!
//! Secrets are collected first and replaced afterwards. So a secret that a rule knows by its surroundings is also
//! replaced where those are missing: in a hunk, its heading, another file or a commit message. A rule redacts even
//! where it is quiet, disabled or suppressed. A secret that no rule knows is not redacted.
//!
//! A model takes only [`Redacted`] text. Making that of a repository's files needs a [`Redactor`], which comes only from
//! [`screen_files`] or from the analysis of a change. Both apply the ignore list.

mod redacted;
mod redactor;
mod secrets;

use precedent_domain::ReviewComment;
use precedent_syntax::join_lines;
pub use redacted::Redacted;
pub use redactor::Redactor;
pub(crate) use secrets::{MAX_SECRET_BYTES, Secrets};

use crate::policy::Policy;
use crate::rules::Rule;

/// The reason why a file, or a comment on it, was not let through.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the repository's settings ignore {0}, so no model may read it")]
pub struct IgnoredFile(String);

impl Redacted {
    /// Redacts texts that belong to no file, by the built-in rules. A secret that is found in one is replaced in all.
    pub fn from_texts(texts: Vec<String>) -> Vec<Self> {
        let mut secrets = Secrets::default();
        for text in &texts {
            secrets.scan_prose(text, &[]);
        }
        let redactor = secrets.into_redactor();
        texts.into_iter().map(|text| redactor.seal(text)).collect()
    }
}

/// Returns prose without the secrets that the built-in rules find.
pub fn redact(text: &str) -> String {
    let mut secrets = Secrets::default();
    secrets.scan_prose(text, &[]);
    let mut redacted = text.to_owned();
    secrets.into_redactor().redact(&mut redacted);
    redacted
}

/// Refuses files of which any is ignored. Otherwise does as [`redact_files`], and returns the redactor for prompts.
pub fn screen_files(
    files: Vec<(&str, &mut String)>,
    prose: Vec<&mut String>,
    policy: &Policy,
) -> Result<Redactor, IgnoredFile> {
    match files.iter().find(|(path, _)| policy.ignores(path)) {
        Some((path, _)) => Err(IgnoredFile((*path).to_owned())),
        None => Ok(redact_in_place(files, prose, policy)),
    }
}

/// Refuses a past comment on an ignored file, and takes the secrets out of any other, with its code and its fix.
pub fn screen_comment(comment: &mut ReviewComment, policy: &Policy) -> Result<(), IgnoredFile> {
    if policy.ignores(&comment.path) {
        return Err(IgnoredFile(comment.path.clone()));
    }
    let fix_code = comment.fix.iter_mut().flat_map(|fix| [&mut fix.old, &mut fix.new]).collect();
    redact_hunk_by(&policy.rules, &comment.path, &mut comment.diff_hunk, fix_code, &mut comment.body);
    Ok(())
}

/// Takes the secrets out of whole files, each given with its path, and out of the `prose` about them.
pub fn redact_files(files: Vec<(&str, &mut String)>, prose: Vec<&mut String>, policy: &Policy) {
    redact_in_place(files, prose, policy);
}

fn redact_in_place(files: Vec<(&str, &mut String)>, prose: Vec<&mut String>, policy: &Policy) -> Redactor {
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
    redactor
}

/// Takes the secrets out of a past comment, out of the hunk of `path` that it was made on, and out of more `code`.
///
/// Only the built-in rules are used.
pub fn redact_hunk(path: &str, hunk: &mut String, code: Vec<&mut String>, comment: &mut String) {
    redact_hunk_by(&[], path, hunk, code, comment);
}

fn redact_hunk_by(team_rules: &[Rule], path: &str, hunk: &mut String, code: Vec<&mut String>, comment: &mut String) {
    let mut secrets = Secrets::default();
    for marker_of_other_side in ['+', '-'] {
        let lines = hunk.lines().filter(|line| !line.starts_with(marker_of_other_side));
        let unmarked = lines.map(|line| line.strip_prefix(['+', '-', ' ']).unwrap_or(line));
        secrets.scan_file(path, &join_lines(unmarked), team_rules);
    }
    for text in &code {
        secrets.scan_file(path, &join_lines(text.lines()), team_rules);
    }
    secrets.scan_prose(comment, team_rules);
    let redactor = secrets.into_redactor();
    for text in [hunk, comment].into_iter().chain(code) {
        redactor.redact(text);
    }
}
