//! The files of the base revision that say how a repository is to be reviewed.

use std::collections::BTreeSet;

/// A kind of file that configures reviews. It is read from the base revision, so a change cannot loosen its own review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaseFile {
    /// A `.precedent.toml`.
    Settings,
    /// A `.precedentignore`.
    Ignore,
    /// A `.gitattributes`.
    Attributes,
    /// The team's instructions to reviewers, such as an `AGENTS.md`.
    Guidance,
    /// The configuration of a linter for commit messages. Only its presence matters.
    CommitLint,
}

/// The file names that count in any folder, for the files below that folder.
const IN_ANY_FOLDER: [(&str, BaseFile); 6] = [
    (".precedent.toml", BaseFile::Settings),
    (".precedentignore", BaseFile::Ignore),
    (".gitattributes", BaseFile::Attributes),
    ("AGENTS.md", BaseFile::Guidance),
    ("CLAUDE.md", BaseFile::Guidance),
    ("REVIEW.md", BaseFile::Guidance),
];

/// The paths that count only at the repository's root.
const AT_THE_ROOT: [(&str, BaseFile); 12] = [
    (".github/copilot-instructions.md", BaseFile::Guidance),
    (".cursorrules", BaseFile::Guidance),
    (".commitlintrc", BaseFile::CommitLint),
    (".commitlintrc.json", BaseFile::CommitLint),
    (".commitlintrc.js", BaseFile::CommitLint),
    (".commitlintrc.yaml", BaseFile::CommitLint),
    (".commitlintrc.yml", BaseFile::CommitLint),
    ("commitlint.config.js", BaseFile::CommitLint),
    ("commitlint.config.cjs", BaseFile::CommitLint),
    ("commitlint.config.mjs", BaseFile::CommitLint),
    ("commitlint.config.ts", BaseFile::CommitLint),
    (".cz.toml", BaseFile::CommitLint),
];

impl BaseFile {
    /// The most base files that one request may carry.
    pub const MAX_PER_REQUEST: usize = 1000;
    /// The names of the files that say what is ignored and what is redacted.
    pub const POLICY_PATHS: [&str; 2] = [".precedent.toml", ".precedentignore"];
    /// The reasons that [`Self::unread_note`] takes.
    pub const TOO_LARGE: &str = "it is too large";
    pub const BROKEN_LINK: &str = "it links to no file in the repository";

    /// Returns the note for a base file that is there but cannot be read. A folder's guidance and attributes get none.
    pub fn unread_note(path: &str, reason: &str) -> Option<String> {
        let is_at_root = Self::classify(path).is_some_and(|(_, folder)| folder.is_empty());
        (is_at_root || Self::is_policy(path))
            .then(|| format!("The base revision's {path} was not used, because {reason}."))
    }

    /// Returns whether `path` is that of a settings file or an ignore list, in any folder.
    pub fn is_policy(path: &str) -> bool {
        matches!(Self::classify(path), Some((Self::Settings | Self::Ignore, _)))
    }

    /// Returns whether `path` is that of a settings file or an ignore list below the root.
    pub fn is_folder_policy(path: &str) -> bool {
        path.contains('/') && Self::is_policy(path)
    }

    /// Returns the kind of base file at `path`, if it is one, and the folder that it governs.
    ///
    /// The folder is empty for the root, and ends in a slash otherwise. Names are compared without regard to case.
    pub fn classify(path: &str) -> Option<(Self, &str)> {
        if let Some(kind) = look_up(&AT_THE_ROOT, path) {
            return Some((kind, ""));
        }
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        look_up(&IN_ANY_FOLDER, name).map(|kind| (kind, folder))
    }

    /// Returns every path at which a base file could govern one of the `changed` paths, starting with the root's.
    pub fn candidate_paths<'a>(changed: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut folders = BTreeSet::from([""]);
        for path in changed {
            folders.extend(path.match_indices('/').map(|(slash, _)| &path[..=slash]));
        }
        let mut paths = Vec::from(AT_THE_ROOT.map(|(path, _)| path.to_owned()));
        for folder in folders {
            paths.extend(IN_ANY_FOLDER.map(|(name, _)| format!("{folder}{name}")));
        }
        paths
    }
}

fn look_up(table: &[(&str, BaseFile)], name: &str) -> Option<BaseFile> {
    table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, kind)| *kind)
}
