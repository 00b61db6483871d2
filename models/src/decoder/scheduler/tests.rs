//! The scheduler on a tiny random model, one step at a time.

use tokio::sync::oneshot::Receiver;

use super::*;
use crate::checkpoint::Weights;
use crate::decoder::draft::Drafter;
use crate::decoder::sequence::{Form, Rules};
use crate::device::Processor;
use crate::reference::{backends, checkpoint, fresh_meter};
use crate::worker::Reply;

fn batcher(pages: usize) -> Batcher {
    batcher_on(crate::backend::for_cpu().0, "qwen3", pages)
}

fn batcher_on(backend: std::sync::Arc<dyn crate::backend::Backend>, architecture: &str, pages: usize) -> Batcher {
    let (folder, _): (_, serde_json::Value) = checkpoint(architecture);
    let network = Network::of(&folder, &Weights { tensors: folder.tensors().unwrap(), backend }, pages);
    Batcher::new(network, pages, Pace { sequences: 8, ..Processor::Cpu.pace() }, fresh_meter())
}

fn text(seed: u32, length: u32) -> Vec<u32> {
    (0..length)
        .map(|index| (index + 1000 * seed).wrapping_mul(2_654_435_761).rotate_right(13).wrapping_mul(40_503) >> 26)
        .collect()
}

fn ask(batcher: &mut Batcher, scope: &str, prompt: &[u32], max_tokens: usize, draft: usize) -> Receiver<Reply<Answer>> {
    let rules = Rules { form: Form::Free, stops: Vec::new(), max_tokens, drafter: Drafter::new(draft, true) };
    let (call, reply) = Call::new(&batcher.meter);
    batcher.add(Sequence::new(scope, prompt.to_vec(), rules).unwrap(), call);
    reply
}

fn steps(batcher: &mut Batcher) -> usize {
    1 + std::iter::repeat_with(|| batcher.step()).take(10_000).take_while(|more| *more).count()
}

fn tokens(mut reply: Receiver<Reply<Answer>>) -> Vec<u32> {
    reply.try_recv().unwrap().unwrap().0.tokens
}

fn alone(prompt: &[u32], max_tokens: usize) -> Vec<u32> {
    let mut batcher = batcher(64);
    let reply = ask(&mut batcher, "", prompt, max_tokens, 0);
    steps(&mut batcher);
    tokens(reply)
}

#[test]
fn greedy_answers_equal_those_of_transformers_with_and_without_drafts() {
    for architecture in ["llama", "qwen2", "qwen3"] {
        let (folder, _): (_, serde_json::Value) = checkpoint(architecture);
        let (prompt, expected): (Vec<u32>, Vec<u32>) = folder.json("greedy.json").unwrap();
        for (backend, _) in &backends()[..2] {
            let mut batcher = batcher_on(backend.clone(), architecture, 32);
            let replies = [0, 8].map(|draft| ask(&mut batcher, "", &prompt, expected.len(), draft));
            steps(&mut batcher);
            assert_eq!(replies.map(tokens), [expected.clone(), expected.clone()], "{architecture}");
        }
    }
}

#[test]
fn batching_caching_eviction_and_drafting_change_no_answer() {
    for pages in [12, 20, 200] {
        let (mut batcher, mut asked) = (batcher(pages), Vec::new());
        for seed in 0..60 {
            let shared = &text(seed % 3, 100)[..(seed as usize * 37) % 100];
            let (prompt, max_tokens) =
                ([shared, &text(seed % 20, 1 + seed % 20)].concat(), 1 + (seed as usize * 7) % 50);
            asked.push((ask(&mut batcher, "", &prompt, max_tokens, seed as usize % 9), prompt, max_tokens));
            (0..seed % 4).for_each(|_| _ = batcher.step());
            if seed % 7 == 6 {
                asked.swap_remove(asked.len() - 2);
            }
        }
        steps(&mut batcher);
        for (reply, prompt, max_tokens) in asked {
            assert_eq!(tokens(reply), alone(&prompt, max_tokens));
        }
        assert!(batcher.meter.cached.get() > 0 && batcher.meter.accepted.get() > 0 && batcher.meter.rejected.get() > 0);
        assert_eq!(batcher.available(), pages);
    }
}

#[test]
fn candidates_that_arrive_together_read_their_hunk_once_and_are_written_at_once() {
    let (mut batcher, hunk) = (batcher(64), text(1, 150));
    let prompts: Vec<_> = (0..7).map(|candidate| [&hunk[..], &[candidate], &text(candidate, 20)].concat()).collect();
    let _replies: Vec<_> = prompts.iter().map(|prompt| ask(&mut batcher, "a", prompt, 40, 0)).collect();
    assert!(steps(&mut batcher) < 50);
    assert_eq!(batcher.meter.cached.get(), 6 * 150);

    let _reply = ask(&mut batcher, "b", &prompts[0], 1, 0);
    assert_eq!((steps(&mut batcher), batcher.meter.cached.get()), (3, 6 * 150), "another scope shares nothing");
}

#[test]
fn a_long_prompt_does_not_hold_up_an_answer() {
    let mut batcher = batcher(64);
    let (mut short, _long) = (ask(&mut batcher, "", &text(1, 5), 5, 0), ask(&mut batcher, "", &text(2, 600), 5, 0));
    (0..5).for_each(|_| _ = batcher.step());
    assert!(short.try_recv().is_ok() && batcher.running[0].read < 600);
}

#[test]
fn a_cancelled_request_frees_its_pages_within_one_step() {
    let mut batcher = batcher(10);
    let (first, second) = (ask(&mut batcher, "", &text(1, 20), 140, 0), ask(&mut batcher, "", &text(2, 20), 1, 0));
    (0..3).for_each(|_| _ = batcher.step());
    assert_eq!(batcher.waiting.len(), 1);
    drop(first);
    assert!(!batcher.step());
    assert_eq!(tokens(second).len(), 1);
}

#[test]
fn a_request_that_cannot_fit_or_that_fails_leaves_the_others_whole() {
    let (mut batcher, sound) = (batcher(10), text(1, 20));
    let mut too_large = ask(&mut batcher, "", &sound, 141, 0);
    let [before, mut broken, after] = [&sound[..], &[1, 9999, 2], &sound].map(|it| ask(&mut batcher, "", it, 9, 0));
    steps(&mut batcher);
    assert!(matches!(too_large.try_recv().unwrap(), Err(Error::Invalid(message)) if message.contains("kv_cache")));
    assert!(matches!(broken.try_recv().unwrap(), Err(Error::Compute(_))));
    assert_eq!([tokens(before), tokens(after)], [alone(&sound, 9), alone(&sound, 9)]);
}
