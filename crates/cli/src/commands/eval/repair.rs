//! `precedent eval repair`, which scores repairs of known bugs with each recipe of context.

use std::path::Path;

use precedent_eval::repairs::{RepairReport, RepairResult};
use precedent_eval::{Bug, ConfigurationRun};
use precedent_repair::Recipe;
use precedent_settings::Settings;
use precedent_text::count;
use serde_json::json;

use super::shared::{apply_limit, close_artefact, open_artefact, print_report, read_dataset};
use crate::args::EvalRepair;
use crate::client::GatewayClient;
use crate::evaluation::repair_runner::{BugRow, RepairRunner, pending_repairs};
use crate::exit::{Exit, Failure};
use crate::{files, input, output};

pub(super) async fn run(args: &EvalRepair, settings: &Settings) -> Result<Exit, Failure> {
    let options = &args.options;
    let recipes = matching_recipes(&args.compare)?;
    let dataset = read_dataset(&options.file, precedent_eval::parse_bugs).await?;
    let (rows, left_out) = select(&dataset.rows, args)?;
    let mut artefact = open_artefact("repair", &dataset.bytes, describe_flags(args), options, settings)?;
    let runner = RepairRunner {
        gateway: GatewayClient::new(settings)?,
        cache_repo: if options.no_cache { None } else { options.repo.as_ref() },
        checkouts: args.checkouts.as_deref(),
        gives_location: !args.locate,
        max_attempts: args.attempts,
        test_timeout: args.test_timeout.0,
        concurrency: options.concurrency.get().into(),
    };

    let pending = pending_repairs(&recipes, &rows, &mut artefact);
    let to_do = count(pending.len(), "repair");
    output::print_message(&format!("Evaluating {}: {to_do} to do", count(recipes.len(), "recipe")));
    runner.run(&pending, &mut artefact).await?;

    let row_numbers: Vec<usize> = rows.iter().map(|row| row.number).collect();
    let cases_by_recipe: Vec<(Recipe, &ConfigurationRun<RepairResult>)> =
        recipes.iter().map(|&recipe| (recipe, &artefact.configurations[&recipe.to_string()])).collect();
    if let Some(folder) = &args.predictions {
        for &(recipe, cases) in &cases_by_recipe {
            write_predictions(folder, recipe, cases, &row_numbers)?;
        }
    }
    let mut report = RepairReport::new(input::display_name(&options.file), &row_numbers, &cases_by_recipe);
    if left_out > 0 {
        report.notes.push(format!("Left out {} of another form or language.", count(left_out, "row")));
    }
    close_artefact(artefact, &report)?;
    print_report(&report, &report.page(), report.complete, &options.report)
}

/// Describes the flags that affect the results. Stored artefacts hold a hash of this text, so its form must not change.
fn describe_flags(args: &EvalRepair) -> String {
    let EvalRepair { checkouts, locate, attempts, test_timeout, .. } = args;
    format!("({checkouts:?}, {locate}, {attempts}, Span({:?}))", test_timeout.0)
}

/// Returns the bugs to repair, and the number of rows that are of another form or language.
fn select<'a>(bugs: &'a [Bug], args: &EvalRepair) -> Result<(Vec<BugRow<'a>>, usize), Failure> {
    let options = &args.options;
    let is_usable = |bug: &Bug| options.allows_language(bug.lang.as_deref()) && (bug.is_program() || bug.is_issue());
    let all_rows = (1..).zip(bugs).map(|(number, bug)| BugRow { number, bug });
    let mut rows: Vec<BugRow> = all_rows.filter(|row| is_usable(row.bug)).collect();
    let left_out = bugs.len() - rows.len();
    apply_limit(&mut rows, options.limit);
    if rows.is_empty() {
        let file = input::display_name(&options.file);
        return Err(Failure::usage(format!(
            "{file} has no Python program with `buggy`, `fixed` and `test`, and no issue in SWE-bench's form"
        )));
    }
    if args.checkouts.is_none() && rows.iter().any(|row| !row.bug.is_program()) {
        return Err(Failure::usage("issues need --checkouts"));
    }
    Ok((rows, left_out))
}

/// Returns the recipes that the patterns of `--compare` match, each once and in the order in which they are named.
fn matching_recipes(patterns: &[String]) -> Result<Vec<Recipe>, Failure> {
    let mut recipes = Vec::new();
    for pattern in patterns {
        let matches: Vec<Recipe> =
            Recipe::all().into_iter().filter(|&recipe| matches_pattern(recipe, pattern)).collect();
        if matches.is_empty() {
            // `given` is valid at every level, so the parser's error is about the rest of the pattern.
            let cause = pattern.replace('*', "given").parse::<Recipe>().err().unwrap_or_default();
            return Err(Failure::usage(format!("--compare {pattern} names no recipe: {cause}")));
        }
        for recipe in matches {
            if !recipes.contains(&recipe) {
                recipes.push(recipe);
            }
        }
    }
    Ok(recipes)
}

fn matches_pattern(recipe: Recipe, pattern: &str) -> bool {
    let name = recipe.to_string();
    let levels: Vec<&str> = name.split('/').collect();
    let wanted: Vec<&str> = pattern.split('/').map(str::trim).collect();
    levels.len() == wanted.len()
        && levels.iter().zip(wanted).all(|(level, wanted)| wanted == "*" || level.eq_ignore_ascii_case(wanted))
}

/// Writes one recipe's patches as JSON Lines, in the form that SWE-bench's harness reads.
fn write_predictions(
    folder: &Path,
    recipe: Recipe,
    cases: &ConfigurationRun<RepairResult>,
    row_numbers: &[usize],
) -> Result<(), Failure> {
    let name = recipe.to_string().replace('/', "-");
    let finished = row_numbers.iter().filter_map(|number| cases.rows.get(number)).filter(|case| case.problem.is_none());
    let mut lines = String::new();
    for case in finished {
        let prediction = json!({
            "instance_id": case.id,
            "model_name_or_path": format!("precedent-{name}"),
            "model_patch": case.patch,
        });
        lines += &format!("{prediction}\n");
    }
    files::write(&folder.join(format!("{name}.jsonl")), lines.as_bytes())
}
