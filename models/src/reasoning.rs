//! Keeps a model's thoughts out of its answer.

use crate::{Error, Prompt};

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// What follows the think block. Some templates open the block themselves, so that only its end is in the text.
pub(crate) fn answer_of(text: &str, prompt: &Prompt) -> Result<String, Error> {
    let opened = text.trim_start().starts_with(OPEN);
    let answer = match text.split_once(CLOSE) {
        // If the code under review holds the tag, an answer may be quoting it.
        Some((_, after)) if opened || !prompt.input.contains(CLOSE) => after,
        None if opened => "",
        _ => text,
    };
    if answer.trim().is_empty() { Err(Error::Empty) } else { Ok(answer.trim_start_matches(['\r', '\n']).to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(text: &str, input: &str) -> Result<String, Error> {
        answer_of(text, &Prompt { input: input.into(), ..Prompt::default() })
    }

    #[test]
    fn thoughts_are_dropped_even_when_they_hold_json() {
        assert_eq!(answer("\n<think>{\"a\": 1}</think>\n\n{}", "").unwrap(), "{}");
        assert_eq!(answer("{\"a\": 1}, or not?</think>{}", "").unwrap(), "{}");
        for text in ["<think>{}", "<think>{}</think>\n", " \n"] {
            assert_eq!(answer(text, ""), Err(Error::Empty), "{text}");
        }
    }

    #[test]
    fn a_tag_that_the_input_holds_may_be_quoted() {
        assert_eq!(answer("split(\"</think>\")", "find(\"</think>\")").unwrap(), "split(\"</think>\")");
    }
}
