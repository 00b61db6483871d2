//! Building inputs from pairs of texts, and reading the parts of a result.

use std::ops::Range;

use precedent_analysis::{FileVersions, Input, analyse};
use precedent_domain::Review;
use similar::TextDiff;

/// A path, and the file before and after. An empty side does not exist.
pub(crate) type Edit<'a> = (&'a str, &'a str, &'a str);

/// Writes a unified diff with `context` unchanged lines around each change.
pub(crate) fn unified_diff(edits: &[Edit<'_>], context: usize) -> String {
    edits.iter().filter(|(_, old, new)| old != new).map(|&edit| file_diff(edit, context)).collect()
}

fn file_diff((path, old, new): Edit<'_>, context: usize) -> String {
    let label = |prefix, text: &str| if text.is_empty() { "/dev/null".to_owned() } else { format!("{prefix}/{path}") };
    let text_diff = TextDiff::from_lines(old, new);
    let changes = text_diff.iter_all_changes();
    let lines: Vec<_> =
        changes.map(|change| format!("{}{}\n", change.tag(), change.value().trim_end_matches('\n'))).collect();

    let mut diff = format!("--- {}\n+++ {}\n", label("a", old), label("b", new));
    for range in hunk_ranges(&lines, context) {
        let above = &lines[..range.start];
        let body = &lines[range];
        let line_range = |marker_of_other_side| {
            let length = count_without(body, marker_of_other_side);
            format!("{},{length}", count_without(above, marker_of_other_side) + length.min(1))
        };
        // As in git, the heading is the last line above the hunk that starts with a letter.
        let old_above = old.lines().take(count_without(above, '+'));
        let heading = old_above.filter(|line| line.starts_with(char::is_alphabetic)).last().unwrap_or_default();
        diff += &format!("@@ -{} +{} @@ {heading}\n{}", line_range('+'), line_range('-'), body.concat());
    }
    diff
}

/// Returns the runs of marked lines that are within `context` lines of a change.
fn hunk_ranges(lines: &[String], context: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::<Range<usize>>::new();
    for index in (0..lines.len()).filter(|&index| !lines[index].starts_with(' ')) {
        let around = index.saturating_sub(context)..lines.len().min(index + context + 1);
        match ranges.last_mut() {
            Some(previous) if previous.end >= around.start => previous.end = around.end,
            _ => ranges.push(around),
        }
    }
    ranges
}

fn count_without(lines: &[String], marker: char) -> usize {
    lines.iter().filter(|line| !line.starts_with(marker)).count()
}

/// Returns the input of a caller that has only a diff.
pub(crate) fn diff_only(edits: &[Edit<'_>]) -> Input {
    let change = precedent_diff::parse(unified_diff(edits, 3).as_bytes()).unwrap();
    Input { change, for_models: true, ..Input::default() }
}

/// Returns the input that the CLI sends, which has the new files too.
pub(crate) fn with_files(edits: &[Edit<'_>]) -> Input {
    let versions = |&(path, _, new): &Edit<'_>| (path.to_owned(), FileVersions { base: None, head: Some(new.into()) });
    Input { files: edits.iter().map(versions).collect(), ..diff_only(edits) }
}

/// Gives `input` the paths and texts of the base revision's policy files.
pub(crate) fn with_base(input: Input, files: &[(&str, &str)]) -> Input {
    Input { base_files: files.iter().map(|&(path, text)| (path.to_owned(), text.into())).collect(), ..input }
}

/// Returns the review that `input` gets without a model.
pub(crate) fn review(input: Input) -> Review {
    analyse(Input { for_models: false, ..input }).unwrap().draft.finish(100)
}

/// Returns the digest's lines under the title of its one file.
pub(crate) fn details(input: Input) -> Vec<String> {
    review(input).digest.lines().skip(1).map(|line| line.trim().to_owned()).collect()
}

/// Returns each finding as `path:line rule`.
pub(crate) fn findings(input: Input) -> Vec<String> {
    review(input).findings.iter().map(|finding| format!("{} {}", finding.location(), finding.kind())).collect()
}
