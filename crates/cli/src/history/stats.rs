//! Asks the gateway how much history it holds, for one repository or for all that the caller may use.

use precedent_domain::Repo;
use precedent_proto::v1::{GetHistoryStatsRequest, GetHistoryStatsResponse, HistoryStats};

use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;

/// Returns each repository's counts from both the database and the search index.
pub(crate) async fn fetch_stats(
    gateway: &GatewayClient,
    repo: Option<&Repo>,
) -> Result<GetHistoryStatsResponse, Failure> {
    gateway.call(Rpc::get_history_stats, request(repo)).await
}

/// Returns each repository's counts from the database alone, which needs no model and no index.
pub(crate) async fn stored_repos(gateway: &GatewayClient, repo: Option<&Repo>) -> Result<Vec<HistoryStats>, Failure> {
    let request = GetHistoryStatsRequest { stored_only: true, ..request(repo) };
    Ok(gateway.call(Rpc::get_history_stats, request).await?.repos)
}

fn request(repo: Option<&Repo>) -> GetHistoryStatsRequest {
    GetHistoryStatsRequest { repo: repo.map(Repo::to_string).unwrap_or_default(), stored_only: false }
}
