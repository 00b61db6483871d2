//! `precedent eval locate`.

use std::collections::BTreeMap;
use std::path::Path;

use precedent_eval::Bug;
use precedent_eval::locating::{Case, Report};
use precedent_platform::settings::Settings;
use precedent_platform::terminal;
use precedent_proto::v1::FixRequest;
use precedent_repair::bm25;
use precedent_text::{count, inline};

use crate::args::EvalLocate;
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::git::Checkout;
use crate::repair::{Repair, Tree};
use crate::{input, output};

const METHODS: [&str; 3] = ["bm25", "no_model", "with_model"];

pub(super) async fn run(args: &EvalLocate, settings: &Settings) -> Result<Exit, Failure> {
    let (name, bugs) = (input::name(&args.file), super::read(&args.file, precedent_eval::read_bugs).await?.1);
    let bugs = Vec::from_iter((1..).zip(&bugs).take(args.limit.map_or(usize::MAX, Into::into)));
    let (gateway, mut cases, mut notes) =
        (args.with_model.then(|| Gateway::new(settings)).transpose()?, Vec::new(), Vec::new());
    let bar = terminal::progress_bar(bugs.len() as u64, "{spinner} Locating [{bar:25}] {pos}/{len} issues, {elapsed}");
    let mut remarked = BTreeMap::<String, usize>::new();
    for (number, bug) in bugs {
        match ranks(bug, &args.checkouts, gateway.as_ref().map(|it| it.afresh(settings))).await {
            Ok((ranks, remarks)) => {
                remarks.into_iter().for_each(|it| *remarked.entry(it).or_default() += 1);
                cases.push(Case { id: bug.id(number), repo: bug.repo.clone().unwrap_or_default(), ranks });
            }
            Err(failure) => notes.push((bug.id(number), failure)),
        }
        bar.inc(1);
    }
    remarked.iter().for_each(|(it, issues)| output::tell(&inline(&format!("For {}: {it}", count(*issues, "issue")))));
    if cases.is_empty() {
        return Err(notes.into_iter().next().map_or_else(|| Failure::usage(format!("{name} has no rows")), |it| it.1));
    }
    let notes = notes.into_iter().map(|(id, failure)| format!("{id} was left out: {}", failure.message)).collect();
    let report = Report::new(name, &METHODS[..2 + usize::from(args.with_model)], cases, notes);
    super::publish(&report, &report.page(), args.output, args.html.as_deref(), report.complete)
}

/// An issue's repository as it was before the fix.
pub(super) async fn tree_of(bug: &Bug, checkouts: &Path) -> Result<Tree, Failure> {
    let needs = "an issue needs `repo`, `base_commit`, `problem_statement`, and `patch` or `gold_files`";
    let (repo, commit) =
        bug.repo.as_ref().zip(bug.base_commit.as_ref()).filter(|_| bug.is_issue()).ok_or(Failure::usage(needs))?;
    Checkout::among(checkouts, repo).await?.tree_at(commit).await
}

/// By method, and the gateway's notes.
async fn ranks(
    bug: &Bug,
    checkouts: &Path,
    gateway: Option<Gateway>,
) -> Result<(BTreeMap<&'static str, Option<usize>>, Vec<String>), Failure> {
    let (tree, problem, wanted) = (tree_of(bug, checkouts).await?, &bug.problem_statement, bug.files());
    let (ours, plain) =
        (tree.rank(problem, &[]), Vec::from_iter(bm25(problem, &tree.sources).into_iter().map(|it| it.file)));
    let mut rankings =
        Vec::from([&plain, &ours].map(|files| Vec::from_iter(files.iter().map(|&it| tree.sources[it].path.clone()))));
    let mut notes = Vec::new();
    if let Some(gateway) = &gateway {
        let request = FixRequest { problem: problem.clone(), ..FixRequest::default() };
        let repair = Repair { gateway, tree: &tree, ranking: &ours, request, workspace: None, tester: None };
        let answer = gateway.in_time(repair.locate()).await?;
        rankings.push(answer.ranking);
        notes = answer.notes;
    }
    let rank = |paths: Vec<String>| paths.iter().position(|it| wanted.contains(it)).map(|index| index + 1);
    Ok((METHODS.into_iter().zip(rankings.into_iter().map(rank)).collect(), notes))
}
