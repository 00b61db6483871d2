//! The handlers of `Refine` and `Fix`.

use precedent_domain::Error;
use precedent_engine::{FixRequest, FixResult, RefineRequest, Refinement};
use precedent_patch::Edit;
use precedent_proto::v1;
use precedent_repair::FailedAttempt;
use precedent_wire::encode;

use super::decode;
use super::stack::Call;

pub(super) async fn refine(call: Call, request: v1::RefineRequest) -> Result<v1::RefineResponse, Error> {
    let request = RefineRequest {
        lines: decode::line_range(request.lines.unwrap_or_default()),
        content: request.content,
        is_fragment: request.fragment,
        comment: request.comment,
        base_files: decode::base_files(request.base_files),
    };
    let Refinement { revision, edit, usage } = call.components.engine.refine(&call.context, request).await?;

    let mut response =
        v1::RefineResponse { revision, usage: usage.map(encode::usage), ..v1::RefineResponse::default() };
    match edit {
        Edit::Nothing => {}
        Edit::Patch(patch) => response.suggestion = Some(encode::suggestion(patch)),
        Edit::Withheld(reason) => response.withheld = reason.to_string(),
    }
    Ok(response)
}

pub(super) async fn fix(call: Call, request: v1::FixRequest) -> Result<v1::FixResponse, Error> {
    let failure = |v1::FailedAttempt { patch, cause }| FailedAttempt { patch, cause };
    let request = FixRequest {
        problem: request.problem,
        files: request.files.into_iter().map(|file| (file.path, file.content)).collect(),
        locations: request.places.into_iter().map(decode::line_range).collect(),
        recipe: request.recipe,
        failures: request.failures.into_iter().map(failure).collect(),
        base_files: decode::base_files(request.base_files),
        locate_only: request.locate_only,
    };
    let result = call.components.engine.fix(&call.context, request).await?;

    let FixResult { ranking, context_files, patch, edited, withheld, notes, usage } = result;
    let edited = edited.into_iter().map(|file| v1::SourceFile { path: file.path, content: file.new }).collect();
    let usage = usage.into_iter().map(|(stage, usage)| (stage, encode::usage(usage))).collect();
    Ok(v1::FixResponse { ranking, context_files, patch, edited, withheld, notes, usage })
}
