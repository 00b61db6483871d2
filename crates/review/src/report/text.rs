//! The report for people. It always holds colour codes, which the output stream drops if it must.

use anstyle::Style;
use precedent_domain::{
    Answer, Citation, FileOutcome, Finding, Precedent, Proof, Review, Severity, Side, Status, Suggestion, short_line,
};
use precedent_text::{count, inline, printable};

use super::annotation::{REPRODUCED, UNVERIFIED, effort_sentence};
use super::changes::{ChangedRun, changed_runs};
use super::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, labelled, paint};

/// The most skipped files, and the most failed ones, that are named.
const MAX_LISTED_FILES: usize = 10;
/// The most lines of a piece of evidence, or of each side of a past fix, that are shown.
const MAX_QUOTED_LINES: usize = 6;
/// The most characters of a past comment that are quoted.
const MAX_QUOTE_CHARS: usize = 160;
/// The stages whose times are shown, in order.
const TIMED_STAGES: [&str; 5] = ["semantic", "embedding", "search", "generation", "refinement"];

/// Writes the review for a terminal.
pub fn text(review: &Review) -> String {
    let mut lines: Vec<String> = review.findings.iter().flat_map(finding_lines).collect();
    // When no model was called, the outline is all that there is to show.
    if review.usage.is_empty() && review.status == Status::Complete {
        lines.extend(review.digest.lines().map(outline_line));
    }
    for issue in &review.issues {
        lines.extend(issue.missing.iter().map(|gap| labelled(YELLOW, &format!("issue {}", issue.number), gap)));
    }
    lines.extend(file_lines(review, FileOutcome::Skipped, DIM, "skipped"));
    lines.extend(file_lines(review, FileOutcome::Failed, RED, "failed"));
    for problem in &review.problems {
        lines.push(labelled(RED, "problem", &format!("{}: {}", problem.stage, problem.message)));
    }
    lines.extend(review.notes.iter().map(|note| labelled(CYAN, "note", note)));
    lines.extend(effort_sentence(review).map(|sentence| labelled(DIM, "effort", &sentence)));
    let style = if review.status == Status::Complete { BOLD } else { RED.bold() };
    lines.push(paint(style, &inline(&review.summary)));
    lines.extend(timings_line(review));
    lines.join("\n") + "\n"
}

/// Writes an answer for a terminal.
pub fn answer(answer: &Answer) -> String {
    // The sign at the start of a line keeps it from being a CI runner's command.
    let safe_line =
        |line: &str| if line.trim_start().starts_with("::") { format!("| {}", inline(line)) } else { printable(line) };
    let mut lines: Vec<_> = answer.text.lines().map(safe_line).collect();
    if !answer.evidence.is_empty() {
        lines.push(String::new());
    }
    lines.extend(answer.evidence.iter().flat_map(|citation| citation_lines("evidence", citation)));
    lines.extend(answer.notes.iter().map(|note| labelled(CYAN, "note", note)));
    lines.join("\n") + "\n"
}

/// Writes a finding's location, severity and kind on one line, in the form that editors can follow.
pub fn headline(finding: &Finding) -> String {
    let colour = match finding.severity {
        Severity::Critical => RED,
        Severity::Warning => YELLOW,
        Severity::Info => CYAN,
    };
    // At the start of a line, two colons would be a command to a CI runner.
    let folder = if finding.path.trim_start().starts_with("::") { "./" } else { "" };
    let location = paint(BOLD, &format!("{folder}{}:", inline(&finding.location())));
    format!("{location} {} ({})", paint(colour.bold(), finding.severity.name()), inline(finding.kind()))
}

