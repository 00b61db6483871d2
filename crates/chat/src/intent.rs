//! Works out what a message wants of the bot, from its words alone.
//!
//! The bot speaks only to a message that names it, links a pull request, or plainly asks for a review. A message that
//! mentions other people and not the bot is meant for them, so at most its links get a one-line summary.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::guard::requested_change;

const MAX_LINKS: usize = 3;
/// The fewest words, a link included, that make a question.
const MIN_QUESTION_WORDS: usize = 3;

static LINK: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?i)https?://[^\s<>()\[\]"'`|]+/(?:pulls?|merge_requests)/\d+"#));

static MENTION: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[^\w/`])@([\w.-]*\w)"));

/// A whole message that asks for a review, in words that can only be meant for the bot.
static PLAIN_REVIEW_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    let opener = r"hey|hi|ok|okay|so|and|now|thanks|please|http\S*|(?:can|could) (?:you|i (?:get|have|see))|i(?:'d like| want| need)";
    let show = "(?:show|give|send|post)(?: me| us)? ";
    let full = format!("(?:{show})?(?:(?:the|your|a) )?(?:full|whole|complete|detailed) review");
    let request = format!("{full}|{show}(?:the|your) (?:review|findings)|what (?:did|have) you (?:find|found)");
    let closer = r"please|thanks|of|for|on|in|it|this|that|there|the|pr|mr|pull request|http\S*";
    regex(&format!(r"(?i)^\W*(?:(?:{opener})\W+)*(?:{request})(?:\W+(?:{closer}))*\W*$"))
});

/// Words that ask for a review only in a message to the bot, because people also say them to each other.
static REVIEW_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)\b(?:review|findings|you (?:find|found)|details|thoughts|what do you think|(?:take|have) a look)\b")
});

/// The start of a message that asks about the code, even if it goes on to speak of a review.
static QUESTION_START: LazyLock<Regex> = LazyLock::new(|| {
    let opener = r"hey|hi|ok|okay|so|and|but|please|in|on|about|http|(?:can|could) you";
    regex(&format!(r"(?i)^\W*(?:(?:{opener})\W+)*(?:why|how|where|which|when|who|is|are|does|explain|ask)\b"))
});

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the tests compile it")
}

/// The kind of answer that a message asks for. Jobs store its JSON and a metric has its name, so neither may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IntentKind {
    /// The message asks the bot to merge, deploy or otherwise change something, which it declines.
    Change,
    /// The message only links pull requests, and gets a one-line summary of each.
    Teaser,
    /// The message asks for the whole review.
    Review,
    /// The message names the bot and asks for nothing that it knows, so it is told how to use the bot.
    Help,
    /// The message asks the bot something about a pull request.
    Question,
}

/// What a message wants of the bot.
#[derive(Debug, PartialEq, Eq)]
pub struct Intent {
    /// The kind of answer that the message asks for.
    pub wish: IntentKind,
    /// The message's [links to pull requests](pull_request_links).
    pub links: Vec<String>,
    /// Whether the message is said to the bot, which must then answer even if it can do nothing.
    pub is_addressed: bool,
    /// The words of an [`IntentKind::Question`], without links and mentions. For any other kind they are empty.
    pub question: String,
}

/// Returns the first three distinct URLs in `text` that look like those of pull requests.
pub fn pull_request_links(text: &str) -> Vec<String> {
    let mut links = Vec::new();
    for link in LINK.find_iter(text).map(|link| link.as_str().to_owned()) {
        if links.len() < MAX_LINKS && !links.contains(&link) {
            links.push(link);
        }
    }
    links
}

impl Intent {
    /// Returns `None` if the bot has nothing to say. `is_direct` is set for a slash command or a direct message.
    pub(crate) fn parse(text: &str, bot_name: &str, is_direct: bool) -> Option<Self> {
        let links = pull_request_links(text);
        // Words within a URL must not count, so each link is cut down to one word.
        let without_links = LINK.replace_all(text, "http");
        let mentions: Vec<_> = MENTION.captures_iter(&without_links).collect();
        let is_addressed = is_direct || mentions.iter().any(|mention| mention[1].eq_ignore_ascii_case(bot_name));
        let may_be_for_bot = is_addressed || mentions.is_empty();

        let words = MENTION.replace_all(&without_links, " ");
        let asks_plainly = may_be_for_bot && PLAIN_REVIEW_REQUEST.is_match(&words);
        let asks_for_review = asks_plainly || (is_addressed && REVIEW_WORDS.is_match(&words));
        if !is_addressed && !asks_for_review && links.is_empty() {
            return None;
        }

        let is_question = is_addressed
            && words.split_whitespace().count() >= MIN_QUESTION_WORDS
            && (QUESTION_START.is_match(&words) || (!asks_for_review && words.contains('?')));
        let kind = if may_be_for_bot && requested_change(text, is_addressed).is_some() {
            IntentKind::Change
        } else if is_question {
            IntentKind::Question
        } else if asks_for_review {
            IntentKind::Review
        } else if links.is_empty() {
            IntentKind::Help
        } else {
            IntentKind::Teaser
        };
        let mut question = String::new();
        if kind == IntentKind::Question {
            question = MENTION.replace_all(&LINK.replace_all(text, "this pull request"), " ").trim().to_owned();
        }
        Some(Self { wish: kind, links, is_addressed, question })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bot_speaks_only_to_a_link_to_its_name_or_to_a_plain_request() {
        let link = "https://example.com/a/review/-/merge_requests/12";
        for (text, kind) in [
            ("LINK", Some(IntentKind::Teaser)),
            ("can someone review [this](LINK/files)?", Some(IntentKind::Teaser)),
            ("@lead could you merge LINK?", Some(IntentKind::Teaser)),
            ("the helm upgrade failed after LINK", Some(IntentKind::Teaser)),
            ("@Review-Bot LINK", Some(IntentKind::Teaser)),
            ("@review-bot, review LINK.", Some(IntentKind::Review)),
            ("Give me the full review", Some(IntentKind::Review)),
            ("what did you find?", Some(IntentKind::Review)),
            ("@review-bot review LINK and merge it", Some(IntentKind::Change)),
            ("could you merge LINK?", Some(IntentKind::Change)),
            ("@review-bot run helm upgrade", Some(IntentKind::Change)),
            ("@review-bot the helm upgrade failed", Some(IntentKind::Help)),
            ("LINK @review-bot merge", Some(IntentKind::Change)),
            ("Close file handles on error LINK", Some(IntentKind::Teaser)),
            ("Please review and approve LINK", Some(IntentKind::Teaser)),
            ("Team, could you merge LINK?", Some(IntentKind::Teaser)),
            ("no need for a full review LINK", Some(IntentKind::Teaser)),
            ("full review of LINK/diffs, please", Some(IntentKind::Review)),
            ("@review-bot why does the review of LINK say that?", Some(IntentKind::Question)),
            ("@review-bot LINK can `load` return nil?", Some(IntentKind::Question)),
            ("@review-bot what happens on an empty file?", Some(IntentKind::Question)),
            ("@review-bot can you review LINK?", Some(IntentKind::Review)),
            ("@review-bot LINK?", Some(IntentKind::Teaser)),
            ("why is LINK so large?", Some(IntentKind::Teaser)),
            ("what did you find in the logs?", None),
            ("Team, what did you find?", None),
            ("@lead what did you find?", None),
            ("could you merge it?", None),
            ("a full review takes a day", None),
            ("mail me@review-bot about https://example.com/a/b/issues/3", None),
        ] {
            let intent = Intent::parse(&text.replace("LINK", link), "review-bot", false);
            assert_eq!(intent.as_ref().map(|intent| intent.wish), kind, "{text}");
            if let Some(intent) = intent {
                assert_eq!(intent.links, Vec::from_iter(text.contains("LINK").then_some(link)), "{text}");
            }
        }
    }
}
