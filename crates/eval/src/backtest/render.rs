//! The page of a backtest.

use precedent_text::{abbreviate, count, inline, one_line};

use super::BacktestReport;
use super::ranking::{CUTOFFS, Method};
use super::report::{Comparison, Share};
use crate::page::{Page, Series, p_value, percent};

impl Share {
    fn with_interval(&self) -> String {
        format!("{} ({:.1}–{:.1})", percent(self.share), 100.0 * self.interval[0], 100.0 * self.interval[1])
    }
}

fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Vec<Vec<String>> {
    [heading.map(str::to_owned)].into_iter().chain(rows).map(Vec::from).collect()
}

fn spaced(name: &str) -> String {
    name.replace('_', " ")
}

impl BacktestReport {
    pub fn page(&self) -> Page {
        let series = self.test.methods.iter().map(|it| {
            let Share { share, interval, .. } = it.hit_at[&5];
            Series {
                name: spaced(it.name),
                share,
                interval,
                by_cutoff: it.hit_at.values().map(|it| it.share).collect(),
            }
        });
        let (threads, tune, test) = (count(self.threads, "thread"), self.tune.queries, self.test.queries);
        Page {
            task: "history".to_owned(),
            subject: format!("{threads} of {}, with {tune} queries to tune on and {test} to test on", self.file),
            complete: self.complete,
            bars: "Test queries with a hit among the best five threads".to_owned(),
            lines: "Test queries with a hit, by the threads that are read".to_owned(),
            cutoffs: CUTOFFS.map(|it| it.to_string()).into(),
            series: series.collect(),
            tables: self.tables(),
            remarks: self.remarks(),
        }
    }

    fn tables(&self) -> Vec<Vec<Vec<String>>> {
        let figures = [("test", &self.test), ("tune", &self.tune)].into_iter().flat_map(|(split, summary)| {
            summary.methods.iter().map(move |it| {
                let [one, three, ten] = [1, 3, 10].map(|cutoff| percent(it.hit_at[&cutoff].share));
                let [five, cold, precision] = [it.hit_at[&5], it.cold_start, it.precision].map(|it| it.with_interval());
                [
                    format!("{split}: {}", spaced(it.name)),
                    one,
                    three,
                    five,
                    ten,
                    format!("{:.2}", it.floor),
                    cold,
                    precision,
                ]
            })
        });
        let comparisons = self.test.comparisons.iter().chain(self.judged.as_ref().map(|it| &it.comparison));
        let comparisons = comparisons.map(|Comparison { name, baseline, wins, losses, p_value: p }| {
            [spaced(&format!("{name} against {baseline}")), wins.to_string(), losses.to_string(), p_value(*p)]
        });
        let repos = self.repos.iter().map(|it| {
            let [ours, known, baseline] = Method::ALL.map(|method| it.hits_at_5[method.name()].to_string());
            [inline(&it.repo), it.threads.to_string(), it.queries.to_string(), ours, known, baseline]
        });
        vec![
            table(["method", "hit@1", "hit@3", "hit@5", "hit@10", "floor", "cold start", "precision"], figures),
            table(["comparison on the test split", "wins", "losses", "McNemar p"], comparisons),
            table(["repository", "threads", "test queries", "hits@5: changed lines", "line known", "baseline"], repos),
        ]
    }

    fn remarks(&self) -> Vec<String> {
        let models: Vec<_> = self.models.iter().map(|(stage, model)| format!("{stage} by {model}")).collect();
        let mut remarks = vec![format!(
            "At best, {} of the test queries could have a hit: the others' point had not been made before.",
            self.test.best_possible.with_interval()
        )];
        remarks.extend(
            self.recall_floor.map(|it| format!("For this history and model, set history.recall_floor to {it:.2}.")),
        );
        if let Some(judged) = &self.judged {
            let (with, without) = (judged.with_history, judged.without_history);
            remarks.push(format!(
                "Of {}, the judge found the person's point in {} with history, and in {} without.",
                count(with.of, "review"),
                with.with_interval(),
                without.with_interval()
            ));
            remarks.extend(judged.misses.iter().map(|it| {
                let source = if it.url.is_empty() { &it.path } else { &it.url };
                format!("missed: \"{}\" {source}", abbreviate(&one_line(&it.comment), 160))
            }));
        }
        remarks.push(format!("models: {}", models.join(", ")));
        remarks.extend(self.notes.iter().map(|note| format!("note: {note}")));
        remarks
    }
}
