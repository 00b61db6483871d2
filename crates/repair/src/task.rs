//! The prompt that asks for a patch, and the parts that every repair prompt shares.
//!
//! Each prompt takes a budget in bytes. The problem may use a quarter of it, and earlier patches and their failures an
//! eighth each. The code gets whatever the rest of the prompt leaves.

use std::collections::BTreeSet;

use precedent_domain::MAX_LINE_CHARS;
use precedent_prompt::{Prompt, render};
use precedent_text::{abbreviate, fence};
use serde_json::{Value, json};

use crate::listing::{FittedListing, LineNumbers, Listing};
use crate::selection::{SelectedFile, Selection, Tier};

const INPUT_TEMPLATE: &str = include_str!("../prompts/task.j2");
const PATCH_INSTRUCTIONS_TEMPLATE: &str = include_str!("../prompts/patch_instructions.j2");
const PATCH_REQUEST: &str = "Fix the bug. Answer with SEARCH/REPLACE blocks.";
/// The most lines of one file that a tier quotes.
const MAX_QUOTED_LINES: usize = 10;
/// The most files that a tier lists, and the most elements and ranges that it lists for each.
const MAX_LISTED: usize = 20;
const MAX_EXAMPLE_PATH_BYTES: usize = 200;

/// A bug to repair, and what has been tried so far. Its methods write the prompts and read the model's choices.
pub struct RepairTask<'a> {
    /// The bug's description, such as an issue or a failing test's log.
    pub problem: &'a str,
    /// The earlier attempts, oldest first.
    pub failures: &'a [FailedAttempt],
}

/// An earlier attempt whose answer was refused, or whose patch failed the test.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FailedAttempt {
    /// The attempt's patch, or an empty string if it gave none.
    pub patch: String,
    /// The reason for the refusal, or the test's output.
    pub cause: String,
}

impl RepairTask<'_> {
    /// Returns the prompt that asks for a patch, and whether code had to be left out of it.
    ///
    /// The caller must set the prompt's `max_tokens`.
    pub fn patch_prompt(&self, selection: &Selection<'_>, bytes: usize) -> (Prompt, bool) {
        let values = json!({"is_given": selection.is_given, "path": example_path(selection)});
        let instructions = render(PATCH_INSTRUCTIONS_TEMPLATE, &values);
        let (input, is_truncated) = self.input_with_code(selection, PATCH_REQUEST, bytes, LineNumbers::Hidden);
        let prompt = Prompt { json_schema: String::new(), ..Prompt::from_parts(instructions, input, &Value::Null, 0) };
        (prompt, is_truncated)
    }

    /// Renders a prompt's input, which ends with `request`, and shows no files.
    pub(crate) fn input_without_code(&self, selection: &Selection<'_>, request: &str, bytes: usize) -> String {
        render(INPUT_TEMPLATE, &self.template_values(selection, request, bytes))
    }

    /// Renders a prompt's input with as much code as fits. Also returns whether code was left out.
    pub(crate) fn input_with_code(
        &self,
        selection: &Selection<'_>,
        request: &str,
        bytes: usize,
        numbers: LineNumbers,
    ) -> (String, bool) {
        let mut values = self.template_values(selection, request, bytes);
        let bytes_for_code = bytes.saturating_sub(render(INPUT_TEMPLATE, &values).len());
        let FittedListing { texts, is_truncated } = Listing::new(self.problem, selection).fit(bytes_for_code, numbers);
        let mut files: Vec<_> = selection
            .paths()
            .zip(texts)
            .filter(|(_, text)| !text.is_empty())
            .map(|(path, text)| json!({"path": path, "fence": fence(&text), "text": text}))
            .collect();
        // The most relevant file comes last, next to the question.
        files.reverse();
        values["files"] = files.into();
        (render(INPUT_TEMPLATE, &values), is_truncated)
    }

    fn template_values(&self, selection: &Selection<'_>, request: &str, bytes: usize) -> Value {
        let problem = elide_middle(self.problem, bytes / 4);
        let bytes_per_failure = bytes / 8 / self.failures.len().max(1);
        let failures = self.failures.iter().map(|FailedAttempt { patch, cause }| {
            json!({
                "patch": elide_middle(patch, bytes_per_failure),
                "cause": elide_middle(cause, bytes_per_failure),
                "fence": fence(&format!("{patch} {cause}")),
            })
        });
        let tiers = [("Primary", Tier::Primary), ("Secondary", Tier::Secondary)].map(|(name, tier)| {
            let rows: Vec<_> = selection.files.iter().take(MAX_LISTED).flat_map(|file| tier_rows(file, tier)).collect();
            json!({"name": name, "rows": rows})
        });
        json!({
            "files": [],
            "problem": problem,
            "fence": fence(&problem),
            "tiers": tiers,
            "failures": failures.collect::<Vec<_>>(),
            "task": request,
        })
    }
}

