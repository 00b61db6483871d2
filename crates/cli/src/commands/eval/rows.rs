//! `precedent eval refine` and `precedent eval review`, which score labelled rows.

use std::path::Path;

use precedent_eval::{Attempt, ConfigurationRun, Report, Row, ScoredRow};
use precedent_settings::Settings;
use precedent_text::count;

use super::shared::{Dataset, apply_limit, close_artefact, open_artefact, print_report, read_dataset};
use crate::args::{EvalOptions, EvalRefine, EvalReview};
use crate::evaluation::artefact::Artefact;
use crate::evaluation::configurations;
use crate::evaluation::judge::Judge;
use crate::evaluation::row_runner::{REFINER_NAME, RowOptions, RowRunner, Task};
use crate::exit::{Exit, Failure};
use crate::{input, output};

pub(super) async fn refine(args: &EvalRefine, settings: &Settings) -> Result<Exit, Failure> {
    let Dataset { bytes, rows } = read_rows(&args.options).await?;
    let selection = select(rows, &REVISIONS, &args.options)?;
    let mut evaluation = Evaluation::open("refine", &bytes, selection, None, None, &args.options, settings)?;
    for name in &args.stored {
        evaluation.score_stored_answers(name)?;
    }
    if args.stored.is_empty() || args.with_model {
        evaluation.run(&[Task::Refine], settings).await?;
    }
    evaluation.report()
}

pub(super) async fn review(args: &EvalReview, settings: &Settings) -> Result<Exit, Failure> {
    let Dataset { bytes, rows } = read_rows(&args.options).await?;
    let kind = if rows.iter().any(HUNKS.matches) { &HUNKS } else { &PULL_REQUESTS };
    let mut selection = select(rows, kind, &args.options)?;
    let checkouts = args.checkouts.as_deref();
    selection.notes.extend(configurations::check(&args.configurations, &selection.rows, checkouts.is_some())?);

    // The figures that need no judge are worth having even if it cannot be set up.
    let judge = Judge::configured(settings).unwrap_or_else(|failure| {
        selection.notes.push(format!("Nothing was judged: {}.", failure.message));
        None
    });
    selection.notes.extend(judge.as_ref().and_then(|judge| judge.caveat(settings.generation.model.iter())));
    if settings.judge.model.is_none() && selection.rows.iter().all(|row| row.hunk().is_none()) {
        selection
            .notes
            .push("Findings are matched by their place alone. Set `judge.model` to match them by meaning.".to_owned());
    }

    let mut evaluation =
        Evaluation::open("review", &bytes, selection, checkouts, judge.as_ref(), &args.options, settings)?;
    let tasks: Vec<Task> = args.configurations.iter().copied().map(Task::Review).collect();
    evaluation.run(&tasks, settings).await?;
    evaluation.report()
}

/// A kind of row that an evaluation can use.
struct RowKind {
    matches: fn(&Row) -> bool,
    /// The fields that a message asks for when rows are not of this kind.
    needed_fields: &'static str,
}

const REVISIONS: RowKind = RowKind { matches: Row::is_revision, needed_fields: "`old`, `comment` and `new`" };
const HUNKS: RowKind =
    RowKind { matches: |row| row.hunk().is_some(), needed_fields: "`old_hunk`, `old`, `comment` and `new`" };
const PULL_REQUESTS: RowKind = RowKind {
    matches: Row::is_pull_request,
    needed_fields: "`diff` and `comments`, or `old_hunk`, `old`, `comment` and `new`",
};

/// The rows that an evaluation uses, of which there is at least one, and the notes on its data.
struct Selection {
    rows: Vec<Row>,
    notes: Vec<String>,
}

/// Reads the rows in the language that `--lang` asks for.
async fn read_rows(options: &EvalOptions) -> Result<Dataset<Row>, Failure> {
    let mut dataset = read_dataset(&options.file, precedent_eval::parse_rows).await?;
    dataset.rows.retain(|row| options.allows_language(row.lang.as_deref()));
    Ok(dataset)
}

