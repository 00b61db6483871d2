//! A repository's text files in memory, and those of them that go to the gateway.

use std::collections::HashMap;

use precedent_proto::v1::{LineRange, SourceFile};
use precedent_repair::{MAX_FILES, MAX_TOTAL_BYTES, SHORTLIST, Source, check_path, locate, neighbours};

use crate::exit::Failure;

const MAX_BYTES: usize = 512 << 20;
/// Without a known place, the gateway may settle on any of the best few.
const SUSPECTS: usize = 3;

#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) sources: Vec<Source>,
    /// Each file's index and, where they are not its text, its bytes.
    by_path: HashMap<String, (usize, Option<Vec<u8>>)>,
    size: usize,
}

impl Tree {
    /// Leaves out what is not text, and what a patch could not name.
    pub(crate) fn add(&mut self, path: &str, bytes: Vec<u8>) -> Result<(), Failure> {
        let Some(source) = check_path(path).ok().and_then(|()| Source::new(path.to_owned(), &bytes)) else {
            return Ok(());
        };
        self.size += bytes.len();
        if self.size > MAX_BYTES {
            return Err(Failure::usage("the repository has over 512 MiB of text; use a sparse checkout"));
        }
        self.by_path
            .insert(path.to_owned(), (self.sources.len(), Some(bytes).filter(|it| it != source.text.as_bytes())));
        self.sources.push(source);
        Ok(())
    }

    pub(crate) fn source(&self, path: &str) -> Option<&Source> {
        Some(&self.sources[self.by_path.get(path)?.0])
    }

    pub(crate) fn bytes(&self, path: &str) -> Option<&[u8]> {
        let (index, bytes) = self.by_path.get(path)?;
        Some(bytes.as_deref().unwrap_or(self.sources[*index].text.as_bytes()))
    }

    /// Every file's index: those of the known places, and then the likeliest first.
    pub(crate) fn rank(&self, problem: &str, places: &[LineRange]) -> Vec<usize> {
        let mut ranking = Vec::from_iter(locate(problem, &self.sources).into_iter().map(|it| it.file));
        ranking
            .sort_by_key(|&file| places.iter().position(|it| it.path == self.sources[file].path).unwrap_or(usize::MAX));
        ranking
    }

    pub(super) fn shortlist(&self, ranking: &[usize], places: &[LineRange], has_neighbours: bool) -> Vec<SourceFile> {
        let given =
            ranking.iter().take_while(|&&file| places.iter().any(|it| it.path == self.sources[file].path)).count();
        let (best, others) = ranking.split_at(ranking.len().min(SHORTLIST.max(given)));
        let mut files = best.to_vec();
        if has_neighbours {
            let near = neighbours(&self.sources, &best[..if given > 0 { given } else { SUSPECTS.min(best.len()) }]);
            // Imports are resolved by these.
            let is_root = |file: usize| {
                let (folder, name) = self.sources[file].path.rsplit_once('/').unwrap_or(("", &self.sources[file].path));
                ["go.mod", "__init__.py"].contains(&name)
                    && best.iter().chain(&near).any(|&it| self.sources[it].path.starts_with(folder))
            };
            files.extend(others.iter().filter(|&&file| is_root(file)).take(SHORTLIST));
            files.extend(Vec::from_iter(others.iter().filter(|file| near.contains(file) && !files.contains(file))));
        }
        let mut size = 0;
        let sent = files.into_iter().take(MAX_FILES).filter_map(|file| {
            let (path, content) = (self.sources[file].path.clone(), self.bytes(&self.sources[file].path)?.to_vec());
            size += content.len();
            (size <= MAX_TOTAL_BYTES).then_some(SourceFile { path, content })
        });
        sent.collect()
    }
}
