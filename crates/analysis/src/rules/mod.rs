//! Running the rules. This is the only code that sees a change's secrets.

mod redaction;
mod rule;
mod values;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use precedent_review::{Finding, Severity, Skip};
use rayon::prelude::*;
pub(crate) use redaction::{Redactor, Secrets};
pub use redaction::{redact, redact_files, redact_hunk};
pub(crate) use rule::Rule;
use rule::{Match, Place};
use serde::Deserialize;

use crate::file::{File, Side, text_of};
use crate::policy::{INVALID_SETTINGS, Policy};
use crate::priority::Kind;

/// Followed by rule ids, or by nothing for all of them. It covers its own line and, standing alone, the next.
const SUPPRESSION: &str = "precedent:ignore";
/// A file of keys is one mistake.
const MAX_HITS_PER_RULE_AND_FILE: usize = 10;

/// A rayon thread must not be the first to use it: while it waited, it could take up a job that waits for this.
static BUILT_IN: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Rules {
        fragments: BTreeMap<String, String>,
        rule: Vec<toml::Table>,
    }
    let Rules { fragments, rule } = toml::from_str(include_str!("../../rules.toml")).expect("a test reads the rules");
    let expand = |text: &str| {
        fragments.iter().fold(text.to_owned(), |text, (name, it)| text.replace(&format!("{{{{{name}}}}}"), it))
    };
    let rules = rule.into_par_iter().map(|mut rule| {
        // Fragments use each other.
        rule["pattern"] = expand(&expand(rule["pattern"].as_str().unwrap_or_default())).into();
        // The examples are for the tests to run.
        rule.retain(|key, _| cfg!(test) || !["matches", "passes"].contains(&key));
        rule.try_into().expect("a test reads the rules")
    });
    rules.collect()
});

/// A finding before its line has been redacted.
pub(crate) struct Hit {
    pub(crate) file: usize,
    pub(crate) line: u32,
    pub(crate) rule_id: String,
    pub(crate) category: String,
    pub(crate) severity: Severity,
    pub(crate) message: String,
}

/// Consecutive lines of one side of a file.
struct Passage<'a> {
    text: std::borrow::Cow<'a, str>,
    /// The number of each added line, by its index in the text.
    added: BTreeMap<usize, u32>,
}

pub fn is_built_in_rule(id: &str) -> bool {
    let ids = BUILT_IN.iter().map(|rule| rule.id.as_str());
    ids.chain(crate::commits::CHECKS).chain([INVALID_SETTINGS]).any(|known| known.eq_ignore_ascii_case(id))
}

/// The hits on added lines, and how many more were suppressed by comments. Secrets on any line go into `secrets`.
pub(crate) fn scan(files: &[File], policy: &Policy, secrets: &mut Secrets) -> (Vec<Hit>, usize) {
    let rules: Vec<_> = BUILT_IN.iter().chain(&policy.rules).collect();
    // Nothing of an ignored file is shown to anyone.
    let shown = files.par_iter().enumerate().filter(|(_, file)| file.skip != Some(Skip::Ignored));
    let scanned: Vec<_> = shown.map(|(index, file)| scan_file(index, file, &rules, policy)).collect();
    let (mut hits, mut suppressed) = (Vec::new(), 0);
    for (own_hits, own_suppressed, own_secrets) in scanned {
        hits.extend(own_hits);
        suppressed += own_suppressed;
        secrets.merge(own_secrets);
    }
    (hits, suppressed)
}

fn scan_file(index: usize, file: &File, rules: &[&Rule], policy: &Policy) -> (Vec<Hit>, usize, Secrets) {
    let (mut hits, mut suppressed, mut secrets) = (Vec::new(), 0, Secrets::default());
    let (passages, path) = (passages(file), &file.change.path);
    let mut lines_with_secrets = HashSet::new();
    for rule in rules.iter().filter(|rule| rule.applies_to(path)) {
        let is_heard = !rule.definition.not_in.contains(&place(file.kind)) && !policy.disables(&rule.id, path);
        let (finds_secrets, mut lines) = (rule.finds_secrets(), Vec::new());
        for passage in passages.iter().filter(|it| finds_secrets || (is_heard && !it.added.is_empty())) {
            let mut found = rule.find(&passage.text);
            found.iter().for_each(|it| secrets.add(&passage.text, it));
            found.retain(|it| is_heard && it.is_reported);
            lines.extend(passage.added_lines(&found, &rule.id));
        }
        lines.dedup();
        lines.retain(|(line, _)| !finds_secrets || lines_with_secrets.insert(*line));
        suppressed += lines.iter().filter(|(_, is_suppressed)| *is_suppressed).count();
        let lines = lines.into_iter().filter(|(_, is_suppressed)| !is_suppressed).take(MAX_HITS_PER_RULE_AND_FILE);
        hits.extend(lines.map(|(line, _)| Hit {
            file: index,
            line,
            rule_id: rule.id.clone(),
            category: rule.definition.category.clone(),
            severity: rule.definition.severity,
            message: rule.definition.message.clone(),
        }));
    }
    (hits, suppressed, secrets)
}

