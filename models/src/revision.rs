//! Extracts the revised code from a chat model's answer.

/// The starts of the lines of a unified diff that are not on its new side.
const DIFF_ONLY_PREFIXES: [&str; 6] = ["-", "+++ ", "@@", "diff --git ", "index ", "\\ "];

/// Returns the code block of `answer` that is the revision of `code`, or `None` if the answer has no code or leaves
/// a block open.
///
/// Beside the revision, a model may show the code as it was, or an example of its use. So a block that differs from
/// the code in more than white space comes first, then one that differs at all, and among equals the one that keeps
/// most of the code's lines.
pub(crate) fn extract_revision(answer: &str, code: &str) -> Option<String> {
    let original: Vec<_> = code.lines().collect();
    let is_original_line =
        |line: &str| !line.trim().is_empty() && original.iter().any(|known| known.trim() == line.trim());
    let rank = |block: &Vec<&str>| {
        let changes_text = without_whitespace(block) != without_whitespace(&original);
        let changes_anything = *block != original;
        let kept_lines = block.iter().filter(|line| is_original_line(line)).count();
        (changes_text, changes_anything, kept_lines)
    };
    let mut blocks = code_blocks(answer)?;
    // An answer without a fence is plainly the code if it starts and ends as that does.
    let unfenced: Vec<_> = answer.trim_matches(['\r', '\n']).lines().collect();
    if blocks.is_empty()
        && [unfenced.first(), unfenced.last()].iter().all(|line| line.is_some_and(|line| is_original_line(line)))
    {
        blocks.push(unfenced);
    }
    let blocks = blocks.into_iter().map(|block| without_diff_markers(block, &original));
    Some(blocks.max_by_key(rank)?.join("\n"))
}

fn without_whitespace(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| line.split_whitespace()).collect()
}

/// Returns the lines of each fenced code block, or `None` if a block is never closed.
fn code_blocks(answer: &str) -> Option<Vec<Vec<&str>>> {
    let mut lines = answer.lines();
    let mut blocks = Vec::new();
    while let Some(opening) = lines.by_ref().map(str::trim).find(|line| line.starts_with("```")) {
        let fence = &opening[..opening.len() - opening.trim_start_matches('`').len()];
        let is_closing = |line: &str| line.starts_with(fence) && line.bytes().all(|byte| byte == b'`');
        let mut block = Vec::new();
        loop {
            let line = lines.next()?;
            if is_closing(line.trim()) {
                break;
            }
            block.push(line);
        }
        blocks.push(block);
    }
    Some(blocks)
}

/// Returns the new side of a block that is a diff of `original`. Any other block is left as it is.
fn without_diff_markers<'a>(block: Vec<&'a str>, original: &[&str]) -> Vec<&'a str> {
    // The code itself may have lines that start like a diff's, as a YAML list does.
    let is_marked = |line: &str, marker| line.starts_with(marker) && !original.contains(&line);
    let is_marked_copy =
        |line: &str, marker| is_marked(line, marker) && line.len() > 1 && original.contains(&&line[1..]);

    let has_header = block.iter().any(|line| is_marked(line, "@@ ") || is_marked(line, "+++ "));
    let has_removal = block.iter().any(|line| is_marked_copy(line, "-"));
    let has_context = block.iter().any(|line| is_marked_copy(line, " "));
    let has_marker_on_every_line =
        block.iter().all(|line| line.is_empty() || is_marked_copy(line, " ") || is_marked(line, "+"));
    let is_diff = has_header || has_removal || (has_context && has_marker_on_every_line);
    if !is_diff {
        return block;
    }
    block
        .into_iter()
        .filter(|line| !DIFF_ONLY_PREFIXES.iter().any(|marker| is_marked(line, marker)))
        .map(|line| if is_marked(line, "+") || is_marked_copy(line, " ") { &line[1..] } else { line })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_revision_is_found_among_prose_copies_and_examples() {
        for answer in [
            "Sure:\r\n```go\r\n\ta\r\n\tB\r\n```\r\nDone.",
            "Before:\n```\n  a\n  b\n```\nAfter:\n````\n\ta\n\tB\n````",
            "```\n\ta\n\tB\n```\nUse it like this:\n```\nrun()\n```",
        ] {
            assert_eq!(extract_revision(answer, "\ta\n\tb").unwrap(), "\ta\n\tB", "{answer}");
        }
        for answer in ["I see no problem with this code.", "```go\na", "```\na\n```\nAfter:\n```\nb"] {
            assert_eq!(extract_revision(answer, "a"), None, "{answer}");
        }
    }

    #[test]
    fn an_answer_that_is_a_diff_is_applied() {
        let revise = |block: &str, code| extract_revision(&format!("```\n{block}\n```"), code).unwrap();
        assert_eq!(revise("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n if a:\n-  b\n+  c", "if a:\n  b"), "if a:\n  c");
        assert_eq!(revise(" if a:\n+  c\n   b", "if a:\n  b"), "if a:\n  c\n  b");
        assert_eq!(revise(" if a:\n   b", "if a:\n  b"), "if a:\n  b");
        assert_eq!(revise("- a\n- c\n+ d", "- a\n- b"), "- a\n- c\n+ d", "a list is no diff");
    }

    #[test]
    fn code_without_a_fence_is_taken_unless_there_is_prose_around_it() {
        assert_eq!(extract_revision("f(\n  b)\n}\n", "f(\n  a)\n}").as_deref(), Some("f(\n  b)\n}"));
        assert_eq!(extract_revision("Try this:\nf(\n  b)\n}", "f(\n  a)\n}"), None);
    }
}
