//! Reading a policy from the base revision's files. A mistake in a file at the root is an error.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use precedent_diff::FileChange;
use precedent_domain::{BaseFile, Severity};
use precedent_text::{Decoded, decode_text, inline, invalid_bytes_note};

use super::attributes::Attributes;
use super::settings::{Defaults, Settings};
use super::{GuidanceFile, Policy, PolicyError};
use crate::globs::Globs;

/// The size of the largest policy file. A longer guidance file is cut, and any other is refused.
const MAX_POLICY_FILE_BYTES: usize = 256 << 10;

/// The contents of the policy files that have been read so far.
#[derive(Default)]
struct PolicyReader {
    settings: Settings,
    ignore_file: Globs,
    attributes: Attributes,
    guidance_files: Vec<GuidanceFile>,
    has_commitlint_config: bool,
    notes: Vec<String>,
}

impl Policy {
    /// Reads the policy from the paths and contents of files. A file that is no [`BaseFile`] is passed over.
    pub fn read(files: &[(String, Vec<u8>)]) -> Result<Self, PolicyError> {
        Self::read_over(&[], files)
    }

    /// Reads the policy for a review of `changes`. Of the operator's `defaults`, a later one overrides an earlier one.
    ///
    /// A change to a broken file is reviewed without that file, or the change that mends it could never pass.
    pub(crate) fn for_change(
        defaults: &[Defaults],
        files: &[(String, Vec<u8>)],
        changes: &[FileChange],
    ) -> Result<Self, PolicyError> {
        let is_changed =
            |path: &String| changes.iter().any(|file| file.path == *path || file.old_path.as_ref() == Some(path));
        match Self::read_over(defaults, files) {
            Err(PolicyError { path: broken, .. }) if is_changed(&broken) => {
                let other_files: Vec<_> = files.iter().filter(|(path, _)| *path != broken).cloned().collect();
                let mut policy = Self::for_change(defaults, &other_files, changes)?;
                policy.notes.push(format!("The base revision's {broken} is not valid, and was not used."));
                Ok(policy)
            }
            result => result,
        }
    }

    fn read_over(defaults: &[Defaults], files: &[(String, Vec<u8>)]) -> Result<Self, PolicyError> {
        let mut policy_files = Vec::new();
        for (path, bytes) in files.iter().filter(|(path, _)| !BaseFile::is_folder_policy(path)) {
            if let Some((kind, folder)) = BaseFile::classify(path) {
                policy_files.push((path, kind, folder, bytes));
            }
        }
        // The attributes and guidance of a deeper folder take precedence, so they are read first.
        policy_files.sort_by_key(|&(path, _, folder, _)| (Reverse(folder.len()), path));

        let mut reader = PolicyReader::default();
        for (path, kind, folder, bytes) in policy_files {
            reader.read_file(path, kind, folder, bytes).map_err(|cause| PolicyError { path: path.clone(), cause })?;
        }
        let mut policy = reader.finish(defaults)?;
        policy.add_folders(files);
        Ok(policy)
    }
}

impl PolicyReader {
    fn read_file(&mut self, path: &str, kind: BaseFile, folder: &str, bytes: &[u8]) -> Result<(), String> {
        if kind != BaseFile::Guidance {
            check_size(bytes)?;
        }
        match kind {
            BaseFile::Guidance => {
                let text = decode(path, bytes, &mut self.notes);
                let text = text[..text.floor_char_boundary(MAX_POLICY_FILE_BYTES)].to_owned();
                self.guidance_files.push(GuidanceFile { folder: folder.to_owned(), text });
            }
            BaseFile::Settings => {
                self.settings = Settings::parse(&decode(path, bytes, &mut self.notes))?;
                self.settings.check_named_rules(&self.settings.rules)?;
            }
            BaseFile::Ignore => self.ignore_file = parse_ignore_file(&decode(path, bytes, &mut self.notes))?,
            BaseFile::Attributes => self.attributes.add_file(folder, &decode(path, bytes, &mut self.notes)),
            BaseFile::CommitLint => self.has_commitlint_config = true,
        }
        Ok(())
    }

    fn finish(mut self, defaults: &[Defaults]) -> Result<Policy, PolicyError> {
        // CLAUDE.md is often a copy of AGENTS.md.
        self.guidance_files.dedup();
        self.settings.ignore = Globs::new(self.settings.ignore.lines().chain(self.ignore_file.lines()))
            .map_err(|cause| PolicyError { path: ".precedentignore".to_owned(), cause })?;

        let mut layers = vec![self.settings];
        layers.extend(defaults.iter().rev().map(|defaults| defaults.0.clone()));
        // The key `guidance` is overridden as any other is. It adds up only from folder to folder.
        for overridden in layers.iter_mut().filter(|layer| layer.guidance.is_some()).skip(1) {
            overridden.guidance = None;
        }
        Ok(Policy {
            min_severity: layers.iter().find_map(|layer| layer.min_severity).unwrap_or(Severity::Info),
            max_findings: layers.iter().find_map(|layer| layer.max_findings).map(Into::into),
            effort: layers.iter().find_map(|layer| layer.effort),
            commits: layers.iter().find_map(|layer| layer.commits.clone()).unwrap_or_default(),
            rules: layers.iter_mut().flat_map(|layer| std::mem::take(&mut layer.rules)).collect(),
            has_commitlint_config: self.has_commitlint_config,
            folder_mistakes: Vec::new(),
            repo_layers: layers,
            folder_layers: BTreeMap::new(),
            attributes: self.attributes,
            guidance_files: self.guidance_files,
            notes: self.notes,
        })
    }
}

pub(super) fn check_size(bytes: &[u8]) -> Result<(), String> {
    if bytes.len() > MAX_POLICY_FILE_BYTES {
        return Err(format!("it is over the limit of {} KiB", MAX_POLICY_FILE_BYTES >> 10));
    }
    Ok(())
}

pub(super) fn parse_ignore_file(text: &str) -> Result<Globs, String> {
    // UTF-16 without a mark would match nothing, and so send every file that it names to the model.
    if text.contains('\0') {
        return Err("it has NUL bytes; save it as UTF-8".to_owned());
    }
    Globs::new(text.lines())
}

/// Returns a file's text with line feeds for line endings. A file that cannot be what its author meant gets a note.
pub(super) fn decode(path: &str, bytes: &[u8], notes: &mut Vec<String>) -> String {
    let Decoded { text, had_invalid_bytes } = decode_text(bytes);
    // UTF-16 without a mark can be valid UTF-8.
    if text.contains('\0') {
        notes.push(format!("{} has NUL bytes, and may be misread; save it as UTF-8.", inline(path)));
    } else if had_invalid_bytes {
        notes.push(invalid_bytes_note(path));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // Files keep their byte-order marks when they are joined.
    text.replace("\n\u{feff}", "\n")
}
