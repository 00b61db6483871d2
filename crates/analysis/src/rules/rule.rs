//! One rule, built in or a team's own, and the places where it matches.

use std::ops::Range;

use precedent_review::Severity;
use regex::bytes::{Captures, Regex, RegexBuilder};
use serde::Deserialize;

use super::values;
use crate::policy::Globs;

const MAX_PATTERN_SIZE: usize = 1 << 20;
/// The most of one line that is searched at once, and how much of that the next search sees again.
const WINDOW: usize = 12 << 10;
const OVERLAP: usize = 4 << 10;

#[derive(Debug, Deserialize)]
#[serde(try_from = "Definition")]
pub(crate) struct Rule {
    pub(crate) id: String,
    pub(super) definition: Definition,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Definition {
    id: String,
    pub(super) severity: Severity,
    pub(super) message: String,
    #[serde(default = "security")]
    pub(super) category: String,
    pattern: Pattern,
    /// The pattern is tried only inside this one's `region` group.
    within: Option<Pattern>,
    /// Must match somewhere in the file.
    requires: Option<Pattern>,
    /// A match on a line that this matches is not reported.
    unless: Option<Pattern>,
    paths: Option<Globs>,
    #[serde(default)]
    pub(super) not_in: Vec<Place>,
    #[serde(default)]
    weak: Weak,
    example_path: Option<String>,
    #[serde(default)]
    pub(super) matches: Vec<String>,
    #[serde(default)]
    pub(super) passes: Vec<String>,
}

/// Where a rule can be told to keep quiet. A secret is redacted there all the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Place {
    Source,
    Config,
    Tests,
    Docs,
    Generated,
    Comments,
    /// Text that a program only prints.
    Messages,
}

/// What to do with a secret that reads like a word or a name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Weak {
    #[default]
    Report,
    Redact,
    Ignore,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

pub(super) struct Match {
    pub(super) span: Range<usize>,
    /// Where the finding belongs.
    pub(super) at: usize,
    pub(super) secret: Option<Range<usize>>,
    /// Where what is redacted with the secret ends.
    pub(super) rest: usize,
    /// Otherwise it is only redacted.
    pub(super) is_reported: bool,
}

impl Rule {
    pub(super) fn applies_to(&self, path: &str) -> bool {
        self.definition.paths.as_ref().is_none_or(|globs| globs.matches(path))
    }

    pub(super) fn finds_secrets(&self) -> bool {
        self.definition.pattern.0.capture_names().flatten().any(|name| name.starts_with("secret"))
    }

    pub(super) fn find(&self, text: &str) -> Vec<Match> {
        let Definition { pattern: Pattern(pattern), within, requires, .. } = &self.definition;
        if requires.as_ref().is_some_and(|Pattern(it)| !it.is_match(text.as_bytes())) {
            return Vec::new();
        }
        let regions: Vec<_> = match within {
            None => std::iter::once(0..text.len()).collect(),
            Some(Pattern(outer)) => outer
                .captures_iter(text.as_bytes())
                .map(|it| group(outer, &it, "region").unwrap_or(it.get_match().range()))
                .collect(),
        };
        let found = regions.into_iter().flat_map(|region| windows(text.as_bytes(), region)).flat_map(|region| {
            pattern.captures_iter(&text.as_bytes()[region.clone()]).filter_map(move |captures| {
                let whole = |part: Range<usize>| {
                    text.floor_char_boundary(region.start + part.start)
                        ..text.ceil_char_boundary(region.start + part.end)
                };
                let [at, secret, rest] =
                    ["at", "secret", "rest"].map(|name| group(pattern, &captures, name).map(whole));
                let span = whole(captures.get_match().range());
                let found = self.judge(text, at.or(secret.clone()).map_or(span.start, |it| it.start), span, secret)?;
                Some(Match { rest: rest.map_or(0, |it| it.end).max(found.rest), ..found })
            })
        });
        found.collect()
    }

