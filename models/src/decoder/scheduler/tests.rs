//! Tests the scheduler on a tiny random model, one step at a time.

use std::sync::Arc;

use tokio::sync::oneshot::Receiver;

use super::*;
use crate::backend::{self, Backend};
use crate::checkpoint::WeightLoader;
use crate::decoder::draft::Drafter;
use crate::decoder::sequence::{DecodingParams, OutputConstraint};
use crate::device::DeviceKind;
use crate::test_support::{backends, isolated_metrics, reference_checkpoint, run_until_idle};
use crate::worker::Reply;

fn new_scheduler(pages: usize) -> DecoderScheduler {
    new_scheduler_on(backend::for_cpu(), "qwen3", pages)
}

fn new_scheduler_on(backend: Arc<dyn Backend>, architecture: &str, pages: usize) -> DecoderScheduler {
    let checkpoint = reference_checkpoint(architecture);
    let weights = WeightLoader { tensors: checkpoint.tensors().unwrap(), backend };
    let network = DecoderNetwork::for_test(&checkpoint, &weights, pages);
    let limits = BatchLimits { max_sequences: 8, ..DeviceKind::Cpu.batch_limits() };
    DecoderScheduler::new(network, pages, limits, isolated_metrics())
}

/// Returns pseudo-random tokens below 64.
fn random_tokens(seed: u32, length: u32) -> Vec<u32> {
    (0..length)
        .map(|index| (index + 1000 * seed).wrapping_mul(2_654_435_761).rotate_right(13).wrapping_mul(40_503) >> 26)
        .collect()
}

fn submit(
    scheduler: &mut DecoderScheduler,
    cache_scope: &str,
    prompt: &[u32],
    max_new_tokens: usize,
    draft_tokens: usize,
) -> Receiver<Reply<Completion>> {
    let drafter = Drafter::new(draft_tokens, true);
    let params =
        DecodingParams { constraint: OutputConstraint::None, stop_tokens: Vec::new(), max_new_tokens, drafter };
    let (handle, reply) = RequestHandle::new(&scheduler.metrics);
    scheduler.add(Sequence::new(cache_scope, prompt.to_vec(), params).unwrap(), handle);
    reply
}

fn run_steps(scheduler: &mut DecoderScheduler, count: u32) {
    for _ in 0..count {
        scheduler.step();
    }
}

fn answer(mut reply: Receiver<Reply<Completion>>) -> Vec<u32> {
    let (completion, _) = reply.try_recv().unwrap().unwrap();
    completion.tokens
}

/// Returns the answer that a prompt gets with a scheduler to itself, and without drafts.
fn answer_alone(prompt: &[u32], max_new_tokens: usize) -> Vec<u32> {
    let mut scheduler = new_scheduler(64);
    let reply = submit(&mut scheduler, "", prompt, max_new_tokens, 0);
    run_until_idle(&mut scheduler);
    answer(reply)
}

#[test]
fn greedy_answers_equal_those_of_transformers_with_and_without_drafts() {
    for architecture in ["llama", "qwen2", "qwen3"] {
        let (prompt, expected): (Vec<u32>, Vec<u32>) = reference_checkpoint(architecture).json("greedy.json").unwrap();
        for (backend, _) in &backends()[..2] {
            let mut scheduler = new_scheduler_on(backend.clone(), architecture, 32);
            let plain = submit(&mut scheduler, "", &prompt, expected.len(), 0);
            let drafted = submit(&mut scheduler, "", &prompt, expected.len(), 8);
            run_until_idle(&mut scheduler);
            assert_eq!(answer(plain), expected, "{architecture}");
            assert_eq!(answer(drafted), expected, "{architecture}");
        }
    }
}

