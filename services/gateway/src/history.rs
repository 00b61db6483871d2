//! One repository's past reviews: putting them into the index, and recalling them for a review.

use std::collections::HashSet;

use precedent_forge::{Repo, ReviewComment};
use precedent_proto::v1::{ImportHistoryResponse, IndexEntry, ReindexHistoryResponse, Scope, Vector};
use precedent_review::{Excerpt, Finding, Precedent, Stage};
use precedent_text::abbreviate;

use crate::Gateway;
use crate::deadline::{Fault, FaultKind};
use crate::peers::Calls;
use crate::store::{self, Saved};

/// The most past comments that a model is shown for one hunk.
const MAX_RECALLED: u32 = 3;
/// The most of a past comment that a result quotes.
const MAX_COMMENT_CHARS: usize = 1000;
/// No embedding model reads further than this.
const MAX_SUBJECT_CHARS: usize = 4000;
/// Threads that are embedded and indexed together: about a second's work on a CPU, which is all that a deadline can cost.
const BATCH: usize = 32;
/// Threads that are checked against the index in one call.
const PAGE: usize = 512;

pub(crate) struct History<'a> {
    gateway: &'a Gateway,
    repo: &'a Repo,
    calls: &'a Calls<'a>,
}

impl<'a> History<'a> {
    pub(crate) fn new(gateway: &'a Gateway, repo: &'a Repo, calls: &'a Calls<'a>) -> Self {
        Self { gateway, repo, calls }
    }

    /// A repository without threads costs a review no embedding model.
    pub(crate) async fn if_any(self) -> Result<Option<Self>, Fault> {
        let first = self.stored(self.gateway.store.threads(self.repo, "", 1)).await?;
        Ok((!first.is_empty()).then_some(self))
    }

    /// The past comments whose code is most like the excerpt's.
    pub(crate) async fn recall(&self, excerpt: &Excerpt) -> Result<Vec<Precedent>, Fault> {
        let (model, mut vectors) = self.calls.embed(vec![excerpt.subject()]).await?;
        let hits = self.calls.query(self.scope(&model), vectors.remove(0), MAX_RECALLED).await?;
        if hits.is_empty() {
            let advice =
                format!("the history is not indexed for {model}; run `precedent history reindex --repo {}`", self.repo);
            return Err(Fault::new(Stage::Search, FaultKind::Other, advice));
        }
        let mut precedents = Vec::new();
        for hit in hits.iter().filter(|hit| f64::from(hit.similarity) >= self.gateway.settings.history.recall_floor.0) {
            let thread = self.stored(self.gateway.store.comment(self.repo, &hit.thread_id)).await?;
            precedents.extend(thread.map(|ReviewComment { url, path, body, .. }| Precedent {
                url,
                path,
                comment: abbreviate(&body, MAX_COMMENT_CHARS),
                similarity: hit.similarity.into(),
            }));
        }
        Ok(precedents)
    }

    /// Gives each finding those of the recalled comments that make its point. Similar code alone is no evidence.
    pub(crate) async fn cite(&self, findings: &mut [Finding], recalled: &[Precedent]) -> Result<(), Fault> {
        if findings.is_empty() || recalled.is_empty() {
            return Ok(());
        }
        let texts = recalled.iter().map(|it| it.comment.clone()).chain(findings.iter().map(|it| it.message.clone()));
        let (_, vectors) = self.calls.embed(texts.collect()).await?;
        let (comments, messages) = vectors.split_at(recalled.len());
        for (finding, message) in findings.iter_mut().zip(messages) {
            let scored = recalled
                .iter()
                .zip(comments)
                .map(|(it, comment)| Precedent { similarity: cosine(message, comment), ..it.clone() });
            finding.precedents =
                scored.filter(|it| it.similarity >= self.gateway.settings.history.support_floor.0).collect();
            finding.precedents.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
        }
        Ok(())
    }

    /// Stores first, so that a failure to index loses nothing.
    pub(crate) async fn import(&self, comments: &[ReviewComment]) -> Result<ImportHistoryResponse, Fault> {
        let saved = self.stored(self.gateway.store.save_comments(self.repo, comments)).await?;
        let count = |kind| saved.iter().filter(|&&saved| saved == kind).count() as u32;
        let changed = comments.iter().zip(&saved).filter(|(_, saved)| **saved != Saved::Unchanged);
        let indexed = self.index(comments, &changed.map(|(comment, _)| comment.id.as_str()).collect()).await.map_err(
            |mut fault| {
                fault.problem.message.insert_str(0, "the last comments were stored but not indexed: ");
                fault
            },
        )?;
        let (added, updated, unchanged) = (count(Saved::Added), count(Saved::Updated), count(Saved::Unchanged));
        Ok(ImportHistoryResponse { repo: self.repo.to_string(), added, updated, unchanged, indexed })
    }

    /// A run that is cut short keeps its work, and the next goes on from there.
    pub(crate) async fn reindex(&self) -> Result<ReindexHistoryResponse, Fault> {
        let mut response = ReindexHistoryResponse { repo: self.repo.to_string(), ..Default::default() };
        let mut after = String::new();
        loop {
            let page = self.stored(self.gateway.store.threads(self.repo, &after, PAGE)).await?;
            let Some(last) = page.last() else { return Ok(response) };
            after.clone_from(&last.id);
            response.threads += page.len() as u32;
            response.indexed += self.index(&page, &HashSet::new()).await?;
        }
    }

    /// Indexes the threads among `comments` that have `changed` or that the index lacks, and counts them.
    async fn index(&self, comments: &[ReviewComment], changed: &HashSet<&str>) -> Result<u32, Fault> {
        // Of a comment that comes twice, the later copy is the stored one.
        let mut seen = HashSet::new();
        let latest = comments.iter().rev().filter(|comment| seen.insert(&comment.id));
        let mut threads: Vec<_> = latest.filter_map(|comment| Some((comment.id.clone(), comment.subject()?))).collect();
        if threads.is_empty() {
            return Ok(0);
        }
        let (model, _) = self.calls.embed(Vec::new()).await?;
        let missing =
            self.calls.find_missing(self.scope(&model), threads.iter().map(|(id, _)| id.clone()).collect()).await?;
        let missing: HashSet<_> = missing.into_iter().collect();
        threads.retain(|(id, _)| missing.contains(id) || changed.contains(id.as_str()));
        for batch in threads.chunks(BATCH) {
            let (model, vectors) =
                self.calls.embed(batch.iter().map(|(_, it)| abbreviate(it, MAX_SUBJECT_CHARS)).collect()).await?;
            let entries =
                batch.iter().zip(vectors).map(|((id, _), code)| IndexEntry { thread_id: id.clone(), code: Some(code) });
            self.calls.upsert(self.scope(&model), entries.collect()).await?;
        }
        Ok(threads.len() as u32)
    }

    fn scope(&self, model: &str) -> Scope {
        Scope { model: model.to_owned(), repo: self.repo.to_string() }
    }

    async fn stored<T>(&self, query: impl Future<Output = Result<T, store::Error>>) -> Result<T, Fault> {
        let answer = self.calls.step(Stage::Store, query).await?;
        answer.map_err(|error| Fault::new(Stage::Store, FaultKind::Other, error))
    }
}

/// To three places. The vectors are of unit length.
fn cosine(a: &Vector, b: &Vector) -> f64 {
    (a.values.iter().zip(&b.values).map(|(a, b)| f64::from(a * b)).sum::<f64>() * 1000.0).round() / 1000.0
}
