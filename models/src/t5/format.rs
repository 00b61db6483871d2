//! CodeReviewer's format for refinement.
//!
//! An input is `<s><add>line<add>line<msg>comment</s>`, and an output is `<add>line<add>line</s>`. No line has its
//! indentation. Code that is too long is cut to a window around the line that the comment is about, because
//! truncating the whole input would lose the comment.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::config::T5Config;
use crate::checkpoint::{Checkpoint, PromptTokenizer};
use crate::error::{Error, LoadError};

/// The number of markers in an input beside those of its lines: `<s>`, `<msg>` and `</s>`.
const FRAMING_TOKENS: usize = 3;
/// A long comment beside long code keeps one part in this many of the input.
const COMMENT_DIVISOR: usize = 2;
/// One part in this many of the output is kept free for what a revision adds.
const HEADROOM_DIVISOR: usize = 5;

/// A T5's tokenizer, and the limits on its inputs and outputs.
pub(super) struct RefinementFormat {
    pub(super) tokenizer: PromptTokenizer,
    pub(super) eos_token: u32,
    max_source_tokens: usize,
    pub(super) max_target_tokens: usize,
}

/// An input for the model, and the lines of the code that it holds.
pub(super) struct CodeWindow {
    pub(super) tokens: Vec<u32>,
    lines: Range<usize>,
}

impl RefinementFormat {
    pub(super) fn load(checkpoint: &Checkpoint) -> Result<Self, LoadError> {
        let T5Config { eos_token_id, max_source_tokens, max_target_tokens, .. } = T5Config::read(checkpoint)?;
        let tokenizer = PromptTokenizer::load(checkpoint)?;
        Ok(Self { tokenizer, eos_token: eos_token_id, max_source_tokens, max_target_tokens })
    }

    fn marker(&self, name: &str) -> Result<u32, Error> {
        self.tokenizer.token_id(name).ok_or_else(|| {
            Error::Settings(format!(
                "this T5 has no token {name}, so it is no refiner; fine-tune it with models/finetune.py"
            ))
        })
    }

    /// Fails if the vocabulary lacks the format's markers, as that of a T5 which was not fine-tuned does.
    pub(super) fn require_markers(&self) -> Result<(), Error> {
        self.marker("<add>")?;
        self.marker("<msg>")?;
        Ok(())
    }

    /// Builds the model's input from the comment and as many lines of `code` as fit.
    pub(super) fn encode(&self, code: &str, comment: &str) -> Result<CodeWindow, Error> {
        let add_marker = self.marker("<add>")?;
        let encode_line = |line: &str| Ok([vec![add_marker], self.tokenizer.encode_escaped(line.trim())?].concat());
        let lines = code.lines().map(encode_line).collect::<Result<Vec<_>, Error>>()?;

        let input_budget = self.max_source_tokens.saturating_sub(FRAMING_TOKENS);
        let code_tokens = lines.iter().map(Vec::len).sum();
        let mut comment_tokens = self.tokenizer.encode_escaped(comment)?;
        comment_tokens.truncate(input_budget.saturating_sub(code_tokens).max(input_budget / COMMENT_DIVISOR));

        let output_budget = self.max_target_tokens - self.max_target_tokens / HEADROOM_DIVISOR;
        let code_budget = (input_budget - comment_tokens.len()).min(output_budget);
        let window = lines_around(commented_line(code, comment), &lines, code_budget).ok_or_else(|| {
            Error::Invalid(format!("the line that the comment is about exceeds the model's {code_budget} tokens"))
        })?;

        let mut tokens = Vec::from_iter(self.tokenizer.token_id("<s>"));
        tokens.extend(lines[window.clone()].concat());
        tokens.push(self.marker("<msg>")?);
        tokens.extend(comment_tokens);
        tokens.push(self.eos_token);
        Ok(CodeWindow { tokens, lines: window })
    }

    /// Returns all of `code` without its indentation, with the model's output in place of the window.
    pub(super) fn apply_output(&self, code: &str, window: &CodeWindow, output: &[u32]) -> Result<String, Error> {
        let add_marker = self.marker("<add>")?;
        let new_lines = output.split(|token| *token == add_marker).map(|line| self.tokenizer.decode(line));
        let mut new_lines = new_lines.collect::<Result<Vec<_>, _>>()?;
        // The text before the first marker is a line only if the model left that marker out.
        if new_lines[0].trim().is_empty() {
            new_lines.remove(0);
        }
        let mut lines: Vec<_> = code.lines().collect();
        lines.splice(window.lines.clone(), new_lines.iter().map(String::as_str));
        Ok(lines.into_iter().map(str::trim).collect::<Vec<_>>().join("\n"))
    }
}

