//! Removes a reasoning model's thoughts from its answer, where the server has not set them apart.

use std::sync::LazyLock;

use regex::Regex;

/// The marks that open thoughts and those that close them, in the families of models that are known.
const OPENING: &str = r"<(?:\w+:)?(?:NAME)>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel\|>analysis|<\|channel>thought|\AHere is my thought process:";
const CLOSING: &str = r"</(?:\w+:)?(?:NAME)>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<\|channel\|>final.{0,40}?<\|message\|>|<channel\|>|assistantfinal|Here is my response:";
/// The names of the tags that hold thoughts.
const NAMES: &str = "think|thinking|thoughts?|reason|reasoning|analysis|reflection|scratchpad";

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!("(?i)(?<opening>{OPENING})|{CLOSING}").replace("NAME", NAMES);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A model's text, with its thoughts taken out.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct WithoutReasoning {
    pub(crate) answer: String,
    pub(crate) had_reasoning: bool,
}

/// Takes the thoughts out of `text`. Some chat templates open them, so that only their end is in the text.
///
/// A mark that the `prompt` holds may be quoted code. It counts only if the text starts with thoughts.
pub(crate) fn strip_reasoning(text: &str, prompt: &str) -> WithoutReasoning {
    let text =
        if MARK.find(text.trim_start()).is_some_and(|mark| mark.start() == 0) { text.trim_start() } else { text };
    let mut answer = String::new();
    let mut copied_to = 0;
    let mut is_in_thoughts = false;
    for found in MARK.captures_iter(text) {
        let mark = found.get_match();
        let is_opening = found.name("opening").is_some();
        let is_past_first_thoughts = mark.start() > 0 && !is_in_thoughts;
        if is_past_first_thoughts
            && (prompt.contains(mark.as_str()) || is_within_answer(&text[copied_to..mark.start()], is_opening))
        {
            continue;
        }
        if is_opening && !is_in_thoughts {
            answer.push_str(&text[copied_to..mark.start()]);
        }
        is_in_thoughts = is_opening;
        copied_to = mark.end();
    }
    if !is_in_thoughts {
        answer.push_str(&text[copied_to..]);
    }
    WithoutReasoning { answer: answer.trim_start_matches(['\r', '\n']).to_owned(), had_reasoning: copied_to > 0 }
}

/// Returns whether a mark after `before` is part of the answer: it is in backticks, or opens within an open string or block.
fn is_within_answer(before: &str, is_opening: bool) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_in_code_span = line.ends_with('`') && !line.ends_with("```");
    let is_odd = |text: &str, pattern| text.matches(pattern).count() % 2 == 1;
    is_in_code_span || (is_opening && (is_odd(line, "\"") || is_odd(before, "```")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(text: &str, prompt: &str) -> String {
        strip_reasoning(text, prompt).answer
    }

    #[test]
    fn thoughts_are_dropped_whatever_wraps_them() {
        for (opening, closing) in [
            ("\n<think>", "</think>\n\n"),
            ("", "</think>"),
            ("<Thinking>", "</Thinking>"),
            ("<seed:think>", "</seed:think>"),
            ("<reasoning>a</reasoning><reflection>", "</reflection>"),
            ("[THINK]", "[/THINK]"),
            ("◁think▷", "◁/think▷"),
            ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
            ("analysis", "assistantfinal"),
            ("<|channel>thought\n", "<channel|>"),
            ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ] {
            let stripped = strip_reasoning(&format!("{opening}Perhaps {{\"a\": 1}}?{closing}{{}}"), "");
            assert_eq!(stripped, WithoutReasoning { answer: "{}".into(), had_reasoning: true }, "{opening}");
        }
    }

    #[test]
    fn thoughts_that_follow_the_answer_or_never_end_are_dropped_too() {
        assert_eq!(answer("{}<think>{\"a\": 1}</think>", ""), "{}");
        assert_eq!(answer("<think>{}", ""), "");
    }

    #[test]
    fn an_answer_may_quote_a_mark() {
        for (text, prompt) in [
            ("split(\"</think>\")", "find(\"</think>\")"),
            ("{\"message\": \"Wrap it in <reason> here.\"}", ""),
            ("{\"message\": \"It lacks `</analysis>`.\"}", ""),
        ] {
            assert_eq!(strip_reasoning(text, prompt), WithoutReasoning { answer: text.into(), had_reasoning: false });
        }
        assert_eq!(answer("<think>Hm.</think>a</think>", "</think>"), "a</think>");
    }
}
