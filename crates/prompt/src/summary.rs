//! Asks a model what a change does.

use precedent_domain::{Finding, MAX_SUMMARY_CHARS, MAX_TEASER_CHARS, Review};
use precedent_text::{abbreviate, fence, one_line};
use serde_json::json;

use crate::prompt::{Prompt, closed_object, render, subjects};

const MAX_SHOWN_FINDINGS: usize = 10;

impl Prompt {
    /// Asks what a finished review's change does.
    pub fn summary(review: &Review, commit_messages: &[String]) -> Self {
        // Without line numbers, the answer still holds when lines move.
        let place = |it: &Finding| if it.path.is_empty() { it.location() } else { it.path.clone() };
        let line = |it: &Finding| {
            abbreviate(&one_line(&format!("{} in {}: {}", it.severity.name(), place(it), it.message)), 200)
        };
        let tally = review
            .findings
            .first()
            .map_or(review.summary.clone(), |it| review.summary.replace(&it.location(), &place(it)));
        let material = json!({
            "subjects": subjects(commit_messages),
            "fence": fence(&review.digest),
            "digest": review.digest,
            "tally": tally,
            "findings": review.findings.iter().take(MAX_SHOWN_FINDINGS).map(line).collect::<Vec<_>>(),
        });
        let text = |most| json!({"type": "string", "minLength": 10, "maxLength": most});
        Self::from_parts(
            render(include_str!("../prompts/summary_instructions.j2"), &json!({})),
            render(include_str!("../prompts/summary.j2"), &material),
            &closed_object(json!({"summary": text(MAX_SUMMARY_CHARS), "teaser": text(MAX_TEASER_CHARS)})),
            (MAX_SUMMARY_CHARS + MAX_TEASER_CHARS) / 2 + 30,
        )
    }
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
