//! What each method recalls for each query, and which of that is a hit. Every earlier thread is scored.

use precedent_history::{Scale, Signature, Topic, cosine};

use super::{Embeddings, Repo, Split};

/// A past comment makes a query's point if their proses have this cosine.
const HIT_COSINE: f32 = 0.6;
/// How many of the best threads are looked at.
pub(super) const CUTOFFS: [usize; 4] = [1, 3, 5, 10];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// The first recall.
    ChangedLines,
    /// The second, without a finding's words.
    LineKnown,
    /// One dense vector for the whole hunk.
    Baseline,
}

pub(super) struct Query {
    pub(super) split: Split,
    /// Whether any earlier thread is a hit.
    pub(super) is_possible: bool,
    /// By method: the score of each of the best threads, and whether it is a hit.
    rankings: [Vec<(f32, bool)>; 3],
}

impl Method {
    pub(super) const ALL: [Self; 3] = [Self::ChangedLines, Self::LineKnown, Self::Baseline];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::ChangedLines => "changed_lines",
            Self::LineKnown => "line_known",
            Self::Baseline => "baseline",
        }
    }
}

impl Query {
    pub(super) fn top(&self, method: Method, cutoff: usize) -> impl Iterator<Item = (f32, bool)> {
        self.rankings[method as usize].iter().copied().take(cutoff)
    }

    pub(super) fn is_hit(&self, method: Method, cutoff: usize) -> bool {
        self.top(method, cutoff).any(|(_, is_hit)| is_hit)
    }
}

impl Repo {
    /// `ruler` has the vectors that decide hits.
    pub(super) fn rank(&self, vectors: &Embeddings, ruler: &Embeddings) -> Vec<Query> {
        let scale = Scale::new(&Scale::PROBES.map(|probe| vectors[probe].clone()));
        let sign = |topic: &Topic| Signature::of(topic, |text| vectors[text].clone());
        let threads: Vec<_> =
            self.threads.iter().map(|it| (it, sign(&it.topic), &vectors[&it.hunk()], ruler.get(&it.prose))).collect();
        let queries = threads.iter().filter(|(it, ..)| it.is_query).map(|(query, own, own_hunk, own_prose)| {
            let lines: Vec<_> = query.changed_lines().iter().map(sign).collect();
            let known = Signature { words: own.code.clone(), ..own.clone() };
            let (mut rankings, mut is_possible) = (<[Vec<_>; 3]>::default(), false);
            for (_, past, hunk, prose) in threads.iter().filter(|(it, ..)| it.precedes(query)) {
                let is_hit = own_prose.zip(*prose).is_some_and(|(a, b)| cosine(a, b) >= HIT_COSINE);
                let scores = [scale.best(&lines, past), scale.similarity(&known, past), cosine(own_hunk, hunk)];
                rankings.iter_mut().zip(scores).for_each(|(ranking, score)| ranking.push((score, is_hit)));
                is_possible |= is_hit;
            }
            let rankings = rankings.map(|mut ranking| {
                ranking.sort_by(|a, b| b.0.total_cmp(&a.0));
                ranking[..ranking.len().min(CUTOFFS[3])].to_vec()
            });
            Query { split: query.split, is_possible, rankings }
        });
        queries.collect()
    }
}
