//! The ways of reviewing that an evaluation can compare. These comments are help text.

use clap::ValueEnum;
use precedent_eval::Row;
use precedent_proto::v1::{Method, PromptStyle};

use crate::exit::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Configuration {
    /// What `review` reports with the present settings. No other is pruned
    Default,
    /// The issue list, without context
    Plain,
    /// Only the most important issue, without context
    Primary,
    /// The prompt without a checklist, and without context
    Simple,
    /// With neighbouring context
    Neighbouring,
    /// With similar code from the changed files
    Similar,
    /// With a language server's context. It needs --checkouts
    Semantic,
    /// With blocks of the changed files that are chosen blindly
    Random,
    /// With neighbouring and similar context
    Context,
    /// With those and semantic context. It needs --checkouts
    AllContext,
    /// The candidates of `context`, and then those of `plain`
    Merged,
    /// Those, in an order that the model chooses
    Rerank,
    /// The person's own comment, which shows how much the refiner allows
    Human,
}

impl Configuration {
    pub(super) fn name(self) -> String {
        self.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
    }

    pub(super) fn is_semantic(self) -> bool {
        matches!(self, Self::Semantic | Self::AllContext)
    }

    pub(super) fn method(self) -> Method {
        let quiet = Method { summary: Some(false), ..Method::default() };
        if self == Self::Default {
            return quiet;
        }
        let prompt = match self {
            Self::Primary => PromptStyle::PrimaryIssue,
            Self::Simple => PromptStyle::Simple,
            _ => PromptStyle::IssueList,
        };
        let has_both = matches!(self, Self::Context | Self::AllContext | Self::Merged | Self::Rerank);
        Method {
            prompt: prompt.into(),
            neighbouring: Some(has_both || self == Self::Neighbouring),
            similar: Some(has_both || self == Self::Similar),
            precedents: Some(false),
            two_passes: Some(matches!(self, Self::Merged | Self::Rerank)),
            random: self == Self::Random,
            rerank: self == Self::Rerank,
            ..quiet
        }
    }
}

/// Refuses a configuration that these rows cannot measure, and notes what they lack for the others.
pub(super) fn check<'a>(
    mut chosen: impl Iterator<Item = &'a Configuration> + Clone,
    rows: &[Row],
    has_checkouts: bool,
    notes: &mut Vec<String>,
) -> Result<(), Failure> {
    let on_hunks = rows.iter().any(|row| row.hunk().is_some());
    if let Some(needy) = chosen.clone().find(|it| it.is_semantic() && !has_checkouts) {
        return Err(Failure::usage(format!("the configuration `{}` needs --checkouts", needy.name())));
    }
    if !on_hunks && chosen.clone().any(|&it| it == Configuration::Human) {
        return Err(Failure::usage("the configuration `human` needs rows with revisions, not pull requests"));
    }
    let has_context = |it: &Configuration| {
        !matches!(it, Configuration::Plain | Configuration::Primary | Configuration::Simple | Configuration::Human)
    };
    if !has_checkouts && chosen.any(has_context) {
        let source =
            if on_hunks { "a row is one hunk, so it has no context" } else { "context comes from the diff alone" };
        notes.push(format!("Without --checkouts, {source}."));
    }
    Ok(())
}
