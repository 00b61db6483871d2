//! The comments on a pull request: one summary, and one for each finding that has a line in the diff.

use precedent_diff::{FileChange, NewLine, OldLine, Place};
use precedent_domain::MARKER_PREFIX;
use precedent_text::markdown::{code_span, text};
use precedent_text::{abbreviate, count, printable};

use super::markdown::{TITLE, closing, comment, finding, opening, patch, within};
use crate::marker::{CommentMarker, PostedFinding};
use precedent_domain::{Finding, MAX_LINE_CHARS, REDACTED, Review, Side, Status, Suggestion};

/// GitHub takes 65,536 characters, and the others more.
const MAX_BYTES: usize = 60_000;
const MAX_LISTED_CHARS: usize = 200;

/// Whose syntax a patch is written in. Gitea has none, and gets a diff.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    GitHub,
    GitLab,
    Plain,
}

/// A comment on a diff.
#[derive(Debug, PartialEq, Eq)]
pub struct InlineComment {
    pub place: Place,
    /// The first new line, if it covers several.
    pub start: Option<u32>,
    pub body: String,
}

fn signed(blocks: Vec<String>, mark: &CommentMarker) -> String {
    format!("{}\n\n{mark}", within(blocks, MAX_BYTES))
}

fn short(commit: &str) -> String {
    code_span(commit.get(..10).unwrap_or(commit))
}

fn listed(it: &Finding) -> String {
    let (place, message) = (code_span(&it.location()), text(&abbreviate(&it.message, MAX_LISTED_CHARS)));
    format!("- **{}** {place} ({}): {message}", it.severity.name(), text(it.kind()))
}

/// The summary of a review that is under way. `state` says how far it has come.
pub fn progress_comment(head: &str, state: &str, standing: &str, findings: &[Finding]) -> String {
    let opening = [TITLE.to_owned(), format!("Reviewing {}: {state}.", short(head)), text(standing)];
    signed(
        opening.into_iter().chain(findings.iter().map(listed)).collect(),
        &CommentMarker::Summary { is_final: false },
    )
}

/// The summary in place of a review that was cut off, and is not taken up again.
pub fn stopped_comment(head: &str, reason: &str) -> String {
    let words = format!("{} was not reviewed: {reason}.", short(head));
    signed(vec![TITLE.to_owned(), words], &CommentMarker::Summary { is_final: true })
}

/// `in_full` are the findings that have no comment of their own.
pub fn summary_comment(review: &Review, standing: &str, in_full: &[&Finding]) -> String {
    let list = review.findings.iter().filter(|it| !in_full.contains(it)).map(listed).collect::<Vec<_>>().join("\n");
    let source = format!("{} Commit {}, review {}.", text(standing), short(&review.head), code_span(&review.id));
    let in_full = in_full.iter().copied().map(finding).collect();
    signed(
        [opening(review), vec![source, list], in_full, closing(review)].concat(),
        &CommentMarker::Summary { is_final: true },
    )
}

/// What stands above a review's inline comments.
pub fn heading_comment(review: &Review, comments: usize) -> String {
    let (findings, head) = (count(comments, "new finding"), short(&review.head));
    let caveat = if review.status == Status::Complete { "" } else { " This review is partial; the summary says why." };
    signed(vec![format!("{findings} on {head}.{caveat}")], &CommentMarker::Heading)
}

/// None if the forge's diff of the file does not have the finding's line.
pub fn inline_comment(review: &Review, it: &Finding, file: &FileChange, dialect: Dialect) -> Option<InlineComment> {
    let place = if it.side == Side::Old { Place::Removed(OldLine(it.line)) } else { Place::Added(NewLine(it.line)) };
    let hunk = file.hunks.iter().find(|hunk| hunk.lines().any(|line| line.place == place))?;
    let shown = |number| hunk.lines().map(|line| line.place).find(|it| it.new_line() == Some(NewLine(number)));
    let native = reaching_its_line(it).and_then(|patch| {
        let (last, _) = (shown(patch.end_line)?, shown(patch.line)?);
        let block = suggestion(&patch, it.line, dialect)?;
        // On GitHub, a suggestion replaces the lines that its comment is on.
        let is_range = dialect == Dialect::GitHub && patch.line < patch.end_line;
        Some((if is_range { last } else { place }, is_range.then_some(patch.line), block))
    });
    let (place, start, block) =
        native.unwrap_or_else(|| (place, None, it.suggestion.as_ref().map(patch).unwrap_or_default()));
    let words = format!("**{}** ({}): {}", it.severity.name(), text(it.kind()), comment(it));
    Some(InlineComment {
        place,
        start,
        body: signed(vec![words, block], &CommentMarker::Finding(PostedFinding::new(review, it))),
    })
}

