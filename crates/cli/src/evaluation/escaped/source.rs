//! A repository whose history is backtested.

use std::sync::Arc;

use chrono::DateTime;
use precedent_analysis::fixes::Attribution;
use precedent_analysis::{FileKind, Policy, redact_files};
use precedent_diff::FileChange;
use precedent_domain::BaseFile;
use precedent_eval::ShownChange;
use precedent_eval::escaped::{EscapedRow, LaterFix, ShownRow};
use precedent_git::{FileStat, LogEntry, Repository};
use precedent_proto::v1;

use crate::checkout;
use crate::exit::Failure;

/// The names and endings of build scripts, which would otherwise count as source.
const BUILD_SCRIPTS: [&str; 8] =
    ["meson.build", "meson.options", "configure.ac", ".am", ".m4", "wscript", "setup.py", "BUILD"];

pub(crate) struct Source {
    pub(super) repository: Repository,
    /// The repository's name, as `host/path`.
    pub(crate) name: String,
    /// The default branch's policy as it is today, whose ignore list also holds for every older commit.
    pub(super) policy: Policy,
    /// Today's settings and ignore lists of folders, which take the place of an older commit's.
    pub(super) folder_files: Vec<v1::BaseFile>,
}

/// A row whose commits are known to be in its source.
pub(crate) struct SourcedRow {
    pub(super) source: Arc<Source>,
    pub(crate) row: EscapedRow,
}

impl Source {
    pub(crate) async fn open(repository: Repository, notes: &mut Vec<String>) -> Result<Arc<Self>, Failure> {
        let base_files = checkout::default_branch_files(&repository, std::iter::empty(), notes).await?;
        let policy = checkout::read_policy(&base_files).map_err(Failure::usage)?;
        let name = checkout::repo_name(&repository).await?.to_string();
        let folder_files = base_files.into_iter().filter(|file| BaseFile::is_folder_policy(&file.path)).collect();
        Ok(Arc::new(Self { repository, name, policy, folder_files }))
    }

    /// Whether the file at `path` is part of the program itself, and may be reviewed.
    pub(super) fn is_code(&self, path: &str) -> bool {
        let is_build_script = BUILD_SCRIPTS.iter().any(|ending| path.ends_with(ending));
        FileKind::from_path(path) == FileKind::Source && !is_build_script && !self.policy.ignores(path)
    }

    /// Returns the files of a diff that are code. A diff that cannot be parsed has none.
    pub(super) fn code_files(&self, diff: &[u8]) -> Vec<FileChange> {
        let mut files = precedent_diff::parse(diff).unwrap_or_default().files;
        files.retain(|file| self.is_code(&file.path));
        files
    }

    /// Returns a commit's message, and its diff from `base`, or else from its first parent.
    pub(super) async fn show(&self, commit: &LogEntry, base: Option<&str>) -> Result<ShownChange, Failure> {
        let diff = match base.or(commit.parents.first().map(String::as_str)) {
            Some(base) => self.repository.diff(base, Some(&commit.id)).await,
            None => Ok(Vec::new()),
        };
        let diff = match diff {
            Err(precedent_git::Error::OutputTooLarge) => Vec::new(),
            diff => diff?,
        };
        Ok(tokio::task::block_in_place(|| ShownChange::new(&commit.message, &diff, &self.policy)))
    }

    /// Makes the row of a commit that has a parent and changes these `files`. It is a control until it is given fixes.
    pub(super) fn row(&self, commit: &LogEntry, files: &[FileStat]) -> EscapedRow {
        let row = EscapedRow {
            repo: self.name.split_once('/').map_or(self.name.as_str(), |(_host, path)| path).to_owned(),
            base: commit.parents.first().cloned().unwrap_or_default(),
            head: commit.id.clone(),
            date: date(commit),
            title: self.redact(&commit.message).lines().next().unwrap_or_default().to_owned(),
            changed_lines: changed_lines(files),
            files: files.len(),
            ..EscapedRow::default()
        };
        row.with_fixes(Vec::new())
    }

    pub(super) fn later_fix(&self, commit: &LogEntry, found_by: Attribution, is_confirmed: bool) -> LaterFix {
        LaterFix {
            fix: commit.id.clone(),
            fix_date: date(commit),
            comment: self.redact(&commit.message),
            found_by: Some(found_by),
            confirmed: Some(is_confirmed),
            ..LaterFix::default()
        }
    }

    pub(super) fn redact(&self, message: &str) -> String {
        let mut message = message.to_owned();
        redact_files(Vec::new(), vec![&mut message], &self.policy);
        message
    }
}

impl SourcedRow {
    /// Reads the row's change and its fixes. A fix is described in the row's own words.
    pub(crate) async fn show(&self) -> Result<ShownRow, Failure> {
        let Self { source, row } = self;
        let names: Vec<_> = row.golden.iter().map(|fix| fix.fix.as_str()).chain([row.head.as_str()]).collect();
        let commits = source.repository.find_commits(&names).await?;
        let head = commits.get(&row.head).ok_or_else(|| precedent_git::Error::UnknownCommit(row.head.clone()))?;
        let mut fixes = Vec::new();
        for fix in &row.golden {
            fixes.push(match commits.get(&fix.fix) {
                Some(commit) => source.show(&LogEntry { message: fix.comment.clone(), ..commit.clone() }, None).await?,
                None => ShownChange::new(&fix.comment, fix.fix_diff.as_bytes(), &source.policy),
            });
        }
        let change = source.show(head, Some(&row.base)).await?;
        // A file's own diffs are not redacted, so a report must not repeat them.
        let golden = row.golden.iter().map(|fix| LaterFix { fix_diff: String::new(), ..fix.clone() }).collect();
        Ok(ShownRow { row: row.clone().with_fixes(golden), change, fixes })
    }
}

pub(super) fn changed_lines(files: &[FileStat]) -> usize {
    files.iter().map(|file| file.lines).sum()
}

/// Returns the day of committing, in UTC.
pub(super) fn date(commit: &LogEntry) -> String {
    DateTime::from_timestamp(commit.time, 0).unwrap_or_default().date_naive().to_string()
}
