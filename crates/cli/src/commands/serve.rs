//! `precedent serve`.

use precedent_platform::grpc::{ServeError, Shutdown};
use precedent_platform::settings::Settings;

use crate::args::Role;
use crate::exit::{Exit, Failure};
use crate::stack;

pub(crate) async fn run(role: Role, settings: &Settings) -> Result<Exit, Failure> {
    let address = match role {
        Role::Gateway | Role::All => settings.gateway.listen,
        Role::Embedding => settings.embedding.listen,
        Role::Search => settings.search.listen,
        Role::Generation => settings.generation.listen,
        Role::Refinement => settings.refinement.listen,
    };
    if !address.ip().is_loopback() {
        tracing::warn!(%address, "anyone who can reach this address can use the service: it has no authentication");
    }
    let shutdown = Shutdown::on_signals().map_err(Failure::failed)?;
    let service = stack::service(role, settings, &shutdown)?;
    match service.listen(address, shutdown, settings.serve.drain_timeout.0).await {
        Ok(()) => Ok(Exit::Complete),
        Err(error @ ServeError::Bind { .. }) => Err(Failure::usage(error)),
        Err(error) => Err(Failure::failed(error)),
    }
}
