//! Taking secrets out of text.
//!
//! Secrets are collected first and replaced afterwards. So one that a rule knows by its surroundings is also replaced
//! where those are missing: in a hunk, its heading, another file or a commit message.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use precedent_review::REDACTED;

use super::rule::{Match, Rule};
use super::{BUILT_IN, values};
use crate::Policy;

/// What rules take a commit message or a comment for.
const PROSE: &str = "message.txt";
/// A shorter last line of a key says too little, and would be found by chance elsewhere.
const MIN_PIECE_BYTES: usize = 8;
/// The most of what precedes a weak secret that is kept with it.
const MAX_LEAD_BYTES: usize = 40;
/// A longer secret is looked for in pieces, which bounds how many can end at one place in a text.
const MAX_PIECE_BYTES: usize = 200;

/// Each text to find, and how many of its first bytes only lead up to the secret.
#[derive(Default)]
pub(crate) struct Secrets(BTreeMap<Vec<u8>, usize>);

pub(crate) struct Redactor {
    finder: AhoCorasick,
    leads: Vec<usize>,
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
            pieces.for_each(|piece| self.insert(piece, 0));
        } else if values::looks_random(value) {
            self.insert(value, 0);
        } else {
            // A password such as "postgres" is also an ordinary word, and is replaced only after its own name.
            let from = text.floor_char_boundary(from.clamp(start.saturating_sub(MAX_LEAD_BYTES), start));
            let lead = text[from..start].rsplit('\n').next().unwrap_or_default();
            self.insert(&format!("{lead}{value}"), lead.len());
        }
    }

    fn insert(&mut self, text: &str, lead: usize) {
        let last = text.len().saturating_sub(MAX_PIECE_BYTES);
        for start in (0..last).step_by(MAX_PIECE_BYTES).chain([last]) {
            let piece = &text.as_bytes()[start..text.len().min(start + MAX_PIECE_BYTES)];
            self.keep(piece.to_vec(), lead.saturating_sub(start));
        }
    }

    fn keep(&mut self, piece: Vec<u8>, lead: usize) {
        self.0.entry(piece).and_modify(|known| *known = lead.min(*known)).or_insert(lead);
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(piece, lead)| self.keep(piece, lead));
    }

    pub(crate) fn find_in_prose(&mut self, text: &str, team_rules: &[Rule]) {
        self.find(text, PROSE, team_rules);
    }

    pub(crate) fn find(&mut self, text: &str, path: &str, team_rules: &[Rule]) {
        let text = text.replace("\r\n", "\n") + "\n";
        for rule in BUILT_IN.iter().chain(team_rules).filter(|rule| rule.finds_secrets() && rule.applies_to(path)) {
            rule.find(&text).iter().for_each(|found| self.add(&text, found));
        }
    }

    pub(crate) fn into_redactor(self) -> Redactor {
        let mut builder = AhoCorasick::builder();
        builder.kind(Some(AhoCorasickKind::NoncontiguousNFA));
        let finder = builder.build(self.0.keys()).expect("a request has fewer bytes than an automaton can have states");
        Redactor { finder, leads: self.0.into_values().collect() }
    }
}

impl Redactor {
    pub(crate) fn count(&self) -> usize {
        self.leads.len()
    }

    /// No line is added or lost.
    pub(crate) fn apply(&self, text: &mut String) {
        let (mut kept, mut from) = (String::new(), 0);
        for secret in self.find(text) {
            kept.extend([&text[from..secret.start], REDACTED]);
            from = secret.end;
        }
        if from > 0 {
            *text = kept + &text[from..];
        }
    }

    /// Where the secrets are. Those that touch are one, and one may stand in what leads up to another.
    pub(crate) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = Vec::<Range<usize>>::new();
        // Matches come in the order of their ends.
        for found in self.finder.find_overlapping_iter(text) {
            let mut start = text.floor_char_boundary(found.start() + self.leads[found.pattern()]);
            while let Some(touched) = secrets.pop_if(|earlier| earlier.end >= start) {
                start = start.min(touched.start);
            }
            secrets.push(start..text.ceil_char_boundary(found.end()));
        }
        secrets
    }
}

/// Prose without its secrets.
pub fn redact(text: &str) -> String {
    let mut text = text.to_owned();
    redact_hunk("", &mut String::new(), Vec::new(), &mut text);
    text
}

/// Takes the secrets out of whole files, each given with its path, and out of what is said about them.
pub fn redact_files(files: Vec<(&str, &mut String)>, prose: Vec<&mut String>, policy: &Policy) {
    let mut secrets = Secrets::default();
    files.iter().for_each(|(path, text)| secrets.find(text, path, &policy.rules));
    prose.iter().for_each(|text| secrets.find_in_prose(text, &policy.rules));
    let redactor = secrets.into_redactor();
    files.into_iter().map(|(_, text)| text).chain(prose).for_each(|text| redactor.apply(text));
}

/// Takes the secrets out of a past comment, out of the hunk of `path` that it was made on, and out of more `code`.
pub fn redact_hunk(path: &str, hunk: &mut String, code: Vec<&mut String>, comment: &mut String) {
    let mut secrets = Secrets::default();
    for other_side in ['+', '-'] {
        let lines = hunk.lines().filter(|line| !line.starts_with(other_side));
        let lines = lines.map(|line| line.strip_prefix(['+', '-', ' ']).unwrap_or(line));
        secrets.find(&crate::file::text_of(lines), path, &[]);
    }
    for code in &code {
        secrets.find(&crate::file::text_of(code.lines()), path, &[]);
    }
    secrets.find_in_prose(comment, &[]);
    let redactor = secrets.into_redactor();
    [hunk, comment].into_iter().chain(code).for_each(|text| redactor.apply(text));
}
