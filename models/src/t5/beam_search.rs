//! Beam search, as `transformers` does it with `early_stopping` and a length penalty of one. One beam is greedy.
//!
//! A search ends when as many outputs have finished as it has beams, or as soon as no beam can beat the best of them.

use crate::error::Error;

/// The distance below the best logit at which a token adds nothing to a 32-bit sum of probabilities.
const NEGLIGIBLE_LOGIT: f32 = -24.0;

/// The state of one search. Each beam carries a `T`, such as its pages, which its continuations inherit.
pub(super) struct BeamSearch<T> {
    /// The unfinished beams, with the likeliest first. All have the same length.
    pub(super) beams: Vec<Beam<T>>,
    num_beams: usize,
    eos_token: u32,
    max_tokens: usize,
    finished_count: usize,
    best_finished: Option<FinishedOutput>,
}

#[derive(Clone)]
pub(super) struct Beam<T> {
    pub(super) tokens: Vec<u32>,
    pub(super) state: T,
    /// The sum of the log-probabilities of the beam's tokens.
    logprob: f32,
}

struct FinishedOutput {
    tokens: Vec<u32>,
    mean_logprob: f32,
}

/// A possible next token of a beam.
pub(super) struct TokenLogprob {
    token: u32,
    logprob: f32,
}

/// A beam with one more token.
struct Continuation<'a, T> {
    beam: &'a Beam<T>,
    token: u32,
    /// The sum of the log-probabilities of the beam's tokens and of the new one.
    logprob: f32,
}

/// Returns the `count` likeliest tokens, with the best first. `count` must not be zero.
pub(super) fn top_logprobs(logits: &[f32], count: usize) -> Result<Vec<TokenLogprob>, Error> {
    let mut best: Vec<(u32, f32)> = Vec::with_capacity(count + 1);
    let mut threshold = f32::NEG_INFINITY;
    for (token, &logit) in (0..).zip(logits) {
        if logit > threshold {
            let rank = best.partition_point(|(_, other)| *other >= logit);
            best.insert(rank, (token, logit));
            best.truncate(count);
            threshold = best.get(count - 1).map_or(threshold, |(_, last)| *last);
        }
    }
    let max_logit = best.first().map(|(_, logit)| *logit).filter(|logit| logit.is_finite());
    let max_logit = max_logit.ok_or_else(Error::non_finite_output)?;
    let shifted = logits.iter().map(|logit| logit - max_logit).filter(|logit| *logit > NEGLIGIBLE_LOGIT);
    let log_sum = shifted.map(|logit| f64::from(logit.exp())).sum::<f64>().ln() as f32;
    Ok(best.into_iter().map(|(token, logit)| TokenLogprob { token, logprob: logit - max_logit - log_sum }).collect())
}

impl<T: Clone + Default> BeamSearch<T> {
    pub(super) fn new(num_beams: usize, eos_token: u32, max_tokens: usize) -> Self {
        let beams = vec![Beam { tokens: Vec::new(), state: T::default(), logprob: 0.0 }];
        Self { beams, num_beams, eos_token, max_tokens, finished_count: 0, best_finished: None }
    }

    /// Returns the number of next tokens that each beam must offer, so that enough beams are left when some end.
    pub(super) fn candidates_per_beam(&self) -> usize {
        self.num_beams + 1
    }

    /// Returns the length that each beam has after the next step.
    pub(super) fn next_len(&self) -> usize {
        self.beams[0].tokens.len() + 1
    }

    /// Makes one step, given each beam's likeliest next tokens.
    ///
    /// Once the search is over, this returns its output, which ends with the EOS token unless it was cut off.
    pub(super) fn advance(&mut self, candidates: &[Vec<TokenLogprob>]) -> Option<Vec<u32>> {
        let length = self.next_len();
        let mut continuations = Vec::new();
        for (beam, candidates) in self.beams.iter().zip(candidates) {
            for &TokenLogprob { token, logprob } in candidates {
                continuations.push(Continuation { beam, token, logprob: beam.logprob + logprob });
            }
        }
        continuations.sort_by(|left, right| right.logprob.total_cmp(&left.logprob));

        let mut next_beams = Vec::new();
        for (rank, Continuation { beam, token, logprob }) in continuations.into_iter().enumerate() {
            let tokens = || [&beam.tokens[..], &[token]].concat();
            let is_finished = token == self.eos_token || length >= self.max_tokens;
            if !is_finished && next_beams.len() < self.num_beams {
                next_beams.push(Beam { tokens: tokens(), state: beam.state.clone(), logprob });
            } else if is_finished && rank < self.num_beams {
                self.finished_count += 1;
                let mean_logprob = logprob / length as f32;
                if self.best_finished.as_ref().is_none_or(|best| mean_logprob > best.mean_logprob) {
                    self.best_finished = Some(FinishedOutput { tokens: tokens(), mean_logprob });
                }
            }
        }
        self.beams = next_beams;

        let best = self.best_finished.as_ref()?;
        if self.finished_count < self.num_beams && self.could_beat(best) {
            return None;
        }
        self.best_finished.take().map(|best| best.tokens)
    }

    /// Returns whether a beam might still end with a better mean than `output`. A beam's log-probability only falls,
    /// so its mean is at best what it has now, spread over the longest output.
    fn could_beat(&self, output: &FinishedOutput) -> bool {
        self.beams.first().is_some_and(|beam| beam.logprob / self.max_tokens as f32 > output.mean_logprob)
    }
}
