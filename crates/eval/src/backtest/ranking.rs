//! Finding what each method recalls for each query, and which of that is a hit.
//!
//! Every earlier thread is scored, so the time grows with the product of queries and threads.

use std::collections::HashMap;

use precedent_domain::Topic;
use precedent_history::{SimilarityScale, TopicEmbedding, cosine};

use super::history::{RepoHistory, Split, Thread};

/// The model whose cosines decide what is a hit. It is fixed, so that embedding models can be compared.
pub const HIT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// The cosine between two comments' prose from which they are taken to make the same point.
const HIT_COSINE: f32 = 0.6;
/// The numbers of best threads among which hits are counted.
pub(super) const CUTOFFS: [usize; 4] = [1, 3, 5, 10];
const MAX_CUTOFF: usize = CUTOFFS[CUTOFFS.len() - 1];

/// The embedding of each text, as a vector of unit length.
pub type Embeddings = HashMap<String, Vec<f32>>;

/// A way to search the history.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Method {
    /// Searches with the changed lines, in no order. This is a review's first recall.
    ChangedLines,
    /// Searches with the line that was commented on. This is a review's second recall, without a finding's words.
    LineKnown,
    /// Matches one dense vector of the whole hunk with those of past hunks.
    Baseline,
}

impl Method {
    /// The methods, in the order of the arrays that hold something for each.
    pub(super) const ALL: [Self; 3] = [Self::ChangedLines, Self::LineKnown, Self::Baseline];

    pub(super) fn name(self) -> &'static str {
        self.into()
    }
}

/// A thread that a method recalled.
#[derive(Clone, Copy)]
pub(super) struct Recalled {
    /// The thread's index in its repository.
    pub(super) thread: usize,
    pub(super) score: f32,
    pub(super) is_hit: bool,
}

/// A query with the best threads of each method.
pub(super) struct RankedQuery {
    /// The index of the query's own thread in its repository.
    pub(super) thread: usize,
    pub(super) split: Split,
    /// Whether any earlier thread is a hit, however it ranks.
    pub(super) has_possible_hit: bool,
    rankings: [Vec<Recalled>; 3],
}

impl RankedQuery {
    pub(super) fn top(&self, method: Method, cutoff: usize) -> impl Iterator<Item = Recalled> {
        self.rankings[method as usize].iter().copied().take(cutoff)
    }

    pub(super) fn has_hit(&self, method: Method, cutoff: usize) -> bool {
        self.top(method, cutoff).any(|recalled| recalled.is_hit)
    }
}

struct EmbeddedThread<'a> {
    index: usize,
    thread: &'a Thread,
    topic: TopicEmbedding,
    hunk: &'a [f32],
    /// The embedding of the thread's prose by [`HIT_MODEL`], if it has any prose.
    prose: Option<&'a Vec<f32>>,
}

/// Ranks the earlier threads for each query of `repo`. `hit_embeddings` are those of [`HIT_MODEL`].
pub(super) fn rank_queries(
    repo: &RepoHistory,
    embeddings: &Embeddings,
    hit_embeddings: &Embeddings,
) -> Vec<RankedQuery> {
    let scale = SimilarityScale::new(&SimilarityScale::PROBES.map(|probe| embeddings[probe].clone()));
    let threads = repo.threads.iter().enumerate().map(|(index, thread)| EmbeddedThread {
        index,
        thread,
        topic: embed_topic(&thread.topic, embeddings),
        hunk: &embeddings[&thread.hunk()],
        prose: hit_embeddings.get(&thread.prose),
    });
    let threads: Vec<_> = threads.collect();
    let queries = threads.iter().filter(|embedded| embedded.thread.is_query);
    queries.map(|query| rank_query(query, &threads, &scale, embeddings)).collect()
}

fn rank_query(
    query: &EmbeddedThread<'_>,
    threads: &[EmbeddedThread<'_>],
    scale: &SimilarityScale,
    embeddings: &Embeddings,
) -> RankedQuery {
    let changed_lines: Vec<_> = query.thread.changed_lines().iter().map(|line| embed_topic(line, embeddings)).collect();
    // The query's own words would give the answer away, so its line of code stands in for them.
    let commented_line = TopicEmbedding { words: query.topic.code.clone(), ..query.topic.clone() };

    let mut rankings = <[Vec<Recalled>; 3]>::default();
    let mut has_possible_hit = false;
    for past in threads.iter().filter(|past| past.thread.is_recallable_for(query.thread)) {
        let is_hit = query.prose.zip(past.prose).is_some_and(|(a, b)| cosine(a, b) >= HIT_COSINE);
        has_possible_hit |= is_hit;
        for (method, ranking) in Method::ALL.into_iter().zip(&mut rankings) {
            let score = match method {
                Method::ChangedLines => scale.max_similarity(&changed_lines, &past.topic),
                Method::LineKnown => scale.similarity(&commented_line, &past.topic),
                Method::Baseline => cosine(query.hunk, past.hunk),
            };
            ranking.push(Recalled { thread: past.index, score, is_hit });
        }
    }
    for ranking in &mut rankings {
        ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
        ranking.truncate(MAX_CUTOFF);
        // Every query is kept until the end, so it must not hold room for every thread.
        ranking.shrink_to_fit();
    }
    RankedQuery { thread: query.index, split: query.thread.split, has_possible_hit, rankings }
}

fn embed_topic(topic: &Topic, embeddings: &Embeddings) -> TopicEmbedding {
    TopicEmbedding::new(topic, |text| embeddings[text].clone())
}
