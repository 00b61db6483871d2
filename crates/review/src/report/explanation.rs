//! What `--explain` shows to people.

use precedent_text::{count, inline, printable};

use super::text::{BOLD, DIM, labelled, paint};
use precedent_domain::{Explanation, PassReport, Review, Verdict};

pub fn explanation(review: &Review) -> String {
    review.explanation.iter().flat_map(hunk).map(|line| line + "\n").collect()
}

fn hunk(hunk: &Explanation) -> Vec<String> {
    let mut lines = vec![labelled(BOLD, "hunk", &format!("{}:{}-{}", hunk.path, hunk.line, hunk.end_line))];
    lines.extend(hunk.passes.iter().flat_map(pass));
    lines.extend((1..).zip(&hunk.candidates).flat_map(candidate));
    lines.extend(hunk.candidates.is_empty().then(|| "  no candidates".to_owned()));
    lines.push(String::new());
    lines
}

fn pass(pass: &PassReport) -> Vec<String> {
    let (pieces, cached) =
        (count(pass.context.len(), "piece"), if pass.cached { ", answered from the cache" } else { "" });
    let mut lines = vec![format!("  {} pass: {pieces} of context{cached}", inline(&pass.name))];
    for snippet in &pass.context {
        lines.push(format!(
            "    {}",
            labelled(DIM, &inline(&snippet.kind), &format!("{} ({})", snippet.title, snippet.location()))
        ));
        lines.extend(printable(&snippet.text).lines().map(|line| paint(DIM, &format!("      │{line}"))));
    }
    lines
}

fn candidate((number, it): (usize, &Verdict)) -> [String; 2] {
    let reason = if it.reason.is_empty() { String::new() } else { format!(" ({})", inline(&it.reason)) };
    let severity = it.severity.map_or("", precedent_domain::Severity::name);
    let about = inline(&format!("{} pass, line {}, {severity} {}", it.pass, it.line, it.category));
    [
        format!(
            "  candidate {number}: {}{reason}; {}",
            paint(BOLD, &inline(&it.fate.replace('_', " "))),
            about.trim_end_matches(',')
        ),
        format!("    {} {}", paint(DIM, ">"), inline(&it.message)),
    ]
}
