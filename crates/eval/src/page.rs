//! A report for people: as text, and as one HTML page that needs nothing else.

use minijinja::Environment;
use minijinja::value::Serde;
use precedent_text::inline;
use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
pub struct Page {
    pub(crate) task: String,
    /// What was measured on.
    pub(crate) subject: String,
    pub(crate) complete: bool,
    /// What the bars show.
    pub(crate) bars: String,
    /// What the lines show.
    pub(crate) lines: String,
    /// The lines' steps.
    pub(crate) cutoffs: Vec<String>,
    pub(crate) series: Vec<Series>,
    /// Each one's first row is its heading.
    pub(crate) tables: Vec<Vec<Vec<String>>>,
    pub(crate) remarks: Vec<String>,
}

/// One bar, and one line.
#[derive(Serialize)]
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) share: f64,
    pub(crate) interval: [f64; 2],
    pub(crate) by_cutoff: Vec<f64>,
}

impl Page {
    pub fn text(&self) -> String {
        let mut lines = vec![format!("eval {}: {}", self.task, inline(&self.subject))];
        for table in &self.tables {
            let width = |at: usize| table.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
            let widths: Vec<_> = (0..table[0].len()).map(width).collect();
            let cell = |(at, text): (usize, &String)| {
                if at == 0 { format!("{text:<0$}", widths[0]) } else { format!("  {text:>0$}", widths[at]) }
            };
            lines.push(String::new());
            lines.extend(table.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>()));
        }
        lines.push(String::new());
        lines.extend(self.remarks.iter().map(|remark| inline(remark)));
        lines.join("\n").trim_end().to_owned() + "\n"
    }

    pub fn html(&self) -> String {
        let most =
            self.series.iter().flat_map(|it| it.by_cutoff.iter().chain(&it.interval)).copied().fold(0.0, f64::max);
        // The end of each plot's axis, which has five steps.
        let scale = [0.05, 0.1, 0.25, 0.5, 0.75].into_iter().find(|&scale| most <= scale).unwrap_or(1.0);
        let (template, values) = (include_str!("../templates/report.html"), json!({"page": self, "scale": scale}));
        // The name's extension turns escaping on.
        Environment::new()
            .render_named_str("report.html", template, Serde(&values))
            .expect("a test renders the template")
    }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(crate) fn p_value(p: f64) -> String {
    if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") }
}
