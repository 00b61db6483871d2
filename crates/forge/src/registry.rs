//! Ties each [`ForgeKind`] to the folder that implements it.

use precedent_settings::Settings;

use crate::forge::ForgeSpec;
use crate::kind::ForgeKind;
use crate::{gitea, github, gitlab};

pub(crate) fn spec(kind: ForgeKind) -> &'static ForgeSpec {
    match kind {
        ForgeKind::GitHub => &github::SPEC,
        ForgeKind::GitLab => &gitlab::SPEC,
        ForgeKind::Gitea => &gitea::SPEC,
    }
}

/// Returns whether the settings give any forge a `webhook_secret`.
pub fn has_webhook_secret(settings: &Settings) -> bool {
    ForgeKind::ALL.into_iter().any(|kind| (spec(kind).settings)(settings).webhook_secret.is_some())
}
