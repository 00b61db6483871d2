//! `precedent doctor`, which checks the settings and the services, and says how to fix what is wrong.

use std::fmt::Display;

use anstyle::AnsiColor;
use precedent_settings::{Check, CheckStatus, Settings, Sources};
use precedent_text::{count, inline};
use serde_json::json;

use crate::args::Doctor;
use crate::client::GatewayClient;
use crate::exit::{Exit, Failure};
use crate::output;

pub(crate) async fn run(args: Doctor, sources: &Sources, settings: &Settings) -> Result<Exit, Failure> {
    let service_checks = match check_services(&args, settings).await {
        Ok(checks) => checks,
        Err(failure) => return report_bad_settings(&args, failure.message),
    };
    let file = sources.file.as_ref().map_or_else(|| "no file".to_owned(), |path| path.display().to_string());
    let mut checks = vec![Check::passed("settings", format!("{file}, and the environment"))];
    checks.extend(service_checks);
    print_checks(&args, &checks)?;
    Ok(if count_with_status(&checks, CheckStatus::Failed) > 0 { Exit::Incomplete } else { Exit::Complete })
}

/// Prints an error in the settings as the only check, since nothing else can be checked without them.
pub(crate) fn report_bad_settings(args: &Doctor, error: impl Display) -> Result<Exit, Failure> {
    print_checks(args, &[Check::failed("settings", error)])?;
    Ok(Exit::Usage)
}

/// Checks the role that the arguments name, or else the gateway. It fails only if the settings are at fault.
#[cfg_attr(not(feature = "server"), expect(unused_variables, reason = "a client-only build has no roles"))]
async fn check_services(args: &Doctor, settings: &Settings) -> Result<Vec<Check>, Failure> {
    #[cfg(feature = "server")]
    if let Some(role) = args.role {
        return check_role(role, settings).await;
    }
    check_gateway(settings).await
}

/// Checks what `review` would use: the gateway at `server`, or a private one.
async fn check_gateway(settings: &Settings) -> Result<Vec<Check>, Failure> {
    let gateway = GatewayClient::new(settings)?;
    Ok(match gateway.diagnose().await {
        Ok(mut checks) => {
            checks.insert(0, Check::passed("gateway", format!("{} answers", gateway.description)));
            checks
        }
        Err(failure) => vec![Check::failed("gateway", failure.message)],
    })
}

/// Checks what `serve ROLE` would need on this host.
#[cfg(feature = "server")]
async fn check_role(role: crate::args::Role, settings: &Settings) -> Result<Vec<Check>, Failure> {
    use precedent_platform::grpc::{self, Shutdown};

    use crate::client::DIAGNOSIS_TIMEOUT;
    use crate::services;

    // The first build checks the settings as `serve` would. The second can be called without a token.
    services::build_for_network(role, settings, &Shutdown::default())?;
    let service = services::build_unauthenticated(role, settings)?;
    let checks = match grpc::diagnose(service.serve_in_memory(), None, DIAGNOSIS_TIMEOUT).await {
        Ok(checks) => checks,
        Err(status) => vec![Check::failed("service", grpc::explain(&status, "it"))],
    };
    if role.is_gateway() {
        return Ok(checks);
    }
    Ok(checks.into_iter().map(|check| check.in_role(role.name())).collect())
}

fn print_checks(args: &Doctor, checks: &[Check]) -> Result<(), Failure> {
    let failed = count_with_status(checks, CheckStatus::Failed);
    let warnings = count(count_with_status(checks, CheckStatus::Warning), "warning");
    let mut text: String = checks.iter().map(describe).collect();
    text += &format!("{}: {failed} failed, {warnings}.\n", count(checks.len(), "check"));
    output::print_result(args.output.format, &text, json!({"checks": checks}))
}

fn describe(Check { subject, status, message }: &Check) -> String {
    let (label, colour) = match status {
        CheckStatus::Passed => ("passed", AnsiColor::Green),
        CheckStatus::Warning => ("warning", AnsiColor::Yellow),
        CheckStatus::Failed => ("FAILED", AnsiColor::Red),
    };
    let style = colour.on_default();
    format!("{style}{label:<7}{style:#}  {:<18}  {}\n", inline(subject), inline(message))
}

fn count_with_status(checks: &[Check], status: CheckStatus) -> usize {
    checks.iter().filter(|check| check.status == status).count()
}
