//! Changes in, analyses out.
#![cfg(test)]

mod commits;
mod digest;
mod keys;
mod pieces;
mod policy;
mod properties;
mod rules;
mod structure;

use precedent_analysis::{Analysis, FileVersions, Input, analyse};
use precedent_domain::Review;

/// A path, and the file before and after. An empty side does not exist.
type Edit<'a> = (&'a str, &'a str, &'a str);

fn diff(edits: &[Edit<'_>], context: usize) -> String {
    let file = |&(path, old, new): &Edit<'_>| {
        let name = |side, text: &str| if text.is_empty() { "/dev/null".to_owned() } else { format!("{side}/{path}") };
        let mut text = format!("--- {}\n+++ {}\n", name("a", old), name("b", new));
        let changes = similar::TextDiff::from_lines(old, new);
        let lines: Vec<_> = changes
            .iter_all_changes()
            .map(|it| format!("{}{}\n", it.tag(), it.value().trim_end_matches('\n')))
            .collect();
        let is_shown = |at: usize| {
            lines[at.saturating_sub(context)..]
                .iter()
                .take(at.min(context) + context + 1)
                .any(|it| !it.starts_with(' '))
        };
        let (mut at, count) = (0, |lines: &[String], other| lines.iter().filter(|it| !it.starts_with(other)).count());
        while let Some(start) = (at..lines.len()).find(|&it| is_shown(it)) {
            at = (start..lines.len()).find(|&it| !is_shown(it)).unwrap_or(lines.len());
            let [before, after] = ['+', '-'].map(|other| {
                let length = count(&lines[start..at], other);
                format!("{},{length}", count(&lines[..start], other) + length.min(1))
            });
            // git's heading: the last line above the hunk that starts with a letter.
            let above =
                old.lines().take(count(&lines[..start], '+')).filter(|line| line.starts_with(char::is_alphabetic));
            text += &format!(
                "@@ -{before} +{after} @@ {}\n{}",
                above.last().unwrap_or_default(),
                lines[start..at].concat()
            );
        }
        text
    };
    edits.iter().filter(|(_, old, new)| old != new).map(file).collect()
}

/// What a caller with only a diff sends.
fn bare(edits: &[Edit<'_>]) -> Input {
    Input { change: precedent_diff::parse(diff(edits, 3).as_bytes()).unwrap(), for_models: true, ..Input::default() }
}

/// What the CLI sends.
fn whole(edits: &[Edit<'_>]) -> Input {
    let versions = |&(path, _, new): &Edit<'_>| (path.to_owned(), FileVersions { base: None, head: Some(new.into()) });
    Input { files: edits.iter().map(versions).collect(), ..bare(edits) }
}

fn with_base(input: Input, files: &[(&str, &str)]) -> Input {
    Input { base_files: files.iter().map(|&(path, text)| (path.to_owned(), text.into())).collect(), ..input }
}

fn review(input: Input) -> Review {
    let Analysis { draft, .. } = analyse(Input { for_models: false, ..input }).unwrap();
    draft.finish(100)
}

/// The digest's lines below its one file's.
fn details(input: Input) -> Vec<String> {
    review(input).digest.lines().skip(1).map(|line| line.trim().to_owned()).collect()
}

fn findings(input: Input) -> Vec<String> {
    review(input).findings.iter().map(|it| format!("{} {}", it.location(), it.kind())).collect()
}
