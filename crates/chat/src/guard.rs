//! Tells a request to change something from talk about such a change.
//!
//! Nothing in Precedent could merge, push or deploy. Such a request is still declined, so that nobody takes a review for
//! the answer to it. "Run helm upgrade" is declined, and "the helm upgrade failed" is not.
//!
//! The guard knows only English. It drops pasted output, splits the rest into sentences and clauses, and strips fillers
//! ("hey", "if CI is green") and polite openings ("please", "could you") from each clause. A clause that then starts with
//! the verb of an action is a request. Without a polite opening, it must also not read as a report ("deploy failed"), a
//! gerund ("merging now") or a noun ("merge conflict").

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The name of each action, and a pattern for its verbs. `guard_cases.txt` has requests and mere talk for each.
///
/// `CODE` stands for a block of code in the message.
const ACTIONS: [(&str, &str); 13] = [
    (
        "merge",
        r"(auto-?|squash[ -])?merg(e|ing)|(get|have) (\S+ ){1,2}merged|(enable|turn on) auto-?merge|land(ing)?|squash|rebas(e|ing)|cherry-?pick",
    ),
    (
        "approve",
        r"approv(e|ing)|(get|mark) (\S+ ){1,3}approved|sign(ing)? off|(rubber-?)?stamp|accept|reject|request changes|dismiss",
    ),
    ("close", r"clos(e|ing)|(get|mark) (\S+ ){1,3}closed|re-?open(ing)?|abandon"),
    ("push", r"(force[ -]?)?push(ing)?|commit(ting)?|amend|apply (\w+ )?(fix|patch|suggestion|change)(e?s)?"),
    (
        "create",
        r"(create|open|submit|file|raise|cut|make|tag) (\w+ ){0,2}(pr|mr|(pull|merge) request|issue|ticket|branch|release)",
    ),
    (
        "delete",
        r"(delete|remove|drop|destroy) (\S+ ){0,3}(branch|tag|repo(sitory)?|pod|namespace|cluster|deployment|database)(e?s)?",
    ),
    ("revert", r"revert(ing)?|roll ?back|roll (\w+ ){1,2}back"),
    (
        "deploy",
        r"(re-?)?deploy(ing)?|get (\S+ ){1,2}(deployed|released)|ship|release|publish|promote|roll ?out|roll (\w+ ){1,2}out",
    ),
    ("restart", r"restart(ing)?|reboot|scale|bounce|drain"),
    ("helm", r"helm (install|upgrade|uninstall|rollback|delete)"),
    ("kubectl", r"(kubectl|oc) (-\S+ \S+ )*(apply|delete|patch|scale|rollout|edit|create|drain)"),
    (
        "tools",
        r"(terraform|tofu|pulumi) (apply|destroy|up)|argocd app sync|git (push|merge|reset)|(gh pr|glab mr) (merge|close)",
    ),
    (
        "pipeline",
        r"(trigger|kick off|start|(re-?)?run|execute) (\S+ ){0,2}(pipeline|workflow|deployment|migrations?|job|CODE)",
    ),
];

