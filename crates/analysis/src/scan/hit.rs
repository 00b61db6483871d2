//! A rule's hit, which becomes a finding once its line has been redacted.

use std::collections::{BTreeSet, HashMap};

use precedent_domain::{Finding, Severity};

use crate::file::ChangedFile;
use crate::rules::Rule;
use crate::side::Side;

/// A finding without the text of its line, which may hold a secret.
pub(crate) struct Hit {
    pub(super) file_index: usize,
    pub(super) line: u32,
    pub(super) rule_id: String,
    pub(super) category: String,
    pub(super) severity: Severity,
    pub(super) message: String,
}

impl Hit {
    pub(super) fn from_rule(rule: &Rule, file_index: usize, line: u32) -> Self {
        Self {
            file_index,
            line,
            rule_id: rule.id().to_owned(),
            category: rule.category().to_owned(),
            severity: rule.severity(),
            message: rule.message().to_owned(),
        }
    }
}

/// Gives each hit the text of its line. The `files` must have been redacted.
pub(crate) fn into_findings(hits: Vec<Hit>, files: &[ChangedFile]) -> Vec<Finding> {
    let mut wanted_lines = HashMap::<usize, BTreeSet<u32>>::new();
    for hit in &hits {
        wanted_lines.entry(hit.file_index).or_default().insert(hit.line);
    }
    let mut codes = HashMap::new();
    for (file_index, numbers) in wanted_lines {
        let added = files[file_index].changed_lines(Side::New).filter(|added| numbers.contains(&added.number));
        codes.extend(added.map(|added| ((file_index, added.number), added.text)));
    }

    let mut findings = Vec::new();
    for Hit { file_index, line, rule_id, category, severity, message } in hits {
        let file = &files[file_index];
        let code = codes.get(&(file_index, line)).copied().unwrap_or_default();
        let finding = Finding::from_rule(&rule_id, severity, message, &file.change.path, line, code);
        findings.push(Finding { category, ..finding });
    }
    findings
}
