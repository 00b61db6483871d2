//! Counting tokens without the model's tokenizer.

/// What a chat template adds to two messages.
const TEMPLATE_TOKENS: usize = 32;

/// More tokens than common tokenizers make of a prompt: about twice as many for code and prose, and a few more for noise.
///
/// Each digit, sign, capital and byte outside ASCII counts as one. So do every two small letters, and every four blanks.
pub fn estimate_tokens(instructions: &str, input: &str) -> usize {
    estimate(instructions.as_bytes()) + estimate(input.as_bytes()) + TEMPLATE_TOKENS
}

fn estimate(text: &[u8]) -> usize {
    let runs = text.chunk_by(|a, b| (a.is_ascii_lowercase() && b.is_ascii_lowercase()) || [*a, *b] == *b"  ");
    let tokens: usize = runs.map(|run| run.len().div_ceil(if run[0] == b' ' { 4 } else { 2 })).sum();
    // A lone blank is part of the word after it.
    tokens - text.windows(3).filter(|it| it[0] != b' ' && it[1] == b' ' && it[2].is_ascii_alphabetic()).count()
}
