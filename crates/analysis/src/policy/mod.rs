//! What a repository asks of its reviews. It is read from the base revision, so a change cannot loosen its own review.

mod attributes;
mod globs;
mod settings;

use attributes::Attributes;
pub(crate) use globs::Globs;
use precedent_diff::FileChange;
use precedent_review::{BaseFile, Severity};
use precedent_text::{decode, printable};
pub(crate) use settings::CommitSettings;
use settings::{PathSettings, Settings};

use crate::file::{File, Side};
use crate::rules::{Hit, Rule};

const MAX_FILE_BYTES: usize = 256 << 10;
pub(crate) const INVALID_SETTINGS: &str = "invalid-settings";

#[derive(Debug)]
pub struct Policy {
    pub min_severity: Severity,
    pub max_findings: Option<usize>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) commits: CommitSettings,
    pub(crate) asks_for_conventional_commits: bool,
    ignored: Globs,
    disabled_rules: Vec<String>,
    paths: Vec<PathSettings>,
    attributes: Attributes,
    /// Each guidance file's folder and text, the deepest folders first.
    guides: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the base revision's {}: {cause}", printable(path))]
pub struct PolicyError {
    path: String,
    cause: String,
}

impl Policy {
    /// Takes paths and contents. One that is no [`BaseFile`] is passed over.
    pub fn read(files: &[(String, Vec<u8>)]) -> Result<Self, PolicyError> {
        let (mut settings, mut ignore, mut attributes) = (Settings::default(), String::new(), Attributes::default());
        let (mut guides, mut asks_for_conventional_commits) = (Vec::new(), false);
        let mut files: Vec<_> =
            files.iter().filter_map(|(path, bytes)| Some((BaseFile::at(path)?, path, bytes))).collect();
        files.sort_by_key(|((_, folder), path, _)| (std::cmp::Reverse(folder.len()), *path));
        for ((kind, folder), path, bytes) in files {
            let fault = |cause| PolicyError { path: path.clone(), cause };
            let text = decode(&bytes[..bytes.len().min(MAX_FILE_BYTES)]).replace("\r\n", "\n").replace('\r', "\n");
            match kind {
                BaseFile::Guidance => guides.push((folder.to_owned(), text)),
                _ if bytes.len() > MAX_FILE_BYTES => return Err(fault("it is over the limit of 256 KiB".to_owned())),
                BaseFile::Settings => settings = Settings::parse(&text).map_err(fault)?,
                BaseFile::Ignore => ignore = Globs::new(text.lines()).map(|_| text.clone()).map_err(fault)?,
                BaseFile::Attributes => attributes.add(folder, &text),
                BaseFile::CommitLint => asks_for_conventional_commits = true,
            }
        }
        // CLAUDE.md is often a copy of AGENTS.md.
        guides.dedup();
        let Settings { ignore: patterns, min_severity, max_findings, disabled_rules, commits, path, rule } = settings;
        let ignored = Globs::new(patterns.lines().chain(ignore.lines()));
        Ok(Self {
            min_severity: min_severity.unwrap_or(Severity::Info),
            max_findings: max_findings.map(Into::into),
            ignored: ignored.map_err(|cause| PolicyError { path: ".precedentignore".to_owned(), cause })?,
            rules: rule,
            paths: path,
            commits,
            asks_for_conventional_commits,
            disabled_rules,
            attributes,
            guides,
        })
    }

    /// A change to a broken file is reviewed without it, or the change that mends it could never pass. Gives notes too.
    pub(crate) fn for_change(
        files: &[(String, Vec<u8>)],
        changes: &[FileChange],
    ) -> Result<(Self, Vec<String>), PolicyError> {
        match Self::read(files) {
            Err(error)
                if changes.iter().any(|it| [Some(&it.path), it.old_path.as_ref()].contains(&Some(&error.path))) =>
            {
                let rest: Vec<_> = files.iter().filter(|(path, _)| *path != error.path).cloned().collect();
                let (policy, mut notes) = Self::for_change(&rest, changes)?;
                notes.push(format!("The base revision's {} is not valid, and was not used.", error.path));
                Ok((policy, notes))
            }
            read => read.map(|policy| (policy, Vec::new())),
        }
    }

    /// What the team tells a reviewer of this file, the most specific first.
    pub fn guidance(&self, path: &str) -> Vec<&str> {
        let for_path = self.paths.iter().filter(|it| it.paths.matches(path)).map(|it| it.guidance.trim());
        let guides = self.guides.iter().filter(|(folder, _)| path.starts_with(folder)).map(|(_, text)| text.trim());
        for_path.chain(guides).filter(|text| !text.is_empty()).collect()
    }

    pub fn ignores(&self, path: &str) -> bool {
        self.ignored.matches(path)
    }

    /// Whether `.gitattributes` sets or unsets this attribute for the file.
    pub(crate) fn attribute(&self, path: &str, name: &str) -> Option<bool> {
        self.attributes.get(path, name)
    }

    pub(crate) fn disables(&self, rule: &str, path: &str) -> bool {
        let lists = |ids: &[String]| ids.iter().any(|id| id.eq_ignore_ascii_case(rule));
        lists(&self.disabled_rules) || self.paths.iter().any(|it| lists(&it.disabled_rules) && it.paths.matches(path))
    }

    /// All that may reach a prompt.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(|it| &it.guidance).chain(self.guides.iter().map(|(_, text)| text)).map(String::as_str)
    }

    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.paths.iter_mut().map(|it| &mut it.guidance).chain(self.guides.iter_mut().map(|(_, text)| text))
    }
}

/// Once merged, broken settings would stop every review.
pub(crate) fn check_new_settings(files: &[File]) -> impl Iterator<Item = Hit> {
    files.iter().enumerate().filter_map(|(index, file)| {
        let (path, text) = (&file.change.path, &file.whole.as_ref()?.new);
        BaseFile::at(path).filter(|(kind, _)| matches!(kind, BaseFile::Settings | BaseFile::Ignore))?;
        let cause = Policy::read(&[(path.clone(), text.clone().into_bytes())]).err()?.cause;
        let named = cause.split("at line ").nth(1).and_then(|rest| rest.split(':').next()?.parse().ok());
        let added = || file.changed(Side::New).map(|line| line.number);
        let line = added().find(|&line| Some(line) == named).or(added().next())?;
        let message = format!("Once this is merged, no change can be reviewed: {}.", crate::redact(&cause));
        Some(Hit {
            file: index,
            line,
            rule_id: INVALID_SETTINGS.to_owned(),
            category: "support".to_owned(),
            severity: Severity::Critical,
            message,
        })
    })
}
