//! A backtest's report as people read it: as text, and as one HTML page that loads nothing else.

use precedent_analysis::fixes::Attribution;
use precedent_domain::short_id;
use precedent_text::{count, inline};
use serde_json::{Value, json};

use super::replay::Replay;
use super::report::{Comparison, EscapedReport, Figures, ReportedRow, Summary};
use crate::judgement::focus;
use crate::page::{Table, format_models, render_html};
use crate::shown_change::Focus;

/// The most bytes of one diff on the page.
const MAX_DIFF_BYTES: usize = 12_000;
/// The p-value from which a difference is said to be within chance.
const SIGNIFICANCE: f64 = 0.05;

/// The name of a figure, and the function that writes it.
type Measure = (&'static str, fn(&Figures) -> String);

const MEASURES: [Measure; 8] = [
    ("Bugs caught", |figures| format!("{} of {}", figures.caught, figures.bugs)),
    ("Recall (95% interval)", |figures| {
        let [low, high] = figures.recall_interval.map(whole_percent);
        figures.recall.map_or("-".to_owned(), |recall| format!("{} ({low} to {high})", whole_percent(recall)))
    }),
    ("Findings for each control", |figures| {
        figures.findings_per_control.map_or("-".to_owned(), |mean| format!("{mean:.2}"))
    }),
    ("Findings in all", |figures| figures.findings.to_string()),
    ("Judged wrong", |figures| figures.wrong_findings.to_string()),
    ("Judge unsure", |figures| figures.unsure_findings.to_string()),
    ("Tokens for a review, median", |figures| format!("{:.0}", figures.median_tokens)),
    ("Seconds for a review, median", |figures| format!("{:.1}", figures.median_seconds)),
];

impl EscapedReport {
    /// Returns the verdict, the figures and a line for each bug, laid out for a terminal.
    pub fn text(&self) -> String {
        let mut lines = vec![self.verdict(), inline(&self.details()), String::new()];
        lines.extend(self.table().text_lines());
        lines.push(String::new());
        for row in self.rows.iter().filter(|row| !row.is_control()) {
            let outcomes: Vec<_> = row.replays.iter().map(|replay| format!("{:<10}", replay.outcome(false))).collect();
            let title = row.shown.row.short_title();
            lines.push(format!("{} {} {title}", outcomes.join(" "), short_id(&row.shown.row.head)));
        }
        lines.push(String::new());
        lines.extend(self.remarks().iter().map(|remark| inline(remark)));
        lines.join("\n") + "\n"
    }

    /// Returns a whole HTML document, which shows each change, its later fixes and what was said.
    pub fn html(&self) -> String {
        let (controls, bugs): (Vec<_>, Vec<_>) = self.rows.iter().partition(|row| row.is_control());
        // The smallest change that was caught is the easiest to follow.
        let caught = bugs.iter().filter(|row| row.finished(0).is_some_and(Replay::has_caught));
        let example = caught.min_by_key(|row| row.shown.row.changed_lines);
        let values = json!({
            "source": self.source,
            "verdict": self.verdict(),
            "details": self.details(),
            "example": example.map(|row| self.row_values(row)),
            "configurations": self.configurations,
            "table": self.table(),
            "bugs": bugs.iter().map(|row| self.row_values(row)).collect::<Value>(),
            "controls": controls.iter().map(|row| self.row_values(row)).collect::<Value>(),
            "remarks": self.remarks(),
        });
        render_html(include_str!("../../templates/escaped.html"), &values)
    }

    fn verdict(&self) -> String {
        let Figures { caught, bugs, .. } = self.headline;
        let whose = if self.is_mined && self.complete { "your last " } else { "" };
        match bugs {
            0 => "No bug has been reviewed and judged.".to_owned(),
            _ => format!("Precedent caught {caught} of {whose}{}.", count(bugs, "escaped bug")),
        }
    }

    /// Says what the first configuration's catch has cost in noise, and what the verdict leaves out.
    fn details(&self) -> String {
        let Figures { controls, control_findings, findings, wrong_findings, .. } = self.headline;
        let mut sentences = Vec::new();
        if let [first, _, ..] = &self.configurations[..] {
            sentences.push(format!("That is with {}.", first.name));
        }
        if controls > 0 {
            let changes = count(controls, "change");
            sentences.push(format!("On {changes} with no known bug, it made {}.", count(control_findings, "finding")));
        }
        if findings > 0 {
            sentences.push(format!(
                "Of its {} in all, the judge held {wrong_findings} to be wrong.",
                count(findings, "finding")
            ));
        }
        if !self.complete {
            sentences.push("The run is not complete, and unfinished reviews are not counted.".to_owned());
        }
        sentences.join(" ")
    }

    /// Returns a row for each figure, and a column for each configuration.
    fn table(&self) -> Table {
        let row = |(name, write): &Measure| {
            let cells = self.configurations.iter().map(|summary| write(&summary.figures));
            [(*name).to_owned()].into_iter().chain(cells).collect::<Vec<_>>()
        };
        let names = self.configurations.iter().map(|summary| inline(&summary.name));
        Table::new([String::new()].into_iter().chain(names), MEASURES.iter().map(row))
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks: Vec<_> = self.comparisons.iter().map(describe_comparison).collect();
        for (index, Summary { name, models, efforts, unfinished, .. }) in self.configurations.iter().enumerate() {
            if !efforts.is_empty() {
                let efforts: Vec<_> = efforts
                    .iter()
                    .map(|(effort, &reviews)| format!("{} at {effort}", count(reviews, "review")))
                    .collect();
                remarks.push(format!("With {name}: {}; {}.", efforts.join(" and "), format_models(models)));
            }
            if let Some(problem) = self.rows.iter().find_map(|row| row.replays[index].problem.as_ref()) {
                let rows = count(*unfinished, "row");
                remarks.push(format!(
                    "With {name}: {rows} unfinished, which the same command tries again. The first: {problem}."
                ));
            }
        }
        remarks.push(format!("Judged by {}.", self.judge));
        remarks.extend(self.notes.iter().cloned());
        remarks
    }

    fn row_values(&self, reported: &ReportedRow) -> Value {
        let shown = &reported.shown;
        let in_change = Focus::on_changes([&shown.change]);
        let fixes = shown.row.golden.iter().zip(&shown.fixes).map(|(fix, change)| {
            json!({
                "id": short_id(&fix.fix),
                "date": fix.fix_date,
                "subject": change.message().lines().next(),
                "message": change.message(),
                "found_by": describe_attribution(fix.found_by),
                "diff": diff_lines(&change.diff(&in_change, MAX_DIFF_BYTES)),
            })
        });
        let replays = self.configurations.iter().zip(&reported.replays).map(|(summary, replay)| {
            let catch = replay.findings.iter().find(|finding| finding.makes_a_point());
            json!({"name": summary.name, "outcome": replay.outcome(reported.is_control()), "replay": replay, "catch": catch})
        });
        let findings = reported.replays.iter().flat_map(|replay| &replay.findings);
        json!({
            "id": short_id(&shown.row.head),
            "row": shown.row,
            "size": count(shown.row.changed_lines, "changed line"),
            "message": shown.change.message(),
            "diff": diff_lines(&shown.change.diff(&focus(&shown.fixes, findings), MAX_DIFF_BYTES)),
            "fixes": fixes.collect::<Value>(),
            "replays": replays.collect::<Value>(),
        })
    }
}

fn describe_comparison(Comparison { name, baseline, wins, losses, p_value }: &Comparison) -> String {
    let meaning = if *p_value < SIGNIFICANCE { "more than chance" } else { "within chance" };
    let bugs = count(*wins, "bug");
    format!(
        "Beside {baseline}, {name} caught {bugs} more, and missed {losses} more. That is {meaning} (p = {p_value:.2})."
    )
}

fn describe_attribution(found_by: Option<Attribution>) -> &'static str {
    match found_by {
        Some(Attribution::Trailer) => "Its message names the change in a trailer.",
        Some(Attribution::Revert) => "It reverts the change.",
        Some(Attribution::Message) => "Its message blames the change.",
        Some(Attribution::Blame) => "Blame of its lines led to the change, which was then confirmed.",
        None => "The file of rows names it.",
    }
}

/// Returns each line of a numbered diff with the name of its style.
fn diff_lines(diff: &str) -> Vec<[&str; 2]> {
    let style = |line: &str| match line.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["File:", ..] => "file",
        ["@@", ..] => "hunk",
        [_, "+"] => "added",
        [_, "-"] => "removed",
        _ => "unchanged",
    };
    diff.lines().map(|line| [style(line), line]).collect()
}

fn whole_percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}
