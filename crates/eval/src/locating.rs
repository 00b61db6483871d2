//! The report of `eval locate`: how often a file of a bug's known fix is among the first that a method names.
//!
//! The names and the order of the fields are those of the JSON report.

use std::collections::{BTreeMap, BTreeSet};

use precedent_text::{count, inline};
use serde::Serialize;

pub use crate::compat::locating::*;
use crate::page::{Example, Page, Series, Table, comparison_sentence, format_p_value, percent};
use crate::statistics::{Disagreements, ratio, wilson_interval};

const CUTOFFS: [usize; 4] = [1, 3, 5, 10];
/// The cut-off at which methods are compared and plotted.
const HEADLINE_CUTOFF: usize = 5;

const TERMS: &[(&str, &str)] = &[
    ("Issue", "The description of a bug whose fix is known."),
    ("Right file", "A file that the known fix has changed."),
    ("Top 1, 3, 5, 10", "The issues for which a right file is among so many of the files that a method names first."),
];

/// The number of issues with a right file among the first few, by that cut-off.
type HitsByCutoff = BTreeMap<usize, usize>;

/// The rank that each method gave to a right file for one issue.
#[derive(Debug, Serialize)]
pub struct IssueRanks {
    pub id: String,
    pub repo: String,
    /// The rank of the first right file, counted from 1, by the method's name. It is `None` if there is no such file.
    pub ranks: BTreeMap<&'static str, Option<usize>>,
}

impl IssueRanks {
    fn is_hit(&self, method: &str, cutoff: usize) -> bool {
        self.ranks[method].is_some_and(|rank| rank <= cutoff)
    }
}

/// The result of evaluating some methods of locating a bug.
#[derive(Debug, Serialize)]
pub struct LocateReport {
    task: &'static str,
    file: String,
    /// Whether every issue could be scored.
    pub complete: bool,
    methods: Vec<MethodSummary>,
    cases: Vec<IssueRanks>,
    notes: Vec<String>,
}

/// One method's hits, and its comparison with the baseline at the [`HEADLINE_CUTOFF`].
#[derive(Debug, Serialize)]
struct MethodSummary {
    name: &'static str,
    hits: HitsByCutoff,
    hits_by_repo: BTreeMap<String, HitsByCutoff>,
    wins: usize,
    losses: usize,
    p: f64,
}

impl MethodSummary {
    fn new(name: &'static str, baseline: &str, issues: &[IssueRanks]) -> Self {
        let repos: BTreeSet<_> = issues.iter().map(|issue| &issue.repo).collect();
        let hits_in = |repo: &String| count_hits(name, issues.iter().filter(|issue| issue.repo == *repo));
        let outcomes =
            issues.iter().map(|issue| (issue.is_hit(name, HEADLINE_CUTOFF), issue.is_hit(baseline, HEADLINE_CUTOFF)));
        let disagreements = Disagreements::count(outcomes);
        Self {
            name,
            hits: count_hits(name, issues.iter()),
            hits_by_repo: repos.into_iter().map(|repo| (repo.clone(), hits_in(repo))).collect(),
            wins: disagreements.wins,
            losses: disagreements.losses,
            p: disagreements.mcnemar(),
        }
    }
}

fn count_hits<'a>(method: &str, issues: impl Iterator<Item = &'a IssueRanks> + Clone) -> HitsByCutoff {
    CUTOFFS.map(|cutoff| (cutoff, issues.clone().filter(|issue| issue.is_hit(method, cutoff)).count())).into()
}

