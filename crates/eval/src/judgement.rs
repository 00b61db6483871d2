//! Asking a judge whether each finding of a review makes a known point, and whether it is right.

use precedent_domain::{Finding, MAX_LINE_CHARS, json_objects, short_line};
use precedent_prompt::{Prompt, closed_object, fenced, render};
use precedent_text::abbreviate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::shown_change::{Focus, ShownChange};

/// The most findings that one prompt asks about.
pub const MAX_JUDGED_FINDINGS: usize = 10;
const MAX_CHANGE_BYTES: usize = 32_000;
/// The most bytes of all the known points' diffs together.
const MAX_POINTS_BYTES: usize = 12_000;
const MAX_FINDING_CHARS: usize = 2500;
const MAX_REASONING_CHARS: usize = 400;

/// A finding, as a judge and a report need it. Artefacts store it, so its fields' names must not change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JudgedFinding {
    pub path: String,
    pub line: u32,
    pub severity: String,
    pub code: String,
    pub message: String,
    /// The lines that the finding cites, each as its location and then its code.
    pub evidence: Vec<String>,
    /// What the judge has said, once it has been asked.
    pub judgement: Option<Judgement>,
}

/// A judge's word on one finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    /// The index of the known point that the finding makes, if any.
    pub point: Option<usize>,
    pub verdict: Correctness,
    pub reasoning: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Correctness {
    Right,
    Wrong,
    /// The judge would need code that it was not shown.
    Unsure,
}

impl From<&Finding> for JudgedFinding {
    fn from(finding: &Finding) -> Self {
        let evidence = finding.evidence.iter().map(|citation| format!("{}\n{}", citation.location(), citation.code));
        Self {
            path: finding.path.clone(),
            line: finding.line,
            severity: finding.severity.name().to_owned(),
            code: finding.code.clone(),
            message: finding.message.clone(),
            evidence: evidence.collect(),
            judgement: None,
        }
    }
}

impl JudgedFinding {
    pub(crate) fn makes_a_point(&self) -> bool {
        self.judgement.as_ref().is_some_and(|judgement| judgement.point.is_some())
            && !self.is_judged(Correctness::Wrong)
    }

    pub(crate) fn is_judged(&self, verdict: Correctness) -> bool {
        self.judgement.as_ref().is_some_and(|judgement| judgement.verdict == verdict)
    }
}

/// Returns the code that a reader needs in order to weigh `findings` against `points`.
pub(crate) fn focus<'a>(points: &'a [ShownChange], findings: impl IntoIterator<Item = &'a JudgedFinding>) -> Focus<'a> {
    let mut focus = Focus::on_changes(points);
    for finding in findings {
        focus.add(&finding.path, &finding.code);
    }
    focus
}

/// Asks about `findings` on `change`. Each of `points` is a later fix, or a reviewer's comment without a diff.
///
/// The prompt does not say which effort or model made the findings.
pub fn findings_prompt(change: &ShownChange, points: &[ShownChange], findings: &[JudgedFinding]) -> Prompt {
    let show_finding = |finding: &JudgedFinding| {
        let evidence: String = finding.evidence.iter().map(|lines| format!("\n\nIt cites {lines}")).collect();
        json!({
            "location": short_line(&format!("{}:{}", finding.path, finding.line), MAX_LINE_CHARS),
            "body": fenced(&abbreviate(&format!("{}{evidence}", finding.message), MAX_FINDING_CHARS)),
        })
    };
    let in_change = Focus::on_changes([change]);
    let show_point = |point: &ShownChange| point.to_values(&in_change, MAX_POINTS_BYTES / points.len());
    let values = json!({
        "change": change.to_values(&focus(points, findings), MAX_CHANGE_BYTES),
        "points": points.iter().map(show_point).collect::<Value>(),
        "findings": findings.iter().map(show_finding).collect::<Value>(),
    });
    let entry = closed_object(json!({
        "number": {"type": "integer", "minimum": 1, "maximum": findings.len()},
        "reasoning": {"type": "string", "maxLength": MAX_REASONING_CHARS},
        "point": {"type": "integer", "minimum": 0, "maximum": points.len()},
        "verdict": {"type": "string", "enum": ["right", "wrong", "unsure"]},
    }));
    let list = json!({"type": "array", "items": entry, "minItems": findings.len(), "maxItems": findings.len()});
    Prompt::from_parts(
        render(include_str!("../templates/findings_instructions.j2"), &json!({})),
        render(include_str!("../templates/findings_task.j2"), &values),
        &closed_object(json!({"findings": list})),
        (findings.len() + 1) * (MAX_REASONING_CHARS / 2 + 40),
    )
}

/// Returns a judgement for each of `findings` many findings, or `None` if the answer lacks one or names an unknown point.
pub fn read_judgements(answer: &str, points: usize, findings: usize) -> Option<Vec<Judgement>> {
    let object = json_objects(answer).ok()?.pop()?;
    let entries = object["findings"].as_array()?;
    let read = |number: usize| {
        let entry = entries.iter().find(|entry| entry["number"] == number)?;
        let point = usize::try_from(entry["point"].as_u64()?).ok().filter(|&point| point <= points)?;
        Some(Judgement {
            point: point.checked_sub(1),
            verdict: serde_json::from_value(entry["verdict"].as_str()?.trim().to_lowercase().into()).ok()?,
            reasoning: short_line(entry["reasoning"].as_str().unwrap_or_default(), MAX_REASONING_CHARS),
        })
    };
    (1..=findings).map(read).collect()
}

#[cfg(test)]
mod tests {
    use precedent_analysis::Policy;

    use super::*;

    #[test]
    fn the_judge_receives_the_change_the_fix_and_the_finding() {
        let policy = Policy::read(&[]).unwrap();
        let edit = |message, old, new| {
            ShownChange::new(
                message,
                format!("--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-{old}\n+{new}\n").as_bytes(),
                &policy,
            )
        };
        let finding = JudgedFinding {
            path: "a.py".into(),
            line: 1,
            message: "It subtracts.".into(),
            evidence: vec!["b.py:2\nadd(1, 2)".into()],
            ..JudgedFinding::default()
        };
        let prompt =
            findings_prompt(&edit("Tidy", "a+b", "a - b"), &[edit("Fix the sum", "a - b", "a + b")], &[finding]);
        insta::assert_snapshot!("findings", [prompt.instructions, prompt.input].join("\n\n========\n\n"));
    }

    #[test]
    fn an_answer_must_judge_each_finding_by_a_known_point() {
        let entry = |number, point| json!({"number": number, "point": point, "verdict": "Right"});
        let points = |entries: &[Value]| {
            let judgements = read_judgements(&json!({"findings": entries}).to_string(), 1, 2)?;
            Some(judgements.into_iter().map(|judgement| judgement.point).collect::<Vec<_>>())
        };
        assert_eq!(points(&[entry(2, 1), entry(1, 0)]), Some(vec![None, Some(0)]));
        assert_eq!(points(&[entry(1, 0)]), None);
        assert_eq!(points(&[entry(1, 0), entry(2, 2)]), None);
    }
}
