//! One repository on a forge, and the review comments of its pull requests.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use async_trait::async_trait;
use precedent_history::{Exclusion, Outcome, ReviewComment, Versions};

use crate::api::Error;
use crate::{Changes, Comments, ForgeKind, Repo};

/// The lines that a comment is stored with, if its forge gives it none.
const HUNK_LINES: usize = 8;

pub struct Project {
    pub repo: Repo,
    pub kind: ForgeKind,
    /// Its page.
    pub(crate) url: String,
    pub(crate) forge: Box<dyn Forge>,
}

/// What earlier syncs have recorded.
#[derive(Debug, Default)]
pub struct SyncState {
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

#[async_trait]
pub(crate) trait Forge: Changes + Comments {
    /// The version of every pull request that may have comments, and a cursor that makes the next listing cheaper.
    async fn survey(&self, synced: &SyncState) -> Result<SyncState, Error>;

    /// None if it has been deleted.
    async fn pull_request(&self, number: u32) -> Result<Option<PullRequestComments>, Error>;
}

pub(crate) struct PullRequestComments {
    pub(crate) version: String,
    pub(crate) url: String,
    pub(crate) author: String,
    /// Its last commit, if it was merged.
    pub(crate) merged_head: Option<String>,
    pub(crate) notes: Vec<Result<LineComment, String>>,
}

/// A comment, and the lines of one commit that it is on.
pub struct LineComment {
    pub comment: ReviewComment,
    pub commit: String,
    /// The file's name in that commit.
    pub path: String,
    pub lines: RangeInclusive<u32>,
    /// That of the last line in a diff.
    pub marker: char,
    /// The forge's own account of it.
    pub(crate) row: serde_json::Value,
}

impl Project {
    pub fn changes(&self) -> &dyn Changes {
        &*self.forge
    }

    pub fn comments(&self) -> &dyn Comments {
        &*self.forge
    }

    /// The page of one of its pull requests.
    pub fn pull_request_url(&self, number: u32) -> String {
        let part = match self.kind {
            ForgeKind::GitHub => "pull",
            ForgeKind::GitLab => "-/merge_requests",
            ForgeKind::Gitea => "pulls",
        };
        format!("{}/{part}/{number}", self.url)
    }

    /// The comments on a pull request's lines, as they are.
    pub async fn line_comments(&self, number: u32) -> Result<Vec<LineComment>, Error> {
        let gone = || Error::Refused(404, format!("{} is gone", self.pull_request_url(number)));
        Ok(self.forge.pull_request(number).await?.ok_or_else(gone)?.notes.into_iter().flatten().collect())
    }

    /// None if it is missing, binary or too large.
    pub async fn file_text(&self, path: &str, commit: &str) -> Result<Option<String>, Error> {
        Ok(self.forge.file(path, commit).await?.map(|it| precedent_text::decode(&it)).filter(|it| !it.contains('\0')))
    }

    /// The pull requests to read again, newest first, and the cursor to record once that is done.
    pub async fn stale_pull_requests(&self, synced: &SyncState, all: bool) -> Result<(Vec<u32>, String), Error> {
        let nothing = SyncState::default();
        let now = self.forge.survey(if all { &nothing } else { synced }).await?;
        let numbers: BTreeSet<_> = now.versions.keys().chain(synced.versions.keys()).copied().collect();
        let is_stale = |number: &u32| match (synced.versions.get(number), now.versions.get(number)) {
            (Some(then), None) => then != GONE,
            (then, now) => all || then != now || then.is_some_and(String::is_empty),
        };
        Ok((numbers.into_iter().rev().filter(|number| *number > 0).filter(is_stale).collect(), now.cursor))
    }

    pub async fn discussion(&self, number: u32) -> Result<Discussion, Error> {
        let Some(PullRequestComments { version, url, author, merged_head, mut notes }) =
            self.forge.pull_request(number).await?
        else {
            return Ok(Discussion {
                version: GONE.to_owned(),
                url_prefix: format!("{}/", self.url),
                ..Discussion::default()
            });
        };
        let mut discussion = Discussion { version, url_prefix: url, ..Discussion::default() };
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        promote_replies(notes.iter_mut().flatten().map(|note| &mut note.comment).collect());
        for note in notes {
            match note {
                Ok(note) => by_file.entry((note.path.clone(), note.commit.clone())).or_default().push(note),
                Err(cause) => discussion.bad_rows.push(cause),
            }
        }
        for ((path, commit), mut notes) in by_file {
            let is_thread = |it: &&mut LineComment| {
                !it.comment.is_reply() && it.comment.exclusion().is_none() && *it.lines.end() > 0
            };
            if !commit.is_empty() {
                self.complete(&path, &commit, merged_head.as_deref(), notes.iter_mut().filter(is_thread).collect())
                    .await?;
            }
            discussion.comments.extend(notes.into_iter().map(|LineComment { comment, .. }| ReviewComment {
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
        mut notes: Vec<&mut LineComment>,
    ) -> Result<(), Error> {
        let merged = merged.filter(|_| notes.iter().any(|note| note.marker != '-'));
        let needs_file =
            merged.is_some_and(|it| it != commit) || notes.iter().any(|it| it.comment.diff_hunk.is_empty());
        let commented = if needs_file { self.file_text(path, commit).await? } else { None };
        for note in notes.iter_mut().filter(|note| note.comment.diff_hunk.is_empty()) {
            note.comment.diff_hunk = commented.as_deref().and_then(|text| note.hunk_in(text)).unwrap_or_default();
        }
        notes.retain(|note| note.marker != '-');
        match (merged, &commented) {
            (Some(merged), _) if merged == commit => {
                notes.iter_mut().for_each(|it| it.comment.outcome = Outcome::Unchanged)
            }
            (Some(merged), Some(commented)) => {
                let Some(merged) = self.file_text(path, merged).await? else { return Ok(()) };
                let versions = Versions::new(commented, &merged);
                for LineComment { comment, lines, .. } in notes {
                    let outcome = comment.lines().next_back().map(|(_, last)| versions.outcome(lines.clone(), last));
                    (comment.outcome, comment.fix) = outcome.unwrap_or_default();
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Our own comments are no history, so the first person to say something under one starts a thread.
fn promote_replies(mut comments: Vec<&mut ReviewComment>) {
    comments.sort_by_key(|it| (it.is_reply(), it.id.parse::<u64>().ok()));
    let mut heirs = HashMap::new();
    for comment in comments {
        match heirs.get_mut(&comment.in_reply_to) {
            Some(Some(heir)) => comment.in_reply_to.clone_from(heir),
            Some(heir) if comment.exclusion().is_none() => {
                *heir = Some(comment.id.clone());
                comment.in_reply_to.clear();
            }
            None if comment.exclusion() == Some(Exclusion::Own) => drop(heirs.insert(comment.id.clone(), None)),
            _ => {}
        }
    }
}

/// The version of a pull request that has been deleted, or on GitHub has lost all its comments.
pub(crate) const GONE: &str = "gone";

impl LineComment {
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
