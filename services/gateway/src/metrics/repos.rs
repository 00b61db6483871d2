//! The only metrics that name a repository. `metrics.max_repos` bounds their labels.

use std::collections::HashSet;

use parking_lot::Mutex;
use precedent_domain::{Repo, Review};
use precedent_store::Feedback;
use strum::VariantNames;

use super::registry::METRICS;

/// The label of all repositories beyond the bound, and of reviews that name none. A repository's name has a slash.
const OTHER: &str = "other";

/// The repositories that have a label of their own, which are the first that this gateway has worked for.
pub(crate) struct RepoMetrics {
    labelled: Mutex<HashSet<Repo>>,
    max_repos: usize,
}

impl RepoMetrics {
    pub(crate) fn new(max_repos: u16) -> Self {
        create_series(OTHER);
        Self { labelled: Mutex::default(), max_repos: max_repos.into() }
    }

    /// Returns the repository's label. Ask when work starts, so that its series are there before they first grow.
    pub(crate) fn label<'a>(&self, repo: Option<&'a Repo>) -> &'a str {
        let Some(repo) = repo else { return OTHER };
        let mut labelled = self.labelled.lock();
        if labelled.len() < self.max_repos && labelled.insert(repo.clone()) {
            create_series(repo.as_str());
        }
        if labelled.contains(repo) { repo.as_str() } else { OTHER }
    }

    pub(crate) fn count_tokens(label: &str, review: &Review) {
        let (input, output) = review.model_tokens();
        METRICS.repo_tokens.with_label_values(&[label, "input"]).inc_by(input);
        METRICS.repo_tokens.with_label_values(&[label, "output"]).inc_by(output);
    }

    pub(crate) fn count_feedback(&self, repo: &Repo, feedback: Feedback) {
        METRICS.repo_feedback.with_label_values(&[self.label(Some(repo)), feedback.name()]).inc();
    }
}

fn create_series(label: &str) {
    for kind in ["input", "output"] {
        METRICS.repo_tokens.with_label_values(&[label, kind]);
    }
    for feedback in Feedback::VARIANTS {
        METRICS.repo_feedback.with_label_values(&[label, feedback]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repositories_beyond_the_bound_share_one_label() {
        let metrics = RepoMetrics::new(2);
        let repos: Vec<Repo> = ["h/a", "h/b", "h/c", "h/a"].map(|name| name.parse().unwrap()).into();
        let labels: Vec<_> = repos.iter().map(|repo| metrics.label(Some(repo))).collect();
        assert_eq!(labels, ["h/a", "h/b", OTHER, "h/a"]);
        assert_eq!(RepoMetrics::new(0).label(repos.first()), OTHER);
    }
}
