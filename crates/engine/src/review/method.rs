//! How one change is reviewed: the settings, with the request's departures from them.

use precedent_context::ContextKinds;
use precedent_prompt::PromptStyle;
use precedent_settings::Settings;

/// A request's departures from the settings. The API's `Method` documents each field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MethodOverrides {
    pub prompt: Option<PromptStyle>,
    pub neighbouring: Option<bool>,
    pub similar: Option<bool>,
    pub random: bool,
    pub precedents: Option<bool>,
    pub two_passes: Option<bool>,
    pub rerank: bool,
    pub strict_pruning: Option<bool>,
    pub summary: Option<bool>,
}

/// The choices that hold for one review.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Method {
    pub(crate) prompt: PromptStyle,
    pub(crate) context_kinds: ContextKinds,
    pub(crate) uses_precedents: bool,
    /// Whether a hunk that has context is also read without it.
    pub(crate) has_two_passes: bool,
    pub(crate) reranks: bool,
    pub(crate) prunes_strictly: bool,
    /// Whether findings that have one cause become one. A request that measures a prompt gets them as they came.
    pub(crate) merges: bool,
    pub(crate) has_summary: bool,
}

impl Method {
    pub(crate) fn new(Settings { review, context, .. }: &Settings, overrides: MethodOverrides) -> Self {
        let default_prompt = match review.prompt {
            precedent_settings::PromptStyle::IssueList => PromptStyle::IssueList,
            precedent_settings::PromptStyle::PrimaryIssue => PromptStyle::PrimaryIssue,
            precedent_settings::PromptStyle::Simple => PromptStyle::Simple,
        };
        Self {
            prompt: overrides.prompt.unwrap_or(default_prompt),
            context_kinds: ContextKinds {
                neighbouring: overrides.neighbouring.unwrap_or(context.neighbouring),
                similar: overrides.similar.unwrap_or(context.similar),
                random: overrides.random,
            },
            uses_precedents: overrides.precedents.unwrap_or(context.precedents),
            has_two_passes: overrides.two_passes.unwrap_or(review.two_passes),
            reranks: overrides.rerank,
            prunes_strictly: overrides.strict_pruning.unwrap_or(review.strict_pruning),
            merges: review.merge && overrides.prompt.is_none(),
            has_summary: overrides.summary.unwrap_or(review.summary),
        }
    }
}
