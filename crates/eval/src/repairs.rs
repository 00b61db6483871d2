//! The report of `eval repair`: how many bugs each recipe of context resolves, and at what cost.
//!
//! Strategies are compared as in the study that `precedent_repair` follows: by Wilcoxon's one-sided signed-rank test,
//! over the pairs of recipes that differ in nothing else. The names and the order of the fields are those of the JSON
//! report.

use std::collections::BTreeMap;

use precedent_repair::Recipe;
use precedent_text::count;
use serde::{Deserialize, Serialize};

pub use crate::compat::repairs::*;
use crate::page::{Example, Page, Series, Table, format_p_value, percent};
use crate::run::ConfigurationRun;
use crate::statistics::{ratio, wilcoxon, wilson_interval};

const LEVEL_NAMES: [&str; 3] = ["files", "elements", "lines"];
const MAX_LISTED_PROBLEMS: usize = 5;
const LEGEND: &str =
    "Tokens are means per row. Each p is Wilcoxon's, one-sided; the first table's are against its first recipe.";

const TERMS: &[(&str, &str)] = &[
    ("Recipe", "What the model is shown, as its strategy for each of three levels: files, elements and lines."),
    ("Patched", "The bugs for which the model wrote a patch that applies."),
    ("Resolved", "The bugs whose test passes with that patch. A bug without a test that runs here is not tested."),
    ("Tokens", "The pieces of text that the model read (in) and wrote (out), as means for one bug."),
    ("Pairs", "The pairs of recipes that differ only in the two strategies that are compared."),
];

/// What one recipe made of one bug. Artefacts store it, so its fields' names must not change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RepairResult {
    pub id: String,
    /// The patch, or an empty string if there is none. It may have failed its test.
    pub patch: String,
    /// Whether the patch passed the bug's test, or `None` if there is no test to run here.
    pub resolved: Option<bool>,
    /// The reason why the last attempt failed.
    pub cause: String,
    pub attempts: usize,
    pub input_tokens: u32,
    pub output_tokens: u32,
    /// The failure that kept the bug from being tried, if there was one.
    pub problem: Option<String>,
}

/// The result of evaluating some recipes on known bugs.
#[derive(Debug, Serialize)]
pub struct RepairReport {
    task: &'static str,
    file: String,
    rows: usize,
    /// Whether every recipe has tried every bug.
    pub complete: bool,
    configurations: Vec<RecipeSummary>,
    comparisons: Vec<StrategyComparison>,
    pub notes: Vec<String>,
    #[serde(skip)]
    example: Option<Example>,
}

#[derive(Debug, Serialize)]
struct RecipeSummary {
    name: String,
    models: BTreeMap<String, String>,
    /// The number of bugs that were tried to the end.
    rows: usize,
    patched: usize,
    tested: usize,
    resolved: usize,
    input_tokens: u64,
    output_tokens: u64,
    /// The p-value, over the bugs, for this recipe resolving more than the first.
    p_resolves_more: f64,
    /// The p-value, over the bugs, for this recipe using more tokens than the first.
    p_costs_more: f64,
}

/// A comparison of two strategies at one level, over the pairs of recipes that differ in nothing else.
#[derive(Debug, Serialize)]
struct StrategyComparison {
    level: &'static str,
    strategy: &'static str,
    against: &'static str,
    pairs: usize,
    /// The p-value for `strategy` resolving more bugs.
    p: f64,
}

/// A recipe's strategy at one level. Strategies are ordered as they are declared, from narrow to broad.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Strategy {
    breadth: u8,
    name: &'static str,
}

fn strategies(Recipe(files, elements, lines): Recipe) -> [Strategy; 3] {
    [
        Strategy { breadth: files as u8, name: files.name() },
        Strategy { breadth: elements as u8, name: elements.name() },
        Strategy { breadth: lines as u8, name: lines.name() },
    ]
}

