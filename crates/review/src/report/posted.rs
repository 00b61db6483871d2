//! The comments on a pull request: one for each finding that has a line in the diff, and the replies to people.
//!
//! A patch is offered as the forge's own suggestion. It is shown as a diff on Gitea, and wherever a suggestion could not
//! hold it exactly. Every comment ends in a [`CommentMarker`].

use precedent_diff::{FileChange, Hunk, LinePosition, NewLine, OldLine};
use precedent_domain::{
    Answer, Citation, Finding, MARKER_PREFIX, MAX_LINE_CHARS, REDACTED, Review, Side, Status, Suggestion,
};
use precedent_text::markdown::{code_span, link, text};
use precedent_text::{abbreviate, count, printable};

use super::markdown::{answer_blocks, citation_list, comment_block, join_within, patch_block};
use crate::marker::{CommentMarker, PostedFinding, PostedReply, ReplyKind};

/// The most bytes in a comment, without its marker. GitHub takes 65,536 characters, and the other forges more.
const MAX_COMMENT_BYTES: usize = 60_000;
/// The most characters that a reply quotes of what it answers.
const MAX_QUOTED_CHARS: usize = 200;
const SHORT_COMMIT_CHARS: usize = 10;

/// The syntax in which a forge takes a suggested change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    GitHub,
    GitLab,
    /// The forge has no such syntax, and gets a diff. This is the case for Gitea.
    Plain,
}

/// A comment on a line of a pull request's diff.
#[derive(Debug, PartialEq, Eq)]
pub struct InlineComment {
    /// The commented line, or the last one if the comment covers several.
    pub place: LinePosition,
    /// The first line in the new file, if the comment covers several.
    pub start: Option<u32>,
    pub body: String,
}

/// Writes the comment that stands above a review's inline comments, of which there are `comments`.
pub fn heading_comment(review: &Review, comments: usize) -> String {
    let findings = count(comments, "new finding");
    let head = short_commit(&review.head);
    let caveat = if review.status == Status::Complete { "" } else { " This review is partial; the summary says why." };
    with_marker(vec![format!("{findings} on {head}.{caveat}")], &CommentMarker::Heading)
}

/// Writes a finding's inline comment. Returns `None` if `file`, which is the forge's own diff, lacks the finding's line.
pub fn inline_comment(
    review: &Review,
    finding: &Finding,
    file: &FileChange,
    dialect: Dialect,
) -> Option<InlineComment> {
    let mut place = match finding.side {
        Side::New => LinePosition::Added(NewLine(finding.line)),
        Side::Old => LinePosition::Removed(OldLine(finding.line)),
    };
    let hunk = file.hunks.iter().find(|hunk| hunk.lines().any(|line| line.place == place))?;
    let mut start = None;
    let mut blocks =
        vec![format!("**{}** ({}): {}", finding.severity.name(), text(finding.kind()), comment_block(finding))];

    if let Some(patch) = patch_covering_line(finding)
        && find_new_line(hunk, patch.line).is_some()
        && let Some(last_line) = find_new_line(hunk, patch.end_line)
        && let Some(block) = suggestion_block(&patch, finding.line, dialect)
    {
        blocks.push(block);
        // On GitHub, a suggestion replaces the lines that its comment is on.
        if dialect == Dialect::GitHub && patch.line < patch.end_line {
            start = Some(patch.line);
            place = last_line;
        }
    } else {
        blocks.extend(finding.suggestion.as_ref().map(patch_block));
    }
    let marker = CommentMarker::Finding(PostedFinding::new(review, finding));
    Some(InlineComment { place, start, body: with_marker(blocks, &marker) })
}

/// Writes the answer to the command `job`, which asked for a patch: the patch, or the reason why there is none.
///
/// The patch must replace exactly the lines that the command's thread is on.
pub fn refinement_comment(job: &str, outcome: Result<&Suggestion, &str>, dialect: Dialect) -> String {
    let block = match outcome {
        Ok(patch) => suggestion_block(patch, patch.end_line, dialect).unwrap_or_else(|| patch_block(patch)),
        Err(reason) => text(reason),
    };
    with_marker(vec![block], &CommentMarker::Answer(job.to_owned()))
}

