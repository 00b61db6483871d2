//! Wires the roles to their models and to each other.

use precedent_gateway::{Access, Peers};
use precedent_models::Models;
use precedent_platform::grpc::{Replicas, Service, Shutdown};
use precedent_platform::settings::Settings;

use crate::args::Role;
use crate::exit::Failure;

/// The service that plays `role`. For all five, that is a gateway with the others behind it in this process.
pub(crate) fn service(
    role: Role,
    settings: &Settings,
    access: Access,
    shutdown: &Shutdown,
) -> Result<Service, Failure> {
    build(role, settings, access, shutdown).map_err(Failure::usage)
}

fn build(
    role: Role,
    settings: &Settings,
    access: Access,
    shutdown: &Shutdown,
) -> Result<Service, Box<dyn std::error::Error>> {
    let gateway = |peers| precedent_gateway::service(settings, peers, access, shutdown.halt.clone());
    Ok(match role {
        Role::Gateway => gateway(Peers::at(settings))?,
        Role::Embedding => precedent_embedding::service(Models::new(settings)?.embedder()?),
        Role::Search => precedent_search::service(settings)?,
        Role::Generation => precedent_generation::service(Models::new(settings)?.generator()?),
        Role::Refinement => precedent_refinement::service(Models::new(settings)?.refiner()?),
        Role::All => {
            let mut models = Models::new(settings)?;
            let behind = [
                precedent_embedding::service(models.embedder()?),
                precedent_search::service(settings)?,
                precedent_generation::service(models.generator()?),
                precedent_refinement::service(models.refiner()?),
            ];
            let [embedding, search, generation, refinement] =
                behind.each_ref().map(|it| Replicas::in_process(it.in_memory()));
            behind
                .into_iter()
                .fold(gateway(Peers { embedding, search, generation, refinement, token: None })?, Service::after)
        }
    })
}
