//! The analysis of a change, step by step.

use std::collections::HashMap;
use std::ops::Range;

use precedent_diff::{ChangeSet, Hunk};
use precedent_domain::{Excerpt, FailureReason, Finding, Problem, ReviewBuilder, Stage};
use precedent_syntax::MAX_TOTAL_PARSED_BYTES;

use crate::commits::{self, Commit};
use crate::file::{ChangedFile, priority_order};
use crate::notes::{self, left_out_note, scope_note, suppression_note};
use crate::policy::{Defaults, Policy, PolicyError};
use crate::redaction::{MAX_SECRET_BYTES, Redactor, Secrets};
use crate::scan::{self, IsCancelled, Scan};
use crate::versions::FileVersions;
use crate::{binary, deleted, digest, split};

/// The most excerpts that are made of one change. The default `review.max_tokens` pays for far fewer.
const MAX_EXCERPTS: usize = 20_000;

/// A change, with whatever its sender knows about it.
#[derive(Debug, Default)]
pub struct Input {
    pub change: ChangeSet,
    /// The contents of the changed files, by the path that the diff gives.
    pub files: HashMap<String, FileVersions>,
    /// The change's own commits, oldest first.
    pub commits: Vec<Commit>,
    /// What the change's author says of it, such as its title and its description.
    pub prose: Vec<String>,
    /// The latest commits before the change, which show the repository's habits.
    pub base_commits: Vec<Commit>,
    /// The path and content of each of the base revision's settings and guidance files.
    pub base_files: Vec<(String, Vec<u8>)>,
    /// The operator's defaults for those settings. A later one overrides an earlier one.
    pub defaults: Vec<Defaults>,
    /// Whether a model will read the hunks.
    pub for_models: bool,
    /// A path and some lines of its new version, if a model is to read no others.
    pub focus: Option<(String, Range<u32>)>,
    /// The path and text of each passage from another file that a model may be shown.
    pub passages: Vec<(String, String)>,
}

/// A changed file that a model may read.
#[derive(Debug)]
pub struct SourceFile {
    pub path: String,
    /// The file's text after the change, if that is known.
    pub text: Option<String>,
    pub hunks: Vec<Hunk>,
}

/// The result of [`analyse`]. All of its text is redacted.
#[derive(Debug)]
pub struct Analysis {
    /// The review so far, which has the digest, the files, the notes and the `findings`.
    pub draft: ReviewBuilder,
    /// The findings of the rules and the commit checks.
    pub findings: Vec<Finding>,
    /// The excerpts for a model to review, the most important first.
    pub excerpts: Vec<Excerpt>,
    /// The hunks of some deleted files, each with the index of its file. They are not pending in the draft, because only
    /// a review that reads the repository can find what still depends on them.
    pub deleted_hunks: Vec<(usize, Hunk)>,
    /// The files that a model may read, the most important first.
    pub sources: Vec<SourceFile>,
    /// The text of each of [`Input::passages`]. A passage from an ignored file is empty.
    pub passages: Vec<String>,
    pub commit_messages: Vec<String>,
    /// Each text of [`Input::prose`].
    pub prose: Vec<String>,
    pub policy: Policy,
    /// The number of different secrets that were redacted.
    pub secrets: usize,
    /// The redactor that makes prompts of this text fit for a model.
    pub redactor: Redactor,
}

/// Analyses a change. It fails only if the base revision's settings cannot be used.
///
/// The input is consumed, so that the caller is left with redacted text alone.
pub fn analyse(input: Input) -> Result<Analysis, PolicyError> {
    Ok(analyse_unless(input, &|| false)?.expect("an analysis that cannot be cancelled has a result"))
}

