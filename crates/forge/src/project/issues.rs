//! Finding and fetching the issues that a pull request's description links in its own repository.

use std::sync::LazyLock;

use precedent_domain::LinkedIssue;
use regex::Regex;

use super::Project;
use crate::changes::PullRequest;
use crate::error::Error;
use crate::registry;

/// The most references that are looked up. Some turn out to be pull requests.
const MAX_LOOKUPS: usize = 6;

/// The parts of a description in which a reference is no link: a template's comments, code, and quoted lines.
static UNLINKED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?sm)<!--.*?-->|```.*?```|`[^`\n]*`|^ *>[^\n]*"));
/// A reference, with the word before it if that closes an issue. The repository is a name or an address, or is left out.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let closing = r"\b(?<closing>close[sd]?|fix(?:e[sd])?|resolve[sd]?|implement(?:s|ed)?):? +";
    let address = r"(?<address>https?://[^\s<>()\[\]]+?)(?:/-)?/(?:issues|work_items)/";
    let short = r"(?<name>[0-9A-Za-z&_./:-]*)#";
    regex(&format!(r"(?i)(?:{closing})?(?:{address}|{short})(?<number>[0-9]{{1,9}})\b"))
});

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the tests compile it")
}

impl Project {
    /// Fetches the issues that a pull request links, those that it says it closes first. Confidential ones are left out.
    pub async fn linked_issues(&self, pull: &PullRequest) -> Result<Vec<LinkedIssue>, Error> {
        let issue_path = registry::spec(self.kind).issue_path;
        let mut issues = Vec::new();
        for number in referenced_numbers(&pull.description, &self.url) {
            if issues.len() < LinkedIssue::MAX_PER_CHANGE
                && let Some(issue) = self.forge.issue(number).await?
            {
                issues.push(LinkedIssue { url: format!("{}/{issue_path}/{number}", self.url), ..issue });
            }
        }
        Ok(issues)
    }
}

fn referenced_numbers(description: &str, repo_url: &str) -> Vec<u32> {
    let repo_url = repo_url.to_lowercase();
    let text = UNLINKED.replace_all(description, " ");
    let own_references = REFERENCE.captures_iter(&text).filter(|reference| {
        let part = |name| reference.name(name).map(|part| part.as_str().to_lowercase());
        match (part("address"), part("name")) {
            (Some(address), _) => address == repo_url,
            (_, Some(name)) => name.is_empty() || (name.contains('/') && repo_url.ends_with(&format!("/{name}"))),
            _ => false,
        }
    });
    let mut references: Vec<_> = own_references.collect();
    references.sort_by_key(|reference| reference.name("closing").is_none());

    let mut numbers = Vec::new();
    for number in references.iter().filter_map(|reference| reference["number"].parse().ok()) {
        if number > 0 && numbers.len() < MAX_LOOKUPS && !numbers.contains(&number) {
            numbers.push(number);
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(description: &str) -> Vec<u32> {
        referenced_numbers(description, "https://example.com/acme/app")
    }

    #[test]
    fn every_way_to_link_an_issue_counts_and_one_that_is_closed_comes_first() {
        let description = "See #1 (#2), Acme/App#3 and [this](https://example.com/acme/app/-/issues/4).\r\n\
                           FIXES: https://example.com/Acme/app/issues/5#note, and #1 again.";
        assert_eq!(numbers(description), [5, 1, 2, 3, 4]);
    }

    #[test]
    fn another_repositorys_issue_and_a_mere_number_do_not() {
        for description in [
            "Fixes other/app#1 and https://example.com/other/app/issues/2 and https://elsewhere.invalid/acme/app/issues/3",
            "<!-- For example:\nFixes #123 -->",
            "`#1`\n```\n#2\n```\n> #3",
            "The colour #123abc, &#39;, and https://example.com/page#4",
        ] {
            assert_eq!(numbers(description), [0; 0], "{description}");
        }
    }
}
