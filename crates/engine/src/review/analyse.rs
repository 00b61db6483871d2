//! Checking, parsing and analysing a change, without a model.
//!
//! This step consumes the request's text. Nothing that it returns holds a secret that the rules know.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use precedent_analysis::{
    Analysis, Commit, Defaults, FileVersions, Input, IsCancelled, Policy, Redactor, SourceFile, redact_files,
};
use precedent_context::semantic::{self, LspResults};
use precedent_diff::Hunk;
use precedent_domain::{
    Error, ErrorKind, Excerpt, Finding, LinkedIssue, LintResult, MAX_DESCRIPTION_BYTES, ReviewBuilder, UndoneFix,
    check_range,
};
use precedent_syntax::EditChecker;

use super::effort_request::EffortRequest;
use super::method::{Method, MethodOverrides};
use crate::engine::Engine;
use crate::input::{FileContent, LineRange, check_base_files, redacted_input_error};
use crate::metrics::Measurement;
use crate::ports::Snapshot;

const MAX_COMMIT_ID_BYTES: usize = 256;
const MAX_TITLE_BYTES: usize = 4 << 10;
const MAX_COMMITS: usize = 10_000;
const MAX_PASSAGES: usize = 100_000;
const MAX_LOOKUP_POSITIONS: usize = 10_000;

/// A change to be reviewed. Only the diff is needed, and the API's `ReviewRequest` documents each field.
#[derive(Debug, Default)]
pub struct Change {
    pub diff: Vec<u8>,
    pub base: String,
    pub head: String,
    pub title: String,
    pub description: String,
    /// The issues that a pull request's description links.
    pub issues: Vec<LinkedIssue>,
    pub commits: Vec<Commit>,
    pub base_commits: Vec<Commit>,
    /// The whole versions of changed files, by the paths that the diff gives.
    pub files: HashMap<String, FileVersions>,
    pub base_files: Vec<FileContent>,
    /// The operator's defaults for the repository's settings. A later one overrides an earlier one.
    pub defaults: Vec<Defaults>,
    pub undone_fixes: Vec<UndoneFix>,
}

/// How a caller wants a change to be reviewed. The API's `ReviewRequest` documents each field.
#[derive(Debug, Clone, Default)]
pub struct ReviewOptions {
    /// The effort, if it is not that of the settings.
    pub effort: Option<precedent_settings::Effort>,
    pub no_model: bool,
    pub no_cache: bool,
    pub explain: bool,
    pub focus: Option<LineRange>,
    pub method: Option<MethodOverrides>,
    /// What the caller's language servers know about the names in the change.
    pub lsp_results: LspResults,
    pub lint_results: Vec<LintResult>,
    /// Whether the findings may be posted on a pull request, where anyone who can read that sees their precedents.
    pub may_be_posted: bool,
}

/// A change that is ready for [`Engine::review`].
pub struct AnalysedChange {
    pub(super) builder: ReviewBuilder,
    /// The findings of the rules. The builder has them too.
    pub(super) early_findings: Vec<Finding>,
    /// The hunks that the models are to read, most important first.
    pub(super) excerpts: Vec<Excerpt>,
    /// The hunks of deleted files, by file, which are read only at `standard` and `deep`.
    pub(super) deleted_hunks: Vec<(usize, Hunk)>,
    /// The hunks that models have read in an earlier review, each with its findings.
    pub(super) carried: Vec<(Excerpt, Vec<Finding>)>,
    pub(super) lsp_results: LspResults,
    /// The linters' results, without their secrets.
    pub(super) lint_results: Vec<LintResult>,
    /// The undone fixes as the caller sent them. They are redacted when they become findings.
    pub(super) undone_fixes: Vec<UndoneFix>,
    pub(super) effort: EffortRequest,
    pub(super) details: ChangeDetails,
}

