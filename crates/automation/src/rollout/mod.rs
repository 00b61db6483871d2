//! The file that `rollout.file` names, in which the operator says how each set of repositories is reviewed.
//!
//! Every entry that matches a repository applies to it, and a later entry overrides an earlier one, key by key.

mod skip;

use precedent_analysis::Defaults;
use precedent_domain::{Repo, RepoPattern};
use precedent_settings::{CommitStatus, Settings, read_toml};
use serde::Deserialize;
pub(crate) use skip::{Skip, Skips};

pub(crate) struct Rollout {
    entries: Vec<Entry>,
    /// The value of `pull_requests.commit_status`.
    commit_status: CommitStatus,
}

/// What Precedent does by itself on a repository's pull requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display, strum::EnumString)]
#[serde(try_from = "String")]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub(crate) enum Mode {
    /// It does nothing.
    Off,
    /// It reviews them and stores the results, and posts nothing.
    Shadow,
    Live,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct RolloutFile {
    #[serde(default)]
    repos: Vec<Entry>,
}

/// A `[[repos]]` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(rename = "match")]
    patterns: Vec<Pattern>,
    mode: Option<Mode>,
    commit_status: Option<CommitStatus>,
    #[serde(default)]
    skip: Skips,
    defaults: Option<Defaults>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(RepoPattern);

impl Rollout {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Self, precedent_settings::Error> {
        let file = match &settings.rollout.file {
            Some(path) => read_toml(path).map_err(|cause| {
                precedent_settings::Error::bad_value("rollout.file", format!("cannot use {}: {cause}", path.display()))
            })?,
            None => RolloutFile::default(),
        };
        Ok(Self { entries: file.repos, commit_status: settings.pull_requests.commit_status })
    }

    /// Refuses a pattern that decides something on pull requests, but lies on no forge. It would leave them live.
    pub(crate) fn check_patterns(&self, repo_prefixes: &[&str]) -> Result<(), precedent_settings::Error> {
        let deciding = self.entries.iter().filter(|entry| entry.mode.is_some() || entry.commit_status.is_some());
        for Pattern(pattern) in deciding.flat_map(|entry| &entry.patterns) {
            let text = pattern.to_string();
            let is_on = |prefix: &&str| text.starts_with(prefix) || pattern.covers(prefix);
            if !repo_prefixes.is_empty() && !repo_prefixes.iter().any(is_on) {
                let cause = format!("`{text}` is on no forge; a name starts with {}", repo_prefixes.join(" or "));
                return Err(precedent_settings::Error::bad_value("rollout.file", cause));
            }
        }
        Ok(())
    }

    pub(crate) fn mode(&self, repo: &Repo) -> Mode {
        self.entries_for(repo).filter_map(|entry| entry.mode).next_back().unwrap_or(Mode::Live)
    }

    pub(crate) fn commit_status(&self, repo: &Repo) -> CommitStatus {
        self.entries_for(repo).filter_map(|entry| entry.commit_status).next_back().unwrap_or(self.commit_status)
    }

    /// Returns a commit status that some repository gets, or `Off` if none does.
    pub(crate) fn any_commit_status(&self) -> CommitStatus {
        let mut statuses = self.entries.iter().filter_map(|entry| entry.commit_status);
        statuses.find(|&status| status != CommitStatus::Off).unwrap_or(self.commit_status)
    }

    pub(crate) fn skips(&self, repo: &Repo) -> Skips {
        self.entries_for(repo).fold(Skips::default(), |earlier, entry| entry.skip.clone().over(earlier))
    }

    /// Returns the defaults for the repository's settings. A later one overrides an earlier one.
    pub(crate) fn defaults(&self, repo: &Repo) -> Vec<Defaults> {
        self.entries_for(repo).filter_map(|entry| entry.defaults.clone()).collect()
    }

    fn entries_for(&self, repo: &Repo) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.patterns.iter().any(|pattern| pattern.0.covers(repo.as_str())))
    }
}

impl TryFrom<String> for Mode {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse().map_err(|_| "a mode is off, shadow or live")
    }
}

impl TryFrom<String> for Pattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        RepoPattern::parse(&text).map(Self).ok_or("each entry of `match` is host/path, host/path/* or *")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Rollout, String> {
        let file: RolloutFile = precedent_text::toml::parse(text)?;
        Ok(Rollout { entries: file.repos, commit_status: CommitStatus::Info })
    }

    #[test]
    fn a_later_entry_overrides_only_the_keys_that_it_has() {
        let rollout = parse(
            r#"repos = [
                {match = ["h.com/a/*"], mode = "Shadow", commit_status = "off", skip.labels = ["x"]},
                {match = ["H.com/a/app", "h.com/b/app"], mode = "live", skip.authors = ["bot"]},
            ]"#,
        );
        let rollout = rollout.unwrap();
        let of = |name: &str| {
            let repo = name.parse().unwrap();
            (rollout.mode(&repo), rollout.commit_status(&repo), rollout.skips(&repo).reads_edits())
        };
        assert_eq!(of("h.com/a/lib"), (Mode::Shadow, CommitStatus::Off, true));
        assert_eq!(of("h.com/a/app"), (Mode::Live, CommitStatus::Off, true));
        assert_eq!(of("h.com/c/app"), (Mode::Live, CommitStatus::Info, false));
    }

    #[test]
    fn a_mode_for_repositories_on_no_forge_is_refused() {
        let check = |entry: &str| parse(&format!("repos = [{{{entry}}}]")).unwrap().check_patterns(&["h.com/git/"]);
        let error = check("match = ['acme/*'], mode = 'shadow'").unwrap_err().to_string();
        assert!(error.contains("`acme/*` is on no forge; a name starts with h.com/git/"), "{error}");
        assert!(check("match = ['*', 'h.com/*', 'h.com/git/a/*', 'h.com/git/a/b'], mode = 'off'").is_ok());
        assert!(check("match = ['elsewhere.com/*'], defaults.effort = 'quick'").is_ok());
    }

    #[test]
    fn a_mistake_is_named() {
        let rule = "[[repos.defaults.rule]]\nid = 'a'\nseverity = 'info'\nmessage = 'm'\npattern = 'x'";
        for (keys, cause) in [
            ("mode = 'quiet'", "line 3: a mode is off, shadow or live"),
            ("skip.author = ['a']", "unknown field `author`"),
            ("skip.titles = ['(']", "unclosed group"),
            ("skip.titles = ['a|']", "matches every title"),
            ("skip.markers = [' ']", "a marker cannot be empty"),
            ("defaults.ignore = ['a']", "`ignore` belongs in each repository's own settings"),
            ("defaults.effort = 'most'", "an effort is auto"),
            (rule, "name the rule `a` as `org.a`"),
        ] {
            let error = parse(&format!("[[repos]]\nmatch = ['*']\n{keys}")).err().unwrap();
            assert!(error.contains(cause), "{error}");
        }
    }
}
