//! Suggesting the paths that a wrong one may have meant.

use futures::TryStreamExt;
use precedent_domain::{FilePassage, Revision, SnapshotAnswer};
use precedent_git::Error;

use crate::visible::VisibleFiles;

pub(crate) const NO_SUCH_PATH: &str = "There is no such path. Paths start at the repository's root.";

const MAX_SUGGESTIONS: usize = 4;
/// The least similarity between two files' names, from 0 to 1, at which one is suggested for the other.
const MIN_NAME_SIMILARITY: f64 = 0.8;

/// Says that nothing is at `wrong`, and lists the files and folders whose names, and then whose paths, are most like it.
pub(crate) async fn suggest(files: &VisibleFiles, revision: Revision, wrong: &str) -> Result<SnapshotAnswer, Error> {
    let wrong = wrong.to_lowercase().replace('\\', "/");
    let mut best: Vec<(f64, String)> = Vec::new();
    let mut consider = |path: &str| {
        let Some(score) = similarity(&wrong, &path.trim_end_matches('/').to_lowercase()) else { return };
        let rank = best.partition_point(|(better, _)| *better >= score);
        if rank < MAX_SUGGESTIONS && best.iter().all(|(_, known)| known != path) {
            best.insert(rank, (score, path.to_owned()));
            best.truncate(MAX_SUGGESTIONS);
        }
    };
    let mut paths = files.paths(revision, None)?;
    let mut previous = String::new();
    while let Some(path) = paths.try_next().await? {
        let folders = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
        folders.filter(|folder| !previous.starts_with(folder)).for_each(&mut consider);
        consider(&path);
        previous = path;
    }

    let mut answer = SnapshotAnswer::remark(NO_SUCH_PATH);
    if !best.is_empty() {
        answer.remarks.push("These are the nearest:".to_owned());
    }
    answer.passages = best.into_iter().map(|(_, path)| FilePassage::path_only(path)).collect();
    Ok(answer)
}

fn similarity(wrong: &str, path: &str) -> Option<f64> {
    let name = |path| str::rsplit(path, '/').next().unwrap_or_default();
    let by_name = strsim::jaro(name(wrong), name(path));
    (by_name >= MIN_NAME_SIMILARITY).then(|| 2.0 * by_name + strsim::sorensen_dice(wrong, path))
}