#[test]
fn batching_caching_eviction_and_drafting_change_no_answer() {
    for pages in [12, 20, 200] {
        let mut scheduler = new_scheduler(pages);
        let mut requests = Vec::new();
        for seed in 0..60 {
            let shared_prefix = &random_tokens(seed % 3, 100)[..(seed as usize * 37) % 100];
            let prompt = [shared_prefix, &random_tokens(seed % 20, 1 + seed % 20)].concat();
            let max_new_tokens = 1 + (seed as usize * 7) % 50;
            let reply = submit(&mut scheduler, "", &prompt, max_new_tokens, seed as usize % 9);
            requests.push((reply, prompt, max_new_tokens));
            run_steps(&mut scheduler, seed % 4);
            if seed % 7 == 6 {
                // Dropping a reply cancels its request.
                requests.swap_remove(requests.len() - 2);
            }
        }
        run_until_idle(&mut scheduler);
        for (reply, prompt, max_new_tokens) in requests {
            assert_eq!(answer(reply), answer_alone(&prompt, max_new_tokens));
        }
        assert!(scheduler.metrics.cached_tokens.get() > 0);
        assert!(scheduler.metrics.accepted_draft_tokens.get() > 0);
        assert!(scheduler.metrics.rejected_draft_tokens.get() > 0);
        assert_eq!(scheduler.available_pages(), pages);
    }
}

#[test]
fn prompts_that_arrive_together_prefill_their_common_prefix_once_and_decode_in_one_batch() {
    let mut scheduler = new_scheduler(64);
    let hunk = random_tokens(1, 150);
    let prompts: Vec<_> =
        (0..7).map(|candidate| [&hunk[..], &[candidate], &random_tokens(candidate, 20)].concat()).collect();
    let _replies: Vec<_> = prompts.iter().map(|prompt| submit(&mut scheduler, "a", prompt, 40, 0)).collect();
    assert!(run_until_idle(&mut scheduler) < 50);
    assert_eq!(scheduler.metrics.cached_tokens.get(), 6 * 150);

    let _reply = submit(&mut scheduler, "b", &prompts[0], 1, 0);
    assert_eq!(run_until_idle(&mut scheduler), 3, "another scope prefills the whole prompt");
    assert_eq!(scheduler.metrics.cached_tokens.get(), 6 * 150, "another scope shares nothing");
}

#[test]
fn a_long_prompt_does_not_hold_up_an_answer() {
    let mut scheduler = new_scheduler(64);
    let mut short = submit(&mut scheduler, "", &random_tokens(1, 5), 5, 0);
    let _long = submit(&mut scheduler, "", &random_tokens(2, 600), 5, 0);
    run_steps(&mut scheduler, 5);
    assert!(short.try_recv().is_ok());
    assert!(scheduler.running[0].cached_len < 600);
}

#[test]
fn a_cancelled_request_frees_its_pages_within_one_step() {
    let mut scheduler = new_scheduler(10);
    let first = submit(&mut scheduler, "", &random_tokens(1, 20), 140, 0);
    let second = submit(&mut scheduler, "", &random_tokens(2, 20), 1, 0);
    run_steps(&mut scheduler, 3);
    assert_eq!(scheduler.waiting.len(), 1);
    drop(first);
    assert!(!scheduler.step());
    assert_eq!(answer(second).len(), 1);
}

#[test]
fn a_request_that_cannot_fit_or_that_fails_does_not_affect_the_others() {
    let mut scheduler = new_scheduler(10);
    let prompt = random_tokens(1, 20);
    let mut too_large = submit(&mut scheduler, "", &prompt, 141, 0);
    let before = submit(&mut scheduler, "", &prompt, 9, 0);
    let mut broken = submit(&mut scheduler, "", &[1, 9999, 2], 9, 0);
    let after = submit(&mut scheduler, "", &prompt, 9, 0);
    run_until_idle(&mut scheduler);
    assert!(matches!(too_large.try_recv().unwrap(), Err(Error::Invalid(message)) if message.contains("kv_cache")));
    assert!(matches!(broken.try_recv().unwrap(), Err(Error::Compute(_))));
    let expected = answer_alone(&prompt, 9);
    assert_eq!(answer(before), expected);
    assert_eq!(answer(after), expected);
}