/// Returns the path for the instructions' example. A small model copies that path, so it should be a real one.
///
/// A path that could pass for an instruction is kept out of the instructions.
fn example_path<'a>(selection: &'a Selection<'_>) -> &'a str {
    let is_plain = |path: &&str| {
        path.len() <= MAX_EXAMPLE_PATH_BYTES && path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c))
    };
    selection.paths().next().filter(is_plain).unwrap_or("path/of/the/file")
}

/// Shortens a long text to its start and its end, because a log ends with what went wrong.
fn elide_middle(text: &str, bytes: usize) -> String {
    let text = text.trim();
    if text.len() <= bytes {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(bytes / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 2)..];
    format!("{start}\n...\n{end}")
}

/// Returns what the prompt says about `file` under `tier`. The code has no line numbers, so lines are quoted too.
pub(crate) fn tier_rows(file: &SelectedFile<'_>, tier: Tier) -> Vec<String> {
    let elements = file.elements.get(tier);
    let lines = file.lines.get(tier);
    let mut details = Vec::new();
    if !elements.is_empty() {
        let names: Vec<_> = elements.iter().take(MAX_LISTED).map(|&index| file.outline[index].name.as_str()).collect();
        details.push(names.join(", "));
    }
    if !lines.is_empty() {
        details.push(format!("lines {}", format_ranges(lines)));
    }

    let mut rows = Vec::new();
    if !details.is_empty() {
        rows.push(format!("{}: {}", file.source.path, details.join("; ")));
    } else if file.tier == tier {
        rows.push(file.source.path.clone());
    }
    if tier == Tier::Primary || lines.len() <= MAX_QUOTED_LINES {
        let code: Vec<_> = file.source.text.lines().collect();
        for &line in lines.iter().take(MAX_QUOTED_LINES) {
            rows.push(format!("line {line} is: {}", abbreviate(code[line as usize - 1].trim(), MAX_LINE_CHARS)));
        }
    }
    rows
}

/// Writes line numbers as ranges, such as `3, 7-9`.
fn format_ranges(lines: &BTreeSet<u32>) -> String {
    let lines: Vec<_> = lines.iter().copied().collect();
    let ranges = lines.chunk_by(|line, next| line + 1 == *next).take(MAX_LISTED).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::{ElementStrategy, LineStrategy};
    use crate::selection::BugLocation;
    use crate::selection::tests::shop;

    #[test]
    fn the_model_receives_both_tiers_and_the_least_relevant_code_goes_first() {
        let files = shop();
        let failures = [FailedAttempt { patch: "-a\n+```".into(), cause: "AssertionError".into() }];
        let task = RepairTask { problem: "The total is too low with a coupon.", failures: &failures };
        let mut selection = Selection::new(task.problem, &files, &[BugLocation { file: 0, lines: Some(4..=4) }]);
        selection.add_import_neighbours();
        selection.apply_strategies(ElementStrategy::Calls, LineStrategy::Slice);
        assert!(selection.notes.is_empty());

        let (_, is_truncated) = task.patch_prompt(&selection, 6000);
        assert!(!is_truncated);
        let (prompt, is_truncated) = task.patch_prompt(&selection, 600);
        assert!(is_truncated);
        insta::assert_snapshot!(format!("{}\n\n========\n\n{}", prompt.instructions, prompt.input));
    }
}
