//! The `precedent` program: every service, and the commands that call them.
//!
//! [`args`] parses the command line, and [`commands`] has one module for each command. A command calls the gateway
//! through [`client`], and prints through [`output`]. The work that several commands share lives in [`checkout`],
//! [`history`], [`repair`], [`proving`] and [`evaluation`]. [`mcp`] offers some of the commands to coding agents.

mod args;
mod checkout;
mod client;
mod commands;
mod evaluation;
mod exit;
mod files;
mod history;
mod input;
mod mcp;
mod output;
mod proving;
mod repair;
mod review_call;
#[cfg(feature = "server")]
mod services;

use std::process::ExitCode;

use args::{Args, Command};
use clap::Parser;
use exit::{Exit, Failure};
use precedent_platform::telemetry::{Audience, Telemetry};
use precedent_platform::terminal;
use precedent_settings::{LogFormat, Settings, Sources};
use tokio::signal::unix::{SignalKind, signal};

fn main() -> ExitCode {
    let outcome = run_to_completion(Args::parse());
    terminal::hide_bars();
    let exit = outcome.unwrap_or_else(|Failure { exit, message }| {
        output::print_message(&format!("error: {}", precedent_text::printable(&message)));
        exit
    });
    ExitCode::from(exit as u8)
}

fn run_to_completion(args: Args) -> Result<Exit, Failure> {
    let runtime = tokio::runtime::Runtime::new().map_err(Failure::failed)?;
    let outcome = runtime.block_on(run(args));
    // A model's thread may be in the middle of a step, whose result nobody needs.
    runtime.shutdown_background();
    outcome
}

async fn run(args: Args) -> Result<Exit, Failure> {
    let sources = Sources { flags: args.command.setting_overrides(), ..Sources::from_process(args.config) };
    let settings = match (sources.load(), &args.command) {
        (Err(error), Command::Doctor(doctor)) => return commands::doctor::report_bad_settings(doctor, error),
        (settings, _) => settings.map_err(Failure::usage)?,
    };
    let audience = args.command.audience();
    let logs_json = settings.log.format == LogFormat::Json && audience != Audience::User;
    let telemetry = Telemetry::start(audience, &settings).map_err(Failure::usage)?;
    let outcome = match dispatch(args.command, &sources, &settings).await {
        // A log store could not parse a last line that is not JSON.
        Err(Failure { exit, message }) if logs_json => {
            tracing::error!("{message}");
            Ok(exit)
        }
        outcome => outcome,
    };
    telemetry.finish().await;
    outcome
}

async fn dispatch(command: Command, sources: &Sources, settings: &Settings) -> Result<Exit, Failure> {
    match command {
        Command::Doctor(doctor) => until_interrupted(commands::doctor::run(doctor, sources, settings)).await,
        Command::Completions { shell } => commands::help::completions(shell),
        Command::Man { folder } => commands::help::man(&folder),
        Command::Review(review) => until_interrupted(commands::review::run(review, settings)).await,
        Command::Ask(ask) => until_interrupted(commands::ask::run(ask, settings)).await,
        Command::Refine(refine) => until_interrupted(commands::refine::run(refine, settings)).await,
        Command::Fix(fix) => until_interrupted(commands::fix::run(fix, settings)).await,
        Command::Eval(eval) => until_interrupted(commands::eval::run(eval, settings)).await,
        Command::History(history) => until_interrupted(commands::history::run(history, settings)).await,
        Command::Feedback(feedback) => until_interrupted(commands::feedback::run(feedback, settings)).await,
        Command::Report(report) => until_interrupted(commands::report::run(report, settings)).await,
        Command::Init { folder } => commands::init::run(folder).await,
        Command::Check(check) => until_interrupted(commands::check::run(check)).await,
        Command::Mcp(mcp) => until_interrupted(mcp::serve(mcp, settings)).await,
        Command::Jobs(jobs) => until_interrupted(commands::jobs::run(jobs, settings)).await,
        #[cfg(feature = "server")]
        Command::Models(models) => until_interrupted(commands::models::run(models, settings)).await,
        // A service handles signals itself, so that it can drain its open calls.
        #[cfg(feature = "server")]
        Command::Serve(serve) => commands::serve::run(serve.role, settings).await,
    }
}

/// Runs `work` until it ends, or until Ctrl-C or SIGTERM arrives.
///
/// A signal drops the work. That cancels its calls, here or on the server, and ends any test that it runs.
async fn until_interrupted(work: impl Future<Output = Result<Exit, Failure>>) -> Result<Exit, Failure> {
    let mut terminate = signal(SignalKind::terminate()).map_err(Failure::failed)?;
    tokio::select! {
        biased;
        _ = terminate.recv() => Ok(Exit::Terminated),
        Ok(()) = tokio::signal::ctrl_c() => Ok(Exit::Interrupted),
        outcome = work => outcome,
    }
}
