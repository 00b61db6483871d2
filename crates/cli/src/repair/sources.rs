//! Ranks a repository's source files for a problem, and chooses those that are sent to the gateway.

use std::collections::HashMap;

use precedent_domain::BaseFile;
use precedent_git::Tree;
use precedent_proto::v1::{self, LineRange};
use precedent_repair::{
    MAX_SOURCE_FILES, MAX_TOTAL_SOURCE_BYTES, SHORTLIST_FILES, SourceFile, check_path, import_neighbours, locate,
};

/// The number of best files whose imports are followed if no location is known. The gateway may settle on any of them.
const LIKELY_FILES: usize = 3;

/// The names of the files by which the gateway resolves imports.
const PACKAGE_MARKERS: [&str; 2] = ["go.mod", "__init__.py"];

/// The text files that a repair may read and patch. A ranking refers to them by their index.
#[derive(Default)]
pub(crate) struct SourceSet {
    sources: Vec<SourceFile>,
    index_by_path: HashMap<String, usize>,
    /// The bytes of the files whose text differs from them, as it does after CRLF has become LF. The key is the index.
    original_bytes: HashMap<usize, Vec<u8>>,
}

impl From<Tree> for SourceSet {
    fn from(tree: Tree) -> Self {
        let mut sources = Self::default();
        for file in tree.into_files() {
            sources.add(&file.path, file.content);
        }
        sources
    }
}

impl SourceSet {
    /// Adds a file, unless it is not text or has a path that a patch could not name.
    pub(crate) fn add(&mut self, path: &str, bytes: Vec<u8>) {
        if check_path(path).is_err() {
            return;
        }
        let Some(source) = SourceFile::new(path.to_owned(), &bytes) else { return };
        let index = self.sources.len();
        if bytes != source.text.as_bytes() {
            self.original_bytes.insert(index, bytes);
        }
        self.index_by_path.insert(path.to_owned(), index);
        self.sources.push(source);
    }

    pub(crate) fn all(&self) -> &[SourceFile] {
        &self.sources
    }

    pub(crate) fn get(&self, path: &str) -> Option<&SourceFile> {
        self.index_by_path.get(path).map(|&index| &self.sources[index])
    }

    /// Returns a file's bytes exactly as they were read.
    pub(crate) fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.index_by_path.get(path).map(|&index| self.bytes_at(index))
    }

    /// Returns the settings and the ignore lists among the files, for a set that was read from a trusted commit.
    pub(crate) fn policy_files(&self) -> Vec<v1::BaseFile> {
        let read = |path: &str| Some(v1::BaseFile { path: path.to_owned(), content: self.bytes(path)?.to_vec() });
        let paths = (0..self.sources.len()).map(|index| self.path_at(index));
        paths.filter(|path| BaseFile::is_policy(path)).filter_map(read).collect()
    }

    /// Returns the paths of the files with these indices.
    pub(crate) fn paths(&self, indices: &[usize]) -> Vec<String> {
        indices.iter().map(|&index| self.path_at(index).to_owned()).collect()
    }

    /// Returns every file's index: first those at the known `locations`, and then the likeliest for `problem`.
    pub(crate) fn rank(&self, problem: &str, locations: &[LineRange]) -> Vec<usize> {
        let mut ranking: Vec<usize> = locate(problem, &self.sources).into_iter().map(|located| located.file).collect();
        ranking.sort_by_key(|&index| self.position_among(locations, index).unwrap_or(usize::MAX));
        ranking
    }

    /// Returns the best files of `ranking`, which include all those at the known `locations`.
    pub(super) fn shortlist(&self, ranking: &[usize], locations: &[LineRange]) -> Vec<v1::SourceFile> {
        let (best, _) = split_shortlist(ranking, self.count_located(ranking, locations));
        self.encode_within_limits(best)
    }

    /// Returns the shortlist, followed by the package markers and import neighbours of its likeliest files.
    pub(super) fn shortlist_with_imports(&self, ranking: &[usize], locations: &[LineRange]) -> Vec<v1::SourceFile> {
        let located = self.count_located(ranking, locations);
        let (best, others) = split_shortlist(ranking, located);
        let likely = if located > 0 { located } else { LIKELY_FILES.min(best.len()) };
        let neighbours = import_neighbours(&self.sources, &best[..likely]);
        let is_needed_marker = |index: &&usize| {
            let Some(folder) = package_folder(self.path_at(**index)) else { return false };
            best.iter().chain(&neighbours).any(|&sent| self.path_at(sent).starts_with(folder))
        };

        let mut chosen = best.to_vec();
        chosen.extend(others.iter().filter(is_needed_marker).take(SHORTLIST_FILES));
        for index in others {
            if neighbours.contains(index) && !chosen.contains(index) {
                chosen.push(*index);
            }
        }
        self.encode_within_limits(&chosen)
    }

    /// Returns these files in their order, up to the gateway's limits on their number and total size.
    fn encode_within_limits(&self, indices: &[usize]) -> Vec<v1::SourceFile> {
        let mut files = Vec::new();
        let mut total_bytes = 0;
        for &index in indices.iter().take(MAX_SOURCE_FILES) {
            let content = self.bytes_at(index);
            total_bytes += content.len();
            if total_bytes > MAX_TOTAL_SOURCE_BYTES {
                break;
            }
            files.push(v1::SourceFile { path: self.path_at(index).to_owned(), content: content.to_vec() });
        }
        files
    }

    /// Counts the files at the start of `ranking` that one of `locations` names.
    fn count_located(&self, ranking: &[usize], locations: &[LineRange]) -> usize {
        ranking.iter().take_while(|&&index| self.position_among(locations, index).is_some()).count()
    }

    fn position_among(&self, locations: &[LineRange], index: usize) -> Option<usize> {
        locations.iter().position(|location| location.path == self.path_at(index))
    }

    fn path_at(&self, index: usize) -> &str {
        &self.sources[index].path
    }

    fn bytes_at(&self, index: usize) -> &[u8] {
        self.original_bytes.get(&index).map_or(self.sources[index].text.as_bytes(), Vec::as_slice)
    }
}

/// Splits a ranking into its shortlist, which has at least the first `located` files, and the rest.
fn split_shortlist(ranking: &[usize], located: usize) -> (&[usize], &[usize]) {
    ranking.split_at(SHORTLIST_FILES.max(located).min(ranking.len()))
}

/// Returns the folder of `path`, if the file is a package marker.
fn package_folder(path: &str) -> Option<&str> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    PACKAGE_MARKERS.contains(&name).then_some(folder)
}
