//! Ties each [`ForgeKind`] to the folder that implements it.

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
