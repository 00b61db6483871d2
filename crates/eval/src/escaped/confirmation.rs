//! Asking a judge whether a commit fixes a bug, and which of some earlier commits brought it.

use precedent_domain::{json_objects, short_line};
use precedent_prompt::{Prompt, closed_object, render};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::shown_change::{Focus, ShownChange};

const MAX_FIX_BYTES: usize = 8000;
/// The most bytes of the diffs of all the earlier commits together.
const MAX_CANDIDATES_BYTES: usize = 24_000;
const MAX_REASONING_CHARS: usize = 800;

/// What a commit that reads like a fix really mends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FixKind {
    Bug,
    Typo,
    Build,
    ChangeOfMind,
}

/// A judge's word on a fix and its candidates. Artefacts store it, so its fields' names must not change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confirmation {
    pub kind: FixKind,
    /// The index of the candidate that brought the bug, if any did.
    pub culprit: Option<usize>,
    pub reasoning: String,
}

pub fn confirmation_prompt(fix: &ShownChange, candidates: &[ShownChange]) -> Prompt {
    let fixed_code = Focus::on_changes([fix]);
    let mut commits = vec![fix.to_values(&Focus::on_changes(candidates), MAX_FIX_BYTES)];
    commits
        .extend(candidates.iter().map(|commit| commit.to_values(&fixed_code, MAX_CANDIDATES_BYTES / candidates.len())));
    let schema = closed_object(json!({
        "reasoning": {"type": "string", "maxLength": MAX_REASONING_CHARS},
        "kind": {"type": "string", "enum": ["bug", "typo", "build", "change_of_mind"]},
        "culprit": {"type": "integer", "minimum": 0, "maximum": candidates.len()},
    }));
    Prompt::from_parts(
        render(include_str!("../../templates/confirmation_instructions.j2"), &json!({})),
        render(include_str!("../../templates/confirmation_task.j2"), &json!({"commits": commits})),
        &schema,
        MAX_REASONING_CHARS / 2 + 60,
    )
}

/// Returns `None` if the answer lacks the kind, or names none of `candidates` many commits and not 0 either.
pub fn read_confirmation(answer: &str, candidates: usize) -> Option<Confirmation> {
    let object = json_objects(answer).ok()?.pop()?;
    let kind = Value::from(object["kind"].as_str()?.trim().to_lowercase().replace(' ', "_"));
    let culprit = usize::try_from(object["culprit"].as_u64()?).ok().filter(|&number| number <= candidates)?;
    Some(Confirmation {
        kind: serde_json::from_value(kind).ok()?,
        culprit: culprit.checked_sub(1),
        reasoning: short_line(object["reasoning"].as_str().unwrap_or_default(), MAX_REASONING_CHARS),
    })
}

#[cfg(test)]
mod tests {
    use precedent_analysis::Policy;

    use super::*;

    #[test]
    fn the_judge_receives_the_fix_and_each_candidate() {
        let diff = b"--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-old\n+new\n";
        let [fix, first, second] =
            ["Fix it", "Add it", "Move it"].map(|message| ShownChange::new(message, diff, &Policy::read(&[]).unwrap()));
        let prompt = confirmation_prompt(&fix, &[first, second]);
        insta::assert_snapshot!("confirmation", [prompt.instructions, prompt.input].join("\n\n========\n\n"));
    }

    #[test]
    fn only_a_commit_that_was_shown_can_be_the_culprit() {
        let culprit = |number: u8| {
            read_confirmation(&json!({"kind": "Bug", "culprit": number}).to_string(), 2).map(|answer| answer.culprit)
        };
        assert_eq!([0, 2, 3].map(culprit), [Some(None), Some(Some(1)), None]);
    }
}
