//! Turning `tracing` spans into OpenTelemetry traces, and sending those to an OTLP collector.

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithTonicConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use precedent_settings::Settings;
use tracing::{Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::registry::LookupSpan;

use super::audience::Audience;
use crate::grpc;

/// Builds the provider of spans, which exports them only if `traces.url` is set.
pub(super) fn provider(audience: Audience, settings: &Settings) -> Result<SdkTracerProvider, String> {
    let resource = Resource::builder().with_service_name(service_name(audience)).build();
    let builder = SdkTracerProvider::builder().with_resource(resource);
    let Some(url) = &settings.traces.url else {
        return Ok(builder.build());
    };
    let exporter = SpanExporter::builder()
        .with_tonic()
        .with_channel(grpc::connect(url, &settings.tls.without_identity()))
        .build()
        .map_err(|error| format!("traces.url: {error}"))?;
    Ok(builder.with_batch_exporter(exporter).build())
}

fn service_name(audience: Audience) -> String {
    if let Ok(name) = std::env::var("OTEL_SERVICE_NAME")
        && !name.is_empty()
    {
        return name;
    }
    match audience {
        Audience::User | Audience::Operator("all") => "precedent".to_owned(),
        Audience::Operator(role) => format!("precedent-{role}"),
    }
}

/// Builds the layer that records Precedent's own spans and events, whatever `log.filter` says.
///
/// Events below the level INFO stay out, because they may quote a model.
pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(provider: &SdkTracerProvider) -> impl Layer<S> + use<S> {
    tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("precedent"))
        .with_location(false)
        .with_threads(false)
        .with_target(false)
        .with_tracked_inactivity(false)
        .with_filter(Targets::new().with_target("precedent", Level::INFO))
}
