//! Finding the files that a problem is about, without a model.
//!
//! A file's score is a weighted sum of six signals, each from 0 to 1:
//!
//! - BM25 of the problem's words over the file, over its best passage of 40 lines, and over its path;
//! - the names that the file defines and that the problem writes as code;
//! - the phrases of the file that the problem quotes, such as an error message;
//! - being named by a stack trace, where the failing frame counts most, or by a path or a module.
//!
//! The sum is multiplied by a prior, which is lower for tests, manuals, examples, configuration and generated files.

pub(crate) mod clues;
pub(crate) mod words;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use precedent_analysis::FileKind;
use words::{Document, Query, WordId};

use crate::source::SourceFile;

/// The length of a passage, which is about that of a function.
const PASSAGE_LINES: usize = 40;
/// The number of consecutive words that make a quotation.
const QUOTE_WORDS: usize = 5;

const TEXT_WEIGHT: f32 = 1.0;
const PASSAGE_WEIGHT: f32 = 0.6;
const PATH_WEIGHT: f32 = 0.5;
const DEFINITION_WEIGHT: f32 = 0.4;
const QUOTE_WEIGHT: f32 = 0.3;
const MENTION_WEIGHT: f32 = 0.6;
/// The score that every file starts with, so that the prior orders the files that have no signal.
const BASE_SCORE: f32 = 0.001;

/// The prior of a file of production code, which is the highest.
const CODE_PRIOR: f32 = 1.0;
const AUXILIARY_FOLDERS: [&str; 6] = ["doc", "docs", "example", "examples", "bench", "benchmarks"];
/// The constant of reciprocal rank fusion. A small one favours the top of each ranking.
const FUSION_CONSTANT: f32 = 5.0;

/// A file's place in a ranking.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RankedFile {
    /// The index of the file among the sources.
    pub file: usize,
    /// The file's score, which is comparable only within its ranking.
    pub score: f32,
}

/// Ranks every source by how likely it is to hold the bug that `problem` describes, best first.
pub fn locate(problem: &str, sources: &[SourceFile]) -> Vec<RankedFile> {
    let query = Query::for_problem(problem);
    let priors: Vec<_> = sources.iter().map(|source| prior(&source.path)).collect();

    // Code is scored among code, so that a word's rarity does not depend on how many tests and translations there are.
    let (code, others): (Vec<_>, Vec<_>) = (0..sources.len()).partition(|&file| priors[file] == CODE_PRIOR);
    let mut scores = vec![0.0; sources.len()];
    for group in [code, others] {
        let group_sources: Vec<_> = group.iter().map(|&file| &sources[file]).collect();
        for (file, score) in group.into_iter().zip(content_scores(problem, &query, &group_sources)) {
            scores[file] = score;
        }
    }

    let mut mentioned = vec![0.0_f32; sources.len()];
    for mention in clues::file_mentions(problem, sources) {
        mentioned[mention.file] = mentioned[mention.file].max(mention.weight);
    }
    let total = |file: usize| priors[file] * (scores[file] + MENTION_WEIGHT * mentioned[file] + BASE_SCORE);
    rank((0..sources.len()).map(|file| (file, total(file))))
}

/// Ranks the files of production code by BM25 over their whole text. This is the baseline for [`locate`].
pub fn bm25(problem: &str, sources: &[SourceFile]) -> Vec<RankedFile> {
    let query = Query::unweighted(problem);
    let code: Vec<_> = (0..sources.len()).filter(|&file| prior(&sources[file].path) == CODE_PRIOR).collect();
    let documents: Vec<_> = code.iter().map(|&file| query.document(&sources[file].text)).collect();
    rank(code.into_iter().zip(query.scores(&documents)))
}

/// Merges weighted rankings of `count` files into one, by reciprocal rank fusion. A ranking may leave files out.
pub fn fuse_rankings(count: usize, rankings: &[(f32, Vec<usize>)]) -> Vec<usize> {
    let mut scores = vec![0.0; count];
    for (weight, ranking) in rankings {
        for (position, &file) in ranking.iter().enumerate() {
            scores[file] += weight / (FUSION_CONSTANT + position as f32);
        }
    }
    rank(scores.into_iter().enumerate()).into_iter().map(|ranked| ranked.file).collect()
}

fn rank(scores: impl Iterator<Item = (usize, f32)>) -> Vec<RankedFile> {
    let mut ranking: Vec<_> = scores.map(|(file, score)| RankedFile { file, score }).collect();
    ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranking
}

/// Returns how likely a file of this kind is to hold a bug. Tests and manuals repeat a report's words best.
fn prior(path: &str) -> f32 {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_auxiliary = folders.split('/').any(|folder| AUXILIARY_FOLDERS.contains(&folder));
    match FileKind::from_path(path) {
        FileKind::Source if !is_auxiliary && name.contains('.') => CODE_PRIOR,
        FileKind::Source | FileKind::Config => 0.4,
        FileKind::Tests | FileKind::Docs => 0.25,
        FileKind::Generated => 0.15,
    }
}

