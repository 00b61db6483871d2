//! Log lines on standard error, as text or JSON, each with the id of the trace that it belongs to.

use std::fmt;
use std::io::{self, IsTerminal};
use std::time::SystemTime;

use opentelemetry::Context;
use opentelemetry::trace::{SpanContext, TraceContextExt};
use precedent_settings::{Log, LogFormat};
use serde_json::{Value, json};
use tracing::{Event, Subscriber};
use tracing_serde::fields::AsMap;
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::filter::{FilterExt, filter_fn};
use tracing_subscriber::fmt::format::{DefaultFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{EnvFilter, Layer};

use super::audience::Audience;
use crate::terminal::StderrAboveBars;

/// The default filter of a command, which shows only why it is slow and what is doubtful in its settings.
const USER_FILTER: &str =
    "off,precedent_platform::terminal=info,precedent_models=info,precedent_forge=info,precedent_settings=warn";
/// The default filter of a service.
const OPERATOR_FILTER: &str = "warn,precedent=info,qdrant_edge=error";

/// Builds the layer that writes events to standard error.
pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(
    audience: Audience,
    settings: &Log,
) -> Result<impl Layer<S> + use<S>, String> {
    let default_filter = match audience {
        Audience::User => USER_FILTER,
        Audience::Operator(_) => OPERATOR_FILTER,
    };
    let directives = settings.filter.as_deref().unwrap_or(default_filter);
    let filter = EnvFilter::try_new(directives).map_err(|error| format!("log.filter: {error}"))?;
    let use_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let layer = tracing_subscriber::fmt::layer().with_ansi(use_colour).with_writer(|| StderrAboveBars);
    let layer = match (settings.format, audience) {
        (LogFormat::Json, _) => layer.event_format(JsonLine).boxed(),
        (LogFormat::Text, Audience::Operator(_)) => layer.fmt_fields(WithTraceId).boxed(),
        (LogFormat::Text, Audience::User) => layer.without_time().with_target(false).with_level(false).boxed(),
    };
    // Spans and their fields are in the trace, so log lines do not repeat them.
    let only_events = filter_fn(|metadata| !metadata.is_span());
    Ok(layer.with_filter(filter.and(only_events)))
}

/// Returns the ids of the current span and its trace, if there is a span.
fn current_span() -> Option<SpanContext> {
    let span = Context::map_current(|context| context.span().span_context().clone());
    span.is_valid().then_some(span)
}

/// The usual text format of an event's fields, followed by `trace_id`.
struct WithTraceId;

impl<'a> FormatFields<'a> for WithTraceId {
    fn format_fields<R: RecordFields>(&self, mut writer: Writer<'a>, fields: R) -> fmt::Result {
        DefaultFields::new().format_fields(writer.by_ref(), fields)?;
        if let Some(span) = current_span() {
            write!(writer, " trace_id={}", span.trace_id())?;
        }
        Ok(())
    }
}

/// The format of an event as one flat JSON object, so that a log store finds `trace_id` without being told where.
struct JsonLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for JsonLine {
    fn format_event(&self, _: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let mut line = json!({
            "timestamp": humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
            "level": event.metadata().level().as_str().to_lowercase(),
            "target": event.metadata().target(),
        });
        if let Ok(Value::Object(fields)) = serde_json::to_value(event.field_map()) {
            for (name, value) in fields {
                line[name] = value;
            }
        }
        if let Some(span) = current_span() {
            line["trace_id"] = span.trace_id().to_string().into();
            line["span_id"] = span.span_id().to_string().into();
        }
        writeln!(writer, "{line}")
    }
}