/// Compares each strategy with each narrower one, given the number of bugs that each recipe resolved.
fn compare_strategies(resolved_by_recipe: &[(Recipe, usize)]) -> Vec<StrategyComparison> {
    let mut gains = BTreeMap::<_, Vec<_>>::new();
    for &(recipe, resolved) in resolved_by_recipe {
        for &(other_recipe, other_resolved) in resolved_by_recipe {
            let own = strategies(recipe);
            let other = strategies(other_recipe);
            let differing_levels: Vec<_> = (0..own.len()).filter(|&level| own[level] != other[level]).collect();
            if let [level] = differing_levels[..]
                && own[level] > other[level]
            {
                gains
                    .entry((level, own[level], other[level]))
                    .or_default()
                    .push(resolved as i64 - other_resolved as i64);
            }
        }
    }
    // A single pair of recipes is not a sample.
    gains.retain(|_, gains| gains.len() > 1);
    let comparisons = gains.into_iter().map(|((level, strategy, against), gains)| StrategyComparison {
        level: LEVEL_NAMES[level],
        strategy: strategy.name,
        against: against.name,
        pairs: gains.len(),
        p: wilcoxon(gains),
    });
    comparisons.collect()
}

impl RepairReport {
    /// Sums up the bugs with these `numbers`, for each recipe. The first recipe is the baseline.
    pub fn new(file: String, numbers: &[usize], configurations: &[(Recipe, &ConfigurationRun<RepairResult>)]) -> Self {
        let mut summaries = Vec::new();
        let mut fully_tested = Vec::new();
        let mut notes = Vec::new();
        for &(recipe, run) in configurations {
            let (_, baseline) = configurations[0];
            let summary = RecipeSummary::new(recipe, run, baseline, numbers);
            if summary.tested == numbers.len() {
                fully_tested.push((recipe, summary.resolved));
            }
            summaries.push(summary);
            for result in numbers.iter().filter_map(|number| run.rows.get(number)) {
                notes.extend(result.problem.as_ref().map(|problem| format!("{} was not tried: {problem}", result.id)));
            }
        }
        notes.truncate(MAX_LISTED_PROBLEMS);
        Self {
            task: "repair",
            file,
            rows: numbers.len(),
            complete: summaries.iter().all(|summary| summary.rows == numbers.len()),
            configurations: summaries,
            comparisons: compare_strategies(&fully_tested),
            example: example(configurations, numbers),
            notes,
        }
    }

    pub fn page(&self) -> Page {
        let mut tables = vec![self.recipes_table()];
        if !self.comparisons.is_empty() {
            tables.push(self.comparisons_table());
        }
        let mut remarks = Vec::new();
        if let Some(model) = self.configurations.iter().find_map(|summary| summary.models.get("generation")) {
            remarks.push(format!("The model is {model}."));
        }
        remarks.push(LEGEND.to_owned());
        remarks.extend_from_slice(&self.notes);
        Page {
            task: self.task.to_owned(),
            subject: format!("{} of {}", count(self.rows, "bug"), self.file),
            complete: self.complete,
            verdict: self.verdict(),
            example: self.example.clone(),
            terms: TERMS,
            bar_chart_title: "Bugs resolved".to_owned(),
            line_chart_title: String::new(),
            cutoffs: Vec::new(),
            series: self
                .configurations
                .iter()
                .filter(|summary| summary.tested > 0)
                .map(RecipeSummary::series)
                .collect(),
            tables,
            remarks,
        }
    }

    fn verdict(&self) -> Vec<String> {
        let best = self.configurations.iter().rev().max_by_key(|summary| (summary.resolved, summary.patched));
        let Some(RecipeSummary { name, rows, patched, tested, resolved, .. }) = best else { return Vec::new() };
        let outcome = match tested {
            0 => format!("Precedent wrote a patch for {patched} of {}, and none was tested.", count(*rows, "bug")),
            _ => format!("Precedent's patch passed the test for {resolved} of {}.", count(*tested, "bug")),
        };
        vec![outcome, format!("That is with the best recipe here, {name}.")]
    }

    fn recipes_table(&self) -> Table {
        let heading =
            ["recipe", "rows", "patched", "resolved", "tokens in", "tokens out", "p: resolves more", "p: costs more"];
        let rows = self.configurations.iter().enumerate().map(|(index, summary)| summary.cells(index == 0));
        Table::new(heading, rows)
    }

    fn comparisons_table(&self) -> Table {
        let rows = self.comparisons.iter().map(|&StrategyComparison { level, strategy, against, pairs, p }| {
            [level.to_owned(), strategy.to_owned(), against.to_owned(), pairs.to_string(), format_p_value(p)]
        });
        Table::new(["level", "strategy", "against", "pairs", "p: resolves more"], rows)
    }
}

