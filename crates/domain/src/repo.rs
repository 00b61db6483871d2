//! One name for a repository, however it was cloned.

use std::fmt;
use std::str::FromStr;

const MAX_NAME_BYTES: usize = 255;

/// A repository's normalised `host/path`: lower case, without scheme, credentials, port or `.git`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Repo(String);

/// The reason why a text names no repository. The message does not repeat the text, because a clone URL may hold a token.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the repository name {0}; give it as `host/path`, such as github.com/acme/widgets, or as a clone URL")]
pub struct InvalidRepo(&'static str);

impl InvalidRepo {
    /// The reason if no name is given.
    pub const EMPTY: Self = Self("is empty");
}

impl Repo {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Repo {
    type Err = InvalidRepo;

    /// Parses `host/path`, a URL, or ssh's `user@host:path`. A single word is a name under `local/`.
    fn from_str(text: &str) -> Result<Self, InvalidRepo> {
        let text = text.trim().to_lowercase();
        let (host, path) = split_host_and_path(&text);
        let path = path.trim_end_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let mut parts = vec![host];
        parts.extend(path.split('/').filter(|part| !part.is_empty()));

        if text.is_empty() {
            return Err(InvalidRepo::EMPTY);
        }
        if host.is_empty() || text.contains('\\') || parts.iter().any(|part| matches!(*part, "." | "..")) {
            return Err(InvalidRepo("is a folder"));
        }
        if parts.len() == 1 {
            if host != text {
                return Err(InvalidRepo("has a host but no path"));
            }
            parts.insert(0, "local");
        }
        let name = parts.join("/");
        if name.len() > MAX_NAME_BYTES {
            return Err(InvalidRepo("is longer than 255 bytes"));
        }
        if name.contains('*') {
            return Err(InvalidRepo("has a wildcard"));
        }
        if name.chars().any(|c| c.is_whitespace() || c.is_control()) {
            return Err(InvalidRepo("contains white space"));
        }
        Ok(Self(name))
    }
}

/// Splits an address into its host and its path, and drops any scheme, credentials, port, query and fragment.
fn split_host_and_path(address: &str) -> (&str, String) {
    let after_scheme = address.split_once("://").map(|(_, rest)| rest);
    let rest = after_scheme.unwrap_or(address);
    let rest = rest.split(['?', '#']).next().unwrap_or(rest);
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let is_bare_ipv6 = host.ends_with(']');
    let (host, after_colon) = host.rsplit_once(':').filter(|_| !is_bare_ipv6).unwrap_or((host, ""));
    // After a user and without a scheme, the colon starts the path, even if an owner's name is a number.
    let is_scp_style = after_scheme.is_none() && authority.contains('@');
    let is_port = !is_scp_style && after_colon.bytes().all(|byte| byte.is_ascii_digit());
    let path = if is_port { path.to_owned() } else { format!("{after_colon}/{path}") };
    (host, path)
}

impl fmt::Display for Repo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> Result<String, &'static str> {
        text.parse::<Repo>().map(|repo| repo.0).map_err(|error| error.0)
    }

    #[test]
    fn every_way_to_clone_gives_one_name() {
        for text in [
            "git.example.com/acme/sub/widgets",
            " Git.Example.com/Acme/sub/Widgets/ ",
            "git.example.com:8443/acme/sub/widgets",
            "https://git.example.com/acme/sub/widgets.git/",
            "https://ci:s3cret@git.example.com:8443/acme/sub/widgets.git?ref=main",
            "git@git.example.com:acme/sub/widgets.git",
            "git@git.example.com:/acme/sub/widgets",
            "ssh://git@git.example.com:2222/acme/sub/widgets.git",
        ] {
            assert_eq!(name(text).as_deref(), Ok("git.example.com/acme/sub/widgets"), "{text}");
        }
        assert_eq!(name("git@example.com:42/widgets").as_deref(), Ok("example.com/42/widgets"));
        assert_eq!(name("widgets").as_deref(), Ok("local/widgets"));
        assert_eq!(name("local/widgets").as_deref(), Ok("local/widgets"));
    }

    #[test]
    fn a_text_that_names_no_repository_is_refused() {
        assert_eq!(name(" "), Err("is empty"));
        for folder in ["/srv/git/widgets", "../widgets", "file:///srv/widgets", "C:\\src\\widgets"] {
            assert_eq!(name(folder), Err("is a folder"), "{folder}");
        }
        assert_eq!(name("https://example.com/"), Err("has a host but no path"));
        assert_eq!(name("example.com/a/*"), Err("has a wildcard"));
        assert_eq!(name("example.com/a b"), Err("contains white space"));
        assert_eq!(name(&"a/".repeat(200)), Err("is longer than 255 bytes"));
    }
}
