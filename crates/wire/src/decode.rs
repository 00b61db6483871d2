//! Converts the API's messages to a review and its parts.
//!
//! A newer gateway may send or store values that this program does not know. Each is read as the cautious choice.

use precedent_domain::{
    Answer, Citation, Effort, Explanation, FileChange, FileOutcome, FileReport, Finding, IssueReport, LintResult,
    PassReport, Precedent, Problem, Review, Revision, Severity, Side, Snippet, Source, StageUsage, Status, Suggestion,
    UndoneFix, Verdict, Verification,
};
use precedent_proto::v1;

/// Decodes a review. An unknown status is read as failed, and so is an unknown outcome of a file.
pub fn review(review: v1::Review) -> Review {
    let status = match review.status() {
        v1::ReviewStatus::Complete => Status::Complete,
        v1::ReviewStatus::Partial => Status::Partial,
        v1::ReviewStatus::Failed | v1::ReviewStatus::Unspecified => Status::Failed,
    };
    let effort = match review.effort() {
        v1::Effort::Standard => Effort::Standard,
        v1::Effort::Deep => Effort::Deep,
        v1::Effort::Quick | v1::Effort::Auto | v1::Effort::Unspecified => Effort::Quick,
    };
    Review {
        id: review.id,
        repo: review.repo,
        head: review.head,
        pull_request: review.pull_request,
        status,
        effort,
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

fn issue(v1::IssueReport { number, url, title, compared, missing }: v1::IssueReport) -> IssueReport {
    IssueReport { number, url, title, compared, missing }
}

/// Decodes the answer to a question.
pub fn answer(v1::Answer { text, evidence, notes, usage: used }: v1::Answer) -> Answer {
    let usage = used.into_iter().map(|(stage, used)| (stage, usage(used))).collect();
    Answer { text, evidence: evidence.into_iter().map(citation).collect(), notes, usage, ..Answer::default() }
}

/// Decodes the usage of one stage.
pub fn usage(
    v1::StageUsage { model, calls, cached_calls, input_tokens, cached_tokens, output_tokens }: v1::StageUsage,
) -> StageUsage {
    StageUsage { model, calls, cached_calls, input_tokens, cached_tokens, output_tokens }
}

/// Decodes a patch.
pub fn suggestion(v1::Suggestion { line, end_line, text, original }: v1::Suggestion) -> Suggestion {
    Suggestion { line, end_line, text, original }
}

fn problem(v1::Problem { stage, message }: v1::Problem) -> Problem {
    Problem { stage, message }
}

fn explanation(v1::Explanation { path, line, end_line, passes, candidates }: v1::Explanation) -> Explanation {
    let passes = passes.into_iter().map(pass).collect();
    let candidates = candidates.into_iter().map(verdict).collect();
    Explanation { path, line, end_line, passes, candidates }
}

fn pass(v1::PassReport { name, cached, context, prompt, tool_calls }: v1::PassReport) -> PassReport {
    PassReport { name, cached, context: context.into_iter().map(snippet).collect(), prompt, tool_calls }
}

fn snippet(v1::Snippet { kind, title, path, line, end_line, text }: v1::Snippet) -> Snippet {
    Snippet { kind, title, path, line, end_line, text }
}

fn verdict(verdict: v1::Verdict) -> Verdict {
    Verdict {
        severity: severity(verdict.severity()),
        pass: verdict.pass,
        line: verdict.line,
        category: verdict.category,
        message: verdict.message,
        fate: verdict.fate,
        reason: verdict.reason,
        suggestion: verdict.suggestion.map(suggestion),
    }
}

fn file(file: v1::FileReport) -> FileReport {
    FileReport {
        change: match file.change() {
            v1::FileChange::Added => FileChange::Added,
            v1::FileChange::Deleted => FileChange::Deleted,
            v1::FileChange::Modified | v1::FileChange::Unspecified => FileChange::Modified,
            v1::FileChange::Renamed => FileChange::Renamed,
            v1::FileChange::Copied => FileChange::Copied,
            v1::FileChange::TypeChanged => FileChange::TypeChanged,
        },
        outcome: match file.outcome() {
            v1::FileOutcome::Reviewed => FileOutcome::Reviewed,
            v1::FileOutcome::Skipped => FileOutcome::Skipped,
            v1::FileOutcome::Failed | v1::FileOutcome::Unspecified => FileOutcome::Failed,
        },
        path: file.path,
        old_path: non_empty(file.old_path),
        first_added_line: file.first_added_line,
        added: file.added,
        removed: file.removed,
        reason: non_empty(file.reason),
    }
}

fn severity(severity: v1::Severity) -> Option<Severity> {
    match severity {
        v1::Severity::Unspecified => None,
        v1::Severity::Info => Some(Severity::Info),
        v1::Severity::Warning => Some(Severity::Warning),
        v1::Severity::Critical => Some(Severity::Critical),
    }
}

/// Decodes a finding. An unknown severity is read as critical.
pub fn finding(finding: v1::Finding) -> Finding {
    Finding {
        side: side(finding.side()),
        source: if finding.source() == v1::FindingSource::Rule { Source::Rule } else { Source::Model },
        severity: severity(finding.severity()).unwrap_or(Severity::Critical),
        verification: match finding.verification() {
            v1::Verification::Unspecified => Verification::NotTried,
            v1::Verification::Verified => Verification::Verified,
            v1::Verification::Unverified => Verification::Unverified,
        },
        path: finding.path,
        line: finding.line,
        end_line: finding.end_line,
        near_line: (finding.near_line > 0).then_some(finding.near_line),
        rule_id: non_empty(finding.rule_id),
        category: finding.category,
        confidence: finding.confidence,
        message: finding.message,
        check: finding.check,
        fingerprint: finding.fingerprint,
        code: finding.code,
        suggestion: finding.suggestion.map(suggestion),
        precedents: finding.precedents.into_iter().map(precedent).collect(),
        evidence: finding.evidence.into_iter().map(citation).collect(),
        other_places: finding.other_places.into_iter().map(citation).collect(),
        proof: None,
    }
}

fn citation(citation: v1::Citation) -> Citation {
    let revision = revision(citation.side());
    let v1::Citation { path, line, end_line, why, code, url, .. } = citation;
    Citation { path, line, end_line, revision, why, code, url }
}

fn side(side: v1::Side) -> Side {
    if side == v1::Side::Old { Side::Old } else { Side::New }
}

pub(crate) fn revision(side: v1::Side) -> Revision {
    if side == v1::Side::Old { Revision::Base } else { Revision::Head }
}

/// Decodes a past comment that a finding cites.
pub fn precedent(precedent: v1::Precedent) -> Precedent {
    let outcome = precedent.outcome().into();
    let v1::Precedent { url, path, comment, similarity, repo, code, fix, commit, .. } = precedent;
    Precedent { url, path, comment, similarity, repo, code, outcome, fix: fix.map(Into::into), commit }
}

pub fn undone_fix(undone: v1::UndoneFix) -> UndoneFix {
    let side = side(undone.side());
    let v1::UndoneFix { path, line, near_line, code, commit, message, edit, .. } = undone;
    let near_line = (near_line > 0).then_some(near_line);
    UndoneFix { path, line, side, near_line, code, commit, message, edit: edit.unwrap_or_default().into() }
}

pub fn lint_result(v1::LintResult { lines, tool, rule, message }: v1::LintResult) -> LintResult {
    let v1::LineRange { path, line, end_line } = lines.unwrap_or_default();
    LintResult { path, line, end_line, side: Side::New, tool, rule, message }
}

fn non_empty(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}
