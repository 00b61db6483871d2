//! Asks a model what a change does.

use precedent_domain::{Finding, MAX_SUMMARY_CHARS, MAX_TEASER_CHARS, Review, short_line};
use precedent_text::fence;
use serde_json::json;

use crate::listing::commit_subjects;
use crate::prompt::Prompt;
use crate::schema::closed_object;
use crate::template::render;

const MAX_SHOWN_FINDINGS: usize = 10;
const MAX_FINDING_CHARS: usize = 200;
/// The tokens of the longest answer: its texts at two characters a token, and the JSON around them.
const MAX_ANSWER_TOKENS: usize = (MAX_SUMMARY_CHARS + MAX_TEASER_CHARS) / 2 + 30;

impl Prompt {
    /// Asks what the change of a finished review does.
    ///
    /// The prompt has no line numbers, so that a cached answer still serves when lines move.
    pub fn summary(review: &Review, commit_messages: &[String]) -> Self {
        let outcome = match review.first_critical() {
            Some(first) => review.summary.replace(&first.location(), &location_without_line(first)),
            None => review.summary.clone(),
        };
        let findings: Vec<_> = review.findings.iter().take(MAX_SHOWN_FINDINGS).map(finding_line).collect();
        let values = json!({
            "subjects": commit_subjects(commit_messages),
            "fence": fence(&review.digest),
            "digest": review.digest,
            "outcome": outcome,
            "findings": findings,
        });
        let string = |max_chars| json!({"type": "string", "minLength": 10, "maxLength": max_chars});
        Self::from_parts(
            render(include_str!("../prompts/summary_instructions.j2"), &json!({})),
            render(include_str!("../prompts/summary.j2"), &values),
            &closed_object(json!({"summary": string(MAX_SUMMARY_CHARS), "teaser": string(MAX_TEASER_CHARS)})),
            MAX_ANSWER_TOKENS,
        )
    }
}

fn finding_line(finding: &Finding) -> String {
    let line = format!("{} in {}: {}", finding.severity.name(), location_without_line(finding), finding.message);
    short_line(&line, MAX_FINDING_CHARS)
}

fn location_without_line(finding: &Finding) -> String {
    if finding.path.is_empty() { finding.location() } else { finding.path.clone() }
}

#[cfg(test)]
mod tests {
    use precedent_domain::{ReviewBuilder, Severity};

    use super::*;

    fn review() -> Review {
        let finding = Finding::from_rule("private-key", Severity::Critical, "This is a key.".into(), "id.pem", 1, "");
        let mut builder = ReviewBuilder::new("id.pem: added".into(), &[]);
        builder.add_findings(vec![finding]);
        builder.finish(10)
    }

    #[test]
    fn the_model_receives_the_digest_the_commits_and_the_findings() {
        let prompt = Prompt::summary(&review(), &["Add a key\n\nBody.".to_owned()]);
        insta::assert_snapshot!([prompt.instructions, prompt.input, prompt.json_schema].join("\n\n========\n\n"));
    }
}