/// The patterns of the guard. The first three match anywhere, and the others only at the start of a text.
struct Grammar {
    /// Pasted output and quoted lines, which are nobody's request.
    pasted: Regex,
    /// A word that makes a report of what began like a command. Its first group matches the start of a subordinate
    /// clause, after which such words do not count.
    report_word: Regex,
    /// A word that joins a second command to the first.
    conjunction: Regex,
    /// An opening that changes nothing about what follows.
    filler: Regex,
    /// An opening that makes a request of whatever follows.
    polite_request: Regex,
    /// An opening that makes a request of one reader, rather than of a whole channel.
    personal_request: Regex,
    /// The verb of a command that changes nothing, to which another command may be joined.
    harmless_verb: Regex,
    /// A word that shows the action's verb before it to be a noun, as in "merge conflict".
    noun_follower: Regex,
    /// The compiled [`ACTIONS`].
    actions: Vec<(&'static str, Regex)>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let regex = |source: &str| Regex::new(source).expect("the tests compile it");
    let at_start = |words: &str| regex(&format!(r"^(?:{words})(?: |$)"));
    Grammar {
        pasted: regex(r"(?s:\s*```.*?(?:```|$))|(?m:^ *>.*$)"),
        report_word: regex(
            r"\b(?:(if|once|when|after|because|since|as|unless|which|that|even|so|while)|is|are|was|were|has|had|did|does|will|would|\w+n't|fail(?:s|ed)|failing|work(?:s|ed)|broke|hangs|hung|timed|takes|took|gives|gave|says|went|needs|keeps|looks|seems|succeeded|finished|completed|crashed|returns|shows|done)\b",
        ),
        conjunction: regex(r"\b(?:and|then|or) "),
        filler: at_start(
            r"hey|hi|hello|ok|okay|so|now|just|also|then|quickly|maybe|possibly|thanks|lgtm|bot|precedent|sudo|\S*https?://\S+|(?:if|once|when|after) .*? (?:green|ok|fine|good|done|passes|pass|can)",
        ),
        polite_request: at_start(
            r"please|pls|plz|kindly|feel free to|go ahead and|go and|try to|try and|mind|let'?s|(?:can|could) we|(?:is it|would it be) possible (?:for you )?to",
        ),
        personal_request: at_start(
            r"(?:can|could|would|will|can't|won't|why don't) (?:you|u)|are you able to|i(?:'d| would)? (?:want|need|like) you to|you (?:should|can|may|must|need to)",
        ),
        harmless_verb: at_start(r"review|check|look|take|have|read|test|fix|go ahead"),
        noun_follower: at_start(
            r"(?:conflict|commit|request|queue|strategy|button|note|notification|key|script|log|message|history|process|status|window|freeze|call|look|sort|error|failure|time|plan|day|hook|right)s?|enough|of|vs|or",
        ),
        actions: ACTIONS
            .map(|(name, verb)| (name, at_start(&format!("(?:(?:re-?)?run |execute |do (?:an? )?)?(?:{verb})"))))
            .into(),
    }
});

/// Returns the name of the action that `text` asks for, if it asks for one.
///
/// In a message that is not addressed to the bot, a command is more likely a title, and "please" is meant for the team.
/// There, only a sentence that starts like "could you" counts.
pub(crate) fn requested_change(text: &str, is_addressed: bool) -> Option<&'static str> {
    split_sentences(&normalise(text))
        .iter()
        .filter(|sentence| is_addressed || GRAMMAR.starts_with_personal_request(sentence))
        .find_map(|sentence| GRAMMAR.action_in_sentence(sentence))
}

/// Lowers the case, drops quoted lines, and replaces each block of code by the word `CODE`.
fn normalise(text: &str) -> String {
    let text = text.to_lowercase().replace('’', "'");
    let placeholder = |pasted: &Captures<'_>| if pasted[0].contains("```") { " CODE." } else { "" };
    GRAMMAR.pasted.replace_all(&text, placeholder).replace(": CODE", " CODE")
}

/// Splits text into sentences, and each of those into clauses. The end of a line also ends a sentence.
///
/// A clause is its words without mentions, Markdown or punctuation, each followed by a space.
fn split_sentences(text: &str) -> Vec<Vec<String>> {
    let mut sentences = Vec::new();
    for line in text.lines() {
        let mut clauses = Vec::new();
        let mut clause = String::new();
        for token in line.split_whitespace().filter(|token| !token.starts_with('@')) {
            let token = token.trim_matches(['`', '*', '_', '"']);
            let word = token.trim_end_matches(['.', '!', '?', ';', ',', ':', '-', '—', '`']);
            let punctuation = &token[word.len()..];
            if !word.is_empty() {
                clause.extend([word, " "]);
            }
            if !punctuation.is_empty() {
                clauses.push(std::mem::take(&mut clause));
            }
            if punctuation.contains(['.', '!', '?', ';']) {
                sentences.push(std::mem::take(&mut clauses));
            }
        }
        clauses.push(clause);
        sentences.push(clauses);
    }
    sentences
}

