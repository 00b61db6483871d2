//! A review in a few words. The facts always come from a template, so a model's words can add to them and hide nothing.

use precedent_text::{abbreviate, count, one_line};

use crate::{FileOutcome, Review, Severity, Status, json_objects};

pub const MAX_SUMMARY_CHARS: usize = 600;
pub const MAX_TEASER_CHARS: usize = 100;

/// A model's answer to the summary prompt.
pub struct ChangeSummary {
    summary: String,
    teaser: String,
}

impl ChangeSummary {
    pub fn parse(answer: &str) -> Result<Self, &'static str> {
        let object = json_objects(answer).unwrap_or_default().pop().unwrap_or_default();
        let field =
            |name: &str, most| Some(abbreviate(&one_line(object[name].as_str()?), most)).filter(|it| !it.is_empty());
        let fields = field("summary", 2 * MAX_SUMMARY_CHARS).zip(field("teaser", MAX_TEASER_CHARS));
        fields.map(|(summary, teaser)| Self { summary, teaser }).ok_or("its answer could not be read")
    }
}

impl Review {
    pub fn append_summary(&mut self, ChangeSummary { summary, teaser }: &ChangeSummary) {
        self.summary += &format!(" {summary}");
        self.teaser += &format!(" {teaser}");
    }

    /// Writes the teaser and the summary from the other fields.
    pub(crate) fn summarise(&mut self) {
        let files = |outcome| self.files.iter().filter(|file| file.outcome == outcome).count();
        let tally = |counts: [(usize, &str); 3]| {
            let present = counts.into_iter().filter(|(number, _)| *number > 0);
            present.map(|(number, label)| format!("{number} {label}")).collect::<Vec<_>>().join(", ")
        };
        let severities =
            Severity::ALL.map(|level| (self.findings.iter().filter(|it| it.severity == level).count(), level.name()));
        let findings = match self.findings.len() {
            0 => "no findings".to_owned(),
            number => format!("{} ({})", count(number, "finding"), tally(severities)),
        };
        self.teaser = match self.status {
            Status::Complete if self.files.is_empty() && self.findings.is_empty() => {
                "Nothing to review: the change is empty.".to_owned()
            }
            Status::Complete => format!("Review complete: {findings}."),
            Status::Partial => format!("Review incomplete: {findings} so far."),
            Status::Failed if self.findings.is_empty() => "Review failed: nothing was reviewed.".to_owned(),
            Status::Failed => format!("Review failed: no model read the change. The rules had {findings}."),
        };
        if let Some(worst) = self.findings.first().filter(|it| it.severity == Severity::Critical) {
            let what =
                worst.rule_id.clone().unwrap_or_else(|| format!("\"{}\"", abbreviate(&one_line(&worst.message), 80)));
            self.teaser += &format!(" Critical: {what} in {}.", abbreviate(&one_line(&worst.location()), 120));
        }
        self.summary = self.teaser.clone();
        if !self.files.is_empty() {
            let added: u64 = self.files.iter().map(|file| u64::from(file.added)).sum();
            let removed: u64 = self.files.iter().map(|file| u64::from(file.removed)).sum();
            let outcomes = tally([
                (files(FileOutcome::Reviewed), "reviewed"),
                (files(FileOutcome::Skipped), "skipped"),
                (files(FileOutcome::Failed), "failed"),
            ]);
            self.summary += &format!(" {} changed (+{added} -{removed}): {outcomes}.", count(self.files.len(), "file"));
        }
        if self.omitted_findings > 0 {
            self.summary += &format!(" The cap left out {}.", count(self.omitted_findings as usize, "lesser finding"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Finding;

    fn review() -> Review {
        let finding = Finding::from_rule("private-key", Severity::Critical, "This is a key.".into(), "id.pem", 1, "");
        let mut review = Review {
            status: Status::Complete,
            digest: "id.pem: added".into(),
            findings: vec![finding],
            ..Review::default()
        };
        review.summarise();
        review
    }

    #[test]
    fn a_critical_finding_is_in_the_teaser_whatever_the_model_says() {
        let mut review = review();
        assert!(
            ["All is well.", r#"{"summary": "Fine.", "teaser": " "}"#]
                .iter()
                .all(|it| ChangeSummary::parse(it).is_err())
        );
        review.append_summary(
            &ChangeSummary::parse("```json\n{\"summary\": \"Fine.\", \"teaser\": \"All\\nis well.\"}\n```").unwrap(),
        );
        assert_eq!(
            review.teaser,
            "Review complete: 1 finding (1 critical). Critical: private-key in id.pem:1. All is well."
        );
    }
}
