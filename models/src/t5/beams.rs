//! Beam search, as `transformers` does it with `early_stopping` and a length penalty of one. One beam is greedy.

use crate::Error;

/// Tokens that are this much less likely than the best add nothing to a 32-bit sum.
const NEGLIGIBLE: f32 = -24.0;

/// Each beam carries a `T`, which its children inherit.
pub(super) struct Search<T> {
    pub(super) beams: Vec<Beam<T>>,
    width: usize,
    end: u32,
    max_tokens: usize,
    finished: usize,
    /// The best finished output, and its mean log-probability.
    best: Option<(Vec<u32>, f32)>,
}

#[derive(Clone)]
pub(super) struct Beam<T> {
    pub(super) tokens: Vec<u32>,
    pub(super) state: T,
    /// The log-probability of its tokens.
    score: f32,
}

/// A beam's likeliest next tokens, best first, with their log-probabilities.
pub(super) type Choices = Vec<(u32, f32)>;

/// `count` must not be zero.
pub(super) fn choices(scores: &[f32], count: usize) -> Result<Choices, Error> {
    let (mut best, mut floor) = (Choices::with_capacity(count + 1), f32::NEG_INFINITY);
    for (token, &score) in (0..).zip(scores) {
        if score > floor {
            best.insert(best.partition_point(|(_, other)| *other >= score), (token, score));
            best.truncate(count);
            floor = best.get(count - 1).map_or(floor, |(_, last)| *last);
        }
    }
    let top = best.first().map(|(_, score)| *score).filter(|score| score.is_finite()).ok_or_else(Error::not_numbers)?;
    let terms = scores.iter().map(|score| score - top).filter(|score| *score > NEGLIGIBLE);
    let total = terms.map(|score| f64::from(score.exp())).sum::<f64>().ln() as f32;
    Ok(best.into_iter().map(|(token, score)| (token, score - top - total)).collect())
}

impl<T: Clone + Default> Search<T> {
    pub(super) fn new(width: usize, end: u32, max_tokens: usize) -> Self {
        let beams = vec![Beam { tokens: Vec::new(), state: T::default(), score: 0.0 }];
        Self { beams, width, end, max_tokens, finished: 0, best: None }
    }

    /// How many choices each beam must offer, so that enough are left when some end.
    pub(super) fn breadth(&self) -> usize {
        self.width + 1
    }

    /// Takes each beam's choices. Once the search is over, gives its output, which ends with `end` unless it was cut off.
    pub(super) fn advance(&mut self, choices: &[Choices]) -> Option<Vec<u32>> {
        let options =
            self.beams.iter().zip(choices).flat_map(|(beam, choices)| {
                choices.iter().map(move |(token, score)| (beam, *token, beam.score + score))
            });
        let mut options: Vec<_> = options.collect();
        options.sort_by(|a, b| b.2.total_cmp(&a.2));
        let (length, mut next) = (self.beams[0].tokens.len() + 1, Vec::new());
        for (rank, (beam, token, score)) in options.into_iter().enumerate() {
            let tokens = || [&beam.tokens[..], &[token]].concat();
            if token != self.end && length < self.max_tokens {
                next.extend((next.len() < self.width).then(|| Beam {
                    tokens: tokens(),
                    state: beam.state.clone(),
                    score,
                }));
            } else if rank < self.width {
                self.finished += 1;
                if self.best.as_ref().is_none_or(|(_, best)| score / length as f32 > *best) {
                    self.best = Some((tokens(), score / length as f32));
                }
            }
        }
        self.beams = next;
        // A score only falls, so the search can stop when even the longest output could not win.
        let can_win =
            |(_, best): &(_, f32)| self.beams.first().is_some_and(|it| it.score / self.max_tokens as f32 > *best);
        let is_over = self.finished >= self.width || self.best.as_ref().is_some_and(|best| !can_win(best));
        self.best.take_if(|_| is_over).map(|(tokens, _)| tokens)
    }
}
