//! What a repository asks of its reviews: its settings, ignore list, attributes and guidance.
//!
//! The policy is read from the base revision, so a change cannot loosen its own review.

mod attributes;
mod settings;

use std::cmp::Reverse;

pub(crate) use attributes::Attribute;
use attributes::Attributes;
use precedent_diff::FileChange;
use precedent_domain::{BaseFile, Severity};
use precedent_text::{Decoded, decode_text, inline, invalid_bytes_note, printable};
use settings::{CommitSettings, PathSettings, Settings};

use crate::globs::Globs;
use crate::rules::Rule;

/// The size of the largest policy file. A longer guidance file is cut, and any other is refused.
const MAX_POLICY_FILE_BYTES: usize = 256 << 10;

/// A repository's settings, ignore list, attributes and guidance.
#[derive(Debug)]
pub struct Policy {
    /// The lowest severity of a finding that is kept.
    pub min_severity: Severity,
    /// The repository's cap on findings, if it sets one.
    pub max_findings: Option<usize>,
    /// The team's own rules.
    pub(crate) rules: Vec<Rule>,
    pub(crate) commits: CommitSettings,
    /// Whether the repository has a commitlint file, which asks for conventional commits.
    pub(crate) has_commitlint_config: bool,
    ignored: Globs,
    disabled_rules: Vec<String>,
    paths: Vec<PathSettings>,
    attributes: Attributes,
    /// The guidance files, those of the deepest folders first.
    guidance_files: Vec<GuidanceFile>,
    notes: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
struct GuidanceFile {
    /// The folder that the guidance holds for, with a final slash. The root is empty.
    folder: String,
    text: String,
}

/// The reason why one of the base revision's files cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the base revision's {}: {cause}", printable(path))]
pub struct PolicyError {
    path: String,
    pub(crate) cause: String,
}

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
        let mut policy_files = Vec::new();
        for (path, bytes) in files {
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
        reader.finish()
    }

    /// Reads the policy for a review of `changes`.
    ///
    /// A change to a broken file is reviewed without that file, or the change that mends it could never pass.
    pub(crate) fn for_change(files: &[(String, Vec<u8>)], changes: &[FileChange]) -> Result<Self, PolicyError> {
        let is_changed =
            |path: &String| changes.iter().any(|file| file.path == *path || file.old_path.as_ref() == Some(path));
        match Self::read(files) {
            Err(PolicyError { path: broken, .. }) if is_changed(&broken) => {
                let other_files: Vec<_> = files.iter().filter(|(path, _)| *path != broken).cloned().collect();
                let mut policy = Self::for_change(&other_files, changes)?;
                policy.notes.push(format!("The base revision's {broken} is not valid, and was not used."));
                Ok(policy)
            }
            result => result,
        }
    }

    /// Returns what the team tells a reviewer of this file, the most specific first.
    ///
    /// That is the guidance of each `[[path]]` that matches, and then the files of its folders, from the nearest
    /// upwards.
    pub fn guidance(&self, path: &str) -> Vec<&str> {
        let from_settings = self.settings_for(path).map(|settings| &settings.guidance);
        let from_files =
            self.guidance_files.iter().filter(|file| path.starts_with(&file.folder)).map(|file| &file.text);
        from_settings.chain(from_files).map(|text| text.trim()).filter(|text| !text.is_empty()).collect()
    }

    /// Returns whether any file has guidance.
    pub fn has_guidance(&self) -> bool {
        self.guidance_texts().any(|text| !text.is_empty())
    }

    /// Returns whether the file is ignored, in which case neither rules nor models may read it.
    pub fn ignores(&self, path: &str) -> bool {
        self.ignored.matches(path)
    }

    /// Returns the whole ignore list, from both of its files, as the content of a `.precedentignore`.
    pub fn ignore_list(&self) -> String {
        self.ignored.lines().map(|pattern| format!("{pattern}\n")).collect()
    }

    /// Returns whether the base revision's `.gitattributes` mark the file as `binary` or `-diff`.
    pub fn marks_binary(&self, path: &str) -> bool {
        self.attribute(path, Attribute::Binary) == Some(true)
    }

