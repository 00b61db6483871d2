//! A span and metrics for each call that a service answers.

use std::sync::LazyLock;
use std::time::Instant;

use axum::body::Body;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use http_body_util::BodyExt;
use tonic::service::Routes;
use tonic::{Code, Status};
use tracing::field::Empty;
use tracing::{Instrument, Span};

use crate::telemetry::metrics::{self, Counted, HistogramVec, IntGaugeVec, SECONDS};
use crate::telemetry::traces;

static OPEN: LazyLock<IntGaugeVec> =
    LazyLock::new(|| metrics::gauge("precedent_grpc_open_calls", "Calls that are waiting or running.", &["method"]));
static DURATION: LazyLock<HistogramVec> = LazyLock::new(|| {
    metrics::histogram("precedent_grpc_duration_seconds", "Time to answer a call.", &["method", "code"], SECONDS)
});

pub(super) fn observed(service: &str, routes: Routes) -> Routes {
    for method in precedent_proto::methods().iter().filter(|method| method.starts_with(service)) {
        OPEN.with_label_values(&[method]);
        DURATION.with_label_values(&[method.as_str(), &name(Code::Ok)]);
    }
    routes.into_axum_router().layer(axum::middleware::from_fn(observe)).into()
}

/// A call that is recorded when it is dropped, however it ends.
struct Call {
    method: &'static str,
    code: Code,
    span: Span,
    started: Instant,
    _open: Counted,
}

async fn observe(request: Request, next: Next) -> Response {
    let path = request.uri().path().trim_start_matches('/');
    let method = precedent_proto::methods().iter().find(|it| *it == path).map_or("unknown", String::as_str);
    let span = tracing::info_span!(
        parent: None, "call", otel.name = method, otel.kind = "server", rpc.system = "grpc", rpc.grpc.status_code = Empty
    );
    traces::continue_from(&span, request.headers());
    let _open = Counted::new(&OPEN.with_label_values(&[method]));
    let mut call = Call { method, code: Code::Cancelled, span: span.clone(), started: Instant::now(), _open };

    let response = next.run(request).instrument(span).await;
    // A refusal has its status in the headers, and an answer has it after the last message.
    call.read(response.headers());
    response.map(|body| {
        Body::new(body.map_frame(move |frame| {
            frame.trailers_ref().inspect(|trailers| call.read(trailers));
            frame
        }))
    })
}

impl Call {
    fn read(&mut self, headers: &http::HeaderMap) {
        if let Some(code) = headers.get(Status::GRPC_STATUS) {
            self.code = Code::from_bytes(code.as_bytes());
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let code = name(self.code);
        DURATION.with_label_values(&[self.method, &code]).observe(self.started.elapsed().as_secs_f64());
        self.span.record("rpc.grpc.status_code", self.code as i32);
        if self.code != Code::Ok {
            traces::fail(&self.span, &code);
        }
    }
}

/// As gRPC's documentation spells it: `RESOURCE_EXHAUSTED`.
fn name(code: Code) -> String {
    let letters = format!("{code:?}").into_bytes().into_iter().enumerate();
    let spelled = letters.flat_map(|(index, it)| [(index > 0 && it.is_ascii_uppercase()).then_some(b'_'), Some(it)]);
    spelled.flatten().map(|letter| char::from(letter.to_ascii_uppercase())).collect()
}