impl LocateReport {
    /// Sums up `issues`. The first of `methods` is the baseline, and `notes` name the rows that could not be scored.
    pub fn new(file: String, methods: &[&'static str], issues: Vec<IssueRanks>, notes: Vec<String>) -> Self {
        Self {
            task: "locate",
            file,
            complete: notes.is_empty(),
            methods: methods.iter().map(|name| MethodSummary::new(name, methods[0], &issues)).collect(),
            cases: issues,
            notes,
        }
    }

    pub fn page(&self) -> Page {
        let mut remarks: Vec<_> = self.methods[1..].iter().map(|method| self.comparison_remark(method)).collect();
        remarks.extend_from_slice(&self.notes);
        Page {
            task: self.task.to_owned(),
            subject: format!("{} of {}", count(self.cases.len(), "issue"), self.file),
            complete: self.complete,
            verdict: self.verdict(),
            example: self.example(),
            terms: TERMS,
            bar_chart_title: "Issues with a right file in the top five".to_owned(),
            line_chart_title: "Issues with a right file among the first".to_owned(),
            cutoffs: cutoff_labels().into(),
            series: self.methods.iter().map(|method| self.series(method)).collect(),
            tables: self.tables(),
            remarks,
        }
    }

    /// Returns the method with the most hits, and the last of several such.
    fn best_method(&self) -> &MethodSummary {
        self.methods.iter().max_by_key(|method| method.hits[&HEADLINE_CUTOFF]).unwrap_or(&self.methods[0])
    }

    fn verdict(&self) -> Vec<String> {
        let MethodSummary { name, hits, .. } = self.best_method();
        let issues = count(self.cases.len(), "issue");
        let mut sentences = vec![
            format!("For {} of {issues}, a file of the real fix was among the first five.", hits[&HEADLINE_CUTOFF]),
            format!("That is with the best method here, {name}."),
        ];
        let compare = |other: &MethodSummary| {
            comparison_sentence(other.name, self.methods[0].name, other.wins, other.losses, other.p)
        };
        sentences.extend(self.methods[1..].iter().map(compare));
        sentences
    }

    fn example(&self) -> Option<Example> {
        let best = self.best_method().name;
        let issue = self.cases.iter().min_by_key(|issue| !issue.is_hit(best, HEADLINE_CUTOFF))?;
        let describe = |(method, rank): (&&str, &Option<usize>)| match rank {
            Some(rank) => format!("{method}: at place {rank}\n"),
            None => format!("{method}: nowhere\n"),
        };
        let places: String = issue.ranks.iter().map(describe).collect();
        Some(Example::new(
            "An example",
            [(format!("Where each method put a right file for {}", issue.id), places.as_str())],
        ))
    }

    /// Returns a table for all issues and, if they come from several repositories, one for each.
    fn tables(&self) -> Vec<Table> {
        let mut tables = vec![self.hits_table(count(self.cases.len(), "issue"), |method| &method.hits)];
        let repos = self.methods[0].hits_by_repo.keys();
        if repos.len() > 1 {
            for repo in repos {
                let issue_count = self.cases.iter().filter(|issue| issue.repo == *repo).count();
                let title = format!("{}: {issue_count}", inline(repo));
                tables.push(self.hits_table(title, |method| &method.hits_by_repo[repo]));
            }
        }
        tables
    }

    fn hits_table(&self, title: String, hits_of: impl Fn(&MethodSummary) -> &HitsByCutoff) -> Table {
        let rows = self.methods.iter().map(|method| {
            let mut row = vec![method.name.to_owned()];
            row.extend(hits_of(method).values().map(usize::to_string));
            row
        });
        Table::new(std::iter::once(title).chain(cutoff_labels()), rows)
    }

    fn series(&self, MethodSummary { name, hits, .. }: &MethodSummary) -> Series {
        let issue_count = self.cases.len();
        Series {
            name: (*name).to_owned(),
            share: ratio(hits[&HEADLINE_CUTOFF], issue_count),
            interval: wilson_interval(hits[&HEADLINE_CUTOFF], issue_count),
            by_cutoff: hits.values().map(|&hits| ratio(hits, issue_count)).collect(),
        }
    }

    fn comparison_remark(&self, MethodSummary { name, hits, wins, losses, p, .. }: &MethodSummary) -> String {
        let found = percent(ratio(hits[&HEADLINE_CUTOFF], self.cases.len()));
        let baseline = self.methods[0].name;
        let p = format_p_value(*p);
        format!(
            "In the top five, {name} finds {found}. Against {baseline} it wins {wins} and loses {losses} \
             (McNemar's p: {p})."
        )
    }
}

fn cutoff_labels() -> [String; 4] {
    CUTOFFS.map(|cutoff| format!("top {cutoff}"))
}
