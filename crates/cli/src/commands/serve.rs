//! `precedent serve`, which runs one service, or all five, until a signal stops it.

use precedent_platform::grpc::{ServeError, Shutdown};
use precedent_settings::Settings;

use crate::args::Role;
use crate::exit::{Exit, Failure};
use crate::services;

pub(crate) async fn run(role: Role, settings: &Settings) -> Result<Exit, Failure> {
    let shutdown = Shutdown::on_signals().map_err(Failure::failed)?;
    let (service, listen) = services::build_for_network(role, settings, &shutdown)?;
    let outcome = tokio::select! {
        outcome = service.listen(listen, shutdown) => outcome,
        // Only a new process can use the GPU again. Until then, this one would pass its probes and fail every call.
        error = precedent_models::device_failure() => return Err(Failure::failed(error)),
    };
    match outcome {
        Ok(()) => Ok(Exit::Complete),
        Err(error @ (ServeError::Bind { .. } | ServeError::Tls(_))) => Err(Failure::usage(error)),
        Err(error) => Err(Failure::failed(error)),
    }
}
