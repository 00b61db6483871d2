//! Sets of repositories, as tokens, history groups and chat channels name them.

use std::fmt;

use crate::repo::Repo;

/// One repository, or all that are below a path. Its text form is stored, so that must not change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RepoPattern {
    Exact(Repo),
    /// The prefix is empty, or ends in a slash.
    Prefix(String),
}

impl RepoPattern {
    /// The pattern `*`.
    pub const ALL: Self = Self::Prefix(String::new());

    /// Parses `host/path`, `host/path/*` or `*`.
    pub fn parse(pattern: &str) -> Option<Self> {
        match pattern.trim().strip_suffix('*') {
            None => pattern.parse().ok().map(Self::Exact),
            Some("") => Some(Self::ALL),
            Some(prefix) if prefix.ends_with('/') => {
                // The prefix is normalised as the name of a repository below it would be.
                let example: Repo = format!("{prefix}x").parse().ok()?;
                Some(Self::Prefix(example.as_str().strip_suffix('x')?.to_owned()))
            }
            Some(_) => None,
        }
    }

    /// Parses patterns that are separated by commas or spaces.
    pub fn parse_list(list: &str) -> Option<Vec<Self>> {
        list.split([',', ' ', '\r']).filter(|pattern| !pattern.is_empty()).map(Self::parse).collect()
    }

    /// Whether the repository with this normalised name is in the set.
    pub fn covers(&self, name: &str) -> bool {
        match self {
            Self::Exact(repo) => repo.as_str() == name,
            Self::Prefix(prefix) => name.starts_with(prefix),
        }
    }

    /// Lists every pattern that covers `repo`.
    pub fn all_covering(repo: &Repo) -> Vec<Self> {
        let name = repo.as_str();
        let prefixes = name.match_indices('/').map(|(slash, _)| Self::Prefix(name[..=slash].to_owned()));
        prefixes.chain([Self::ALL, Self::Exact(repo.clone())]).collect()
    }
}

impl fmt::Display for RepoPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(repo) => repo.fmt(formatter),
            Self::Prefix(prefix) => write!(formatter, "{prefix}*"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_stands_only_for_whole_parts_of_a_path() {
        let pattern = RepoPattern::parse("https://H.com/a/*").unwrap();
        assert!(pattern.covers("h.com/a/x"));
        assert!(!pattern.covers("h.com/ab/x"));
        assert_eq!(RepoPattern::parse("h.com/a*"), None);
    }

    #[test]
    fn the_patterns_that_cover_a_repository_keep_their_stored_form() {
        let patterns = RepoPattern::all_covering(&"h.com/a/x".parse().unwrap());
        let texts: Vec<_> = patterns.iter().map(RepoPattern::to_string).collect();
        assert_eq!(texts, ["h.com/*", "h.com/a/*", "*", "h.com/a/x"]);
    }
}