/// Keeps the rows of this kind, up to `--limit`, and notes how many were of another.
fn select(mut rows: Vec<Row>, kind: &RowKind, options: &EvalOptions) -> Result<Selection, Failure> {
    let fields = kind.needed_fields;
    let total = rows.len();
    rows.retain(kind.matches);
    if rows.is_empty() {
        let file = input::display_name(&options.file);
        let language = options.lang.as_ref().map(|lang| format!(" whose `lang` is {lang} and")).unwrap_or_default();
        return Err(Failure::usage(format!("{file} has no row{language} with {fields}")));
    }
    let mut notes = Vec::new();
    if rows.len() < total {
        notes.push(format!("Left out {} without {fields}.", count(total - rows.len(), "row")));
    }
    apply_limit(&mut rows, options.limit);
    Ok(Selection { rows, notes })
}

/// An evaluation of rows that is under way.
struct Evaluation<'a> {
    /// The name of the `eval` subcommand.
    subcommand: &'static str,
    options: &'a EvalOptions,
    checkouts: Option<&'a Path>,
    judge: Option<&'a Judge>,
    rows: Vec<Row>,
    notes: Vec<String>,
    artefact: Artefact<ScoredRow>,
    /// The names of the configurations to report, in their order. The artefact may hold others from earlier runs.
    compared: Vec<String>,
}

impl<'a> Evaluation<'a> {
    fn open(
        subcommand: &'static str,
        data: &[u8],
        Selection { rows, notes }: Selection,
        checkouts: Option<&'a Path>,
        judge: Option<&'a Judge>,
        options: &'a EvalOptions,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let artefact = open_artefact(subcommand, data, format!("{checkouts:?}"), options, settings)?;
        Ok(Self { subcommand, options, checkouts, judge, rows, notes, artefact, compared: Vec::new() })
    }

    /// Scores the answers that the rows have under `name`. A row without one counts as a miss.
    fn score_stored_answers(&mut self, name: &str) -> Result<(), Failure> {
        if name == REFINER_NAME || self.rows.iter().all(|row| row.stored_answer(name).is_none()) {
            let hints: String =
                self.rows[0].stored_answer_names().map(|known| format!("; the first has `{known}`")).collect();
            return Err(Failure::usage(format!(
                "no row has an answer under `{name}`, as a string or as an object with `code`{hints}"
            )));
        }
        let mut cases = ConfigurationRun::default();
        for row in &self.rows {
            let attempt = row.stored_answer(name).map(|answer| Attempt::from_stored_answer(row, answer));
            cases.rows.insert(row.number, ScoredRow::new(row, Vec::from_iter(attempt), None));
        }
        self.artefact.configurations.insert(name.to_owned(), cases);
        self.compared.push(name.to_owned());
        Ok(())
    }

    /// Does each task for the rows that have no sound result for it yet.
    async fn run(&mut self, tasks: &[Task], settings: &Settings) -> Result<(), Failure> {
        let options = RowOptions {
            repo: self.options.repo.as_ref(),
            no_cache: self.options.no_cache,
            checkouts: self.checkouts,
            judge: self.judge,
            concurrency: self.options.concurrency.get().into(),
        };
        let runner = RowRunner::new(settings, options)?;
        for &task in tasks {
            let pending = task.pending_rows(&self.rows, self.judge.is_some(), &mut self.artefact);
            let name = task.name();
            let to_do = count(pending.len(), "row");
            let done = self.rows.len() - pending.len();
            output::print_message(&format!("Evaluating {name}: {to_do} to do, {done} done before"));
            runner.run(task, &pending, &mut self.artefact).await?;
            self.compared.push(name);
        }
        self.notes.extend(runner.into_notes());
        Ok(())
    }

    fn report(self) -> Result<Exit, Failure> {
        let file = input::display_name(&self.options.file);
        let row_numbers: Vec<usize> = self.rows.iter().map(|row| row.number).collect();
        let configurations: Vec<(&str, &ConfigurationRun)> =
            self.compared.iter().map(|name| (name.as_str(), &self.artefact.configurations[name])).collect();
        let mut report = Report::new(self.subcommand, &file, &row_numbers, &configurations);
        report.notes = self.notes;
        close_artefact(self.artefact, &report)?;
        print_report(&report, &report.page(), report.complete, &self.options.report)
    }
}