/// `files` are redacted by now.
pub(crate) fn findings(hits: Vec<Hit>, files: &[File]) -> Vec<Finding> {
    let mut added = HashMap::<usize, HashMap<u32, &str>>::new();
    let findings = hits.into_iter().map(|Hit { file, line, rule_id, category, severity, message }| {
        let lines = || files[file].changed(Side::New).map(|it| (it.number, it.text)).collect();
        let code = added.entry(file).or_insert_with(lines).get(&line).copied().unwrap_or_default();
        Finding { category, ..Finding::of_rule(&rule_id, severity, message, &files[file].change.path, line, code) }
    });
    findings.collect()
}

fn place(kind: Kind) -> Place {
    match kind {
        Kind::Source => Place::Source,
        Kind::Config => Place::Config,
        Kind::Tests => Place::Tests,
        Kind::Docs => Place::Docs,
        Kind::Generated => Place::Generated,
    }
}

/// Both whole versions, or else both sides of each hunk, each below the hunk's heading.
fn passages(file: &File) -> Vec<Passage<'_>> {
    if let Some(whole) = &file.whole {
        let added =
            file.changed(Side::New).map(|line| ((line.number as usize).saturating_sub(1), line.number)).collect();
        return vec![
            Passage { text: (&whole.new).into(), added },
            Passage { text: (&whole.old).into(), added: BTreeMap::new() },
        ];
    }
    let sides = file.change.hunks.iter().flat_map(|hunk| Side::BOTH.map(|side| (hunk, side)));
    let passages = sides.map(|(hunk, side)| {
        let added = (1..).zip(side.of(hunk)).filter(|(_, line)| line.is_changed && side == Side::New);
        let text = text_of([hunk.heading()].into_iter().chain(side.of(hunk).map(|line| line.text)));
        Passage { text: text.into(), added: added.map(|(index, line)| (index, line.number)).collect() }
    });
    passages.collect()
}

impl Passage<'_> {
    /// The added line of each match that has one, and whether a comment suppresses it.
    fn added_lines(&self, found: &[Match], rule: &str) -> Vec<(u32, bool)> {
        if found.is_empty() || self.added.is_empty() {
            return Vec::new();
        }
        let ends: Vec<_> = self.text.match_indices('\n').map(|(at, _)| at).collect();
        let index = |at: usize| ends.partition_point(|&end| end < at);
        let line = |index: usize| {
            let start = index.checked_sub(1).map_or(0, |above| ends[above] + 1);
            &self.text[start..ends.get(index).copied().unwrap_or(self.text.len())]
        };
        let mut places: Vec<_> = found
            .iter()
            .filter_map(|it| {
                // A key may be replaced below a header that stays, and a command may be continued on a new line.
                let (first, last) =
                    (index(it.at), index(it.secret.as_ref().unwrap_or(&it.span).end.saturating_sub(1).max(it.at)));
                Some((*self.added.range(first..=last).next()?.1, index(it.span.start).min(first), first))
            })
            .collect();
        places.dedup();
        let judged = places.into_iter().map(|(number, start, at)| {
            let above = start.checked_sub(1).map(line).filter(|above| values::is_comment(above));
            (number, [line(start), line(at)].into_iter().chain(above).any(|text| suppresses(text, rule)))
        });
        judged.collect()
    }
}

fn suppresses(line: &str, rule: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let is_in_comment = |(before, _): &(&str, &str)| ["#", "//", "*", "--", ";"].iter().any(|it| before.contains(it));
    let Some((_, rest)) = line.split_once(SUPPRESSION).filter(is_in_comment) else { return false };
    // A reason may follow the ids after two hyphens, which also start the end of an HTML comment.
    let mut ids =
        rest.split("--").next().unwrap_or_default().split([' ', '\t', ',', '*', '/']).filter(|id| !id.is_empty());
    ids.clone().next().is_none() || ids.any(|id| id.eq_ignore_ascii_case(rule))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reading a rule runs its examples.
    #[test]
    fn every_built_in_rule_has_examples_of_both_kinds_and_is_in_the_manual() {
        for rule in BUILT_IN.iter() {
            assert!(!rule.definition.matches.is_empty() && !rule.definition.passes.is_empty(), "{}", rule.id);
        }
        let manual = include_str!("../../../../docs/rules.md");
        for id in BUILT_IN.iter().map(|rule| rule.id.as_str()).chain(crate::commits::CHECKS).chain([INVALID_SETTINGS]) {
            assert!(manual.contains(&format!("| `{id}` |")), "{id}");
        }
    }
}
