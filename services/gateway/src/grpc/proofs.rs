//! The handlers of `WriteTest` and `CheckFailure`.

use precedent_domain::Error;
use precedent_engine::{FailureRequest, ProofAnswer, TestRequest};
use precedent_proto::v1;
use precedent_repair::FailedAttempt;
use precedent_wire::{decode, encode};

use super::decode::base_files;
use super::stack::Call;

pub(super) async fn write_test(call: Call, request: v1::WriteTestRequest) -> Result<v1::WriteTestResponse, Error> {
    let v1::FailedAttempt { patch, cause } = request.failure.unwrap_or_default();
    let request = TestRequest {
        finding: decode::finding(request.finding.unwrap_or_default()),
        command: request.command,
        files: request.files.into_iter().map(|file| (file.path, file.content)).collect(),
        test_paths: request.test_paths,
        failure: FailedAttempt { patch, cause },
        base_files: base_files(request.base_files),
    };
    let ProofAnswer { value, usage } = call.components.engine.write_test(&call.context, request).await?;

    let mut response = v1::WriteTestResponse { usage: usage.map(encode::usage), ..v1::WriteTestResponse::default() };
    match value {
        Ok((path, content)) => response.test = Some(v1::SourceFile { path, content }),
        Err(reason) => response.withheld = reason,
    }
    Ok(response)
}

pub(super) async fn check_failure(
    call: Call,
    request: v1::CheckFailureRequest,
) -> Result<v1::CheckFailureResponse, Error> {
    let test = request.test.unwrap_or_default();
    let request = FailureRequest {
        finding: decode::finding(request.finding.unwrap_or_default()),
        test: (test.path, test.content),
        output: request.output,
        base_files: base_files(request.base_files),
    };
    let ProofAnswer { value: (has_stated_reason, reasoning), usage } =
        call.components.engine.check_failure(&call.context, request).await?;
    Ok(v1::CheckFailureResponse { has_stated_reason, reasoning, usage: usage.map(encode::usage) })
}
