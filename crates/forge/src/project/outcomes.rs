//! Completes past threads from the repository's files: the code that they were about, and what became of it.
//!
//! An outcome is known only for a merged pull request. It compares the commented lines with the merged file, which costs
//! two requests for each commented file. A thread on a removed line, or in a file that was renamed, has no outcome.

use precedent_domain::Outcome;
use precedent_history::FileVersions;
use precedent_text::decode_text;

use crate::changes::Changes;
use crate::comments::LineComment;
use crate::error::Error;

/// The number of lines that a comment is stored with, if its forge gives it none.
const HUNK_LINES: usize = 8;

/// One version of a file that has comments.
pub(super) struct CommentedFile<'a> {
    pub(super) path: &'a str,
    /// The id of the commit that the comments were made on.
    pub(super) commit: &'a str,
    /// The id of the pull request's last commit, if it was merged.
    pub(super) merged_head: Option<&'a str>,
}

/// Fetches a file as text. Returns `None` if it is missing, binary or too large.
pub(super) async fn fetch_text(forge: &dyn Changes, path: &str, commit: &str) -> Result<Option<String>, Error> {
    let Some(bytes) = forge.file(path, commit).await? else { return Ok(None) };
    let decoded = decode_text(&bytes);
    if decoded.text.contains('\0') {
        return Ok(None);
    }
    if decoded.had_invalid_bytes {
        tracing::warn!("{}", precedent_text::invalid_bytes_note(path));
    }
    Ok(Some(decoded.text))
}

/// Gives the first comments of the threads on `file` the hunk that they lack and, after a merge, their outcome.
pub(super) async fn add_code_and_outcomes(
    forge: &dyn Changes,
    file: CommentedFile<'_>,
    mut threads: Vec<&mut LineComment>,
) -> Result<(), Error> {
    let can_have_outcome = |thread: &LineComment| thread.marker != '-' && thread.is_at_origin();
    let merged_head = file.merged_head.filter(|_| threads.iter().any(|thread| can_have_outcome(thread)));
    let needs_comparison = merged_head.is_some_and(|head| head != file.commit);
    let needs_hunk = threads.iter().any(|thread| thread.comment.diff_hunk.is_empty());
    let commented_text =
        if needs_comparison || needs_hunk { fetch_text(forge, file.path, file.commit).await? } else { None };

    if let Some(text) = &commented_text {
        for thread in threads.iter_mut().filter(|thread| thread.comment.diff_hunk.is_empty()) {
            thread.comment.diff_hunk = hunk_from_file(thread, text).unwrap_or_default();
        }
    }

    let Some(merged_head) = merged_head else { return Ok(()) };
    threads.retain(|thread| can_have_outcome(thread));
    if !needs_comparison {
        for thread in threads {
            thread.comment.outcome = Outcome::Unchanged;
        }
    } else if let Some(commented_text) = commented_text
        && let Some(merged_text) = fetch_text(forge, file.path, merged_head).await?
    {
        let versions = FileVersions::new(&commented_text, &merged_text);
        for LineComment { comment, lines, .. } in threads {
            let last_line = comment.lines().next_back();
            let result = last_line.map(|(_, code)| versions.outcome(lines.clone(), code));
            let (outcome, fix) = result.unwrap_or_default();
            comment.outcome = outcome;
            comment.fix = fix;
        }
    }
    Ok(())
}

/// Returns a hunk of `text` that ends at the commented line, or `None` if the file has no such line.
///
/// Only the commented line's marker is known, so the lines above it are written as context.
fn hunk_from_file(thread: &LineComment, text: &str) -> Option<String> {
    let last = *thread.lines.end() as usize;
    let skipped = last.saturating_sub(HUNK_LINES);
    let lines: Vec<_> = text.lines().take(last).skip(skipped).collect();
    if skipped + lines.len() != last {
        return None;
    }
    let (commented, above) = lines.split_last()?;

    let start = skipped + 1;
    let old_count = lines.len() - usize::from(thread.marker == '+');
    let new_count = lines.len() - usize::from(thread.marker == '-');
    let context: String = above.iter().map(|line| format!(" {line}\n")).collect();
    Some(format!("@@ -{start},{old_count} +{start},{new_count} @@\n{context}{}{commented}", thread.marker))
}
