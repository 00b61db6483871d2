//! A model's account of what a change does.

use crate::{json_objects, short_line};

/// The most characters that a model is asked to write for a change's summary. Twice as many are accepted.
pub const MAX_SUMMARY_CHARS: usize = 600;

/// The most characters that a model may write for a change's teaser.
pub const MAX_TEASER_CHARS: usize = 100;

/// A model's answer to the summary prompt, for [`Review::append_summary`](crate::Review::append_summary).
pub struct ChangeSummary {
    /// One paragraph on what the change does, and what deserves a close look.
    pub(crate) summary: String,
    /// A few words on what the change does.
    pub(crate) teaser: String,
}

impl ChangeSummary {
    /// Parses the last JSON object in `answer`. Both of its texts must be present and not blank.
    pub fn parse(answer: &str) -> Result<Self, &'static str> {
        let object = json_objects(answer).unwrap_or_default().pop().unwrap_or_default();
        let field = |name: &str, max_chars| short_line(object[name].as_str().unwrap_or_default(), max_chars);
        let summary = field("summary", 2 * MAX_SUMMARY_CHARS);
        let teaser = field("teaser", MAX_TEASER_CHARS);
        if summary.is_empty() || teaser.is_empty() {
            return Err("its answer could not be read");
        }
        Ok(Self { summary, teaser })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_without_both_texts_is_refused() {
        assert!(ChangeSummary::parse("All is well.").is_err());
        assert!(ChangeSummary::parse(r#"{"summary": "Fine.", "teaser": " "}"#).is_err());
    }
}
