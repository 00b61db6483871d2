//! `tracing` spans as OpenTelemetry traces, carried between processes in W3C `traceparent` headers.

use std::collections::HashMap;

use http::{HeaderMap, HeaderValue};
use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanContext, TraceContextExt, TracerProvider};
use opentelemetry_otlp::{SpanExporter, WithTonicConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::{Level, Span, Subscriber};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::registry::LookupSpan;

use super::Audience;
use crate::grpc;
use crate::settings::Settings;

const HEADERS: [&str; 2] = ["traceparent", "tracestate"];

pub(super) fn provider(audience: Audience, settings: &Settings) -> Result<SdkTracerProvider, String> {
    let name = match (std::env::var("OTEL_SERVICE_NAME"), audience) {
        (Ok(name), _) if !name.is_empty() => name,
        (_, Audience::User | Audience::Operator("all")) => "precedent".to_owned(),
        (_, Audience::Operator(role)) => format!("precedent-{role}"),
    };
    let provider = SdkTracerProvider::builder().with_resource(Resource::builder().with_service_name(name).build());
    let Some(url) = &settings.traces.url else { return Ok(provider.build()) };
    let channel = grpc::connect(url, &settings.tls.without_identity());
    let exporter = SpanExporter::builder().with_tonic().with_channel(channel).build();
    Ok(provider.with_batch_exporter(exporter.map_err(|error| format!("traces.url: {error}"))?).build())
}

/// Takes our own spans and events whatever `log.filter` says. Those below INFO may quote a model, and stay out.
pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(provider: &SdkTracerProvider) -> impl Layer<S> + use<S> {
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("precedent"));
    let layer = layer.with_location(false).with_threads(false).with_target(false).with_tracked_inactivity(false);
    layer.with_filter(Targets::new().with_target("precedent", Level::INFO))
}

pub(super) fn current() -> Option<SpanContext> {
    Context::map_current(|context| Some(context.span().span_context().clone()).filter(SpanContext::is_valid))
}

/// Makes `span` a child of the caller's. Without valid headers it starts a trace.
pub(crate) fn continue_from(span: &Span, headers: &HeaderMap) {
    // It fails only where nothing records spans.
    let _ = span.set_parent(extract(|name| Some(headers.get(name)?.to_str().ok()?.to_owned())));
}

/// The headers that make a call a child of the current span.
pub fn headers() -> HeaderMap {
    inject(&Context::current())
}

/// The headers that make a call a child of the CI job that set `TRACEPARENT`.
pub fn headers_of_environment() -> HeaderMap {
    inject(&extract(|name| std::env::var(name.to_uppercase()).ok()))
}

fn extract(find: impl Fn(&str) -> Option<String>) -> Context {
    let found: HashMap<_, _> = HEADERS.into_iter().filter_map(|name| Some((name.to_owned(), find(name)?))).collect();
    TraceContextPropagator::new().extract_with_context(&Context::new(), &found)
}

fn inject(context: &Context) -> HeaderMap {
    let mut values = HashMap::<String, String>::new();
    TraceContextPropagator::new().inject_context(context, &mut values);
    let header = |(name, value): (String, String)| Some((name.parse().ok()?, HeaderValue::try_from(value).ok()?));
    values.into_iter().filter(|(_, value)| !value.is_empty()).filter_map(header).collect()
}

/// Marks `span` as failed. `cause` must come from a fixed set: a message might quote code.
pub fn fail(span: &Span, cause: &str) {
    span.set_status(opentelemetry::trace::Status::error(cause.to_owned()));
}