/// Returns the weighted sum of each source's signals, except that of being mentioned.
fn content_scores(problem: &str, query: &Query, sources: &[&SourceFile]) -> Vec<f32> {
    let problem_words = query.document(problem).matches;
    let phrases: HashSet<_> = problem_words.windows(QUOTE_WORDS).collect();
    let names = clues::code_names(problem);

    let mut whole_files = Vec::new();
    let mut passages = Vec::new();
    let mut passage_ranges = Vec::new();
    let mut paths = Vec::new();
    let mut defined_names = Vec::new();
    let mut quoted_phrases = Vec::new();
    for source in sources {
        let lines: Vec<_> = source.text.lines().map(|line| query.document(line)).collect();
        let first_passage = passages.len();
        passages.extend(lines.chunks(PASSAGE_LINES).map(Document::concat));
        passage_ranges.push(first_passage..passages.len());
        whole_files.push(Document::concat(&lines));
        paths.push(query.document(clues::without_extension(&source.path)));
        defined_names.push(clues::defined_names(&source.text).filter(|name| names.contains(name)).collect());
        quoted_phrases.push(lines.iter().filter_map(|line| first_quote(line, &phrases)).collect());
    }

    let passage_scores = query.scores(&passages);
    let best_passages =
        passage_ranges.into_iter().map(|range| passage_scores[range].iter().copied().fold(0.0, f32::max));
    let signals = [
        (TEXT_WEIGHT, query.scores(&whole_files)),
        (PASSAGE_WEIGHT, best_passages.collect()),
        (PATH_WEIGHT, query.scores(&paths)),
        (DEFINITION_WEIGHT, rarity_scores(&defined_names)),
        (QUOTE_WEIGHT, rarity_scores(&quoted_phrases)),
    ];
    (0..sources.len()).map(|file| signals.iter().map(|(weight, signal)| weight * signal[file]).sum()).collect()
}

/// Returns the first of the problem's `phrases` that `line` has.
fn first_quote<'a>(line: &Document, phrases: &HashSet<&'a [WordId]>) -> Option<&'a [WordId]> {
    line.matches.windows(QUOTE_WORDS).find_map(|words| phrases.get(words).copied())
}

/// Scores each file by the clues that it holds, from 0 towards 1. A clue that few files hold counts most.
fn rarity_scores<Clue: Ord>(clues_by_file: &[BTreeSet<Clue>]) -> Vec<f32> {
    let mut file_counts = BTreeMap::<_, f32>::new();
    for clue in clues_by_file.iter().flatten() {
        *file_counts.entry(clue).or_default() += 1.0;
    }
    let score = |clues: &BTreeSet<Clue>| {
        let sum: f32 = clues.iter().map(|clue| 1.0 / file_counts[clue]).sum();
        sum / (sum + 1.0)
    };
    clues_by_file.iter().map(score).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::sources;

    fn best_file(problem: &str) -> String {
        let files = sources(&[
            ("README.md", "The cart total is wrong with a coupon? See the cart total manual.\n"),
            (
                "tests/test_cart.py",
                "def test_total():\n    assert cart.total(coupon) == 1  # the cart total is wrong\n",
            ),
            ("src/shop/api.py", "def handle(request):\n    return respond(request)\n"),
            ("src/shop/cart.py", "def total(items, coupon):\n    return sum(items) - coupon\n"),
            ("src/shop/tax/__init__.py", "def rate_for(zone):\n    raise Error(f'no rate is known for zone {zone}')\n"),
            ("src/shop/util.py", "def clamp(x):\n    return x\n"),
            ("server/util.go", "package server\n\nfunc (s *Server) drainAll() {}\n"),
        ]);
        let ranking = locate(problem, &files);
        assert_eq!(ranking.len(), files.len());
        files[ranking[0].file].path.clone()
    }

    #[test]
    fn each_kind_of_clue_leads_to_the_code_and_not_to_its_tests() {
        let trace = r#"Boom
  File "C:\x\shop\api.py", line 2
  File "C:\x\shop\util.py", line 2
  File "/lib/json/api.py", line 9"#;
        for (problem, file) in [
            ("The cart total is wrong with a coupon", "src/shop/cart.py"),
            (trace, "src/shop/util.py"),
            ("panic\n\t/build/server/util.go:3 +0x1d", "server/util.go"),
            ("It hangs in drainAll", "server/util.go"),
            ("Importing shop.tax fails", "src/shop/tax/__init__.py"),
            ("I get: no rate is known for zone 4", "src/shop/tax/__init__.py"),
            ("", "src/shop/api.py"),
        ] {
            assert_eq!(best_file(problem), file, "{problem}");
        }
    }
}
