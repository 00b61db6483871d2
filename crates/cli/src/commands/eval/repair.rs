//! `precedent eval repair`.

use std::collections::BTreeMap;

use precedent_eval::repairs::{Case, Report};
use precedent_eval::{Bug, Cases};
use precedent_platform::settings::Settings;
use precedent_proto::v1::{FixRequest, LineRange, SourceFile};
use precedent_repair::Recipe;
use precedent_text::{abbreviate, count};
use serde_json::json;

use super::artefact::{Artefact, Trial};
use crate::args::EvalRepair;
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::repair::{self, Outcome, Repair, Tester, Tree, Workspace};
use crate::{files, input, output};

const TEST: &str = "test.txt";
/// A wrong program may loop and fill the memory.
const RUN_PROGRAM: &str = "ulimit -v 2000000; { cat program.py; echo; cat test.txt; } > whole.py && python3 whole.py";

/// The models that answered, by stage.
type Models = BTreeMap<String, String>;

pub(super) async fn run(args: &EvalRepair, settings: &Settings) -> Result<Exit, Failure> {
    let (options, recipes) = (&args.options, recipes(&args.compare)?);
    let (name, (bytes, all)) =
        (input::name(&options.file), super::read(&options.file, precedent_eval::read_bugs).await?);
    let is_wanted = |bug: &Bug| {
        options.lang.as_ref().is_none_or(|lang| bug.lang.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(lang)))
    };
    let mut bugs =
        Vec::from_iter((1..).zip(&all).filter(|(_, bug)| is_wanted(bug) && (bug.is_program() || bug.is_issue())));
    let left_out = all.len() - bugs.len();
    bugs.truncate(options.limit.map_or(usize::MAX, Into::into));
    if bugs.is_empty() {
        return Err(Failure::usage(format!(
            "{name} has no Python program with `buggy`, `fixed` and `test`, and no issue in SWE-bench's form"
        )));
    }
    if args.checkouts.is_none() && bugs.iter().any(|(_, bug)| !bug.is_program()) {
        return Err(Failure::usage("issues need --checkouts"));
    }
    let variant = format!("{:?}", (&args.checkouts, args.locate, args.attempts, args.test_timeout));
    let (mut artefact, gateway) =
        (Artefact::<Case>::open("repair", &bytes, options, &variant, settings)?, Gateway::new(settings)?);
    let mut pending = Vec::new();
    for &recipe in &recipes {
        let done = &artefact.configurations.entry(recipe.to_string()).or_default().rows;
        pending.extend(
            bugs.iter()
                .filter(|(number, _)| done.get(number).is_none_or(|it| it.problem.is_some()))
                .map(|it| (recipe, it)),
        );
    }
    output::tell(&format!("Evaluating {}: {} to do", count(recipes.len(), "recipe"), count(pending.len(), "repair")));
    let trials = pending.into_iter().map(async |(recipe, &(number, bug))| {
        let gateway = gateway.afresh(settings);
        let outcome = gateway.in_time(trial(args, &gateway, bug, recipe)).await;
        let (case, models) =
            outcome.unwrap_or_else(|it| (Case { problem: Some(it.message), ..Case::default() }, Models::new()));
        let (has_failed, case) = (case.problem.is_some(), Case { id: bug.id(number), ..case });
        Trial { configuration: recipe.to_string(), number, case, models, has_failed }
    });
    artefact.fill(trials, options.concurrency.get().into()).await?;

    let numbers = Vec::from_iter(bugs.iter().map(|it| it.0));
    let configurations = Vec::from_iter(recipes.iter().map(|it| (*it, &artefact.configurations[&it.to_string()])));
    for (folder, (recipe, cases)) in
        args.predictions.iter().flat_map(|folder| configurations.iter().map(move |it| (folder, it)))
    {
        let name = recipe.to_string().replace('/', "-");
        files::write(&folder.join(format!("{name}.jsonl")), predictions(&name, cases, &numbers).as_bytes())?;
    }
    let mut report = Report::new(name, &numbers, &configurations);
    report
        .notes
        .extend((left_out > 0).then(|| format!("Left out {} of another form or language.", count(left_out, "row"))));
    artefact.finish(&report)?;
    super::publish(&report, &report.page(), options.output, options.html.as_deref(), report.complete)
}

