//! How many bugs each recipe of context resolves, at what cost, and which strategies differ.

use std::collections::BTreeMap;

use precedent_repair::Recipe;
use precedent_text::count;
use serde::{Deserialize, Serialize};

pub use crate::compat::repairs::*;
use crate::page::{Series, p_value, percent};
use crate::statistics::{interval, wilcoxon};
use crate::{ConfigurationRun, Page};

const LEVELS: [&str; 3] = ["files", "elements", "lines"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RepairResult {
    pub id: String,
    /// Empty without one. It may have failed its test.
    pub patch: String,
    /// None if there is no test to run here.
    pub resolved: Option<bool>,
    /// Why the last attempt failed.
    pub cause: String,
    pub attempts: usize,
    pub input_tokens: u32,
    pub output_tokens: u32,
    /// What kept the row from being tried.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct RepairReport {
    task: &'static str,
    file: String,
    rows: usize,
    pub complete: bool,
    configurations: Vec<Score>,
    comparisons: Vec<Comparison>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Score {
    name: String,
    models: BTreeMap<String, String>,
    /// Rows that were tried to the end.
    rows: usize,
    patched: usize,
    tested: usize,
    resolved: usize,
    input_tokens: u64,
    output_tokens: u64,
    /// Over the rows: that it resolves more than the first configuration, and that it uses more tokens.
    p_resolves_more: f64,
    p_costs_more: f64,
}

/// Two strategies of one level, over the pairs of recipes that differ in nothing else.
#[derive(Debug, Serialize)]
struct Comparison {
    level: &'static str,
    strategy: &'static str,
    against: &'static str,
    pairs: usize,
    /// That `strategy` resolves more.
    p: f64,
}

fn comparisons(resolved: &[(Recipe, usize)]) -> Vec<Comparison> {
    let parts = |Recipe(files, elements, lines)| {
        [(files as u8, files.name()), (elements as u8, elements.name()), (lines as u8, lines.name())]
    };
    let mut differences = BTreeMap::<_, Vec<_>>::new();
    for (&(one, its), &(other, others)) in
        resolved.iter().flat_map(|one| resolved.iter().map(move |other| (one, other)))
    {
        let (one, other) = (parts(one), parts(other));
        if let [level] = Vec::from_iter((0..3).filter(|&level| one[level] != other[level]))[..]
            && one[level] > other[level]
        {
            differences.entry((level, one[level], other[level])).or_default().push(its as i64 - others as i64);
        }
    }
    let repeated = differences.into_iter().filter(|(_, all)| all.len() > 1);
    let all = repeated.map(|((level, (_, strategy), (_, against)), all)| Comparison {
        level: LEVELS[level],
        strategy,
        against,
        pairs: all.len(),
        p: wilcoxon(all),
    });
    all.collect()
}

impl RepairReport {
    /// Of the rows with these numbers.
    pub fn new(file: String, numbers: &[usize], configurations: &[(Recipe, &ConfigurationRun<RepairResult>)]) -> Self {
        let sound = |cases: &ConfigurationRun<RepairResult>, number| {
            cases.rows.get(number).filter(|it| it.problem.is_none()).cloned()
        };
        let score = |&(recipe, cases): &(Recipe, &ConfigurationRun<RepairResult>)| {
            let own = Vec::from_iter(numbers.iter().filter_map(|number| sound(cases, number)));
            let pairs =
                Vec::from_iter(numbers.iter().filter_map(|it| sound(cases, it).zip(sound(configurations[0].1, it))));
            let p = |of: fn(&RepairResult) -> i64| wilcoxon(pairs.iter().map(|(own, first)| of(own) - of(first)));
            Score {
                name: recipe.to_string(),
                models: cases.models.clone(),
                rows: own.len(),
                patched: own.iter().filter(|it| !it.patch.is_empty()).count(),
                tested: own.iter().filter(|it| it.resolved.is_some()).count(),
                resolved: own.iter().filter(|it| it.resolved == Some(true)).count(),
                input_tokens: own.iter().map(|it| u64::from(it.input_tokens)).sum(),
                output_tokens: own.iter().map(|it| u64::from(it.output_tokens)).sum(),
                p_resolves_more: p(|it| (it.resolved == Some(true)).into()),
                p_costs_more: p(|it| (it.input_tokens + it.output_tokens).into()),
            }
        };
        let scores = Vec::from_iter(configurations.iter().map(score));
        let whole = configurations.iter().zip(&scores).filter(|(_, score)| score.tested == numbers.len());
        let comparisons = comparisons(&Vec::from_iter(whole.map(|(it, score)| (it.0, score.resolved))));
        let problems = configurations.iter().flat_map(|(_, cases)| numbers.iter().filter_map(|it| cases.rows.get(it)));
        let notes = problems
            .filter_map(|it| Some(format!("{} was not tried: {}", it.id, it.problem.as_ref()?)))
            .take(5)
            .collect();
        let complete = scores.iter().all(|it| it.rows == numbers.len());
        Self { task: "repair", file, rows: numbers.len(), complete, configurations: scores, comparisons, notes }
    }

    pub fn page(&self) -> Page {
        let heading = |names: &[&str]| Vec::from_iter(names.iter().map(|&it| it.to_owned()));
        let share = |it: &Score| it.resolved as f64 / it.tested.max(1) as f64;
        let score = |(index, it): (usize, &Score)| {
            let resolved = if it.tested > 0 {
                format!("{} ({})", it.resolved, percent(share(it)))
            } else {
                "not tested".to_owned()
            };
            let counts = [it.input_tokens, it.output_tokens].map(|tokens| (tokens / it.rows.max(1) as u64).to_string());
            let tests = [(it.p_resolves_more, it.tested), (it.p_costs_more, it.rows)]
                .map(|(p, rows)| if index == 0 || rows == 0 { "-".to_owned() } else { p_value(p) });
            [[it.name.clone(), it.rows.to_string()], [it.patched.to_string(), resolved], counts, tests].concat()
        };
        let titles =
            ["recipe", "rows", "patched", "resolved", "tokens in", "tokens out", "p: resolves more", "p: costs more"];
        let mut tables = vec![Vec::from_iter(
            [heading(&titles)].into_iter().chain(self.configurations.iter().enumerate().map(score)),
        )];
        if !self.comparisons.is_empty() {
            let row = |it: &Comparison| {
                vec![it.level.into(), it.strategy.into(), it.against.into(), it.pairs.to_string(), p_value(it.p)]
            };
            tables.push(
                [heading(&["level", "strategy", "against", "pairs", "p: resolves more"])]
                    .into_iter()
                    .chain(self.comparisons.iter().map(row))
                    .collect(),
            );
        }
        let series = self.configurations.iter().filter(|it| it.tested > 0).map(|it| Series {
            name: it.name.clone(),
            share: share(it),
            interval: interval(it.resolved, it.tested),
            by_cutoff: Vec::new(),
        });
        let model = self
            .configurations
            .iter()
            .find_map(|it| it.models.get("generation"))
            .map(|it| format!("The model is {it}."));
        let method = "Tokens are means per row. Each p is Wilcoxon's, one-sided; the first table's are against its first recipe.";
        Page {
            task: self.task.to_owned(),
            subject: format!("{} of {}", count(self.rows, "bug"), self.file),
            complete: self.complete,
            bars: "Bugs resolved".to_owned(),
            lines: String::new(),
            cutoffs: Vec::new(),
            series: series.collect(),
            tables,
            remarks: model.into_iter().chain([method.to_owned()]).chain(self.notes.clone()).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts and the p-values are those of the study that docs/repair.md cites: its Table 2, in the order of `Recipe::all`.
    #[test]
    fn the_published_counts_give_the_published_p_values() {
        let resolved = [
            &[18][..],
            &[281, 282, 289, 280, 291, 295, 299, 297, 284, 301, 292, 285, 290, 296, 295, 301, 300, 292, 282, 289],
            &[297, 295, 276, 283, 288, 296, 284, 296, 302, 301, 299, 301, 288, 303, 297, 297, 301, 298, 304, 300],
            &[303, 292, 297, 298, 303, 304, 312, 311, 299, 309, 304, 309, 302, 295, 306, 308, 317, 304, 307, 310],
        ];
        let all = comparisons(&Vec::from_iter(Recipe::all().into_iter().zip(resolved.concat())));
        let of_files = all
            .iter()
            .filter(|it| it.level == "files")
            .map(|it| format!("{} {} {} {:.2e}", it.strategy, it.against, it.pairs, it.p));
        assert_eq!(
            Vec::from_iter(of_files),
            ["imports given 20 3.34e-2", "model given 20 5.09e-5", "model imports 20 2.71e-4"]
        );
    }
}