impl RecipeSummary {
    fn new(
        recipe: Recipe,
        run: &ConfigurationRun<RepairResult>,
        baseline: &ConfigurationRun<RepairResult>,
        numbers: &[usize],
    ) -> Self {
        let results: Vec<_> = numbers.iter().filter_map(|&number| finished(run, number)).collect();
        let pairs: Vec<_> =
            numbers.iter().filter_map(|&number| finished(run, number).zip(finished(baseline, number))).collect();
        let p_exceeds_baseline = |measure: fn(&RepairResult) -> i64| {
            wilcoxon(pairs.iter().map(|(result, baseline)| measure(result) - measure(baseline)))
        };
        Self {
            name: recipe.to_string(),
            models: run.models.clone(),
            rows: results.len(),
            patched: results.iter().filter(|result| !result.patch.is_empty()).count(),
            tested: results.iter().filter(|result| result.resolved.is_some()).count(),
            resolved: results.iter().filter(|result| result.resolved == Some(true)).count(),
            input_tokens: results.iter().map(|result| u64::from(result.input_tokens)).sum(),
            output_tokens: results.iter().map(|result| u64::from(result.output_tokens)).sum(),
            p_resolves_more: p_exceeds_baseline(|result| (result.resolved == Some(true)).into()),
            p_costs_more: p_exceeds_baseline(|result| (result.input_tokens + result.output_tokens).into()),
        }
    }

    fn series(&self) -> Series {
        Series {
            name: self.name.clone(),
            share: ratio(self.resolved, self.tested),
            interval: wilson_interval(self.resolved, self.tested),
            by_cutoff: Vec::new(),
        }
    }

    fn cells(&self, is_baseline: bool) -> [String; 8] {
        let resolved = match self.tested {
            0 => "not tested".to_owned(),
            tested => format!("{} ({})", self.resolved, percent(ratio(self.resolved, tested))),
        };
        let per_row = |tokens: u64| (tokens / self.rows.max(1) as u64).to_string();
        let p_cell = |p, sample_size| if is_baseline || sample_size == 0 { "-".to_owned() } else { format_p_value(p) };
        [
            self.name.clone(),
            self.rows.to_string(),
            self.patched.to_string(),
            resolved,
            per_row(self.input_tokens),
            per_row(self.output_tokens),
            p_cell(self.p_resolves_more, self.tested),
            p_cell(self.p_costs_more, self.rows),
        ]
    }
}

/// Returns the first patch that has passed its test or, failing that, the first of all.
fn example(configurations: &[(Recipe, &ConfigurationRun<RepairResult>)], numbers: &[usize]) -> Option<Example> {
    let results = configurations.iter().flat_map(|(_, run)| numbers.iter().filter_map(|&number| finished(run, number)));
    let result =
        results.filter(|result| !result.patch.is_empty()).min_by_key(|result| result.resolved != Some(true))?;
    let title = if result.resolved == Some(true) {
        "A patch that passed its test"
    } else {
        "A patch that is not known to work"
    };
    Some(Example::new(title, [(format!("The patch for {}", result.id), result.patch.as_str())]))
}

/// Returns the result for the bug with this number, if it was tried to the end.
fn finished(run: &ConfigurationRun<RepairResult>, number: usize) -> Option<&RepairResult> {
    run.rows.get(&number).filter(|result| result.problem.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts and the p-values are the study's. The counts are its Table 2, in the order of `Recipe::all`.
    #[test]
    fn the_published_counts_give_the_published_p_values() {
        let resolved = [
            &[18][..],
            &[281, 282, 289, 280, 291, 295, 299, 297, 284, 301, 292, 285, 290, 296, 295, 301, 300, 292, 282, 289],
            &[297, 295, 276, 283, 288, 296, 284, 296, 302, 301, 299, 301, 288, 303, 297, 297, 301, 298, 304, 300],
            &[303, 292, 297, 298, 303, 304, 312, 311, 299, 309, 304, 309, 302, 295, 306, 308, 317, 304, 307, 310],
        ];
        let resolved_by_recipe: Vec<_> = Recipe::all().into_iter().zip(resolved.concat()).collect();
        let file_comparisons: Vec<_> = compare_strategies(&resolved_by_recipe)
            .into_iter()
            .filter(|comparison| comparison.level == "files")
            .map(|StrategyComparison { strategy, against, pairs, p, .. }| {
                format!("{strategy} {against} {pairs} {p:.2e}")
            })
            .collect();
        assert_eq!(
            file_comparisons,
            ["imports given 20 3.34e-2", "model given 20 5.09e-5", "model imports 20 2.71e-4"]
        );
    }
}
