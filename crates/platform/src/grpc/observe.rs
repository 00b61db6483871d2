//! A span and metrics for each call that a service answers.

use std::sync::LazyLock;
use std::time::Instant;

use axum::body::Body;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use http::HeaderMap;
use http_body_util::BodyExt;
use precedent_telemetry::metrics::{self, DURATION_BUCKETS, GaugeGuard, HistogramVec, IntGaugeVec};
use precedent_telemetry::traces;
use tonic::service::Routes;
use tonic::{Code, Status};
use tracing::field::Empty;
use tracing::{Instrument, Span};

static OPEN_CALLS: LazyLock<IntGaugeVec> =
    LazyLock::new(|| metrics::gauge("precedent_grpc_open_calls", "Calls that are waiting or running.", &["method"]));
static CALL_DURATION: LazyLock<HistogramVec> = LazyLock::new(|| {
    let labels = ["method", "code"];
    metrics::histogram("precedent_grpc_duration_seconds", "Time to answer a call.", &labels, DURATION_BUCKETS)
});

/// Wraps `routes` so that every call is traced and measured.
pub(super) fn with_telemetry(service_names: &[&str], routes: Routes) -> Routes {
    // Each method's series are created now, so that `rate` sees its first call.
    let is_served = |method: &&String| service_names.iter().any(|name| method.starts_with(name));
    for method in precedent_proto::methods().iter().filter(is_served) {
        OPEN_CALLS.with_label_values(&[method]);
        CALL_DURATION.with_label_values(&[method.as_str(), code_name(Code::Ok)]);
    }
    routes.into_axum_router().layer(axum::middleware::from_fn(observe_call)).into()
}

async fn observe_call(request: Request, next: Next) -> Response {
    let mut recorder = CallRecorder::start(&request);
    let response = next.run(request).instrument(recorder.span.clone()).await;
    // A refusal has its status in the headers, and an answer has it in the trailers after the last message.
    recorder.read_status(response.headers());
    response.map(|body| {
        Body::new(body.map_frame(move |frame| {
            if let Some(trailers) = frame.trailers_ref() {
                recorder.read_status(trailers);
            }
            frame
        }))
    })
}

/// A guard that records a call's duration and status when it is dropped, however the call ends.
struct CallRecorder {
    method: &'static str,
    /// The call's status, which stays `Cancelled` if the call is dropped before it has one.
    code: Code,
    span: Span,
    started: Instant,
    _open: GaugeGuard,
}

impl CallRecorder {
    fn start(request: &Request) -> Self {
        let method = method_label(request.uri().path());
        let span = tracing::info_span!(
            parent: None,
            "call",
            otel.name = method,
            otel.kind = "server",
            rpc.system = "grpc",
            rpc.grpc.status_code = Empty
        );
        traces::continue_from(&span, request.headers());
        let open = GaugeGuard::new(&OPEN_CALLS.with_label_values(&[method]));
        Self { method, code: Code::Cancelled, span, started: Instant::now(), _open: open }
    }

    fn read_status(&mut self, headers: &HeaderMap) {
        if let Some(code) = headers.get(Status::GRPC_STATUS) {
            self.code = Code::from_bytes(code.as_bytes());
        }
    }
}

impl Drop for CallRecorder {
    fn drop(&mut self) {
        let code = code_name(self.code);
        CALL_DURATION.with_label_values(&[self.method, code]).observe(self.started.elapsed().as_secs_f64());
        self.span.record("rpc.grpc.status_code", self.code as i32);
        if self.code != Code::Ok {
            traces::mark_failed(&self.span, code);
        }
    }
}

/// Returns the API method that a request's path names. Any other path is `unknown`, so a caller cannot add series.
fn method_label(path: &str) -> &'static str {
    let path = path.trim_start_matches('/');
    precedent_proto::methods().iter().find(|method| *method == path).map_or("unknown", String::as_str)
}

/// Returns a status code's name as gRPC's documentation spells it.
fn code_name(code: Code) -> &'static str {
    match code {
        Code::Ok => "OK",
        Code::Cancelled => "CANCELLED",
        Code::Unknown => "UNKNOWN",
        Code::InvalidArgument => "INVALID_ARGUMENT",
        Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
        Code::NotFound => "NOT_FOUND",
        Code::AlreadyExists => "ALREADY_EXISTS",
        Code::PermissionDenied => "PERMISSION_DENIED",
        Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
        Code::FailedPrecondition => "FAILED_PRECONDITION",
        Code::Aborted => "ABORTED",
        Code::OutOfRange => "OUT_OF_RANGE",
        Code::Unimplemented => "UNIMPLEMENTED",
        Code::Internal => "INTERNAL",
        Code::Unavailable => "UNAVAILABLE",
        Code::DataLoss => "DATA_LOSS",
        Code::Unauthenticated => "UNAUTHENTICATED",
    }
}
