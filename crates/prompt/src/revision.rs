//! What the refiner is told about a candidate.

use precedent_domain::{Anchor, Candidate, Excerpt, MAX_LINE_CHARS};
use precedent_text::abbreviate;
use serde_json::json;

use crate::template::render;

/// Returns the comment that asks the refiner to address `candidate`.
///
/// The refiner sees no line numbers, so the comment quotes the line that it is about.
pub fn revision_comment(excerpt: &Excerpt, candidate: &Candidate) -> String {
    let values = json!({
        "removed": matches!(candidate.anchor, Anchor::Removed(_)),
        "code": abbreviate(excerpt.code_at(candidate.anchor).trim(), MAX_LINE_CHARS),
        "message": candidate.message,
    });
    render(include_str!("../prompts/revision_comment.j2"), &values)
}

#[cfg(test)]
mod tests {
    use precedent_domain::fixtures::{candidate, excerpt, go_excerpt};

    use super::*;

    #[test]
    fn the_refiner_is_told_which_line_is_meant() {
        let added = go_excerpt();
        assert_eq!(revision_comment(&added, &candidate(&added, 12, "Noisy.")), "On the line `log.Print(data)`: Noisy.");
        let removed = excerpt("a.c", "@@ -4,2 +4 @@\n a\n-unlock();\n");
        assert_eq!(
            revision_comment(&removed, &candidate(&removed, 5, "It deadlocks.")),
            "The change removed the line `unlock();` from this code. It deadlocks."
        );
    }
}
