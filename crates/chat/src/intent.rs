//! What a message wants of the bot, by its words alone.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::guard::requested_change;

const MAX_LINKS: usize = 3;

static LINK: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?i)https?://[^\s<>()\[\]"'`|]+/(?:pulls?|merge_requests)/\d+"#));
static MENTION: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[^\w/`])@([\w.-]*\w)"));
/// Words that can only be meant for the bot.
static PLAIN_ASK: LazyLock<Regex> = LazyLock::new(|| {
    let opener = r"hey|hi|ok|okay|so|and|now|thanks|please|http\S*|(?:can|could) (?:you|i (?:get|have|see))|i(?:'d like| want| need)";
    let show = "(?:show|give|send|post)(?: me| us)? ";
    let full = format!("(?:{show})?(?:(?:the|your|a) )?(?:full|whole|complete|detailed) review");
    let ask = format!("{full}|{show}(?:the|your) (?:review|findings)|what (?:did|have) you (?:find|found)");
    let closer = r"please|thanks|of|for|on|in|it|this|that|there|the|pr|mr|pull request|http\S*";
    regex(&format!(r"(?i)^\W*(?:(?:{opener})\W+)*(?:{ask})(?:\W+(?:{closer}))*\W*$"))
});
/// People say these to each other too.
static ADDRESSED_ASK: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)\b(?:review|findings|you (?:find|found)|details|thoughts|what do you think|(?:take|have) a look)\b")
});

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the tests compile it")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IntentKind {
    /// To merge, deploy or otherwise change something.
    Change,
    Teaser,
    Review,
    Help,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Intent {
    pub wish: IntentKind,
    /// What look like addresses of pull requests.
    pub links: Vec<String>,
    /// Whether it is said to the bot, which then owes an answer even if it can do nothing.
    pub is_addressed: bool,
}

/// The first few that look like those of pull requests.
pub fn pull_request_links(text: &str) -> Vec<String> {
    let mut links = Vec::new();
    for link in LINK.find_iter(text).map(|it| it.as_str().to_owned()) {
        if links.len() < MAX_LINKS && !links.contains(&link) {
            links.push(link);
        }
    }
    links
}

impl Intent {
    /// None if the bot has nothing to say. `is_direct` is for a slash command or a direct message.
    pub(crate) fn of(text: &str, bot: &str, is_direct: bool) -> Option<Self> {
        let (links, words) = (pull_request_links(text), LINK.replace_all(text, "http"));
        let mentions: Vec<_> = MENTION.captures_iter(&words).map(|it| it[1].eq_ignore_ascii_case(bot)).collect();
        let is_addressed = is_direct || mentions.contains(&true);
        let may_be_for_us = is_addressed || mentions.is_empty();
        let words = MENTION.replace_all(&words, " ");
        let is_ask = may_be_for_us && (PLAIN_ASK.is_match(&words) || (is_addressed && ADDRESSED_ASK.is_match(&words)));
        let wish = match () {
            () if !is_addressed && !is_ask && links.is_empty() => return None,
            () if may_be_for_us && requested_change(text, is_addressed).is_some() => IntentKind::Change,
            () if is_ask => IntentKind::Review,
            () if links.is_empty() => IntentKind::Help,
            () => IntentKind::Teaser,
        };
        Some(Self { wish, links, is_addressed })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bot_speaks_only_to_a_link_to_its_name_or_to_a_plain_ask() {
        for (text, wish) in [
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
            ("what did you find in the logs?", None),
            ("Team, what did you find?", None),
            ("@lead what did you find?", None),
            ("could you merge it?", None),
            ("a full review takes a day", None),
            ("mail me@review-bot about https://example.com/a/b/issues/3", None),
        ] {
            let link = "https://example.com/a/review/-/merge_requests/12";
            let intent = Intent::of(&text.replace("LINK", link), "review-bot", false);
            assert_eq!(intent.as_ref().map(|it| it.wish), wish, "{text}");
            assert!(
                intent.is_none_or(|it| it.links == Vec::from_iter(text.contains("LINK").then_some(link))),
                "{text}"
            );
        }
    }
}