/// Writes the answer to a person. `question` is quoted, for a place where the answer does not stand right below it.
pub fn answer_comment(reply: PostedReply, question: Option<&str>, answer: &Answer, is_last: bool) -> String {
    let mut blocks =
        Vec::from_iter(question.map(|question| format!("> {}", text(&abbreviate(question, MAX_QUOTED_CHARS)))));
    blocks.extend(answer_blocks(answer));
    match reply.kind {
        ReplyKind::Withdrawn => blocks.push("**I have withdrawn this finding.**".to_owned()),
        ReplyKind::Objected => {
            blocks.push("*Your objection is recorded as feedback. `/precedent dismiss` closes the finding.*".to_owned())
        }
        _ => {}
    }
    if is_last {
        blocks.push("*This is my last answer in this thread.*".to_owned());
    }
    with_marker(blocks, &CommentMarker::Reply(reply))
}

/// Writes the line that closes a mended finding. `finding` is its comment, which is quoted if it is given.
pub fn mended_comment(reply: PostedReply, finding: Option<&str>, commit_url: &str, evidence: &[Citation]) -> String {
    let mut blocks = Vec::from_iter(finding.and_then(|body| body.lines().next()).map(quoted_finding));
    if let ReplyKind::Mended(commit) = &reply.kind {
        blocks.push(format!("Mended in {}.", link(&short_commit(commit), commit_url)));
    }
    blocks.extend(citation_list("Evidence", evidence));
    with_marker(blocks, &CommentMarker::Reply(reply))
}

/// Writes the line which says that an edit has not mended a finding. `finding` is quoted as for [`mended_comment`].
pub fn still_open_comment(reply: PostedReply, finding: Option<&str>, head: &str, again: &Finding) -> String {
    let mut blocks = Vec::from_iter(finding.and_then(|body| body.lines().next()).map(quoted_finding));
    blocks.push(format!(
        "Still open in {}, at {}: {}",
        short_commit(head),
        code_span(&again.location()),
        text(&again.message)
    ));
    with_marker(blocks, &CommentMarker::Reply(reply))
}

/// A quote that starts with a severity in bold would be shown as an alert.
fn quoted_finding(first_line: &str) -> String {
    format!("> Finding: {first_line}")
}

/// Writes a reply of one plain sentence or a few.
pub fn plain_reply_comment(reply: PostedReply, words: &str) -> String {
    with_marker(vec![text(words)], &CommentMarker::Reply(reply))
}

pub(super) fn with_marker(blocks: Vec<String>, marker: &CommentMarker) -> String {
    format!("{}\n\n{marker}", join_within(blocks, MAX_COMMENT_BYTES))
}

pub(super) fn short_commit(commit: &str) -> String {
    code_span(commit.get(..SHORT_COMMIT_CHARS).unwrap_or(commit))
}

fn find_new_line(hunk: &Hunk, number: u32) -> Option<LinePosition> {
    hunk.lines().map(|line| line.place).find(|place| place.new_line() == Some(NewLine(number)))
}

/// Returns the finding's patch if it covers the finding's line, or can be extended to that line from right beside it.
fn patch_covering_line(finding: &Finding) -> Option<Suggestion> {
    let mut patch = finding.suggestion.clone().filter(|_| finding.side == Side::New)?;
    if (patch.line..=patch.end_line).contains(&finding.line) {
        return Some(patch);
    }
    // The finding's copy of its line goes into the patch, so it must not have been cut short.
    if finding.code.is_empty() || finding.code.chars().count() >= MAX_LINE_CHARS {
        return None;
    }
    let mut parts = if finding.line + 1 == patch.line {
        vec![finding.code.as_str(), &patch.text]
    } else if finding.line == patch.end_line + 1 {
        vec![patch.text.as_str(), &finding.code]
    } else {
        return None;
    };
    parts.retain(|part| !part.is_empty());
    let line_ending = if patch.text.contains("\r\n") { "\r\n" } else { "\n" };
    patch.text = parts.join(line_ending);
    patch.line = patch.line.min(finding.line);
    patch.end_line = patch.end_line.max(finding.line);
    Some(patch)
}

