//! A report as people read it: as text, and as one HTML page that loads nothing else.

use minijinja::Environment;
use minijinja::value::Serde;
use precedent_text::{abbreviate, inline};
use serde::Serialize;
use serde_json::{Value, json};

const TEMPLATE: &str = include_str!("../templates/report.html");
/// The names and the texts of the templates that every page includes.
const PARTS: [(&str, &str); 2] =
    [("style.css", include_str!("../templates/style.css")), ("table.html", include_str!("../templates/table.html"))];
/// The shares at which a plot's axis may end below 1. Each divides evenly into the axis's five steps.
const AXIS_ENDS: [f64; 5] = [0.05, 0.1, 0.25, 0.5, 0.75];
const MAX_EXAMPLE_CHARS: usize = 1500;
/// The p-value from which a difference is said to be within chance.
const SIGNIFICANCE: f64 = 0.05;

/// An evaluation's plots, tables and remarks.
#[derive(Serialize)]
pub struct Page {
    pub(crate) task: String,
    /// A description of the data that was measured on.
    pub(crate) subject: String,
    pub(crate) complete: bool,
    /// The outcome in plain sentences, of which the first is the page's heading.
    pub(crate) verdict: Vec<String>,
    pub(crate) example: Option<Example>,
    /// Each word that the page uses, with its meaning. Those of statistics are added.
    pub(crate) terms: &'static [(&'static str, &'static str)],
    pub(crate) bar_chart_title: String,
    pub(crate) line_chart_title: String,
    /// The labels along the line chart's axis. The chart is drawn only if there are several.
    pub(crate) cutoffs: Vec<String>,
    pub(crate) series: Vec<Series>,
    pub(crate) tables: Vec<Table>,
    pub(crate) remarks: Vec<String>,
}

/// One real case, which shows what the figures count.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Example {
    pub(crate) title: String,
    /// Each part's label and text.
    pub(crate) parts: Vec<(String, String)>,
}

impl Example {
    /// Makes an example of the parts that have a text.
    pub(crate) fn new<'a>(title: &str, parts: impl IntoIterator<Item = (String, &'a str)>) -> Self {
        let parts = parts.into_iter().filter(|(_, text)| !text.trim().is_empty());
        Self {
            title: title.to_owned(),
            parts: parts.map(|(label, text)| (label, abbreviate(text, MAX_EXAMPLE_CHARS))).collect(),
        }
    }
}

/// One method's bar in the bar chart, and its line in the line chart.
#[derive(Serialize)]
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) share: f64,
    pub(crate) interval: [f64; 2],
    pub(crate) by_cutoff: Vec<f64>,
}

/// Rows of cells, of which the first row is the heading.
#[derive(Serialize)]
pub(crate) struct Table(Vec<Vec<String>>);

impl Table {
    pub(crate) fn new(
        heading: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl Into<Vec<String>>>,
    ) -> Self {
        let mut cells = vec![heading.into_iter().map(Into::into).collect()];
        cells.extend(rows.into_iter().map(Into::into));
        Self(cells)
    }

    pub(crate) fn has_rows(&self) -> bool {
        self.0.len() > 1
    }

    /// Lays the table out as text. The first column is aligned left, and the others right.
    pub(crate) fn text_lines(&self) -> Vec<String> {
        let mut lines = vec![String::new(); self.0.len()];
        for column in 0..self.0[0].len() {
            let width = self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            for (line, row) in lines.iter_mut().zip(&self.0) {
                let cell = &row[column];
                *line += &if column == 0 { format!("{cell:<width$}") } else { format!("  {cell:>width$}") };
            }
        }
        lines
    }
}

impl Page {
    /// Returns the tables and remarks, laid out for a terminal.
    pub fn text(&self) -> String {
        let mut lines = vec![format!("eval {}: {}", self.task, inline(&self.subject))];
        for table in &self.tables {
            lines.push(String::new());
            lines.extend(table.text_lines());
        }
        lines.push(String::new());
        lines.extend(self.remarks.iter().map(|remark| inline(remark)));
        lines.join("\n").trim_end().to_owned() + "\n"
    }

    /// Returns a whole HTML document, with the plots.
    pub fn html(&self) -> String {
        let plotted = self.series.iter().flat_map(|series| series.by_cutoff.iter().chain(&series.interval));
        let highest = plotted.copied().fold(0.0, f64::max);
        let scale = AXIS_ENDS.into_iter().find(|&end| highest <= end).unwrap_or(1.0);
        render_html(TEMPLATE, &json!({"page": self, "scale": scale}))
    }
}

/// Renders a page's template, in which every value is escaped.
pub(crate) fn render_html(template: &str, values: &Value) -> String {
    let mut environment = Environment::new();
    for (name, text) in PARTS {
        environment.add_template(name, text).expect("a test renders each template");
    }
    // The extension of the template's name turns escaping on.
    environment.render_named_str("report.html", template, Serde(values)).expect("a test renders each template")
}

/// Says in a sentence how `name` compares with `baseline`, from the cases that only one of them got right.
pub(crate) fn comparison_sentence(name: &str, baseline: &str, wins: usize, losses: usize, p: f64) -> String {
    match (p < SIGNIFICANCE, wins > losses) {
        (false, _) => format!("The difference between {name} and {baseline} is within chance."),
        (true, true) => format!("By more than chance, {name} does better than {baseline}."),
        (true, false) => format!("By more than chance, {name} does worse than {baseline}."),
    }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(crate) fn format_p_value(p: f64) -> String {
    if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") }
}

/// Writes each stage with its model, as in `embedding by A, judge by B`.
pub(crate) fn format_models<'a>(models: impl IntoIterator<Item = (impl std::fmt::Display, &'a String)>) -> String {
    let stages: Vec<_> = models.into_iter().map(|(stage, model)| format!("{stage} by {model}")).collect();
    stages.join(", ")
}
