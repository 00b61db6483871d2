//! `precedent report`, which sums up what the stored reviews have found and cost.

use precedent_eval::activity::{ActivityReport, Figures, ListedFinding};
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::report_service_client::ReportServiceClient;
use precedent_proto::v1::{GetReportRequest, GetReportResponse, ReportRow, ReportedFinding};
use precedent_settings::Settings;
use precedent_wire::decode;
use tonic::Code;

use crate::client::GatewayClient;
use crate::exit::{Exit, Failure};
use crate::{args, files, output};

pub(crate) async fn run(args: args::Report, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = GatewayClient::new(settings)?;
    let seconds = args.since.0.as_secs().max(1);
    let request = GetReportRequest { seconds, repos: args.repo.clone() };
    let response = gateway.within_deadline(fetch(&gateway, request)).await?;

    let mut notes = Vec::new();
    if !args.repo.is_empty() && response.by_repo.is_empty() {
        notes.push("No review matches --repo, which takes host/path, or host/path/* for all below a path.".to_owned());
    }
    if response.seconds < seconds {
        notes.push(
            "The period is shorter than was asked for, because results expire after `gateway.keep_results`.".to_owned(),
        );
    }
    if settings.server.is_none() {
        notes.push("These are the reviews of this machine. Give --server for a deployed Precedent's.".to_owned());
    }
    let report = decode_report(response, notes);
    output::print_result(args.common.output.format, &report.text(), &report)?;
    if let Some(path) = &args.html {
        files::write(path, report.html().as_bytes())?;
    }
    Ok(Exit::Complete)
}

async fn fetch(gateway: &GatewayClient, request: GetReportRequest) -> Result<GetReportResponse, Failure> {
    let mut client = ReportServiceClient::new(gateway.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    match client.get_report(gateway.request(request)).await {
        Ok(response) => Ok(response.into_inner()),
        Err(status) if status.code() == Code::Unimplemented => Err(gateway.too_old("make a report", &status)),
        Err(status) => Err(gateway.to_failure(&status)),
    }
}

fn decode_report(response: GetReportResponse, notes: Vec<String>) -> ActivityReport {
    let rows = |rows: Vec<ReportRow>| rows.into_iter().map(decode_row).collect();
    ActivityReport {
        seconds: response.seconds,
        total: decode_row(response.total.unwrap_or_default()),
        by_repo: rows(response.by_repo),
        by_effort: rows(response.by_effort),
        by_category: rows(response.by_category),
        by_severity: rows(response.by_severity),
        shadow_findings: response.shadow_findings.into_iter().map(decode_finding).collect(),
        example: response.example.map(decode_finding),
        notes,
    }
}

fn decode_row(row: ReportRow) -> Figures {
    let share = |findings: u32| (row.seen > 0).then(|| f64::from(findings) / f64::from(row.seen));
    Figures {
        acted_on_share: share(row.acted_on),
        dismissed_share: share(row.dismissed),
        name: row.name,
        reviews: row.reviews,
        incomplete_reviews: row.incomplete_reviews,
        shadow_reviews: row.shadow_reviews,
        findings: row.findings,
        shadow_findings: row.shadow_findings,
        seen: row.seen,
        acted_on: row.acted_on,
        dismissed: row.dismissed,
        input_tokens: row.input_tokens,
        output_tokens: row.output_tokens,
        median_ms: row.median_ms,
        p95_ms: row.p95_ms,
    }
}

fn decode_finding(
    ReportedFinding { repo, pull_request, review_id, finding, feedback }: ReportedFinding,
) -> ListedFinding {
    ListedFinding { repo, pull_request, review_id, feedback, finding: decode::finding(finding.unwrap_or_default()) }
}
