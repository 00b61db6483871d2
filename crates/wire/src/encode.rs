//! Converts a review and its parts to the API's messages.

use precedent_domain::{
    Answer, Citation, Effort, Explanation, FileChange, FileOutcome, FileReport, Finding, IssueReport, LintResult,
    PassReport, Precedent, Problem, Review, Revision, Severity, Snippet, Source, StageUsage, Status, Suggestion,
    UndoneFix, Verdict, Verification,
};
use precedent_proto::v1;

/// Encodes a review.
pub fn review(review: Review) -> v1::Review {
    let status = match review.status {
        Status::Complete => v1::ReviewStatus::Complete,
        Status::Partial => v1::ReviewStatus::Partial,
        Status::Failed => v1::ReviewStatus::Failed,
    };
    let effort = match review.effort {
        Effort::Quick => v1::Effort::Quick,
        Effort::Standard => v1::Effort::Standard,
        Effort::Deep => v1::Effort::Deep,
    };
    v1::Review {
        id: review.id,
        repo: review.repo,
        head: review.head,
        pull_request: review.pull_request,
        status: status.into(),
        effort: effort.into(),
        rules_only: review.rules_only,
        shadow: review.shadow,
        effort_advice: review.effort_advice,
        summary: review.summary,
        teaser: review.teaser,
        digest: review.digest,
        files: review.files.into_iter().map(file).collect(),
        findings: review.findings.into_iter().map(finding).collect(),
        omitted_findings: review.omitted_findings,
        problems: review.problems.into_iter().map(problem).collect(),
        notes: review.notes,
        public_notes: review.public_notes,
        issues: review.issues.into_iter().map(issue).collect(),
        context: review.context,
        usage: review.usage.into_iter().map(|(stage, used)| (stage, usage(used))).collect(),
        explanation: review.explanation.into_iter().map(explanation).collect(),
        timings: review.timings,
    }
}

fn issue(IssueReport { number, url, title, compared, missing }: IssueReport) -> v1::IssueReport {
    v1::IssueReport { number, url, title, compared, missing }
}

/// Encodes the answer to a question.
pub fn answer(Answer { text, evidence, notes, usage: used, .. }: Answer) -> v1::Answer {
    let usage = used.into_iter().map(|(stage, used)| (stage, usage(used))).collect();
    v1::Answer { text, evidence: evidence.into_iter().map(citation).collect(), notes, usage }
}

/// Encodes the usage of one stage.
pub fn usage(
    StageUsage { model, calls, cached_calls, input_tokens, cached_tokens, output_tokens }: StageUsage,
) -> v1::StageUsage {
    v1::StageUsage { model, calls, cached_calls, input_tokens, cached_tokens, output_tokens }
}

/// Encodes a patch.
pub fn suggestion(Suggestion { line, end_line, text, original }: Suggestion) -> v1::Suggestion {
    v1::Suggestion { line, end_line, text, original }
}

fn problem(Problem { stage, message }: Problem) -> v1::Problem {
    v1::Problem { stage, message }
}

fn explanation(Explanation { path, line, end_line, passes, candidates }: Explanation) -> v1::Explanation {
    let passes = passes.into_iter().map(pass).collect();
    let candidates = candidates.into_iter().map(verdict).collect();
    v1::Explanation { path, line, end_line, passes, candidates }
}

fn pass(PassReport { name, cached, context, prompt, tool_calls }: PassReport) -> v1::PassReport {
    v1::PassReport { name, cached, context: context.into_iter().map(snippet).collect(), prompt, tool_calls }
}

fn snippet(Snippet { kind, title, path, line, end_line, text }: Snippet) -> v1::Snippet {
    v1::Snippet { kind, title, path, line, end_line, text }
}

fn verdict(verdict: Verdict) -> v1::Verdict {
    v1::Verdict {
        severity: verdict.severity.map_or(v1::Severity::Unspecified, severity).into(),
        pass: verdict.pass,
        line: verdict.line,
        category: verdict.category,
        message: verdict.message,
        fate: verdict.fate,
        reason: verdict.reason,
        suggestion: verdict.suggestion.map(suggestion),
    }
}

