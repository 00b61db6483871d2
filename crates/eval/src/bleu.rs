//! BLEU-4 of one text, from 0 to 100. One is added to the counts of longer grams, so that a short text scores too.

use std::collections::HashMap;

const LONGEST_GRAM: usize = 4;

/// Letter case is ignored, and each sign is a token of its own.
pub(crate) fn bleu(text: &str, reference: &str) -> f64 {
    let (text, reference) = (text.to_lowercase(), reference.to_lowercase());
    let (text, reference) = (tokens(&text), tokens(&reference));
    if text.is_empty() {
        return if reference.is_empty() { 100.0 } else { 0.0 };
    }
    let log_precisions = (1..=LONGEST_GRAM).map(|length| {
        let mut unused = HashMap::<_, usize>::new();
        reference.windows(length).for_each(|gram| *unused.entry(gram).or_default() += 1);
        let mut take = |gram| unused.get_mut(gram).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        let (matches, extra) = (text.windows(length).filter(|&gram| take(gram)).count(), usize::from(length > 1));
        ((matches + extra) as f64 / (text.windows(length).count() + extra) as f64).ln()
    });
    let brevity = (1.0 - reference.len() as f64 / text.len() as f64).min(0.0);
    100.0 * (log_precisions.sum::<f64>() / LONGEST_GRAM as f64 + brevity).exp()
}

fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}

#[cfg(test)]
mod tests {
    /// The figures are sacreBLEU's for the same tokens, with `smooth_method="add-k"`.
    #[test]
    fn scores_are_those_of_an_independent_implementation() {
        for (text, reference, expected) in [
            ("if err != nil { return err }", "if err != nil {\n\treturn nil, err\n}", 66.5174),
            ("Check the the error.", "Please check this error before the file is closed.", 12.5009),
            ("a", "b", 0.0),
            ("Same.", "same .", 100.0),
        ] {
            assert!((super::bleu(text, reference) - expected).abs() < 1e-3, "{text}: {}", super::bleu(text, reference));
        }
    }
}
