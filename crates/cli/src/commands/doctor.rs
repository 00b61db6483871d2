//! `precedent doctor`.

use std::fmt::Display;

use anstyle::AnsiColor;
use precedent_platform::settings::{Settings, Sources};
use precedent_platform::{Check, CheckStatus};
use precedent_review::report;
use precedent_text::{count, inline};
use serde_json::json;

use crate::args::Doctor;
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::output;

pub(crate) async fn run(args: Doctor, sources: &Sources, settings: &Settings) -> Result<Exit, Failure> {
    #[cfg(feature = "server")]
    if let Some(role) = args.role {
        return report_on(&args, sources, of_role(role, settings).await);
    }
    report_on(&args, sources, of_client(settings).await)
}

pub(crate) fn bad_settings(args: &Doctor, error: impl Display) -> Result<Exit, Failure> {
    write(args, &[Check::failed("settings", error)]).map(|()| Exit::Usage)
}

/// What `review` would use: the gateway at `server`, or a private one. It fails only if the settings are at fault.
async fn of_client(settings: &Settings) -> Result<Vec<Check>, Failure> {
    let gateway = Gateway::new(settings)?;
    Ok(match gateway.diagnose().await {
        Ok(behind) => [vec![Check::passed("gateway", format!("{} answers", gateway.name))], behind].concat(),
        Err(failure) => vec![Check::failed("gateway", failure.message)],
    })
}

#[cfg(feature = "server")]
async fn of_role(role: crate::args::Role, settings: &Settings) -> Result<Vec<Check>, Failure> {
    use precedent_platform::grpc::{self, Shutdown};

    super::serve::prepare(role, settings, &Shutdown::default())?;
    // The same service again, without the guard, for which this command may have no token.
    let service = crate::stack::service(role, settings, precedent_gateway::Access::open(), &Shutdown::default())?;
    let checks = grpc::diagnose(service.in_memory(), None, grpc::CHECK_TIMEOUT * 3).await;
    let checks = checks.unwrap_or_else(|status| vec![Check::failed("service", grpc::explain(&status, "it"))]);
    Ok(checks.into_iter().map(|check| if role.is_gateway() { check } else { check.in_role(role.name()) }).collect())
}

fn report_on(args: &Doctor, sources: &Sources, checks: Result<Vec<Check>, Failure>) -> Result<Exit, Failure> {
    let checks = match checks {
        Ok(checks) => checks,
        Err(failure) => return bad_settings(args, failure.message),
    };
    let file = sources.file.as_ref().map_or_else(|| "no file".to_owned(), |path| path.display().to_string());
    let checks = [vec![Check::passed("settings", format!("{file}, and the environment"))], checks].concat();
    write(args, &checks)?;
    Ok(if tally(&checks, CheckStatus::Failed) > 0 { Exit::Incomplete } else { Exit::Complete })
}

fn tally(checks: &[Check], status: CheckStatus) -> usize {
    checks.iter().filter(|check| check.status == status).count()
}

fn write(args: &Doctor, checks: &[Check]) -> Result<(), Failure> {
    let line = |Check { subject, status, message }: &Check| {
        let (word, colour) = match status {
            CheckStatus::Passed => ("passed", AnsiColor::Green.on_default()),
            CheckStatus::Warning => ("warning", AnsiColor::Yellow.on_default()),
            CheckStatus::Failed => ("FAILED", AnsiColor::Red.on_default()),
        };
        format!("{colour}{word:<7}{colour:#}  {:<18}  {}\n", inline(subject), inline(message))
    };
    let [failed, warnings] = [CheckStatus::Failed, CheckStatus::Warning].map(|status| tally(checks, status));
    let total = format!("{}: {failed} failed, {}.\n", count(checks.len(), "check"), count(warnings, "warning"));
    output::result(
        args.output.format,
        || checks.iter().map(line).chain([total]).collect(),
        || report::versioned(json!({"checks": checks})),
    )
}
