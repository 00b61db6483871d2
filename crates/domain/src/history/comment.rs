//! A past review comment, whichever forge it came from.

use super::outcome::{Fix, Outcome};
use super::topic::Topic;
use super::wording::{is_acknowledgement, reports_fix};

/// The start of the HTML comment that ends everything that Precedent posts.
pub const MARKER_PREFIX: &str = "<!-- precedent";

/// A comment that someone left on a line of a pull request.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReviewComment {
    /// The comment's id, which is unique within its repository.
    pub id: String,
    /// The id of the thread's first comment. It is empty in that comment itself.
    pub in_reply_to: String,
    pub path: String,
    /// The diff above the comment. It ends at the commented line, whatever its header counts.
    pub diff_hunk: String,
    /// The comment's text, in Markdown.
    pub body: String,
    /// The author's login.
    pub author: String,
    pub url: String,
    /// The time of posting, in RFC 3339.
    pub created_at: String,
    /// The time of the last edit, in RFC 3339.
    pub updated_at: String,
    /// The number of the pull request.
    pub pull_request: u32,
    /// Whether the forge calls the author a bot.
    pub by_bot: bool,
    pub by_pull_request_author: bool,
    /// What the forge says of the author's part in the team. It is not stored.
    pub standing: Standing,
    pub outcome: Outcome,
    pub fix: Option<Fix>,
}

/// Whether a comment's author may teach the reviewer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Standing {
    /// The author may write to the repository, or an operator has imported the comment.
    #[default]
    Trusted,
    /// The author is not known to have write access, but may have had it then. The comment counts, unless it has been
    /// seen as an outsider's before.
    Uncertain,
    /// The author is known to be outside the team.
    Outsider,
}

/// A first comment and the replies to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Thread {
    pub first: ReviewComment,
    /// The replies, the oldest first.
    pub replies: Vec<ReviewComment>,
}

/// The reason why a comment is left out of a team's history.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Exclusion {
    /// The forge calls the author a bot, or the login looks like a bot's.
    Bot,
    /// Precedent posted the comment, or it is a command to Precedent.
    Own,
    /// The comment only agrees, thanks or reports a fix.
    Acknowledgement,
    /// The author or the repository has been forgotten with `precedent history forget`.
    Forgotten,
    /// The author is known to be outside the team.
    Outsider,
    /// The comment is on a file that the repository ignores.
    Ignored,
}

impl Exclusion {
    /// Returns the name that reports and metrics use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl ReviewComment {
    pub fn is_reply(&self) -> bool {
        !self.in_reply_to.is_empty()
    }

    /// Returns the diff marker (`+`, `-` or a space) and the code of each line of the comment's hunk.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = (char, &str)> {
        let code_lines = self.diff_hunk.lines().filter(|line| !line.starts_with("@@") && !line.starts_with('\\'));
        code_lines.map(|line| match line.chars().next() {
            Some(marker @ ('+' | '-' | ' ')) => (marker, &line[1..]),
            _ => (' ', line),
        })
    }

    /// Returns the topic by which the comment's thread is recalled. Replies and comments on a whole file have none.
    pub fn topic(&self) -> Option<Topic> {
        if self.is_reply() {
            return None;
        }
        let topic = Topic::from_comment(&self.body, self.lines().map(|(_, code)| code));
        (!topic.code.is_empty()).then_some(topic)
    }

    /// Returns the reason to leave the comment out of the history, if there is one.
    ///
    /// The reason is never [`Exclusion::Forgotten`] or [`Exclusion::Ignored`], which the comment alone does not tell.
    pub fn exclusion(&self) -> Option<Exclusion> {
        let has_marker = self.body.lines().any(|line| line.starts_with(MARKER_PREFIX));
        if has_marker || parse_command(&self.body).is_some() {
            Some(Exclusion::Own)
        } else if self.by_bot || is_bot_login(&self.author) {
            Some(Exclusion::Bot)
        } else if self.standing == Standing::Outsider {
            Some(Exclusion::Outsider)
        } else if is_acknowledgement(&self.body, self.is_reply()) {
            Some(Exclusion::Acknowledgement)
        } else {
            None
        }
    }

    /// Returns whether this is a person's reply which says that the thread's point has been dealt with.
    pub fn reports_fix(&self) -> bool {
        self.is_reply()
            && matches!(self.exclusion(), None | Some(Exclusion::Acknowledgement))
            && reports_fix(&self.body)
    }
}

/// Returns the text after `/precedent`, if a comment's body starts with that word.
pub fn parse_command(body: &str) -> Option<&str> {
    let body = body.trim();
    let (first_word, rest) = body.split_once(char::is_whitespace).unwrap_or((body, ""));
    first_word.eq_ignore_ascii_case("/precedent").then_some(rest.trim_start())
}

/// Returns whether a login has `bot` or `robot` after a separator, or is that of Gitea's Actions.
///
/// GitHub's apps end in `[bot]`, GitLab's tokens are `project_1_bot_…`, and teams name their own `ci-bot`.
pub fn is_bot_login(login: &str) -> bool {
    let login = login.to_lowercase();
    login == "gitea-actions" || login.split(['-', '_', '[', ']']).skip(1).any(|part| matches!(part, "bot" | "robot"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exclusion(author: &str, body: &str) -> Option<Exclusion> {
        ReviewComment { author: author.into(), body: body.into(), ..ReviewComment::default() }.exclusion()
    }

    #[test]
    fn bots_our_own_comments_and_bare_acknowledgements_are_left_out() {
        for bot in ["dependabot[bot]", "project_12_bot_3f", "k8s-ci-robot", "Gitea-Actions"] {
            assert_eq!(exclusion(bot, "Close the file."), Some(Exclusion::Bot), "{bot}");
        }
        assert_eq!(exclusion("talbot", "Close the file."), None);
        assert_eq!(exclusion("login", "Close the file.\n<!-- precedent:finding 12 -->"), Some(Exclusion::Own));
        assert_eq!(exclusion("login", "> <!-- precedent:finding 12 -->\nIt is closed by the caller."), None);
        assert_eq!(exclusion("login", "LGTM"), Some(Exclusion::Acknowledgement));
    }

    #[test]
    fn an_outsider_neither_teaches_nor_reports_a_fix() {
        let reply = ReviewComment { in_reply_to: "1".into(), body: "Done.".into(), ..ReviewComment::default() };
        assert!(reply.reports_fix());
        let by_outsider = ReviewComment { standing: Standing::Outsider, ..reply };
        assert_eq!(by_outsider.exclusion(), Some(Exclusion::Outsider));
        assert!(!by_outsider.reports_fix());
    }
}