    /// Returns the sentences that tell the user of a policy file that was misread, or left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Returns whether `.gitattributes` sets or unsets this attribute for the file.
    pub(crate) fn attribute(&self, path: &str, attribute: Attribute) -> Option<bool> {
        self.attributes.get(path, attribute)
    }

    /// Returns whether the rule is turned off for the whole repository, or for this file.
    pub fn disables(&self, rule_id: &str, path: &str) -> bool {
        let lists_rule = |ids: &[String]| ids.iter().any(|id| id.eq_ignore_ascii_case(rule_id));
        lists_rule(&self.disabled_rules)
            || self.paths.iter().any(|settings| lists_rule(&settings.disabled_rules) && settings.paths.matches(path))
    }

    /// Returns all the guidance, which is all of the policy that may reach a prompt.
    pub(crate) fn guidance_texts(&self) -> impl Iterator<Item = &str> {
        let from_settings = self.paths.iter().map(|settings| settings.guidance.as_str());
        from_settings.chain(self.guidance_files.iter().map(|file| file.text.as_str()))
    }

    pub(crate) fn guidance_texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let from_settings = self.paths.iter_mut().map(|settings| &mut settings.guidance);
        from_settings.chain(self.guidance_files.iter_mut().map(|file| &mut file.text))
    }

    fn settings_for(&self, path: &str) -> impl Iterator<Item = &PathSettings> {
        self.paths.iter().filter(move |settings| settings.paths.matches(path))
    }
}

impl PolicyReader {
    fn read_file(&mut self, path: &str, kind: BaseFile, folder: &str, bytes: &[u8]) -> Result<(), String> {
        match kind {
            BaseFile::Guidance => {
                let text = self.decode(path, bytes);
                let text = text[..text.floor_char_boundary(MAX_POLICY_FILE_BYTES)].to_owned();
                self.guidance_files.push(GuidanceFile { folder: folder.to_owned(), text });
            }
            _ if bytes.len() > MAX_POLICY_FILE_BYTES => {
                return Err(format!("it is over the limit of {} KiB", MAX_POLICY_FILE_BYTES >> 10));
            }
            BaseFile::Settings => self.settings = Settings::parse(&self.decode(path, bytes))?,
            BaseFile::Ignore => {
                let text = self.decode(path, bytes);
                // UTF-16 without a mark would match nothing, and so send every file that it names to the model.
                if text.contains('\0') {
                    return Err("it has NUL bytes; save it as UTF-8".to_owned());
                }
                self.ignore_file = Globs::new(text.lines())?;
            }
            BaseFile::Attributes => {
                let text = self.decode(path, bytes);
                self.attributes.add_file(folder, &text);
            }
            BaseFile::CommitLint => self.has_commitlint_config = true,
        }
        Ok(())
    }

    /// Returns a file's text with line feeds for line endings. A file that cannot be what its author meant gets a note.
    fn decode(&mut self, path: &str, bytes: &[u8]) -> String {
        let Decoded { text, had_invalid_bytes } = decode_text(bytes);
        // UTF-16 without a mark can be valid UTF-8.
        if text.contains('\0') {
            self.notes.push(format!("{} has NUL bytes, and may be misread; save it as UTF-8.", inline(path)));
        } else if had_invalid_bytes {
            self.notes.push(invalid_bytes_note(path));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        // Files keep their byte-order marks when they are joined.
        text.replace("\n\u{feff}", "\n")
    }

    fn finish(mut self) -> Result<Policy, PolicyError> {
        // CLAUDE.md is often a copy of AGENTS.md.
        self.guidance_files.dedup();
        let Settings { ignore, min_severity, max_findings, disabled_rules, commits, paths, rules } = self.settings;
        let ignored = Globs::new(ignore.lines().chain(self.ignore_file.lines()))
            .map_err(|cause| PolicyError { path: ".precedentignore".to_owned(), cause })?;
        Ok(Policy {
            min_severity: min_severity.unwrap_or(Severity::Info),
            max_findings: max_findings.map(Into::into),
            rules,
            commits,
            has_commitlint_config: self.has_commitlint_config,
            ignored,
            disabled_rules,
            paths,
            attributes: self.attributes,
            guidance_files: self.guidance_files,
            notes: self.notes,
        })
    }
}
