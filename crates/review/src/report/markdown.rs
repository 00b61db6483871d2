//! The report as GitHub, GitLab and Gitea render it, for a job summary or a comment.
//!
//! A report is a list of blocks, which blank lines separate.

use precedent_domain::{
    Answer, Citation, FileOutcome, FileReport, Finding, IssueReport, Precedent, Problem, Proof, Review, Side,
    Suggestion, short_line,
};
use precedent_text::abbreviate;
use precedent_text::markdown::{blocks, code_block, code_span, link, text};

use super::annotation::{REPRODUCED, UNVERIFIED, effort_sentence};
use super::changes::{ChangedRun, changed_runs};

/// The most files that are named as not reviewed.
const MAX_LISTED_FILES: usize = 50;
/// The most characters of a past comment that are quoted.
const MAX_QUOTE_CHARS: usize = 200;
pub(super) const TITLE: &str = "## Precedent";
const TRUNCATION_NOTICE: &str = "*The rest does not fit here. `precedent review --id` shows all of it.*";
const BLOCK_SEPARATOR: &str = "\n\n";

/// Writes the whole review as Markdown.
pub fn markdown(review: &Review) -> String {
    markdown_within(review, usize::MAX) + "\n"
}

/// Writes as much of the review as fits in `max_bytes` of Markdown.
pub fn markdown_within(review: &Review, max_bytes: usize) -> String {
    let findings = review.findings.iter().map(finding_block).collect();
    join_within([opening_blocks(review), findings, issue_blocks(review), closing_blocks(review)].concat(), max_bytes)
}

/// Writes as much of an answer as fits in `max_bytes` of Markdown.
pub fn answer_within(answer: &Answer, max_bytes: usize) -> String {
    join_within(answer_blocks(answer), max_bytes)
}

pub(super) fn answer_blocks(answer: &Answer) -> Vec<String> {
    blocks(&answer.text).into_iter().chain(citation_list("Evidence", &answer.evidence)).collect()
}

/// Joins the blocks that fit in `max_bytes`. Only whole blocks are left out, so that no code block stays open.
pub(super) fn join_within(blocks: Vec<String>, max_bytes: usize) -> String {
    let mut kept = Vec::new();
    let mut size = TRUNCATION_NOTICE.len();
    for block in blocks.into_iter().filter(|block| !block.is_empty()) {
        size += block.len() + BLOCK_SEPARATOR.len();
        if size > max_bytes {
            kept.push(TRUNCATION_NOTICE.to_owned());
            break;
        }
        kept.push(block);
    }
    kept.join(BLOCK_SEPARATOR)
}

/// Returns the title, the summary and the problems.
fn opening_blocks(review: &Review) -> Vec<String> {
    vec![TITLE.to_owned(), text(&review.summary), problem_list(review)]
}

pub(super) fn problem_list(review: &Review) -> String {
    let item = |problem: &Problem| format!("- **Problem** ({}): {}", text(&problem.stage), text(&problem.message));
    Vec::from_iter(review.problems.iter().map(item)).join("\n")
}

/// Returns what is known of each linked issue.
pub(super) fn issue_blocks(review: &Review) -> Vec<String> {
    let block = |issue: &IssueReport| {
        let name = format!(
            "**{}** ({})",
            link(&format!("Issue {}", issue.number), &issue.url),
            text(&abbreviate(&issue.title, MAX_QUOTE_CHARS))
        );
        let gaps: Vec<_> = issue.missing.iter().map(|gap| format!("- {}", text(gap))).collect();
        match (issue.compared, gaps.is_empty()) {
            (false, _) => format!("{name} was not compared with this change."),
            (true, true) => format!("{name}: I found nothing that it asks for and this change leaves out."),
            (true, false) => format!("{name} asks for more than this change does:\n\n{}", gaps.join("\n")),
        }
    };
    let heading = (!review.issues.is_empty()).then(|| "### Linked issues".to_owned());
    heading.into_iter().chain(review.issues.iter().map(block)).collect()
}

/// Returns the list of the files that were not reviewed, the failed ones first, and then the notes.
pub(super) fn closing_blocks(review: &Review) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut unreviewed: Vec<_> = review.files.iter().filter(|file| file.outcome != FileOutcome::Reviewed).collect();
    unreviewed.sort_by_key(|file| file.outcome != FileOutcome::Failed);
    if !unreviewed.is_empty() {
        let mut items: Vec<_> = unreviewed.iter().copied().take(MAX_LISTED_FILES).map(unreviewed_item).collect();
        if unreviewed.len() > MAX_LISTED_FILES {
            items.push(format!("- and {} more", unreviewed.len() - MAX_LISTED_FILES));
        }
        blocks.push("### Skipped or failed".to_owned());
        blocks.push(items.join("\n"));
    }
    blocks.extend(review.notes.iter().map(|note| format!("*Note:* {}", text(note))));
    blocks.extend(effort_sentence(review).map(|sentence| format!("*Effort:* {}", text(&sentence))));
    blocks
}

