//! A request for a repair that has been checked and redacted.

use std::collections::HashSet;

use precedent_analysis::{Policy, redact_files};
use precedent_proto::{check_range, v1};
use precedent_repair::{Failure, MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_BYTES, Place, Recipe, Source, check_path};
use tonic::Status;

use crate::request::refusal;
use crate::wire;

const MAX_PROBLEM_BYTES: usize = 256 << 10;
const MAX_FAILURES: usize = 10;
const MAX_FAILURE_BYTES: usize = 64 << 10;
const MAX_PLACES: usize = 1000;

pub(super) struct Material {
    pub(super) problem: String,
    pub(super) failures: Vec<Failure>,
    pub(super) recipe: Recipe,
    pub(super) sources: Vec<Source>,
    /// Of the same files. They are not redacted, and no model sees them.
    pub(super) originals: Vec<Vec<u8>>,
    pub(super) places: Vec<Place>,
}

impl Material {
    pub(super) fn new(request: v1::FixRequest) -> Result<Self, Status> {
        let v1::FixRequest { mut problem, files, places, recipe, failures, base_files, .. } = request;
        check_range("the size of the problem", problem.trim().len(), 1..=MAX_PROBLEM_BYTES)?;
        check_range("the number of files", files.len(), 0..=MAX_FILES)?;
        check_range("the size of the files", files.iter().map(|it| it.content.len()).sum(), 0..=MAX_TOTAL_BYTES)?;
        check_range("the number of places", places.len(), 0..=MAX_PLACES)?;
        check_range("the number of failures", failures.len(), 0..=MAX_FAILURES)?;
        let longest = failures.iter().map(|it| it.patch.len().max(it.cause.len())).max();
        check_range("the size of a failure's patch or cause", longest.unwrap_or(0), 0..=MAX_FAILURE_BYTES)?;
        let recipe =
            if recipe.is_empty() { Recipe::default() } else { recipe.parse().map_err(Status::invalid_argument)? };
        let policy = Policy::read(&wire::base_files(base_files)?).map_err(|error| refusal(&error))?;

        let (mut sources, mut originals, mut paths) = (Vec::new(), Vec::new(), HashSet::new());
        for v1::SourceFile { path, content } in files {
            check_path(&path).map_err(|error| refusal(&error))?;
            check_range("the size of each file", content.len(), 0..=MAX_FILE_BYTES)?;
            if !policy.ignores(&path)
                && paths.insert(path.clone())
                && let Some(source) = Source::new(path, &content)
            {
                sources.push(source);
                originals.push(content);
            }
        }
        let place = |range: v1::LineRange| {
            let unknown = || refusal(&format!("{:?} is not among the files, is not text, or is ignored", range.path));
            let file = sources.iter().position(|it| it.path == range.path).ok_or_else(unknown)?;
            check_range("a place's line", range.line as usize, 0..=sources[file].text.lines().count().max(1))?;
            Ok(Place { file, lines: (range.line > 0).then(|| range.line..=range.end_line.max(range.line)) })
        };
        let places = places.into_iter().map(place).collect::<Result<_, Status>>()?;

        let mut failures =
            Vec::from_iter(failures.into_iter().map(|v1::FailedAttempt { patch, cause }| Failure { patch, cause }));
        problem = problem.replace("\r\n", "\n");
        let prose = failures.iter_mut().flat_map(|it| [&mut it.patch, &mut it.cause]).chain([&mut problem]).collect();
        redact_files(sources.iter_mut().map(|it| (it.path.as_str(), &mut it.text)).collect(), prose, &policy);
        Ok(Self { problem, failures, recipe, sources, originals, places })
    }

    /// Puts the first files in this order. There must be no places.
    pub(super) fn reorder(&mut self, order: &[usize]) {
        let moved: (Vec<_>, Vec<_>) =
            order.iter().map(|&it| (self.sources[it].clone(), self.originals[it].clone())).unzip();
        self.sources.splice(..order.len(), moved.0);
        self.originals.splice(..order.len(), moved.1);
    }
}
