//! The stand-in's state: commits, pull requests and comments.

use chrono::{SecondsFormat, Utc};
use similar::TextDiff;

use crate::support::code::{self, CLEAN, PATH};

/// The account that the gateway's token belongs to.
pub(crate) const BOT: &str = "precedent";
/// The person who opens every pull request.
pub(crate) const AUTHOR: &str = "author";
/// A person with write access.
pub(crate) const REVIEWER: &str = "reviewer";
/// A person without write access.
pub(crate) const STRANGER: &str = "stranger";

pub(super) const GUIDANCE_PATH: &str = "AGENTS.md";
/// The content of the guidance file, which is the same in every commit.
pub(crate) const GUIDANCE: &str = "Errors are never dropped in this house.";

pub(super) struct Repository {
    /// The server's URL.
    pub(super) host: String,
    /// The only commit of the target branch.
    pub(super) base: Commit,
    pub(super) pulls: Vec<Pull>,
    last_id: u64,
}

pub(super) struct Commit {
    pub(super) sha: String,
    /// The content of the one file that changes.
    pub(super) content: String,
}

pub(super) struct Pull {
    pub(super) number: u32,
    pub(super) is_open: bool,
    pub(super) is_draft: bool,
    /// The commits, oldest first.
    pub(super) commits: Vec<Commit>,
    pub(super) comments: Vec<Comment>,
    /// The body of each review that the bot has submitted.
    pub(super) reviews: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Comment {
    pub(crate) id: u64,
    pub(crate) author: String,
    pub(crate) body: String,
    /// The comment's place in the diff, unless it is on the pull request as a whole.
    pub(crate) place: Option<Place>,
    pub(super) created_at: String,
    pub(super) reactions: Vec<Reaction>,
    /// The person who resolved the thread that this comment starts.
    pub(super) resolver: Option<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) line: u32,
    /// The id of the thread's first comment, if this is the place of a reply.
    pub(crate) in_reply_to: Option<u64>,
    pub(super) commit: String,
    /// The hunk up to and including the line.
    pub(super) diff_hunk: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Reaction {
    pub(super) login: &'static str,
    pub(super) emoji: &'static str,
}

impl Repository {
    pub(super) fn new(host: String) -> Self {
        let base = Commit { sha: "b".repeat(40), content: code::file(CLEAN, CLEAN) };
        Self { host, base, pulls: Vec::new(), last_id: 1000 }
    }

    pub(super) fn newest(&self) -> &Pull {
        self.pulls.last().expect("a pull request has been opened")
    }

    pub(super) fn newest_mut(&mut self) -> &mut Pull {
        self.pulls.last_mut().expect("a pull request has been opened")
    }

    pub(super) fn pull_mut(&mut self, number: u32) -> &mut Pull {
        &mut self.pulls[number as usize - 1]
    }

    pub(super) fn link(&self, pull: &Pull) -> String {
        format!("{}/acme/widgets/pull/{}", self.host, pull.number)
    }

    pub(super) fn commit(&self, sha: &str) -> Option<&Commit> {
        let sha = if sha == "HEAD" { &self.base.sha } else { sha };
        self.pulls.iter().flat_map(|pull| &pull.commits).chain([&self.base]).find(|commit| commit.sha == sha)
    }

    pub(super) fn comment_mut(&mut self, id: u64) -> Option<&mut Comment> {
        self.pulls.iter_mut().flat_map(|pull| &mut pull.comments).find(|comment| comment.id == id)
    }

    pub(super) fn open_pull(&mut self, content: &str, is_draft: bool) {
        let number = self.pulls.len() as u32 + 1;
        self.pulls.push(Pull {
            number,
            is_open: true,
            is_draft,
            commits: Vec::new(),
            comments: Vec::new(),
            reviews: Vec::new(),
        });
        self.push(content);
    }

    pub(super) fn push(&mut self, content: &str) {
        let sha = format!("{:a<40}", self.next_id());
        self.newest_mut().commits.push(Commit { sha, content: content.to_owned() });
    }

    pub(super) fn add_comment(&mut self, number: u32, author: &str, body: &str, place: Option<Place>) -> Comment {
        let comment = Comment {
            id: self.next_id(),
            author: author.to_owned(),
            body: body.to_owned(),
            place,
            created_at: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
            reactions: Vec::new(),
            resolver: None,
        };
        self.pull_mut(number).comments.push(comment.clone());
        comment
    }

    pub(super) fn diff(&self, pull: &Pull) -> String {
        let lines = TextDiff::from_lines(&self.base.content, &pull.head().content);
        format!("diff --git a/{PATH} b/{PATH}\n--- a/{PATH}\n+++ b/{PATH}\n{}", lines.unified_diff())
    }

    /// Returns the place of a line of the head's file, or `None` if the diff does not show that line.
    pub(super) fn place(&self, pull: &Pull, line: u32) -> Option<Place> {
        let lines = TextDiff::from_lines(&self.base.content, &pull.head().content);
        for hunk in lines.unified_diff().iter_hunks() {
            let mut diff_hunk = hunk.header().to_string();
            for change in hunk.iter_changes() {
                diff_hunk += &format!("\n{}{}", change.tag(), change.value().trim_end());
                if change.new_index().is_some_and(|index| index + 1 == line as usize) {
                    return Some(Place { line, in_reply_to: None, commit: pull.head().sha.clone(), diff_hunk });
                }
            }
        }
        None
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl Pull {
    pub(super) fn head(&self) -> &Commit {
        self.commits.last().expect("a pull request has a commit")
    }
}

impl Comment {
    /// Returns the place of a reply to this comment, or `None` unless it starts a thread.
    pub(super) fn place_of_reply(&self) -> Option<Place> {
        let place = self.place.clone().filter(|place| place.in_reply_to.is_none())?;
        Some(Place { in_reply_to: Some(self.id), ..place })
    }
}
