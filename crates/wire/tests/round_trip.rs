//! A review survives the way to the API's bytes and back.
//!
//! The samples name every field, so a field that is added to a type must be given a value here too.

use precedent_domain::{
    Citation, Effort, Explanation, FileChange, FileOutcome, FileReport, Finding, Fix, IssueReport, Outcome, PassReport,
    Precedent, Problem, Review, ReviewComment, Revision, Severity, Side, Snippet, Source, StageUsage, Status,
    Suggestion, Verdict, Verification,
};
use precedent_proto::v1;
use precedent_wire::{decode, encode};
use prost::Message;

const OUTCOMES: [Outcome; 4] = [Outcome::Unknown, Outcome::Unchanged, Outcome::ReportedFixed, Outcome::Changed];

fn suggestion() -> Suggestion {
    Suggestion { line: 10, end_line: 12, text: "new".into(), original: "old".into() }
}

fn fix() -> Fix {
    Fix { old: "before".into(), new: "after".into() }
}

fn precedent(outcome: Outcome) -> Precedent {
    Precedent {
        commit: "1234abc".into(),
        url: "https://git.example.com/acme/lib/pull/7#r1".into(),
        path: "past.go".into(),
        comment: "Check the error.".into(),
        similarity: 0.75,
        repo: "git.example.com/acme/lib".into(),
        code: "g()".into(),
        outcome,
        fix: Some(fix()),
    }
}

fn finding(side: Side, source: Source, severity: Severity) -> Finding {
    Finding {
        proof: None,
        path: "a.go".into(),
        line: 3,
        end_line: 4,
        side,
        near_line: Some(2),
        source,
        rule_id: Some("private-key".into()),
        category: "security".into(),
        severity,
        confidence: 0.6,
        message: "The error is lost.".into(),
        check: "Read a missing file.".into(),
        fingerprint: "c6bf91a714a5884f".into(),
        code: "f()".into(),
        suggestion: Some(suggestion()),
        precedents: OUTCOMES.map(precedent).into(),
        verification: match severity {
            Severity::Critical => Verification::NotTried,
            Severity::Warning => Verification::Verified,
            Severity::Info => Verification::Unverified,
        },
        evidence: vec![citation(Revision::Head), citation(Revision::Base)],
        other_places: vec![citation(Revision::Head)],
    }
}

fn citation(revision: Revision) -> Citation {
    let url = "https://git.example.com/acme/widgets/blob/3f2a9c1d/d.go#L7-L8".into();
    Citation { path: "d.go".into(), line: 7, end_line: 8, revision, why: "It calls f.".into(), code: "f()".into(), url }
}

fn file(change: FileChange, outcome: FileOutcome) -> FileReport {
    FileReport {
        first_added_line: 7,
        path: "a.go".into(),
        old_path: Some("b.go".into()),
        change,
        added: 5,
        removed: 6,
        outcome,
        reason: Some("deadline".into()),
    }
}

fn explanation() -> Explanation {
    let snippet = Snippet {
        kind: "similar".into(),
        title: "Similar code".into(),
        path: "c.go".into(),
        line: 20,
        end_line: 21,
        text: " h()".into(),
    };
    let pass = PassReport {
        name: "context".into(),
        cached: true,
        context: vec![snippet],
        prompt: "File: a.go".into(),
        tool_calls: vec!["d.go:1-9".into()],
    };
    let verdict = Verdict {
        pass: "plain".into(),
        line: 3,
        category: "logic".into(),
        severity: Some(Severity::Warning),
        message: "The test is inverted.".into(),
        fate: "duplicate".into(),
        reason: "of candidate 1".into(),
        suggestion: Some(suggestion()),
    };
    Explanation { path: "a.go".into(), line: 1, end_line: 9, passes: vec![pass], candidates: vec![verdict] }
}

