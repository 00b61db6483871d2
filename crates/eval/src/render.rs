//! A report for people: as text, and as one HTML page that needs nothing else.

use minijinja::Environment;
use minijinja::value::Serde;
use precedent_text::{count, inline};
use serde_json::json;

use crate::Report;
use crate::report::Figures;

type Column = (&'static str, fn(&Figures) -> Option<String>);

const COLUMNS: [Column; 11] = [
    ("cut-off", |it| Some(it.cutoff.clone())),
    ("candidates", |it| Some(format!("{:.1}", it.candidates))),
    ("exact", |it| Some(it.exact_match?.to_string())),
    ("re-indented", |it| Some(it.reindented_match?.to_string())),
    ("as patch", |it| Some(it.patch_match?.to_string())),
    ("RefineEM", |it| it.refine_em.map(percent)),
    ("precision", |it| it.precision.map(percent)),
    ("recall", |it| it.recall.map(percent)),
    ("RefineBLEU", |it| Some(format!("{:.2}", it.refine_bleu?))),
    ("ReviewBLEU", |it| Some(format!("{:.2}", it.review_bleu?))),
    ("BERTScore", |it| Some(format!("{:.3}", it.bert_score?))),
];

pub fn text(report: &Report) -> String {
    let mut lines = vec![format!("eval {}: {} of {}", report.task, count(report.rows, "row"), inline(&report.file))];
    for table in tables(report) {
        let widths: Vec<_> =
            (0..table[0].len()).map(|at| table.iter().map(|row| row[at].chars().count()).max().unwrap_or(0)).collect();
        let cell = |(at, text): (usize, &String)| {
            if at == 0 { format!("{text:<0$}", widths[0]) } else { format!("  {text:>0$}", widths[at]) }
        };
        lines.push(String::new());
        lines.extend(table.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>()));
    }
    lines.push(String::new());
    lines.extend(remarks(report));
    lines.join("\n").trim_end().to_owned() + "\n"
}

pub fn html(report: &Report) -> String {
    let most =
        report.configurations.iter().flat_map(|it| &it.cutoffs).map(|it| it.success_interval[1]).fold(0.0, f64::max);
    // The end of each plot's axis, which has five steps.
    let scale = [0.05, 0.1, 0.25, 0.5, 0.75].into_iter().find(|&scale| most <= scale).unwrap_or(1.0);
    let values = json!({
        "report": report,
        "tables": tables(report),
        "remarks": remarks(report),
        "measure": if report.headline.recall.is_some() { "Accepted comments found" } else { "Rows with an exact match" },
        "scale": scale,
    });
    // The name's extension turns escaping on.
    let page =
        Environment::new().render_named_str("report.html", include_str!("../templates/report.html"), Serde(&values));
    page.expect("a test renders the template")
}

/// The figures that any configuration has, and the comparisons. Each table's first row is its heading.
fn tables(report: &Report) -> Vec<Vec<Vec<String>>> {
    let all = || report.configurations.iter().flat_map(|summary| summary.cutoffs.iter().map(move |it| (summary, it)));
    let columns: Vec<_> = COLUMNS.iter().filter(|(_, value)| all().any(|(_, it)| value(it).is_some())).collect();
    let mut figures =
        vec![["configuration"].into_iter().chain(columns.iter().map(|it| it.0)).map(str::to_owned).collect()];
    figures.extend(all().map(|(summary, it)| {
        let cells = columns.iter().map(|(_, value)| value(it).unwrap_or_else(|| "-".to_owned()));
        [inline(&summary.name)].into_iter().chain(cells).collect::<Vec<_>>()
    }));
    let mut comparisons =
        vec![["comparison", "cut-off", "wins", "losses", "McNemar p", "Cohen's g"].map(str::to_owned).into()];
    comparisons.extend(report.comparisons.iter().map(|it| {
        let (names, p) = (inline(&format!("{} against {}", it.name, it.baseline)), it.p_value);
        let p = if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") };
        vec![names, it.cutoff.clone(), it.wins.to_string(), it.losses.to_string(), p, format!("{:+.2}", it.cohens_g)]
    }));
    [figures, comparisons].into_iter().filter(|table| table.len() > 1).collect()
}

fn remarks(report: &Report) -> Vec<String> {
    let mut remarks = Vec::new();
    for it in &report.configurations {
        let models: Vec<_> = it.models.iter().map(|(stage, model)| format!("{stage} by {model}")).collect();
        remarks.extend((!models.is_empty()).then(|| format!("models: {}: {}", it.name, models.join(", "))));
        let (undone, failed) = (report.rows - it.rows, count(it.failed, "row"));
        remarks.extend((undone > 0).then(|| format!("problem: {}: {} not tried", it.name, count(undone, "row"))));
        remarks.extend(
            (it.failed > 0)
                .then(|| format!("problem: {}: {failed} had problems; the same command tries them again", it.name)),
        );
        remarks.extend(it.problems.iter().map(|problem| format!("problem: {problem}")));
    }
    remarks.extend(report.notes.iter().map(|note| format!("note: {note}")));
    remarks.iter().map(|remark| inline(remark)).collect()
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tests::cases;

    #[test]
    fn the_page_has_plots_shows_names_as_text_and_loads_nothing() {
        let report = Report::new("review", "<script>f", &[1, 2], &[("<b>", &cases("x -x")), ("b", &cases("- ."))]);
        let page = html(&report);
        assert_eq!((page.matches("<svg").count(), page.matches("<polyline").count()), (2, 2));
        assert!(
            ["<script", "<b>", "src=", "href=", "url("].iter().all(|it| !page.contains(it))
                && page.contains("&lt;b&gt;")
        );
        assert!(
            text(&report).contains("\nb against <b>      all     0       2     0.5000      -0.50"),
            "{}",
            text(&report)
        );
    }
}
