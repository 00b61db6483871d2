//! Says what each configuration of `eval review` asks of the gateway, and what it needs from the data.

use precedent_eval::Row;
use precedent_proto::v1::{Method, PromptStyle};

use crate::args::Configuration;
use crate::exit::Failure;

/// Returns the method of reviewing that a configuration stands for. None of them asks for a summary.
pub(super) fn method(configuration: Configuration) -> Method {
    use Configuration::{AllContext, Context, Merged, Neighbouring, Primary, Random, Rerank, Similar, Simple};

    let without_summary = Method { summary: Some(false), ..Method::default() };
    if configuration == Configuration::Default {
        return without_summary;
    }
    let prompt = match configuration {
        Primary => PromptStyle::PrimaryIssue,
        Simple => PromptStyle::Simple,
        _ => PromptStyle::IssueList,
    };
    let has_both_contexts = matches!(configuration, Context | AllContext | Merged | Rerank);
    Method {
        prompt: prompt.into(),
        neighbouring: Some(has_both_contexts || configuration == Neighbouring),
        similar: Some(has_both_contexts || configuration == Similar),
        precedents: Some(false),
        two_passes: Some(matches!(configuration, Merged | Rerank)),
        random: configuration == Random,
        rerank: configuration == Rerank,
        ..without_summary
    }
}

pub(super) fn needs_language_server(configuration: Configuration) -> bool {
    matches!(configuration, Configuration::Semantic | Configuration::AllContext)
}

fn uses_context(configuration: Configuration) -> bool {
    use Configuration::{Human, Plain, Primary, Simple};
    !matches!(configuration, Plain | Primary | Simple | Human)
}

/// Refuses a configuration that these rows cannot measure. Returns a note if the others will lack context.
pub(crate) fn check(
    configurations: &[Configuration],
    rows: &[Row],
    has_checkouts: bool,
) -> Result<Option<String>, Failure> {
    let chosen = || configurations.iter().copied();
    if !has_checkouts && let Some(semantic) = chosen().find(|&configuration| needs_language_server(configuration)) {
        return Err(Failure::usage(format!("the configuration `{semantic}` needs --checkouts")));
    }
    let has_hunks = rows.iter().any(|row| row.hunk().is_some());
    if !has_hunks && configurations.contains(&Configuration::Human) {
        return Err(Failure::usage("the configuration `human` needs rows with revisions, not pull requests"));
    }
    if has_checkouts || !chosen().any(uses_context) {
        return Ok(None);
    }
    let effect =
        if has_hunks { "a row is one hunk, so it has no context" } else { "context comes from the diff alone" };
    Ok(Some(format!("Without --checkouts, {effect}.")))
}
