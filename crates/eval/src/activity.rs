//! The result of `precedent report`: what a period's reviews have found and cost, and what people have made of it.
//!
//! The names and the order of the fields are those of the JSON report.

use precedent_domain::{Finding, short_line};
use precedent_text::{count, inline};
use serde::Serialize;
use serde_json::json;

use crate::page::{Table, render_html};

const TEMPLATE: &str = include_str!("../templates/activity.html");
/// The number of findings that people must have seen before a share means much.
const FEW_FINDINGS: u32 = 20;
const MAX_MESSAGE_CHARS: usize = 400;

#[derive(Serialize)]
pub struct ActivityReport {
    /// The length of the period, which ends now.
    pub seconds: u64,
    pub total: Figures,
    pub by_repo: Vec<Figures>,
    pub by_effort: Vec<Figures>,
    pub by_category: Vec<Figures>,
    pub by_severity: Vec<Figures>,
    pub shadow_findings: Vec<ListedFinding>,
    pub example: Option<ListedFinding>,
    pub notes: Vec<String>,
}

/// The figures of some reviews or findings. The API's `ReportRow` documents each count.
#[derive(Default, Serialize)]
pub struct Figures {
    pub name: String,
    pub reviews: u32,
    pub incomplete_reviews: u32,
    pub shadow_reviews: u32,
    pub findings: u32,
    pub shadow_findings: u32,
    pub seen: u32,
    pub acted_on: u32,
    pub dismissed: u32,
    /// The share of the findings that people have seen, unless they have seen none.
    pub acted_on_share: Option<f64>,
    pub dismissed_share: Option<f64>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub median_ms: u32,
    pub p95_ms: u32,
}

/// A finding that the report shows in full.
#[derive(Serialize)]
pub struct ListedFinding {
    pub repo: String,
    pub pull_request: String,
    pub review_id: String,
    /// `accepted`, `dismissed`, or empty.
    pub feedback: String,
    #[serde(flatten)]
    pub finding: Finding,
}

impl ActivityReport {
    pub fn text(&self) -> String {
        let mut lines = self.verdict();
        for (_, table) in self.tables() {
            lines.push(String::new());
            lines.extend(table.text_lines());
        }
        if !self.shadow_findings.is_empty() {
            lines.extend([String::new(), self.shadow_heading()]);
        }
        for ListedFinding { pull_request, feedback, finding, .. } in &self.shadow_findings {
            let place = format!("{pull_request} {}", finding.location());
            let kind = format!("{} ({})", finding.severity.name(), finding.kind());
            lines.push(inline(format!("{place}: {kind} {} {feedback}", finding.fingerprint).trim_end()));
            lines.push(format!("  > {}", inline(&short_line(&finding.message, MAX_MESSAGE_CHARS))));
        }
        lines.extend(self.notes.iter().map(|note| format!("note: {}", inline(note))));
        lines.join("\n") + "\n"
    }

    /// Returns one HTML page that loads nothing else.
    pub fn html(&self) -> String {
        let values = json!({
            "report": self,
            "period": period(self.seconds),
            "verdict": self.verdict(),
            "tables": self.tables(),
            "shadow_heading": self.shadow_heading(),
        });
        render_html(TEMPLATE, &values)
    }

    /// Returns the outcome in plain sentences, the most telling first.
    fn verdict(&self) -> Vec<String> {
        let total = &self.total;
        let period = period(self.seconds);
        if total.reviews == 0 {
            return vec![format!("No review was made in the last {period}.")];
        }
        let mut sentences = vec![total.reception()];
        let reviews = count(total.reviews as usize, "review");
        sentences.push(format!("In the last {period}, {reviews} made {}.", count(total.findings as usize, "finding")));
        if total.findings > total.seen {
            let unseen = count((total.findings - total.seen) as usize, "finding");
            sentences.push(format!("The shares leave out {unseen} that no pull request shows and nobody has judged."));
        }
        if (1..FEW_FINDINGS).contains(&total.seen) {
            sentences.push("With so few findings, the shares say little.".to_owned());
        }
        let tokens = total.input_tokens + total.output_tokens;
        let each = tokens
            .checked_div(total.acted_on.into())
            .map(|each| format!(", or {} for each finding that was acted on", grouped(each)));
        sentences.push(format!("The reviews used {} tokens{}.", grouped(tokens), each.unwrap_or_default()));
        sentences.push(format!("Half of them took at most {}.", seconds(total.median_ms)));
        if total.incomplete_reviews > 0 {
            sentences.push(format!("{} did not finish.", count(total.incomplete_reviews as usize, "review")));
        }
        sentences
    }

