//! `precedent eval locate`, which scores how often a bug's file is found from its description.

use precedent_eval::locating::LocateReport;
use precedent_settings::Settings;
use precedent_text::count;

use super::shared::{apply_limit, print_report, read_dataset};
use crate::args::EvalLocate;
use crate::client::GatewayClient;
use crate::evaluation::locating::{self, LocateResults};
use crate::exit::{Exit, Failure};
use crate::{input, output};

pub(super) async fn run(args: &EvalLocate, settings: &Settings) -> Result<Exit, Failure> {
    let file = input::display_name(&args.file);
    let mut issues = read_dataset(&args.file, precedent_eval::parse_bugs).await?.rows;
    apply_limit(&mut issues, args.limit);
    let gateway = if args.with_model { Some(GatewayClient::new(settings)?) } else { None };

    let LocateResults { methods, cases, failures, issues_by_note } =
        locating::run(&issues, &args.checkouts, gateway.as_ref()).await;
    for (note, issues) in issues_by_note {
        output::print_escaped_message(&format!("For {}: {note}", count(issues, "issue")));
    }
    if cases.is_empty() {
        return Err(match failures.into_iter().next() {
            Some((_, first_failure)) => first_failure,
            None => Failure::usage(format!("{file} has no rows")),
        });
    }
    let notes = failures.into_iter().map(|(id, failure)| format!("{id} was left out: {}", failure.message)).collect();
    let report = LocateReport::new(file, methods, cases, notes);
    print_report(&report, &report.page(), report.complete, &args.report)
}
