//! Asks what a linked issue wants that a change does not do, and reads the answer.

use precedent_domain::{UnreadableAnswer, json_objects};
use serde_json::json;

use crate::briefing::Briefing;
use crate::issue_reader::{field, read_text};
use crate::prompt::Prompt;
use crate::schema::{MAX_REASONING_CHARS, closed_object, text_schema};
use crate::template::render;

const MAX_GAPS: usize = 5;
const MAX_GAP_CHARS: usize = 240;
const MAX_ANSWER_TOKENS: usize = (MAX_REASONING_CHARS + MAX_GAPS * MAX_GAP_CHARS) / 2 + 60;

impl Prompt {
    /// Asks about the issue with this `number`, which `briefing` must have.
    pub fn gaps(briefing: Briefing<'_>, number: u32, has_tools: bool) -> Self {
        let values = json!({"has_tools": has_tools, "max_gaps": MAX_GAPS});
        let instructions = render(include_str!("../prompts/intent_instructions.j2"), &values);
        let task = format!("What does issue {number} ask for that the change does not do?");
        let schema = closed_object(json!({
            "reasoning": text_schema(MAX_REASONING_CHARS),
            "missing": {"type": "array", "maxItems": MAX_GAPS, "items": text_schema(MAX_GAP_CHARS)},
        }));
        briefing.prompt(&instructions, &task, &schema, MAX_ANSWER_TOKENS)
    }
}

/// Reads the last list in `answer`. An item of a word or two, such as "none", is left out.
pub fn read_gaps(answer: &str) -> Result<Vec<String>, UnreadableAnswer> {
    let objects = json_objects(answer)?;
    let items = objects.iter().rev().find_map(|object| field(object, &["missing"]).as_array());
    let gaps = items.ok_or(UnreadableAnswer::NoVerdict)?.iter().map(|item| read_text(item, MAX_GAP_CHARS));
    Ok(gaps.filter(|gap| gap.split_whitespace().count() > 2 || !gap.is_ascii()).take(MAX_GAPS).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_is_told_that_an_empty_list_is_usual() {
        let prompt = Prompt::gaps(Briefing::default(), 7, true);
        insta::assert_snapshot!(format!("{}\n\n{}", prompt.instructions, prompt.input));
    }

    #[test]
    fn a_word_for_nothing_is_no_gap() {
        assert_eq!(read_gaps(r#"{"missing": ["None", "", "It does not log."]}"#).unwrap(), ["It does not log."]);
        assert_eq!(read_gaps("Nothing."), Err(UnreadableAnswer::NoVerdict));
    }
}