/// What the steps of a review know about the change, besides its hunks.
#[derive(Clone)]
pub(super) struct ChangeDetails {
    pub(super) head: String,
    pub(super) title: String,
    pub(super) description: String,
    pub(super) issues: Vec<LinkedIssue>,
    pub(super) commit_messages: Vec<String>,
    /// The files that a model may read, most important first.
    pub(super) sources: Arc<[SourceFile]>,
    pub(super) policy: Arc<Policy>,
    pub(super) redactor: Arc<Redactor>,
    pub(super) edit_checker: Arc<EditChecker>,
    pub(super) method: Method,
    pub(super) may_be_posted: bool,
    /// The key of the models and the settings, if [`Engine::carry_over`] has found one.
    pub(super) reviewer_key: Option<String>,
    pub(super) max_findings: usize,
    pub(super) uses_cache: bool,
    pub(super) explains: bool,
    /// The kinds of context that came with the request, as the result names them.
    pub(super) supplied_context: Vec<&'static str>,
}

impl Engine {
    /// Prepares a change for its review, or refuses it.
    ///
    /// This takes time in proportion to the diff, so it does not belong on an async thread. It stops soon after
    /// `is_cancelled` has become true.
    pub fn analyse(
        &self,
        change: Change,
        options: ReviewOptions,
        is_cancelled: IsCancelled<'_>,
    ) -> Result<AnalysedChange, Error> {
        let ReviewOptions {
            effort,
            no_model,
            no_cache,
            explain,
            focus,
            method,
            mut lsp_results,
            mut lint_results,
            may_be_posted,
        } = options;
        change.check_limits()?;
        check_lsp_limits(&lsp_results)?;
        check_range("the number of lint_results", lint_results.len(), 0..=LintResult::MAX_PER_REQUEST)?;
        let supplied_context = change.supplied_context();
        let chooses_method = focus.is_some() || method.is_some() || !lsp_results.lookups.is_empty();

        let Change {
            diff,
            head,
            title,
            description,
            mut issues,
            commits,
            base_commits,
            files,
            base_files,
            defaults,
            undone_fixes,
            ..
        } = change;
        let parsed = precedent_diff::parse(&diff).map_err(redacted_input_error)?;
        drop(diff);
        let focus = focus.map(|lines| lines.validate("focus")).transpose()?;
        let passages =
            lsp_results.passages.iter_mut().map(|passage| (passage.path.clone(), std::mem::take(&mut passage.text)));
        let passages = passages.collect();
        let issue_texts = issues.iter_mut().flat_map(|issue| [&mut issue.title, &mut issue.body]).map(std::mem::take);
        let input = Input {
            change: parsed,
            files,
            commits,
            prose: [title, description].into_iter().chain(issue_texts).collect(),
            base_commits,
            base_files,
            defaults,
            focus,
            passages,
            for_models: !no_model,
        };

        let analysis = precedent_analysis::analyse_unless(input, is_cancelled).map_err(redacted_input_error)?;
        let Analysis {
            draft: builder,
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
        } = analysis.ok_or_else(|| Error::new(ErrorKind::DeadlineExceeded, "the analysis was cancelled"))?;
        let effort = EffortRequest::new(&self.settings, effort, policy.effort, chooses_method);
        for (passage, redacted_text) in lsp_results.passages.iter_mut().zip(passages) {
            passage.text = redacted_text;
        }
        let readable: HashSet<_> = sources.iter().map(|source| &source.path).collect();
        lint_results.retain(|result| readable.contains(&result.path));
        redact_files(Vec::new(), lint_results.iter_mut().map(|result| &mut result.message).collect(), &policy);
        for result in &mut lint_results {
            result.message = redactor.seal(std::mem::take(&mut result.message)).into();
        }
        self.ports.metrics.record(Measurement::RedactedSecrets(secrets));

        let mut prose = prose.into_iter();
        let mut next_text = || prose.next().unwrap_or_default();
        let title = next_text();
        let description = next_text();
        for issue in &mut issues {
            issue.title = next_text();
            issue.body = next_text();
        }
        let details = ChangeDetails {
            head,
            title,
            description,
            issues,
            commit_messages,
            sources: sources.into(),
            max_findings: policy.max_findings.unwrap_or(self.settings.review.max_findings.get().into()),
            policy: policy.into(),
            redactor: redactor.into(),
            edit_checker: Arc::default(),
            may_be_posted,
            reviewer_key: None,
            method: Method::new(&self.settings, method.unwrap_or_default()),
            uses_cache: !no_cache,
            explains: explain,
            supplied_context,
        };
        Ok(AnalysedChange {
            builder,
            early_findings: findings,
            excerpts,
            deleted_hunks,
            carried: Vec::new(),
            lsp_results,
            lint_results,
            undone_fixes,
            effort,
            details,
        })
    }
}

