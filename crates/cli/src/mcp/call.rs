//! Runs one call of a tool: reports its progress, stops it if it is cancelled, and shapes its result.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ContentBlock, ProgressNotificationParam};
use rmcp::service::RequestContext;
use serde_json::Value;
use tokio::sync::watch;

use crate::exit::Failure;

/// The longest silence in a call. Clients give up on one that reports nothing for too long.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(10);

/// Where a call says what it is doing.
pub(super) type Activity = watch::Sender<String>;

/// A tool's result, for the agent's model and for programs.
pub(super) struct Outcome {
    /// The text that the command of the same job prints. Its colour codes are removed.
    pub(super) text: String,
    pub(super) json: Value,
    /// Whether the work is not whole, so that the agent must not rely on what is absent from it.
    pub(super) is_incomplete: bool,
}

impl From<(String, Value)> for Outcome {
    fn from((text, json): (String, Value)) -> Self {
        Self { text, json, is_incomplete: false }
    }
}

/// Runs `work` until it ends or is cancelled. Dropping it stops its models, here or on the server.
pub(super) async fn run<F: Future<Output = Result<Outcome, Failure>>>(
    context: RequestContext<RoleServer>,
    work: impl FnOnce(Activity) -> F,
) -> CallToolResult {
    let activity = Activity::new("Starting".to_owned());
    let outcome = tokio::select! {
        biased;
        () = context.ct.cancelled() => Err(Failure::failed("the call was cancelled")),
        outcome = Box::pin(work(activity.clone())) => outcome,
        never = report_progress(&context, activity.subscribe()) => never,
    };
    match outcome {
        Ok(Outcome { text, json, is_incomplete }) => {
            let content = vec![ContentBlock::text(anstream::adapter::strip_str(&text).to_string())];
            let mut result =
                if is_incomplete { CallToolResult::error(content) } else { CallToolResult::success(content) };
            result.structured_content = Some(json);
            result
        }
        Err(Failure { message, .. }) => CallToolResult::error(vec![ContentBlock::text(message)]),
    }
}

/// Sends the latest activity whenever it changes, and now and then besides, if the client has asked for progress.
async fn report_progress<T>(context: &RequestContext<RoleServer>, mut activity: watch::Receiver<String>) -> T {
    if let Some(token) = context.meta.get_progress_token() {
        // The number must grow with each notification, which the hunks that are done do not.
        for step in 1_u32.. {
            let message = activity.borrow_and_update().clone();
            let progress = ProgressNotificationParam::new(token.clone(), step.into()).with_message(message);
            if context.peer.notify_progress(progress).await.is_err() {
                break;
            }
            let _ = tokio::time::timeout(HEARTBEAT_INTERVAL, activity.changed()).await;
        }
    }
    std::future::pending().await
}
