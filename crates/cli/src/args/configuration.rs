//! The values of `precedent eval review --compare`.

use clap::ValueEnum;

/// A way of reviewing that an evaluation can measure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Configuration {
    /// The findings that `review` reports with the present settings. No other configuration is pruned
    Default,
    /// The issue list, without context
    Plain,
    /// The most important issue alone, without context
    Primary,
    /// The prompt without a checklist, and without context
    Simple,
    /// The issue list with neighbouring context
    Neighbouring,
    /// The issue list with similar code from the changed files
    Similar,
    /// The issue list with a language server's context. This needs --checkouts
    Semantic,
    /// The issue list with blocks of the changed files that are chosen at random
    Random,
    /// The issue list with neighbouring and similar context
    Context,
    /// The issue list with neighbouring, similar and semantic context. This needs --checkouts
    AllContext,
    /// The candidates of `context`, and then those of `plain`
    Merged,
    /// The candidates of `merged`, in an order that the model chooses
    Rerank,
    /// The person's own comment, which shows how much the refiner allows
    Human,
}
