//! Starts a conversation that tries to refute one suspicion, and reads its answer.

use precedent_domain::{
    Anchor, Candidate, Citation, MAX_LINE_CHARS, Snippet, UnreadableAnswer, json_objects, short_line,
};
use precedent_text::fence;
use serde_json::{Value, json};

use crate::briefing::{Briefing, context_values};
use crate::evidence::{MAX_EVIDENCE_CHARS, MAX_QUOTES, evidence_schema, read_evidence, word};
use crate::issue_reader::{field, read_text};
use crate::prompt::Prompt;
use crate::schema::{MAX_MESSAGE_CHARS, MAX_REASONING_CHARS, closed_object, text_schema, word_schema};
use crate::template::render;

/// The tokens of the longest answer: its texts at two characters a token, and the JSON around them.
const MAX_ANSWER_TOKENS: usize = (MAX_REASONING_CHARS + MAX_MESSAGE_CHARS + MAX_EVIDENCE_CHARS) / 2 + 60;

/// What a verifier has made of a suspicion.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ruling {
    pub is_refuted: bool,
    pub reasoning: String,
    /// The evidence as the model gave it. Nothing in it has been checked.
    pub quotes: Vec<Citation>,
    pub is_mended_elsewhere: bool,
    /// A better wording of the problem, or the empty string.
    pub corrected_message: String,
}

impl Prompt {
    /// Asks for a ruling on `candidate`, which is on the file at `path`.
    pub fn verifier(briefing: Briefing<'_>, context: &[Snippet], path: &str, candidate: &Candidate) -> Self {
        let instructions =
            render(include_str!("../prompts/verifier_instructions.j2"), &json!({"max_quotes": MAX_QUOTES}));
        let message = format!("{}\n{}", candidate.message, candidate.check).trim_end().to_owned();
        let context = context_values(context);
        let values = json!({
            "precedents": context["precedents"],
            "reported": context["reported"],
            "removed": matches!(candidate.anchor, Anchor::Removed(_)),
            "line": candidate.anchor.number(),
            "path": short_line(path, MAX_LINE_CHARS),
            "fence": fence(&message),
            "message": message,
        });
        let task = render(include_str!("../prompts/verifier_task.j2"), &values);
        briefing.prompt(&instructions, &task, &ruling_schema(), MAX_ANSWER_TOKENS)
    }
}

/// A model writes the properties in their order, so it reasons before it rules.
fn ruling_schema() -> Value {
    closed_object(json!({
        "reasoning": text_schema(MAX_REASONING_CHARS),
        "verdict": word_schema(&["confirmed", "refuted"]),
        "evidence": evidence_schema(),
        "mend": word_schema(&["here", "elsewhere"]),
        "corrected_message": text_schema(MAX_MESSAGE_CHARS),
    }))
}

/// Reads the last ruling in `answer`. Only the word "refuted" refutes, and only "confirmed" confirms.
pub fn read_ruling(answer: &str) -> Result<Ruling, UnreadableAnswer> {
    let objects = json_objects(answer)?;
    let ruling = objects.iter().rfind(|object| !word(object, "verdict").is_empty()).unwrap_or(&Value::Null);
    let is_refuted = match word(ruling, "verdict").as_str() {
        "refuted" => true,
        "confirmed" => false,
        _ => return Err(UnreadableAnswer::NoVerdict),
    };
    let reasoning = read_text(field(ruling, &["reasoning", "reason"]), MAX_REASONING_CHARS);
    if is_refuted && reasoning.is_empty() {
        return Err(UnreadableAnswer::NoReasoning);
    }
    let corrected_message = read_text(field(ruling, &["corrected_message"]), MAX_MESSAGE_CHARS);
    Ok(Ruling {
        is_refuted,
        reasoning,
        quotes: read_evidence(ruling),
        is_mended_elsewhere: word(ruling, "mend") == "elsewhere",
        corrected_message: Some(corrected_message).filter(|text| is_message(text)).unwrap_or_default(),
    })
}

/// Whether a text is a sentence of the model's own, and not a way to say "none" or an echo of the instructions.
fn is_message(text: &str) -> bool {
    text.split_whitespace().count() > 4 && !text.to_lowercase().starts_with("empty,")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_verdict_counts() {
        let is_refuted = |answer| read_ruling(answer).map(|ruling| ruling.is_refuted);
        assert_eq!(is_refuted("```json\n{'Reason': 'It is checked.', 'Verdict': 'Refuted.',}\n```"), Ok(true));
        assert_eq!(is_refuted(r#"{"verdict": "refuted", "reasoning": " "}"#), Err(UnreadableAnswer::NoReasoning));
        assert_eq!(is_refuted(r#"{"verdict": "confirmed"}"#), Ok(false));
        for unclear in ["It is refuted.", r#"{"verdict": "confirmed or refuted"}"#, r#"{"verdict": "not refuted"}"#] {
            assert_eq!(is_refuted(unclear), Err(UnreadableAnswer::NoVerdict));
        }
    }

    #[test]
    fn a_word_for_no_correction_is_no_message() {
        for text in ["none", "N/A", "empty, unless the problem is real and the suspicion misstates it"] {
            let answer = json!({"verdict": "confirmed", "corrected_message": text}).to_string();
            assert_eq!(read_ruling(&answer).unwrap().corrected_message, "");
        }
    }
}
