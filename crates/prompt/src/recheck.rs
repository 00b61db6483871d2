//! Asks whether a finding of an earlier review has been mended, and reads the answer.

use precedent_domain::{Citation, UnreadableAnswer, json_objects};
use precedent_text::abbreviate;
use serde_json::json;

use crate::briefing::Briefing;
use crate::evidence::{MAX_EVIDENCE_CHARS, MAX_QUOTES, evidence_schema, read_evidence, word};
use crate::prompt::Prompt;
use crate::question::{MAX_COMMENT_CHARS, Place};
use crate::schema::{MAX_REASONING_CHARS, closed_object, text_schema, word_schema};
use crate::template::{fenced, render};

const MAX_ANSWER_TOKENS: usize = (MAX_REASONING_CHARS + MAX_EVIDENCE_CHARS) / 2 + 60;

/// What has become of a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Recheck {
    Open,
    /// The finding is mended, as these lines show.
    Mended(Vec<Citation>),
}

impl Prompt {
    /// Asks about `finding`. `edits` is the diff of its file since then, or `None` if the file is gone.
    pub fn recheck(briefing: Briefing<'_>, place: &Place, finding: &str, edits: Option<&str>, has_tools: bool) -> Self {
        let values = json!({"has_tools": has_tools, "max_quotes": MAX_QUOTES});
        let instructions = render(include_str!("../prompts/recheck_instructions.j2"), &values);
        let values = json!({
            "place": place.phrase(),
            "finding": fenced(&abbreviate(finding, MAX_COMMENT_CHARS)),
            "is_gone": edits.is_none(),
            "edits": fenced(edits.unwrap_or_default()),
        });
        let task = render(include_str!("../prompts/recheck_task.j2"), &values);
        let schema = closed_object(json!({
            "reasoning": text_schema(MAX_REASONING_CHARS),
            "state": word_schema(&["mended", "open"]),
            "evidence": evidence_schema(),
        }));
        briefing.prompt(&instructions, &task, &schema, MAX_ANSWER_TOKENS)
    }
}

/// Reads the last verdict in `answer`. Its evidence has not been checked.
pub fn read_recheck(answer: &str) -> Result<Recheck, UnreadableAnswer> {
    let objects = json_objects(answer)?;
    let verdict = objects.iter().rev().find_map(|object| match word(object, "state").as_str() {
        "mended" | "fixed" => Some(Recheck::Mended(read_evidence(object))),
        "open" => Some(Recheck::Open),
        _ => None,
    });
    verdict.ok_or(UnreadableAnswer::NoVerdict)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_finding_is_shown_with_the_edits_since() {
        let place = Place { path: "a.go".into(), line: 5, is_removed: false };
        let prompt = Prompt::recheck(Briefing::default(), &place, "`f` may be nil.", Some("-f()\n+g()"), true);
        insta::assert_snapshot!(format!("{}\n\n{}", prompt.instructions, prompt.input));
    }

    #[test]
    fn an_echo_of_the_instructions_is_no_verdict() {
        assert_eq!(read_recheck(r#"{"state": "Mended"}"#), Ok(Recheck::Mended(Vec::new())));
        assert_eq!(read_recheck(r#"{"state": "mended or open"}"#), Err(UnreadableAnswer::NoVerdict));
    }
}
