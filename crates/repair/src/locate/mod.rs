//! Which files a problem is about, without a model.

pub(crate) mod clues;
pub(crate) mod words;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use precedent_analysis::Kind;
use words::{Hits, Query};

use crate::SourceFile;

/// A passage is about a function's length.
const PASSAGE_LINES: usize = 40;
/// This many words in a row make a quote, as of an error message.
const QUOTE_WORDS: usize = 5;
/// The weights of the whole text, its best passage, its path, the names that it defines, being named, and being quoted.
const WEIGHTS: [f32; 6] = [1.0, 0.6, 0.5, 0.4, 0.6, 0.3];
/// Reciprocal rank fusion's constant. A small one favours the top of each list.
const FUSION: f32 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RankedFile {
    /// Its index among the sources.
    pub file: usize,
    pub score: f32,
}

/// How likely a bug is to be in such a file at all. Tests and manuals repeat a report's words best.
fn prior(path: &str) -> f32 {
    let is_aside = path
        .split('/')
        .rev()
        .skip(1)
        .any(|it| ["doc", "docs", "example", "examples", "bench", "benchmarks"].contains(&it));
    match Kind::of(path) {
        Kind::Source if !is_aside && path.rsplit('/').next().is_some_and(|name| name.contains('.')) => 1.0,
        Kind::Source | Kind::Config => 0.4,
        Kind::Tests | Kind::Docs => 0.25,
        Kind::Generated => 0.15,
    }
}

/// For each file, from 0 towards 1. A thing that few files have counts most.
fn by_rarity<T: Ord>(files: Vec<BTreeSet<T>>) -> Vec<f32> {
    let mut holders = BTreeMap::<_, f32>::new();
    files.iter().flatten().for_each(|it| *holders.entry(it).or_default() += 1.0);
    files.iter().map(|own| own.iter().map(|it| 1.0 / holders[it]).sum::<f32>()).map(|sum| sum / (sum + 1.0)).collect()
}

fn ranked(scores: impl IntoIterator<Item = (usize, f32)>) -> Vec<RankedFile> {
    let mut ranking = Vec::from_iter(scores.into_iter().map(|(file, score)| RankedFile { file, score }));
    ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranking
}

/// Every source, best first.
pub fn locate(problem: &str, sources: &[SourceFile]) -> Vec<RankedFile> {
    let (query, names) = (Query::of_problem(problem), clues::names(problem));
    let priors = Vec::from_iter(sources.iter().map(|it| prior(&it.path)));
    let mut scores = vec![0.0; sources.len()];
    // Code is scored among code, so that a word's rarity does not depend on how many tests and translations there are.
    for is_code in [true, false] {
        let files = Vec::from_iter((0..sources.len()).filter(|&file| (priors[file] == 1.0) == is_code));
        let own = Vec::from_iter(files.iter().map(|&file| &sources[file]));
        for (signal, weight) in
            signals(&query, &query.hits(problem), &names, &own).into_iter().zip([0, 1, 2, 3, 5].map(|it| WEIGHTS[it]))
        {
            files.iter().zip(signal).for_each(|(&file, value)| scores[file] += weight * value);
        }
    }
    let mut named = vec![0.0_f32; sources.len()];
    clues::mentions(problem, sources).iter().for_each(|it| named[it.file] = named[it.file].max(it.weight));
    ranked((0..sources.len()).map(|file| (file, priors[file] * (scores[file] + WEIGHTS[4] * named[file] + 0.001))))
}

fn signals(query: &Query, problem: &Hits, names: &BTreeSet<&str>, sources: &[&SourceFile]) -> [Vec<f32>; 5] {
    let (mut passages, mut spans, mut quotes) = (Vec::new(), Vec::new(), Vec::new());
    let quotable = HashSet::<_>::from_iter(problem.words.windows(QUOTE_WORDS));
    for source in sources {
        let (start, mut quoted) = (passages.len(), BTreeSet::<&&[u32]>::new());
        for lines in Vec::from_iter(source.text.lines()).chunks(PASSAGE_LINES) {
            let lines = Vec::from_iter(lines.iter().map(|line| query.hits(line)));
            quoted.extend(
                lines.iter().filter_map(|line| line.words.windows(QUOTE_WORDS).find_map(|it| quotable.get(it))),
            );
            passages.push(Hits::joined(&lines));
        }
        spans.push(start..passages.len());
        quotes.push(quoted);
    }
    let by_passage = query.scores(&passages);
    [
        query.scores(&Vec::from_iter(spans.iter().map(|span| Hits::joined(&passages[span.clone()])))),
        spans.into_iter().map(|span| by_passage[span].iter().copied().fold(0.0, f32::max)).collect(),
        query.scores(&Vec::from_iter(
            sources.iter().map(|it| query.hits(it.path.rsplit_once('.').map_or(&it.path, |it| it.0))),
        )),
        by_rarity(
            sources
                .iter()
                .map(|it| clues::definitions(&it.text).filter(|name| names.contains(name)).collect())
                .collect(),
        ),
        by_rarity(quotes),
    ]
}

/// The baseline: BM25 alone, over whole files of code that are not tests.
pub fn bm25(problem: &str, sources: &[SourceFile]) -> Vec<RankedFile> {
    let (query, files) =
        (Query::plain(problem), Vec::from_iter((0..sources.len()).filter(|&it| prior(&sources[it].path) == 1.0)));
    let scores = query.scores(&Vec::from_iter(files.iter().map(|&file| query.hits(&sources[file].text))));
    ranked(files.into_iter().zip(scores))
}

/// One order of `count` files from several, each with its weight. A list need not have them all.
pub fn fuse_rankings(count: usize, orders: &[(f32, Vec<usize>)]) -> Vec<usize> {
    let mut scores = vec![0.0; count];
    for (weight, order) in orders {
        order.iter().enumerate().for_each(|(rank, &file)| scores[file] += weight / (FUSION + rank as f32));
    }
    ranked(scores.into_iter().enumerate()).into_iter().map(|it| it.file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources;

    fn best(problem: &str) -> String {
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
        let trace = "Boom\n  File \"C:\\x\\shop\\api.py\", line 2\n  File \"C:\\x\\shop\\util.py\", line 2\n  File \"/lib/json/api.py\", line 9";
        for (problem, file) in [
            ("The cart total is wrong with a coupon", "src/shop/cart.py"),
            (trace, "src/shop/util.py"),
            ("panic\n\t/build/server/util.go:3 +0x1d", "server/util.go"),
            ("It hangs in drainAll", "server/util.go"),
            ("Importing shop.tax fails", "src/shop/tax/__init__.py"),
            ("I get: no rate is known for zone 4", "src/shop/tax/__init__.py"),
            ("", "src/shop/api.py"),
        ] {
            assert_eq!(best(problem), file, "{problem}");
        }
    }
}
