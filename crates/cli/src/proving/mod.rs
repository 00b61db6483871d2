//! `review --prove`, which reproduces a review's defects with tests that a model writes.
//!
//! A finding that is not reproduced stands as it is, and a note says why. Nothing here changes a review's status.

mod context;
mod output;
mod prover;

use std::path::Path;

use precedent_analysis::redact;
use precedent_domain::{Category, Finding, Review, Stage, Verification};
use precedent_git::Repository;
use precedent_proto::v1::BaseFile;
use precedent_text::count;
use prover::Prover;

use crate::client::GatewayClient;
use crate::exit::Failure;
use crate::repair::{Environment, TestRunner, Workspace};
use crate::{args, checkout};

/// The end of a run's output that is searched for its failure.
const KEPT_OUTPUT_BYTES: usize = 1 << 20;

/// Tries to reproduce each verified defect with `command`, within the gateway's deadline.
pub(crate) async fn prove(
    gateway: &GatewayClient,
    command: &str,
    args: &args::Review,
    base_files: Vec<BaseFile>,
    review: &mut Review,
) {
    let defects = review.findings.iter().filter(|finding| is_verified_defect(finding)).count();
    if defects == 0 {
        if !review.findings.is_empty() {
            review.notes.push("No test was written, because no finding is a verified defect.".to_owned());
        }
        return;
    }
    let outcome = gateway.within_deadline(prove_each(gateway, command, args, base_files, review)).await;
    let reproduced = review.findings.iter().filter(|finding| finding.proof.is_some()).count();
    let stopped = outcome.err().map(|failure| format!(" Testing stopped, because {}.", redact(&failure.message)));
    review.notes.push(format!(
        "Reproduced {reproduced} of {}.{}",
        count(defects, "verified defect"),
        stopped.unwrap_or_default()
    ));
}

fn is_verified_defect(finding: &Finding) -> bool {
    finding.verification == Verification::Verified && Category::from_name(&finding.category).is_defect()
}

async fn prove_each(
    gateway: &GatewayClient,
    command: &str,
    args: &args::Review,
    base_files: Vec<BaseFile>,
    review: &mut Review,
) -> Result<(), Failure> {
    let checkout = Repository::open(Path::new(".")).await?;
    let copy_folder = tempfile::tempdir().map_err(Failure::failed)?;
    let workspace = if args.head.is_none() && checkout.has_working_tree() {
        Workspace::open(&checkout).await?
    } else {
        Workspace::open(&checkout.clone_at(&review.head, copy_folder.path()).await?).await?
    };
    let runner = TestRunner {
        workspace: &workspace,
        command,
        folder: &checkout::current_folder(&checkout)?,
        timeout: args.test_timeout.0,
        environment: Environment::Allowed(&args.allow_env),
        kept_bytes: KEPT_OUTPUT_BYTES,
    };
    let usage = review.usage.entry(Stage::Generation.name().to_owned()).or_default();
    let mut prover = Prover::new(gateway, runner, review.repo.clone(), base_files, usage)?;

    for finding in review.findings.iter_mut().filter(|finding| is_verified_defect(finding)) {
        match prover.prove(finding).await? {
            Ok(proof) => finding.proof = Some(proof),
            Err(reason) => review.notes.push(format!("{} was not reproduced: {reason}.", finding.location())),
        }
    }
    Ok(())
}
