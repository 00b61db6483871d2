//! Removes a reasoning model's think block from its answer.

use crate::error::Error;
use crate::prompt::Prompt;

const THINK_START: &str = "<think>";
const THINK_END: &str = "</think>";

/// Returns what follows the think block, or [`Error::Empty`] if nothing does.
///
/// Some chat templates open the block themselves, so that only its end is in the text.
pub(crate) fn strip_reasoning(text: &str, prompt: &Prompt) -> Result<String, Error> {
    let starts_with_reasoning = text.trim_start().starts_with(THINK_START);
    let answer = match text.split_once(THINK_END) {
        // If the code under review holds the tag, an answer may be quoting it.
        Some((_, after)) if starts_with_reasoning || !prompt.input.contains(THINK_END) => after,
        None if starts_with_reasoning => "",
        _ => text,
    };
    if answer.trim().is_empty() {
        return Err(Error::Empty);
    }
    Ok(answer.trim_start_matches(['\r', '\n']).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(text: &str, input: &str) -> Result<String, Error> {
        strip_reasoning(text, &Prompt { input: input.into(), ..Prompt::default() })
    }

    #[test]
    fn reasoning_is_dropped_even_when_it_holds_json() {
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
