//! Runs many beam searches as one batch. A search joins at the next step, and leaves as soon as it is over.

use std::collections::VecDeque;
use std::time::Instant;

use rayon::prelude::*;

use super::beams::{Search, choices};
use super::config::Config;
use super::network::{Network, Part};
use crate::Error;
use crate::backend::PAGE;
use crate::device::Pace;
use crate::meter::Meter;
use crate::pages::{Page, Pool, numbers};
use crate::worker::{Call, Scheduler, together_or_apart};

pub(super) struct Batcher {
    network: Network,
    config: Config,
    pace: Pace,
    meter: Meter,
    pool: Pool,
    capacity: usize,
    waiting: VecDeque<Slot>,
    running: Vec<Slot>,
}

pub(super) struct Job {
    pub(super) input: Vec<u32>,
    pub(super) beams: usize,
    pub(super) max_tokens: usize,
}

struct Slot {
    job: Job,
    call: Call<Vec<u32>>,
    input_pages: Vec<Page>,
    /// Beams share the pages of their common past.
    search: Search<Vec<Page>>,
}

impl Job {
    /// The most that it can hold at once.
    fn pages(&self) -> usize {
        self.input.len().div_ceil(PAGE) + self.beams * self.max_tokens.div_ceil(PAGE)
    }
}

impl Scheduler for Batcher {
    type Job = Job;
    /// It lacks the end token if it was cut off.
    type Output = Vec<u32>;

    fn add(&mut self, job: Job, mut call: Call<Vec<u32>>) {
        if let Err(error) = Error::unless_cache_holds(job.pages(), self.capacity) {
            return call.finish(Err(error));
        }
        let search = Search::new(job.beams, self.config.eos_token_id, job.max_tokens);
        self.waiting.push_back(Slot { job, call, input_pages: Vec::new(), search });
    }

    fn step(&mut self) -> bool {
        self.retire();
        let known = self.running.len();
        self.admit();
        self.run(known, Self::encode);
        self.run(0, Self::decode);
        self.meter.show_pages(self.reserved(), self.capacity);
        !self.running.is_empty() || !self.waiting.is_empty()
    }

    fn clear(&mut self) {
        (self.waiting, self.running) = Default::default();
    }
}

impl Batcher {
    pub(super) fn new(network: Network, config: Config, capacity: usize, pace: Pace, meter: Meter) -> Self {
        meter.show_pages(0, capacity);
        Self {
            network,
            config,
            pace,
            meter,
            pool: Pool::new(capacity),
            capacity,
            waiting: [].into(),
            running: Vec::new(),
        }
    }

    fn retire(&mut self) {
        self.waiting.retain(|slot| slot.call.is_wanted());
        self.running.retain(|slot| slot.call.is_wanted());
    }

    fn reserved(&self) -> usize {
        self.running.iter().map(|slot| slot.job.pages()).sum()
    }

    fn admit(&mut self) {
        let mut tokens = 0;
        while self.running.len() < self.pace.sequences && tokens < self.pace.encoder_tokens {
            let free = self.capacity - self.reserved();
            let Some(mut slot) = self.waiting.pop_front_if(|slot| slot.job.pages() <= free) else { break };
            tokens += slot.job.input.len();
            slot.input_pages.extend(std::iter::from_fn(|| self.pool.take()).take(slot.job.input.len().div_ceil(PAGE)));
            slot.call.start();
            self.running.push(slot);
        }
    }

    /// Makes a pass over the slots from `first` on.
    fn run(&mut self, first: usize, pass: fn(&mut Self, &[usize]) -> Result<(), Error>) {
        let slots: Vec<_> = (first..self.running.len()).collect();
        for (slot, error) in together_or_apart(&slots, |slots| pass(self, slots)) {
            self.running[*slot].call.finish(Err(error));
        }
        self.retire();
    }

    fn encode(&mut self, slots: &[usize]) -> Result<(), Error> {
        let started = Instant::now();
        let inputs =
            slots.iter().map(|&slot| &self.running[slot]).map(|it| (&it.job.input[..], numbers(&it.input_pages)));
        self.network.encode(&inputs.collect::<Vec<_>>())?;
        let took = started.elapsed();
        slots.iter().for_each(|&slot| self.running[slot].call.charge(took, 1, slots.len()));
        Ok(())
    }

    fn decode(&mut self, slots: &[usize]) -> Result<(), Error> {
        let started = Instant::now();
        let parts = slots.iter().map(|&slot| self.part(slot)).collect::<Result<Vec<_>, _>>()?;
        let scores: Vec<Vec<f32>> = self.network.decode(&parts)?.to_vec2()?;
        let breadth = slots.iter().map(|&slot| self.running[slot].search.breadth()).max().unwrap_or(1);
        let choices = scores.par_iter().map(|scores| choices(scores, breadth)).collect::<Result<Vec<_>, _>>()?;
        self.meter.batch.observe(slots.len() as f64);

        let (took, mut rest) = (started.elapsed(), choices.as_slice());
        for (&slot, part) in slots.iter().zip(parts) {
            let Slot { call, search, .. } = &mut self.running[slot];
            let own;
            (own, rest) = rest.split_at(part.beams.len());
            call.charge(took, own.len(), choices.len());
            if let Some(output) = search.advance(own) {
                call.finish(Ok(output));
            }
        }
        Ok(())
    }

