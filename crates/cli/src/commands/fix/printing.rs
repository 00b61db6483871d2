//! Prints the progress and the result of `precedent fix`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;

use precedent_proto::v1::FixResponse;
use precedent_text::{abbreviate, count, inline, printable};
use precedent_wire::decode;
use serde_json::{Value, json};

use crate::args::Format;
use crate::exit::Failure;
use crate::output;
use crate::repair::{Attempt, Outcome, total_usage};

const MAX_LISTED_FILES: usize = 20;

/// Prints the likeliest files, for `--locate-only`.
pub(super) fn print_ranking(response: &FixResponse, format: Format) -> Result<(), Failure> {
    if format == Format::Text {
        for note in &response.notes {
            output::print_escaped_message(note);
        }
    }
    let paths = response.ranking.iter().take(MAX_LISTED_FILES);
    let text: String = paths.clone().map(|path| inline(path) + "\n").collect();
    let files: Vec<Value> = paths.map(|path| json!({"path": path})).collect();
    let json = json!({"files": files, "notes": response.notes, "usage": usage_json([response])});
    output::print_result(format, &text, json)
}

/// Says on standard error how an attempt ended.
pub(super) fn print_attempt(number: usize, Attempt { recipe, outcome, cause, .. }: &Attempt) {
    let result = match outcome {
        Outcome::Passed => "the test passes".to_owned(),
        Outcome::Untested => "a patch".to_owned(),
        Outcome::Failed => format!("the test still fails: {}", last_lines(cause)),
        Outcome::Withheld => format!("no patch: {cause}"),
    };
    output::print_escaped_message(&format!("Attempt {number} ({recipe}): {result}"));
}

/// Prints the result of all attempts. As text, only the patch goes to standard output, so that `git apply` can read it.
pub(super) fn print_result(
    attempts: &[Attempt],
    accepted: Option<&Attempt>,
    is_applied: bool,
    format: Format,
) -> Result<(), Failure> {
    let notes: BTreeSet<&String> = attempts.iter().flat_map(|attempt| &attempt.response.notes).collect();
    let is_tested = accepted.is_some_and(|attempt| attempt.outcome == Outcome::Passed);
    if format == Format::Json {
        let edited = accepted.iter().flat_map(|attempt| &attempt.response.edited);
        let files: Vec<Value> = edited.map(|file| json!({"path": file.path})).collect();
        return output::print_json(json!({
            "patch": accepted.map(Attempt::patch_text),
            "files": files,
            "tested": is_tested,
            "applied": is_applied,
            "attempts": Value::from_iter(attempts.iter().map(attempt_json)),
            "notes": notes,
            "usage": usage_json(attempts.iter().map(|attempt| &attempt.response)),
        }));
    }

    for note in notes {
        output::print_escaped_message(note);
    }
    let Some(accepted) = accepted else {
        output::print_message(&format!("No patch after {}.", count(attempts.len(), "attempt")));
        return Ok(());
    };
    print_patch(accepted)?;
    let tested = if is_tested {
        "The test failed before this patch, and passes with it."
    } else {
        "This patch has not been tested."
    };
    let applied = if is_applied { "It has been applied." } else { "It has not been applied." };
    output::print_message(&format!("{tested} {applied}"));
    Ok(())
}

/// Returns the last line of a failed test's output and the line with its exit status, joined and shortened.
pub(super) fn last_lines(test_output: &str) -> String {
    let lines: Vec<&str> = test_output.lines().collect();
    abbreviate(&lines[lines.len().saturating_sub(2)..].join(" "), 200)
}

/// Prints a patch byte for byte, except to a terminal, where its escape codes are spelled out.
fn print_patch(attempt: &Attempt) -> Result<(), Failure> {
    if std::io::stdout().is_terminal() {
        output::print_raw(printable(&attempt.patch_text()))
    } else {
        output::print_raw(&attempt.response.patch)
    }
}

fn attempt_json(attempt: &Attempt) -> Value {
    json!({
        "recipe": attempt.recipe.to_string(),
        "outcome": attempt.outcome,
        "cause": attempt.cause,
        "patch": attempt.patch_text(),
        "context_files": attempt.response.context_files,
    })
}

fn usage_json<'a>(responses: impl IntoIterator<Item = &'a FixResponse>) -> Value {
    let by_stage: BTreeMap<_, _> =
        total_usage(responses).into_iter().map(|(stage, usage)| (stage, decode::usage(usage))).collect();
    json!(by_stage)
}
