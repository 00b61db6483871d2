//! The report as GitHub, GitLab and Gitea render it, for a job summary or a comment.

use precedent_text::markdown::{code_block, code_span, link, text};

use precedent_domain::{FileOutcome, Finding, Review, Side, Suggestion};

/// The most files that are named as not reviewed.
const MAX_LISTED_FILES: usize = 50;
pub(super) const TITLE: &str = "## Precedent";
const CUT: &str = "*The rest does not fit here. `precedent review --id` shows all of it.*";

pub fn markdown(review: &Review) -> String {
    markdown_within(review, usize::MAX) + "\n"
}

/// In at most this many bytes.
pub fn markdown_within(review: &Review, most: usize) -> String {
    let findings = review.findings.iter().map(finding).collect();
    within([opening(review), findings, closing(review)].concat(), most)
}

/// Leaves out whole blocks from the end, so that no code block stays open.
pub(super) fn within(mut blocks: Vec<String>, most: usize) -> String {
    blocks.retain(|block| !block.is_empty());
    let mut size = CUT.len();
    let first_too_many = blocks.iter().position(|block| {
        size += block.len() + 2;
        size > most
    });
    if let Some(index) = first_too_many {
        blocks.splice(index.., [CUT.to_owned()]);
    }
    blocks.join("\n\n")
}

pub(super) fn opening(review: &Review) -> Vec<String> {
    let problems =
        review.problems.iter().map(|it| format!("- **Problem** ({}): {}", text(&it.stage), text(&it.message)));
    vec![TITLE.to_owned(), text(&review.summary), problems.collect::<Vec<_>>().join("\n")]
}

pub(super) fn closing(review: &Review) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut left_out: Vec<_> = review.files.iter().filter(|file| file.outcome != FileOutcome::Reviewed).collect();
    left_out.sort_by_key(|file| file.outcome != FileOutcome::Failed);
    if !left_out.is_empty() {
        let rows = left_out.iter().take(MAX_LISTED_FILES).map(|file| {
            let outcome = if file.outcome == FileOutcome::Failed { "failed" } else { "skipped" };
            format!(
                "- {}: {outcome} ({})",
                code_span(&file.path),
                text(&file.reason.as_deref().unwrap_or_default().replace('_', " "))
            )
        });
        let rest = left_out.len().checked_sub(MAX_LISTED_FILES + 1).map(|more| format!("- and {} more", more + 1));
        blocks.extend(["### Skipped or failed".to_owned(), rows.chain(rest).collect::<Vec<_>>().join("\n")]);
    }
    blocks.extend(review.notes.iter().map(|note| format!("*Note:* {}", text(note))));
    blocks
}

pub(super) fn finding(finding: &Finding) -> String {
    let place = code_span(&finding.location());
    let removed = if finding.side == Side::Old { ", removed" } else { "" };
    let mut blocks = vec![format!("### {place}{removed}: {} ({})", finding.severity.name(), text(finding.kind()))];
    let code = marked(if finding.side == Side::Old { '-' } else { '+' }, &finding.code).join("\n");
    blocks.extend((!code.is_empty()).then(|| code_block("diff", &code)));
    blocks.push(comment(finding));
    blocks.extend(finding.suggestion.as_ref().map(patch));
    blocks.join("\n\n")
}

pub(super) fn patch(suggestion: &Suggestion) -> String {
    format!("**Patch** at line {}:\n\n{}", suggestion.line, edit(&suggestion.original, &suggestion.text))
}

/// With its marker in front, no line of code can be a CI runner's command or a GitLab quick action.
fn marked(marker: char, code: &str) -> Vec<String> {
    code.lines().map(|line| format!("{marker}{line}")).collect()
}

fn edit(old: &str, new: &str) -> String {
    code_block("diff", &[marked('-', old), marked('+', new)].concat().join("\n"))
}

/// What a finding says, without its place or its patch.
pub(super) fn comment(finding: &Finding) -> String {
    let check = (!finding.check.is_empty()).then(|| format!("**Check:** {}", text(&finding.check)));
    let precedents = finding.precedents.iter().map(|precedent| {
        let quote = text(&precedent_text::abbreviate(&precedent.comment, 200));
        let fix = precedent.fix.as_ref().map(|fix| format!("\n\n{}", edit(&fix.old, &fix.new))).unwrap_or_default();
        let place = link(&code_span(&precedent.path), &precedent.url);
        format!("**Precedent** in {place} ({}): {quote}{fix}", precedent.similarity_and_outcome())
    });
    [text(&finding.message)].into_iter().chain(check).chain(precedents).collect::<Vec<_>>().join("\n\n")
}
