//! Estimating the tokens of a prompt without the model's tokenizer.

/// The tokens that a chat template adds to two messages.
const TEMPLATE_TOKENS: usize = 32;
const LETTERS_PER_TOKEN: usize = 2;
const SPACES_PER_TOKEN: usize = 4;

/// Returns more tokens than common tokenizers make of a prompt: about twice as many for code and prose, and a few more
/// for noise.
///
/// Each digit, sign, capital and byte outside ASCII counts as one token. So do every two small letters, and every four
/// spaces.
pub fn estimate_tokens(instructions: &str, input: &str) -> usize {
    estimate(instructions.as_bytes()) + estimate(input.as_bytes()) + TEMPLATE_TOKENS
}

fn estimate(text: &[u8]) -> usize {
    let is_same_run = |&left: &u8, &right: &u8| {
        (left.is_ascii_lowercase() && right.is_ascii_lowercase()) || (left == b' ' && right == b' ')
    };
    let tokens_in = |run: &[u8]| run.len().div_ceil(if run[0] == b' ' { SPACES_PER_TOKEN } else { LETTERS_PER_TOKEN });
    let tokens: usize = text.chunk_by(is_same_run).map(tokens_in).sum();
    // A lone space is part of the word after it.
    let has_lone_space =
        |window: &[u8]| matches!(*window, [before, b' ', after] if before != b' ' && after.is_ascii_alphabetic());
    tokens - text.windows(3).filter(|window| has_lone_space(window)).count()
}
