//! The text of the checkout's tracked files. Nothing else may become context, whatever a server points at.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;

use super::{MAX_PASSAGE_BYTES, MAX_PASSAGE_LINES, Passage};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// Lines with something on them, above and below a place that is no type or function.
const WINDOW_LINES: usize = 3;
/// Enough to find the nearest few among.
const MAX_MATCHES: usize = 1000;

pub(super) struct Checkout {
    /// Without symbolic links.
    pub(super) root: PathBuf,
    tracked: BTreeSet<String>,
    lines: HashMap<String, Vec<String>>,
}

impl Checkout {
    pub(super) fn new(root: PathBuf, tracked: BTreeSet<String>) -> Self {
        Self { root, tracked, lines: HashMap::new() }
    }

    /// From the root, if it is a tracked file.
    pub(super) fn relative(&self, path: &Path) -> Option<String> {
        self.tracked.get(path.strip_prefix(&self.root).ok()?.to_str()?).cloned()
    }

    pub(super) fn read(&self, path: &str) -> Option<Vec<u8>> {
        let full = self.root.join(self.tracked.get(path)?);
        // A link may lead anywhere.
        let is_plain = full.canonicalize().ok()? == full
            && full.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
        is_plain.then(|| std::fs::read(full).ok())?.filter(|bytes| !bytes.contains(&0))
    }

    /// The rows from `first` to `last`, or else the few around `row`. Rows are counted from 0.
    pub(super) fn passage(&mut self, path: &str, row: usize, extent: Option<(usize, usize)>) -> Option<Passage> {
        if !self.lines.contains_key(path) {
            let text = precedent_text::decode(&self.read(path).unwrap_or_default());
            self.lines.insert(path.to_owned(), text.lines().map(str::to_owned).collect());
        }
        let lines = self.lines.get(path).filter(|lines| row < lines.len())?;
        let reach = |rows: &mut dyn Iterator<Item = usize>| {
            rows.take(MAX_PASSAGE_LINES / 2)
                .filter(|&it| !lines[it].trim().is_empty())
                .take(WINDOW_LINES)
                .last()
                .unwrap_or(row)
        };
        let (first, last) = extent.unwrap_or_else(|| (reach(&mut (0..row).rev()), reach(&mut (row + 1..lines.len()))));
        let rows = lines.get(first..=last.min(first + MAX_PASSAGE_LINES - 1).min(lines.len() - 1))?;
        let text: String = rows.iter().flat_map(|line| [line, "\n"]).collect();
        (text.len() <= MAX_PASSAGE_BYTES).then_some(())?;
        Some(Passage { path: path.to_owned(), line: first as u32 + 1, text })
    }

    /// For each term, the files and rows in which it stands as a whole word. It yields between files, to heed a deadline.
    pub(super) async fn search(&self, terms: &[&str]) -> Vec<Vec<(String, usize)>> {
        let mut found = vec![Vec::new(); terms.len()];
        let Some(finder) = AhoCorasick::new(terms).ok().filter(|_| !terms.is_empty()) else { return found };
        for path in &self.tracked {
            let text = precedent_text::decode(&self.read(path).unwrap_or_default());
            for (row, line) in text.lines().enumerate() {
                for it in finder.find_overlapping_iter(line) {
                    let is_word = |c: char| c.is_alphanumeric() || c == '_';
                    let is_whole = !line[..it.start()].ends_with(is_word) && !line[it.end()..].starts_with(is_word);
                    if is_whole && found[it.pattern()].len() < MAX_MATCHES {
                        found[it.pattern()].push((path.clone(), row));
                    }
                }
            }
            tokio::task::yield_now().await;
        }
        found
    }
}
