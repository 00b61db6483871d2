//! Telling a request to change something from talk about such a change.
//!
//! Nothing in Precedent could carry one out. This is so that nobody takes a review for the answer to it.

use std::sync::LazyLock;

use regex::Regex;

/// Each has cases of both kinds in `guard_cases.txt`.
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

/// Each expression but the first three matches at the start of what is left of a clause.
struct Grammar {
    /// Pasted output and quoted lines, which are nobody's request.
    pasted: Regex,
    /// It is found before a clause's first subordinate part, and makes a report of what began like a command.
    report: Regex,
    joint: Regex,
    filler: Regex,
    /// It makes a request of whatever follows.
    plea: Regex,
    /// Likewise, and of one reader rather than of a channel.
    plea_to_one: Regex,
    /// A command that changes nothing, to which another may be joined.
    harmless: Regex,
    /// After one of our verbs, it shows that to be a noun.
    compound: Regex,
    actions: Vec<(&'static str, Regex)>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let regex = |source: &str| Regex::new(source).expect("the tests compile it");
    let at_start = |words: &str| regex(&format!(r"^(?:{words})(?: |$)"));
    Grammar {
        pasted: regex(r"(?s:\s*```.*?(?:```|$))|(?m:^ *>.*$)"),
        report: regex(
            r"\b(?:(if|once|when|after|because|since|as|unless|which|that|even|so|while)|is|are|was|were|has|had|did|does|will|would|\w+n't|fail(?:s|ed)|failing|work(?:s|ed)|broke|hangs|hung|timed|takes|took|gives|gave|says|went|needs|keeps|looks|seems|succeeded|finished|completed|crashed|returns|shows|done)\b",
        ),
        joint: regex(r"\b(?:and|then|or) "),
        filler: at_start(
            r"hey|hi|hello|ok|okay|so|now|just|also|then|quickly|maybe|possibly|thanks|lgtm|bot|precedent|sudo|\S*https?://\S+|(?:if|once|when|after) .*? (?:green|ok|fine|good|done|passes|pass|can)",
        ),
        plea: at_start(
            r"please|pls|plz|kindly|feel free to|go ahead and|go and|try to|try and|mind|let'?s|(?:can|could) we|(?:is it|would it be) possible (?:for you )?to",
        ),
        plea_to_one: at_start(
            r"(?:can|could|would|will|can't|won't|why don't) (?:you|u)|are you able to|i(?:'d| would)? (?:want|need|like) you to|you (?:should|can|may|must|need to)",
        ),
        harmless: at_start(r"review|check|look|take|have|read|test|fix|go ahead"),
        compound: at_start(
            r"(?:conflict|commit|request|queue|strategy|button|note|notification|key|script|log|message|history|process|status|window|freeze|call|look|sort|error|failure|time|plan|day|hook|right)s?|enough|of|vs|or",
        ),
        actions: ACTIONS
            .map(|(name, verb)| (name, at_start(&format!("(?:(?:re-?)?run |execute |do (?:an? )?)?(?:{verb})"))))
            .into(),
    }
});

/// The kind of change that `text` asks for, if it asks for one.
///
/// Unless it is addressed to the bot, a command is more likely a title, and "please" meant for the team. Then only a
/// sentence that starts like "could you" counts.
pub(crate) fn requested_change(text: &str, is_addressed: bool) -> Option<&'static str> {
    let text = text.to_lowercase().replace('’', "'");
    let text = GRAMMAR
        .pasted
        .replace_all(&text, |found: &regex::Captures<'_>| if found[0].contains("```") { " CODE." } else { "" });
    let mut sentences = vec![vec![String::new()]];
    for line in text.replace(": CODE", " CODE").lines() {
        for word in line.split_whitespace().filter(|word| !word.starts_with('@')) {
            let word = word.trim_matches(['`', '*', '_', '"']);
            let bare = word.trim_end_matches(['.', '!', '?', ';', ',', ':', '-', '—', '`']);
            let clauses = sentences.last_mut()?;
            clauses.last_mut()?.extend([bare, " "].into_iter().filter(|_| !bare.is_empty()));
            match &word[bare.len()..] {
                end if end.contains(['.', '!', '?', ';']) => sentences.push(vec![String::new()]),
                "" => {}
                _ => clauses.push(String::new()),
            }
        }
        sentences.push(vec![String::new()]);
    }
    let is_for_one = |clauses: &&Vec<String>| {
        let mut starts = clauses.iter().map(|it| GRAMMAR.filler.find(it).map_or(&it[..], |filler| &it[filler.end()..]));
        starts.find(|it| !it.is_empty()).is_some_and(|it| GRAMMAR.plea_to_one.is_match(it))
    };
    sentences.iter().filter(|it| is_addressed || is_for_one(it)).find_map(|clauses| GRAMMAR.in_sentence(clauses))
}

impl Grammar {
    fn in_sentence(&self, clauses: &[String]) -> Option<&'static str> {
        let mut is_command = false;
        for (index, clause) in clauses.iter().enumerate() {
            let (rest, is_plea) = self.without_openers(clause);
            is_command |= is_plea || self.harmless.is_match(rest);
            // As in "we review, merge, and deploy".
            let is_in_list = !is_command && index + 1 < clauses.len() && index > 0 && !rest.trim().contains(' ');
            let joined =
                self.joint.find_iter(rest).filter(|_| is_command).map(|it| self.without_openers(&rest[it.end()..]));
            let mut starts = [(rest, is_plea)].into_iter().filter(|_| !is_in_list).chain(joined);
            if let Some(name) = starts.find_map(|(start, is_its_plea)| self.action(start, is_plea || is_its_plea)) {
                return Some(name);
            }
        }
        None
    }

    fn without_openers<'a>(&self, mut clause: &'a str) -> (&'a str, bool) {
        let mut is_plea = false;
        loop {
            let plea = self.plea.find(clause).or_else(|| self.plea_to_one.find(clause));
            is_plea |= plea.is_some();
            let Some(opener) = plea.or_else(|| self.filler.find(clause)) else { return (clause, is_plea) };
            clause = &clause[opener.end()..];
        }
    }

    fn action(&self, clause: &str, is_plea: bool) -> Option<&'static str> {
        let (name, verb) = self.actions.iter().find_map(|(name, verb)| Some((*name, verb.find(clause)?)))?;
        let rest = Some(&clause[verb.end()..]).filter(|rest| name != "push" || !rest.starts_with("back "))?;
        let is_report = self.report.captures(rest).is_some_and(|it| it.get(1).is_none());
        let is_gerund = clause.split(' ').next().is_some_and(|it| it.ends_with("ing"));
        (is_plea || !(is_report || is_gerund || self.compound.is_match(rest))).then_some(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_caught_and_talk_passes() {
        let lines = include_str!("guard_cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let cases: Vec<_> = lines.map(|line| line.splitn(3, ' ').collect::<Vec<_>>()).collect();
        let is_wrong =
            |it: &&Vec<&str>| requested_change(&it[2].replace("\\n", "\n"), true) != (it[1] == "ask").then_some(it[0]);
        let wrong: Vec<_> = cases.iter().filter(is_wrong).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
        assert!(cases.len() > 100);
        for (name, _) in ACTIONS {
            for kind in ["ask", "talk"] {
                assert!(cases.iter().filter(|it| it[..2] == [name, kind]).count() >= 3, "{name} {kind}");
            }
        }
    }
}
