//! `precedent refine`, which turns a review comment into a patch.

use std::path::Path;

use precedent_domain::Suggestion;
use precedent_git::Repository;
use precedent_platform::terminal;
use precedent_proto::v1::{BaseFile, LineRange, RefineRequest};
use precedent_repair::{EditedFile, unified_diff};
use precedent_review::report;
use precedent_settings::Settings;
use precedent_text::{decode_text, inline, to_ascii_compatible};
use precedent_wire::decode;
use serde_json::json;

use crate::args::{Lines, Refine};
use crate::client::{GatewayClient, Rpc};
use crate::exit::{Exit, Failure};
use crate::{checkout, files, input, output};

const MAX_REFINED_FILE_BYTES: usize = 1 << 20;

pub(crate) async fn run(args: Refine, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = GatewayClient::new(settings)?;
    let file = &args.lines.file;
    let path = file.display().to_string();
    let Some(original) = input::read(file, MAX_REFINED_FILE_BYTES).await? else {
        return Err(Failure::usage(format!("{path} is over the limit of 1 MiB")));
    };
    if decode_text(&original).had_invalid_bytes {
        input::note_invalid_bytes(file);
    }
    let request = gateway.within_deadline(build_request(&args, &original)).await?;
    let path_from_root = request.lines.as_ref().map(|lines| lines.path.clone()).unwrap_or_default();
    let spinner = terminal::spinner("Writing a patch");
    let response = gateway.within_deadline(gateway.call(Rpc::refine, request)).await?;
    drop(spinner);
    let patch = response.suggestion.map(decode::suggestion);

    // The patch is shown even if it cannot be written, so that the model's work is not lost.
    let written = patch.as_ref().filter(|_| args.apply).map(|patch| files::apply_patch(file, &original, patch));
    let (outcome, summary) = match (&patch, &written) {
        (None, _) if response.withheld.is_empty() => ("unchanged", "No patch: the model changed nothing.".to_owned()),
        (None, _) => ("withheld", format!("No patch: {}.", response.withheld)),
        (Some(_), Some(Ok(()))) => ("patch", format!("Applied to {path}.")),
        (Some(_), Some(Err(_))) => ("patch", "Not applied.".to_owned()),
        (Some(_), None) => ("patch", format!("Add --apply to write it to {path}.")),
    };
    let text = format!("{}{}\n", patch.as_ref().map(report::patch).unwrap_or_default(), inline(&summary));
    let json = json!({
        "path": path,
        "outcome": outcome,
        "withheld": response.withheld,
        "suggestion": patch,
        "applied": matches!(written, Some(Ok(()))),
        "usage": {"refinement": response.usage.map(decode::usage)},
    });
    match (&patch, args.patch) {
        (_, false) => output::print_result(args.common.output.format, &text, json)?,
        (Some(patch), true) => print_diff(path_from_root, original, patch)?,
        (None, true) => output::print_escaped_message(&summary),
    }
    written.transpose()?;
    Ok(if patch.is_some() { Exit::Complete } else { Exit::Negative })
}

fn print_diff(path: String, original: Vec<u8>, patch: &Suggestion) -> Result<(), Failure> {
    let new =
        files::patched(&original, patch).ok_or_else(|| Failure::failed("the patch does not fit the file's bytes"))?;
    let path = path.trim_start_matches("./").to_owned();
    output::print_raw(unified_diff(&[EditedFile { path, old: Some(original), new }]))
}

async fn build_request(args: &Refine, original: &[u8]) -> Result<RefineRequest, Failure> {
    let &Lines { ref file, line, end_line } = &args.lines;
    let mut notes = Vec::new();
    let FileOrigin { path, repo, base_files } = FileOrigin::find(file, &mut notes).await?;
    output::print_notes(&notes);
    Ok(RefineRequest {
        lines: Some(LineRange { path, line, end_line }),
        // Invalid bytes are sent as they are. Replacing them here could take the file past the gateway's limit.
        content: to_ascii_compatible(original).into_owned(),
        comment: args.comment.clone(),
        repo: args.repo.as_ref().map_or(repo, ToString::to_string),
        base_files,
        ..RefineRequest::default()
    })
}

/// The checkout that a file belongs to. A file outside any has its own path, no repository and no settings.
#[derive(Default)]
struct FileOrigin {
    /// The file's path from the checkout's root.
    path: String,
    repo: String,
    base_files: Vec<BaseFile>,
}

impl FileOrigin {
    async fn find(file: &Path, notes: &mut Vec<String>) -> Result<Self, Failure> {
        let absolute = file.canonicalize().map_err(Failure::usage)?;
        let folder = absolute.parent().unwrap_or(&absolute);
        let checkout = match Repository::open(folder).await {
            Ok(checkout) => checkout,
            Err(error) => {
                notes.extend(checkout::note_on_unopened_checkout(folder, &error));
                return Ok(Self { path: file.to_string_lossy().into_owned(), ..Self::default() });
            }
        };
        let path = absolute.strip_prefix(checkout.root()).unwrap_or(file).to_string_lossy().into_owned();
        let base_files = checkout::default_branch_files(&checkout, std::iter::once(path.as_str()), notes).await?;
        let repo = checkout::repo_name(&checkout).await?.to_string();
        Ok(Self { path, repo, base_files })
    }
}