fn unreviewed_item(file: &FileReport) -> String {
    let outcome = if file.outcome == FileOutcome::Failed { "failed" } else { "skipped" };
    let reason = file.reason.as_deref().unwrap_or_default().replace('_', " ");
    format!("- {}: {outcome} ({})", code_span(&file.path), text(&reason))
}

/// Returns a finding in full: its heading, its code, its comment and its patch.
pub(super) fn finding_block(finding: &Finding) -> String {
    let location = code_span(&finding.location());
    let (marker, removed) = match finding.side {
        Side::New => ('+', ""),
        Side::Old => ('-', ", removed"),
    };
    let mut parts = vec![format!("### {location}{removed}: {} ({})", finding.severity.name(), text(finding.kind()))];
    if !finding.code.is_empty() {
        parts.push(code_block("diff", &diff_lines(marker, &finding.code).join("\n")));
    }
    parts.push(comment_block(finding));
    parts.extend(finding.suggestion.as_ref().map(patch_block));
    if let Some(proof) = &finding.proof {
        parts.push(proof_sentence(proof));
        parts.push(diff_block("", &proof.code_lines().collect::<Vec<_>>().join("\n")));
    }
    parts.join(BLOCK_SEPARATOR)
}

pub(super) fn proof_sentence(proof: &Proof) -> String {
    format!("**Reproduced:** the test {} {REPRODUCED}", code_span(&proof.path))
}

/// Returns a finding's message, its check, its evidence, its other places and its precedents, without its location or its patch.
pub(super) fn comment_block(finding: &Finding) -> String {
    let mut parts = vec![text(&finding.message)];
    if !finding.check.is_empty() {
        parts.push(format!("**Check:** {}", text(&finding.check)));
    }
    if finding.is_unverified() {
        parts.push(format!("**Unverified:** {UNVERIFIED}"));
    }
    parts.extend(citation_list("Evidence", &finding.evidence));
    parts.extend(citation_list("Also at", &finding.other_places));
    for precedent in &finding.precedents {
        parts.push(precedent_paragraph(precedent));
        parts.extend(precedent.fix.as_ref().map(|fix| diff_block(&fix.old, &fix.new)));
    }
    parts.join(BLOCK_SEPARATOR)
}

pub(super) fn citation_list(label: &str, citations: &[Citation]) -> Option<String> {
    let item = |citation: &Citation| {
        let why = text(&short_line(&citation.why, MAX_QUOTE_CHARS));
        format!("- {} {why}", link(&code_span(&citation.location()), &citation.url))
    };
    let items: Vec<_> = citations.iter().map(item).collect();
    (!items.is_empty()).then(|| format!("**{label}:**\n\n{}", items.join("\n")))
}

fn precedent_paragraph(precedent: &Precedent) -> String {
    let source = link(&code_span(&precedent.path), &precedent.url);
    let quote = text(&abbreviate(&precedent.comment, MAX_QUOTE_CHARS));
    format!("**Precedent** in {source} ({}): {quote}", precedent.similarity_and_outcome())
}

/// Returns a patch as a diff of the lines that it changes.
pub(super) fn patch_block(suggestion: &Suggestion) -> String {
    let runs = changed_runs(suggestion);
    let mut rows = Vec::new();
    for ChangedRun { line, removed, added } in &runs {
        if removed.is_empty() {
            rows.push(format!("@@ above line {line} @@"));
        } else if !rows.is_empty() {
            rows.push(format!("@@ line {line} @@"));
        }
        rows.extend(removed.iter().map(|code| format!("-{code}")));
        rows.extend(added.iter().map(|code| format!("+{code}")));
    }
    let first_line = runs.first().map_or(suggestion.line, |run| run.line);
    format!("**Patch** at line {first_line}:\n\n{}", code_block("diff", &rows.join("\n")))
}

fn diff_block(old: &str, new: &str) -> String {
    code_block("diff", &[diff_lines('-', old), diff_lines('+', new)].concat().join("\n"))
}

/// Puts `marker` before each line of `code`, so that no line can be a CI runner's command or a GitLab quick action.
fn diff_lines(marker: char, code: &str) -> Vec<String> {
    code.lines().map(|line| format!("{marker}{line}")).collect()
}
