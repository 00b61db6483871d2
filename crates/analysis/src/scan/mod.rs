//! Running the rules on a change. This is the only step that sees the change's secrets.
//!
//! Only an added line gets a finding, but a secret is collected from any line, so that it can be redacted.

mod hit;
mod passage;
mod settings;
mod suppression;

use std::cmp::Reverse;
use std::collections::HashSet;

use hit::Hit;
pub(crate) use hit::into_findings;
use passage::Passage;
use precedent_domain::SkipReason;
use rayon::prelude::*;

use crate::classify::FileKind;
use crate::file::ChangedFile;
use crate::policy::Policy;
use crate::redaction::Secrets;
use crate::rules::{QuietIn, Rule, built_in_rules};

/// A test for whether the result is no longer wanted. It is called often, and from several threads.
pub type IsCancelled<'a> = &'a (dyn Fn() -> bool + Sync);

/// The most lines of one file that one rule reports. A file of keys is one mistake.
const MAX_HITS_PER_RULE_AND_FILE: usize = 10;
/// The most hits of a whole change that are reported. The most serious ones stay.
pub(crate) const MAX_HITS: usize = 10_000;
/// The number of files that are scanned before their hits are added up, which bounds how many are held at once.
const FILES_PER_BATCH: usize = 256;

/// What the rules found.
#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) hits: Vec<Hit>,
    /// The number of further hits that comments in the change suppress.
    pub(crate) suppressed: usize,
    /// The number of further hits that are past [`MAX_HITS`].
    pub(crate) left_out: usize,
    pub(crate) secrets: Secrets,
}

/// One rule's search of one file.
struct RuleSearch<'a> {
    rule: &'a Rule,
    finds_secrets: bool,
    /// Whether the rule reports its matches in this file. If not, it only collects secrets.
    may_report: bool,
    lines: Vec<MatchedLine>,
}

/// An added line that a rule matches.
#[derive(PartialEq, Eq)]
struct MatchedLine {
    number: u32,
    is_suppressed: bool,
}

/// Runs the built-in rules and the team's own on every file that is not ignored, and checks changed settings.
///
/// The result is incomplete if `is_cancelled` has become true.
pub(crate) fn run_rules(files: &[ChangedFile], policy: &Policy, is_cancelled: IsCancelled<'_>) -> Scan {
    let rules: Vec<_> = built_in_rules().iter().chain(&policy.rules).collect();
    // An ignored file is shown to no one, so its secrets need no redaction either.
    let scanned: Vec<_> = files.iter().enumerate().filter(|(_, file)| file.skip != Some(SkipReason::Ignored)).collect();

    let mut scan = Scan::default();
    for batch in scanned.chunks(FILES_PER_BATCH) {
        let scans = batch.par_iter().map(|&(index, file)| scan_file(index, file, &rules, policy, is_cancelled));
        scan = scan.merge(scans.reduce(Scan::default, Scan::merge));
    }
    scan.hits.extend(files.iter().enumerate().filter_map(|(index, file)| settings::check(index, file)));
    scan
}

fn scan_file(
    file_index: usize,
    file: &ChangedFile,
    rules: &[&Rule],
    policy: &Policy,
    is_cancelled: IsCancelled<'_>,
) -> Scan {
    let path = &file.change.path;
    let mut searches = Vec::new();
    let mut seen_ids = HashSet::new();
    for &rule in rules.iter().filter(|rule| path.starts_with(rule.folder())) {
        // Of several rules with one id, that of the most specific layer comes first.
        let is_overridden = !seen_ids.insert(rule.id());
        if !rule.applies_to(path) {
            continue;
        }
        let may_report =
            !is_overridden && !rule.is_quiet_in(quiet_place(file.kind)) && !policy.disables(rule.id(), path);
        searches.push(RuleSearch { rule, finds_secrets: rule.finds_secrets(), may_report, lines: Vec::new() });
    }

    let mut scan = Scan::default();
    for passage in Passage::all_of(file).take_while(|_| !is_cancelled()) {
        for search in searches.iter_mut().take_while(|_| !is_cancelled()) {
            search.run(&passage, &mut scan.secrets);
        }
    }

    let mut lines_with_secrets = HashSet::new();
    for RuleSearch { rule, finds_secrets, mut lines, .. } in searches {
        lines.dedup();
        // When several rules find a secret on one line, only the first reports it.
        if finds_secrets {
            lines.retain(|line| lines_with_secrets.insert(line.number));
        }
        scan.suppressed += lines.iter().filter(|line| line.is_suppressed).count();
        let reported = lines.iter().filter(|line| !line.is_suppressed).take(MAX_HITS_PER_RULE_AND_FILE);
        scan.hits.extend(reported.map(|line| Hit::from_rule(rule, file_index, line.number)));
    }
    scan
}

impl Scan {
    fn merge(mut self, later: Self) -> Self {
        self.hits.extend(later.hits);
        self.suppressed += later.suppressed;
        self.left_out += later.left_out;
        self.secrets.merge(later.secrets);
        if self.hits.len() > MAX_HITS {
            self.left_out += self.hits.len() - MAX_HITS;
            self.hits.sort_by_key(|hit| Reverse(hit.severity));
            self.hits.truncate(MAX_HITS);
        }
        self
    }
}

impl RuleSearch<'_> {
    /// Adds the passage's secrets to `secrets`, and its matching added lines to this search.
    fn run(&mut self, passage: &Passage<'_>, secrets: &mut Secrets) {
        let is_reportable = self.may_report && passage.has_added_lines();
        if !is_reportable && !self.finds_secrets {
            return;
        }
        let mut previous_rows = None;
        for found in self.rule.find(&passage.text) {
            secrets.add_match(&passage.text, &found);
            if is_reportable
                && found.is_reported
                && let Some(rows) = passage.rows_of(&found)
                && previous_rows.replace(rows) != Some(rows)
            {
                let is_suppressed = passage.is_suppressed(rows, self.rule.id());
                self.lines.push(MatchedLine { number: rows.line_number, is_suppressed });
            }
        }
    }
}

/// Returns the word by which a rule's `not_in` names this kind of file.
fn quiet_place(kind: FileKind) -> QuietIn {
    match kind {
        FileKind::Source => QuietIn::Source,
        FileKind::Config => QuietIn::Config,
        FileKind::Tests => QuietIn::Tests,
        FileKind::Docs => QuietIn::Docs,
        FileKind::Generated => QuietIn::Generated,
    }
}
