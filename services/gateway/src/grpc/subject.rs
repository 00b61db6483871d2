//! Which repository each RPC's request is about, so that the stack can check it against the caller's token.

use precedent_domain::Error;
use precedent_proto::v1;

/// How a request names its repository.
pub(super) enum Subject<'a> {
    /// The request names none. If its handler reads stored data, that must filter it by the caller's scopes.
    None,
    Repo(&'a str),
    /// The request has the address of a pull request.
    PullRequest(&'a str),
}

pub(super) trait HasSubject {
    fn subject(&self) -> Result<Subject<'_>, Error>;
}

impl<'a> Subject<'a> {
    fn from_field(repo: &'a str) -> Self {
        if repo.is_empty() { Self::None } else { Self::Repo(repo) }
    }
}

macro_rules! has_repo_field {
    ($($request:ty),*) => {$(
        impl HasSubject for $request {
            fn subject(&self) -> Result<Subject<'_>, Error> {
                Ok(Subject::from_field(&self.repo))
            }
        }
    )*};
}

macro_rules! names_no_repo {
    ($($request:ty),*) => {$(
        impl HasSubject for $request {
            fn subject(&self) -> Result<Subject<'_>, Error> {
                Ok(Subject::None)
            }
        }
    )*};
}

has_repo_field!(
    v1::RefineRequest,
    v1::FixRequest,
    v1::WriteTestRequest,
    v1::CheckFailureRequest,
    v1::ImportHistoryRequest,
    v1::GetSyncStateRequest,
    v1::MarkSyncedRequest,
    v1::SearchHistoryRequest,
    v1::GetHistoryStatsRequest,
    v1::ExportHistoryRequest,
    v1::ForgetHistoryRequest,
    v1::ReindexHistoryRequest,
    v1::RecordFeedbackRequest,
    v1::ListJobsRequest
);

names_no_repo!(
    v1::GetReviewRequest,
    v1::CompareTextsRequest,
    v1::EmbedTextsRequest,
    v1::RetryJobRequest,
    v1::GetReportRequest
);

impl HasSubject for v1::Question {
    fn subject(&self) -> Result<Subject<'_>, Error> {
        let change = self.change.as_ref().ok_or_else(|| Error::invalid_input("change is missing"))?;
        if change.post {
            return Err(Error::invalid_input("an answer cannot be posted; leave post unset"));
        }
        change.subject()
    }
}

impl HasSubject for v1::ReviewRequest {
    fn subject(&self) -> Result<Subject<'_>, Error> {
        if self.pull_request.is_empty() {
            if self.post {
                return Err(Error::invalid_input("post needs pull_request"));
            }
            return Ok(Subject::from_field(&self.repo));
        }
        let Self { diff, repo, base, head, commits, files, base_files, base_commits, .. } = self;
        let sizes =
            [repo.len(), base.len(), head.len(), commits.len(), files.len(), base_files.len(), base_commits.len()];
        if diff.is_some() || sizes.iter().any(|&size| size > 0) {
            return Err(Error::invalid_input("with pull_request, send no diff, repo, base, head, commits or files"));
        }
        if !self.title.is_empty() || !self.description.is_empty() {
            return Err(Error::invalid_input("with pull_request, send no title or description; it has its own"));
        }
        Ok(Subject::PullRequest(&self.pull_request))
    }
}
