//! Running the rules on a change. This is the only step that sees the change's secrets.
//!
//! Only an added line gets a finding, but a secret is collected from any line, so that it can be redacted.

mod hit;
mod passage;
mod settings;
mod suppression;

use std::collections::HashSet;

use hit::Hit;
pub(crate) use hit::into_findings;
use passage::{MatchedLine, Passage};
use precedent_domain::SkipReason;
use rayon::prelude::*;

use crate::classify::FileKind;
use crate::file::ChangedFile;
use crate::policy::Policy;
use crate::redaction::Secrets;
use crate::rules::{QuietIn, Rule, built_in_rules};

/// The most lines of one file that one rule reports. A file of keys is one mistake.
const MAX_HITS_PER_RULE_AND_FILE: usize = 10;

/// What the rules found.
#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) hits: Vec<Hit>,
    /// The number of further hits that comments in the change suppress.
    pub(crate) suppressed: usize,
    pub(crate) secrets: Secrets,
}

/// Runs the built-in rules and the team's own on every file that is not ignored, and checks changed settings.
pub(crate) fn run_rules(files: &[ChangedFile], policy: &Policy) -> Scan {
    let rules: Vec<_> = built_in_rules().iter().chain(&policy.rules).collect();
    // An ignored file is shown to no one, so its secrets need no redaction either.
    let scanned = files.par_iter().enumerate().filter(|(_, file)| file.skip != Some(SkipReason::Ignored));
    let file_scans: Vec<_> = scanned.map(|(index, file)| scan_file(index, file, &rules, policy)).collect();

    let mut scan = Scan::default();
    for Scan { hits, suppressed, secrets } in file_scans {
        scan.hits.extend(hits);
        scan.suppressed += suppressed;
        scan.secrets.merge(secrets);
    }
    scan.hits.extend(files.iter().enumerate().filter_map(|(index, file)| settings::check(index, file)));
    scan
}

fn scan_file(file_index: usize, file: &ChangedFile, rules: &[&Rule], policy: &Policy) -> Scan {
    let path = &file.change.path;
    let passages = Passage::all_of(file);
    let mut scan = Scan::default();
    let mut lines_with_secrets = HashSet::new();
    for rule in rules.iter().filter(|rule| rule.applies_to(path)) {
        let may_report = !rule.is_quiet_in(quiet_place(file.kind)) && !policy.disables(rule.id(), path);
        let mut lines = run_rule(rule, &passages, may_report, &mut scan.secrets);
        // When several rules find a secret on one line, only the first reports it.
        if rule.finds_secrets() {
            lines.retain(|line| lines_with_secrets.insert(line.number));
        }
        scan.suppressed += lines.iter().filter(|line| line.is_suppressed).count();
        let reported = lines.iter().filter(|line| !line.is_suppressed).take(MAX_HITS_PER_RULE_AND_FILE);
        scan.hits.extend(reported.map(|line| Hit::from_rule(rule, file_index, line.number)));
    }
    scan
}

/// Adds the rule's secrets to `secrets`, and returns the added lines that it matches if it `may_report` them.
fn run_rule(rule: &Rule, passages: &[Passage<'_>], may_report: bool, secrets: &mut Secrets) -> Vec<MatchedLine> {
    let finds_secrets = rule.finds_secrets();
    let mut lines = Vec::new();
    for passage in passages {
        let is_reportable = may_report && passage.has_added_lines();
        if !is_reportable && !finds_secrets {
            continue;
        }
        let mut matches = rule.find(&passage.text);
        for found in &matches {
            secrets.add_match(&passage.text, found);
        }
        matches.retain(|found| found.is_reported);
        if is_reportable && !matches.is_empty() {
            lines.extend(passage.matched_lines(&matches, rule.id()));
        }
    }
    lines.dedup();
    lines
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