/// Writes precedents on their own, each with the code that it was about.
pub fn precedents(precedents: &[Precedent]) -> String {
    let mut lines = Vec::new();
    for precedent in precedents {
        let subject = format!("{}: {}", precedent.path, precedent.code);
        lines.push(precedent_line(precedent));
        lines.push(format!("  {}", labelled(DIM, "about", &subject)));
        lines.extend(fix_lines(precedent));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Writes a patch on its own.
pub fn patch(suggestion: &Suggestion) -> String {
    let gutter_width = suggestion.end_line.to_string().len();
    patch_lines(suggestion, gutter_width).join("\n") + "\n"
}

fn outline_line(line: &str) -> String {
    match line.strip_prefix("  ") {
        // Every detail starts with a sign or a word of ours, so none can be a CI runner's command.
        Some(detail) => format!("    {}", inline(detail)),
        None => labelled(DIM, "changed", line),
    }
}

/// Lists the files that have this outcome, each with its reason.
fn file_lines(review: &Review, outcome: FileOutcome, style: Style, label: &str) -> Vec<String> {
    let files: Vec<_> = review.files.iter().filter(|file| file.outcome == outcome).collect();
    let mut lines = Vec::new();
    for file in files.iter().take(MAX_LISTED_FILES) {
        let reason = file.reason.as_deref().unwrap_or_default().replace('_', " ");
        lines.push(labelled(style, label, &format!("{} ({reason})", file.path)));
    }
    if files.len() > MAX_LISTED_FILES {
        let rest = count(files.len() - MAX_LISTED_FILES, "more file");
        lines.push(labelled(style, label, &format!("{rest}; `--format json` lists them")));
    }
    lines
}

fn finding_lines(finding: &Finding) -> Vec<String> {
    let last_line = finding.suggestion.as_ref().map_or(0, |patch| patch.end_line).max(finding.end_line);
    let gutter_width = last_line.to_string().len();
    let marker = if finding.side == Side::Old { '-' } else { '│' };

    let mut lines = vec![format!("{} {}", headline(finding), paint(DIM, &inline(&finding.fingerprint)))];
    for (code, number) in finding.code.lines().zip(finding.line..) {
        lines.push(code_line(gutter_width, PLAIN, Some(number), marker, code));
    }
    // The `>` keeps a model's line from passing for one of ours, or for a CI runner's `::` command.
    lines.extend(printable(&finding.message).lines().map(|line| format!("  {} {line}", paint(DIM, ">"))));
    if !finding.check.is_empty() {
        lines.push(format!("  {}", labelled(DIM, "check", &finding.check)));
    }
    if finding.is_unverified() {
        lines.push(format!("  {}", labelled(YELLOW, "unverified", UNVERIFIED)));
    }
    lines.extend(finding.evidence.iter().flat_map(|citation| citation_lines("evidence", citation)));
    lines.extend(finding.other_places.iter().flat_map(|citation| citation_lines("also at", citation)));
    if let Some(suggestion) = &finding.suggestion {
        lines.extend(patch_lines(suggestion, gutter_width));
    }
    lines.extend(finding.proof.iter().flat_map(proof_lines));
    for precedent in &finding.precedents {
        lines.push(format!("  {}", precedent_line(precedent)));
        lines.extend(fix_lines(precedent).iter().map(|line| format!("  {line}")));
    }
    lines.push(String::new());
    lines
}

fn citation_lines(label: &str, citation: &Citation) -> Vec<String> {
    let heading = format!("{} {}", citation.location(), short_line(&citation.why, MAX_QUOTE_CHARS));
    let gutter_width = citation.end_line.to_string().len();
    let code = citation.code.lines().zip(citation.line..).take(MAX_QUOTED_LINES);
    let code = code.map(|(code, number)| code_line(gutter_width, DIM, Some(number), '│', code));
    [labelled(DIM, label, &heading)].into_iter().chain(code).map(|line| format!("  {line}")).collect()
}

fn proof_lines(proof: &Proof) -> Vec<String> {
    let heading = labelled(GREEN, "reproduced", &format!("the test {} {REPRODUCED}", proof.path));
    let code = proof.code_lines().map(|line| code_line(0, DIM, None, '+', line));
    [format!("  {heading}")].into_iter().chain(code).collect()
}

fn precedent_line(precedent: &Precedent) -> String {
    let source = if precedent.url.is_empty() { &precedent.path } else { &precedent.url };
    let quote = short_line(&precedent.comment, MAX_QUOTE_CHARS);
    labelled(DIM, "precedent", &format!("\"{quote}\" {source} ({})", precedent.similarity_and_outcome()))
}

fn fix_lines(precedent: &Precedent) -> Vec<String> {
    let Some(fix) = &precedent.fix else { return Vec::new() };
    let mut lines = Vec::new();
    for (style, marker, code) in [(RED, '-', &fix.old), (GREEN, '+', &fix.new)] {
        lines.extend(code.lines().take(MAX_QUOTED_LINES).map(|line| code_line(0, style, None, marker, line)));
        if code.lines().count() > MAX_QUOTED_LINES {
            lines.push(code_line(0, style, None, marker, "…"));
        }
    }
    lines
}

fn patch_lines(suggestion: &Suggestion, gutter_width: usize) -> Vec<String> {
    let mut lines = vec![format!("  {}", paint(DIM, "patch:"))];
    for (index, ChangedRun { line, removed, added }) in changed_runs(suggestion).into_iter().enumerate() {
        // A removed line shows its number, but added lines alone would not say where they go.
        if removed.is_empty() {
            lines.push(code_line(gutter_width, DIM, None, '@', &format!(" above line {line}")));
        } else if index > 0 {
            lines.push(code_line(gutter_width, DIM, None, '…', ""));
        }
        for (code, number) in removed.into_iter().zip(line..) {
            lines.push(code_line(gutter_width, RED, Some(number), '-', code));
        }
        lines.extend(added.into_iter().map(|code| code_line(gutter_width, GREEN, None, '+', code)));
    }
    lines
}

/// Returns a line of code after its marker, with its number in a gutter of `gutter_width` digits.
fn code_line(gutter_width: usize, style: Style, number: Option<u32>, marker: char, code: &str) -> String {
    let number = number.map(|number| number.to_string()).unwrap_or_default();
    let gutter = paint(DIM, &format!("{number:>gutter_width$}"));
    format!("  {gutter} {}", paint(style, &format!("{marker} {}", printable(code))))
}

/// Returns the total time and the time of each stage, unless no stage was timed.
fn timings_line(review: &Review) -> Option<String> {
    let seconds = |name: &str| {
        let milliseconds = *review.timings.get(&format!("{name}_ms"))?;
        Some(format!("{:.1} s", f64::from(milliseconds) / 1000.0))
    };
    let stages: Vec<_> = TIMED_STAGES.iter().filter_map(|stage| Some(format!("{stage} {}", seconds(stage)?))).collect();
    if stages.is_empty() {
        return None;
    }
    Some(paint(DIM, &format!("Took {}. Work by stage: {}.", seconds("total")?, stages.join(", "))))
}