/// Does as [`analyse`], but stops and returns `None` soon after `is_cancelled` has become true.
pub fn analyse_unless(input: Input, is_cancelled: IsCancelled<'_>) -> Result<Option<Analysis>, PolicyError> {
    let Input {
        change,
        files: mut versions,
        mut commits,
        mut prose,
        base_commits,
        base_files,
        defaults,
        for_models,
        focus,
        passages,
    } = input;
    let mut policy = Policy::for_change(&defaults, &base_files, &change.files)?;
    let mut files = Vec::new();
    for file_change in change.files.into_iter().take_while(|_| !is_cancelled()) {
        let versions = versions.remove(&file_change.path).unwrap_or_default();
        files.push(ChangedFile::new(file_change, versions, &policy));
    }

    let Scan { hits, suppressed, left_out, mut secrets } = scan::run_rules(&files, &policy, is_cancelled);
    if is_cancelled() {
        return Ok(None);
    }
    let messages = commits.iter_mut().map(|commit| &mut commit.message);
    let mut authors_words: Vec<_> = messages.chain(&mut prose).collect();
    let mut passages = scan_other_text(&mut secrets, &authors_words, passages, &policy);
    authors_words.extend(&mut passages);
    let redactor = redact_all(secrets, &mut files, authors_words, &mut policy);

    let mut findings = scan::into_findings(hits, &files);
    findings.extend(commits::check(&commits, &base_commits, &policy));
    findings.retain(|finding| finding.severity >= policy.min_severity_for(&finding.path));

    let order = priority_order(&files);
    let mut draft = ReviewBuilder::new(digest::write(&files, &order, is_cancelled), &change.only_in);
    for file in &files {
        draft.add_file(&file.change, file.skip);
    }
    binary::report_unread_text(&files, &policy, &mut draft);
    draft.add_findings(findings.clone());
    if !for_models {
        draft.mark_rules_only();
    }
    let notes = notes::on_files(&files, &policy).into_iter().chain(suppression_note(suppressed));
    for note in notes.chain(left_out_note(left_out)).chain(scope_note(for_models, focus.as_ref())) {
        draft.add_note(note);
    }

    let reads_deleted = for_models && focus.is_none() && !redactor.hides_everything();
    let deleted_hunks = if reads_deleted { deleted::hunks_to_read(&files, &order) } else { Vec::new() };
    let (excerpts, sources) = if for_models && redactor.hides_everything() {
        fail_for_too_many_secrets(&files, &mut draft);
        Default::default()
    } else if for_models {
        prepare_for_models(&mut files, &order, focus.as_ref(), &mut draft, is_cancelled)
    } else {
        Default::default()
    };
    let commit_messages = commits.into_iter().map(|commit| commit.message).collect();
    let secrets = redactor.secret_count();
    let analysis = Analysis {
        draft,
        findings,
        excerpts,
        deleted_hunks,
        sources,
        passages,
        commit_messages,
        prose,
        policy,
        secrets,
        redactor,
    };
    Ok(Some(analysis).filter(|_| !is_cancelled()))
}

/// Adds the secrets of the author's words, the guidance and the passages to `secrets`. Returns the passages' texts.
fn scan_other_text(
    secrets: &mut Secrets,
    authors_words: &[&mut String],
    passages: Vec<(String, String)>,
    policy: &Policy,
) -> Vec<String> {
    for prose in authors_words.iter().map(|text| text.as_str()).chain(policy.guidance_texts()) {
        secrets.scan_prose(prose, &policy.rules);
    }
    let mut texts = Vec::new();
    for (path, text) in passages {
        let text = if policy.ignores(&path) { String::new() } else { text };
        secrets.scan_file(&path, &text, &policy.rules);
        texts.push(text);
    }
    texts
}

/// Replaces the secrets in all the text that leaves the analysis.
fn redact_all(secrets: Secrets, files: &mut [ChangedFile], texts: Vec<&mut String>, policy: &mut Policy) -> Redactor {
    let redactor = secrets.into_redactor();
    for file in files {
        file.redact(&redactor);
    }
    for text in texts {
        redactor.redact(text);
    }
    for text in policy.guidance_texts_mut() {
        redactor.redact(text);
    }
    redactor
}

fn fail_for_too_many_secrets(files: &[ChangedFile], draft: &mut ReviewBuilder) {
    for (index, _) in files.iter().enumerate().filter(|(_, file)| file.skip.is_none()) {
        draft.fail_file(index, FailureReason::TooLarge);
    }
    let limit = MAX_SECRET_BYTES >> 20;
    let message =
        format!("the change holds over {limit} MiB of secrets, so no model read it; ignore the files with them");
    draft.add_problem(Problem::new(Stage::Analysis, message));
}

/// Takes the text out of the files that a model may read, and adds their excerpts to `draft` as pending.
fn prepare_for_models(
    files: &mut [ChangedFile],
    order: &[usize],
    focus: Option<&(String, Range<u32>)>,
    draft: &mut ReviewBuilder,
    is_cancelled: IsCancelled<'_>,
) -> (Vec<Excerpt>, Vec<SourceFile>) {
    let mut excerpts = Vec::new();
    let mut sources = Vec::new();
    let mut bytes_so_far = 0;
    for &index in order.iter().take_while(|_| !is_cancelled()) {
        let file = &mut files[index];
        if file.skip.is_some() {
            continue;
        }
        let may_parse = bytes_so_far < MAX_TOTAL_PARSED_BYTES;
        bytes_so_far += file.change.hunks.iter().map(Hunk::byte_len).sum::<usize>();
        if focus.is_none_or(|(path, _)| *path == file.change.path) {
            for hunk in
                split::split_hunks(file, focus.map(|(_, lines)| lines), may_parse).take_while(|_| !is_cancelled())
            {
                if excerpts.len() == MAX_EXCERPTS {
                    let message = format!("the change has over {MAX_EXCERPTS} hunks, which no review reads; split it");
                    draft.add_problem(Problem::new(Stage::Budget, message));
                    draft.fail_file(index, FailureReason::Budget);
                    break;
                }
                excerpts.push(draft.add_pending(index, hunk));
            }
        }
        sources.push(SourceFile {
            path: file.change.path.clone(),
            text: file.full_text.take().map(|full_text| full_text.new),
            hunks: std::mem::take(&mut file.change.hunks),
        });
    }
    (excerpts, sources)
}
