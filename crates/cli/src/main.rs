//! The `precedent` program: every service, and the commands that call them.

mod args;
mod commands;
mod exit;
mod gateway;
mod git;
mod input;
mod output;
#[cfg(feature = "server")]
mod stack;
mod wire;

use std::process::ExitCode;

use args::{Args, Command};
use clap::Parser;
use exit::{Exit, Failure};
use precedent_platform::settings::Sources;
use precedent_platform::terminal;

fn main() -> ExitCode {
    let args = Args::parse();
    let outcome = tokio::runtime::Runtime::new().map_err(Failure::failed).and_then(|runtime| {
        let outcome = runtime.block_on(run(args));
        // A model's thread may be in the middle of a step, and nobody is waiting for it.
        runtime.shutdown_background();
        outcome
    });
    terminal::hide_bars();
    let exit = outcome.unwrap_or_else(|Failure { exit, message }| {
        output::tell(&format!("error: {}", precedent_text::printable(&message)));
        exit
    });
    ExitCode::from(exit as u8)
}

async fn run(args: Args) -> Result<Exit, Failure> {
    let sources = Sources { flags: args.command.settings(), ..Sources::of_process(args.config) };
    let settings = sources.load().map_err(Failure::usage)?;
    terminal::start_logging(args.command.audience(), settings.log.filter.as_deref()).map_err(Failure::usage)?;
    match args.command {
        Command::Review(review) => until_interrupted(commands::review::run(review, &settings)).await,
        Command::History(history) => until_interrupted(commands::history::run(history, &settings)).await,
        #[cfg(feature = "server")]
        Command::Models(models) => until_interrupted(commands::models::run(models, &settings)).await,
        #[cfg(feature = "server")]
        Command::Serve(serve) => commands::serve::run(serve.role, &settings).await,
    }
}

/// Dropping the work cancels its calls, here or on the server.
async fn until_interrupted(work: impl Future<Output = Result<Exit, Failure>>) -> Result<Exit, Failure> {
    tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => Ok(Exit::Interrupted),
        outcome = work => outcome,
    }
}
