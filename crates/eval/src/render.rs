//! Laying out the report of `eval review` and `eval refine` as a [`Page`].

use precedent_text::{count, inline};

use crate::figures::Figures;
use crate::page::{Page, Series, Table, comparison_sentence, format_models, format_p_value, percent};
use crate::report::{Comparison, Report, Summary};

/// A column's heading, and the function that writes its cell if the figures have one.
type Column = (&'static str, fn(&Figures) -> Option<String>);

const COLUMNS: [Column; 14] = [
    ("cut-off", |figures| Some(figures.cutoff.clone())),
    ("candidates", |figures| Some(format!("{:.1}", figures.candidates))),
    ("exact", |figures| Some(figures.exact_match?.to_string())),
    ("re-indented", |figures| Some(figures.reindented_match?.to_string())),
    ("as patch", |figures| Some(figures.patch_match?.to_string())),
    ("RefineEM", |figures| figures.refine_em.map(percent)),
    ("precision", |figures| figures.precision.map(percent)),
    ("recall", |figures| figures.recall.map(percent)),
    ("judged precision", |figures| figures.judged_precision.map(percent)),
    ("judged recall", |figures| figures.judged_recall.map(percent)),
    ("wrong", |figures| Some(figures.wrong_findings?.to_string())),
    ("RefineBLEU", |figures| Some(format!("{:.2}", figures.refine_bleu?))),
    ("ReviewBLEU", |figures| Some(format!("{:.2}", figures.review_bleu?))),
    ("BERTScore", |figures| Some(format!("{:.3}", figures.bert_score?))),
];

const TERMS: &[(&str, &str)] = &[
    ("Row", "One change from the data file, with what a person said of it or made of it."),
    ("Configuration", "One way of reviewing or revising. The others are compared with the first."),
    ("Candidates, cut-off", "The comments made on a row, and how many of the best ranked ones are counted."),
    ("Exact, RefineEM", "The rows in which a revision is the person's, apart from white space, and their share."),
    (
        "Re-indented, as patch",
        "The rows that are exact byte for byte once indented like the old code, and once applied as a patch.",
    ),
    (
        "Precision, recall",
        "The share of Precedent's comments that are on the lines of an accepted comment, and the share of accepted comments that have such a one. The words need not agree.",
    ),
    (
        "Judged, wrong",
        "The same shares when a model decides whether two comments make one point, and the comments that it holds to be wrong.",
    ),
    ("BLEU, BERTScore", "How close a text is to the person's, by its words and by its meaning. Higher is closer."),
    (
        "Cohen's g",
        "The size of a difference, from -0.5 if every disputed case is a loss to +0.5 if every one is a win.",
    ),
];

impl Report {
    pub fn page(&self) -> Page {
        let measure =
            if self.headline.recall.is_some() { "Accepted comments found" } else { "Rows with an exact match" };
        let baseline_figures = self.configurations.iter().take(1).flat_map(|summary| &summary.cutoffs);
        Page {
            task: self.task.clone(),
            subject: format!("{} of {}", count(self.rows, "row"), self.file),
            complete: self.complete,
            verdict: self.verdict(),
            example: self.example.clone(),
            terms: TERMS,
            bar_chart_title: measure.to_owned(),
            line_chart_title: format!("{measure}, by the candidates that are read"),
            cutoffs: baseline_figures.map(|figures| figures.cutoff.clone()).collect(),
            series: self.configurations.iter().filter_map(series).collect(),
            tables: [self.figures_table(), self.comparisons_table()].into_iter().filter(Table::has_rows).collect(),
            remarks: self.remarks(),
        }
    }

    fn verdict(&self) -> Vec<String> {
        let share = percent(self.headline.success);
        let mut sentences = vec![match self.headline.recall {
            Some(_) => format!("Precedent commented at {share} of the places where people did."),
            None => format!("Precedent wrote exactly the person's revision in {share} of the rows."),
        }];
        sentences
            .push("An answer can be right and still differ from the person's, so this is a strict measure.".to_owned());
        for comparison in self.comparisons.iter().filter(|comparison| comparison.cutoff == self.headline.cutoff) {
            let Comparison { name, baseline, wins, losses, p_value, .. } = comparison;
            sentences.push(comparison_sentence(name, baseline, *wins, *losses, *p_value));
        }
        sentences
    }

    /// Returns a row for each configuration and cut-off, with the columns that any of them can fill.
    fn figures_table(&self) -> Table {
        let all_figures = || self.configurations.iter().flat_map(|summary| &summary.cutoffs);
        let columns: Vec<_> =
            COLUMNS.iter().filter(|(_, cell)| all_figures().any(|figures| cell(figures).is_some())).collect();
        let mut rows = Vec::new();
        for summary in &self.configurations {
            for figures in &summary.cutoffs {
                let mut row = vec![inline(&summary.name)];
                row.extend(columns.iter().map(|(_, cell)| cell(figures).unwrap_or_else(|| "-".to_owned())));
                rows.push(row);
            }
        }
        let heading = std::iter::once("configuration").chain(columns.iter().map(|(heading, _)| *heading));
        Table::new(heading, rows)
    }

    fn comparisons_table(&self) -> Table {
        let rows = self.comparisons.iter().map(|comparison| {
            [
                inline(&format!("{} against {}", comparison.name, comparison.baseline)),
                comparison.cutoff.clone(),
                comparison.wins.to_string(),
                comparison.losses.to_string(),
                format_p_value(comparison.p_value),
                format!("{:+.2}", comparison.cohens_g),
            ]
        });
        Table::new(["comparison", "cut-off", "wins", "losses", "McNemar p", "Cohen's g"], rows)
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        for Summary { name, models, rows, failed, problems, .. } in &self.configurations {
            if !models.is_empty() {
                remarks.push(format!("models: {name}: {}", format_models(models)));
            }
            if *rows < self.rows {
                remarks.push(format!("problem: {name}: {} not tried", count(self.rows - rows, "row")));
            }
            if *failed > 0 {
                let failed = count(*failed, "row");
                remarks.push(format!("problem: {name}: {failed} had problems; the same command tries them again"));
            }
            remarks.extend(problems.iter().map(|problem| format!("problem: {problem}")));
        }
        remarks.extend(self.notes.iter().map(|note| format!("note: {note}")));
        remarks
    }
}

fn series(summary: &Summary) -> Option<Series> {
    let without_cutoff = summary.cutoffs.last()?;
    Some(Series {
        name: summary.name.clone(),
        share: without_cutoff.success,
        interval: without_cutoff.success_interval,
        by_cutoff: summary.cutoffs.iter().map(|figures| figures.success).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tests::run;

    fn page() -> Page {
        Report::new("review", "<script>f", &[1, 2], &[("<b>", &run("x -x")), ("b", &run("- ."))]).page()
    }

    #[test]
    fn the_html_has_plots_shows_names_as_text_and_loads_nothing() {
        let html = page().html();
        assert_eq!(html.matches("<svg").count(), 2);
        assert_eq!(html.matches("<polyline").count(), 2);
        assert!(html.contains("<h2>Rows with an exact match, with 95% intervals</h2>"));
        assert!(html.contains("<h2>Rows with an exact match, by the candidates that are read</h2>"));
        assert!(html.contains("&lt;b&gt;"));
        for forbidden in ["<script", "<b>", "src=", "href=", "url("] {
            assert!(!html.contains(forbidden), "{forbidden}");
        }
    }

    #[test]
    fn the_text_has_aligned_columns() {
        let text = page().text();
        assert!(text.contains("\nb against <b>      all     0       2     0.5000      -0.50"), "{text}");
    }
}
