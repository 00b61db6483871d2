//! Carrying a trace between processes in W3C `traceparent` headers, and marking its spans.

use std::collections::HashMap;

use http::{HeaderMap, HeaderName, HeaderValue};
use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::Status;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

const TRACE_HEADERS: [&str; 2] = ["traceparent", "tracestate"];

/// Makes `span` a child of the caller's span, which `headers` name. Without valid headers, `span` starts a trace.
pub fn continue_from(span: &Span, headers: &HeaderMap) {
    let parent = extract(|name| Some(headers.get(name)?.to_str().ok()?.to_owned()));
    // Setting the parent fails only where nothing records spans.
    let _ = span.set_parent(parent);
}

/// Returns the headers that make an outgoing call a child of the current span.
pub fn headers() -> HeaderMap {
    inject(&Context::current())
}

/// Returns the headers that make an outgoing call a child of the CI job that set `TRACEPARENT`.
pub fn headers_from_environment() -> HeaderMap {
    inject(&extract(|name| std::env::var(name.to_uppercase()).ok()))
}

/// Marks `span` as failed. `cause` must come from a fixed set, because an error's message might quote code.
pub fn mark_failed(span: &Span, cause: &str) {
    span.set_status(Status::error(cause.to_owned()));
}

fn extract(header_value: impl Fn(&str) -> Option<String>) -> Context {
    let headers: HashMap<_, _> =
        TRACE_HEADERS.into_iter().filter_map(|name| Some((name.to_owned(), header_value(name)?))).collect();
    TraceContextPropagator::new().extract_with_context(&Context::new(), &headers)
}

fn inject(context: &Context) -> HeaderMap {
    let mut values = HashMap::<String, String>::new();
    TraceContextPropagator::new().inject_context(context, &mut values);
    let mut headers = HeaderMap::new();
    for (name, value) in values {
        if !value.is_empty()
            && let Ok(name) = HeaderName::try_from(name)
            && let Ok(value) = HeaderValue::try_from(value)
        {
            headers.insert(name, value);
        }
    }
    headers
}
