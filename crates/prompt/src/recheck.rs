//! Asks whether a finding of an earlier review has been mended, and reads the answer.

use precedent_domain::{Citation, Finding, UnreadableAnswer, json_objects};
use precedent_text::{abbreviate, one_line};
use serde_json::{Value, json};

use crate::briefing::Briefing;
use crate::evidence::{MAX_EVIDENCE_CHARS, MAX_QUOTES, evidence_schema, read_evidence, word};
use crate::issue_reader::field;
use crate::prompt::Prompt;
use crate::question::{MAX_COMMENT_CHARS, Place};
use crate::schema::{MAX_REASONING_CHARS, closed_object, text_schema, word_schema};
use crate::template::{fenced, render};

const MAX_ANSWER_TOKENS: usize = (MAX_REASONING_CHARS + MAX_EVIDENCE_CHARS) / 2 + 60;

/// What has become of a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Recheck {
    /// The finding holds. `repeated_by` has the indices of the new findings that make it again, if the model has said.
    Open { repeated_by: Option<Vec<usize>> },
    /// The finding is mended, as these lines show.
    Mended(Vec<Citation>),
}

impl Prompt {
    /// Asks about `finding`. `edits` is the diff of its file since then, or `None` if the file is gone.
    pub fn recheck(
        briefing: Briefing<'_>,
        (place, finding): (&Place, &str),
        edits: Option<&str>,
        new_findings: &[Finding],
        has_tools: bool,
    ) -> Self {
        let numbered = new_findings
            .iter()
            .zip(1..)
            .map(|(new, number)| format!("{number}. Line {}: {}", new.line, one_line(&new.message)));
        let values = json!({"has_tools": has_tools, "max_quotes": MAX_QUOTES});
        let instructions = render(include_str!("../prompts/recheck_instructions.j2"), &values);
        let values = json!({
            "place": place.phrase(),
            "finding": fenced(&abbreviate(finding, MAX_COMMENT_CHARS)),
            "is_gone": edits.is_none(),
            "new_findings": fenced(&Vec::from_iter(numbered).join("\n")),
            "edits": fenced(edits.unwrap_or_default()),
        });
        let task = render(include_str!("../prompts/recheck_task.j2"), &values);
        let schema = closed_object(json!({
            "reasoning": text_schema(MAX_REASONING_CHARS),
            "repeated_by": {"type": "array", "maxItems": new_findings.len().max(1), "items": {"type": "integer"}},
            "state": word_schema(&["mended", "open"]),
            "evidence": evidence_schema(),
        }));
        briefing.prompt(&instructions, &task, &schema, MAX_ANSWER_TOKENS)
    }
}

/// Reads the last verdict in `answer`, for a prompt that has listed this many new findings. Its evidence has not been checked.
pub fn read_recheck(new_findings: usize, answer: &str) -> Result<Recheck, UnreadableAnswer> {
    let objects = json_objects(answer)?;
    let verdict = objects.iter().rev().find_map(|object| {
        let index = |number: &Value| (number.as_u64()? as usize).checked_sub(1).filter(|&index| index < new_findings);
        let repeated_by =
            field(object, &["repeated_by"]).as_array().map(|numbers| Vec::from_iter(numbers.iter().filter_map(index)));
        match word(object, "state").as_str() {
            "mended" | "fixed" if repeated_by.as_ref().is_none_or(Vec::is_empty) => {
                Some(Recheck::Mended(read_evidence(object)))
            }
            "mended" | "fixed" | "open" => Some(Recheck::Open { repeated_by }),
            _ => None,
        }
    });
    verdict.ok_or(UnreadableAnswer::NoVerdict)
}

#[cfg(test)]
mod tests {
    use precedent_domain::Severity;

    use super::*;

    #[test]
    fn the_finding_is_shown_with_the_edits_since() {
        let place = Place { path: "a.go".into(), line: 5, is_removed: false };
        let new = Finding::from_rule("r", Severity::Info, "`g` may\nbe nil.".into(), "a.go", 6, "g()");
        let prompt =
            Prompt::recheck(Briefing::default(), (&place, "`f` may be nil."), Some("-f()\n+g()"), &[new], true);
        insta::assert_snapshot!(format!("{}\n\n{}", prompt.instructions, prompt.input));
    }

    #[test]
    fn a_finding_that_a_new_one_repeats_is_not_mended() {
        let answer = r#"{"state": "mended", "repeated_by": [0, 2, 3]}"#;
        assert_eq!(read_recheck(2, answer), Ok(Recheck::Open { repeated_by: Some(vec![1]) }));
    }

    #[test]
    fn an_echo_of_the_instructions_is_no_verdict() {
        assert_eq!(read_recheck(0, r#"{"state": "Mended"}"#), Ok(Recheck::Mended(Vec::new())));
        assert_eq!(read_recheck(0, r#"{"state": "mended or open"}"#), Err(UnreadableAnswer::NoVerdict));
    }
}
