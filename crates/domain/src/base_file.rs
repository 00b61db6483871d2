//! The files of the base revision that say how a repository is to be reviewed.

use std::collections::BTreeSet;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaseFile {
    Settings,
    Ignore,
    Attributes,
    Guidance,
    /// Only its presence matters.
    CommitLint,
}

/// These count in any folder, for the files below it.
const IN_ANY_FOLDER: [(&str, BaseFile); 4] = [
    (".gitattributes", BaseFile::Attributes),
    ("AGENTS.md", BaseFile::Guidance),
    ("CLAUDE.md", BaseFile::Guidance),
    ("REVIEW.md", BaseFile::Guidance),
];
const AT_THE_ROOT: [(&str, BaseFile); 14] = [
    (".precedent.toml", BaseFile::Settings),
    (".precedentignore", BaseFile::Ignore),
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
    /// The most that one request may carry.
    pub const MAX_PER_REQUEST: usize = 1000;

    /// What the file at `path` is, and the folder that it governs: empty, or ending in a slash.
    pub fn classify(path: &str) -> Option<(Self, &str)> {
        let find =
            |known: &[(&str, Self)], name: &str| Some(known.iter().find(|(it, _)| it.eq_ignore_ascii_case(name))?.1);
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        find(&AT_THE_ROOT, path).map(|kind| (kind, "")).or_else(|| Some((find(&IN_ANY_FOLDER, name)?, folder)))
    }

    /// The paths that could hold one for a change to these files, the root's first.
    pub fn candidate_paths<'a>(changed: impl Iterator<Item = &'a str>) -> Vec<String> {
        let folders: BTreeSet<_> =
            changed.flat_map(|path| path.match_indices('/').map(move |(at, _)| &path[..=at])).collect();
        let nested =
            [""].into_iter().chain(folders).flat_map(|folder| IN_ANY_FOLDER.map(|(name, _)| format!("{folder}{name}")));
        AT_THE_ROOT.into_iter().map(|(path, _)| path.to_owned()).chain(nested).collect()
    }
}
