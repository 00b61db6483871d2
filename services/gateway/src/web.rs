//! The HTTP port. A webhook is verified, stored and acknowledged, and nothing else happens while its sender waits.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::StreamExt;
use precedent_chat::{read_slash_command, slash_answer};
use precedent_forge::Kind;
use precedent_forge::webhook::{Delivery, Event, MAX_BYTES, Rejection};
use precedent_platform::grpc::Web;
use precedent_platform::settings;
use serde_json::json;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::deadline::Deadline;
use crate::jobs::metrics::DELIVERY;
use crate::jobs::{Task, enqueue};
use crate::pulls::PullRequest;
use crate::{Gateway, bad_setting, chat, off_thread};

/// Forges give up after this long.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_COMMAND_BYTES: usize = 256 << 10;
/// A larger body is checked where it holds up no other.
const SMALL_BYTES: usize = 256 << 10;
/// A signature is of the whole body, so strangers' bodies must be held too. These are all their bytes together.
static ROOM: Semaphore = Semaphore::const_new(128 << 20);

type Refusal = (StatusCode, String);

pub(crate) fn expects_calls(settings: &settings::Settings) -> bool {
    let secrets = [&settings.github.forge, &settings.gitlab, &settings.gitea].map(|it| &it.webhook_secret);
    secrets.iter().any(|it| it.is_some()) || settings.mattermost.command_token.is_some()
}

pub(crate) fn routes(gateway: &Arc<Gateway>) -> Result<Option<Web>, settings::Error> {
    let settings = &gateway.settings;
    let Some(address) = settings.webhooks.listen else { return Ok(None) };
    if gateway.forges.is_empty() || !expects_calls(settings) {
        return Err(bad_setting(
            "webhooks.listen",
            "it needs a forge, and its `webhook_secret` or `mattermost.command_token`",
        ));
    }
    let own = gateway.clone();
    let slash = post(async move |body| slash_command(&own, body).await);
    let router = Router::new().route("/healthz", get(async || "ok")).route("/webhooks/mattermost", slash);
    let router = Kind::ALL.into_iter().fold(router, |router, kind| {
        let own = gateway.clone();
        router.route(
            &format!("/webhooks/{}", kind.name()),
            post(async move |headers, body| webhook(&own, kind, headers, body).await),
        )
    });
    Ok(Some(Web { address, setting: "`webhooks.listen`", router }))
}

async fn webhook(gateway: &Arc<Gateway>, kind: Kind, headers: HeaderMap, body: Body) -> Response {
    let (outcome, response) = match accept(gateway, kind, headers, body).await {
        Ok((outcome, job)) => {
            (outcome, (StatusCode::ACCEPTED, Json(json!({"outcome": outcome, "job": job}))).into_response())
        }
        Err((status, cause)) => {
            tracing::warn!(forge = kind.name(), cause, "a webhook was refused");
            let outcome = if status.is_server_error() { "unavailable" } else { "rejected" };
            (outcome, (status, Json(json!({"outcome": outcome, "cause": cause}))).into_response())
        }
    };
    DELIVERY.webhooks.with_label_values(&[kind.name(), outcome]).inc();
    response
}

/// What became of it, and its job's id.
async fn accept(
    gateway: &Arc<Gateway>,
    kind: Kind,
    headers: HeaderMap,
    body: Body,
) -> Result<(&'static str, Option<String>), Refusal> {
    let ((body, room), own) = (read(body, MAX_BYTES).await?, gateway.clone());
    let is_small = body.len() <= SMALL_BYTES;
    let receive = move || (own.forges.receive(kind, &headers, &body), room).0;
    let Delivery { id, event } = if is_small { receive() } else { off_thread(receive).await }.map_err(|rejection| {
        let status = match rejection {
            Rejection::NotSetUp(_) => StatusCode::NOT_FOUND,
            Rejection::Unsigned(_) => StatusCode::UNAUTHORIZED,
            Rejection::Garbled => StatusCode::BAD_REQUEST,
        };
        (status, rejection.to_string())
    })?;
    let (task, address) = match event {
        Event::Changed(address) => (Task::Review, Some(address)),
        Event::Discussed(address) => (Task::Discussion, Some(address)),
        Event::Installed(account) if gateway.settings.webhooks.installation_url.is_some() => {
            (Task::Installation { account }, None)
        }
        Event::Installed(_) | Event::Other => return Ok(("ignored", None)),
    };
    let pull = address.map(|it| PullRequest::at(gateway, &it, &Deadline::from_now(PATIENCE))).transpose();
    let job = task.job(&id, pull.map_err(|it| (StatusCode::BAD_REQUEST, it.message().to_owned()))?.as_ref());
    let id = job.id.clone();
    match enqueue(gateway, job).await {
        Ok(is_new) => Ok((if is_new { "queued" } else { "duplicate" }, Some(id))),
        Err(status) => Err((StatusCode::SERVICE_UNAVAILABLE, status.message().to_owned())),
    }
}

async fn slash_command(gateway: &Arc<Gateway>, body: Body) -> Result<Json<serde_json::Value>, Refusal> {
    let token = gateway.settings.mattermost.command_token.as_ref();
    let token = token.ok_or((StatusCode::NOT_FOUND, "this gateway has no `mattermost.command_token`".to_owned()))?;
    let message = read_slash_command(&read(body, MAX_COMMAND_BYTES).await?.0, token);
    let message =
        message.ok_or((StatusCode::UNAUTHORIZED, "the token is not `mattermost.command_token`".to_owned()))?;
    Ok(Json(slash_answer(chat::hear(gateway, message).await.unwrap_or("I cannot take this on now. Try again later."))))
}

async fn read(body: Body, most: usize) -> Result<(Vec<u8>, Vec<SemaphorePermit<'static>>), Refusal> {
    let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than {most} bytes"));
    if axum::body::HttpBody::size_hint(&body).lower() > most as u64 {
        return Err(too_large());
    }
    let (mut chunks, mut bytes, mut room) = (body.into_data_stream(), Vec::new(), Vec::new());
    let reading = async {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.or(Err((StatusCode::BAD_REQUEST, "the body was cut off".to_owned())))?;
            (bytes.len() + chunk.len() <= most).then_some(()).ok_or_else(too_large)?;
            let busy =
                |_| (StatusCode::SERVICE_UNAVAILABLE, "too many large bodies are arriving; try again".to_owned());
            room.push(ROOM.try_acquire_many(chunk.len() as u32).map_err(busy)?);
            bytes.extend(chunk);
        }
        Ok(())
    };
    let late = (StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive".to_owned());
    tokio::time::timeout(PATIENCE, reading).await.unwrap_or(Err(late)).map(|()| (bytes, room))
}
