//! Reads the files of `--lint-results`, and finds the repository's path for each path in them.
//!
//! A linter may have run at the root, in a folder below it, or in a container where the checkout has another place.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use precedent_domain::LintResult;
use precedent_git::Repository;
use precedent_proto::v1;
use precedent_review::{MAX_LINT_BYTES, parse_lint_results};
use precedent_wire::encode;

use crate::exit::Failure;
use crate::input;

/// Returns the results in `files`. With the change's `diff`, those in other files are left out.
pub(super) async fn read(
    files: &[PathBuf],
    diff: Option<&[u8]>,
    notes: &mut Vec<String>,
) -> Result<Vec<v1::LintResult>, Failure> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let paths = RepositoryPaths::new(diff).await?;
    let mut results = Vec::new();
    for file in files {
        let name = input::display_name(file);
        let text = input::read_text(file, MAX_LINT_BYTES, "lint results").await?;
        if text.trim().is_empty() {
            notes.push(format!("{name} is empty, so its linter has found nothing or has failed."));
        }
        let parsed =
            parse_lint_results(&text).map_err(|cause| Failure::usage(format!("cannot use {name}: {cause}")))?;

        let written: HashSet<_> = parsed.iter().map(|result| result.path.clone()).collect();
        let found: HashMap<_, _> = written.iter().filter_map(|path| Some((path, paths.find(path, file)?))).collect();
        if let Some(example) = written.iter().min().filter(|_| found.is_empty()) {
            notes.push(format!("No result in {name} is about a file of this repository; one is about {example}."));
        }
        for result in parsed {
            if let Some(path) = found.get(&result.path).filter(|path| diff.is_none() || paths.changed.contains(*path)) {
                results.push(encode::lint_result(LintResult { path: path.clone(), ..result }));
            }
        }
    }
    Ok(results)
}

struct RepositoryPaths {
    /// The top of the checkout, or the current folder outside one.
    root: PathBuf,
    current_folder: PathBuf,
    changed: HashSet<String>,
    /// Whether there is neither a checkout nor a diff to tell which files exist, as for a pull request.
    is_unknown: bool,
}

impl RepositoryPaths {
    async fn new(diff: Option<&[u8]>) -> Result<Self, Failure> {
        let current_folder = std::env::current_dir().map_err(Failure::usage)?;
        let checkout = Repository::open(&current_folder).await.ok();
        let root = checkout.as_ref().map_or(current_folder.as_path(), Repository::root).to_owned();
        // A diff that cannot be parsed is left for the gateway to report.
        let files = diff.and_then(|diff| precedent_diff::parse(diff).ok()).unwrap_or_default().files;
        let changed = files.into_iter().map(|file| file.path).collect();
        Ok(Self { root, current_folder, changed, is_unknown: diff.is_none() && checkout.is_none() })
    }

    /// Returns the path from the root of the file that the results in `report` call `written`, if it exists.
    fn find(&self, written: &str, report: &Path) -> Option<String> {
        let written = PathBuf::from(written.replace('\\', "/"));
        let report_folder = self.current_folder.join(report.parent().unwrap_or(report));
        let from_folders =
            [&self.current_folder, &self.root, &report_folder].map(|folder| normalise(&folder.join(&written)));
        let mut candidates: Vec<&Path> =
            from_folders.iter().filter_map(|path| path.strip_prefix(&self.root).ok()).collect();
        if written.is_absolute() && candidates.is_empty() {
            candidates.extend(written.ancestors().filter_map(|folder| written.strip_prefix(folder).ok()));
            // The longest end of the path is the likeliest.
            candidates.reverse();
        }
        let exists = |path: &&str| self.is_unknown || self.changed.contains(*path) || self.root.join(path).is_file();
        candidates
            .into_iter()
            .filter(|path| path.is_relative())
            .filter_map(Path::to_str)
            .find(exists)
            .map(str::to_owned)
    }
}

/// Resolves each `..` by the path alone, since the file may not be on disk.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}
