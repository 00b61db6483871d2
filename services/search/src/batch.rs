//! Several queries in one call. Their hits are scored here, so that only the few best travel with their vectors.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};
use precedent_history::{SimilarityScale, TopicEmbedding};

use crate::error::Error;
use crate::index::Index;
use crate::point::{Point, Query, TermVector};

/// The number of a batch's queries that the index works on at once.
const CONCURRENT_QUERIES: usize = 4;

pub(crate) struct Batch {
    /// The only repositories whose points may be found.
    pub(crate) repos: Vec<String>,
    /// The topics of each query.
    pub(crate) queries: Vec<Vec<TopicEmbedding>>,
    /// The most candidates that each of a query's three searches puts forward.
    pub(crate) limit: usize,
    /// The most candidates that a query keeps.
    pub(crate) keep: usize,
    pub(crate) scale: SimilarityScale,
    pub(crate) min_text_similarity: f64,
}

/// A candidate, with the two things that rank it.
struct ScoredPoint {
    says_the_same: bool,
    similarity: f32,
    point: Point,
}

impl Batch {
    /// Returns the best points of each query in turn, without those that an earlier query has found.
    pub(crate) async fn run(&self, index: &dyn Index, collection: &str) -> Result<Vec<Point>, Error> {
        let searches: Vec<_> = self.queries.iter().map(|topics| self.best_points(index, collection, topics)).collect();
        let mut points = stream::iter(searches).buffered(CONCURRENT_QUERIES).try_concat().await?;
        let mut seen = HashSet::new();
        points.retain(|point| seen.insert(point.id()));
        Ok(points)
    }

    async fn best_points(
        &self,
        index: &dyn Index,
        collection: &str,
        topics: &[TopicEmbedding],
    ) -> Result<Vec<Point>, Error> {
        let query = Query {
            repos: self.repos.clone(),
            words: topics.iter().map(|topic| topic.words.clone()).collect(),
            code: topics.iter().map(|topic| topic.code.clone()).collect(),
            terms: TermVector::new(topics.iter().flat_map(|topic| topic.terms.hashes()).copied().collect()),
            limit: self.limit,
        };
        let candidates = index.query(collection.to_owned(), query).await?;
        let mut scored: Vec<_> = candidates.into_iter().map(|point| self.score(topics, point)).collect();
        // Copies of one comment tie, and the same ones must win each time.
        scored.sort_by(|left, right| {
            let by_words = right.says_the_same.cmp(&left.says_the_same);
            let by_name =
                || (&left.point.repo, &left.point.thread_id).cmp(&(&right.point.repo, &right.point.thread_id));
            by_words.then(right.similarity.total_cmp(&left.similarity)).then_with(by_name)
        });
        Ok(scored.into_iter().take(self.keep).map(|scored| scored.point).collect())
    }

    fn score(&self, topics: &[TopicEmbedding], point: Point) -> ScoredPoint {
        let terms = point.terms.indices.iter().copied().collect();
        let past = TopicEmbedding { words: point.words.clone(), code: point.code.clone(), terms };
        ScoredPoint {
            says_the_same: self.scale.says_the_same(topics, &past, self.min_text_similarity),
            similarity: self.scale.max_similarity(topics, &past),
            point,
        }
    }
}
