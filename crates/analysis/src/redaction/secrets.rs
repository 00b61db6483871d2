//! Collecting the secrets that rules find, as the texts to search for.
//!
//! A random-looking secret is replaced wherever it appears. A weak one, such as the password "postgres", is also an
//! ordinary word, so it is replaced only after the text that led up to it. A key of several lines is replaced line by
//! line.

use std::collections::BTreeMap;
use std::ops::Range;

use super::redactor::Redactor;
use crate::rules::{Match, Rule, built_in_rules, heuristics};

/// The path that rules are given for prose, such as a commit message or a comment.
const PROSE_PATH: &str = "message.txt";
/// The length above which a secret with `\n` escapes is taken for a key in a string literal.
const MAX_ONE_LINE_SECRET_BYTES: usize = 60;
/// The length of the shortest line of a key that is searched for. A shorter one would be found elsewhere by chance.
const MIN_KEY_LINE_BYTES: usize = 8;
/// The most of the text before a weak secret that is searched for with it.
const MAX_PREFIX_BYTES: usize = 40;
/// The length of the longest needle. A longer secret is searched for in pieces, which bounds how many can end at one
/// place.
const MAX_NEEDLE_BYTES: usize = 200;
/// The most bytes in all needles. Searching for them takes about forty times as much memory.
pub(crate) const MAX_SECRET_BYTES: usize = 2 << 20;

/// The secrets that have been found so far.
#[derive(Default)]
pub(crate) struct Secrets {
    /// Each text to search for, with the number of its first bytes that only lead up to the secret.
    needles: BTreeMap<Vec<u8>, usize>,
    /// The size of the needles. Once it is past [`MAX_SECRET_BYTES`], no more are added.
    bytes: usize,
}

impl Secrets {
    /// Adds the secrets that the built-in rules and `team_rules` find in the text of a file.
    pub(crate) fn scan_file(&mut self, path: &str, text: &str, team_rules: &[Rule]) {
        let text = text.replace("\r\n", "\n") + "\n";
        let rules = built_in_rules().iter().chain(team_rules);
        for rule in rules.filter(|rule| rule.finds_secrets() && rule.applies_to(path)) {
            for found in rule.find(&text) {
                self.add_match(&text, &found);
            }
        }
    }

    /// Adds the secrets that the built-in rules and `team_rules` find in prose.
    pub(crate) fn scan_prose(&mut self, text: &str, team_rules: &[Rule]) {
        self.scan_file(PROSE_PATH, text, team_rules);
    }

    /// Adds the secret of a rule's match in `text`, if it has one.
    pub(crate) fn add_match(&mut self, text: &str, found: &Match) {
        let Some(secret) = found.secret.clone() else { return };
        if let Some(rest_end) = found.rest_end
            && rest_end > secret.end
        {
            self.add_secret(text, found.span.start, secret.start..rest_end);
        }
        self.add_secret(text, found.span.start, secret);
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (needle, prefix_length) in other.needles {
            self.insert_needle(needle, prefix_length);
        }
    }

    pub(crate) fn into_redactor(self) -> Redactor {
        if self.bytes > MAX_SECRET_BYTES { Redactor::for_all_text() } else { Redactor::new(self.needles) }
    }

    /// Adds the `secret` range of `text`. `match_start` is where the secret's name starts.
    fn add_secret(&mut self, text: &str, match_start: usize, secret: Range<usize>) {
        let start = secret.start;
        let value = &text[secret];
        if value.contains('\n') || (value.len() > MAX_ONE_LINE_SECRET_BYTES && value.contains("\\n")) {
            for line in key_lines(value) {
                self.insert("", line);
            }
        } else if heuristics::looks_random(value) {
            self.insert("", value);
        } else {
            let prefix_start =
                text.floor_char_boundary(match_start.clamp(start.saturating_sub(MAX_PREFIX_BYTES), start));
            let prefix = text[prefix_start..start].rsplit('\n').next().unwrap_or_default();
            self.insert(prefix, value);
        }
    }

    /// Adds the needles that find `secret` where it follows `prefix`.
    fn insert(&mut self, prefix: &str, secret: &str) {
        let bytes = [prefix, secret].concat().into_bytes();
        // The last piece overlaps the one before it, so that it is not short.
        let last_start = bytes.len().saturating_sub(MAX_NEEDLE_BYTES);
        for start in (0..last_start).step_by(MAX_NEEDLE_BYTES).chain([last_start]) {
            let end = bytes.len().min(start + MAX_NEEDLE_BYTES);
            self.insert_needle(bytes[start..end].to_vec(), prefix.len().saturating_sub(start));
        }
    }

    /// Adds a needle. If it is known already, the shorter prefix wins, because that redacts more.
    fn insert_needle(&mut self, needle: Vec<u8>, prefix_length: usize) {
        if self.bytes > MAX_SECRET_BYTES {
            return;
        }
        if !self.needles.contains_key(&needle) {
            self.bytes += needle.len();
        }
        let known_length = self.needles.entry(needle).or_insert(prefix_length);
        *known_length = prefix_length.min(*known_length);
    }
}

/// Returns the lines of a key, which may be in a file of its own or in a string literal.
fn key_lines(key: &str) -> impl Iterator<Item = &str> {
    let lines = key.split('\n').flat_map(|line| line.split("\\n")).flat_map(|line| line.split("\\r"));
    let trimmed = lines.map(|line| line.trim_matches(|c: char| c.is_whitespace() || "\"'`,\\".contains(c)));
    // Splitting once more drops what is left of `" +` between the lines of a string literal.
    trimmed.flat_map(|line| line.split(['"', '\'', ' '])).filter(|line| line.len() >= MIN_KEY_LINE_BYTES)
}
