//! Reading the checkout's tracked files. Nothing else may become context, whatever a language server points at.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use precedent_text::{decode_text, is_identifier_char};

use super::results::{MAX_PASSAGE_BYTES, MAX_PASSAGE_LINES, Passage};

const MAX_TRACKED_FILE_BYTES: u64 = 1 << 20;
/// The number of non-blank lines that are shown above and below a hit that is not a type or a function.
const WINDOW_LINES: usize = 3;
/// The most matches that a search keeps for one term. These are enough to find the nearest few among.
const MAX_MATCHES: usize = 1000;

/// A line of a tracked file that answers a query. Rows are counted from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Hit {
    pub(super) path: String,
    pub(super) row: usize,
    /// The first and last rows of the type or function that is defined on this row, if there is one.
    pub(super) definition_rows: Option<(usize, usize)>,
}

pub(super) struct Checkout {
    /// The checkout's folder, with symbolic links resolved.
    pub(super) root: PathBuf,
    tracked: BTreeSet<String>,
    /// The lines of the files that passages have been taken from.
    line_cache: HashMap<String, Vec<String>>,
    /// The paths of those files that had invalid bytes.
    pub(super) invalid_files: Vec<String>,
}

impl Checkout {
    pub(super) fn new(root: &Path, tracked: BTreeSet<String>) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self { root, tracked, line_cache: HashMap::new(), invalid_files: Vec::new() }
    }

    /// Returns `absolute` as a path from the root, if it names a tracked file.
    pub(super) fn tracked_path(&self, absolute: &Path) -> Option<String> {
        let relative = absolute.strip_prefix(&self.root).ok()?;
        self.tracked.get(relative.to_str()?).cloned()
    }

    /// Reads a tracked file, unless it is binary, too large, or reached through a link, which could lead anywhere.
    pub(super) fn read(&self, path: &str) -> Option<Vec<u8>> {
        let absolute = self.root.join(self.tracked.get(path)?);
        let is_linked = absolute.canonicalize().ok()? != absolute;
        let metadata = absolute.metadata().ok()?;
        if is_linked || !metadata.is_file() || metadata.len() > MAX_TRACKED_FILE_BYTES {
            return None;
        }
        std::fs::read(absolute).ok().filter(|bytes| !bytes.contains(&0))
    }

    /// Returns the whole definition at `hit`, or else the few lines around it.
    pub(super) fn passage(&mut self, hit: &Hit) -> Option<Passage> {
        let lines = self.lines(&hit.path);
        if hit.row >= lines.len() {
            return None;
        }
        let (first, last) = hit.definition_rows.unwrap_or_else(|| window_around(lines, hit.row));
        let last = last.min(first + MAX_PASSAGE_LINES - 1).min(lines.len() - 1);
        let text: String = lines.get(first..=last)?.iter().flat_map(|line| [line, "\n"]).collect();
        (text.len() <= MAX_PASSAGE_BYTES).then(|| Passage { path: hit.path.clone(), line: first as u32 + 1, text })
    }

    fn lines(&mut self, path: &str) -> &[String] {
        if !self.line_cache.contains_key(path) {
            let decoded = decode_text(&self.read(path).unwrap_or_default());
            if decoded.had_invalid_bytes {
                self.invalid_files.push(path.to_owned());
            }
            self.line_cache.insert(path.to_owned(), decoded.text.lines().map(str::to_owned).collect());
        }
        &self.line_cache[path]
    }

    /// Returns, for each term, the lines on which it stands as a whole word.
    ///
    /// The search yields between files, so that a time-out can stop it.
    pub(super) async fn search(&self, terms: &[&str]) -> Vec<Vec<Hit>> {
        let mut hits_by_term = vec![Vec::new(); terms.len()];
        if terms.is_empty() {
            return hits_by_term;
        }
        let Ok(finder) = AhoCorasick::new(terms) else { return hits_by_term };
        for path in &self.tracked {
            let text = decode_text(&self.read(path).unwrap_or_default()).text;
            for (row, line) in text.lines().enumerate() {
                for found in finder.find_overlapping_iter(line) {
                    let is_whole_word = !line[..found.start()].ends_with(is_identifier_char)
                        && !line[found.end()..].starts_with(is_identifier_char);
                    let hits = &mut hits_by_term[found.pattern()];
                    if is_whole_word && hits.len() < MAX_MATCHES {
                        hits.push(Hit { path: path.clone(), row, definition_rows: None });
                    }
                }
            }
            tokio::task::yield_now().await;
        }
        hits_by_term
    }
}

/// Returns the first and last rows of a window with [`WINDOW_LINES`] non-blank lines on each side of `row`.
fn window_around(lines: &[String], row: usize) -> (usize, usize) {
    let first = window_edge(lines, (0..row).rev());
    let last = window_edge(lines, row + 1..lines.len());
    (first.unwrap_or(row), last.unwrap_or(row))
}

fn window_edge(lines: &[String], rows_outwards: impl Iterator<Item = usize>) -> Option<usize> {
    let non_blank = rows_outwards.take(MAX_PASSAGE_LINES / 2).filter(|&row| !lines[row].trim().is_empty());
    non_blank.take(WINDOW_LINES).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_invalid_bytes_gives_its_passage_and_is_named_once() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.go"), b"\xef\xbb\xbf// caf\xe9\r\nvar a int\r\n").unwrap();
        let mut checkout = Checkout::new(folder.path(), ["a.go".to_owned()].into());
        for row in [0, 1] {
            let passage = checkout.passage(&Hit { path: "a.go".to_owned(), row, definition_rows: None }).unwrap();
            assert_eq!(passage.text, "// caf\u{fffd}\nvar a int\n");
        }
        assert_eq!(checkout.invalid_files, ["a.go"]);
    }
}
