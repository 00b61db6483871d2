//! The HTTP face. A webhook is verified, stored and acknowledged, and nothing else happens while its sender waits.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::StreamExt;
use precedent_automation::{Automation, WebhookOutcome};
use precedent_chat::{ephemeral_response, read_slash_command};
use precedent_domain::Error;
use precedent_engine::{Deadline, run_blocking};
use precedent_forge::webhook::{self, WebhookError};
use precedent_forge::{ForgeKind, has_webhook_secret};
use precedent_platform::grpc::WebServer;
use precedent_settings::{Secret, Settings};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::metrics::METRICS;

/// Forges give up on a delivery after this long.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_SLASH_COMMAND_BYTES: usize = 256 << 10;
/// A larger body is verified and parsed on a blocking thread.
const MAX_INLINE_BODY_BYTES: usize = 256 << 10;
/// One permit for each byte of all bodies in memory. A signature covers a whole body, so strangers' are held too.
static BODY_BYTES: Semaphore = Semaphore::const_new(128 << 20);

/// A refusal of an HTTP request.
struct HttpError {
    status: StatusCode,
    cause: String,
}

/// A request's body, with its share of [`BODY_BYTES`].
struct BufferedBody {
    bytes: Vec<u8>,
    permits: Vec<SemaphorePermit<'static>>,
}

/// Whether the settings have a secret with which some sender could be verified.
pub(crate) fn has_secret(settings: &Settings) -> bool {
    has_webhook_secret(settings) || settings.mattermost.command_token.is_some()
}

/// Builds the HTTP server, if `webhooks.listen` asks for one.
pub(crate) fn server(
    settings: &Settings,
    automation: &Arc<Automation>,
) -> Result<Option<WebServer>, precedent_settings::Error> {
    let Some(address) = settings.webhooks.listen else { return Ok(None) };
    if automation.forges().is_empty() || !has_secret(settings) {
        let cause = "it needs a forge, and its `webhook_secret` or `mattermost.command_token`";
        return Err(precedent_settings::Error::bad_value("webhooks.listen", cause));
    }

    let mut router = Router::new().route("/healthz", get(async || "ok"));
    for forge in ForgeKind::ALL {
        let automation = automation.clone();
        let handler = async move |headers, body| handle_webhook(automation, forge, headers, body).await;
        router = router.route(&format!("/webhooks/{}", forge.name()), post(handler));
    }
    let automation = automation.clone();
    let token = settings.mattermost.command_token.clone();
    let handler = async move |body| handle_slash_command(&automation, token.as_ref(), body).await;
    router = router.route("/webhooks/mattermost", post(handler));
    Ok(Some(WebServer { address, setting: "`webhooks.listen`", router }))
}

async fn handle_webhook(automation: Arc<Automation>, forge: ForgeKind, headers: HeaderMap, body: Body) -> Response {
    let answer = |outcome: &str, status: StatusCode, detail: &str, value: Value| {
        METRICS.webhooks.with_label_values(&[forge.name(), outcome]).inc();
        (status, Json(json!({"outcome": outcome, detail: value}))).into_response()
    };
    match accept_webhook(automation, forge, headers, body).await {
        Ok(WebhookOutcome::Queued { job_id }) => answer("queued", StatusCode::ACCEPTED, "job", job_id.into()),
        Ok(WebhookOutcome::Duplicate { job_id }) => answer("duplicate", StatusCode::ACCEPTED, "job", job_id.into()),
        Ok(WebhookOutcome::Ignored) => answer("ignored", StatusCode::ACCEPTED, "job", Value::Null),
        Ok(WebhookOutcome::Deferred) => answer("deferred", StatusCode::ACCEPTED, "job", Value::Null),
        Err(HttpError { status, cause }) => {
            tracing::warn!(forge = forge.name(), cause, "a webhook was refused");
            let outcome = if status.is_server_error() { "unavailable" } else { "rejected" };
            answer(outcome, status, "cause", cause.into())
        }
    }
}

async fn accept_webhook(
    automation: Arc<Automation>,
    forge: ForgeKind,
    headers: HeaderMap,
    body: Body,
) -> Result<WebhookOutcome, HttpError> {
    let body = read_body(body, webhook::MAX_BYTES).await?;
    let is_small = body.bytes.len() <= MAX_INLINE_BODY_BYTES;
    let verifier = automation.clone();
    let verify = move || {
        let BufferedBody { bytes, permits: _permits } = body;
        verifier.forges().receive_webhook(forge, &headers, &bytes)
    };
    let delivery = if is_small { verify()? } else { run_blocking(verify).await? };
    Ok(automation.accept_webhook(delivery, &Deadline::from_now(DELIVERY_TIMEOUT)).await?)
}

async fn handle_slash_command(
    automation: &Automation,
    token: Option<&Secret>,
    body: Body,
) -> Result<Json<Value>, HttpError> {
    let Some(token) = token else {
        return Err(HttpError::new(StatusCode::NOT_FOUND, "this gateway has no `mattermost.command_token`"));
    };
    let Some(message) = read_slash_command(&read_body(body, MAX_SLASH_COMMAND_BYTES).await?.bytes, token) else {
        return Err(HttpError::new(StatusCode::UNAUTHORIZED, "the token is not `mattermost.command_token`"));
    };
    let reply = automation.accept_slash_command(message).await.unwrap_or("I cannot take this on now. Try again later.");
    Ok(Json(ephemeral_response(reply)))
}

async fn read_body(body: Body, max_bytes: usize) -> Result<BufferedBody, HttpError> {
    let too_large =
        || HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than {max_bytes} bytes"));
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_large());
    }
    let reading = async {
        let mut chunks = body.into_data_stream();
        let mut buffered = BufferedBody { bytes: Vec::new(), permits: Vec::new() };
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| HttpError::new(StatusCode::BAD_REQUEST, "the body was cut off"))?;
            if buffered.bytes.len() + chunk.len() > max_bytes {
                return Err(too_large());
            }
            let Ok(permit) = BODY_BYTES.try_acquire_many(chunk.len() as u32) else {
                return Err(HttpError::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "too many large bodies are arriving; try again",
                ));
            };
            buffered.permits.push(permit);
            buffered.bytes.extend(chunk);
        }
        Ok(buffered)
    };
    let outcome = tokio::time::timeout(DELIVERY_TIMEOUT, reading).await;
    outcome.unwrap_or_else(|_| Err(HttpError::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive")))
}

impl HttpError {
    fn new(status: StatusCode, cause: impl ToString) -> Self {
        Self { status, cause: cause.to_string() }
    }
}

impl From<WebhookError> for HttpError {
    fn from(error: WebhookError) -> Self {
        let status = match error {
            WebhookError::NotConfigured(_) => StatusCode::NOT_FOUND,
            WebhookError::BadSignature(_) => StatusCode::UNAUTHORIZED,
            WebhookError::InvalidPayload(_) => StatusCode::BAD_REQUEST,
        };
        Self::new(status, error)
    }
}

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        let status = if error.is_permanent() { StatusCode::BAD_REQUEST } else { StatusCode::SERVICE_UNAVAILABLE };
        Self::new(status, error)
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.status, self.cause).into_response()
    }
}
