//! What can be said about a change without a model.
//!
//! [`analyse`] runs the rules on the original text, redacts the secrets that they find, and does everything else on the
//! redacted text: sorting files, outlining them for the digest, checking commits, and cutting hunks for a model. It does
//! no I/O, and the same input always gives the same result.

mod commits;
mod digest;
mod file;
mod keys;
mod pieces;
mod policy;
mod priority;
mod rules;
mod syntax;

use std::collections::HashMap;
use std::ops::Range;

pub use commits::Commit;
use file::File;
pub use file::{Versions, both_versions};
pub use policy::{Policy, PolicyError};
use precedent_diff::{ChangeSet, Hunk};
use precedent_review::{Draft, Excerpt, Finding};
use precedent_text::count;
pub use priority::Kind;
use rules::Secrets;
pub use rules::{is_built_in_rule, redact, redact_files, redact_hunk};
pub use syntax::{adds_syntax_error, functions, parse};

/// A change, with whatever its sender knows about it.
#[derive(Debug, Default)]
pub struct Input {
    pub change: ChangeSet,
    /// By the path that the diff gives.
    pub files: HashMap<String, Versions>,
    /// The change's own, oldest first.
    pub commits: Vec<Commit>,
    /// The latest before the change, which show the repository's habits.
    pub base_commits: Vec<Commit>,
    /// Paths and contents of the base revision's settings and guidance.
    pub base_files: Vec<(String, Vec<u8>)>,
    /// Whether a model will read the hunks.
    pub for_models: bool,
    /// A path and lines of its new version, if a model is to read no others.
    pub focus: Option<(String, Range<u32>)>,
    /// Paths and pieces of other files, which a model may be shown.
    pub passages: Vec<(String, String)>,
}

/// A file that a model may read.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    /// After the change, if that is known.
    pub text: Option<String>,
    pub hunks: Vec<Hunk>,
}

/// Everything here is redacted.
#[derive(Debug)]
pub struct Analysis {
    /// It has the digest, the files, and these `findings`.
    pub draft: Draft,
    pub findings: Vec<Finding>,
    /// In the order in which they deserve a model's time.
    pub excerpts: Vec<Excerpt>,
    /// In the same order.
    pub sources: Vec<Source>,
    /// The text of each of the input's. One from an ignored file is empty.
    pub passages: Vec<String>,
    pub commit_messages: Vec<String>,
    pub policy: Policy,
    /// How many different secrets were redacted.
    pub secrets: usize,
}

pub fn analyse(input: Input) -> Result<Analysis, PolicyError> {
    let Input { change: ChangeSet { files: changes, only_in }, files: mut versions, mut commits, .. } = input;
    let (mut policy, mut notes) = Policy::for_change(&input.base_files, &changes)?;
    let mut files: Vec<_> = changes.into_iter().map(|it| File::new(versions.remove(&it.path), it, &policy)).collect();

    let mut secrets = Secrets::default();
    let (mut hits, suppressed) = rules::scan(&files, &policy, &mut secrets);
    hits.extend(policy::check_new_settings(&files));
    commits
        .iter()
        .map(|it| it.message.as_str())
        .chain(policy.texts())
        .for_each(|text| secrets.find_in_prose(text, &policy.rules));
    let passages = input.passages.into_iter().map(|(path, text)| {
        let text = if policy.ignores(&path) { String::new() } else { text };
        secrets.find(&text, &path, &policy.rules);
        text
    });
    let mut passages: Vec<_> = passages.collect();
    let redactor = secrets.into_redactor();
    files.iter_mut().for_each(|file| file.redact(&redactor));
    commits
        .iter_mut()
        .map(|it| &mut it.message)
        .chain(policy.texts_mut())
        .chain(&mut passages)
        .for_each(|text| redactor.apply(text));

    let mut findings = rules::findings(hits, &files);
    findings.extend(commits::check(&commits, &input.base_commits, &policy));
    findings.retain(|finding| finding.severity >= policy.min_severity);
    if suppressed > 0 {
        notes.push(format!("Comments in the change suppress {}.", count(suppressed, "rule finding")));
    }

    let order = priority::order(&files);
    let mut draft = Draft::new(digest::write(&files, &order), &only_in);
    files.iter().for_each(|file| draft.list(&file.change, file.skip));
    draft.add(findings.clone());
    notes.into_iter().for_each(|note| draft.note(note));

    let (mut excerpts, mut sources) = (Vec::new(), Vec::new());
    if !input.for_models {
        draft.note("No model read this change, as requested.");
    } else if let Some((path, lines)) = &input.focus {
        draft.note(format!("A model read only lines {} to {} of {path}, as requested.", lines.start, lines.end - 1));
    }
    for index in order.into_iter().filter(|_| input.for_models) {
        let file = &mut files[index];
        if file.skip.is_none() {
            if input.focus.as_ref().is_none_or(|(path, _)| *path == file.change.path) {
                let pieces = pieces::cut(file, input.focus.as_ref().map(|(_, lines)| lines));
                excerpts.extend(pieces.into_iter().map(|hunk| draft.owe(index, hunk)));
            }
            let (text, hunks) = (file.whole.take().map(|whole| whole.new), std::mem::take(&mut file.change.hunks));
            sources.push(Source { path: file.change.path.clone(), text, hunks });
        }
    }
    let commit_messages = commits.into_iter().map(|commit| commit.message).collect();
    Ok(Analysis { draft, findings, excerpts, sources, passages, commit_messages, policy, secrets: redactor.count() })
}