/// The answer to a request for a patch: that, or why there is none. A suggestion must replace its thread's lines.
pub fn refinement_comment(job: &str, outcome: Result<&Suggestion, &str>, dialect: Dialect) -> String {
    let block = outcome.map_or_else(text, |it| suggestion(it, it.end_line, dialect).unwrap_or_else(|| patch(it)));
    signed(vec![block], &CommentMarker::Answer(job.to_owned()))
}

/// The finding's patch, if it covers the finding's line or can take that in.
fn reaching_its_line(it: &Finding) -> Option<Suggestion> {
    let mut patch = it.suggestion.clone().filter(|_| it.side == Side::New)?;
    if (patch.line..=patch.end_line).contains(&it.line) {
        return Some(patch);
    }
    let (is_above, is_below) = (it.line + 1 == patch.line, it.line == patch.end_line + 1);
    ((is_above || is_below) && it.code.chars().count() < MAX_LINE_CHARS && !it.code.is_empty()).then_some(())?;
    let ending = if patch.text.contains("\r\n") { "\r\n" } else { "\n" };
    let parts = if is_above { [it.code.as_str(), &patch.text] } else { [&patch.text, it.code.as_str()] };
    patch.text = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(ending);
    (patch.line, patch.end_line) = (patch.line.min(it.line), patch.end_line.max(it.line));
    Some(patch)
}

/// None unless the forge has such blocks, and the code can stand in one exactly as it is and remain only code.
fn suggestion(patch: &Suggestion, anchor: u32, dialect: Dialect) -> Option<String> {
    let is_command = |line: &str| line.strip_prefix('/').is_some_and(|it| it.starts_with(char::is_alphabetic));
    let is_inert =
        |line: &str| printable(line) == line && !is_command(line.trim_start()) && !line.starts_with(MARKER_PREFIX);
    let is_whole = !["```", REDACTED, "\u{fffd}"].iter().any(|it| patch.text.contains(it));
    let range = match dialect {
        Dialect::GitHub => String::new(),
        Dialect::GitLab => format!(":-{}+{}", anchor - patch.line, patch.end_line - anchor),
        Dialect::Plain => return None,
    };
    let code = if patch.text.is_empty() { String::new() } else { format!("{}\n", patch.text) };
    (is_whole && patch.text.lines().all(is_inert)).then(|| format!("```suggestion{range}\n{code}```"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use precedent_domain::Severity;

    /// Where a finding on line 2 is put, and how its body ends, given a patch of these lines.
    fn posted(dialect: Dialect, (line, end_line): (u32, u32), text: &str) -> (u32, Option<u32>, String) {
        let diff = precedent_diff::parse(b"--- a/a\n+++ b/a\n@@ -1,3 +1,4 @@\n one\n+\ttwo\n three\n four\n").unwrap();
        let suggestion = Some(Suggestion { line, end_line, text: text.to_owned(), original: "old".to_owned() });
        let it = Finding { suggestion, ..Finding::from_rule("r", Severity::Info, "Hm.".into(), "a", 2, "\ttwo") };
        assert_eq!(
            inline_comment(&Review::default(), &Finding { line: 3, ..it.clone() }, &diff.files[0], dialect),
            None
        );
        let InlineComment { place, start, body } =
            inline_comment(&Review::default(), &it, &diff.files[0], dialect).unwrap();
        assert!(matches!(CommentMarker::parse(&body), Some(CommentMarker::Finding(_))));
        (place.new_line().unwrap().0, start, body.rsplit("\n\n").nth(1).unwrap().to_owned())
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
        let elsewhere = [(Dialect::Plain, (2, 2), "x"), (Dialect::GitHub, (4, 4), "x"), (Dialect::GitHub, (2, 5), "x")];
        let unsafe_code = ["/merge", "```\n@all", "a\u{202e}b", "caf\u{fffd}", "k = <redacted>", "<!-- precedent v1"];
        for (dialect, lines, code) in elsewhere.into_iter().chain(unsafe_code.map(|it| (Dialect::GitLab, (2, 2), it))) {
            let (line, start, block) = posted(dialect, lines, code);
            assert!(
                (line, start) == (2, None) && block.trim_start_matches('`').starts_with("diff\n-old\n+"),
                "{block}"
            );
        }
    }

    #[test]
    fn a_summary_that_is_too_long_keeps_its_start_and_its_mark() {
        let it = Finding::from_rule("r", Severity::Critical, "word ".repeat(300), "a", 1, "code");
        let body = summary_comment(&Review::default(), "CI: none.", &[&it; 100]);
        assert!(body.len() < 65_536 && body.contains("CI: none.") && body.contains("does not fit"));
        assert_eq!(CommentMarker::parse(&body), Some(CommentMarker::Summary { is_final: true }));
    }
}
