//! `ReportService`, which sums up the stored reviews of the repositories that a token covers.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use precedent_domain::{Error, RepoPattern, check_range};
use precedent_proto::v1::report_service_server::ReportService;
use precedent_proto::v1::{GetReportRequest, GetReportResponse};
use tonic::{Request, Response, Status};

use super::stack::{Call, Limits, Stack};
use crate::access::Permission;
use crate::tally::Tally;

const MAX_PATTERNS: usize = 1000;

pub(crate) struct ReportApi(pub(crate) Arc<Stack>);

#[tonic::async_trait]
impl ReportService for ReportApi {
    async fn get_report(&self, request: Request<GetReportRequest>) -> Result<Response<GetReportResponse>, Status> {
        self.0.serve(request, Permission::Report, Limits::Turn, get_report).await
    }
}

async fn get_report(call: Call, request: GetReportRequest) -> Result<GetReportResponse, Error> {
    if request.seconds == 0 {
        return Err(Error::invalid_input("seconds is missing"));
    }
    check_range("the number of repos", request.repos.len(), 0..=MAX_PATTERNS)?;
    let patterns: Option<Vec<_>> = request.repos.iter().map(|text| RepoPattern::parse(text)).collect();
    let patterns = patterns.ok_or_else(|| Error::invalid_input("give a repository as host/path or host/path/*"))?;
    for pattern in &patterns {
        if let RepoPattern::Exact(repo) = pattern {
            call.caller.check_scope(repo)?;
        }
    }
    let is_named = |repo: &str| patterns.is_empty() || patterns.iter().any(|pattern| pattern.covers(repo));

    let period = Duration::from_secs(request.seconds).min(call.components.settings.gateway.keep_results.0);
    let since = SystemTime::now() - period;
    let store = &call.components.store;
    let counting = async {
        let mut tally = Tally::new(store.feedback_since(since).await?);
        store
            .visit_reviews(since, |repo| is_named(repo) && call.caller.covers(repo), |review| tally.add(&review))
            .await?;
        Ok(tally.finish(period.as_secs()))
    };
    call.deadline().run(counting).await?
}
