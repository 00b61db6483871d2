//! `precedent serve`.

use std::net::SocketAddr;

use precedent_gateway::Access;
use precedent_platform::grpc::{ServeError, Service, Shutdown};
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
    let shutdown = Shutdown::on_signals().map_err(Failure::failed)?;
    let service = guarded(role, address, settings, &shutdown)?;
    match service.listen(address, shutdown, settings.serve.drain_timeout.0).await {
        Ok(()) => Ok(Exit::Complete),
        Err(error @ ServeError::Bind { .. }) => Err(Failure::usage(error)),
        Err(error) => Err(Failure::failed(error)),
    }
}

/// The role's service behind its kind of token. Without one it may listen only on loopback, unless told otherwise.
fn guarded(role: Role, address: SocketAddr, settings: &Settings, shutdown: &Shutdown) -> Result<Service, Failure> {
    let build = |access| stack::service(role, settings, access, shutdown);
    let setting = match (role, &settings.auth.tokens_file, &settings.auth.service_token) {
        (Role::Gateway | Role::All, Some(path), _) => return build(Access::from_file(path).map_err(Failure::usage)?),
        (Role::Gateway | Role::All, None, _) => "auth.tokens_file",
        (_, _, Some(token)) => return Ok(build(Access::open())?.only_for(token)),
        (_, _, None) => "auth.service_token",
    };
    if !address.ip().is_loopback() && !settings.auth.allow_anonymous {
        return Err(Failure::usage(format!(
            "anyone who can reach {address} could use this service; set `{setting}`, or accept that with `auth.allow_anonymous`"
        )));
    }
    build(Access::open())
}