    /// Gives each beam a last page of its own, with room for one more token.
    fn part(&mut self, slot: usize) -> Result<Part, Error> {
        let Slot { job, input_pages, search, .. } = &mut self.running[slot];
        let (length, mut beams) = (search.beams[0].tokens.len() + 1, Vec::new());
        for beam in &mut search.beams {
            let has_room = beam.state.len() * PAGE >= length;
            if !has_room || beam.state.last().is_some_and(Page::is_shared) {
                let page = self.pool.take().ok_or_else(Error::no_page)?;
                if let Some(shared) = beam.state.last().filter(|_| has_room) {
                    self.network.copy_page(shared.number(), page.number())?;
                    beam.state.pop();
                }
                beam.state.push(page);
            }
            beams.push((
                beam.tokens.last().copied().unwrap_or(self.config.decoder_start_token_id),
                numbers(&beam.state),
            ));
        }
        Ok(Part { input_pages: numbers(input_pages), input_tokens: job.input.len(), beams, length })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::sync::Arc;

    use serde::Deserialize;

    use super::*;
    use crate::backend::Backend;
    use crate::checkpoint::{Checkpoint, Weights};
    use crate::device::Processor;
    use crate::pages::Capacity;
    use crate::reference::{backends, checkpoint, download, fresh_meter};
    use crate::worker::Reply;

    #[derive(Deserialize)]
    struct Case {
        input: Vec<u32>,
        beams: usize,
        max_tokens: usize,
        output: Vec<u32>,
    }

    fn run(
        checkpoint: &Checkpoint,
        backend: Arc<dyn Backend>,
        pages: usize,
        cases: &[Case],
    ) -> (Vec<Reply<Vec<u32>>>, usize) {
        let config = Config::read(checkpoint).unwrap();
        let capacity = Capacity {
            heads: config.heads(),
            layers: config.decoder_layers(),
            precision: candle_core::DType::F32,
            pages,
        };
        let network =
            Network::load(&config, &Weights { tensors: checkpoint.tensors().unwrap(), backend }, capacity).unwrap();
        let mut batcher = Batcher::new(network, config, pages, Processor::Cpu.pace(), fresh_meter());
        let ask = |case: &Case| {
            let (call, reply) = Call::new(&batcher.meter);
            batcher.add(Job { input: case.input.clone(), beams: case.beams, max_tokens: case.max_tokens }, call);
            reply
        };
        let replies: Vec<_> = cases.iter().map(ask).collect();
        let steps = 1 + std::iter::repeat_with(|| batcher.step()).take_while(|more| *more).count();
        assert_eq!(batcher.pool.free(), pages);
        (replies.into_iter().map(|mut reply| reply.try_recv().unwrap()).collect(), steps)
    }

    fn assert_outputs(replies: Vec<Reply<Vec<u32>>>, cases: &[Case]) {
        replies.into_iter().zip(cases).for_each(|(reply, case)| assert_eq!(reply.unwrap().0, case.output));
    }

    #[tokio::test]
    async fn tied_and_untied_real_weights_give_the_greedy_and_beam_tokens_of_transformers_in_one_batch() {
        let models: BTreeMap<String, Vec<Case>> =
            serde_json::from_str(include_str!("../../reference/t5.json")).unwrap();
        assert_eq!(models.len(), 2);
        for (name, cases) in models {
            assert!(cases.iter().all(|case| case.output.len() > 16));
            let (replies, steps) = run(&download(&name).await, crate::backend::for_cpu().0, 400, &cases);
            assert!(steps <= 2 + cases.iter().map(|case| case.max_tokens).max().unwrap());
            assert_outputs(replies, &cases);
        }
    }

    #[test]
    fn every_backend_gives_the_same_tokens_in_one_batch_and_one_at_a_time() {
        let (folder, cases): (_, Vec<Case>) = checkpoint("codereviewer");
        let least =
            cases.iter().map(|it| Job { input: it.input.clone(), beams: it.beams, max_tokens: it.max_tokens }.pages());
        for pages in [least.max().unwrap(), 1000] {
            for (backend, _) in backends() {
                assert_outputs(run(&folder, backend, pages, &cases).0, &cases);
            }
        }
    }

    #[test]
    fn a_search_that_cannot_fit_or_that_fails_leaves_the_others_whole() {
        let (folder, mut cases): (_, Vec<Case>) = checkpoint("codereviewer");
        (cases[0].max_tokens, cases[1].input[1]) = (100_000, 99_999);
        let (mut replies, _) = run(&folder, crate::backend::for_cpu().0, 1000, &cases);
        assert_outputs(replies.split_off(2), &cases[2..]);
        assert!(matches!(replies[..], [Err(Error::Invalid(_)), Err(Error::Compute(_))]));
    }
}
