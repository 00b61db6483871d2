//! The one place where errors become gRPC statuses, and statuses become errors.

use precedent_domain::{Error, ErrorKind, Review, Stage};
use precedent_proto::REVIEW_ID_KEY;
use tonic::{Code, Status};

/// Returns the status with which a caller is told of an error.
pub(crate) fn from_error(error: Error) -> Status {
    let code = match error.kind {
        ErrorKind::InvalidInput => Code::InvalidArgument,
        ErrorKind::NotFound => Code::NotFound,
        ErrorKind::FailedPrecondition => Code::FailedPrecondition,
        ErrorKind::Unauthenticated => Code::Unauthenticated,
        ErrorKind::PermissionDenied => Code::PermissionDenied,
        ErrorKind::Overloaded => Code::ResourceExhausted,
        ErrorKind::DeadlineExceeded => Code::DeadlineExceeded,
        ErrorKind::BadAnswer => Code::Aborted,
        ErrorKind::Unavailable | ErrorKind::DependencyFailed => Code::Unavailable,
        ErrorKind::Unimplemented => Code::Unimplemented,
        ErrorKind::Internal => Code::Internal,
    };
    Status::new(code, error.to_string())
}

/// Returns the status with which the unary `Review` answers a review that is not complete.
pub(crate) fn from_incomplete_review(review: &Review) -> Status {
    let timed_out = review.problems.iter().any(|problem| problem.stage == Stage::Gateway.name());
    let code = if timed_out { Code::DeadlineExceeded } else { Code::Aborted };
    let cause = review.problems.first().map(|problem| format!(" {}: {}.", problem.stage, problem.message));
    let Review { teaser, id, .. } = review;
    let message =
        format!("{teaser}{} Fetch review {id} with GetReview, or set allow_partial.", cause.unwrap_or_default());

    let mut status = Status::new(code, message);
    if let Ok(id) = id.parse() {
        status.metadata_mut().insert(REVIEW_ID_KEY, id);
    }
    status
}

/// Returns the error for a failed call to the service of `stage`, which is at `location`.
///
/// The service's code is not passed on, because its refusal of the gateway is no fault of the gateway's caller.
pub(crate) fn to_error(status: &Status, stage: Stage, location: &str) -> Error {
    let kind = match status.code() {
        Code::Aborted => ErrorKind::BadAnswer,
        Code::FailedPrecondition => ErrorKind::FailedPrecondition,
        Code::Unavailable => ErrorKind::Unavailable,
        _ => ErrorKind::DependencyFailed,
    };
    let peer = format!("the {} service at {location}", stage.name());
    Error::at(stage, kind, precedent_platform::grpc::explain(status, &peer))
}
