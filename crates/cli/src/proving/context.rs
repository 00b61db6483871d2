//! Chooses the files that the writer of a test is shown.

use std::cmp::Reverse;
use std::path::Path;

use precedent_analysis::{FileKind, Policy};
use precedent_domain::{Finding, Revision};
use precedent_git::is_behind_symlink;
use precedent_proto::v1::SourceFile;
use precedent_repair::MAX_SOURCE_BYTES;

use crate::repair::Workspace;

const MAX_TEST_PATHS: usize = 30;
const MAX_EVIDENCE_FILES: usize = 2;

/// Returns the paths of the tests that are nearest to the file at `path`: in its language, named after it, and beside it.
pub(super) fn nearest_tests(workspace: &Workspace, policy: &Policy, path: &str) -> Vec<String> {
    let file = Path::new(path);
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let paths = workspace.paths.iter().filter_map(|test| test.to_str());
    let mut tests: Vec<_> =
        paths.filter(|test| FileKind::from_path(test) == FileKind::Tests && !policy.ignores(test)).collect();
    tests.sort_by_cached_key(|test| {
        let test = Path::new(test);
        let name = test.file_name().unwrap_or_default().to_string_lossy();
        let shared_folders = test.iter().zip(file).take_while(|(one, other)| one == other).count();
        let is_named_as_test = FileKind::from_path(&name) == FileKind::Tests && name != "conftest.py";
        Reverse((test.extension() == file.extension(), name.contains(&*stem), shared_folders, is_named_as_test))
    });
    tests.into_iter().take(MAX_TEST_PATHS).map(str::to_owned).collect()
}

/// Reads the finding's file, the files of its evidence, and the nearest test. One that cannot be read is left out.
pub(super) fn files(workspace: &Workspace, policy: &Policy, finding: &Finding, tests: &[String]) -> Vec<SourceFile> {
    let mut paths = vec![&finding.path];
    for citation in finding.evidence.iter().filter(|citation| citation.revision == Revision::Head) {
        if paths.len() <= MAX_EVIDENCE_FILES && !paths.contains(&&citation.path) {
            paths.push(&citation.path);
        }
    }
    paths.extend(tests.first().filter(|test| !paths.contains(test)));
    paths.into_iter().filter(|path| !policy.ignores(path)).filter_map(|path| read(workspace, path)).collect()
}

/// The gateway has chosen the path, so it must be one of the workspace's own.
fn read(workspace: &Workspace, path: &str) -> Option<SourceFile> {
    if !workspace.paths.iter().any(|known| known == path) || is_behind_symlink(&workspace.root, Path::new(path)) {
        return None;
    }
    let content = std::fs::read(workspace.root.join(path)).ok().filter(|content| content.len() <= MAX_SOURCE_BYTES)?;
    Some(SourceFile { path: path.to_owned(), content })
}
