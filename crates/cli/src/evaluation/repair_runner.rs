//! Repairs known bugs with each recipe of context, for `eval repair`.
//!
//! A bug is either a Python program with a test, or an issue in a repository. Only a program's patch is tested, and the
//! model is never shown the test.

use std::path::Path;
use std::time::Duration;

use precedent_domain::Repo;
use precedent_eval::Bug;
use precedent_eval::repairs::RepairResult;
use precedent_proto::v1::{FixRequest, LineRange, SourceFile};
use precedent_repair::Recipe;
use precedent_text::abbreviate;

use super::artefact::{Artefact, ModelsByStage, RowResult};
use super::locating::sources_before_fix;
use crate::client::GatewayClient;
use crate::exit::Failure;
use crate::files;
use crate::repair::{Attempt, Environment, Outcome, Repair, SourceSet, TestRunner, Workspace, total_usage};

const TEST_FILE: &str = "test.txt";
/// The command that runs a program and then its test. It limits memory, because a wrong program may loop and fill it.
const TEST_COMMAND: &str = "ulimit -v 2000000; { cat program.py; echo; cat test.txt; } > whole.py && python3 whole.py";

/// A bug, and the number of its row in the data file.
#[derive(Clone, Copy)]
pub(crate) struct BugRow<'a> {
    pub(crate) number: usize,
    pub(crate) bug: &'a Bug,
}

/// Returns the pairs of a recipe and a bug that have no sound result yet.
pub(crate) fn pending_repairs<'a>(
    recipes: &[Recipe],
    rows: &[BugRow<'a>],
    artefact: &mut Artefact<RepairResult>,
) -> Vec<(Recipe, BugRow<'a>)> {
    let mut pending = Vec::new();
    for &recipe in recipes {
        let done = &artefact.cases(recipe.to_string()).rows;
        let is_pending = |row: &&BugRow| done.get(&row.number).is_none_or(|case| case.problem.is_some());
        pending.extend(rows.iter().filter(is_pending).map(|&row| (recipe, row)));
    }
    pending
}

pub(crate) struct RepairRunner<'a> {
    pub(crate) gateway: GatewayClient,
    /// The repository whose cache is used. Without one nothing is cached, so every token is counted.
    pub(crate) cache_repo: Option<&'a Repo>,
    /// The folder that has a clone of each issue's repository.
    pub(crate) checkouts: Option<&'a Path>,
    /// Whether a repair is told where the known fix is, instead of having to find the bug.
    pub(crate) gives_location: bool,
    pub(crate) max_attempts: u8,
    pub(crate) test_timeout: Duration,
    pub(crate) concurrency: usize,
}

