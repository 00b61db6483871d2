//! The repositories that the operator has told to share their history (`history.groups` and `history.post_groups`).

use precedent_domain::{Repo, RepoPattern};

#[derive(Debug)]
pub(super) struct Groups(Vec<Vec<RepoPattern>>);

impl Groups {
    /// Parses lists of patterns, which are separated by semicolons or lines. `key` names the setting.
    pub(super) fn parse(key: &'static str, setting: &str) -> Result<Self, precedent_settings::Error> {
        let groups: Option<_> = setting.split([';', '\n']).map(RepoPattern::parse_list).collect();
        let form = "it must be like `github.com/acme/*; example.com/a/app, example.com/b/lib`";
        groups.map(Self).ok_or_else(|| precedent_settings::Error::bad_value(key, form))
    }

    /// Whether `repo` may recall the history of `other`. Two groups with a common member stay two groups.
    pub(super) fn share(&self, repo: &str, other: &str) -> bool {
        let is_member = |group: &[RepoPattern], name| group.iter().any(|pattern| pattern.covers(name));
        repo == other || self.0.iter().any(|group| is_member(group, repo) && is_member(group, other))
    }

    /// Whether `repo` is in any group.
    pub(super) fn include(&self, repo: &Repo) -> bool {
        self.0.iter().flatten().any(|pattern| pattern.covers(repo.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_members_of_one_group_share() {
        let groups = Groups::parse("key", "H.com/a/*, h.com/b/lib;\r\n h.com/b/lib h.com/c/app;").unwrap();
        let shared =
            ["h.com/a/y", "h.com/b/lib", "h.com/c/app", "h.com/ab/x"].map(|other| groups.share("h.com/a/x", other));
        assert_eq!(shared, [true, true, false, false]);
        assert!(!Groups::parse("key", "").unwrap().share("a/b", "a/c"));
        assert!(Groups::parse("key", "h.com/a*").is_err());
    }
}
