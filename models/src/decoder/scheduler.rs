//! Continuous batching. Each step makes one pass that advances every answer, and reads more of the oldest prompts.
//!
//! A sequence is let in only when the pages of its longest possible answer are sure to be there, so none is ever
//! stopped for lack of memory.

use std::collections::VecDeque;
use std::time::Instant;

use super::network::{Network, Part};
use super::prefixes::Prefixes;
use super::sequence::{Ending, Scores, Sequence};
use crate::Error;
use crate::backend::PAGE;
use crate::device::Pace;
use crate::meter::Meter;
use crate::pages::{Page, Pool, numbers};
use crate::worker::{Call, Scheduler, guarded, together_or_apart};

pub(super) struct Batcher {
    network: Network,
    pace: Pace,
    meter: Meter,
    pool: Pool,
    capacity: usize,
    prefixes: Prefixes,
    waiting: VecDeque<Slot>,
    /// Oldest first.
    running: Vec<Slot>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Answer {
    pub(super) tokens: Vec<u32>,
    pub(super) ending: Ending,
}

struct Slot {
    sequence: Sequence,
    call: Call<Answer>,
    pages: Vec<Page>,
    /// How many of its tokens the pages have.
    read: usize,
}

/// One slot's part of a pass.
struct Turn {
    slot: usize,
    /// Unread tokens, and then the draft.
    tokens: Vec<u32>,
    /// The draft and the token before it. Zero while a prompt has more to come.
    scored: usize,
}

impl Slot {
    /// The pages that it may still take.
    fn owed(&self) -> usize {
        self.sequence.limit.div_ceil(PAGE) - self.pages.len()
    }

    /// The page that it would start next, if that is one of the prompt's.
    fn next_page(&self) -> Option<usize> {
        (self.read < self.sequence.prompt && self.read == self.pages.len() * PAGE).then_some(self.pages.len())
    }

    /// Takes the whole pages that the cache has. The prompt's last token is always read, for its scores.
    fn reuse(&mut self, prefixes: &Prefixes) {
        while let Some(index) = self.next_page().filter(|_| self.read + PAGE < self.sequence.prompt)
            && let Some(page) = prefixes.get(&self.sequence.keys[index])
        {
            self.pages.push(page.clone());
            self.read += PAGE;
        }
    }

    fn finish_if_ended(&mut self) {
        if let Some(ending) = self.sequence.ending {
            self.call.finish(Ok(Answer { tokens: self.sequence.tokens[self.sequence.prompt..].to_vec(), ending }));
        }
    }
}

impl Scheduler for Batcher {
    type Job = Sequence;
    type Output = Answer;

    fn add(&mut self, sequence: Sequence, call: Call<Answer>) {
        let mut slot = Slot { sequence, call, pages: Vec::new(), read: 0 };
        if let Err(error) = Error::unless_cache_holds(slot.owed(), self.capacity) {
            slot.call.finish(Err(error));
        }
        slot.finish_if_ended();
        self.waiting.push_back(slot);
    }

    fn step(&mut self) -> bool {
        self.retire();
        self.admit();
        let turns = self.plan();
        for (turn, error) in together_or_apart(&turns, |turns| self.pass(turns)) {
            self.running[turn.slot].call.finish(Err(error));
        }
        self.retire();
        self.meter.show_pages(self.capacity - self.available(), self.capacity);
        !self.running.is_empty() || !self.waiting.is_empty()
    }

    fn clear(&mut self) {
        (self.waiting, self.running, self.prefixes) = Default::default();
    }
}

impl Batcher {
    pub(super) fn new(network: Network, capacity: usize, pace: Pace, meter: Meter) -> Self {
        let (waiting, running, prefixes) = Default::default();
        meter.show_pages(0, capacity);
        Self { network, pace, meter, pool: Pool::new(capacity), capacity, prefixes, waiting, running }
    }

    fn retire(&mut self) {
        self.waiting.retain(|slot| slot.call.is_wanted());
        for slot in self.running.extract_if(.., |slot| !slot.call.is_wanted()) {
            self.prefixes.touch(&slot.sequence.keys);
        }
    }

    /// Pages that no running sequence holds or may still take.
    fn available(&self) -> usize {
        (self.pool.free() + self.prefixes.idle()).saturating_sub(self.running.iter().map(Slot::owed).sum())
    }

    /// In order of arrival, so that small requests cannot starve a large one.
    fn admit(&mut self) {
        while self.running.len() < self.pace.sequences
            && let Some(mut slot) = self.waiting.pop_front()
        {
            slot.reuse(&self.prefixes);
            if slot.owed() > self.available() {
                self.waiting.push_front(Slot { pages: Vec::new(), read: 0, ..slot });
                break;
            }
            self.meter.cached.inc_by(slot.read as u64);
            self.running.push(slot);
        }
    }

