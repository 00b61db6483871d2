//! What `--explain` shows to people.

use precedent_domain::{Explanation, PassReport, Review, Severity, Verdict};
use precedent_text::{count, inline, printable};

use super::terminal::{BOLD, DIM, labelled, paint};

/// Writes the context of each pass and the fate of each candidate, for every hunk of the review.
pub fn explanation(review: &Review) -> String {
    review.explanation.iter().flat_map(hunk_lines).map(|line| line + "\n").collect()
}

fn hunk_lines(hunk: &Explanation) -> Vec<String> {
    let mut lines = vec![labelled(BOLD, "hunk", &format!("{}:{}-{}", hunk.path, hunk.line, hunk.end_line))];
    lines.extend(hunk.passes.iter().flat_map(pass_lines));
    lines.extend((1..).zip(&hunk.candidates).flat_map(|(number, verdict)| verdict_lines(number, verdict)));
    if hunk.candidates.is_empty() {
        lines.push("  no candidates".to_owned());
    }
    lines.push(String::new());
    lines
}

fn pass_lines(pass: &PassReport) -> Vec<String> {
    let read = match pass.tool_calls.len() {
        0 => format!("{} of context", count(pass.context.len(), "piece")),
        calls => count(calls, "tool call"),
    };
    let cached = if pass.cached { ", answered from the cache" } else { "" };
    let mut lines = vec![format!("  {} pass: {read}{cached}", inline(&pass.name))];
    lines.extend(pass.tool_calls.iter().map(|call| format!("    {}", labelled(DIM, "read", call))));
    for snippet in &pass.context {
        let title = format!("{} ({})", snippet.title, snippet.location());
        lines.push(format!("    {}", labelled(DIM, &inline(&snippet.kind), &title)));
        lines.extend(printable(&snippet.text).lines().map(|line| paint(DIM, &format!("      │{line}"))));
    }
    lines
}

fn verdict_lines(number: usize, verdict: &Verdict) -> [String; 2] {
    let fate = paint(BOLD, &inline(&verdict.fate.replace('_', " ")));
    let reason = if verdict.reason.is_empty() { String::new() } else { format!(" ({})", inline(&verdict.reason)) };
    let severity = verdict.severity.map_or("", Severity::name);
    let details = inline(&format!("{} pass, line {}, {severity} {}", verdict.pass, verdict.line, verdict.category));
    // A candidate that is off the diff has no severity or category to follow the last comma.
    let details = details.trim_end_matches(',');
    [
        format!("  candidate {number}: {fate}{reason}; {details}"),
        format!("    {} {}", paint(DIM, ">"), inline(&verdict.message)),
    ]
}
