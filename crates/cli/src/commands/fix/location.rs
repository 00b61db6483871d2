//! Finds the lines where the user says that the bug is, by `--at` or by a review's finding.

use std::path::Path;

use precedent_domain::{Finding, REDACTED, Side};
use precedent_proto::v1::{GetReviewRequest, LineRange};
use precedent_text::file_and_lines;
use precedent_wire::decode;

use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::repair::SourceSet;

/// The line number by which a range names a whole file.
const WHOLE_FILE: u32 = 0;

/// Parses a value of `--at`: `FILE`, `FILE:LINE` or `FILE:START-END`, relative to the current folder.
pub(super) fn parse_at(text: &str, root: &Path, sources: &SourceSet) -> Result<LineRange, Failure> {
    let (file, lines) = match file_and_lines(text) {
        None => (text, None),
        // Compilers put a column after the line, in which case the line is the second number from the end.
        Some((before_last_number, last_number)) => match file_and_lines(before_last_number) {
            Some((file, lines)) => (file, Some(lines)),
            None => (before_last_number, Some(last_number)),
        },
    };
    let absolute =
        Path::new(file).canonicalize().map_err(|error| Failure::usage(format!("cannot read {file}: {error}")))?;
    let path = absolute.strip_prefix(root).ok().and_then(Path::to_str);
    let Some(source) = path.and_then(|path| sources.get(path)) else {
        let needs = "a text file of this repository, of at most 1 MiB and not ignored";
        return Err(Failure::usage(format!("{file} must be {needs}")));
    };
    let Some(lines) = lines else {
        return Ok(LineRange { path: source.path.clone(), line: WHOLE_FILE, end_line: WHOLE_FILE });
    };
    let (line, end_line) = lines.into_inner();
    let last_line = source.text.lines().count() as u32;
    if line == 0 || line > end_line || line > last_line {
        let advice = format!("give START-END from 1 to {last_line}");
        return Err(Failure::usage(format!("--at {text} names no line of {file}: {advice}")));
    }
    Ok(LineRange { path: source.path.clone(), line, end_line })
}

/// Fetches the finding with this fingerprint from a stored review.
pub(super) async fn fetch_finding(
    gateway: &GatewayClient,
    review_id: &str,
    fingerprint: &str,
) -> Result<Finding, Failure> {
    let stored = gateway.call(Rpc::get_review, GetReviewRequest { id: review_id.trim().to_owned() }).await?;
    // Some report formats add a suffix after a dash, to tell equal fingerprints apart.
    let fingerprint = fingerprint.trim().split('-').next().unwrap_or_default();
    let findings = stored.review.unwrap_or_default().findings;
    let finding = findings.into_iter().find(|finding| finding.fingerprint.eq_ignore_ascii_case(fingerprint));
    finding.map(decode::finding).ok_or_else(|| Failure::usage("that review has no finding with this fingerprint"))
}

/// Finds the finding's line in the file as it is at present.
///
/// That is the nearest line with the finding's code. Failing that, it is the finding's `near_line`, or the whole file.
pub(super) fn locate_finding(finding: &Finding, sources: &SourceSet) -> Result<LineRange, Failure> {
    let Some(source) = sources.get(&finding.path) else {
        return Err(Failure::usage(format!("the finding is on {}, which is not here", finding.location())));
    };
    let line_with_code = match finding.side {
        Side::New => (1_u32..)
            .zip(source.text.lines())
            .filter(|(_, line)| has_code(line, &finding.code))
            .map(|(number, _)| number)
            .min_by_key(|number| number.abs_diff(finding.line)),
        Side::Old => None,
    };
    let near_line = finding.near_line.filter(|&line| line as usize <= source.text.lines().count());
    let line = line_with_code.or(near_line).unwrap_or(WHOLE_FILE);
    Ok(LineRange { path: finding.path.clone(), line, end_line: line })
}

/// Returns whether `line` is a finding's `code`, apart from indentation and from what was redacted in the finding.
fn has_code(line: &str, code: &str) -> bool {
    let line = line.trim();
    let code = code.trim();
    match (code.split_once(REDACTED), code.rsplit_once(REDACTED)) {
        (Some((before_secrets, _)), Some((_, after_secrets))) => {
            line.starts_with(before_secrets) && line.ends_with(after_secrets)
        }
        _ => line == code,
    }
}
