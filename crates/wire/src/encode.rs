//! To the API's messages.

use precedent_domain::{
    Explanation, FileChange, FileOutcome, FileReport, Finding, PassReport, Precedent, Review, Severity, Side, Snippet,
    Source, StageUsage, Status, Suggestion, Verdict,
};
use precedent_proto::v1;

pub fn review(review: Review) -> v1::Review {
    let status = match review.status {
        Status::Complete => v1::ReviewStatus::Complete,
        Status::Partial => v1::ReviewStatus::Partial,
        Status::Failed => v1::ReviewStatus::Failed,
    };
    v1::Review {
        id: review.id,
        repo: review.repo,
        head: review.head,
        pull_request: review.pull_request,
        status: status.into(),
        summary: review.summary,
        teaser: review.teaser,
        digest: review.digest,
        files: review.files.into_iter().map(file).collect(),
        findings: review.findings.into_iter().map(finding).collect(),
        omitted_findings: review.omitted_findings,
        problems: review.problems.into_iter().map(|it| v1::Problem { stage: it.stage, message: it.message }).collect(),
        notes: review.notes,
        context: review.context,
        usage: review.usage.into_iter().map(|(stage, it)| (stage, usage(it))).collect(),
        explanation: review.explanation.into_iter().map(explanation).collect(),
        timings: review.timings,
    }
}

pub fn usage(StageUsage { model, calls, cached_calls, input_tokens, output_tokens }: StageUsage) -> v1::StageUsage {
    v1::StageUsage { model, calls, cached_calls, input_tokens, output_tokens }
}

pub fn suggestion(Suggestion { line, end_line, text, original }: Suggestion) -> v1::Suggestion {
    v1::Suggestion { line, end_line, text, original }
}

fn explanation(Explanation { path, line, end_line, passes, candidates }: Explanation) -> v1::Explanation {
    let snippet =
        |Snippet { kind, title, path, line, end_line, text }| v1::Snippet { kind, title, path, line, end_line, text };
    let passes = passes.into_iter().map(|PassReport { name, cached, context, prompt }| v1::PassReport {
        name,
        cached,
        context: context.into_iter().map(snippet).collect(),
        prompt,
    });
    let candidates = candidates.into_iter().map(|it| {
        let Verdict { pass, line, category, severity: level, message, fate, reason, suggestion: patch } = it;
        let severity = level.map_or(v1::Severity::Unspecified, severity).into();
        v1::Verdict { pass, line, category, severity, message, fate, reason, suggestion: patch.map(suggestion) }
    });
    v1::Explanation { path, line, end_line, passes: passes.collect(), candidates: candidates.collect() }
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
        change: change.into(),
        added: file.added,
        removed: file.removed,
        outcome: outcome.into(),
        reason: file.reason.unwrap_or_default(),
    }
}

pub fn finding(finding: Finding) -> v1::Finding {
    let side = match finding.side {
        Side::New => v1::Side::New,
        Side::Old => v1::Side::Old,
    };
    let source = match finding.source {
        Source::Rule => v1::FindingSource::Rule,
        Source::Model => v1::FindingSource::Model,
    };
    v1::Finding {
        path: finding.path,
        line: finding.line,
        end_line: finding.end_line,
        side: side.into(),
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
    }
}

pub fn precedent(Precedent { url, path, comment, similarity, repo, code, outcome, fix }: Precedent) -> v1::Precedent {
    let (outcome, fix) = (v1::ThreadOutcome::from(outcome).into(), fix.map(Into::into));
    v1::Precedent { url, path, comment, similarity, repo, code, outcome, fix }
}

fn severity(severity: Severity) -> v1::Severity {
    match severity {
        Severity::Info => v1::Severity::Info,
        Severity::Warning => v1::Severity::Warning,
        Severity::Critical => v1::Severity::Critical,
    }
}