    /// Returns each table that has rows, with its title.
    fn tables(&self) -> Vec<(&'static str, Table)> {
        let with_reviews = |first: &str, rows: Vec<&Figures>| {
            let heading = [
                first,
                "reviews",
                "findings",
                "in shadow",
                "acted on",
                "dismissed",
                "tokens in",
                "tokens out",
                "median",
                "p95",
            ];
            Table::new(heading, rows.into_iter().map(Figures::review_cells))
        };
        let without_reviews = |first: &str, rows: &[Figures]| {
            let heading = [first, "findings", "in shadow", "acted on", "dismissed"];
            Table::new(heading, rows.iter().map(|row| [vec![row.label()], row.finding_cells()].concat()))
        };
        let total = Some(&self.total).filter(|_| self.by_repo.len() > 1);
        let tables = [
            ("By repository", with_reviews("repository", self.by_repo.iter().chain(total).collect())),
            ("By effort", with_reviews("effort", self.by_effort.iter().collect())),
            ("By severity", without_reviews("severity", &self.by_severity)),
            ("By category", without_reviews("category", &self.by_category)),
        ];
        tables.into_iter().filter(|(_, table)| table.has_rows()).collect()
    }

    fn shadow_heading(&self) -> String {
        match (self.shadow_findings.len(), self.total.shadow_findings as usize) {
            (listed, all) if listed < all => format!("The latest {listed} of {all} findings in shadow mode"),
            _ => "Findings in shadow mode".to_owned(),
        }
    }
}

impl Figures {
    /// Returns the sentence on what people have made of the findings.
    fn reception(&self) -> String {
        let Self { findings, seen, acted_on, dismissed, .. } = *self;
        match (findings, seen) {
            (0, _) => "The reviews found nothing to report.".to_owned(),
            (_, 0) => "The findings are waiting to be judged.".to_owned(),
            _ => format!(
                "People acted on {acted_on} of the {} that they saw, and dismissed {dismissed}.",
                count(seen as usize, "finding")
            ),
        }
    }

    fn label(&self) -> String {
        if self.name.is_empty() { "(none)".to_owned() } else { inline(&self.name) }
    }

    fn finding_cells(&self) -> Vec<String> {
        let with_share = |findings: u32, share: Option<f64>| {
            share.map_or("-".to_owned(), |share| format!("{findings} ({:.0}%)", 100.0 * share))
        };
        vec![
            self.findings.to_string(),
            self.shadow_findings.to_string(),
            with_share(self.acted_on, self.acted_on_share),
            with_share(self.dismissed, self.dismissed_share),
        ]
    }

    fn review_cells(&self) -> Vec<String> {
        let costs = vec![
            grouped(self.input_tokens),
            grouped(self.output_tokens),
            seconds(self.median_ms),
            seconds(self.p95_ms),
        ];
        [vec![self.label(), self.reviews.to_string()], self.finding_cells(), costs].concat()
    }
}

/// Writes a length of time in the largest unit that divides it, to follow "the last".
fn period(seconds: u64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds.is_multiple_of(*length)).unwrap_or((1, "second"));
    if seconds == length { unit.to_owned() } else { count((seconds / length) as usize, unit) }
}

fn seconds(milliseconds: u32) -> String {
    format!("{:.1} s", f64::from(milliseconds) / 1000.0)
}

/// Writes a number with a comma before each three digits.
fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

#[cfg(test)]
mod tests {
    use precedent_domain::Severity;

    use super::*;

    fn report(pull_request: &str) -> ActivityReport {
        let hostile = "<script>\x1b[2J\n::error::";
        let listed = || ListedFinding {
            repo: hostile.into(),
            pull_request: pull_request.into(),
            review_id: "1".into(),
            feedback: String::new(),
            finding: Finding::from_rule("r", Severity::Warning, hostile.into(), hostile, 1, hostile),
        };
        let figures = |name: &str| Figures {
            name: name.into(),
            reviews: 3,
            findings: 5,
            shadow_findings: 1,
            seen: 4,
            acted_on: 2,
            acted_on_share: Some(0.5),
            input_tokens: 1_002_000,
            ..Figures::default()
        };
        ActivityReport {
            seconds: 7 * 86_400,
            total: figures("all"),
            by_repo: vec![figures(hostile)],
            by_effort: Vec::new(),
            by_category: Vec::new(),
            by_severity: Vec::new(),
            shadow_findings: vec![listed()],
            example: Some(listed()),
            notes: Vec::new(),
        }
    }

    #[test]
    fn the_verdict_gives_the_reception_and_its_price() {
        let text = report("").text();
        assert!(
            text.starts_with(
                "People acted on 2 of the 4 findings that they saw, and dismissed 0.\nIn the last 7 days, "
            ),
            "{text}"
        );
        assert!(text.contains("1,002,000 tokens, or 501,000 for each"), "{text}");
    }

    #[test]
    fn what_models_and_users_wrote_stays_text() {
        let report = report("javascript:alert(1)");
        assert!(!report.text().contains('\x1b'));
        assert!(!report.text().contains("\n::"));
        for forbidden in ["<script", "src=", "href="] {
            assert!(!report.html().contains(forbidden), "{forbidden}");
        }
    }

    #[test]
    fn the_page_links_to_a_pull_request() {
        assert!(report("https://git.example.com/a/b/pulls/1").html().contains("<a href=\"https:"));
    }
}
