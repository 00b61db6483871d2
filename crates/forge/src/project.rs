//! One repository on a forge, and the review comments of its pull requests.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use async_trait::async_trait;
use precedent_history::{Outcome, ReviewComment, Versions};
use precedent_platform::settings::{self, HttpUrl, Settings};
use tokio::time::Instant;

use crate::Repo;
use crate::api::{Api, Error};
use crate::gitea::Gitea;
use crate::github::GitHub;
use crate::gitlab::GitLab;

/// The lines that a comment is stored with, if its forge gives it none.
const HUNK_LINES: usize = 8;

pub struct Project {
    pub repo: Repo,
    /// Its page.
    url: String,
    forge: Box<dyn Forge>,
}

/// What earlier syncs have recorded.
#[derive(Debug, Default)]
pub struct Synced {
    /// By pull request. That of an open one is empty, so it is never up to date.
    pub versions: BTreeMap<u32, String>,
    pub cursor: String,
}

/// All review comments of one pull request.
#[derive(Debug, Default)]
pub struct Discussion {
    pub version: String,
    /// How its comments' links start.
    pub url_prefix: String,
    /// Replies come last.
    pub comments: Vec<ReviewComment>,
    /// Why each of the others could not be read.
    pub bad_rows: Vec<String>,
}

/// It can only read.
#[async_trait]
pub(crate) trait Forge: Send + Sync {
    /// The version of every pull request that may have comments, and a cursor that makes the next listing cheaper.
    async fn survey(&self, synced: &Synced) -> Result<Synced, Error>;

    /// None if it has been deleted.
    async fn pull_request(&self, number: u32) -> Result<Option<PullRequest>, Error>;

    async fn file(&self, path: &str, commit: &str) -> Result<Option<String>, Error>;
}

pub(crate) struct PullRequest {
    pub(crate) version: String,
    pub(crate) url: String,
    pub(crate) author: String,
    /// Its last commit, if it was merged.
    pub(crate) merged_head: Option<String>,
    pub(crate) notes: Vec<Result<Note, String>>,
}

/// A comment, and the lines of one commit that it is on.
pub(crate) struct Note {
    pub(crate) comment: ReviewComment,
    pub(crate) commit: String,
    /// The file's name in that commit.
    pub(crate) path: String,
    pub(crate) lines: RangeInclusive<u32>,
    /// That of the last line in a diff.
    pub(crate) marker: char,
}

impl Project {
    /// `address` is a repository's page or clone URL. It only chooses among the forges that the settings name.
    pub fn at(address: &str, settings: &Settings, deadline: Instant) -> Result<Self, Error> {
        let page = address.split("/-/").next().unwrap_or(address);
        let name = page.parse::<Repo>().map_err(|error| Error::Usage(error.to_string()))?;
        let port = page.parse::<HttpUrl>().ok().and_then(|url| url.join([]).port());
        let forges = [
            ("github", &settings.github, Some("https://github.com")),
            ("gitlab", &settings.gitlab, Some("https://gitlab.com")),
            ("gitea", &settings.gitea, None),
        ];
        let candidates = forges.into_iter().filter_map(|(section, settings::Forge { url, token }, public)| {
            let site: HttpUrl = url.clone().or_else(|| public?.parse().ok())?;
            let front = site.join(["x"]).as_str().parse::<Repo>().ok()?.as_str().strip_suffix('x')?.to_owned();
            let path = name.as_str().strip_prefix(&front).filter(|_| port.is_none() || port == site.join([]).port())?;
            Some((section, site, token.clone(), front, path))
        });
        let (section, site, token, front, path) = candidates.max_by_key(|it| it.3.len()).ok_or_else(|| {
            Error::Usage(format!(
                "no forge is set up for {name}; put its address in `github.url`, `gitlab.url` or `gitea.url`"
            ))
        })?;
        let parts: Vec<_> = path.split('/').take(if section == "gitlab" { usize::MAX } else { 2 }).collect();
        let path = parts.join("/");
        let repo = format!("{front}{path}").parse().ok().filter(|_| parts.len() > 1);
        let repo = repo.ok_or_else(|| Error::Usage(format!("{name} is an owner, not a repository")))?;
        let url = format!("{site}/{path}");
        let api = |base, root: &[&[&str]]| {
            Api::new(
                section,
                base,
                root.concat().into_iter().map(str::to_owned).collect(),
                token,
                &settings.tls,
                deadline,
            )
        };
        let forge: Box<dyn Forge> = match section {
            "github" if front == "github.com/" => {
                Box::new(GitHub(api("https://api.github.com".parse().map_err(Error::Usage)?, &[&["repos"], &parts])?))
            }
            "github" => Box::new(GitHub(api(site, &[&["api", "v3", "repos"], &parts])?)),
            "gitlab" => Box::new(GitLab(api(site, &[&["api", "v4", "projects", &path]])?)),
            _ => Box::new(Gitea(api(site, &[&["api", "v1", "repos"], &parts])?)),
        };
        Ok(Self { repo, url, forge })
    }

