//! Ranks the files of each issue's repository, for `eval locate`.

use std::collections::BTreeMap;
use std::path::Path;

use precedent_eval::Bug;
use precedent_eval::locating::IssueRanks;
use precedent_git::Tree;
use precedent_platform::terminal;
use precedent_proto::v1::FixRequest;
use precedent_repair::{MAX_SOURCE_BYTES, bm25};

use crate::checkout;
use crate::client::GatewayClient;
use crate::exit::Failure;
use crate::repair::{Repair, SourceSet};

/// The names of the ways of ranking. The last needs a gateway.
const METHODS: [&str; 3] = ["bm25", "no_model", "with_model"];

/// The results for a list of issues.
pub(crate) struct LocateResults {
    /// The names of the ways of ranking that were measured.
    pub(crate) methods: &'static [&'static str],
    pub(crate) cases: Vec<IssueRanks>,
    /// The id of each issue that could not be ranked, with the cause.
    pub(crate) failures: Vec<(String, Failure)>,
    /// The number of issues for which the gateway gave each note.
    pub(crate) issues_by_note: BTreeMap<String, usize>,
}

/// Ranks the files for each issue without a model and, if there is a `gateway`, with its models too.
pub(crate) async fn run(issues: &[Bug], clones: &Path, gateway: Option<&GatewayClient>) -> LocateResults {
    let methods = if gateway.is_some() { &METHODS[..] } else { &METHODS[..2] };
    let mut results =
        LocateResults { methods, cases: Vec::new(), failures: Vec::new(), issues_by_note: BTreeMap::new() };
    let bar = terminal::progress("Locating", issues.len() as u64, "issues");
    for (row_number, issue) in (1..).zip(issues) {
        let id = issue.id(row_number);
        match rank_files(issue, clones, gateway.map(GatewayClient::with_new_deadline)).await {
            Ok(Rankings { paths_by_method, notes }) => {
                for note in notes {
                    *results.issues_by_note.entry(note).or_default() += 1;
                }
                results.cases.push(score(id, issue, &paths_by_method));
            }
            Err(failure) => results.failures.push((id, failure)),
        }
        bar.inc(1);
    }
    results
}

/// Reads an issue's repository as it was before the fix.
pub(super) async fn sources_before_fix(issue: &Bug, clones: &Path) -> Result<SourceSet, Failure> {
    let revision = issue.repo.as_ref().zip(issue.base_commit.as_ref());
    let Some((repo, commit)) = revision.filter(|_| issue.is_issue()) else {
        return Err(Failure::usage(
            "an issue needs `repo`, `base_commit`, `problem_statement`, and `patch` or `gold_files`",
        ));
    };
    let clone = checkout::open_clone(clones, repo).await?;
    Ok(Tree::from_commit(&clone, commit, MAX_SOURCE_BYTES).await?.into())
}

/// One issue's rankings.
struct Rankings {
    /// The ranked paths for each method that ran, in the order of [`METHODS`].
    paths_by_method: Vec<Vec<String>>,
    /// The gateway's notes.
    notes: Vec<String>,
}

async fn rank_files(issue: &Bug, clones: &Path, gateway: Option<GatewayClient>) -> Result<Rankings, Failure> {
    let sources = sources_before_fix(issue, clones).await?;
    let problem = &issue.problem_statement;
    let baseline: Vec<usize> = bm25(problem, sources.all()).into_iter().map(|located| located.file).collect();
    let ranking = sources.rank(problem, &[]);
    let mut paths_by_method = vec![sources.paths(&baseline), sources.paths(&ranking)];
    let Some(gateway) = &gateway else {
        return Ok(Rankings { paths_by_method, notes: Vec::new() });
    };

    let request = FixRequest { problem: problem.clone(), base_files: sources.policy_files(), ..FixRequest::default() };
    let repair = Repair { gateway, sources: &sources, ranking: &ranking, request, workspace: None, test_runner: None };
    let response = gateway.within_deadline(repair.locate()).await?;
    paths_by_method.push(response.ranking);
    Ok(Rankings { paths_by_method, notes: response.notes })
}

/// Finds each method's best rank, counted from 1, for a file that the known fix changes.
fn score(id: String, issue: &Bug, paths_by_method: &[Vec<String>]) -> IssueRanks {
    let fixed_files = issue.fixed_files();
    let best_rank =
        |paths: &Vec<String>| paths.iter().position(|path| fixed_files.contains(path)).map(|index| index + 1);
    let ranks = METHODS.into_iter().zip(paths_by_method.iter().map(best_rank)).collect();
    IssueRanks { id, repo: issue.repo.clone().unwrap_or_default(), ranks }
}