impl RepairRunner<'_> {
    /// Makes each repair, and records its case in `artefact`. Each has all of `review.timeout`.
    pub(crate) async fn run(
        &self,
        repairs: &[(Recipe, BugRow<'_>)],
        artefact: &mut Artefact<RepairResult>,
    ) -> Result<(), Failure> {
        let results = repairs.iter().map(|&(recipe, row)| self.run_row(recipe, row));
        artefact.run_and_record(results, self.concurrency).await
    }

    async fn run_row(&self, recipe: Recipe, row: BugRow<'_>) -> RowResult<RepairResult> {
        let gateway = self.gateway.with_new_deadline();
        let (case, models) = match gateway.within_deadline(self.repair(&gateway, row.bug, recipe)).await {
            Ok(attempts) => summarise(row.bug, &attempts),
            Err(failure) => {
                (RepairResult { problem: Some(failure.message), ..RepairResult::default() }, ModelsByStage::new())
            }
        };
        let has_failed = case.problem.is_some();
        let case = RepairResult { id: row.bug.id(row.number), ..case };
        RowResult { configuration: recipe.to_string(), row_number: row.number, case, models, has_failed }
    }

    async fn repair(&self, gateway: &GatewayClient, bug: &Bug, recipe: Recipe) -> Result<Vec<Attempt>, Failure> {
        let folder = tempfile::tempdir().map_err(Failure::failed)?;
        let workspace =
            Workspace { root: folder.path().to_owned(), paths: vec![Bug::PROGRAM_PATH.into(), TEST_FILE.into()] };
        let test_runner = TestRunner {
            workspace: &workspace,
            command: TEST_COMMAND,
            folder: Path::new(""),
            timeout: self.test_timeout,
            environment: Environment::Inherited,
            kept_bytes: TestRunner::SHOWN_BYTES,
        };
        let sources = match self.checkouts {
            Some(clones) if !bug.is_program() => sources_before_fix(bug, clones).await?,
            _ => set_up_program(bug, &test_runner).await?,
        };
        let request = FixRequest {
            problem: problem(bug),
            places: if self.gives_location { known_locations(bug, &sources) } else { Vec::new() },
            repo: self.cache_repo.map(Repo::to_string).unwrap_or_default(),
            base_files: sources.policy_files(),
            ..FixRequest::default()
        };
        let ranking = sources.rank(&request.problem, &request.places);
        let test_runner = bug.is_program().then_some(&test_runner);
        let workspace = test_runner.map(|runner| runner.workspace);
        let repair = Repair { gateway, sources: &sources, ranking: &ranking, request, workspace, test_runner };
        repair.run(recipe, self.max_attempts, |_, _| {}).await
    }
}

fn problem(bug: &Bug) -> String {
    if bug.is_program() {
        format!("The program does not do what this describes:\n{}", bug.problem_statement)
    } else {
        bug.problem_statement.clone()
    }
}

/// Returns the lines that the known fix changes, in those of its files that are among `sources`.
fn known_locations(bug: &Bug, sources: &SourceSet) -> Vec<LineRange> {
    let in_sources = bug.fixed_lines().into_iter().filter(|(path, _)| sources.get(path).is_some());
    in_sources.map(|(path, lines)| LineRange { path, line: *lines.start(), end_line: *lines.end() }).collect()
}

/// Writes a program and its test, and checks that the test tells the bug from its known fix.
async fn set_up_program(bug: &Bug, test_runner: &TestRunner<'_>) -> Result<SourceSet, Failure> {
    let bytes = |code: &Option<String>| code.clone().unwrap_or_default().into_bytes();
    let root = &test_runner.workspace.root;
    files::write(&root.join(Bug::PROGRAM_PATH), &bytes(&bug.buggy))?;
    files::write(&root.join(TEST_FILE), &bytes(&bug.test))?;

    let known_fix = SourceFile { path: Bug::PROGRAM_PATH.to_owned(), content: bytes(&bug.fixed) };
    if let Some(output) = test_runner.run(&[known_fix]).await?.failure_output {
        return Err(Failure::usage(format!("its known fix fails its test: {}", abbreviate(&output, 200))));
    }
    if test_runner.run(&[]).await?.failure_output.is_none() {
        return Err(Failure::usage("its test passes without a fix"));
    }
    let mut sources = SourceSet::default();
    sources.add(Bug::PROGRAM_PATH, bytes(&bug.buggy));
    Ok(sources)
}

/// Makes a case from the last attempt's result and from the tokens of all attempts.
fn summarise(bug: &Bug, attempts: &[Attempt]) -> (RepairResult, ModelsByStage) {
    let last = attempts.last().expect("a repair makes at least one attempt");
    let usage = total_usage(attempts.iter().map(|attempt| &attempt.response));
    let generation = usage.get("generation").cloned().unwrap_or_default();
    let case = RepairResult {
        patch: if last.outcome == Outcome::Withheld { String::new() } else { last.patch_text() },
        resolved: bug.is_program().then_some(last.outcome == Outcome::Passed),
        cause: abbreviate(&last.cause, 1000),
        attempts: attempts.len(),
        input_tokens: generation.input_tokens,
        output_tokens: generation.output_tokens,
        ..RepairResult::default()
    };
    let stages_with_model = usage.into_iter().filter(|(_, usage)| !usage.model.is_empty());
    (case, stages_with_model.map(|(stage, usage)| (stage, usage.model)).collect())
}
