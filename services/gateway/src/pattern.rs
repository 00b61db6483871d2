//! Sets of repositories, as tokens, groups and what is forgotten name them.

use std::fmt;

use precedent_forge::Repo;
use precedent_platform::settings;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Pattern {
    One(Repo),
    /// Every name that starts with this. It is empty, or ends in a slash.
    Under(String),
}

/// The repositories that the operator has told to share their history.
#[derive(Debug, Default)]
pub(crate) struct Groups(Vec<Vec<Pattern>>);

impl Pattern {
    /// Takes `host/path`, `host/path/*` or `*`.
    pub(crate) fn read(pattern: &str) -> Option<Self> {
        let repo = |name: &str| name.parse::<Repo>().ok();
        match pattern.trim().strip_suffix('*') {
            None => repo(pattern).map(Self::One),
            Some("") => Some(Self::Under(String::new())),
            // A prefix is normalised as the name of some repository under it would be.
            Some(prefix) if prefix.ends_with('/') => {
                Some(Self::Under(repo(&format!("{prefix}x"))?.as_str().strip_suffix('x')?.to_owned()))
            }
            Some(_) => None,
        }
    }

    /// With commas or spaces between them.
    pub(crate) fn read_list(list: &str) -> Option<Vec<Self>> {
        list.split([',', ' ', '\r']).filter(|it| !it.is_empty()).map(Self::read).collect()
    }

    pub(crate) fn covers(&self, name: &str) -> bool {
        match self {
            Self::One(repo) => repo.as_str() == name,
            Self::Under(prefix) => name.starts_with(prefix),
        }
    }

    /// Each pattern that covers `repo`, as text.
    pub(crate) fn all_covering(repo: &Repo) -> Vec<String> {
        let prefixes = repo.as_str().match_indices('/').map(|(at, _)| format!("{}*", &repo.as_str()[..=at]));
        prefixes.chain(["*".to_owned(), repo.to_string()]).collect()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(repo) => repo.fmt(formatter),
            Self::Under(prefix) => write!(formatter, "{prefix}*"),
        }
    }
}

impl Groups {
    pub(crate) fn read(text: Option<&str>) -> Result<Self, settings::Error> {
        let groups = text.unwrap_or_default().split([';', '\n']).map(Pattern::read_list).collect::<Option<_>>();
        let form = "it must be like `github.com/acme/*; example.com/a/app, example.com/b/lib`";
        groups.map(Self).ok_or_else(|| crate::bad_setting("history.groups", form))
    }

    /// Whether `repo` may recall the history of `other`. Two groups with a common member stay two groups.
    pub(crate) fn share(&self, repo: &str, other: &str) -> bool {
        let has = |group: &[Pattern], name| group.iter().any(|pattern| pattern.covers(name));
        repo == other || self.0.iter().any(|group| has(group, repo) && has(group, other))
    }

    pub(crate) fn includes(&self, repo: &Repo) -> bool {
        self.0.iter().flatten().any(|pattern| pattern.covers(repo.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_members_of_one_group_share() {
        let groups = Groups::read(Some("H.com/a/*, h.com/b/lib;\r\n h.com/b/lib h.com/c/app;")).unwrap();
        let shared = ["h.com/a/y", "h.com/b/lib", "h.com/c/app", "h.com/ab/x"].map(|it| groups.share("h.com/a/x", it));
        assert_eq!(shared, [true, true, false, false]);
        assert!(Groups::read(Some("h.com/a*")).is_err() && !Groups::read(None).unwrap().share("a/b", "a/c"));
        assert_eq!(Pattern::all_covering(&"h.com/a/x".parse().unwrap()), ["h.com/*", "h.com/a/*", "*", "h.com/a/x"]);
    }
}
