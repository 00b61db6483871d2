//! The report for people. It always holds colour codes; the stream that it is written to drops them if it must.

use anstyle::{AnsiColor, Style};
use precedent_text::{abbreviate, count, inline, one_line, printable};

use precedent_domain::{FileOutcome, Finding, Precedent, Review, Severity, Side, Status, Suggestion};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

/// The most skipped files, and the most failed ones, that are named.
const MAX_LISTED_FILES: usize = 10;
/// The most lines of each side of a past fix that are shown.
const MAX_FIX_LINES: usize = 6;

pub fn text(review: &Review) -> String {
    let mut lines: Vec<String> = review.findings.iter().flat_map(finding).collect();
    // When no model was called, the outline is all that there is to show.
    if review.usage.is_empty() && review.status == Status::Complete {
        let row = |line: &str| match line.strip_prefix("  ") {
            // Every detail starts with a sign or a word of ours, so none can be a CI runner's command.
            Some(detail) => format!("    {}", inline(detail)),
            None => labelled(DIM, "changed", line),
        };
        lines.extend(review.digest.lines().map(row));
    }
    for (outcome, label, style) in [(FileOutcome::Skipped, "skipped", DIM), (FileOutcome::Failed, "failed", RED)] {
        let files: Vec<_> = review.files.iter().filter(|file| file.outcome == outcome).collect();
        for file in files.iter().take(MAX_LISTED_FILES) {
            let reason = file.reason.as_deref().unwrap_or_default().replace('_', " ");
            lines.push(labelled(style, label, &format!("{} ({reason})", file.path)));
        }
        if files.len() > MAX_LISTED_FILES {
            let rest = count(files.len() - MAX_LISTED_FILES, "more file");
            lines.push(labelled(style, label, &format!("{rest}; `--format json` lists them")));
        }
    }
    lines.extend(review.problems.iter().map(|it| labelled(RED, "problem", &format!("{}: {}", it.stage, it.message))));
    lines.extend(review.notes.iter().map(|note| labelled(CYAN, "note", note)));
    let style = if review.status == Status::Complete { BOLD } else { RED.bold() };
    lines.push(paint(style, &inline(&review.summary)));
    lines.extend(timings(review));
    lines.join("\n") + "\n"
}

/// A finding's place and kind, on one line that editors can follow.
pub fn headline(finding: &Finding) -> String {
    let colour = match finding.severity {
        Severity::Critical => RED,
        Severity::Warning => YELLOW,
        Severity::Info => CYAN,
    };
    // At the start of a line, two colons would be a command to a CI runner.
    let folder = if finding.path.trim_start().starts_with("::") { "./" } else { "" };
    let place = paint(BOLD, &format!("{folder}{}:", inline(&finding.location())));
    format!("{place} {} ({})", paint(colour.bold(), finding.severity.name()), inline(finding.kind()))
}

fn finding(finding: &Finding) -> Vec<String> {
    let last_line = finding.suggestion.as_ref().map_or(0, |it| it.end_line).max(finding.end_line);
    let width = last_line.to_string().len();
    let mut lines = vec![format!("{} {}", headline(finding), paint(DIM, &inline(&finding.fingerprint)))];
    let marker = if finding.side == Side::Old { '-' } else { '│' };
    lines.extend(
        finding.code.lines().zip(finding.line..).map(|(code, at)| row(width, Style::new(), Some(at), marker, code)),
    );
    // The bar keeps a model's line from passing for one of ours, or for a CI runner's `::` command.
    lines.extend(printable(&finding.message).lines().map(|line| format!("  {} {line}", paint(DIM, ">"))));
    if !finding.check.is_empty() {
        lines.push(format!("  {}", labelled(DIM, "check", &finding.check)));
    }
    lines.extend(finding.suggestion.iter().flat_map(|suggestion| patch_lines(suggestion, width)));
    lines.extend(finding.precedents.iter().flat_map(precedent_lines).map(|line| format!("  {line}")));
    lines.push(String::new());
    lines
}

/// Precedents on their own.
pub fn precedents(precedents: &[Precedent]) -> String {
    let about = |it: &Precedent| format!("  {}", labelled(DIM, "about", &format!("{}: {}", it.path, it.code)));
    let lines = precedents.iter().flat_map(|it| {
        let mut lines = precedent_lines(it);
        lines.insert(1, about(it));
        lines
    });
    lines.map(|line| line + "\n").collect()
}

fn precedent_lines(precedent: &Precedent) -> Vec<String> {
    let source = if precedent.url.is_empty() { &precedent.path } else { &precedent.url };
    let quote = abbreviate(&one_line(&precedent.comment), 160);
    let mut lines =
        vec![labelled(DIM, "precedent", &format!("\"{quote}\" {source} ({})", precedent.similarity_and_outcome()))];
    for (style, marker, code) in precedent.fix.iter().flat_map(|fix| [(RED, '-', &fix.old), (GREEN, '+', &fix.new)]) {
        lines.extend(code.lines().take(MAX_FIX_LINES).map(|code| row(0, style, None, marker, code)));
        lines.extend(code.lines().nth(MAX_FIX_LINES).map(|_| row(0, style, None, marker, "…")));
    }
    lines
}

/// A patch on its own.
pub fn patch(suggestion: &Suggestion) -> String {
    patch_lines(suggestion, suggestion.end_line.to_string().len()).join("\n") + "\n"
}

fn patch_lines(suggestion: &Suggestion, width: usize) -> Vec<String> {
    let split = |text: &str| text.replace("\r\n", "\n").split('\n').map(str::to_owned).collect::<Vec<_>>();
    let mut lines = vec![format!("  {}", paint(DIM, "patch:"))];
    let removed = split(&suggestion.original).into_iter().zip(suggestion.line..);
    lines.extend(removed.map(|(code, at)| row(width, RED, Some(at), '-', &code)));
    if !suggestion.text.is_empty() {
        lines.extend(split(&suggestion.text).iter().map(|code| row(width, GREEN, None, '+', code)));
    }
    lines
}

fn row(width: usize, style: Style, number: Option<u32>, marker: char, code: &str) -> String {
    let number = number.map(|number| number.to_string()).unwrap_or_default();
    format!("  {} {}", paint(DIM, &format!("{number:>width$}")), paint(style, &format!("{marker} {}", printable(code))))
}

fn timings(review: &Review) -> Option<String> {
    let seconds =
        |name: &str| Some(format!("{:.1} s", f64::from(*review.timings.get(&format!("{name}_ms"))?) / 1000.0));
    let stages = ["semantic", "embedding", "search", "generation", "refinement"].into_iter();
    let stages: Vec<_> = stages.filter_map(|stage| Some(format!("{stage} {}", seconds(stage)?))).collect();
    let total = seconds("total").filter(|_| !stages.is_empty())?;
    Some(paint(DIM, &format!("Took {total}. Work by stage: {}.", stages.join(", "))))
}

pub(super) fn labelled(style: Style, label: &str, text: &str) -> String {
    format!("{} {}", paint(style, &format!("{label}:")), inline(text))
}

pub(super) fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}
