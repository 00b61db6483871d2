//! Ranking the files in which a bug may be, by fusing the caller's order with the embedder's and the generator's.

use precedent_analysis::FileKind;
use precedent_domain::Error;
use precedent_history::cosine;
use precedent_repair::{RepairTask, Selection, SourceFile, fuse_rankings};
use precedent_text::abbreviate;
use tokio::task::block_in_place;

use super::request::ValidFixRequest;
use super::run::FixRun;

const CALLER_WEIGHT: f32 = 1.0;
const EMBEDDER_WEIGHT: f32 = 0.25;
const GENERATOR_WEIGHT: f32 = 0.75;
const MAX_EMBEDDED_PROBLEM_CHARS: usize = 2000;

/// Reorders the request's shortlist, and returns the new indices of the files that the generator has picked.
pub(super) async fn rank_files(run: &mut FixRun<'_>, request: &mut ValidFixRequest) -> Result<Vec<usize>, Error> {
    let shortlist = request.shortlist();
    if shortlist.len() < 2 {
        return Ok(Vec::new());
    }
    let task = RepairTask { problem: &request.problem, failures: &[] };
    let summaries = block_in_place(|| task.file_summaries(shortlist));
    let by_similarity = order_by_similarity(run, &request.problem, &summaries).await?;
    let picked = run.pick_files(&task, &Selection::empty(), shortlist, &summaries).await?;

    let rankings = [
        (CALLER_WEIGHT, (0..shortlist.len()).collect()),
        (EMBEDDER_WEIGHT, by_similarity),
        (GENERATOR_WEIGHT, picked.clone()),
    ];
    let order = put_code_before_tests(fuse_rankings(shortlist.len(), &rankings), shortlist);
    request.reorder_shortlist(&order);
    Ok((0..order.len()).filter(|&new_index| picked.contains(&order[new_index])).collect())
}

/// Returns the indices of the summaries, the one most like the problem first.
async fn order_by_similarity(run: &FixRun<'_>, problem: &str, summaries: &[String]) -> Result<Vec<usize>, Error> {
    let mut texts = vec![abbreviate(problem, MAX_EMBEDDED_PROBLEM_CHARS)];
    texts.extend_from_slice(summaries);
    let vectors = run.model.uncached.embed(texts).await?;
    let similarities: Vec<_> = vectors[1..].iter().map(|summary| cosine(&vectors[0], summary)).collect();

    let mut order: Vec<_> = (0..summaries.len()).collect();
    order.sort_by(|&left, &right| similarities[right].total_cmp(&similarities[left]));
    Ok(order)
}

/// Moves the best file that is not a test to the front, unless the caller itself has put a test first.
///
/// A failing test repeats the problem's words best, and is seldom its cause.
fn put_code_before_tests(mut order: Vec<usize>, shortlist: &[SourceFile]) -> Vec<usize> {
    let is_test = |file: usize| FileKind::from_path(&shortlist[file].path) == FileKind::Tests;
    if !is_test(0)
        && let Some(first_code) = order.iter().position(|&file| !is_test(file))
    {
        order[..=first_code].rotate_right(1);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_comes_first_only_if_the_caller_had_one_there() {
        let sources = |paths: [&str; 3]| paths.map(|path| SourceFile { path: path.to_owned(), text: String::new() });
        assert_eq!(put_code_before_tests(vec![2, 1, 0], &sources(["a.go", "b.go", "a_test.go"])), [1, 2, 0]);
        assert_eq!(put_code_before_tests(vec![0, 1, 2], &sources(["a_test.go", "b.go", "a.go"])), [0, 1, 2]);
    }
}
