//! `precedent history`, which manages the past reviews that are recalled as precedents.

mod export;
mod failures;
mod forget;
mod import;
mod reindex;
mod search;
mod stats;
mod sync;

use precedent_settings::Settings;
pub(crate) use search::search;

use crate::args::History;
use crate::client::GatewayClient;
use crate::exit::{Exit, Failure};

pub(crate) async fn run(command: History, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = GatewayClient::new(settings)?;
    gateway.within_deadline(dispatch(command, &gateway, settings)).await?;
    Ok(Exit::Complete)
}

async fn dispatch(command: History, gateway: &GatewayClient, settings: &Settings) -> Result<(), Failure> {
    match command {
        History::Import(args) => import::run(args, gateway).await,
        History::Sync(args) => sync::run(args, gateway, settings).await,
        History::Search(args) => search::run(args, gateway).await,
        History::Stats(args) => stats::run(args, gateway).await,
        History::Export(args) => export::run(args, gateway).await,
        History::Forget(args) => forget::run(args, gateway).await,
        History::Reindex(args) => reindex::run(args, gateway).await,
    }
}
