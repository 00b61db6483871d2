//! `precedent fix`, which repairs a bug from its description.

mod location;
mod printing;
mod problem;

use std::path::Path;

use precedent_git::Repository;
use precedent_platform::terminal;
use precedent_proto::v1::{FixRequest, FixResponse, LineRange};
use precedent_repair::SHORTLIST_FILES;
use precedent_settings::Settings;

use crate::args::Fix;
use crate::client::GatewayClient;
use crate::exit::{Exit, Failure};
use crate::repair::{Environment, Repair, TestRunner, Workspace};
use crate::{checkout, output};

pub(crate) async fn run(args: Fix, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = GatewayClient::new(settings)?;
    gateway.within_deadline(fix(&args, &gateway)).await
}

async fn fix(args: &Fix, gateway: &GatewayClient) -> Result<Exit, Failure> {
    let format = args.common.output.format;
    let mut problem = match &args.problem {
        Some(path) => problem::read(path).await?,
        None => String::new(),
    };
    let checkout = Repository::open(Path::new(".")).await?;
    let workspace = Workspace::open(&checkout).await?;
    let sources = tokio::task::block_in_place(|| workspace.read())?;

    let mut locations: Vec<LineRange> =
        args.at.iter().map(|at| location::parse_at(at, &workspace.root, &sources)).collect::<Result<_, _>>()?;
    if let (Some(review_id), Some(fingerprint)) = (&args.review, &args.finding) {
        let finding = location::fetch_finding(gateway, review_id, fingerprint).await?;
        locations.push(location::locate_finding(&finding, &sources)?);
        problem = format!("{}\n{}\n\n{problem}", finding.message, finding.check);
    }
    let folder = checkout::current_folder(&checkout)?;
    let test_runner = args.test.as_deref().map(|command| TestRunner {
        workspace: &workspace,
        command,
        folder: &folder,
        timeout: args.test_timeout.0,
        environment: args.allow_env.as_deref().map_or(Environment::Inherited, Environment::Allowed),
        kept_bytes: TestRunner::SHOWN_BYTES,
    });
    if let Some(test_runner) = &test_runner {
        problem += &problem::from_failing_test(test_runner).await?;
    }

    let ranking = tokio::task::block_in_place(|| sources.rank(&problem, &locations));
    let shortlist = sources.paths(&ranking[..ranking.len().min(SHORTLIST_FILES)]);
    if args.no_model {
        printing::print_ranking(&FixResponse { ranking: shortlist, ..FixResponse::default() }, format)?;
        return Ok(Exit::Complete);
    }
    let repo = match &args.repo {
        Some(repo) => repo.to_string(),
        None => checkout::repo_name(&checkout).await?.to_string(),
    };
    let mut notes = Vec::new();
    let base_files =
        checkout::default_branch_files(&checkout, shortlist.iter().map(String::as_str), &mut notes).await?;
    output::print_notes(&notes);
    let repair = Repair {
        gateway,
        sources: &sources,
        ranking: &ranking,
        request: FixRequest { problem, places: locations, repo, base_files, ..FixRequest::default() },
        workspace: Some(&workspace),
        test_runner: test_runner.as_ref(),
    };
    if args.locate_only {
        let spinner = terminal::spinner("Ranking the files");
        let ranking = repair.locate().await?;
        drop(spinner);
        printing::print_ranking(&ranking, format)?;
        return Ok(Exit::Complete);
    }
    make_patch(&repair, &workspace, args).await
}

/// Makes the attempts, prints the accepted patch, and writes it if `--apply` asks for that.
async fn make_patch(repair: &Repair<'_>, workspace: &Workspace, args: &Fix) -> Result<Exit, Failure> {
    output::print_message("Asking for a patch");
    let attempts = repair.run(args.recipe, args.attempts, printing::print_attempt).await?;
    let accepted = attempts.last().filter(|attempt| attempt.is_accepted());
    let written =
        accepted.filter(|_| args.apply).map(|attempt| workspace.apply(repair.sources, &attempt.response.edited));
    let is_applied = matches!(written, Some(Ok(())));
    // The patch is shown even if it cannot be written, so that the model's work is not lost.
    printing::print_result(&attempts, accepted, is_applied, args.common.output.format)?;
    written.transpose()?;
    Ok(if accepted.is_some() { Exit::Complete } else { Exit::Negative })
}