    /// The pull requests to read again, newest first, and the cursor to record once that is done.
    pub async fn stale(&self, synced: &Synced, all: bool) -> Result<(Vec<u32>, String), Error> {
        let nothing = Synced::default();
        let now = self.forge.survey(if all { &nothing } else { synced }).await?;
        let numbers: BTreeSet<_> = now.versions.keys().chain(synced.versions.keys()).copied().collect();
        let is_stale = |number: &u32| match (synced.versions.get(number), now.versions.get(number)) {
            (Some(then), None) => then != GONE,
            (then, now) => all || then != now || then.is_some_and(String::is_empty),
        };
        Ok((numbers.into_iter().rev().filter(|number| *number > 0).filter(is_stale).collect(), now.cursor))
    }

    pub async fn discussion(&self, number: u32) -> Result<Discussion, Error> {
        let Some(PullRequest { version, url, author, merged_head, notes }) = self.forge.pull_request(number).await?
        else {
            return Ok(Discussion {
                version: GONE.to_owned(),
                url_prefix: format!("{}/", self.url),
                ..Discussion::default()
            });
        };
        let mut discussion = Discussion { version, url_prefix: url, ..Discussion::default() };
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for note in notes {
            match note {
                Ok(note) => by_file.entry((note.path.clone(), note.commit.clone())).or_default().push(note),
                Err(cause) => discussion.bad_rows.push(cause),
            }
        }
        for ((path, commit), mut notes) in by_file {
            let is_thread =
                |it: &&mut Note| !it.comment.is_reply() && it.comment.exclusion().is_none() && *it.lines.end() > 0;
            if !commit.is_empty() {
                self.complete(&path, &commit, merged_head.as_deref(), notes.iter_mut().filter(is_thread).collect())
                    .await?;
            }
            discussion.comments.extend(notes.into_iter().map(|Note { comment, .. }| ReviewComment {
                pull_request: number,
                by_pull_request_author: !author.is_empty() && comment.author == author,
                ..comment
            }));
        }
        discussion.comments.sort_by_key(ReviewComment::is_reply);
        Ok(discussion)
    }

    /// Gives threads on one version of one file the code that they lack and, after a merge, their outcome.
    async fn complete(
        &self,
        path: &str,
        commit: &str,
        merged: Option<&str>,
        mut notes: Vec<&mut Note>,
    ) -> Result<(), Error> {
        let merged = merged.filter(|_| notes.iter().any(|note| note.marker != '-'));
        let needs_file =
            merged.is_some_and(|it| it != commit) || notes.iter().any(|it| it.comment.diff_hunk.is_empty());
        let commented = if needs_file { self.forge.file(path, commit).await? } else { None };
        for note in notes.iter_mut().filter(|note| note.comment.diff_hunk.is_empty()) {
            note.comment.diff_hunk = commented.as_deref().and_then(|text| note.hunk_in(text)).unwrap_or_default();
        }
        notes.retain(|note| note.marker != '-');
        match (merged, &commented) {
            (Some(merged), _) if merged == commit => {
                notes.iter_mut().for_each(|it| it.comment.outcome = Outcome::Unchanged)
            }
            (Some(merged), Some(commented)) => {
                let Some(merged) = self.forge.file(path, merged).await? else { return Ok(()) };
                let versions = Versions::new(commented, &merged);
                for Note { comment, lines, .. } in notes {
                    let outcome = comment.lines().next_back().map(|(_, last)| versions.outcome(lines.clone(), last));
                    (comment.outcome, comment.fix) = outcome.unwrap_or_default();
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The version of a pull request that has been deleted, or on GitHub has lost all its comments.
pub(crate) const GONE: &str = "gone";

impl Note {
    /// Only the commented line's marker is known.
    fn hunk_in(&self, text: &str) -> Option<String> {
        let last = *self.lines.end() as usize;
        let first = last.saturating_sub(HUNK_LINES);
        let lines: Vec<_> = text.lines().take(last).skip(first).collect();
        let (commented, above) = lines.split_last().filter(|_| first + lines.len() == last)?;
        let count = |absent| lines.len() - usize::from(self.marker == absent);
        let header = format!("@@ -{0},{1} +{0},{2} @@\n", first + 1, count('+'), count('-'));
        Some(
            above.iter().fold(header, |hunk, line| format!("{hunk} {line}\n")) + &format!("{}{commented}", self.marker),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_address_names_a_repository_only_on_a_forge_that_is_set_up() {
        let flags = vec![("gitea.url", "https://example.com:8443/Git/".to_owned())];
        let settings = settings::Sources { flags, ..Default::default() }.load().unwrap();
        for (address, repo) in [
            ("https://github.com/Acme/widgets/pulls", Some("github.com/acme/widgets")),
            ("git@github.com:acme/widgets.git", Some("github.com/acme/widgets")),
            ("gitlab.com/acme/sub/widgets/-/merge_requests/1", Some("gitlab.com/acme/sub/widgets")),
            ("https://example.com:8443/git/acme/widgets.git", Some("example.com/git/acme/widgets")),
            ("https://example.com:9000/git/acme/widgets", None),
            ("https://example.com:8443/acme/widgets", None),
            ("https://github.com.example.com/acme/widgets", None),
            ("https://github.com/acme", None),
        ] {
            let project = Project::at(address, &settings, Instant::now()).ok();
            assert_eq!(project.as_ref().map(|it| it.repo.as_str()), repo, "{address}");
        }
    }
}
