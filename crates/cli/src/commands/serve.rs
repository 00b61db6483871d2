//! `precedent serve`.

use precedent_gateway::Access;
use precedent_platform::grpc::{Listen, ServeError, Service, Shutdown};
use precedent_platform::settings::{Settings, Tls};

use crate::args::Role;
use crate::exit::{Exit, Failure};
use crate::stack;

pub(crate) async fn run(role: Role, settings: &Settings) -> Result<Exit, Failure> {
    let shutdown = Shutdown::on_signals().map_err(Failure::failed)?;
    let (service, on) = prepare(role, settings, &shutdown)?;
    match service.listen(on, shutdown).await {
        Ok(()) => Ok(Exit::Complete),
        Err(error @ (ServeError::Bind { .. } | ServeError::Tls(_))) => Err(Failure::usage(error)),
        Err(error) => Err(Failure::failed(error)),
    }
}

/// The role's service behind its kind of authentication. Without any it may listen only on loopback, unless told otherwise.
pub(super) fn prepare(role: Role, settings: &Settings, shutdown: &Shutdown) -> Result<(Service, Listen), Failure> {
    settings.tls.check().map_err(Failure::usage)?;
    let (on, auth) = (listen(role, settings), &settings.auth);
    let (setting, is_guarded) = match role.is_gateway() {
        true => ("auth.tokens_file", auth.tokens_file.is_some()),
        false => ("auth.service_token", auth.service_token.is_some() || on.tls.mutual),
    };
    if !is_guarded && !on.address.ip().is_loopback() && !auth.allow_anonymous {
        return Err(Failure::usage(format!(
            "anyone who can reach {} could use this service; set `{setting}`, or accept that with `auth.allow_anonymous`",
            on.address
        )));
    }
    let tokens = auth.tokens_file.as_ref().filter(|_| role.is_gateway());
    let access = tokens.map_or_else(|| Ok(Access::open()), |path| Access::from_file(path)).map_err(Failure::usage)?;
    let service = stack::service(role, settings, access, shutdown)?;
    Ok(match auth.service_token.as_ref().filter(|_| !role.is_gateway()) {
        Some(token) => (service.only_for(token), on),
        None => (service, on),
    })
}

fn listen(role: Role, settings: &Settings) -> Listen {
    let address = match role {
        Role::Gateway | Role::All => settings.gateway.listen,
        Role::Embedding => settings.embedding.listen,
        Role::Search => settings.search.listen,
        Role::Generation => settings.generation.listen,
        Role::Refinement => settings.refinement.decoder.listen,
    };
    // The gateway's callers have tokens, and no certificates.
    let tls = Tls { mutual: settings.tls.mutual && !role.is_gateway(), ..settings.tls.clone() };
    Listen { address, tls, metrics: settings.metrics.listen, drain_timeout: settings.serve.drain_timeout.0 }
}
