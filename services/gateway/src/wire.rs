//! Between the API's messages and the types that the gateway works with.

use std::ops::Range;

use precedent_context::semantic::{self, Findings, Lookup, LookupKind, Passage};
use precedent_history::ReviewComment;
use precedent_proto::{check_range, v1};
use precedent_review::{
    BaseFile, Explanation, FileChange, FileOutcome, FileReport, Finding, PassReport, Precedent, Review, Severity, Side,
    Snippet, Source, StageUsage, Status, Suggestion, Verdict,
};

use crate::store::storable;

const MAX_COMMENT_ID_BYTES: usize = 256;
const MAX_COMMENT_BYTES: usize = 8 << 20;
const MAX_PASSAGES: usize = 100_000;
const MAX_LOOKUPS: usize = 10_000;

pub(crate) fn review(review: Review) -> v1::Review {
    let status = match review.status {
        Status::Complete => v1::ReviewStatus::Complete,
        Status::Partial => v1::ReviewStatus::Partial,
        Status::Failed => v1::ReviewStatus::Failed,
    };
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
        usage: review.usage.into_iter().map(|(stage, it)| (stage, usage(it))).collect(),
        explanation: review.explanation.into_iter().map(explanation).collect(),
        timings: review.timings,
    }
}

pub(crate) fn usage(
    StageUsage { model, calls, cached_calls, input_tokens, output_tokens }: StageUsage,
) -> v1::StageUsage {
    v1::StageUsage { model, calls, cached_calls, input_tokens, output_tokens }
}

pub(crate) fn suggestion(Suggestion { line, end_line, text, original }: Suggestion) -> v1::Suggestion {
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
        let Verdict { pass, line, category, severity, message, fate, reason, suggestion: patch } = it;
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
        suggestion: finding.suggestion.map(suggestion),
        precedents: finding.precedents.into_iter().map(precedent).collect(),
    }
}

pub(crate) fn precedent(
    Precedent { url, path, comment, similarity, repo, code, outcome, fix }: Precedent,
) -> v1::Precedent {
    let (outcome, fix) = (v1::ThreadOutcome::from(outcome).into(), fix.map(Into::into));
    v1::Precedent { url, path, comment, similarity, repo, code, outcome, fix }
}

pub(crate) fn comment((index, mut comment): (usize, v1::ReviewComment)) -> Result<ReviewComment, tonic::Status> {
    let required = [("id", &comment.id), ("path", &comment.path), ("body", &comment.body)];
    if let Some((field, _)) = required.into_iter().find(|(_, it)| it.is_empty()) {
        return Err(tonic::Status::invalid_argument(format!("comments[{index}].{field} is missing")));
    }
    check_range(&format!("the size of comments[{index}].id"), comment.id.len(), 1..=MAX_COMMENT_ID_BYTES)?;
    check_range(
        &format!("the size of comments[{index}]"),
        prost::Message::encoded_len(&comment),
        0..=MAX_COMMENT_BYTES,
    )?;
    // It is shown as a link.
    if !["https://", "http://"].iter().any(|scheme| comment.url.to_lowercase().starts_with(scheme)) {
        comment.url.clear();
    }
    // As the store would keep them, so that the index has the same ids and texts.
    [&mut comment.id, &mut comment.body, &mut comment.diff_hunk].into_iter().for_each(|it| *it = storable(it));
    Ok(comment.into())
}

pub(crate) fn base_files(files: Vec<v1::BaseFile>) -> Result<Vec<(String, Vec<u8>)>, tonic::Status> {
    check_range("the number of base_files", files.len(), 0..=BaseFile::MOST)?;
    Ok(files.into_iter().map(|it| (it.path, it.content)).collect())
}

pub(crate) fn line_range(field: &str, range: v1::LineRange) -> Result<(String, Range<u32>), tonic::Status> {
    let v1::LineRange { path, line, end_line } = range;
    check_range(&format!("the size of {field}.path"), path.len(), 1..=4096)?;
    check_range(&format!("{field}.line"), line as usize, 1..=i32::MAX as usize)?;
    check_range(&format!("{field}.end_line"), end_line as usize, line as usize..=i32::MAX as usize)?;
    Ok((path, line..end_line + 1))
}

/// A lookup of a kind that this gateway does not know is left out.
pub(crate) fn semantic(
    v1::SemanticContext { passages, lookups }: v1::SemanticContext,
) -> Result<Findings, tonic::Status> {
    check_range("the number of passages", passages.len(), 0..=MAX_PASSAGES)?;
    check_range(
        "the number of places in lookups",
        lookups.iter().map(|it| it.places.len().max(1)).sum(),
        0..=MAX_LOOKUPS,
    )?;
    lookups
        .iter()
        .try_for_each(|it| check_range("the number of a lookup's hits", it.hits.len(), 0..=semantic::MAX_HITS))?;
    for v1::Passage { text, .. } in &passages {
        check_range("the size of a passage", text.len(), 0..=semantic::MAX_PASSAGE_BYTES)?;
        check_range("the number of a passage's lines", text.lines().count(), 0..=semantic::MAX_PASSAGE_LINES)?;
    }
    let lookups = lookups.into_iter().filter_map(|lookup| {
        let kind = match lookup.kind() {
            v1::LookupKind::Definition => LookupKind::Definition,
            v1::LookupKind::TypeDefinition => LookupKind::TypeDefinition,
            v1::LookupKind::References => LookupKind::References,
            v1::LookupKind::Search => LookupKind::Search,
            v1::LookupKind::Unspecified => return None,
        };
        let places = lookup.places.iter().map(|it| (it.line, it.column)).collect();
        let hits = lookup.hits.iter().map(|it| (it.passage as usize, it.line)).collect();
        Some(Lookup { path: lookup.path, places, kind, symbol: lookup.symbol, hits })
    });
    let passages = passages.into_iter().map(|v1::Passage { path, line, text }| Passage { path, line, text });
    Ok(Findings { passages: passages.collect(), lookups: lookups.collect() })
}
