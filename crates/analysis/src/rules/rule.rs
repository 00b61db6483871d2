//! One rule, built in or a team's own, and the places where it matches.

use std::ops::Range;

use precedent_domain::Severity;
use serde::Deserialize;

use super::heuristics;
use super::pattern::{Pattern, PatternMatch, search_windows};
use crate::globs::Globs;

const MAX_ID_BYTES: usize = 64;
/// A character that is dropped from examples. It keeps an invented key from alarming other scanners.
const EXAMPLE_SEPARATOR: char = '‸';

/// A rule whose definition is valid, and which gets its own examples right.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Definition")]
pub(crate) struct Rule(Definition);

/// A `[[rule]]` table.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    id: String,
    severity: Severity,
    message: String,
    #[serde(default = "default_category")]
    category: String,
    /// The pattern to find, which may span lines. Its group `secret` is redacted, together with a group `rest` after
    /// it. The finding is placed at the group `at`, or else at the secret, or else at the start of the match.
    pattern: Pattern,
    /// A pattern that limits the search to what it matches, or to its group `region`.
    within: Option<Pattern>,
    /// A pattern that must match somewhere in the file.
    requires: Option<Pattern>,
    /// A pattern for the lines on which a match is not reported.
    unless: Option<Pattern>,
    /// The files that the rule applies to, if not to all.
    paths: Option<Globs>,
    #[serde(default)]
    not_in: Vec<QuietIn>,
    #[serde(default)]
    weak: OnWeakSecret,
    /// The path that the examples are taken to be in.
    example_path: Option<String>,
    /// The examples that must give a finding.
    #[serde(default)]
    matches: Vec<String>,
    /// The examples that must not give a finding.
    #[serde(default)]
    passes: Vec<String>,
    /// The folder whose settings define the rule, with a final slash. The root is empty.
    #[serde(skip)]
    folder: String,
}

/// A kind of file or line in which a rule can be told to report nothing. A secret is redacted there all the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum QuietIn {
    Source,
    Config,
    Tests,
    Docs,
    Generated,
    Comments,
    /// Text that a program only prints.
    Messages,
}

/// What to do with a weak secret, which is one that reads like a word or a name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OnWeakSecret {
    #[default]
    Report,
    Redact,
    Ignore,
}

/// A place where a rule matches, as byte offsets into the text.
pub(crate) struct Match {
    pub(crate) span: Range<usize>,
    /// The offset at which the finding belongs.
    pub(crate) anchor: usize,
    pub(crate) secret: Option<Range<usize>>,
    /// The end of the text after the secret that is redacted with it.
    pub(crate) rest_end: Option<usize>,
    /// Whether the match gives a finding. Otherwise it is only redacted.
    pub(crate) is_reported: bool,
}

impl Rule {
    pub(crate) fn id(&self) -> &str {
        &self.0.id
    }

    pub(crate) fn severity(&self) -> Severity {
        self.0.severity
    }

    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn category(&self) -> &str {
        &self.0.category
    }

    pub(crate) fn folder(&self) -> &str {
        &self.0.folder
    }

    /// Limits the rule to the files below `folder`, from which its `paths` then start.
    pub(crate) fn within(self, folder: &str) -> Self {
        Self(Definition { folder: folder.to_owned(), ..self.0 })
    }

    pub(crate) fn applies_to(&self, path: &str) -> bool {
        let Some(relative_path) = path.strip_prefix(self.folder()) else { return false };
        self.0.paths.as_ref().is_none_or(|globs| globs.matches(relative_path))
    }

    pub(crate) fn is_quiet_in(&self, place: QuietIn) -> bool {
        self.0.not_in.contains(&place)
    }

    pub(crate) fn finds_secrets(&self) -> bool {
        self.0.pattern.has_group_starting_with("secret")
    }

    /// Returns the rule's matches in `text`. A placeholder is no match.
    pub(crate) fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Match> {
        let windows = self.regions(text).into_iter().flat_map(|region| search_windows(text, region));
        let candidates = windows.flat_map(|window| self.0.pattern.find_in(text, window));
        candidates.filter_map(|candidate| self.evaluate(text, &candidate))
    }

    /// Returns the parts of `text` that are searched.
    fn regions(&self, text: &str) -> Vec<Range<usize>> {
        if self.0.requires.as_ref().is_some_and(|required| !required.is_match(text)) {
            return Vec::new();
        }
        let all = 0..text.len();
        let Some(within) = &self.0.within else { return vec![all] };
        within.find_in(text, all).map(|found| found.group("region").unwrap_or(found.range())).collect()
    }

    /// Decides whether a match of the pattern is reported, is only redacted, or is nothing at all.
    fn evaluate(&self, text: &str, candidate: &PatternMatch<'_>) -> Option<Match> {
        let widen = |range: Range<usize>| text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
        let group = |name| candidate.group(name).map(widen);
        let span = widen(candidate.range());
        let secret = group("secret");
        let anchor = group("at").or(secret.clone()).map_or(span.start, |range| range.start);

        let mut is_weak = false;
        if let Some(value) = secret.clone().map(|range| &text[range]) {
            is_weak = self.0.weak != OnWeakSecret::Report && !heuristics::looks_random(value);
            let is_ignored = is_weak && (self.0.weak == OnWeakSecret::Ignore || heuristics::is_phrase(value));
            if is_ignored || heuristics::is_placeholder(value) {
                return None;
            }
        }
        let is_reported = !is_weak && !self.is_quiet_on(heuristics::line_around(text, anchor));
        Some(Match { span, anchor, secret, rest_end: group("rest").map(|rest| rest.end), is_reported })
    }

    fn is_quiet_on(&self, line: &str) -> bool {
        self.0.unless.as_ref().is_some_and(|unless| unless.is_match(line))
            || (self.is_quiet_in(QuietIn::Comments) && heuristics::is_comment(line))
            || (self.is_quiet_in(QuietIn::Messages) && heuristics::is_message(line))
    }

    /// Returns an error that names the first example that the rule gets wrong.
    fn check_examples(&self) -> Result<(), String> {
        let Definition { id, matches, passes, example_path, .. } = &self.0;
        let applies = example_path.as_ref().is_none_or(|path| self.applies_to(path));
        let is_reported = |example: &String| {
            let text = example.replace(EXAMPLE_SEPARATOR, "") + "\n";
            applies && self.find(&text).any(|found| found.is_reported)
        };
        if let Some(index) = matches.iter().position(|example| !is_reported(example)) {
            return Err(format!("the rule `{id}` misses example {} of `matches`", index + 1));
        }
        if let Some(index) = passes.iter().position(is_reported) {
            return Err(format!("the rule `{id}` flags example {} of `passes`", index + 1));
        }
        Ok(())
    }
}

fn default_category() -> String {
    "security".to_owned()
}

impl TryFrom<Definition> for Rule {
    type Error = String;

    fn try_from(definition: Definition) -> Result<Self, String> {
        let id = &definition.id;
        let is_id_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if !(1..=MAX_ID_BYTES).contains(&id.len()) || !id.bytes().all(is_id_byte) {
            return Err(format!(
                "a rule's id must be 1 to {MAX_ID_BYTES} letters, digits, hyphens, underscores or dots"
            ));
        }
        if definition.message.trim().is_empty() {
            return Err(format!("the rule `{id}` needs a message"));
        }
        if definition.pattern.is_match("") {
            return Err(format!("the pattern of the rule `{id}` matches every line"));
        }
        let rule = Self(definition);
        rule.check_examples()?;
        Ok(rule)
    }
}
