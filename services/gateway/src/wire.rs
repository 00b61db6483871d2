//! Between the API's messages and the types that the gateway works with.

use precedent_forge::ReviewComment;
use precedent_proto::{check_range, v1};
use precedent_review::{FileChange, FileOutcome, FileReport, Finding, Review, Severity, Side, Source, Status};

const MAX_COMMENT_ID_BYTES: usize = 256;

pub(crate) fn review(review: Review) -> v1::Review {
    let status = match review.status {
        Status::Complete => v1::ReviewStatus::Complete,
        Status::Partial => v1::ReviewStatus::Partial,
        Status::Failed => v1::ReviewStatus::Failed,
    };
    let usage = review.usage.into_iter().map(|(stage, it)| {
        (
            stage,
            v1::StageUsage {
                model: it.model,
                calls: it.calls,
                input_tokens: it.input_tokens,
                output_tokens: it.output_tokens,
            },
        )
    });
    v1::Review {
        id: review.id,
        repo: review.repo,
        head: review.head,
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
        usage: usage.collect(),
        timings: review.timings,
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
        change: change.into(),
        added: file.added,
        removed: file.removed,
        outcome: outcome.into(),
        reason: file.reason.unwrap_or_default(),
    }
}

pub(crate) fn finding(finding: Finding) -> v1::Finding {
    let side = match finding.side {
        Side::New => v1::Side::New,
        Side::Old => v1::Side::Old,
    };
    let source = match finding.source {
        Source::Rule => v1::FindingSource::Rule,
        Source::Model => v1::FindingSource::Model,
    };
    let severity = match finding.severity {
        Severity::Info => v1::Severity::Info,
        Severity::Warning => v1::Severity::Warning,
        Severity::Critical => v1::Severity::Critical,
    };
    let suggestion = finding.suggestion.map(|it| v1::Suggestion {
        line: it.line,
        end_line: it.end_line,
        text: it.text,
        original: it.original,
    });
    let precedents = finding.precedents.into_iter();
    let precedents = precedents.map(|it| v1::Precedent {
        url: it.url,
        path: it.path,
        comment: it.comment,
        similarity: it.similarity,
    });
    v1::Finding {
        path: finding.path,
        line: finding.line,
        end_line: finding.end_line,
        side: side.into(),
        near_line: finding.near_line.unwrap_or_default(),
        source: source.into(),
        rule_id: finding.rule_id.unwrap_or_default(),
        category: finding.category,
        severity: severity.into(),
        confidence: finding.confidence,
        message: finding.message,
        check: finding.check,
        fingerprint: finding.fingerprint,
        code: finding.code,
        suggestion,
        precedents: precedents.collect(),
    }
}

pub(crate) fn comment((index, comment): (usize, v1::ReviewComment)) -> Result<ReviewComment, tonic::Status> {
    let v1::ReviewComment { id, in_reply_to, path, diff_hunk, body, author, url, created_at } = comment;
    if let Some((field, _)) = [("id", &id), ("path", &path), ("body", &body)].into_iter().find(|(_, it)| it.is_empty())
    {
        return Err(tonic::Status::invalid_argument(format!("comments[{index}].{field} is missing")));
    }
    check_range(&format!("the size of comments[{index}].id"), id.len(), 1..=MAX_COMMENT_ID_BYTES)?;
    Ok(ReviewComment { id, in_reply_to, path, diff_hunk, body, author, url, created_at })
}