fn file(file: FileReport) -> v1::FileReport {
    let change = match file.change {
        FileChange::Added => v1::FileChange::Added,
        FileChange::Deleted => v1::FileChange::Deleted,
        FileChange::Modified => v1::FileChange::Modified,
        FileChange::Renamed => v1::FileChange::Renamed,
        FileChange::Copied => v1::FileChange::Copied,
        FileChange::TypeChanged => v1::FileChange::TypeChanged,
    };
    let outcome = match file.outcome {
        FileOutcome::Reviewed => v1::FileOutcome::Reviewed,
        FileOutcome::Skipped => v1::FileOutcome::Skipped,
        FileOutcome::Failed => v1::FileOutcome::Failed,
    };
    v1::FileReport {
        path: file.path,
        old_path: file.old_path.unwrap_or_default(),
        first_added_line: file.first_added_line,
        change: change.into(),
        added: file.added,
        removed: file.removed,
        outcome: outcome.into(),
        reason: file.reason.unwrap_or_default(),
    }
}

/// Encodes a finding.
pub fn finding(finding: Finding) -> v1::Finding {
    let source = match finding.source {
        Source::Rule => v1::FindingSource::Rule,
        Source::Model => v1::FindingSource::Model,
    };
    let verification = match finding.verification {
        Verification::NotTried => v1::Verification::Unspecified,
        Verification::Verified => v1::Verification::Verified,
        Verification::Unverified => v1::Verification::Unverified,
    };
    v1::Finding {
        path: finding.path,
        line: finding.line,
        end_line: finding.end_line,
        side: side(finding.side.revision()).into(),
        near_line: finding.near_line.unwrap_or_default(),
        source: source.into(),
        rule_id: finding.rule_id.unwrap_or_default(),
        category: finding.category,
        severity: severity(finding.severity).into(),
        confidence: finding.confidence,
        message: finding.message,
        check: finding.check,
        fingerprint: finding.fingerprint,
        code: finding.code,
        suggestion: finding.suggestion.map(suggestion),
        precedents: finding.precedents.into_iter().map(precedent).collect(),
        verification: verification.into(),
        evidence: finding.evidence.into_iter().map(citation).collect(),
        other_places: finding.other_places.into_iter().map(citation).collect(),
    }
}

fn citation(Citation { path, line, end_line, revision, why, code, url }: Citation) -> v1::Citation {
    v1::Citation { path, line, end_line, side: side(revision).into(), why, code, url }
}

pub(crate) fn side(revision: Revision) -> v1::Side {
    match revision {
        Revision::Head => v1::Side::New,
        Revision::Base => v1::Side::Old,
    }
}

/// Encodes a past comment that a finding cites.
pub fn precedent(precedent: Precedent) -> v1::Precedent {
    let Precedent { url, path, comment, similarity, repo, code, outcome, fix, commit } = precedent;
    let outcome = v1::ThreadOutcome::from(outcome).into();
    let fix = fix.map(Into::into);
    v1::Precedent { url, path, comment, similarity, repo, code, outcome, fix, commit }
}

pub fn undone_fix(
    UndoneFix { path, line, side: file_side, near_line, code, commit, message, edit }: UndoneFix,
) -> v1::UndoneFix {
    let side = side(file_side.revision()).into();
    let near_line = near_line.unwrap_or_default();
    v1::UndoneFix { path, line, side, near_line, code, commit, message, edit: Some(edit.into()) }
}

pub fn lint_result(LintResult { path, line, end_line, tool, rule, message, .. }: LintResult) -> v1::LintResult {
    v1::LintResult { lines: Some(v1::LineRange { path, line, end_line }), tool, rule, message }
}

fn severity(severity: Severity) -> v1::Severity {
    match severity {
        Severity::Info => v1::Severity::Info,
        Severity::Warning => v1::Severity::Warning,
        Severity::Critical => v1::Severity::Critical,
    }
}
