//! `precedent eval`.

mod artefact;
mod backtest;
mod configuration;
mod judge;
mod locate;
mod own_models;
mod repair;
mod trial;

use std::path::Path;

use artefact::{Artefact, Trial};
pub(crate) use configuration::Configuration;
use precedent_eval::{Attempt, Case, Cases, Page, Report, Row};
use precedent_platform::settings::Settings;
use precedent_review::report;
use precedent_text::count;
use trial::{Outcome, Trials};

use crate::args::{self, EvalOptions};
use crate::exit::{Exit, Failure};
use crate::{files, input, output};

/// The name under which `eval refine` reports the configured refiner.
const MODEL: &str = "model";

pub(crate) async fn run(command: args::Eval, settings: &Settings) -> Result<Exit, Failure> {
    let (task, options, stored, live, checkouts) = match &command {
        args::Eval::Refine { stored, with_model, options } => {
            ("refine", options, &stored[..], Vec::from_iter((stored.is_empty() || *with_model).then_some(None)), None)
        }
        args::Eval::Review { configurations, checkouts, options } => {
            ("review", options, &[][..], configurations.iter().copied().map(Some).collect(), checkouts.as_deref())
        }
        args::Eval::History(options) => return backtest::run(options, settings).await,
        args::Eval::Locate(options) => return locate::run(options, settings).await,
        args::Eval::Repair(options) => return repair::run(options, settings).await,
    };
    let (bytes, rows) = read(&options.file, precedent_eval::read_rows).await?;
    let (rows, mut notes) = choose(rows, task, options)?;

    configuration::check(live.iter().flatten(), &rows, checkouts.is_some(), &mut notes)?;
    let mut artefact = Artefact::open(task, &bytes, options, &format!("{checkouts:?}"), settings)?;
    let mut names = stored.to_vec();
    for name in stored {
        artefact.configurations.insert(name.clone(), score_stored(&rows, name)?);
    }
    if !live.is_empty() {
        let trials = Trials::new(settings, options, checkouts)?;
        for configuration in live {
            names.push(configuration.map_or(MODEL.to_owned(), Configuration::name));
            try_rows(
                &trials,
                configuration,
                &rows,
                options.concurrency.get().into(),
                &names[names.len() - 1],
                &mut artefact,
            )
            .await?;
        }
        notes.extend(trials.notes());
    }

    let configurations: Vec<_> = names.iter().map(|name| (name.as_str(), &artefact.configurations[name])).collect();
    let numbers: Vec<_> = rows.iter().map(|row| row.number).collect();
    let mut result = Report::new(task, &input::name(&options.file), &numbers, &configurations);
    result.notes = notes;
    artefact.finish(&result)?;
    publish(&result, &result.page(), options.output, options.html.as_deref(), result.complete)
}

/// The file's bytes, and its rows.
async fn read<T>(file: &Path, rows: fn(&[u8]) -> Result<T, precedent_eval::Error>) -> Result<(Vec<u8>, T), Failure> {
    let unusable = |cause| Failure::usage(format!("cannot use {}: {cause}", input::name(file)));
    let bytes =
        input::read(file, precedent_eval::MAX_BYTES).await?.ok_or_else(|| unusable(precedent_eval::Error::TooLarge))?;
    rows(&bytes).map(|rows| (bytes, rows)).map_err(unusable)
}

fn publish(
    result: &impl serde::Serialize,
    page: &Page,
    to: args::Output,
    html: Option<&Path>,
    is_complete: bool,
) -> Result<Exit, Failure> {
    output::result(to.format, || page.text(), || report::versioned(result))?;
    html.map(|path| files::write(path, page.html().as_bytes())).transpose()?;
    Ok(if is_complete { Exit::Complete } else { Exit::Incomplete })
}

/// The rows that the task can use and the flags ask for, and a note on the others.
fn choose(mut rows: Vec<Row>, task: &str, options: &EvalOptions) -> Result<(Vec<Row>, Vec<String>), Failure> {
    rows.retain(|row| {
        options.lang.as_ref().is_none_or(|lang| row.lang.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(lang)))
    });
    let (all, on_hunks) = (rows.len(), rows.iter().any(|row| row.hunk().is_some()));
    let (is_usable, needs): (fn(&Row) -> bool, _) = match task {
        "refine" => (Row::is_revision, "`old`, `comment` and `new`"),
        _ if on_hunks => (|row| row.hunk().is_some(), "`old_hunk`, `old`, `comment` and `new`"),
        _ => (Row::is_pull_request, "`diff` and `comments`, or `old_hunk`, `old`, `comment` and `new`"),
    };
    rows.retain(is_usable);
    if rows.is_empty() {
        let language = options.lang.as_ref().map(|lang| format!(" whose `lang` is {lang} and")).unwrap_or_default();
        return Err(Failure::usage(format!("{} has no row{language} with {needs}", input::name(&options.file))));
    }
    let notes = (rows.len() < all).then(|| format!("Left out {} without {needs}.", count(all - rows.len(), "row")));
    rows.truncate(options.limit.map_or(usize::MAX, Into::into));
    Ok((rows, notes.into_iter().collect()))
}

/// A row without the answer counts as a miss.
fn score_stored(rows: &[Row], name: &str) -> Result<Cases, Failure> {
    if name == MODEL || rows.iter().all(|row| row.stored(name).is_none()) {
        let known: String = rows[0].stored_names().map(|it| format!("; the first has `{it}`")).collect();
        return Err(Failure::usage(format!(
            "no row has an answer under `{name}`, as a string or as an object with `code`{known}"
        )));
    }
    let case = |row| Case::new(row, Vec::from_iter(row.stored(name).map(|it| Attempt::of_stored(row, it))), None);
    Ok(Cases { rows: rows.iter().map(|row| (row.number, case(row))).collect(), ..Cases::default() })
}

/// Tries the rows that have no sound result yet. Without a configuration, that means refining them.
async fn try_rows(
    trials: &Trials<'_>,
    configuration: Option<Configuration>,
    rows: &[Row],
    concurrency: usize,
    name: &str,
    artefact: &mut Artefact<Case>,
) -> Result<(), Failure> {
    let done = &artefact.configurations.entry(name.to_owned()).or_default().rows;
    let pending: Vec<_> =
        rows.iter().filter(|row| done.get(&row.number).is_none_or(|it| it.problem.is_some())).collect();
    output::tell(&format!(
        "Evaluating {name}: {} to do, {} done before",
        count(pending.len(), "row"),
        rows.len() - pending.len()
    ));
    let trials = pending.into_iter().map(async |row| {
        let outcome = trials.run(row, configuration).await;
        let Outcome { attempts, problem, models } =
            outcome.unwrap_or_else(|failure| Outcome { problem: Some(failure.message), ..Outcome::default() });
        let (has_failed, case) = (problem.is_some(), Case::new(row, attempts, problem));
        Trial { configuration: name.to_owned(), number: row.number, case, models, has_failed }
    });
    artefact.fill(trials, concurrency).await
}
