//! `precedent eval escaped`, the backtest on the bugs that a team merged and fixed later.

use std::path::{Path, PathBuf};

use chrono::{NaiveDate, NaiveTime};
use precedent_eval::escaped::{EscapedReport, EscapedRow, case_number, parse_escaped_rows};
use precedent_git::Repository;
use precedent_settings::Settings;
use precedent_text::{count, inline};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::shared::{close_artefact, read_dataset};
use crate::args::{Contender, EvalEscaped};
use crate::client::GatewayClient;
use crate::evaluation::artefact::{Artefact, Setup};
use crate::evaluation::escaped::{Confirmer, MiningOptions, Replayer, Source, SourcedRow, mine, resolve_rows};
use crate::evaluation::judge::Judge;
use crate::exit::{Exit, Failure};
use crate::{checkout, files, input, output, review_call};

/// The number of bugs that are mined for a model, unless `--limit` says otherwise.
const DEFAULT_BUGS: usize = 20;
const NO_BUGS: &str = "a fix must name its culprit, or say in English that it fixes something; see docs/backtest.md";

/// One run of the command.
struct Backtest<'a> {
    args: &'a EvalEscaped,
    settings: &'a Settings,
    /// The name of the file of rows, or of the repository that is mined.
    source_name: String,
}

pub(super) async fn run(args: &EvalEscaped, settings: &Settings) -> Result<Exit, Failure> {
    if settings.server.is_some()
        && let Some(model) = args.contenders.iter().find_map(|contender| contender.model.as_ref())
    {
        return Err(Failure::usage(format!(
            "{model:?} is no effort, and a gateway has its own model; compare models without --server"
        )));
    }
    let source_name = match &args.file {
        Some(file) => input::display_name(file),
        None => checkout::repo_name(&open_checkout().await?).await?.to_string(),
    };
    let backtest = Backtest { args, settings, source_name };
    // The judge is set up first, so that a mistake in its settings shows before the long work.
    let judge = (!args.mine_only || args.confirm).then(|| Judge::or_generator(settings)).transpose()?;
    let mut notes = Vec::new();
    let rows = backtest.find_rows(judge.as_ref(), &mut notes).await?;
    let saved_rows: Vec<_> = rows.iter().map(|sourced| &sourced.row).collect();

    match judge.filter(|_| !args.mine_only) {
        None => backtest.print_rows(&saved_rows, &notes),
        Some(_) if rows.is_empty() => {
            output::print_notes(&notes);
            let cause = if notes.is_empty() { NO_BUGS } else { "see the notes above, and docs/backtest.md" };
            Err(Failure::usage(format!("{} gives no escaped bug: {cause}", backtest.source_name)))
        }
        Some(judge) => {
            backtest.save_rows(&saved_rows)?;
            backtest.replay(rows, &judge, notes).await
        }
    }
}

async fn open_checkout() -> Result<Repository, Failure> {
    let opened = Repository::open(Path::new(".")).await;
    opened.map_err(|error| Failure::usage(format!("{error}; run this in a checkout, or give a file of rows")))
}

