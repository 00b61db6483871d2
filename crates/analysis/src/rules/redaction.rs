//! Taking secrets out of text.
//!
//! Secrets are collected first and replaced afterwards. So one that a rule knows by its surroundings is also replaced
//! where those are missing: in a hunk, its heading, another file or a commit message.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use precedent_review::REDACTED;

use super::rule::{Match, Rule};
use super::{BUILT_IN, values};

/// What rules take a commit message or a comment for.
const PROSE: &str = "message.txt";
/// A shorter last line of a key says too little, and would be found by chance elsewhere.
const MIN_PIECE_BYTES: usize = 8;
/// The most of what precedes a weak secret that is kept with it.
const MAX_LEAD_BYTES: usize = 40;

/// Each text to find, and what replaces it.
#[derive(Default)]
pub(crate) struct Secrets(BTreeMap<String, String>);

pub(crate) struct Redactor {
    finder: AhoCorasick,
    replacements: Vec<String>,
}

impl Secrets {
    pub(super) fn add(&mut self, text: &str, found: &Match) {
        let Some(Range { start, end }) = found.secret else { return };
        self.add_range(text, found.span.start, start..end);
        if found.rest > end {
            self.add_range(text, found.span.start, start..found.rest);
        }
    }

    /// `from` is where the secret's name starts.
    fn add_range(&mut self, text: &str, from: usize, Range { start, end }: Range<usize>) {
        let value = &text[start..end];
        if value.contains('\n') || (value.len() > 60 && value.contains("\\n")) {
            let pieces = value.split('\n').flat_map(|line| line.split("\\n")).flat_map(|line| line.split("\\r"));
            let pieces = pieces.map(|piece| piece.trim_matches(|c: char| c.is_whitespace() || "\"'`,\\".contains(c)));
            // What is left of `" +` between the lines of a string literal.
            let pieces =
                pieces.flat_map(|piece| piece.split(['"', '\'', ' '])).filter(|it| it.len() >= MIN_PIECE_BYTES);
            self.0.extend(pieces.map(|piece| (piece.to_owned(), REDACTED.to_owned())));
        } else if values::looks_random(value) {
            self.0.insert(value.to_owned(), REDACTED.to_owned());
        } else {
            // A password such as "postgres" is also an ordinary word, and is replaced only after its own name.
            let from = text.floor_char_boundary(from.clamp(start.saturating_sub(MAX_LEAD_BYTES), start));
            let lead = text[from..start].rsplit('\n').next().unwrap_or_default();
            self.0.insert(format!("{lead}{value}"), format!("{lead}{REDACTED}"));
        }
    }

    pub(crate) fn find_in_prose(&mut self, text: &str, team_rules: &[Rule]) {
        self.find(text, PROSE, team_rules);
    }

    fn find(&mut self, text: &str, path: &str, team_rules: &[Rule]) {
        let text = text.replace("\r\n", "\n") + "\n";
        for rule in BUILT_IN.iter().chain(team_rules).filter(|rule| rule.finds_secrets() && rule.applies_to(path)) {
            rule.find(&text).iter().for_each(|found| self.add(&text, found));
        }
    }

    pub(crate) fn into_redactor(self) -> Redactor {
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
        let finder = builder.build(self.0.keys()).expect("a request has fewer bytes than an automaton can have states");
        Redactor { finder, replacements: self.0.into_values().collect() }
    }
}

impl Redactor {
    pub(crate) fn count(&self) -> usize {
        self.replacements.len()
    }

    /// No line is added or lost.
    pub(crate) fn apply(&self, text: &mut String) {
        if self.count() > 0 && self.finder.is_match(text.as_str()) {
            *text = self.finder.replace_all(text, &self.replacements);
        }
    }
}

/// Prose without its secrets.
pub fn redact(text: &str) -> String {
    let mut text = text.to_owned();
    redact_hunk("", &mut String::new(), &mut text);
    text
}

/// Takes the secrets out of a past comment, and out of the hunk of `path` that it was made on.
pub fn redact_hunk(path: &str, hunk: &mut String, comment: &mut String) {
    let mut secrets = Secrets::default();
    for other_side in ['+', '-'] {
        let lines = hunk.lines().filter(|line| !line.starts_with(other_side));
        let lines = lines.map(|line| line.strip_prefix(['+', '-', ' ']).unwrap_or(line));
        secrets.find(&crate::file::text_of(lines), path, &[]);
    }
    secrets.find_in_prose(comment, &[]);
    let redactor = secrets.into_redactor();
    [hunk, comment].into_iter().for_each(|text| redactor.apply(text));
}
