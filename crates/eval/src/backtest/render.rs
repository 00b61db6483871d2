//! Laying out a backtest's report as a [`Page`].

use precedent_text::{abbreviate, count, inline, one_line};

use super::figures::{MethodFigures, PairedComparison, Share};
use super::history::Split;
use super::judging::JudgeResults;
use super::ranking::{CUTOFFS, Method};
use super::report::BacktestReport;
use crate::page::{Page, Series, Table, comparison_sentence, format_models, format_p_value, percent};

const MAX_MISSED_COMMENT_CHARS: usize = 160;
const TERMS: &[(&str, &str)] = &[
    ("Thread", "A reviewer's comment on some lines of a pull request, with its replies."),
    ("Query", "A thread that is hidden from Precedent, which must recall earlier ones from the code alone."),
    (
        "Hit, hit@5",
        "A recalled thread whose words are close to the query's, as a fixed model judges; and the share of queries with one among the best five. Close words do not always make the same point.",
    ),
    (
        "Tune, test",
        "The older 70% of the queries, on which the floor is chosen, and the newer ones, on which the figures count.",
    ),
    ("Changed lines", "The search that a review starts with. It does not know which line will get a comment."),
    ("Line known", "The search with the very line that was commented on, as when a finding looks for its precedents."),
    ("Baseline", "A plain search that compares whole pieces of diffs."),
    ("Floor", "The least similarity at which a thread is shown to the model."),
    ("Cold start", "The share of queries for which no thread reaches the floor."),
    ("Precision", "The share of the threads above the floor that are hits."),
];

impl BacktestReport {
    pub fn page(&self) -> Page {
        let subject = format!(
            "{} of {}, with {} queries to tune on and {} to test on",
            count(self.threads, "thread"),
            self.file,
            self.tune.queries,
            self.test.queries,
        );
        Page {
            task: "history".to_owned(),
            subject,
            complete: self.complete,
            verdict: self.verdict(),
            example: self.example.clone(),
            terms: TERMS,
            bar_chart_title: "Test queries with a hit among the best five threads".to_owned(),
            line_chart_title: "Test queries with a hit, by the threads that are read".to_owned(),
            cutoffs: CUTOFFS.map(|cutoff| cutoff.to_string()).into(),
            series: self.test.methods.iter().map(series).collect(),
            tables: vec![self.methods_table(), self.comparisons_table(), self.repos_table()],
            remarks: self.remarks(),
        }
    }

    fn verdict(&self) -> Vec<String> {
        let Share { count: hits, total, .. } = self.test.methods[Method::ChangedLines as usize].headline_hits();
        let possible = self.test.best_possible.count;
        let PairedComparison { wins, losses, p_value, .. } = self.test.comparisons[0];
        let mut sentences = vec![
            format!(
                "For {hits} of {}, Precedent would have recalled an earlier one like it.",
                count(total, "review comment")
            ),
            format!(
                "It could have done so for at most {possible}, because nothing like the others had been said before."
            ),
            comparison_sentence("its search", "a plain one", wins, losses, p_value),
        ];
        if let Some(JudgeResults { comparison, .. }) = &self.judged {
            let PairedComparison { wins, losses, p_value, .. } = *comparison;
            sentences.push(comparison_sentence("a review with history", "one without", wins, losses, p_value));
        }
        sentences
    }

    fn methods_table(&self) -> Table {
        let test_rows = self.test.methods.iter().map(|figures| method_cells(Split::Test, figures));
        let tune_rows = self.tune.methods.iter().map(|figures| method_cells(Split::Tune, figures));
        let heading = ["method", "hit@1", "hit@3", "hit@5", "hit@10", "floor", "cold start", "precision"];
        Table::new(heading, test_rows.chain(tune_rows))
    }

    fn comparisons_table(&self) -> Table {
        let comparisons = self.test.comparisons.iter().chain(self.judged.as_ref().map(|judged| &judged.comparison));
        let rows = comparisons.map(|PairedComparison { name, baseline, wins, losses, p_value }| {
            let title = with_spaces(&format!("{name} against {baseline}"));
            [title, wins.to_string(), losses.to_string(), format_p_value(*p_value)]
        });
        Table::new(["comparison on the test split", "wins", "losses", "McNemar p"], rows)
    }

    fn repos_table(&self) -> Table {
        let rows = self.repos.iter().map(|summary| {
            let mut row = vec![inline(&summary.repo), summary.threads.to_string(), summary.queries.to_string()];
            row.extend(Method::ALL.map(|method| summary.hits_at_5[method.name()].to_string()));
            row
        });
        Table::new(["repository", "threads", "test queries", "hits@5: changed lines", "line known", "baseline"], rows)
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks = vec![format!(
            "At best, {} of the test queries could have a hit: the others' point had not been made before.",
            with_interval(self.test.best_possible)
        )];
        if let Some(floor) = self.recall_floor {
            remarks.push(format!("For this history and model, set history.recall_floor to {floor:.2}."));
        }
        if let Some(judged) = &self.judged {
            remarks.extend(judge_remarks(judged));
        }
        remarks.push(format!("models: {}", format_models(&self.models)));
        remarks.extend(self.notes.iter().map(|note| format!("note: {note}")));
        remarks
    }
}

fn series(figures: &MethodFigures) -> Series {
    let Share { share, interval, .. } = figures.headline_hits();
    let by_cutoff = figures.hit_at.values().map(|hits| hits.share).collect();
    Series { name: with_spaces(figures.name), share, interval, by_cutoff }
}

fn method_cells(split: Split, figures: &MethodFigures) -> [String; 8] {
    [
        format!("{split}: {}", with_spaces(figures.name)),
        percent(figures.hit_at[&1].share),
        percent(figures.hit_at[&3].share),
        with_interval(figures.hit_at[&5]),
        percent(figures.hit_at[&10].share),
        format!("{:.2}", figures.floor),
        with_interval(figures.cold_start),
        with_interval(figures.precision),
    ]
}

fn judge_remarks(judged: &JudgeResults) -> Vec<String> {
    let mut remarks = vec![format!(
        "Of {}, the judge found the person's point in {} with history, and in {} without.",
        count(judged.with_history.total, "review"),
        with_interval(judged.with_history),
        with_interval(judged.without_history),
    )];
    for trial in &judged.misses {
        let comment = abbreviate(&one_line(&trial.comment), MAX_MISSED_COMMENT_CHARS);
        let source = if trial.url.is_empty() { &trial.path } else { &trial.url };
        remarks.push(format!("missed: \"{comment}\" {source}"));
    }
    remarks
}

fn with_interval(Share { share, interval: [lower, upper], .. }: Share) -> String {
    format!("{} ({:.1}–{:.1})", percent(share), 100.0 * lower, 100.0 * upper)
}

fn with_spaces(snake_case: &str) -> String {
    snake_case.replace('_', " ")
}
