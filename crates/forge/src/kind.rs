//! The list of supported forges.

/// A supported forge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum ForgeKind {
    /// github.com, or GitHub Enterprise Server.
    GitHub,
    /// gitlab.com, or a self-managed GitLab.
    GitLab,
    /// A Gitea server.
    Gitea,
}

impl ForgeKind {
    /// Every supported forge.
    pub const ALL: [Self; 3] = [Self::GitHub, Self::GitLab, Self::Gitea];

    /// Returns the lower-case name, which also names the forge's section of the settings and its webhook route.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_are_those_of_the_settings() {
        assert_eq!(ForgeKind::ALL.map(ForgeKind::name), ["github", "gitlab", "gitea"]);
    }
}
