//! The pull requests that get no review unless someone asks for one.

use globset::{GlobBuilder, GlobMatcher};
use precedent_forge::PullRequest;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

/// A `[repos.skip]` table. Letter case does not matter in any of it.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Skips {
    authors: Option<Vec<NamePattern>>,
    target_branches: Option<Vec<NamePattern>>,
    labels: Option<Vec<NamePattern>>,
    titles: Option<Vec<TitlePattern>>,
    markers: Option<Vec<Marker>>,
}

/// What a pull request is skipped for. The names label a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Skip {
    Author,
    TargetBranch,
    Label,
    Title,
    Marker,
}

/// A name in which `*` stands for any text. Nothing else is special, because `renovate[bot]` is a login.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct NamePattern(GlobMatcher);

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct TitlePattern(Regex);

/// A text to look for in a description, in lower case.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct Marker(String);

impl Skips {
    /// Takes each list that these skips lack from the `earlier` ones.
    pub(super) fn over(self, earlier: Self) -> Self {
        Self {
            authors: self.authors.or(earlier.authors),
            target_branches: self.target_branches.or(earlier.target_branches),
            labels: self.labels.or(earlier.labels),
            titles: self.titles.or(earlier.titles),
            markers: self.markers.or(earlier.markers),
        }
    }

    /// Whether an edit of the labels or of the description can start or end a skip.
    pub(crate) fn reads_edits(&self) -> bool {
        self.labels.is_some() || self.markers.is_some()
    }

    /// Returns the first reason to skip a pull request.
    pub(crate) fn find(&self, pull: &PullRequest) -> Option<Skip> {
        let names = |patterns: &Option<Vec<NamePattern>>, name: &str| {
            patterns.iter().flatten().any(|pattern| pattern.0.is_match(name))
        };
        let description = pull.description.to_lowercase();
        let reasons = [
            (Skip::Author, pull.author().is_some_and(|author| names(&self.authors, author))),
            (Skip::TargetBranch, names(&self.target_branches, pull.target_branch())),
            (Skip::Label, pull.labels().iter().any(|label| names(&self.labels, label))),
            (Skip::Title, self.titles.iter().flatten().any(|title| title.0.is_match(&pull.title))),
            (Skip::Marker, self.markers.iter().flatten().any(|marker| description.contains(&marker.0))),
        ];
        reasons.into_iter().find(|&(_, applies)| applies).map(|(skip, _)| skip)
    }
}

impl Skip {
    /// Returns the words that follow "skipped for".
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Author => "its author",
            Self::TargetBranch => "its target branch",
            Self::Label => "a label",
            Self::Title => "its title",
            Self::Marker => "a marker in its description",
        }
    }
}

impl TryFrom<String> for NamePattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parts: Vec<_> = text.trim().split('*').map(globset::escape).collect();
        let glob = GlobBuilder::new(&parts.join("*")).case_insensitive(true).backslash_escape(false).build()?;
        Ok(Self(glob.compile_matcher()))
    }
}

impl TryFrom<String> for TitlePattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let regex = RegexBuilder::new(&text).case_insensitive(true).build();
        let regex = regex.map_err(|error| precedent_text::one_line(&error.to_string()))?;
        if regex.is_match("") {
            return Err("a pattern in `titles` matches every title".to_owned());
        }
        Ok(Self(regex))
    }
}

impl TryFrom<String> for Marker {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("a marker cannot be empty") } else { Ok(Self(text.to_lowercase())) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_star_is_special_in_a_name() {
        for (pattern, name, is_match) in [
            ("renovate[bot]", "Renovate[bot]", true),
            ("renovate[bot]", "renovateb", false),
            ("*[bot]", "dependabot[bot]", true),
            ("release/*", "release/1/hotfix", true),
            ("release/*", "prerelease/1", false),
            ("why?", "whys", false),
        ] {
            assert_eq!(
                NamePattern::try_from(pattern.to_owned()).unwrap().0.is_match(name),
                is_match,
                "{pattern} {name}"
            );
        }
    }
}
