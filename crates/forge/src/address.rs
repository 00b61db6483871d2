//! Recognises the address of a pull request, on any forge.

/// The text that comes before a pull request's number on GitLab, in GitLab's older addresses, on GitHub and on Gitea.
const SEPARATORS: [&str; 4] = ["/-/merge_requests/", "/merge_requests/", "/pull/", "/pulls/"];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct PullRequestAddress<'a> {
    pub(crate) repo_url: &'a str,
    pub(crate) number: u32,
}

impl<'a> PullRequestAddress<'a> {
    /// Parses the URL of a pull request's page, or of anything below it.
    pub(crate) fn parse(url: &'a str) -> Option<Self> {
        let (repo_url, rest) = SEPARATORS.iter().find_map(|separator| split_before_number(url, separator))?;
        let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some(Self { repo_url, number: digits.parse().ok()? })
    }
}

/// Splits `url` at the last `separator` that a digit follows.
fn split_before_number<'a>(url: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    // An owner or a repository may be called `pull` too. Two matches then share a slash, so the search leaves it out.
    url.rmatch_indices(separator.trim_end_matches('/')).find_map(|(start, _)| {
        let rest = url[start..].strip_prefix(separator)?;
        rest.starts_with(|c: char| c.is_ascii_digit()).then_some((&url[..start], rest))
    })
}
