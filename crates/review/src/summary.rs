//! A change and its review in a few words, without a model.

use precedent_diff::{Change, ChangeSet, FileChange};
use precedent_text::{abbreviate, count, one_line};

use crate::{FileOutcome, Review, Severity, Status};

const MAX_DIGEST_BYTES: usize = 6000;
const MAX_HEADINGS: usize = 4;

/// One line per file, for as many as fit.
pub(crate) fn digest(change: &ChangeSet) -> String {
    let mut digest = String::new();
    for (index, file) in change.files.iter().enumerate() {
        let line = abbreviate(&one_line(&outline(file)), 300);
        if digest.len() + line.len() > MAX_DIGEST_BYTES - 40 {
            return format!("{digest}and {}", count(change.files.len() - index, "more file"));
        }
        digest += &line;
        digest.push('\n');
    }
    digest.trim_end().to_owned()
}

fn outline(file: &FileChange) -> String {
    let old_path = file.old_path.as_deref().unwrap_or_default();
    let change = match file.change {
        Change::Added => "added".to_owned(),
        Change::Deleted => "deleted".to_owned(),
        Change::Modified => "modified".to_owned(),
        Change::Renamed => format!("renamed from {old_path}"),
        Change::Copied => format!("copied from {old_path}"),
        Change::TypeChanged => "changed in type".to_owned(),
    };
    let mut headings: Vec<_> = file.hunks.iter().map(|hunk| hunk.heading().trim_end_matches([' ', '{', ':'])).collect();
    headings.retain(|heading| !heading.is_empty());
    headings.dedup();
    headings.truncate(MAX_HEADINGS);
    let near = if headings.is_empty() { String::new() } else { format!(", near {}", headings.join("; ")) };
    format!("{}: {change}, +{} -{}{near}", file.path, file.added(), file.removed())
}

impl Review {
    /// Writes the teaser and the summary from the other fields.
    pub(crate) fn summarise(&mut self) {
        let files = |outcome| self.files.iter().filter(|file| file.outcome == outcome).count();
        let tally = |counts: [(usize, &str); 3]| {
            let present = counts.into_iter().filter(|(number, _)| *number > 0);
            present.map(|(number, label)| format!("{number} {label}")).collect::<Vec<_>>().join(", ")
        };
        let severities =
            Severity::ALL.map(|level| (self.findings.iter().filter(|it| it.severity == level).count(), level.name()));
        let findings = match self.findings.len() {
            0 => "no findings".to_owned(),
            number => format!("{} ({})", count(number, "finding"), tally(severities)),
        };
        self.teaser = match self.status {
            Status::Complete if self.files.is_empty() => "Nothing to review: the change is empty.".to_owned(),
            Status::Complete => format!("Review complete: {findings}."),
            Status::Partial => format!("Review incomplete: {findings} so far."),
            Status::Failed => "Review failed: nothing was reviewed.".to_owned(),
        };
        self.summary = self.teaser.clone();
        if !self.files.is_empty() {
            let added: u64 = self.files.iter().map(|file| u64::from(file.added)).sum();
            let removed: u64 = self.files.iter().map(|file| u64::from(file.removed)).sum();
            let outcomes = tally([
                (files(FileOutcome::Reviewed), "reviewed"),
                (files(FileOutcome::Skipped), "skipped"),
                (files(FileOutcome::Failed), "failed"),
            ]);
            self.summary += &format!(" {} changed (+{added} -{removed}): {outcomes}.", count(self.files.len(), "file"));
        }
        if self.omitted_findings > 0 {
            self.summary += &format!(" The cap left out {}.", count(self.omitted_findings as usize, "lesser finding"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_of_a_huge_change_is_bounded_and_counts_the_rest() {
        let file = |number| format!("--- a/{number:04}.go\n+++ b/{number:04}.go\n@@ -1 +1 @@ func f() {{\n-x\n+y\n");
        let digest = digest(&precedent_diff::parse((0..1000).map(file).collect::<String>().as_bytes()).unwrap());
        assert!(digest.len() <= MAX_DIGEST_BYTES);
        assert_eq!(digest.lines().next(), Some("0000.go: modified, +1 -1, near func f()"));
        assert_eq!(digest.lines().last().unwrap(), format!("and {} more files", 1001 - digest.lines().count()));
    }
}