    fn judge(&self, text: &str, at: usize, span: Range<usize>, secret: Option<Range<usize>>) -> Option<Match> {
        let Definition { unless, not_in, weak, .. } = &self.definition;
        let value = secret.clone().map(|range| &text[range]);
        let is_weak = *weak != Weak::Report && value.is_some_and(|it| !values::looks_random(it));
        if value.is_some_and(values::is_placeholder)
            || (is_weak && (*weak == Weak::Ignore || value.is_some_and(values::is_phrase)))
        {
            return None;
        }
        let line = values::line_around(text, at);
        let is_excused = unless.as_ref().is_some_and(|Pattern(it)| it.is_match(line.as_bytes()))
            || (not_in.contains(&Place::Comments) && values::is_comment(line))
            || (not_in.contains(&Place::Messages) && values::is_message(line));
        Some(Match {
            rest: secret.as_ref().map_or(0, |it| it.end),
            span,
            at,
            secret,
            is_reported: !is_weak && !is_excused,
        })
    }

    /// The first example that the rule gets wrong.
    pub(super) fn wrong_example(&self) -> Option<String> {
        let Definition { matches, passes, example_path, .. } = &self.definition;
        let applies = example_path.as_ref().is_none_or(|path| self.applies_to(path));
        let is_found =
            |text: &str| applies && self.find(&(text.replace('‸', "") + "\n")).iter().any(|it| it.is_reported);
        let missed =
            matches.iter().position(|it| !is_found(it)).map(|it| format!("misses example {} of `matches`", it + 1));
        missed.or(passes.iter().position(|it| is_found(it)).map(|it| format!("flags example {} of `passes`", it + 1)))
    }
}

/// Cuts only inside very long lines. Each match may cost a scan to its line's end, and a line may have thousands.
fn windows(text: &[u8], Range { mut start, end }: Range<usize>) -> Vec<Range<usize>> {
    let (mut windows, mut at) = (Vec::new(), start);
    while at + WINDOW < end {
        match text[at..at + WINDOW].iter().rposition(|&byte| byte == b'\n') {
            Some(line_end) => at += line_end + 1,
            None => {
                windows.push(start..at + WINDOW);
                at += WINDOW - OVERLAP;
                start = at;
            }
        }
    }
    windows.push(start..end);
    windows
}

/// Whichever took part of the groups whose names start with `name`. A name cannot be used twice in one pattern.
fn group(pattern: &Regex, captures: &Captures<'_>, name: &str) -> Option<Range<usize>> {
    let mut names =
        pattern.capture_names().flatten().filter(|it| it.trim_end_matches(|c: char| c.is_ascii_digit()) == name);
    names.find_map(|it| captures.name(it)).map(|it| it.range()).filter(|range| !range.is_empty())
}

fn security() -> String {
    "security".to_owned()
}

impl TryFrom<Definition> for Rule {
    type Error = String;

    fn try_from(definition: Definition) -> Result<Self, String> {
        let id = definition.id.clone();
        if !(1..=64).contains(&id.len()) || !id.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it)) {
            return Err("a rule's id must be 1 to 64 letters, digits, hyphens, underscores or dots".to_owned());
        }
        if definition.message.trim().is_empty() {
            return Err(format!("the rule `{id}` needs a message"));
        }
        if definition.pattern.0.is_match(b"") {
            return Err(format!("the pattern of the rule `{id}` matches every line"));
        }
        let rule = Self { id, definition };
        rule.wrong_example().map_or(Ok(()), |fault| Err(format!("the rule `{}` {fault}", rule.id)))?;
        Ok(rule)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    /// Without Unicode classes, so that a word boundary costs the same in any text.
    fn try_from(source: String) -> Result<Self, String> {
        let built = RegexBuilder::new(&source).unicode(false).multi_line(true).size_limit(MAX_PATTERN_SIZE).build();
        // The lines before the last repeat the pattern.
        let cause = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        built.map(Self).map_err(|error| format!("the pattern cannot be used: {}", cause(error)))
    }
}
