//! What a repository asks of its reviews: its settings, ignore lists, attributes and guidance.
//!
//! The policy is read from the base revision, so a change cannot loosen its own review. Settings come in layers. For any
//! file, the nearest folder's count first, then those of the folders above it, the root's, and the operator's defaults.

mod attributes;
mod folders;
mod reader;
mod settings;

use std::collections::BTreeMap;

pub(crate) use attributes::Attribute;
use attributes::Attributes;
use precedent_domain::Severity;
use precedent_text::printable;
use settings::{CommitSettings, Settings};
pub use settings::{Defaults, PolicyEffort};

use crate::rules::Rule;

/// A repository's settings, ignore lists, attributes and guidance.
#[derive(Debug, Clone)]
pub struct Policy {
    /// The lowest severity of a finding that is kept, unless its file has [another](Self::min_severity_for).
    pub min_severity: Severity,
    /// The repository's cap on findings, if it sets one.
    pub max_findings: Option<usize>,
    /// The effort of the repository's reviews, if it sets one.
    pub effort: Option<PolicyEffort>,
    /// The rules of all layers, those of the deepest folders first.
    pub(crate) rules: Vec<Rule>,
    pub(crate) commits: CommitSettings,
    /// Whether the repository has a commitlint file, which asks for conventional commits.
    pub(crate) has_commitlint_config: bool,
    /// What was wrong with the folders' files when they were read.
    pub(crate) folder_mistakes: Vec<PolicyError>,
    /// The root's settings, and then the operator's defaults. A layer's `ignore` includes its ignore file.
    repo_layers: Vec<Settings>,
    /// The settings of each folder that has any, by its path with a final slash.
    folder_layers: BTreeMap<String, Settings>,
    attributes: Attributes,
    /// The guidance files, those of the deepest folders first.
    guidance_files: Vec<GuidanceFile>,
    notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct GuidanceFile {
    /// The folder that the guidance holds for, with a final slash. The root is empty.
    folder: String,
    text: String,
}

/// The reason why one of the base revision's files cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the base revision's {}: {cause}", printable(path))]
pub struct PolicyError {
    /// The file's path in the repository.
    pub path: String,
    /// What is wrong with the file. This may quote a pattern from it.
    pub cause: String,
}

impl Policy {
    /// Returns what the team tells a reviewer of this file, the most specific first.
    ///
    /// That is the guidance of each `[[path]]` that matches, the files of its folders from the nearest upwards, and each
    /// layer's `guidance`.
    pub fn guidance(&self, path: &str) -> Vec<&str> {
        let tables = self.layers_for(path).flat_map(|(layer, path)| layer.tables_for(path));
        let files = self.guidance_files.iter().filter(|file| path.starts_with(&file.folder));
        let from_layers = self.layers_for(path).flat_map(|(layer, _)| &layer.guidance);
        let texts = tables.map(|table| &table.guidance).chain(files.map(|file| &file.text)).chain(from_layers);
        texts.map(|text| text.trim()).filter(|text| !text.is_empty()).collect()
    }

    /// Returns whether any file has guidance.
    pub fn has_guidance(&self) -> bool {
        self.guidance_texts().any(|text| !text.is_empty())
    }

    /// Returns whether the file is ignored, in which case neither rules nor models may read it.
    ///
    /// As in git, a deeper list overrules a higher one, but cannot take a file back out of a folder that is ignored.
    pub fn ignores(&self, path: &str) -> bool {
        let mut lists = self.layers_for(path).filter(|(layer, _)| !layer.ignore.is_empty()).peekable();
        if lists.peek().is_none() {
            return false;
        }
        let mut verdicts = vec![None; path.split('/').count()];
        for (layer, relative_path) in lists {
            for (verdict, own) in verdicts.iter_mut().zip(layer.ignore.verdicts(relative_path)) {
                *verdict = verdict.or(own);
            }
        }
        verdicts.contains(&Some(true))
    }

    /// Returns the root's whole ignore list, from both of its files, as the content of a `.precedentignore`.
    pub fn ignore_list(&self) -> String {
        self.repo_layers.iter().flat_map(|layer| layer.ignore.lines()).map(|pattern| format!("{pattern}\n")).collect()
    }

    /// Returns the lowest severity of a finding that is kept in this file. A finding about commits has an empty path.
    pub fn min_severity_for(&self, path: &str) -> Severity {
        let layers = self.layers_for(path).filter(|_| !path.is_empty());
        layers.filter_map(|(layer, path)| layer.min_severity_for(path)).next().unwrap_or(self.min_severity)
    }

    /// Returns whether the base revision's `.gitattributes` mark the file as `binary` or `-diff`.
    pub fn marks_binary(&self, path: &str) -> bool {
        self.attribute(path, Attribute::Binary) == Some(true)
    }

    /// Returns the sentences that tell the user of a policy file that was misread, or left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Returns the ids of the team's own rules. One that several folders define comes once for each.
    pub fn rule_ids(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(Rule::id)
    }

    /// Returns whether `.gitattributes` sets or unsets this attribute for the file.
    pub(crate) fn attribute(&self, path: &str, attribute: Attribute) -> Option<bool> {
        self.attributes.get(path, attribute)
    }

    /// Returns whether the rule is turned off for this file. The first layer that names the rule decides.
    pub fn disables(&self, rule_id: &str, path: &str) -> bool {
        self.layers_for(path).find_map(|(layer, path)| layer.disables(rule_id, path)) == Some(true)
    }

    /// Returns all the guidance, which is all of the policy that may reach a prompt.
    pub(crate) fn guidance_texts(&self) -> impl Iterator<Item = &str> {
        let from_layers = self.folder_layers.values().chain(&self.repo_layers).flat_map(Settings::guidance_texts);
        from_layers.chain(self.guidance_files.iter().map(|file| &file.text)).map(String::as_str)
    }

    pub(crate) fn guidance_texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let layers = self.folder_layers.values_mut().chain(&mut self.repo_layers);
        layers.flat_map(Settings::guidance_texts_mut).chain(self.guidance_files.iter_mut().map(|file| &mut file.text))
    }

    /// Returns the layers that hold for a file, the most specific first, each with the file's path from its folder.
    fn layers_for<'a, 'p>(&'a self, path: &'p str) -> impl Iterator<Item = (&'a Settings, &'p str)> {
        let splits = path.rmatch_indices('/').map(|(slash, _)| path.split_at(slash + 1));
        let in_folders = splits.filter_map(|(folder, rest)| Some((self.folder_layers.get(folder)?, rest)));
        in_folders.chain(self.repo_layers.iter().map(move |layer| (layer, path)))
    }
}
