//! How one change is reviewed: the gateway's settings, with the request's departures from them.

use precedent_context::Kinds;
use precedent_platform::settings::{self, Settings};
use precedent_proto::v1;
use precedent_review::PromptStyle;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Method {
    pub(crate) prompt: PromptStyle,
    pub(crate) kinds: Kinds,
    pub(crate) precedents: bool,
    pub(crate) two_passes: bool,
    pub(crate) rerank: bool,
    pub(crate) strict_pruning: bool,
    pub(crate) max_findings: usize,
    pub(crate) max_hunk_findings: usize,
    pub(crate) summary: bool,
    pub(crate) cache: bool,
    pub(crate) explain: bool,
}

impl Method {
    pub(crate) fn new(Settings { review, context, .. }: &Settings, request: &v1::ReviewRequest) -> Self {
        let asked = request.method.unwrap_or_default();
        Self {
            prompt: match (asked.prompt(), review.prompt) {
                (v1::PromptStyle::PrimaryIssue, _)
                | (v1::PromptStyle::Unspecified, settings::PromptStyle::PrimaryIssue) => PromptStyle::PrimaryIssue,
                (v1::PromptStyle::Simple, _) | (v1::PromptStyle::Unspecified, settings::PromptStyle::Simple) => {
                    PromptStyle::Simple
                }
                _ => PromptStyle::IssueList,
            },
            kinds: Kinds {
                neighbouring: asked.neighbouring.unwrap_or(context.neighbouring),
                similar: asked.similar.unwrap_or(context.similar),
                random: asked.random,
            },
            precedents: asked.precedents.unwrap_or(context.precedents),
            two_passes: asked.two_passes.unwrap_or(review.two_passes),
            rerank: asked.rerank,
            strict_pruning: asked.strict_pruning.unwrap_or(review.strict_pruning),
            max_findings: review.max_findings.get().into(),
            max_hunk_findings: review.max_hunk_findings.get().into(),
            summary: asked.summary.unwrap_or(review.summary),
            cache: !request.no_cache,
            explain: request.explain,
        }
    }
}