/// Returns the forge's own block for a patch, in a comment on `commented_line`.
///
/// Returns `None` unless the forge has such blocks, and the code can stand in one exactly as it is.
fn suggestion_block(patch: &Suggestion, commented_line: u32, dialect: Dialect) -> Option<String> {
    let range = match dialect {
        Dialect::GitHub => String::new(),
        Dialect::GitLab => format!(":-{}+{}", commented_line - patch.line, patch.end_line - commented_line),
        Dialect::Plain => return None,
    };
    let would_be_corrupted = ["```", REDACTED, "\u{fffd}"].iter().any(|pattern| patch.text.contains(pattern));
    if would_be_corrupted || !patch.text.lines().all(is_inert) {
        return None;
    }
    let code = if patch.text.is_empty() { String::new() } else { format!("{}\n", patch.text) };
    Some(format!("```suggestion{range}\n{code}```"))
}

/// Returns whether a line of code has no hidden characters, and cannot be taken for a slash command or a marker.
fn is_inert(line: &str) -> bool {
    let is_command = line.trim_start().strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    printable(line) == line && !is_command && !line.starts_with(MARKER_PREFIX)
}

#[cfg(test)]
mod tests {
    use precedent_domain::Severity;

    use super::*;

    /// Posts a finding on line 2 that has a patch of these lines. Returns the comment's line, its start and its patch.
    fn posted(dialect: Dialect, (line, end_line): (u32, u32), text: &str) -> (u32, Option<u32>, String) {
        let diff = precedent_diff::parse(b"--- a/a\n+++ b/a\n@@ -1,3 +1,4 @@\n one\n+\ttwo\n three\n four\n").unwrap();
        let comment = |finding: &Finding| inline_comment(&Review::default(), finding, &diff.files[0], dialect);
        let suggestion = Some(Suggestion { line, end_line, text: text.to_owned(), original: "old".to_owned() });
        let finding = Finding { suggestion, ..Finding::from_rule("r", Severity::Info, "Hm.".into(), "a", 2, "\ttwo") };
        assert_eq!(comment(&Finding { line: 3, ..finding.clone() }), None, "line 3 is not changed");

        let InlineComment { place, start, body } = comment(&finding).unwrap();
        assert!(matches!(CommentMarker::parse(&body), Some(CommentMarker::Finding(_))));
        let above_marker = body.rsplit("\n\n").nth(1).unwrap();
        (place.new_line().unwrap().0, start, above_marker.to_owned())
    }

    #[test]
    fn a_patch_is_a_suggestion_for_exactly_the_lines_that_it_replaces() {
        let block = |range, code| format!("```suggestion{range}\n{code}```");
        assert_eq!(posted(Dialect::GitHub, (2, 2), ""), (2, None, block("", "")));
        assert_eq!(posted(Dialect::GitHub, (1, 3), "\ta\r\n\tb"), (3, Some(1), block("", "\ta\r\n\tb\n")));
        assert_eq!(posted(Dialect::GitHub, (3, 3), "// x"), (3, Some(2), block("", "\ttwo\n// x\n")));
        assert_eq!(posted(Dialect::GitLab, (1, 4), "x"), (2, None, block(":-1+2", "x\n")));
        assert_eq!(posted(Dialect::GitLab, (1, 1), ""), (2, None, block(":-1+0", "\ttwo\n")));
    }

    #[test]
    fn a_patch_that_a_forge_would_misplace_or_obey_is_shown_as_a_diff() {
        let misplaced = [(Dialect::Plain, (2, 2), "x"), (Dialect::GitHub, (4, 4), "x"), (Dialect::GitHub, (2, 5), "x")];
        let unsafe_code = ["/merge", "```\n@all", "a\u{202e}b", "caf\u{fffd}", "k = <redacted>", "<!-- precedent v1"];
        let obeyed = unsafe_code.map(|code| (Dialect::GitLab, (2, 2), code));
        for (dialect, lines, code) in misplaced.into_iter().chain(obeyed) {
            let (line, start, block) = posted(dialect, lines, code);
            assert_eq!(line, 2, "{block}");
            assert_eq!(start, None, "{block}");
            assert!(block.trim_start_matches('`').starts_with("diff\n-old\n+"), "{block}");
        }
    }
}