/// Grows a range of lines around `centre`, evenly to both sides, for as long as their tokens fit `budget`. Returns
/// `None` if not even that line fits.
fn lines_around(centre: usize, lines: &[Vec<u32>], budget: usize) -> Option<Range<usize>> {
    let mut remaining = budget.checked_sub(lines.get(centre)?.len())?;
    let mut window = centre..centre + 1;
    loop {
        let fits = |line: &Vec<u32>| line.len() <= remaining;
        let can_grow_up = lines[..window.start].last().is_some_and(fits);
        let can_grow_down = lines.get(window.end).is_some_and(fits);
        let is_shorter_above = centre - window.start < window.end - centre;
        if can_grow_up && (is_shorter_above || !can_grow_down) {
            window.start -= 1;
            remaining -= lines[window.start].len();
        } else if can_grow_down {
            remaining -= lines[window.end].len();
            window.end += 1;
        } else {
            return Some(window);
        }
    }
}

/// Returns the index of the line that `comment` is most likely about: the longest one that it quotes, or else the one
/// with most of its words, or else the middle one.
fn commented_line(code: &str, comment: &str) -> usize {
    let quotes: HashSet<_> = comment.split('`').map(str::trim).collect();
    let comment_words: HashSet<_> = words(comment).collect();
    let middle = code.lines().count() / 2;
    let rank = |(index, line): &(usize, &str)| {
        let quoted_len = if quotes.contains(line.trim()) { line.trim().len() } else { 0 };
        let shared_words = words(line).filter(|word| comment_words.contains(word)).count();
        (quoted_len, shared_words, Reverse(index.abs_diff(middle)))
    };
    code.lines().enumerate().max_by_key(rank).map_or(0, |(index, _)| index)
}

/// Returns the words and identifiers of `text` that are longer than two bytes.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| word.len() > 2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::reference_checkpoint;

    fn format_with_input_limit(max_source_tokens: usize) -> RefinementFormat {
        let tokenizer = PromptTokenizer::load(&reference_checkpoint("codereviewer")).unwrap();
        RefinementFormat { tokenizer, eos_token: 2, max_source_tokens, max_target_tokens: 200 }
    }

    #[test]
    fn an_input_has_codereviewers_form_and_markers_in_it_stay_text() {
        let format = format_with_input_limit(200);
        let window = format.encode("if a {\r\n\tb(\"<msg>\")\n\n}", "Say </s>.").unwrap();
        let input = format.tokenizer.decode_with_special_tokens(&window.tokens);
        assert_eq!(input, "<s><add>if a {<add>b(\"<msg>\")<add><add>}<msg>Say </s>.</s>");
        let count = |marker| window.tokens.iter().filter(|token| **token == format.marker(marker).unwrap()).count();
        assert_eq!(count("<msg>"), 1);
        assert_eq!(count("</s>"), 1);
    }

    #[test]
    fn long_code_is_cut_around_the_quoted_line_and_comes_back_whole() {
        let format = format_with_input_limit(60);
        let code: String = (10..70).map(|number| format!("\tx{number}\n")).collect();
        let window = format.encode(&code, "On `x20`: go.").unwrap();
        let input = format.tokenizer.decode_with_special_tokens(&window.tokens);
        assert!(window.tokens.len() <= 60);
        assert!(input.contains("x18<add>x19<add>x20<add>x21<add>x22"));
        assert!(input.ends_with("go.</s>"));

        let message_marker = format.marker("<msg>").unwrap();
        let code_end = window.tokens.iter().position(|token| *token == message_marker).unwrap();
        let unchanged = &window.tokens[1..code_end];
        assert_eq!(format.apply_output(&code, &window, unchanged).unwrap(), code.replace('\t', "").trim_end());

        assert!(format.encode(&code, &"Long. ".repeat(99)).unwrap().tokens.len() <= 60);
        assert!(matches!(format.encode(&"x ".repeat(99), "Go."), Err(Error::Invalid(_))));
    }
}