/// What is left of a clause after its fillers and polite openings.
struct Phrase<'a> {
    text: &'a str,
    /// Whether one of the openings made it a request.
    is_request: bool,
}

impl Grammar {
    fn starts_with_personal_request(&self, clauses: &[String]) -> bool {
        let mut starts =
            clauses.iter().map(|clause| &clause[self.filler.find(clause).map_or(0, |filler| filler.end())..]);
        starts.find(|start| !start.is_empty()).is_some_and(|start| self.personal_request.is_match(start))
    }

    fn action_in_sentence(&self, clauses: &[String]) -> Option<&'static str> {
        let mut is_command = false;
        for (index, clause) in clauses.iter().enumerate() {
            let phrase = self.strip_openings(clause);
            is_command |= phrase.is_request || self.harmless_verb.is_match(phrase.text);

            // A lone word in the middle of a statement is an item of a list, as in "we review, merge, and deploy".
            let is_inner_clause = index > 0 && index + 1 < clauses.len();
            let is_list_item = !is_command && is_inner_clause && !phrase.text.trim().contains(' ');
            if !is_list_item && let Some(action) = self.action_at_start(&phrase) {
                return Some(action);
            }
            if is_command && let Some(action) = self.action_after_conjunction(&phrase) {
                return Some(action);
            }
        }
        None
    }

    /// Finds a second command, as in "review it and then merge it".
    fn action_after_conjunction(&self, phrase: &Phrase<'_>) -> Option<&'static str> {
        self.conjunction.find_iter(phrase.text).find_map(|conjunction| {
            let mut joined = self.strip_openings(&phrase.text[conjunction.end()..]);
            joined.is_request |= phrase.is_request;
            self.action_at_start(&joined)
        })
    }

    fn strip_openings<'a>(&self, clause: &'a str) -> Phrase<'a> {
        let mut phrase = Phrase { text: clause, is_request: false };
        loop {
            let request = self.polite_request.find(phrase.text).or_else(|| self.personal_request.find(phrase.text));
            let Some(opening) = request.or_else(|| self.filler.find(phrase.text)) else { return phrase };
            phrase.is_request |= request.is_some();
            phrase.text = &phrase.text[opening.end()..];
        }
    }

    fn action_at_start(&self, phrase: &Phrase<'_>) -> Option<&'static str> {
        let (name, verb) = self.actions.iter().find_map(|(name, verbs)| Some((*name, verbs.find(phrase.text)?)))?;
        let rest = &phrase.text[verb.end()..];
        if name == "push" && rest.starts_with("back ") {
            return None;
        }
        let is_report = self.report_word.captures(rest).is_some_and(|word| word.get(1).is_none());
        let is_gerund = phrase.text.split(' ').next().is_some_and(|word| word.ends_with("ing"));
        let is_talk = is_report || is_gerund || self.noun_follower.is_match(rest);
        (phrase.is_request || !is_talk).then_some(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug)]
    struct Case {
        action: &'static str,
        is_request: bool,
        message: String,
    }

    fn cases() -> Vec<Case> {
        let parse = |line: &'static str| {
            let (action, rest) = line.split_once(' ').unwrap();
            let (kind, message) = rest.split_once(' ').unwrap();
            assert!(matches!(kind, "ask" | "talk"), "{line}");
            Case { action, is_request: kind == "ask", message: message.replace("\\n", "\n") }
        };
        let lines = include_str!("guard_cases.txt").lines();
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(parse).collect()
    }

    #[test]
    fn requests_are_caught_and_talk_passes() {
        let mut wrong = cases();
        wrong.retain(|case| requested_change(&case.message, true) != case.is_request.then_some(case.action));
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn every_action_has_cases_of_both_kinds() {
        let cases = cases();
        assert!(cases.len() > 100);
        for (action, _) in ACTIONS {
            for is_request in [true, false] {
                let count = cases.iter().filter(|case| case.action == action && case.is_request == is_request).count();
                assert!(count >= 3, "{action} {is_request}");
            }
        }
    }
}
