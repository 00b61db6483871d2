//! Asks the gateway for patches until one is acceptable.
//!
//! When a patch is refused or fails the test, the next attempt is told why, and gets the next recipe of context.

use std::collections::BTreeMap;

use precedent_analysis::FileKind;
use precedent_diff::Change;
use precedent_platform::terminal;
use precedent_proto::v1::{FailedAttempt, FixRequest, FixResponse, StageUsage};
use precedent_repair::{FileStrategy, Recipe};
use precedent_text::abbreviate;

use super::sources::SourceSet;
use super::test_runner::TestRunner;
use super::workspace::Workspace;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;

/// The number of failed attempts that the next one is shown. Earlier ones would only crowd out the code.
const MAX_FAILURES_SHOWN: usize = 2;
/// The most characters that are shown of a failed attempt's patch, and of its cause.
const MAX_FAILURE_CHARS: usize = 8000;

/// One bug to be repaired, with all that its attempts have in common.
pub(crate) struct Repair<'a> {
    pub(crate) gateway: &'a GatewayClient,
    pub(crate) sources: &'a SourceSet,
    /// The indices of the files in `sources`, likeliest first.
    pub(crate) ranking: &'a [usize],
    /// The request without its files, recipe and failures, which each attempt fills in.
    pub(crate) request: FixRequest,
    /// The folder that a patch would be written to, if the files are on disk.
    pub(crate) workspace: Option<&'a Workspace>,
    pub(crate) test_runner: Option<&'a TestRunner<'a>>,
}

/// What became of an attempt's patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    /// The test passes with the patch.
    Passed,
    /// There is a patch, and no test to run.
    Untested,
    /// The test still fails with the patch.
    Failed,
    /// There was no patch that could be used.
    Withheld,
}

/// One request for a patch, and its result.
pub(crate) struct Attempt {
    pub(crate) recipe: Recipe,
    pub(crate) outcome: Outcome,
    /// The reason why the patch was withheld, or the end of the failed test's output.
    pub(crate) cause: String,
    pub(crate) response: FixResponse,
}

impl Attempt {
    /// Returns whether the patch is good enough to give to the user.
    pub(crate) fn is_accepted(&self) -> bool {
        matches!(self.outcome, Outcome::Passed | Outcome::Untested)
    }

    /// Returns the patch as text, in which bytes that are not UTF-8 have become U+FFFD.
    pub(crate) fn patch_text(&self) -> String {
        String::from_utf8_lossy(&self.response.patch).into_owned()
    }

    fn to_failed_attempt(&self) -> FailedAttempt {
        FailedAttempt {
            patch: abbreviate(&self.patch_text(), MAX_FAILURE_CHARS),
            cause: abbreviate(&self.cause, MAX_FAILURE_CHARS),
        }
    }
}

impl Repair<'_> {
    /// Has the gateway's models rank the likeliest files, without making a patch.
    pub(crate) async fn locate(&self) -> Result<FixResponse, Failure> {
        let files = self.sources.shortlist(self.ranking, &self.request.places);
        self.gateway.call(Rpc::fix, FixRequest { files, locate_only: true, ..self.request.clone() }).await
    }

    /// Makes attempts until one is accepted, and calls `on_attempt` with each one's number as it ends.
    pub(crate) async fn run(
        &self,
        first_recipe: Recipe,
        max_attempts: u8,
        on_attempt: impl Fn(usize, &Attempt),
    ) -> Result<Vec<Attempt>, Failure> {
        let mut attempts = Vec::new();
        for recipe in first_recipe.escalation().take(max_attempts.into()) {
            let response = self.request_patch(recipe, &attempts).await?;
            let (outcome, cause) = self.assess(&response).await?;
            let attempt = Attempt { recipe, outcome, cause, response };
            on_attempt(attempts.len() + 1, &attempt);
            attempts.push(attempt);
            if attempts.last().is_some_and(Attempt::is_accepted) {
                break;
            }
        }
        Ok(attempts)
    }

    async fn request_patch(&self, recipe: Recipe, failed: &[Attempt]) -> Result<FixResponse, Failure> {
        let files = if recipe.0 == FileStrategy::Imports {
            self.sources.shortlist_with_imports(self.ranking, &self.request.places)
        } else {
            self.sources.shortlist(self.ranking, &self.request.places)
        };
        let latest_failed = &failed[failed.len().saturating_sub(MAX_FAILURES_SHOWN)..];
        let failures = latest_failed.iter().map(Attempt::to_failed_attempt).collect();
        let request = FixRequest { files, recipe: recipe.to_string(), failures, ..self.request.clone() };
        let _spinner = terminal::spinner("Writing a patch");
        self.gateway.call(Rpc::fix, request).await
    }

    /// Checks and tests a patch, and returns its outcome with the cause of any failure.
    async fn assess(&self, response: &FixResponse) -> Result<(Outcome, String), Failure> {
        if let Err(cause) = self.check_patch(response) {
            return Ok((Outcome::Withheld, cause));
        }
        let Some(test_runner) = self.test_runner else {
            return Ok((Outcome::Untested, String::new()));
        };
        Ok(match test_runner.run(&response.edited).await?.failure_output {
            None => (Outcome::Passed, String::new()),
            Some(output) => (Outcome::Failed, output),
        })
    }

    /// Checks that there is a patch, and that it may write each of its files.
    ///
    /// The gateway can check only the files that it was sent, and the client does not rely on it even for those.
    fn check_patch(&self, response: &FixResponse) -> Result<(), String> {
        if response.edited.is_empty() {
            return Err(response.withheld.clone());
        }
        let changes = precedent_diff::parse(&response.patch).map(|change| change.files).unwrap_or_default();
        for file in &response.edited {
            let is_modification =
                changes.iter().any(|change| change.path == file.path && change.change == Change::Modified);
            self.check_file(&file.path, is_modification)?;
        }
        Ok(())
    }

    fn check_file(&self, path: &str, is_modification: bool) -> Result<(), String> {
        let was_read = self.sources.get(path).is_some();
        // The gateway takes any file that it was not sent for a new one.
        if was_read && !is_modification {
            return Err(format!("{path} exists, and was not shown"));
        }
        if let Some(workspace) = self.workspace {
            workspace.check_writable(path, was_read)?;
        }
        let is_named_by_user = self.request.places.iter().any(|location| location.path == path);
        if self.test_runner.is_some() && FileKind::from_path(path) == FileKind::Tests && !is_named_by_user {
            return Err(format!("{path} is a test, which the patch may not change unless --at names it"));
        }
        Ok(())
    }
}

/// Adds up the calls and tokens of these responses, by stage.
pub(crate) fn total_usage<'a>(responses: impl IntoIterator<Item = &'a FixResponse>) -> BTreeMap<String, StageUsage> {
    let mut totals = BTreeMap::<String, StageUsage>::new();
    for (stage, usage) in responses.into_iter().flat_map(|response| &response.usage) {
        let total = totals.entry(stage.clone()).or_default();
        total.model.clone_from(&usage.model);
        total.calls += usage.calls;
        total.cached_calls += usage.cached_calls;
        total.input_tokens += usage.input_tokens;
        total.cached_tokens += usage.cached_tokens;
        total.output_tokens += usage.output_tokens;
    }
    totals
}
