//! Semantic context, which only the client can find, because it has the checkout.

use precedent_context::semantic::{Options, Plan, resolve};
use precedent_platform::settings::{SemanticPlan, Settings};
use precedent_proto::v1::ReviewRequest;
use tempfile::TempDir;

use super::Checkout;
use crate::exit::Failure;
use crate::wire;

impl Checkout {
    /// Adds what language servers say about the request's diff. Whatever keeps them from it is only noted.
    pub(crate) async fn add_semantic_context(
        &self,
        request: &mut ReviewRequest,
        settings: &Settings,
        notes: &mut Vec<String>,
    ) {
        // The gateway says what is wrong with a diff.
        let Ok(mut change) = precedent_diff::parse(request.diff()) else { return };
        change.files.retain(|file| request.focus.as_ref().is_none_or(|focus| focus.path == file.path));
        let tracked = match self.output(&["ls-files", "-z"], Vec::new()).await {
            Ok(names) => String::from_utf8_lossy(&names).split_terminator('\0').map(str::to_owned).collect(),
            Err(failure) => return notes.push(format!("There is no semantic context: {}.", failure.message)),
        };
        let options = Options {
            plan: match settings.context.semantic_plan {
                SemanticPlan::Exhaustive => Plan::Exhaustive,
                SemanticPlan::Definitions => Plan::Definitions,
                SemanticPlan::References => Plan::References,
                SemanticPlan::Changes => Plan::Changes,
            },
            servers: &settings.context.language_servers.0,
            // A server that hangs must leave the review most of its time.
            timeout: settings.context.semantic_timeout.0.min(settings.review.timeout.0 / 4),
        };
        let (findings, remarks) = resolve(&self.root, tracked, &change, options).await;
        request.semantic_context = Some(wire::semantic(findings));
        notes.extend(remarks);
    }

    /// A working tree of the commit with this id, which lasts as long as its folder does.
    pub(crate) async fn copy_at(&self, commit: &str) -> Result<(Self, TempDir), Failure> {
        let folder = tempfile::tempdir().map_err(Failure::failed)?;
        self.line(&["clone", "--quiet", "--shared", "--no-checkout", "--", ".", &folder.path().to_string_lossy()])
            .await?;
        let copy = Self::at(folder.path()).await?;
        copy.line(&["read-tree", "--reset", "-u", commit]).await?;
        Ok((copy, folder))
    }
}
