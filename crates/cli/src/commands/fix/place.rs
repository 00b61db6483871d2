//! Where the user says that the bug is: with `--at`, or by a review's finding.

use std::path::Path;

use precedent_proto::v1::{GetReviewRequest, LineRange};
use precedent_review::{REDACTED, Side};
use precedent_text::file_and_lines;
use precedent_wire::decode;

use crate::exit::Failure;
use crate::gateway::Gateway;
use crate::repair::Tree;

/// `text` is `FILE`, `FILE:LINE` or `FILE:START-END`, from the current folder.
pub(super) fn named(text: &str, root: &Path, tree: &Tree) -> Result<LineRange, Failure> {
    // Compilers put a column after the line.
    let with_lines = file_and_lines(text).map(|whole| file_and_lines(whole.0).unwrap_or(whole));
    let with_lines = with_lines.map(|(file, lines)| (file, lines.into_inner()));
    let (file, (line, end_line)) = with_lines.unwrap_or((text, (0, 0)));
    let full =
        Path::new(file).canonicalize().map_err(|error| Failure::usage(format!("cannot read {file}: {error}")))?;
    let source = full.strip_prefix(root).ok().and_then(|path| tree.source(path.to_str()?));
    let source = source.ok_or_else(|| {
        Failure::usage(format!("{file} must be a text file of this repository, of at most 1 MiB and not ignored"))
    })?;
    let count = source.text.lines().count() as u32;
    if with_lines.is_some() && !(1..=end_line.min(count)).contains(&line) {
        return Err(Failure::usage(format!("--at {text} names no line of {file}: give START-END from 1 to {count}")));
    }
    Ok(LineRange { path: source.path.clone(), line, end_line })
}

/// What the finding says, and the nearest line that now has its code.
pub(super) async fn of_finding(
    gateway: &Gateway,
    review: &str,
    fingerprint: &str,
    tree: &Tree,
) -> Result<(String, LineRange), Failure> {
    let stored =
        gateway.call(GetReviewRequest { id: review.trim().to_owned() }, async |to, it| to.get_review(it).await).await?;
    let wanted = fingerprint.trim().split('-').next().unwrap_or_default();
    let finding =
        stored.review.unwrap_or_default().findings.into_iter().find(|it| it.fingerprint.eq_ignore_ascii_case(wanted));
    let finding =
        decode::finding(finding.ok_or_else(|| Failure::usage("that review has no finding with this fingerprint"))?);
    let source = tree
        .source(&finding.path)
        .ok_or_else(|| Failure::usage(format!("the finding is on {}, which is not here", finding.place())))?;
    let is_same =
        |code: &str| match (finding.code.trim().split_once(REDACTED), finding.code.trim().rsplit_once(REDACTED)) {
            (Some((start, _)), Some((_, end))) => code.starts_with(start) && code.ends_with(end),
            _ => code == finding.code.trim(),
        };
    let copies = (1..).zip(source.text.lines()).filter(|(_, code)| finding.side == Side::New && is_same(code.trim()));
    let line = copies.map(|(number, _)| number).min_by_key(|number: &u32| number.abs_diff(finding.line));
    let line = line.or(finding.near_line.filter(|&it| it as usize <= source.text.lines().count())).unwrap_or(0);
    Ok((format!("{}\n{}", finding.message, finding.check), LineRange { path: finding.path, line, end_line: line }))
}
