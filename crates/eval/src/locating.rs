//! How often a file of a bug's known fix is among the first that a method names.

use std::collections::{BTreeMap, BTreeSet};

use precedent_text::count;
use serde::Serialize;

use crate::Page;
pub use crate::compat::locating::*;
use crate::page::{Series, p_value, percent};
use crate::statistics::{interval, mcnemar};

const CUTOFFS: [usize; 4] = [1, 3, 5, 10];
const HEADLINE: usize = 5;

#[derive(Debug, Serialize)]
pub struct IssueRanks {
    pub id: String,
    pub repo: String,
    /// For each method, the place of the first right file, counted from 1.
    pub ranks: BTreeMap<&'static str, Option<usize>>,
}

#[derive(Debug, Serialize)]
pub struct LocateReport {
    task: &'static str,
    file: String,
    pub complete: bool,
    methods: Vec<Method>,
    cases: Vec<IssueRanks>,
    notes: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Method {
    name: &'static str,
    /// By cutoff.
    hits: BTreeMap<usize, usize>,
    hits_by_repo: BTreeMap<String, BTreeMap<usize, usize>>,
    /// In the top five, against the first method.
    wins: usize,
    losses: usize,
    p: f64,
}

impl LocateReport {
    /// The first of `methods` is the baseline. `notes` name the rows that could not be scored.
    pub fn new(file: String, methods: &[&'static str], cases: Vec<IssueRanks>, notes: Vec<String>) -> Self {
        let is_hit = |case: &IssueRanks, name, cutoff| case.ranks[name].is_some_and(|rank| rank <= cutoff);
        let method = |&name: &&'static str| {
            let hits = |repo: Option<&String>| {
                let own = || cases.iter().filter(|it| repo.is_none_or(|repo| it.repo == *repo));
                CUTOFFS.map(|cutoff| (cutoff, own().filter(|it| is_hit(it, name, cutoff)).count())).into()
            };
            let only = |a, b| cases.iter().filter(|it| is_hit(it, a, HEADLINE) && !is_hit(it, b, HEADLINE)).count();
            let (wins, losses, repos) =
                (only(name, methods[0]), only(methods[0], name), BTreeSet::from_iter(cases.iter().map(|it| &it.repo)));
            let hits_by_repo = repos.into_iter().map(|repo| (repo.clone(), hits(Some(repo)))).collect();
            Method { name, hits: hits(None), hits_by_repo, wins, losses, p: mcnemar(wins, losses) }
        };
        Self {
            task: "locate",
            file,
            complete: notes.is_empty(),
            methods: methods.iter().map(method).collect(),
            cases,
            notes,
        }
    }

    pub fn page(&self) -> Page {
        let (all, cutoffs) = (self.cases.len(), CUTOFFS.map(|it| format!("top {it}")).to_vec());
        let heading = |first: &str| [vec![first.to_owned()], cutoffs.clone()].concat();
        let share = |hits: usize| hits as f64 / all.max(1) as f64;
        let row = |name: String, hits: &BTreeMap<_, usize>| {
            Vec::from_iter([name].into_iter().chain(hits.values().map(usize::to_string)))
        };
        let mut tables = vec![Vec::from_iter(
            [heading(&count(all, "issue"))]
                .into_iter()
                .chain(self.methods.iter().map(|it| row(it.name.to_owned(), &it.hits))),
        )];
        for repo in self.methods[0].hits_by_repo.keys().filter(|_| self.methods[0].hits_by_repo.len() > 1) {
            let title = heading(&format!(
                "{}: {}",
                precedent_text::inline(repo),
                self.cases.iter().filter(|it| it.repo == *repo).count()
            ));
            tables.push(
                [title]
                    .into_iter()
                    .chain(self.methods.iter().map(|it| row(it.name.to_owned(), &it.hits_by_repo[repo])))
                    .collect(),
            );
        }
        let series = self.methods.iter().map(|Method { name, hits, .. }| Series {
            name: (*name).to_owned(),
            share: share(hits[&HEADLINE]),
            interval: interval(hits[&HEADLINE], all),
            by_cutoff: hits.values().copied().map(share).collect(),
        });
        let remarks = self.methods[1..].iter().map(|Method { name, hits, wins, losses, p, .. }| {
            let (found, baseline) = (percent(share(hits[&HEADLINE])), self.methods[0].name);
            format!("In the top five, {name} finds {found}. Against {baseline} it wins {wins} and loses {losses} (McNemar's p: {}).", p_value(*p))
        });
        Page {
            task: self.task.to_owned(),
            subject: format!("{} of {}", count(self.cases.len(), "issue"), self.file),
            complete: self.complete,
            bars: "Issues with a right file in the top five".to_owned(),
            lines: "Issues with a right file among the first".to_owned(),
            series: series.collect(),
            remarks: remarks.chain(self.notes.clone()).collect(),
            cutoffs,
            tables,
        }
    }
}
