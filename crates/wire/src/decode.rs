//! From the API's messages.
//!
//! A newer gateway may send or store values that this program does not know. Each is read as the cautious choice.

use precedent_domain::{
    Explanation, FileChange, FileOutcome, FileReport, Finding, PassReport, Precedent, Problem, Review, Severity, Side,
    Snippet, Source, StageUsage, Status, Suggestion, Verdict,
};
use precedent_proto::v1;

pub fn review(review: v1::Review) -> Review {
    let status = match review.status() {
        v1::ReviewStatus::Complete => Status::Complete,
        v1::ReviewStatus::Partial => Status::Partial,
        v1::ReviewStatus::Failed | v1::ReviewStatus::Unspecified => Status::Failed,
    };
    Review {
        id: review.id,
        repo: review.repo,
        head: review.head,
        pull_request: review.pull_request,
        status,
        summary: review.summary,
        teaser: review.teaser,
        digest: review.digest,
        files: review.files.into_iter().map(file).collect(),
        findings: review.findings.into_iter().map(finding).collect(),
        omitted_findings: review.omitted_findings,
        problems: review
            .problems
            .into_iter()
            .map(|v1::Problem { stage, message }| Problem { stage, message })
            .collect(),
        notes: review.notes,
        context: review.context,
        usage: review.usage.into_iter().map(|(stage, it)| (stage, usage(it))).collect(),
        explanation: review.explanation.into_iter().map(explanation).collect(),
        timings: review.timings,
    }
}

pub fn usage(v1::StageUsage { model, calls, cached_calls, input_tokens, output_tokens }: v1::StageUsage) -> StageUsage {
    StageUsage { model, calls, cached_calls, input_tokens, output_tokens }
}

pub fn suggestion(v1::Suggestion { line, end_line, text, original }: v1::Suggestion) -> Suggestion {
    Suggestion { line, end_line, text, original }
}

fn explanation(v1::Explanation { path, line, end_line, passes, candidates }: v1::Explanation) -> Explanation {
    let snippet =
        |v1::Snippet { kind, title, path, line, end_line, text }| Snippet { kind, title, path, line, end_line, text };
    let passes = passes.into_iter().map(|v1::PassReport { name, cached, context, prompt }| PassReport {
        name,
        cached,
        context: context.into_iter().map(snippet).collect(),
        prompt,
    });
    let candidates = candidates.into_iter().map(|it| {
        let severity = severity(it.severity());
        let v1::Verdict { pass, line, category, message, fate, reason, suggestion: patch, .. } = it;
        Verdict { pass, line, category, severity, message, fate, reason, suggestion: patch.map(suggestion) }
    });
    Explanation { path, line, end_line, passes: passes.collect(), candidates: candidates.collect() }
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
        old_path: unless_empty(file.old_path),
        added: file.added,
        removed: file.removed,
        reason: unless_empty(file.reason),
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

pub fn finding(finding: v1::Finding) -> Finding {
    Finding {
        side: if finding.side() == v1::Side::Old { Side::Old } else { Side::New },
        source: if finding.source() == v1::FindingSource::Rule { Source::Rule } else { Source::Model },
        severity: severity(finding.severity()).unwrap_or(Severity::Critical),
        path: finding.path,
        line: finding.line,
        end_line: finding.end_line,
        near_line: (finding.near_line > 0).then_some(finding.near_line),
        rule_id: unless_empty(finding.rule_id),
        category: finding.category,
        confidence: finding.confidence,
        message: finding.message,
        check: finding.check,
        fingerprint: finding.fingerprint,
        code: finding.code,
        suggestion: finding.suggestion.map(suggestion),
        precedents: finding.precedents.into_iter().map(precedent).collect(),
    }
}

pub fn precedent(precedent: v1::Precedent) -> Precedent {
    let (outcome, v1::Precedent { url, path, comment, similarity, repo, code, fix, .. }) =
        (precedent.outcome(), precedent);
    Precedent { url, path, comment, similarity, repo, code, outcome: outcome.into(), fix: fix.map(Into::into) }
}

fn unless_empty(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}
