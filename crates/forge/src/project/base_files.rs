//! Fetching a repository's settings and guidance, also through symbolic links.

use std::collections::HashSet;

use precedent_domain::{BaseFile, ReviewComment};

use super::Project;
use crate::changes::DEFAULT_BRANCH;
use crate::error::Error;

/// The most links in a row that are followed.
const MAX_LINKS: usize = 8;

/// The settings and guidance of one commit.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct BaseFiles {
    /// Each file's path and content.
    pub files: Vec<(String, Vec<u8>)>,
    /// A sentence on each file that is there but cannot be read. Its absence would loosen a review unseen.
    pub notes: Vec<String>,
}

impl Project {
    /// Fetches the settings and guidance that `commit` has for the files at `changed_paths`.
    pub async fn base_files(&self, changed_paths: &[&str], commit: &str) -> Result<BaseFiles, Error> {
        self.read_base_files(BaseFile::candidate_paths(changed_paths.iter().copied()), commit).await
    }

    /// Fetches the default branch's settings and ignore lists, which decide whether `comments` join the history.
    ///
    /// Each folder costs a request, so a file is looked for only if it is not among those `tried`, to which it is added.
    pub async fn history_policy(
        &self,
        comments: &[ReviewComment],
        tried: &mut HashSet<String>,
    ) -> Result<BaseFiles, Error> {
        if comments.is_empty() {
            return Ok(BaseFiles::default());
        }
        let mut candidates = BaseFile::candidate_paths(comments.iter().map(|comment| comment.path.as_str()));
        candidates.retain(|path| BaseFile::is_policy(path) && !tried.contains(path));
        let policy = self.read_base_files(candidates.clone(), DEFAULT_BRANCH).await?;
        tried.extend(candidates);
        Ok(policy)
    }

    async fn read_base_files(&self, candidates: Vec<String>, commit: &str) -> Result<BaseFiles, Error> {
        let mut base = BaseFiles::default();
        let mut sources = Vec::new();
        for (path, is_link) in
            self.existing_entries(candidates, commit).await?.into_iter().take(BaseFile::MAX_PER_REQUEST)
        {
            let source = if is_link { self.follow_link(path.clone(), commit).await? } else { Some(path.clone()) };
            match source {
                Some(source) => sources.push((path, source)),
                None => base.notes.extend(BaseFile::unread_note(&path, BaseFile::BROKEN_LINK)),
            }
        }

        let contents = self.files(sources.iter().map(|(_, source)| source.clone()).collect(), commit).await?;
        for (path, source) in sources {
            match contents.iter().find(|(fetched, _)| *fetched == source) {
                Some((_, content)) => base.files.push((path, content.clone())),
                None => base.notes.extend(BaseFile::unread_note(&path, BaseFile::TOO_LARGE)),
            }
        }
        Ok(base)
    }

    /// Returns the path to fetch for the link at `path`, or `None` if it leads to nothing in the repository.
    async fn follow_link(&self, mut path: String, commit: &str) -> Result<Option<String>, Error> {
        for _ in 0..MAX_LINKS {
            let Some(target) = self.forge.link_target(&path, commit).await? else { return Ok(Some(path)) };
            let Some(target) = resolve(&path, &target) else { return Ok(None) };
            match self.existing_entries(vec![target], commit).await?.pop() {
                Some((next_link, true)) => path = next_link,
                file => return Ok(file.map(|(path, _)| path)),
            }
        }
        Ok(None)
    }
}

/// Returns the path that a link at `link` points to, unless that lies outside the repository.
fn resolve(link: &str, target: &str) -> Option<String> {
    if target.starts_with('/') {
        return None;
    }
    let mut parts: Vec<_> = link.split('/').collect();
    parts.pop();
    for part in target.split('/').filter(|part| !["", "."].contains(part)) {
        if part == ".." {
            parts.pop()?;
        } else {
            parts.push(part);
        }
    }
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::kind::ForgeKind;
    use crate::test_support::StandIn;

    /// Reads a repository whose ignore list is a link to `target`, and which has the file `ci/ignore`.
    async fn read_link_to(target: &str) -> BaseFiles {
        let answers = vec![
            ("/contents", json!([{"name": ".precedentignore", "type": "symlink"}])),
            ("/contents/.precedentignore", json!({"type": "symlink", "target": target})),
            ("/contents/ci", json!([{"name": "ignore", "type": "file"}])),
            ("/raw/ci/ignore", Value::from(1)),
        ];
        StandIn::start(ForgeKind::Gitea, answers).await.project.base_files(&[], "head").await.unwrap()
    }

    #[tokio::test]
    async fn a_link_is_followed_within_the_repository() {
        let expected = BaseFiles { files: vec![(".precedentignore".into(), b"1".into())], notes: Vec::new() };
        assert_eq!(read_link_to("./docs/../ci/ignore").await, expected);
    }

    #[tokio::test]
    async fn a_link_that_leads_nowhere_gets_a_note() {
        for target in ["missing", "../ci/ignore", "/ci/ignore", ".precedentignore"] {
            let BaseFiles { files, notes } = read_link_to(target).await;
            assert_eq!(files, [], "{target}");
            assert!(notes.concat().contains("links to no file"), "{target}");
        }
    }
}
