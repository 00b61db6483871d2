//! A past review comment, whichever forge it came from.

use serde::{Deserialize, Serialize};

use super::wording::{is_acknowledgement, reports_fix};
use crate::Topic;

/// Everything that Precedent posts has an HTML comment that starts like this.
pub const MARKER_PREFIX: &str = "<!-- precedent";

/// A comment that someone left on a line of a pull request. The API's `history.proto` documents each field.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReviewComment {
    pub id: String,
    pub in_reply_to: String,
    pub path: String,
    /// Ends at the commented line, whatever its header counts.
    pub diff_hunk: String,
    pub body: String,
    pub author: String,
    pub url: String,
    pub created_at: String,
    pub updated_at: String,
    pub pull_request: u32,
    pub by_bot: bool,
    pub by_pull_request_author: bool,
    pub outcome: Outcome,
    pub fix: Option<Fix>,
}

/// What became of the lines that a thread was about. Of two accounts, the later variant stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Unknown,
    /// They were merged as they were.
    Unchanged,
    /// A reply says so. The fix may be elsewhere.
    ReportedFixed,
    Changed,
}

/// Whole lines, as they were commented on and as they were merged.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    pub old: String,
    pub new: String,
}

/// A first comment, and the replies to it, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Thread {
    pub first: ReviewComment,
    pub replies: Vec<ReviewComment>,
}

/// Why a comment is no part of a team's history.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exclusion {
    Bot,
    Own,
    Acknowledgement,
    Forgotten,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::ReportedFixed => "reported_fixed",
            Self::Unchanged => "unchanged",
            Self::Changed => "changed",
        }
    }

    pub fn from_name(name: &str) -> Self {
        [Self::ReportedFixed, Self::Unchanged, Self::Changed]
            .into_iter()
            .find(|it| it.name() == name)
            .unwrap_or_default()
    }

    pub fn is_acted_on(self) -> bool {
        matches!(self, Self::ReportedFixed | Self::Changed)
    }
}

impl Exclusion {
    pub const ALL: [Self; 4] = [Self::Bot, Self::Own, Self::Acknowledgement, Self::Forgotten];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bot => "bot",
            Self::Own => "own",
            Self::Acknowledgement => "acknowledgement",
            Self::Forgotten => "forgotten",
        }
    }
}

impl ReviewComment {
    pub fn is_reply(&self) -> bool {
        !self.in_reply_to.is_empty()
    }

    /// The marker and the code of each line of its hunk.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = (char, &str)> {
        self.diff_hunk.lines().filter(|line| !line.starts_with("@@") && !line.starts_with('\\')).map(|line| {
            let marker = line.chars().next().filter(|marker| matches!(marker, '+' | '-' | ' '));
            marker.map_or((' ', line), |marker| (marker, &line[1..]))
        })
    }

    /// What its thread is recalled by. A reply has none, nor has a comment on a whole file.
    pub fn topic(&self) -> Option<Topic> {
        let topic = (!self.is_reply()).then(|| Topic::from_comment(&self.body, self.lines().map(|(_, code)| code)));
        topic.filter(|topic| !topic.code.is_empty())
    }

    /// Only the store knows who is forgotten.
    pub fn exclusion(&self) -> Option<Exclusion> {
        let is_own =
            self.body.lines().any(|line| line.starts_with(MARKER_PREFIX)) || parse_command(&self.body).is_some();
        match () {
            () if is_own => Some(Exclusion::Own),
            () if self.by_bot || is_bot_login(&self.author) => Some(Exclusion::Bot),
            () => is_acknowledgement(&self.body, self.is_reply()).then_some(Exclusion::Acknowledgement),
        }
    }

    /// Whether this is a person's reply that says that its thread's point has been dealt with.
    pub fn reports_fix(&self) -> bool {
        self.is_reply()
            && matches!(self.exclusion(), None | Some(Exclusion::Acknowledgement))
            && reports_fix(&self.body)
    }
}

/// What follows `/precedent`, if a comment starts with that.
pub fn parse_command(body: &str) -> Option<&str> {
    let (first, rest) = body.trim().split_once(char::is_whitespace).unwrap_or((body.trim(), ""));
    first.eq_ignore_ascii_case("/precedent").then_some(rest.trim_start())
}

/// GitHub's apps end in `[bot]`, GitLab's tokens are `project_1_bot_…`, and teams name their own `ci-bot`.
fn is_bot_login(login: &str) -> bool {
    let login = login.to_lowercase();
    login == "gitea-actions" || login.split(['-', '_', '[', ']']).skip(1).any(|part| matches!(part, "bot" | "robot"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bots_our_own_comments_and_bare_acknowledgements_are_left_out() {
        let of = |author: &str, body: &str| {
            ReviewComment { author: author.into(), body: body.into(), ..ReviewComment::default() }.exclusion()
        };
        for bot in ["dependabot[bot]", "project_12_bot_3f", "k8s-ci-robot", "Gitea-Actions"] {
            assert_eq!(of(bot, "Close the file."), Some(Exclusion::Bot), "{bot}");
        }
        assert_eq!(of("talbot", "Close the file."), None);
        assert_eq!(of("login", "Close the file.\n<!-- precedent:finding 12 -->"), Some(Exclusion::Own));
        assert_eq!(of("login", "> <!-- precedent:finding 12 -->\nIt is closed by the caller."), None);
        assert_eq!(of("login", "LGTM"), Some(Exclusion::Acknowledgement));
    }
}
