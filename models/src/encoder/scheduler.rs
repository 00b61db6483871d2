//! Fills each pass with texts up to a budget of tokens. Calls take turns, so a review never waits for a whole import.

use std::collections::VecDeque;
use std::time::Instant;

use candle_core::{Device, Tensor};

use super::network::{Network, of_unit_length};
use crate::Error;
use crate::meter::Meter;
use crate::worker::{Call, Scheduler, together_or_apart};

pub(super) struct Batcher {
    pub(super) network: Network,
    /// The most in one pass, unless one text has more.
    pub(super) tokens: usize,
    pub(super) meter: Meter,
    pub(super) calls: VecDeque<Open>,
}

/// At least one text, and none that is empty.
pub(super) struct Job {
    pub(super) texts: Vec<Vec<u32>>,
    /// Whether a text gets a vector for each token, one after another.
    pub(super) by_token: bool,
}

pub(super) struct Open {
    job: Job,
    call: Call<Vec<Vec<f32>>>,
    vectors: Vec<Vec<f32>>,
}

impl Scheduler for Batcher {
    type Job = Job;
    type Output = Vec<Vec<f32>>;

    fn add(&mut self, job: Job, call: Call<Self::Output>) {
        self.calls.push_back(Open { job, call, vectors: Vec::new() });
    }

    fn step(&mut self) -> bool {
        self.calls.retain(|open| open.call.is_wanted());
        let batch = self.plan();
        for (&(call, _), error) in together_or_apart(&batch, |batch| self.pass(batch)) {
            self.calls[call].call.finish(Err(error));
        }
        self.calls.rotate_left(batch.iter().map(|(call, _)| call + 1).max().unwrap_or(0));
        self.calls.retain(|open| open.call.is_wanted());
        !self.calls.is_empty()
    }

    fn clear(&mut self) {
        self.calls.clear();
    }
}

impl Batcher {
    /// Each text's call, and its place there.
    fn plan(&self) -> Vec<(usize, usize)> {
        let (mut batch, mut tokens) = (Vec::new(), 0);
        for round in 0.. {
            let before = batch.len();
            for (call, open) in self.calls.iter().enumerate() {
                let Some(text) = open.job.texts.get(open.vectors.len() + round) else { continue };
                tokens += text.len();
                if tokens > self.tokens && !batch.is_empty() {
                    return batch;
                }
                batch.push((call, open.vectors.len() + round));
            }
            if batch.len() == before {
                break;
            }
        }
        batch
    }

    fn pass(&mut self, batch: &[(usize, usize)]) -> Result<(), Error> {
        let started = Instant::now();
        batch.iter().for_each(|&(call, _)| self.calls[call].call.start());
        let texts: Vec<_> = batch.iter().map(|&(call, text)| self.calls[call].job.texts[text].as_slice()).collect();
        let (states, all) = (self.network.read(&texts)?, texts.iter().map(|text| text.len()).sum());
        let mut vectors = self.network.pool(&states)?;
        for ((vector, states), _) in
            vectors.iter_mut().zip(&states).zip(batch).filter(|(_, it)| self.calls[it.0].job.by_token)
        {
            *vector = of_unit_length(states)?.flatten_all()?.to_vec1()?;
        }
        if vectors.iter().any(|vector| !vector[0].is_finite()) {
            return Err(Error::not_numbers());
        }
        self.meter.batch.observe(batch.len() as f64);
        let took = started.elapsed();
        for (&(call, text), vector) in batch.iter().zip(vectors) {
            let Open { job, call, vectors } = &mut self.calls[call];
            call.charge(took, job.texts[text].len(), all);
            vectors.push(vector);
            // After a failure, a call's later texts may still be tried alone. One is then missing, so it never ends here.
            if vectors.len() == job.texts.len() {
                call.finish(Ok(std::mem::take(vectors)));
            }
        }
        Ok(())
    }
}

/// The vectors of a text's tokens, as rows.
pub(super) fn rows(vectors: Vec<f32>, tokens: usize) -> candle_core::Result<Tensor> {
    Tensor::from_vec(vectors, (tokens, ()), &Device::Cpu)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference::{checkpoint, fresh_meter};

    #[test]
    fn calls_share_passes_and_a_small_one_passes_a_large_or_a_broken_one() {
        let (folder, (tokens, _)): (_, (Vec<u32>, Vec<f32>)) = checkpoint("modernbert");
        let network = Network::of(&folder, crate::backend::for_cpu().0);
        let texts: Vec<_> = (1..=20).map(|length| tokens[..length].to_vec()).collect();
        let alone: Vec<_> = texts.iter().flat_map(|text| network.embed(&[text])).collect();
        let mut batcher = Batcher { network, tokens: 40, meter: fresh_meter(), calls: VecDeque::new() };
        let [mut large, cancelled, mut small, mut broken] = [&texts[..], &texts, &texts[7..8], &[vec![9999], vec![1]]]
            .map(|texts| {
                let (call, reply) = Call::new(&batcher.meter);
                batcher.add(Job { texts: texts.to_vec(), by_token: false }, call);
                reply
            });
        drop(cancelled);

        assert!(batcher.step());
        assert_eq!(small.try_recv().unwrap().unwrap().0, alone[7..8]);
        assert!(matches!(broken.try_recv().unwrap(), Err(Error::Compute(_))));
        let steps = 1 + std::iter::repeat_with(|| batcher.step()).take_while(|more| *more).count();
        assert_eq!(steps, 5, "some 170 tokens are left, and a pass takes 40");
        assert_eq!(large.try_recv().unwrap().unwrap().0, alone);
    }
}
