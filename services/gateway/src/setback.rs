//! Why work on a pull request or in chat has stopped, as a caller is told it. The code says whether to try again.

use tonic::{Code, Status};

use crate::deadline::Fault;
use crate::store;

#[derive(Debug)]
pub(crate) struct Setback(pub(crate) Status);

impl Setback {
    pub(crate) fn is_final(&self) -> bool {
        matches!(self.0.code(), Code::InvalidArgument | Code::NotFound | Code::FailedPrecondition)
    }

    pub(crate) fn message(&self) -> &str {
        self.0.message()
    }
}

impl From<precedent_forge::Error> for Setback {
    fn from(error: precedent_forge::Error) -> Self {
        let code = match error {
            precedent_forge::Error::Usage(_) => Code::InvalidArgument,
            precedent_forge::Error::Refused(404, _) => Code::NotFound,
            precedent_forge::Error::Refused(..) => Code::FailedPrecondition,
            precedent_forge::Error::Failed(_) => Code::Unavailable,
        };
        Self(Status::new(code, error.to_string()))
    }
}

impl From<precedent_chat::Error> for Setback {
    fn from(error: precedent_chat::Error) -> Self {
        Self(match error {
            precedent_chat::Error::Refused(cause) => Status::failed_precondition(cause),
            precedent_chat::Error::Failed(cause) => Status::unavailable(cause),
        })
    }
}

impl From<store::Error> for Setback {
    fn from(error: store::Error) -> Self {
        Self(error.into())
    }
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self(fault.into())
    }
}

impl From<Status> for Setback {
    fn from(status: Status) -> Self {
        Self(status)
    }
}

impl From<Setback> for Status {
    fn from(Setback(status): Setback) -> Self {
        status
    }
}
