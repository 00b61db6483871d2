//! What the tests share: a gateway, the stand-ins around it, and the code under review.

pub(crate) mod code;
pub(crate) mod fixture;
pub(crate) mod gateway;
pub(crate) mod github;
pub(crate) mod mattermost;
pub(crate) mod server;
pub(crate) mod services;
pub(crate) mod wait;

/// Asserts that a text contains another, and shows both if it does not.
#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
