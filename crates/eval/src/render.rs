//! The page of an evaluation on labelled rows.

use precedent_text::{count, inline};

use crate::Report;
use crate::page::{Page, Series, p_value, percent};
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

impl Report {
    pub fn page(&self) -> Page {
        let measure =
            if self.headline.recall.is_some() { "Accepted comments found" } else { "Rows with an exact match" };
        let series = self.configurations.iter().filter_map(|it| {
            let (all, by_cutoff) = (it.cutoffs.last()?, it.cutoffs.iter().map(|it| it.success).collect());
            Some(Series { name: it.name.clone(), share: all.success, interval: all.success_interval, by_cutoff })
        });
        Page {
            task: self.task.clone(),
            subject: format!("{} of {}", count(self.rows, "row"), self.file),
            complete: self.complete,
            bars: measure.to_owned(),
            lines: format!("{measure}, by the candidates that are read"),
            cutoffs: self
                .configurations
                .iter()
                .take(1)
                .flat_map(|it| &it.cutoffs)
                .map(|it| it.cutoff.clone())
                .collect(),
            series: series.collect(),
            tables: tables(self),
            remarks: remarks(self),
        }
    }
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
        let (names, p) = (inline(&format!("{} against {}", it.name, it.baseline)), p_value(it.p_value));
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
    remarks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tests::cases;

    #[test]
    fn the_page_has_plots_shows_names_as_text_and_loads_nothing() {
        let report = Report::new("review", "<script>f", &[1, 2], &[("<b>", &cases("x -x")), ("b", &cases("- ."))]);
        let page = report.page().html();
        assert_eq!((page.matches("<svg").count(), page.matches("<polyline").count()), (2, 2));
        assert!(
            ["<script", "<b>", "src=", "href=", "url("].iter().all(|it| !page.contains(it))
                && page.contains("&lt;b&gt;")
        );
        assert!(
            report.page().text().contains("\nb against <b>      all     0       2     0.5000      -0.50"),
            "{}",
            report.page().text()
        );
    }
}