impl Backtest<'_> {
    /// Reads the file's rows or mines the history. A `judge` confirms what has not been confirmed.
    async fn find_rows(&self, judge: Option<&Judge>, notes: &mut Vec<String>) -> Result<Vec<SourcedRow>, Failure> {
        let args = self.args;
        let mut confirmer = match judge {
            Some(judge) => {
                Some(Confirmer::new(judge, self.open_artefact("confirmations", None)?, args.concurrency.get().into()))
            }
            None => None,
        };
        let default_bugs = if judge.is_some() && args.file.is_none() { DEFAULT_BUGS } else { usize::MAX };
        let bugs = args.limit.map_or(default_bugs, Into::into);
        let rows = if let Some(file) = &args.file {
            let rows = (1..).zip(read_dataset(file, parse_escaped_rows).await?.rows);
            let rows = rows.filter(|(_, row)| args.since.is_none_or(|since| is_recent(row, since))).collect();
            resolve_rows(rows, args.checkouts.as_deref(), bugs, confirmer.as_mut(), notes).await?
        } else {
            let options = MiningOptions {
                commits: args.commits.get(),
                since: args.since.map_or(i64::MIN, |day| day.and_time(NaiveTime::MIN).and_utc().timestamp()),
                bugs,
                max_lines: args.max_lines.get(),
            };
            mine(&Source::open(open_checkout().await?, notes).await?, &options, confirmer.as_mut(), notes).await?
        };
        if let Some(confirmer) = confirmer.filter(|_| rows.is_empty()) {
            confirmer.check_answered()?;
        }
        Ok(rows)
    }

    /// Saves the rows as JSON Lines. A default file is named after its first content, and so no edit of it is ever lost.
    fn save_rows(&self, rows: &[&EscapedRow]) -> Result<(), Failure> {
        let content: String = rows.iter().map(|row| format!("{}\n", json!(row))).collect();
        let path = match &self.args.output {
            Some(path) => path.clone(),
            None if self.args.file.is_some() || rows.is_empty() => return Ok(()),
            None => self.default_path("rows", &content, "jsonl")?,
        };
        if self.args.output.is_some() || !path.exists() {
            files::write(&path, content.as_bytes())?;
        }
        output::print_escaped_message(&format!("The rows are in {}", path.display()));
        Ok(())
    }

    fn print_rows(&self, rows: &[&EscapedRow], notes: &[String]) -> Result<Exit, Failure> {
        let (controls, bugs): (Vec<&EscapedRow>, Vec<_>) = rows.iter().partition(|row| row.is_control());
        let mut lines: Vec<_> = bugs.iter().map(|row| row.to_line()).collect();
        lines.push(format!("Found {} and {}.", count(bugs.len(), "escaped bug"), count(controls.len(), "control")));
        if bugs.is_empty() {
            lines.push(format!("note: To be found, {NO_BUGS}."));
        } else if bugs.iter().any(|row| row.rests_on_blame_alone()) {
            lines.push("note: Blame is often wrong. A full run, or --confirm, has a model check it.".to_owned());
        }
        lines.extend(notes.iter().map(|note| format!("note: {}", inline(note))));
        output::print_result(
            self.args.common.output.format,
            &(lines.join("\n") + "\n"),
            json!({"rows": rows, "notes": notes}),
        )?;
        self.save_rows(rows)?;
        Ok(Exit::Complete)
    }

    /// Reviews the rows in each way that is compared, and reports.
    async fn replay(&self, rows: Vec<SourcedRow>, judge: &Judge, notes: Vec<String>) -> Result<Exit, Failure> {
        let Self { args, settings, .. } = *self;
        let mut shown_rows = Vec::new();
        for sourced in rows {
            let shown = sourced.show().await?;
            shown_rows.push((sourced, shown));
        }
        let by_settings = [Contender { name: settings.review.effort.to_string(), ..Contender::default() }];
        let contenders = if args.contenders.is_empty() { &by_settings[..] } else { &args.contenders };
        let mut artefact = self.open_artefact("escaped", args.artefact.clone())?;
        for contender in contenders {
            let gateway = GatewayClient::new(&settings_for(contender, settings))?;
            let replayer = Replayer {
                name: &contender.name,
                gateway,
                effort: review_call::effort(contender.effort, settings),
                judge,
            };
            replayer.run(&shown_rows, &mut artefact, args.concurrency.get().into()).await?;
        }

        let runs: Vec<_> = contenders
            .iter()
            .map(|contender| (contender.name.as_str(), &artefact.configurations[&contender.name]))
            .collect();
        let rows = shown_rows.into_iter().map(|(_, shown)| shown).collect();
        let mut report =
            EscapedReport::new(self.source_name.clone(), args.file.is_none(), judge.name.clone(), rows, &runs);
        report.notes.extend(judge.caveat(runs.iter().flat_map(|(_, run)| run.models.get("generation"))));
        report.notes.extend(notes);
        close_artefact(artefact, &report)?;

        output::print_result(args.common.output.format, &report.text(), &report)?;
        let html_path = args.html.clone().map_or_else(|| self.default_path("report", &self.source_name, "html"), Ok)?;
        files::write(&html_path, report.html().as_bytes())?;
        output::print_escaped_message(&format!("The report is in {}", html_path.display()));
        Ok(if report.complete { Exit::Complete } else { Exit::Incomplete })
    }

    /// Opens an artefact that belongs to the source and not to its rows, so that it still serves after those have changed.
    fn open_artefact<C: Serialize + DeserializeOwned>(
        &self,
        task: &str,
        path: Option<PathBuf>,
    ) -> Result<Artefact<C>, Failure> {
        let settings = self.settings;
        let flags = format!(
            "{:?}",
            (&settings.judge, settings.review.effort, settings.review.max_turns, settings.review.merge)
        );
        let setup = Setup { task, data: self.source_name.as_bytes(), repo: None, flags, settings };
        Artefact::open(path.map_or_else(|| setup.default_path(), Ok)?, &setup, self.args.restart)
    }

    /// Returns the path in the data folder of the `kind` of file that is known by `identity`.
    fn default_path(&self, kind: &str, identity: &str, extension: &str) -> Result<PathBuf, Failure> {
        let data_dir = self.settings.data_dir().map_err(Failure::usage)?;
        Ok(data_dir.join(format!("evaluations/escaped-{kind}-{:012x}.{extension}", case_number([identity]))))
    }
}

/// Whether a bug was fixed on that day or later, or a control was made then. A row without such a date counts.
fn is_recent(row: &EscapedRow, since: NaiveDate) -> bool {
    let latest = row.golden.iter().map(|fix| &fix.fix_date).max().unwrap_or(&row.date);
    latest.trim().parse::<NaiveDate>().ok().is_none_or(|day| day >= since)
}

fn settings_for(contender: &Contender, settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    let generation = &mut settings.generation;
    generation.model = contender.model.clone().or(generation.model.take());
    if contender.url.is_some() && contender.url != generation.url {
        generation.url.clone_from(&contender.url);
        // A key goes only to the server that it was set for.
        generation.api_key = None;
    }
    settings
}
