//! The BLEU-4 score of one text against a reference.
//!
//! Letter case is ignored, and each sign is a token of its own. One is added to the counts of 2- to 4-grams, so that a
//! short text can score above zero.

use std::collections::HashMap;

use precedent_text::is_identifier_char;

const MAX_GRAM_TOKENS: usize = 4;

/// Returns a score from 0 to 100.
pub(crate) fn bleu(text: &str, reference: &str) -> f64 {
    let text = text.to_lowercase();
    let reference = reference.to_lowercase();
    let text = tokens(&text);
    let reference = tokens(&reference);
    if text.is_empty() {
        return if reference.is_empty() { 100.0 } else { 0.0 };
    }
    let log_precisions: f64 = (1..=MAX_GRAM_TOKENS).map(|length| precision(&text, &reference, length).ln()).sum();
    let log_brevity_penalty = (1.0 - reference.len() as f64 / text.len() as f64).min(0.0);
    100.0 * (log_precisions / MAX_GRAM_TOKENS as f64 + log_brevity_penalty).exp()
}

/// Returns the smoothed share of the text's n-grams that the reference has. Each of the reference's is matched once.
fn precision(text: &[&str], reference: &[&str], length: usize) -> f64 {
    let mut unmatched = HashMap::<_, usize>::new();
    for gram in reference.windows(length) {
        *unmatched.entry(gram).or_default() += 1;
    }
    let mut matches = 0;
    for gram in text.windows(length) {
        if let Some(count @ 1..) = unmatched.get_mut(gram) {
            *count -= 1;
            matches += 1;
        }
    }
    let smoothing = usize::from(length > 1);
    (matches + smoothing) as f64 / (text.windows(length).count() + smoothing) as f64
}

fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let word_length = rest.find(|c| !is_identifier_char(c)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(word_length.max(first.len_utf8()));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected scores are sacreBLEU's for the same tokens, with `smooth_method="add-k"`.
    #[test]
    fn scores_are_those_of_an_independent_implementation() {
        for (text, reference, expected) in [
            ("if err != nil { return err }", "if err != nil {\n\treturn nil, err\n}", 66.5174),
            ("Check the the error.", "Please check this error before the file is closed.", 12.5009),
            ("a", "b", 0.0),
            ("Same.", "same .", 100.0),
        ] {
            let score = bleu(text, reference);
            assert!((score - expected).abs() < 1e-3, "{text}: {score}");
        }
    }
}
