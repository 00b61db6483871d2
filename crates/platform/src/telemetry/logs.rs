//! Log lines on standard error, as text or JSON, each with the id of the trace that it belongs to.

use std::fmt;
use std::io::{self, IsTerminal};
use std::time::SystemTime;

use serde_json::{Value, json};
use tracing::{Event, Subscriber};
use tracing_serde::fields::AsMap;
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::filter::{FilterExt, filter_fn};
use tracing_subscriber::fmt::format::{DefaultFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{EnvFilter, Layer};

use super::{Audience, traces};
use crate::settings::{Log, LogFormat};
use crate::terminal::AboveBars;

pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(
    audience: Audience,
    settings: &Log,
) -> Result<impl Layer<S> + use<S>, String> {
    let default = match audience {
        Audience::User => "off,precedent_models=info,precedent_forge=info",
        Audience::Operator(_) => "warn,precedent=info,qdrant_edge=error",
    };
    let filter = EnvFilter::try_new(settings.filter.as_deref().unwrap_or(default));
    let filter = filter.map_err(|error| format!("log.filter: {error}"))?;
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let lines = tracing_subscriber::fmt::layer().with_ansi(colour).with_writer(|| AboveBars);
    let lines = match (settings.format, audience) {
        (LogFormat::Json, _) => lines.event_format(JsonLine).boxed(),
        (LogFormat::Text, Audience::Operator(_)) => lines.fmt_fields(WithTraceId).boxed(),
        (LogFormat::Text, Audience::User) => lines.without_time().with_target(false).with_level(false).boxed(),
    };
    // What the spans know is in the trace.
    Ok(lines.with_filter(filter.and(filter_fn(|metadata| !metadata.is_span()))))
}

struct WithTraceId;

impl<'a> FormatFields<'a> for WithTraceId {
    fn format_fields<R: RecordFields>(&self, mut writer: Writer<'a>, fields: R) -> fmt::Result {
        DefaultFields::new().format_fields(writer.by_ref(), fields)?;
        traces::current().map_or(Ok(()), |span| write!(writer, " trace_id={}", span.trace_id()))
    }
}

/// One flat object, so that a log store finds `trace_id` without being told where.
struct JsonLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for JsonLine {
    fn format_event(&self, _: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let mut line = json!({
            "timestamp": humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
            "level": event.metadata().level().as_str().to_lowercase(),
            "target": event.metadata().target(),
        });
        if let Ok(Value::Object(fields)) = serde_json::to_value(event.field_map()) {
            fields.into_iter().for_each(|(name, value)| line[name] = value);
        }
        if let Some(span) = traces::current() {
            line["trace_id"] = span.trace_id().to_string().into();
            line["span_id"] = span.span_id().to_string().into();
        }
        writeln!(writer, "{line}")
    }
}
