//! The comments that suppress a rule's finding, such as `# precedent:ignore world-writable -- a sandbox`.
//!
//! Such a comment covers its own line and, if it stands alone, the next. Without rule ids it covers every rule.

const DIRECTIVE: &str = "precedent:ignore";
const COMMENT_SIGNS: [&str; 5] = ["#", "//", "*", "--", ";"];

/// Returns whether `line` has a comment that suppresses the rule.
pub(super) fn suppresses(line: &str, rule_id: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let Some((before, after)) = line.split_once(DIRECTIVE) else { return false };
    if !COMMENT_SIGNS.iter().any(|sign| before.contains(sign)) {
        return false;
    }
    // A reason may follow the ids after two hyphens, which also start the end of an HTML comment.
    let id_list = after.split("--").next().unwrap_or_default();
    let ids: Vec<_> = id_list.split([' ', '\t', ',', '*', '/']).filter(|id| !id.is_empty()).collect();
    ids.is_empty() || ids.iter().any(|id| id.eq_ignore_ascii_case(rule_id))
}
