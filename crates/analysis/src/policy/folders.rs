//! Reading the settings and the ignore lists of folders.
//!
//! One team's mistake must not stop every other team's reviews, so none is an error. The valid ignore patterns of a
//! broken file still hold, because dropping them would show a model what they hide.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use precedent_domain::BaseFile;
use serde::Deserialize;

use super::reader::{check_size, decode, parse_ignore_file};
use super::settings::Settings;
use super::{Policy, PolicyError};
use crate::globs::Globs;

/// The number of rules in a policy from which no further folder's settings are read.
const MAX_RULES: usize = 1000;

/// What is still read of a settings file that has a mistake.
#[derive(Default, Deserialize)]
struct IgnoreKey {
    #[serde(default)]
    ignore: Vec<String>,
}

impl Policy {
    /// Adds the settings and the ignore lists among `files`, for each folder below the root that has none yet.
    pub fn add_folders(&mut self, files: &[(String, Vec<u8>)]) {
        let mut by_folder = BTreeMap::<&str, BTreeMap<&str, &[u8]>>::new();
        for (path, bytes) in files.iter().filter(|(path, _)| BaseFile::is_folder_policy(path)) {
            if let Some((_, folder)) = BaseFile::classify(path)
                && !self.folder_layers.contains_key(folder)
            {
                by_folder.entry(folder).or_default().insert(path, bytes);
            }
        }
        for (folder, files) in by_folder {
            let mut layer = self.read_folder(files);
            self.rules.extend(std::mem::take(&mut layer.rules).into_iter().map(|rule| rule.within(folder)));
            self.folder_layers.insert(folder.to_owned(), layer);
        }
        self.rules.sort_by_key(|rule| Reverse(rule.folder().len()));
    }

    /// Returns what is wrong with the files of folders. Each cause says what has been used all the same.
    pub fn mistakes(&self) -> Vec<PolicyError> {
        let [settings_name, _] = BaseFile::POLICY_PATHS;
        let mut mistakes = self.folder_mistakes.clone();
        for (folder, layer) in &self.folder_layers {
            if let Err(cause) = layer.check_named_rules(&self.rules) {
                mistakes.push(PolicyError { path: format!("{folder}{settings_name}"), cause });
            }
        }
        mistakes
    }

    fn read_folder(&mut self, files: BTreeMap<&str, &[u8]>) -> Settings {
        let mut layer = Settings::default();
        let mut ignore_file = String::new();
        for (path, bytes) in files {
            let text = decode(path, bytes, &mut self.notes);
            let outcome = if matches!(BaseFile::classify(path), Some((BaseFile::Ignore, _))) {
                ignore_file = text;
                check_size(bytes).and_then(|()| parse_ignore_file(&ignore_file)).map(drop)
            } else {
                let parsed = check_size(bytes).and_then(|()| self.parse_settings(&text));
                layer = parsed.clone().unwrap_or_else(|_| only_ignore_key(&text));
                parsed.map(drop)
            };
            if let Err(cause) = outcome {
                self.add_mistake(path, format!("{cause}; only its valid ignore patterns are used"));
            } else if let Some(key) = layer.take_repo_wide_key() {
                self.add_mistake(path, format!("`{key}` counts only at the repository's root; the rest is used"));
            }
        }
        let patterns: Vec<_> = layer.ignore.lines().chain(ignore_file.lines()).collect();
        layer.ignore = Globs::new(patterns.clone()).unwrap_or_else(|_| Globs::from_valid(patterns));
        layer
    }

    fn parse_settings(&self, text: &str) -> Result<Settings, String> {
        if self.rules.len() >= MAX_RULES {
            return Err(format!("the repository's other settings have reached the limit of {MAX_RULES} rules"));
        }
        Settings::parse(text)
    }

    fn add_mistake(&mut self, path: &str, cause: String) {
        self.folder_mistakes.push(PolicyError { path: path.to_owned(), cause });
    }
}

impl Settings {
    /// Clears the keys that cannot differ from folder to folder, and returns the name of one that was set.
    fn take_repo_wide_key(&mut self) -> Option<&'static str> {
        let max_findings = self.max_findings.take().map(|_| "max_findings");
        let effort = self.effort.take().map(|_| "effort");
        let commits = self.commits.take().map(|_| "commits");
        max_findings.or(effort).or(commits)
    }
}

fn only_ignore_key(text: &str) -> Settings {
    let IgnoreKey { ignore } = precedent_text::toml::parse(text).unwrap_or_default();
    Settings { ignore: Globs::from_valid(ignore.iter().map(String::as_str)), ..Settings::default() }
}
