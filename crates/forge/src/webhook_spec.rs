//! What a forge's `webhook.rs` must provide, and the pieces that it is built from.

use precedent_domain::MARKER_PREFIX;
use reqwest::header::HeaderMap;
use ring::hmac;

use crate::api::header;
use crate::json::JsonError;

/// How to read one forge's webhooks.
pub(crate) struct WebhookSpec {
    /// The header whose value stays the same when a delivery is repeated.
    pub(crate) delivery_id_header: &'static str,
    /// Returns whether a request proves that its sender knows the secret.
    pub(crate) is_authentic: fn(&WebhookRequest<'_>, secret: &str) -> bool,
    /// Says what an authentic request means. A pull request is given by its path below the forge's URL.
    ///
    /// This reads the payload in two steps. The first decides whether to act, and accepts any shape, so that an ignored
    /// event never fails. The second reads what the action needs, and fails if that is missing.
    pub(crate) parse_event: fn(&WebhookRequest<'_>) -> Result<Event, JsonError>,
}

pub(crate) struct WebhookRequest<'a> {
    pub(crate) headers: &'a HeaderMap,
    /// The body as it arrived.
    pub(crate) body: &'a [u8],
    /// The JSON, which is the body itself or the `payload` field of a form.
    pub(crate) payload: &'a [u8],
}

impl WebhookRequest<'_> {
    /// Returns a header's value, which is empty if the header is absent.
    pub(crate) fn header(&self, name: &str) -> &str {
        header(self.headers, name).unwrap_or_default()
    }
}

/// What a webhook means to Precedent.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// The pull request at this address may have something new to review.
    Changed(String),
    /// The labels or the description of the pull request at this address have changed.
    Edited(String),
    /// People have commented, reacted or resolved a thread on the pull request at this address, or have closed it.
    Discussed(String),
    /// The app has been installed for the account with this name.
    Installed(String),
    /// There is nothing to act on.
    Other,
}

/// Checks, in constant time, that `hex_signature` is the HMAC-SHA256 of `message`.
pub(crate) fn is_valid_signature(secret: &str, message: &[u8], hex_signature: &str) -> bool {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    hex::decode(hex_signature).is_ok_and(|signature| hmac::verify(&key, message, &signature).is_ok())
}

/// Returns whether Precedent posted the comment. Acting on the webhook of such a comment would start a loop.
pub(crate) fn is_own_comment(body: &str) -> bool {
    body.lines().any(|line| line.starts_with(MARKER_PREFIX))
}
