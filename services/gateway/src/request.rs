//! A review request that has been checked, parsed and analysed. Nothing in it holds a secret that the rules know.

use precedent_analysis::{Analysis, Commit, Input, Policy, Source, Versions};
use precedent_context::semantic::Findings;
use precedent_forge::Repo;
use precedent_proto::check_range;
use precedent_proto::v1::{self, ReviewRequest};
use precedent_review::{Draft, Excerpt, Finding, HunkOutcome, Piece, Sifted, sift};
use tonic::Status;

use crate::method::Method;
use crate::metrics::METRICS;
use crate::wire;

const MAX_ID_BYTES: usize = 256;
const MAX_COMMITS: usize = 10_000;

pub(crate) struct ValidRequest {
    pub(crate) draft: Draft,
    /// Those that need no model, which the draft has too.
    pub(crate) findings: Vec<Finding>,
    /// What the models are to read, most important first. Empty if the request allows no model.
    pub(crate) excerpts: Vec<Excerpt>,
    /// Whether models have read other excerpts in an earlier review.
    pub(crate) is_continued: bool,
    pub(crate) semantic: Findings,
    pub(crate) about: About,
}

/// What the request says about the change, besides its diff.
pub(crate) struct About {
    pub(crate) repo: Option<Repo>,
    pub(crate) head: String,
    pub(crate) commit_messages: Vec<String>,
    /// The files that a model may read, most important first.
    pub(crate) sources: Vec<Source>,
    pub(crate) method: Method,
    pub(crate) policy: Policy,
    /// The kinds of context that came with the request.
    pub(crate) context: Vec<&'static str>,
}

impl About {
    pub(crate) fn max_findings(&self) -> usize {
        self.policy.max_findings.unwrap_or(self.method.max_findings)
    }
}

impl ValidRequest {
    /// Takes time in proportion to the diff, so it does not belong on an async thread.
    pub(crate) fn new(request: ReviewRequest, repo: Option<Repo>, method: Method) -> Result<Self, Status> {
        let ReviewRequest {
            diff,
            base,
            head,
            commits,
            base_commits,
            files,
            base_files,
            no_model,
            semantic_context,
            focus,
            ..
        } = request;
        let diff = diff.ok_or_else(|| Status::invalid_argument("diff is missing; in JSON, send it as base64"))?;
        check_range("the size of base", base.len(), 0..=MAX_ID_BYTES)?;
        check_range("the size of head", head.len(), 0..=MAX_ID_BYTES)?;
        check_range("the number of commits", commits.len().max(base_commits.len()), 0..=MAX_COMMITS)?;
        let mut semantic = wire::semantic(semantic_context.unwrap_or_default())?;
        let change = precedent_diff::parse(&diff).map_err(|error| refusal(&error))?;
        drop(diff);

        let sent = [("commits", commits.len()), ("files", files.len()), ("settings", base_files.len())];
        let commit = |v1::Commit { id, message, signed }| Commit { id, message, signed };
        let input = Input {
            change,
            files: files.into_iter().map(|it| (it.path, Versions { base: it.base, head: it.head })).collect(),
            commits: commits.into_iter().map(commit).collect(),
            base_commits: base_commits.into_iter().map(commit).collect(),
            base_files: wire::base_files(base_files)?,
            focus: focus.map(|it| wire::line_range("focus", it)).transpose()?,
            passages: semantic.passages.iter_mut().map(|it| (it.path.clone(), std::mem::take(&mut it.text))).collect(),
            for_models: !no_model,
        };
        let Analysis { draft, findings, excerpts, sources, passages, commit_messages, policy, secrets } =
            precedent_analysis::analyse(input).map_err(|error| refusal(&error))?;
        semantic.passages.iter_mut().zip(passages).for_each(|(passage, redacted)| passage.text = redacted);
        METRICS.secrets.inc_by(secrets as u64);
        let context = sent.into_iter().filter(|(_, count)| *count > 0).map(|(kind, _)| kind).collect();
        Ok(Self {
            draft,
            findings,
            excerpts,
            is_continued: false,
            semantic,
            about: About { repo, head, commit_messages, sources, method, policy, context },
        })
    }

    /// Takes what is in `seen` away from the models, and gives that as it now stands.
    pub(crate) fn continue_from(&mut self, seen: &[Piece]) -> Vec<Piece> {
        let Sifted { new, known } = sift(seen, std::mem::take(&mut self.excerpts));
        (self.excerpts, self.is_continued) = (new, !known.is_empty());
        let carry = |(excerpt, findings): (Excerpt, Vec<Finding>)| {
            self.findings.extend(findings.clone());
            self.draft
                .record(&excerpt, HunkOutcome { read: true, findings: findings.clone(), ..HunkOutcome::default() });
            Piece::new(&excerpt, findings)
        };
        known.into_iter().map(carry).collect()
    }
}

/// The error may quote the request.
pub(crate) fn refusal(error: &impl ToString) -> Status {
    Status::invalid_argument(precedent_analysis::redact(&error.to_string()))
}