/// Returns a review in which every field is set, and every variant of its parts' enums occurs.
fn full_review(status: Status) -> Review {
    let usage = StageUsage {
        model: "a-model".into(),
        calls: 1,
        cached_calls: 2,
        input_tokens: 5,
        cached_tokens: 3,
        output_tokens: 4,
    };
    Review {
        rules_only: true,
        shadow: true,
        id: "1".into(),
        repo: "git.example.com/acme/widgets".into(),
        head: "3f2a9c1d".into(),
        pull_request: "https://git.example.com/acme/widgets/pull/8".into(),
        status,
        effort: Effort::Deep,
        effort_advice: "Some advice.".into(),
        summary: "A summary.".into(),
        teaser: "A teaser.".into(),
        digest: "An outline.".into(),
        files: vec![
            file(FileChange::Added, FileOutcome::Reviewed),
            file(FileChange::Deleted, FileOutcome::Skipped),
            file(FileChange::Modified, FileOutcome::Failed),
            file(FileChange::Renamed, FileOutcome::Reviewed),
            file(FileChange::Copied, FileOutcome::Reviewed),
            file(FileChange::TypeChanged, FileOutcome::Reviewed),
        ],
        findings: vec![
            finding(Side::New, Source::Rule, Severity::Critical),
            finding(Side::Old, Source::Model, Severity::Warning),
            finding(Side::New, Source::Model, Severity::Info),
        ],
        public_notes: [("a note".to_owned(), "a word".to_owned())].into(),
        issues: vec![IssueReport {
            number: 7,
            url: "url".into(),
            title: "title".into(),
            compared: true,
            missing: vec!["more".into()],
        }],
        omitted_findings: 7,
        problems: vec![Problem { stage: "search".into(), message: "it is down".into() }],
        notes: vec!["A note.".into()],
        context: vec!["files".into()],
        usage: [("generation".into(), usage)].into(),
        timings: [("total_ms".into(), 62_040)].into(),
        explanation: vec![explanation()],
    }
}

#[track_caller]
fn assert_round_trip(review: Review) {
    let bytes = encode::review(review.clone()).encode_to_vec();
    let message = v1::Review::decode(&bytes[..]).expect("the bytes were just encoded");
    assert_eq!(decode::review(message), review);
}

#[test]
fn a_review_with_every_field_set_survives() {
    for status in [Status::Complete, Status::Partial, Status::Failed] {
        assert_round_trip(full_review(status));
    }
}

#[test]
fn absent_values_stay_absent() {
    let mut review = full_review(Status::Complete);
    review.files[0].old_path = None;
    review.files[0].reason = None;
    review.findings[0].near_line = None;
    review.findings[0].rule_id = None;
    review.findings[0].suggestion = None;
    review.findings[0].precedents[0].fix = None;
    review.explanation[0].candidates[0] = Verdict::default();
    assert_round_trip(review);
}

#[test]
fn values_from_a_newer_gateway_are_read_as_the_cautious_choice() {
    const UNKNOWN: i32 = 99;
    let mut message = encode::review(full_review(Status::Complete));
    message.status = UNKNOWN;
    message.files[0].outcome = UNKNOWN;
    message.findings[2].severity = UNKNOWN;
    let review = decode::review(message);
    assert_eq!(review.status, Status::Failed);
    assert_eq!(review.files[0].outcome, FileOutcome::Failed);
    assert_eq!(review.findings[2].severity, Severity::Critical);
}

#[test]
fn a_past_comment_with_every_field_set_survives() {
    for (by_bot, outcome) in [true, false].into_iter().cycle().zip(OUTCOMES) {
        let comment = ReviewComment {
            id: "2".into(),
            in_reply_to: "1".into(),
            path: "a.go".into(),
            diff_hunk: "+f()".into(),
            body: "Done.".into(),
            author: "login".into(),
            url: "https://git.example.com/acme/widgets/pull/8#r2".into(),
            created_at: "2024-01-01T00:00:00Z".into(),
            updated_at: "2024-01-02T00:00:00Z".into(),
            pull_request: 8,
            by_bot,
            by_pull_request_author: !by_bot,
            standing: if by_bot { precedent_domain::Standing::Outsider } else { precedent_domain::Standing::Uncertain },
            outcome,
            fix: Some(fix()),
        };
        assert_eq!(ReviewComment::from(v1::ReviewComment::from(comment.clone())), comment);
    }
}
