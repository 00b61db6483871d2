//! The files that came with a request, for a review that has no repository.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use precedent_analysis::SourceFile;
use precedent_domain::Revision;
use precedent_git::{Error, LineCommit, TextFilter};

use crate::files::{Files, MAX_FILE_BYTES, Node, Paths, name_below};

/// The changed files, as far as their text at the head is known.
pub struct KnownFiles(pub Arc<[SourceFile]>);

#[async_trait]
impl Files for KnownFiles {
    async fn node(&self, revision: Revision, path: &str) -> Result<Node, Error> {
        let files = &self.0;
        if let Some(file) = files.iter().find(|file| file.path == path) {
            let text = file.text.as_ref().filter(|text| revision == Revision::Head && text.len() <= MAX_FILE_BYTES);
            return Ok(text.map_or(Node::Unreadable("known only by its diff"), |text| Node::File(text.clone().into())));
        }
        let names: BTreeSet<_> = files.iter().filter_map(|file| name_below(path, &file.path)).collect();
        Ok(if names.is_empty() { Node::Missing } else { Node::Folder(names.into_iter().map(str::to_owned).collect()) })
    }

    fn paths(&self, _: Revision, _: Option<TextFilter<'_>>) -> Result<Paths<'_>, Error> {
        Ok(stream::iter(self.0.iter()).map(|file| Ok(file.path.clone())).boxed())
    }

    async fn line_history(
        &self,
        _: Revision,
        _: &str,
        _: RangeInclusive<u32>,
        _: usize,
    ) -> Result<(Vec<LineCommit>, Option<&'static str>), Error> {
        Ok((Vec::new(), Some("No commits are known.")))
    }
}