impl AnalysedChange {
    /// Returns the number of hunks that the models are to read.
    pub fn hunk_count(&self) -> usize {
        self.excerpts.len()
    }

    /// Returns the findings that are known before any model is called.
    pub fn early_findings(&self) -> &[Finding] {
        &self.early_findings
    }

    /// Returns the cap on the review's findings.
    pub fn max_findings(&self) -> usize {
        self.details.max_findings
    }

    /// Returns the base revision's policy, which a snapshot of the repository must keep to.
    pub fn policy(&self) -> Arc<Policy> {
        self.details.policy.clone()
    }

    /// Lets the review read the repository, or gives the sentence that says what would.
    pub fn set_snapshot(&mut self, snapshot: Result<Arc<dyn Snapshot>, &'static str>) {
        self.effort.snapshot = snapshot;
    }

    /// Keeps the review at `quick`, whatever was asked. It gets the `note` if it might have been more.
    pub fn limit_to_quick(&mut self, note: String) {
        self.effort.limit = Some(note);
    }

    /// Gives access to the review under construction, so that the change's sender can add what it failed to fetch.
    pub fn builder(&mut self) -> &mut ReviewBuilder {
        &mut self.builder
    }
}

impl Change {
    fn check_limits(&self) -> Result<(), Error> {
        check_range("the size of base", self.base.len(), 0..=MAX_COMMIT_ID_BYTES)?;
        check_range("the size of head", self.head.len(), 0..=MAX_COMMIT_ID_BYTES)?;
        check_range("the size of title", self.title.len(), 0..=MAX_TITLE_BYTES)?;
        check_range("the size of description", self.description.len(), 0..=MAX_DESCRIPTION_BYTES)?;
        check_range("the number of commits", self.commits.len().max(self.base_commits.len()), 0..=MAX_COMMITS)?;
        check_range("the number of undone_fixes", self.undone_fixes.len(), 0..=UndoneFix::MAX_PER_REVIEW)?;
        for undone in &self.undone_fixes {
            check_range("the size of an undone fix's commit", undone.commit.len(), 1..=MAX_COMMIT_ID_BYTES)?;
            check_range("the size of an undone fix", undone.size(), 0..=UndoneFix::MAX_BYTES)?;
        }
        check_base_files(&self.base_files)
    }

    fn supplied_context(&self) -> Vec<&'static str> {
        let counts = [
            ("commits", self.commits.len()),
            ("files", self.files.len()),
            ("settings", self.base_files.len()),
            ("issues", self.issues.len()),
        ];
        counts.into_iter().filter(|&(_, count)| count > 0).map(|(kind, _)| kind).collect()
    }
}

fn check_lsp_limits(LspResults { passages, lookups }: &LspResults) -> Result<(), Error> {
    check_range("the number of passages", passages.len(), 0..=MAX_PASSAGES)?;
    let positions = lookups.iter().map(|lookup| lookup.places.len().max(1)).sum();
    check_range("the number of places in lookups", positions, 0..=MAX_LOOKUP_POSITIONS)?;
    for lookup in lookups {
        check_range("the number of a lookup's hits", lookup.hits.len(), 0..=semantic::MAX_HITS)?;
    }
    for passage in passages {
        check_range("the size of a passage", passage.text.len(), 0..=semantic::MAX_PASSAGE_BYTES)?;
        check_range("the number of a passage's lines", passage.text.lines().count(), 0..=semantic::MAX_PASSAGE_LINES)?;
    }
    Ok(())
}