    fn plan(&mut self) -> Vec<Turn> {
        let (answers, prompts): (Vec<_>, Vec<_>) =
            (0..self.running.len()).partition(|&slot| self.running[slot].read >= self.running[slot].sequence.prompt);
        let Pace { step_tokens, spare_rows, .. } = self.pace;
        let leverage = spare_rows as f32 / answers.len().max(1) as f32;
        let mut turns: Vec<_> = answers.into_iter().map(|slot| self.turn(slot, step_tokens, leverage)).collect();

        let used: usize = turns.iter().map(|turn| turn.tokens.len()).sum();
        let mut left = step_tokens.saturating_sub(used).max(step_tokens / 2);
        for slot in prompts {
            if left > 0 && self.catch_up(slot, &turns) {
                turns.push(self.turn(slot, left, leverage));
                left = left.saturating_sub(turns[turns.len() - 1].tokens.len());
            }
        }
        turns
    }

    /// Takes what the cache has of a prompt. Says no if its next page is about to be there, so that it is read once.
    fn catch_up(&mut self, slot: usize, turns: &[Turn]) -> bool {
        let before = self.running[slot].read;
        self.running[slot].reuse(&self.prefixes);
        self.meter.cached.inc_by((self.running[slot].read - before) as u64);
        let Some(index) = self.running[slot].next_page() else { return true };
        let (key, prompt) = (self.running[slot].sequence.keys[index], self.running[slot].sequence.prompt);
        let is_reading = |other: &Slot| other.read < (index + 1) * PAGE && other.sequence.keys.get(index) == Some(&key);
        if (index + 1) * PAGE < prompt && turns.iter().any(|turn| is_reading(&self.running[turn.slot])) {
            return false;
        }
        // Where two prompts part in the middle of a page, copying it is cheaper than reading its first tokens.
        if let Some((like, common @ 1..)) = self.prefixes.nearest(&key).map(|(page, common)| (page.clone(), common))
            && let Some(page) = self.take_page()
            && self.network.copy_page(like.number(), page.number()).is_ok()
        {
            let (slot, common) = (&mut self.running[slot], common.min(prompt - index * PAGE - 1));
            slot.pages.push(page);
            slot.read += common;
            self.meter.cached.inc_by(common as u64);
        }
        true
    }

    fn turn(&mut self, index: usize, most: usize, leverage: f32) -> Turn {
        let Slot { sequence, read, call, .. } = &mut self.running[index];
        call.start();
        let unread = &sequence.tokens[*read..];
        if unread.len() > most {
            return Turn { slot: index, tokens: unread[..most].to_vec(), scored: 0 };
        }
        let draft = &sequence.tokens[sequence.drafter.draft(&sequence.tokens, leverage)];
        let draft = &draft[..draft.len().min(sequence.limit - sequence.tokens.len() - 1)];
        Turn { slot: index, tokens: [unread, draft].concat(), scored: 1 + draft.len() }
    }

    fn take_page(&mut self) -> Option<Page> {
        if self.pool.free() == 0 {
            self.prefixes.evict();
        }
        self.pool.take()
    }

    /// If it fails, no sequence has moved on, so it can be made again.
    fn pass(&mut self, turns: &[Turn]) -> Result<(), Error> {
        let started = Instant::now();
        for turn in turns {
            while self.running[turn.slot].pages.len() * PAGE < self.running[turn.slot].read + turn.tokens.len() {
                let page = self.take_page().ok_or_else(Error::no_page)?;
                self.running[turn.slot].pages.push(page);
            }
        }
        let parts = turns.iter().map(|Turn { slot, tokens, scored }| Part {
            tokens,
            start: self.running[*slot].read,
            pages: numbers(&self.running[*slot].pages),
            scored: *scored,
        });
        let scores = self.network.read(&parts.collect::<Vec<_>>())?.map(Scores::new).transpose()?;
        self.meter.batch.observe(turns.len() as f64);

        let (took, all, mut row) = (started.elapsed(), turns.iter().map(|turn| turn.tokens.len()).sum(), 0);
        for turn in turns {
            self.running[turn.slot].call.charge(took, turn.tokens.len(), all);
            if let Err(error) = guarded(|| self.advance(turn, scores.as_ref(), row)) {
                self.running[turn.slot].call.finish(Err(error));
            }
            row += turn.scored;
        }
        Ok(())
    }

    fn advance(&mut self, turn: &Turn, scores: Option<&Scores>, row: usize) -> Result<(), Error> {
        let slot = &mut self.running[turn.slot];
        let (before, draft) = (slot.read, &turn.tokens[turn.tokens.len() - turn.scored.saturating_sub(1)..]);
        slot.read += turn.tokens.len() - draft.len();
        if let Some(scores) = scores.filter(|_| turn.scored > 0) {
            slot.sequence.extend(scores, row, draft)?;
            let right = draft.iter().zip(&slot.sequence.tokens[slot.read..]).take_while(|(a, b)| a == b).count();
            // What the pages have of the wrong ones is written over.
            slot.read += right;
            self.meter.count_draft(right, draft.len());
        }
        for index in before / PAGE..slot.read.min(slot.sequence.prompt) / PAGE {
            self.prefixes.insert(slot.sequence.keys[index], &slot.pages[index]);
        }
        slot.finish_if_ended();
        Ok(())
    }
}

#[cfg(test)]
mod tests;