/// Each once, in the order in which they are named.
fn recipes(patterns: &[String]) -> Result<Vec<Recipe>, Failure> {
    let mut recipes = Vec::new();
    for pattern in patterns {
        let parts = Vec::from_iter(pattern.split('/').map(str::trim));
        let fits = |it: &Recipe| {
            it.to_string().split('/').zip(&parts).all(|(own, part)| *part == "*" || own.eq_ignore_ascii_case(part))
        };
        let found = Vec::from_iter(Recipe::all().into_iter().filter(|it| parts.len() == 3 && fits(it)));
        if found.is_empty() {
            let cause = pattern.replace('*', "given").parse::<Recipe>().err().unwrap_or_default();
            return Err(Failure::usage(format!("--compare {pattern} names no recipe: {cause}")));
        }
        recipes.extend(Vec::from_iter(found.into_iter().filter(|it| !recipes.contains(it))));
    }
    Ok(recipes)
}

fn predictions(recipe: &str, cases: &Cases<Case>, numbers: &[usize]) -> String {
    let own = numbers.iter().filter_map(|it| cases.rows.get(it)).filter(|it| it.problem.is_none());
    own.map(|it| {
        format!(
            "{}\n",
            json!({"instance_id": it.id, "model_name_or_path": format!("precedent-{recipe}"), "model_patch": it.patch})
        )
    })
    .collect()
}

async fn trial(args: &EvalRepair, gateway: &Gateway, bug: &Bug, recipe: Recipe) -> Result<(Case, Models), Failure> {
    let folder = tempfile::tempdir().map_err(Failure::failed)?;
    let workspace = Workspace { root: folder.path().to_owned(), paths: vec![Bug::PROGRAM.into(), TEST.into()] };
    let tester =
        Tester { workspace: &workspace, command: RUN_PROGRAM, folder: "".as_ref(), timeout: args.test_timeout.0 };
    let tree = match &args.checkouts {
        Some(checkouts) if !bug.is_program() => super::locate::tree_of(bug, checkouts).await?,
        _ => set_up(bug, &tester).await?,
    };
    let places = bug.places().into_iter().filter(|(path, _)| !args.locate && tree.source(path).is_some());
    let places =
        Vec::from_iter(places.map(|(path, lines)| LineRange { path, line: *lines.start(), end_line: *lines.end() }));
    let problem = match bug.is_program() {
        true => format!("The program does not do what this describes:\n{}", bug.problem_statement),
        false => bug.problem_statement.clone(),
    };
    // Without a repository nothing is cached, so every token is counted.
    let repo =
        args.options.repo.as_ref().filter(|_| !args.options.no_cache).map(ToString::to_string).unwrap_or_default();
    let (ranking, tester) = (tree.rank(&problem, &places), bug.is_program().then_some(&tester));
    let request = FixRequest { problem, places, repo, ..FixRequest::default() };
    let repair =
        Repair { gateway, tree: &tree, ranking: &ranking, request, workspace: tester.map(|it| it.workspace), tester };
    let attempts = repair.run(recipe, args.attempts, |_, _| {}).await?;
    let (usage, last) = (repair::usage(attempts.iter().map(|it| &it.answer)), &attempts[attempts.len() - 1]);
    let generation = usage.get("generation").cloned().unwrap_or_default();
    let case = Case {
        patch: if last.outcome == Outcome::Withheld {
            String::new()
        } else {
            String::from_utf8_lossy(&last.answer.patch).into_owned()
        },
        resolved: tester.map(|_| last.outcome == Outcome::Passed),
        cause: abbreviate(&last.cause, 1000),
        attempts: attempts.len(),
        input_tokens: generation.input_tokens,
        output_tokens: generation.output_tokens,
        ..Case::default()
    };
    Ok((case, usage.into_iter().filter(|(_, it)| !it.model.is_empty()).map(|(stage, it)| (stage, it.model)).collect()))
}

/// Writes a program and its test, which must tell the bug from its known fix. The model is not shown the test.
async fn set_up(bug: &Bug, tester: &Tester<'_>) -> Result<Tree, Failure> {
    let [buggy, fixed, test] =
        [&bug.buggy, &bug.fixed, &bug.test].map(|it| it.clone().unwrap_or_default().into_bytes());
    files::write(&tester.workspace.root.join(Bug::PROGRAM), &buggy)?;
    files::write(&tester.workspace.root.join(TEST), &test)?;
    if let Some(output) = tester.run(&[SourceFile { path: Bug::PROGRAM.to_owned(), content: fixed }]).await?.failure {
        return Err(Failure::usage(format!("its known fix fails its test: {}", abbreviate(&output, 200))));
    }
    tester.run(&[]).await?.failure.ok_or_else(|| Failure::usage("its test passes without a fix"))?;
    let mut tree = Tree::default();
    tree.add(Bug::PROGRAM, buggy).map(|()| tree)
}
