//! The layers that every RPC passes through before its handler runs.
//!
//! A handler reaches the gateway's components only through a [`Call`], and only [`Stack::serve`] makes one. So no
//! handler can forget a layer.

use std::sync::Arc;

use precedent_domain::{Error, ErrorKind, InvalidRepo, Repo};
use precedent_engine::{CallTracker, Deadline, FairSemaphore, RequestContext, catch_panic};
use precedent_platform::grpc;
use tokio::time::Instant;
use tonic::{Request, Response, Status};

use super::receive::MessageRoom;
use super::subject::{HasSubject, Subject};
use crate::access::{Access, Caller, Permission};
use crate::admission::{Admission, AdmissionPermit};
use crate::components::Components;
use crate::status;

/// The number of calls under [`Limits::Turn`] that run at once.
const MAX_CALLS_WITH_TURNS: usize = 16;

pub(crate) struct Stack {
    components: Arc<Components>,
    admission: Admission,
    turns: FairSemaphore,
}

/// The limits that an RPC is under, besides `gateway.max_bytes`, and its token's permissions and scope.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Limits {
    /// The RPC reads the store, or keeps a history. It waits for a turn, which repositories share fairly.
    Turn,
    /// The RPC takes a review slot (`gateway.max_reviews`).
    Admission,
    /// The RPC counts towards the token's `reviews_per_minute`. Its work waits in the queue of jobs, and takes no slot.
    Rate,
    /// The RPC takes a review slot, and counts towards the token's rate.
    AdmissionAndRate,
}

/// An RPC that has passed every layer.
pub(super) struct Call {
    pub(super) components: Arc<Components>,
    pub(super) caller: Arc<Caller>,
    pub(super) context: RequestContext,
    /// The RPC's place among the running reviews, which it keeps until the last copy of this is dropped.
    permit: Option<Arc<AdmissionPermit>>,
    /// The room that the RPC's message holds, for as long.
    room: Option<MessageRoom>,
}

/// What authentication leaves in a request for the layers after it.
#[derive(Clone)]
struct Authenticated {
    caller: Arc<Caller>,
    arrived: Instant,
}

impl Stack {
    pub(crate) fn new(components: Arc<Components>) -> Self {
        let admission = Admission::new(components.settings.gateway.max_reviews.get().into());
        Self { components, admission, turns: FairSemaphore::new(MAX_CALLS_WITH_TURNS) }
    }

    /// Runs the outermost layer, as an interceptor. It sees only the headers, so a stranger's message is never read.
    pub(crate) fn authenticate(access: &Access, mut request: Request<()>) -> Result<Request<()>, Status> {
        let token = grpc::bearer::presented_digest(request.metadata().as_ref());
        let caller = access.identify(token).map_err(status::from_error)?;
        // The clock starts here, because the caller's runs while a large message is still being received.
        request.extensions_mut().insert(Authenticated { caller, arrived: Instant::now() });
        Ok(request)
    }

    /// Takes a request through the remaining layers and then to `handler`, and maps any error to its status.
    pub(super) async fn serve<M: HasSubject, T, F: Future<Output = Result<T, Error>>>(
        &self,
        request: Request<M>,
        permission: Permission,
        limits: Limits,
        handler: impl FnOnce(Call, M) -> F,
    ) -> Result<Response<T>, Status> {
        let call = self
            .start_call(&request)
            // The token's rights come first, so that it cannot take up a slot for work that it may not do.
            .and_then(|call| call.caller.check_permission(permission).map(|()| call))
            .and_then(|call| self.check_scope(call, request.get_ref()))
            .and_then(|call| self.admit(call, limits))
            // The rate comes last, so that a call which the gateway has no room for costs its token nothing.
            .and_then(|call| self.limit_rate(call, limits))
            .map_err(status::from_error)?;
        let tenant = call.context.tenant();
        let _turn = match limits {
            Limits::Turn => Some(call.deadline().run(self.turns.acquire(&tenant)).await.map_err(status::from_error)?),
            _ => None,
        };
        catch_panic(handler(call, request.into_inner())).await.map(Response::new).map_err(status::from_error)
    }

    /// Sets the call's deadline: the caller's own, or else `review.timeout`.
    fn start_call<M>(&self, request: &Request<M>) -> Result<Call, Error> {
        let Some(Authenticated { caller, arrived }) = request.extensions().get().cloned() else {
            return Err(Error::new(ErrorKind::Internal, "the call was not authenticated"));
        };
        let timeout = grpc::request_timeout(request).unwrap_or(self.components.settings.review.timeout.0);
        let deadline = Deadline::new(arrived, timeout, self.components.halt.clone());
        let context = RequestContext { repo: None, caller: caller.name.clone(), deadline };
        let room = request.extensions().get().cloned();
        Ok(Call { components: self.components.clone(), caller, context, permit: None, room })
    }

    /// Finds the repository that the message is about, and refuses the call unless its token covers that.
    fn check_scope(&self, mut call: Call, message: &impl HasSubject) -> Result<Call, Error> {
        let repo = match message.subject()? {
            Subject::None => return Ok(call),
            Subject::Repo(name) => name.parse()?,
            Subject::PullRequest(url) => self.components.automation.repo_of(url, &call.context.deadline)?,
        };
        call.caller.check_scope(&repo)?;
        call.context.repo = Some(repo);
        Ok(call)
    }

    fn admit(&self, mut call: Call, limits: Limits) -> Result<Call, Error> {
        if matches!(limits, Limits::Admission | Limits::AdmissionAndRate) {
            call.permit = Some(Arc::new(self.admission.admit(call.context.tenant())?));
        }
        Ok(call)
    }

    fn limit_rate(&self, call: Call, limits: Limits) -> Result<Call, Error> {
        if matches!(limits, Limits::AdmissionAndRate | Limits::Rate) {
            call.caller.count_review()?;
        }
        Ok(call)
    }
}

impl Call {
    /// Returns the repository of an RPC that must name one.
    pub(super) fn repo(&self) -> Result<&Repo, Error> {
        self.context.repo.as_ref().ok_or_else(|| InvalidRepo::EMPTY.into())
    }

    pub(super) fn deadline(&self) -> &Deadline {
        &self.context.deadline
    }

    /// Starts to track the calls that the handler makes to the store and the other services.
    pub(super) fn tracker(&self) -> CallTracker {
        CallTracker::new(self.deadline(), self.context.repo.as_ref())
    }

    /// Returns a hold on the RPC's place and its room, for work that may outlive its handler.
    pub(super) fn holds(&self) -> impl Send + use<> {
        (self.permit.clone(), self.room.clone())
    }
}
