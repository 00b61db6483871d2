//! The `Diagnose` call, which every role answers.

use std::time::Duration;

use precedent_proto::v1::diagnostics_service_client::DiagnosticsServiceClient;
use precedent_proto::v1::diagnostics_service_server::DiagnosticsService;
use precedent_proto::v1::{DiagnoseRequest, DiagnoseResponse};
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use super::bearer;
use crate::Check;
use crate::settings::Secret;

/// How long a check waits for one thing. Whoever asks through a service must allow more, to hear what hung.
pub const CHECK_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) struct Diagnostics<F>(pub(super) F);

#[tonic::async_trait]
impl<F, Checks> DiagnosticsService for Diagnostics<F>
where
    F: Fn() -> Checks + Send + Sync + 'static,
    Checks: Future<Output = Vec<Check>> + Send,
{
    async fn diagnose(&self, _: Request<DiagnoseRequest>) -> Result<Response<DiagnoseResponse>, Status> {
        Ok(Response::new(DiagnoseResponse { checks: self.0().await.into_iter().map(Into::into).collect() }))
    }
}

/// The checks of the service behind `channel`.
pub async fn diagnose(channel: Channel, token: Option<&Secret>, timeout: Duration) -> Result<Vec<Check>, Status> {
    let mut client = DiagnosticsServiceClient::new(channel);
    let call = client.diagnose(bearer::attach(Request::new(DiagnoseRequest {}), token));
    let late = |_| Status::from_error(format!("nothing came within {} s", timeout.as_secs()).into());
    Ok(tokio::time::timeout(timeout, call)
        .await
        .map_err(late)??
        .into_inner()
        .checks
        .into_iter()
        .map(Into::into)
        .collect())
}
