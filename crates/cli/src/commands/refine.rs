//! `precedent refine`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use precedent_platform::settings::Settings;
use precedent_proto::v1::{LineRange, RefineRequest};
use precedent_review::report;
use precedent_text::{file_and_lines, inline};
use precedent_wire::decode;
use serde_json::json;

use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::git::Checkout;
use crate::{args, files, input, output};

const MAX_FILE_BYTES: usize = 1 << 20;

/// `FILE:START-END`, or `FILE:LINE`.
#[derive(Debug, Clone)]
pub(crate) struct Lines {
    file: PathBuf,
    line: u32,
    end_line: u32,
}

impl FromStr for Lines {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        file_and_lines(text)
            .map(|(file, lines)| (file, lines.into_inner()))
            .filter(|(file, (line, end_line))| !["", "-"].contains(file) && (1..=*end_line).contains(line))
            .map(|(file, (line, end_line))| Self { file: file.into(), line, end_line })
            .ok_or("give a file and its lines, such as store/load.go:12-18")
    }
}

pub(crate) async fn run(args: args::Refine, settings: &Settings) -> Result<Exit, Failure> {
    let (gateway, Lines { file, line, end_line }) = (Gateway::new(settings)?, args.lines);
    let too_large = || Failure::usage(format!("{} is over the limit of 1 MiB", file.display()));
    let original = input::read(&file, MAX_FILE_BYTES).await?.ok_or_else(too_large)?;
    let content = precedent_text::to_ascii_compatible(&original).into_owned();
    let work = async {
        let (path, mut request) = about(&file).await?;
        request.repo = args.repo.map_or(request.repo, |repo| repo.to_string());
        let request = RefineRequest {
            lines: Some(LineRange { path, line, end_line }),
            content,
            comment: args.comment,
            ..request
        };
        gateway.client().refine(gateway.request(request)).await.map_err(|status| gateway.failure(&status))
    };
    let response = gateway.in_time(work).await?.into_inner();
    let (patch, path) = (response.suggestion.map(decode::suggestion), file.display().to_string());

    // The patch is shown even if it cannot be written, so that the model's work is not lost.
    let written = patch.as_ref().filter(|_| args.apply).map(|patch| files::apply(&file, &original, patch));
    let (outcome, remark) = match (&patch, &written) {
        (None, _) if response.withheld.is_empty() => ("unchanged", "No patch: the model changed nothing.".to_owned()),
        (None, _) => ("withheld", format!("No patch: {}.", response.withheld)),
        (Some(_), Some(Ok(()))) => ("patch", format!("Applied to {path}.")),
        (Some(_), Some(Err(_))) => ("patch", "Not applied.".to_owned()),
        (Some(_), None) => ("patch", format!("Add --apply to write it to {path}.")),
    };
    let text = || format!("{}{}\n", patch.as_ref().map(report::patch).unwrap_or_default(), inline(&remark));
    let json = || {
        report::versioned(json!({
            "path": path, "outcome": outcome, "withheld": response.withheld, "suggestion": patch,
            "applied": matches!(written, Some(Ok(()))), "usage": {"refinement": response.usage.map(decode::usage)},
        }))
    };
    output::result(args.output.format, text, json)?;
    written.transpose()?;
    Ok(if patch.is_some() { Exit::Complete } else { Exit::Negative })
}

/// The file's path in its checkout, and a request with what that checkout says.
async fn about(file: &Path) -> Result<(String, RefineRequest), Failure> {
    let full = file.canonicalize().map_err(Failure::usage)?;
    let Ok(checkout) = Checkout::at(full.parent().unwrap_or(&full)).await else {
        return Ok((file.to_string_lossy().into_owned(), RefineRequest::default()));
    };
    let path = full.strip_prefix(&checkout.root).unwrap_or(file).to_string_lossy().into_owned();
    let base_files = checkout.default_base_files([path.as_str()].into_iter()).await?;
    Ok((path, RefineRequest { repo: checkout.repo().await?.to_string(), base_files, ..RefineRequest::default() }))
}
