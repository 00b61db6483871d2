//! Counting a prompt's tokens for a model whose tokenizer is not at hand.
//!
//! A server that has a tokenizer's route is asked. For any other, an estimate that errs high is scaled by the counts that
//! the server has reported for earlier prompts.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use parking_lot::Mutex;
use precedent_text::estimate_tokens;
use serde_json::json;

use super::discovery::ServerKind;
use super::endpoint::Endpoint;
use crate::conversation::Conversation;

/// The tokens that a chat template adds to each message, at most.
const TOKENS_PER_MESSAGE: u32 = 24;
/// The ratios of a true count to the estimate that real tokenizers have. Any other count is wrong, or that of a cut prompt.
const PLAUSIBLE_RATIOS: RangeInclusive<f32> = 0.3..=1.5;
/// A shorter prompt says more of the template than of the tokenizer.
const MIN_CALIBRATION_TOKENS: u32 = 400;
const REMEMBERED_RATIOS: usize = 16;
/// The factor by which the next prompt may be denser than the densest of the last ones.
const SAFETY_FACTOR: f32 = 1.1;
/// How close to a window a count must be to suggest that the prompt was cut to it.
const WINDOW_TOLERANCE: u32 = 8;
/// The share of its expected count below which a prompt may have been cut.
const MIN_EXPECTED_SHARE: f32 = 0.8;
/// No server cuts a prompt to fewer tokens.
const MIN_CUT_TOKENS: u32 = 500;

/// The ratios of the latest reported counts to their estimates.
#[derive(Default)]
pub(super) struct Calibration(Mutex<VecDeque<f32>>);

impl Calibration {
    pub(super) fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub(super) fn record(&self, estimate: u32, reported: u32) {
        let ratio = reported as f32 / estimate as f32;
        if estimate >= MIN_CALIBRATION_TOKENS && PLAUSIBLE_RATIOS.contains(&ratio) {
            let mut ratios = self.0.lock();
            ratios.truncate(REMEMBERED_RATIOS - 1);
            ratios.push_front(ratio);
        }
    }

    /// Whether a count is much lower than any of the last ones would suggest.
    pub(super) fn is_far_below(&self, estimate: u32, reported: u32) -> bool {
        let sparsest = self.0.lock().iter().copied().reduce(f32::min);
        reported >= MIN_CUT_TOKENS
            && sparsest.is_some_and(|ratio| reported as f32 / (estimate as f32 * ratio) < MIN_EXPECTED_SHARE)
    }

    pub(super) fn scale(&self, estimate: u32) -> u32 {
        let densest = self.0.lock().iter().copied().reduce(f32::max);
        densest.map_or(estimate, |ratio| (estimate as f32 * ratio * SAFETY_FACTOR).ceil() as u32)
    }
}

/// Returns about twice the tokens that a conversation has.
pub(super) fn estimate(conversation: &Conversation) -> u32 {
    let further_messages = conversation.messages.len().saturating_sub(2) as u32;
    estimate_tokens("", &conversation.text()) as u32 + further_messages * TOKENS_PER_MESSAGE
}

/// Has the server count a conversation's tokens. Returns `None` if it cannot.
pub(super) async fn tokenize(
    endpoint: &Endpoint,
    kind: ServerKind,
    model: &str,
    conversation: &Conversation,
) -> Option<u32> {
    let request = match kind {
        ServerKind::Vllm | ServerKind::SgLang => json!({"model": model, "prompt": conversation.text()}),
        ServerKind::LlamaCpp => json!({"content": conversation.text()}),
        _ => return None,
    };
    let response = endpoint.ask(endpoint.native_api("tokenize"), Some(&request)).await.ok()?;
    let count = response["count"].as_u64().or_else(|| Some(response["tokens"].as_array()?.len() as u64))?;
    let count = u32::try_from(count).ok().filter(|&count| count > 0)?;
    Some(count.saturating_add(conversation.messages.len() as u32 * TOKENS_PER_MESSAGE))
}

/// Whether a reported count suggests that the server has cut the prompt: it is far too low, or like that of a window.
///
/// Ollama cuts a prompt to its window or to half of that, and its windows are powers of two unless someone chose otherwise.
pub(super) fn suggests_cut(reported: u32, estimate: u32, window: Option<u32>) -> bool {
    if reported < MIN_CUT_TOKENS || reported >= estimate {
        return false;
    }
    let power_of_two = (reported - WINDOW_TOLERANCE).next_power_of_two();
    let mut limits = window.into_iter().flat_map(|window| [window, window / 2]).chain([power_of_two]);
    let is_far_too_low = (reported as f32 / estimate as f32) < *PLAUSIBLE_RATIOS.start();
    let is_round = reported.is_multiple_of(100) || reported.is_multiple_of(128);
    is_far_too_low || is_round || limits.any(|limit| limit.abs_diff(reported) <= WINDOW_TOLERANCE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_is_scaled_by_the_densest_plausible_count() {
        let calibration = Calibration::default();
        for absurd in [0, 1, 1_000_000] {
            calibration.record(1000, absurd);
        }
        assert_eq!(calibration.scale(2000), 2000);

        calibration.record(1000, 500);
        calibration.record(1000, 400);
        assert_eq!(calibration.scale(2000), 1100);
    }
}
