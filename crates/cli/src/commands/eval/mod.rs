//! `precedent eval`, which measures the models and the method. The runners are in [`crate::evaluation`].

mod escaped;
mod history;
mod locate;
mod repair;
mod rows;
mod shared;

use precedent_settings::Settings;

use crate::args::Eval;
use crate::exit::{Exit, Failure};

pub(crate) async fn run(command: Eval, settings: &Settings) -> Result<Exit, Failure> {
    match &command {
        Eval::Escaped(args) => escaped::run(args, settings).await,
        Eval::Refine(args) => rows::refine(args, settings).await,
        Eval::Review(args) => rows::review(args, settings).await,
        Eval::History(args) => history::run(args, settings).await,
        Eval::Locate(args) => locate::run(args, settings).await,
        Eval::Repair(args) => repair::run(args, settings).await,
    }
}
