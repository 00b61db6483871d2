//! Both ends of the `Diagnose` call, by which `precedent doctor` runs a role's checks.

use std::time::Duration;

use precedent_proto::v1::diagnostics_service_client::DiagnosticsServiceClient;
use precedent_proto::v1::diagnostics_service_server::DiagnosticsService;
use precedent_proto::v1::{DiagnoseRequest, DiagnoseResponse};
use precedent_settings::{Check, Secret};
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use super::bearer;

/// The handler of `Diagnose`.
pub(super) struct Diagnostics<F> {
    pub(super) run_checks: F,
}

#[tonic::async_trait]
impl<F, Checks> DiagnosticsService for Diagnostics<F>
where
    F: Fn() -> Checks + Send + Sync + 'static,
    Checks: Future<Output = Vec<Check>> + Send,
{
    async fn diagnose(&self, _: Request<DiagnoseRequest>) -> Result<Response<DiagnoseResponse>, Status> {
        let checks = (self.run_checks)().await;
        Ok(Response::new(DiagnoseResponse { checks: checks.into_iter().map(Into::into).collect() }))
    }
}

/// Runs the checks of the service at the other end of `channel`.
pub async fn diagnose(channel: Channel, token: Option<&Secret>, timeout: Duration) -> Result<Vec<Check>, Status> {
    let mut client = DiagnosticsServiceClient::new(channel);
    let request = bearer::attach(Request::new(DiagnoseRequest {}), token);
    let Ok(response) = tokio::time::timeout(timeout, client.diagnose(request)).await else {
        return Err(Status::from_error(format!("nothing came within {} s", timeout.as_secs()).into()));
    };
    Ok(response?.into_inner().checks.into_iter().map(Check::from).collect())
}
