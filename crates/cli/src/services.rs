//! Builds the service for each role: wires it to its models and its peers, and puts its authentication in front.

use std::error::Error;

use precedent_gateway::{Access, Peers};
use precedent_models::{ModelRole, Models};
use precedent_platform::grpc::{ListenOptions, Replicas, Service, Shutdown};
use precedent_settings::{Settings, Tls};

use crate::args::Role;
use crate::exit::Failure;

/// Builds the role's service behind its kind of authentication, and says where it is to listen.
pub(crate) fn build_for_network(
    role: Role,
    settings: &Settings,
    shutdown: &Shutdown,
) -> Result<(Service, ListenOptions), Failure> {
    settings.tls.check().map_err(Failure::usage)?;
    let listen = listen_options(role, settings);
    refuse_open_address(role, settings, &listen)?;

    let access = match &settings.auth.tokens_file {
        Some(path) if role.is_gateway() => Access::from_file(path).map_err(Failure::usage)?,
        _ => Access::open(),
    };
    let service = build(role, settings, access, shutdown).map_err(Failure::usage)?;
    let service = match &settings.auth.service_token {
        Some(token) if !role.is_gateway() => service.require_token(token),
        _ => service,
    };
    Ok((service, listen))
}

/// Builds the role's service without authentication, for calls from within this process.
pub(crate) fn build_unauthenticated(role: Role, settings: &Settings) -> Result<Service, Failure> {
    build(role, settings, Access::open(), &Shutdown::default()).map_err(Failure::usage)
}

/// Keeps a service without authentication on loopback, unless `auth.allow_anonymous` is set.
fn refuse_open_address(role: Role, settings: &Settings, listen: &ListenOptions) -> Result<(), Failure> {
    let auth = &settings.auth;
    let (setting, is_authenticated) = if role.is_gateway() {
        ("auth.tokens_file", auth.tokens_file.is_some())
    } else {
        ("auth.service_token", auth.service_token.is_some() || listen.tls.mutual)
    };
    if is_authenticated || listen.address.ip().is_loopback() || auth.allow_anonymous {
        return Ok(());
    }
    Err(Failure::usage(format!(
        "anyone who can reach {} could use this service; set `{setting}`, or accept that with `auth.allow_anonymous`",
        listen.address
    )))
}

fn listen_options(role: Role, settings: &Settings) -> ListenOptions {
    let address = match role {
        Role::Gateway | Role::All => settings.gateway.listen,
        Role::Embedding => settings.embedding.listen,
        Role::Search => settings.search.listen,
        Role::Generation => settings.generation.listen,
        Role::Refinement => settings.refinement.decoder.listen,
    };
    // The gateway's callers have tokens, and no certificates.
    let tls = Tls { mutual: settings.tls.mutual && !role.is_gateway(), ..settings.tls.clone() };
    ListenOptions { address, tls, metrics: settings.metrics.listen, drain_timeout: settings.serve.drain_timeout.0 }
}

/// Builds the role's service. For [`Role::All`], that is a gateway with the other four behind it in this process.
fn build(role: Role, settings: &Settings, access: Access, shutdown: &Shutdown) -> Result<Service, Box<dyn Error>> {
    let gateway_with = |peers| precedent_gateway::service(settings, peers, access, shutdown.halt.clone());
    let models_for = |role| Models::for_roles(settings, &[role]);
    Ok(match role {
        Role::Gateway => gateway_with(Peers::from_settings(settings))?,
        Role::Embedding => precedent_embedding::service(models_for(ModelRole::Embedding)?.embedder()?),
        Role::Search => precedent_search::service(settings)?,
        Role::Generation => precedent_generation::service(models_for(ModelRole::Generation)?.generator()?),
        Role::Refinement => precedent_refinement::service(models_for(ModelRole::Refinement)?.refiner()?),
        Role::All => {
            let mut models = Models::for_roles(settings, &ModelRole::ALL)?;
            let services = [
                precedent_embedding::service(models.embedder()?),
                precedent_search::service(settings)?,
                precedent_generation::service(models.generator()?),
                precedent_refinement::service(models.refiner()?),
            ];
            let [embedding, search, generation, refinement] =
                services.each_ref().map(|service| Replicas::in_process(service.serve_in_memory()));
            let gateway = gateway_with(Peers { embedding, search, generation, refinement, token: None })?;
            services.into_iter().fold(gateway, Service::ready_after)
        }
    })
}
