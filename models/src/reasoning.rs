//! Removes a reasoning model's thoughts from its answer, where the server has not set them apart.

use std::sync::LazyLock;

use regex::Regex;

/// The marks that open thoughts and those that close them, in the families of models that are known.
const OPENING: &str = r"<(?:\w+:)?(?:NAME)>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel\|>analysis|<\|channel>thought|<details type=.reasoning[^>]*>|\AHere is my thought process:";
const CLOSING: &str = r"</(?:\w+:)?(?:NAME)>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<\|channel\|>final.{0,40}?<\|message\|>|<channel\|>|assistantfinal|Here is my response:|\[BEGIN FINAL RESPONSE\]|\bFinal answer:\**|</details>";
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
/// A mark that stands in a string or a code block is part of the answer. It is likelier to if the `prompt` holds it too.
pub(crate) fn strip_reasoning(text: &str, prompt: &str) -> WithoutReasoning {
    let text =
        if MARK.find(text.trim_start()).is_some_and(|mark| mark.start() == 0) { text.trim_start() } else { text };
    let mut answer = String::new();
    let mut copied_to = 0;
    let mut is_in_thoughts = false;
    for found in MARK.captures_iter(text) {
        let mark = found.get_match();
        let is_opening = found.name("opening").is_some();
        let before = &text[copied_to..mark.start()];
        let has_answer_begun = before.trim_start().starts_with(['{', '[', '`']);
        let may_be_code = !is_in_thoughts && (is_opening || has_answer_begun || prompt.contains(mark.as_str()));
        // HTML's own tag closes thoughts only after an opening one.
        let is_plain_html = !is_in_thoughts && mark.as_str().eq_ignore_ascii_case("</details>");
        if is_plain_html || is_quoted(before, &text[mark.end()..]) || (may_be_code && has_open_string_or_block(before))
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

/// Returns whether the mark between `before` and `after` has a quotation mark or a backtick on each side.
fn is_quoted(before: &str, after: &str) -> bool {
    let quotes = ['"', '\'', '`'];
    before.ends_with(quotes) && after.trim_start_matches('\\').starts_with(quotes) && !after.starts_with("```")
}

/// Returns whether `text` ends within a fenced block, or within a string on its last line.
fn has_open_string_or_block(text: &str) -> bool {
    let line = text.rsplit('\n').next().unwrap_or_default().replace("\\\"", "");
    line.matches('"').count() % 2 == 1 || text.matches("```").count() % 2 == 1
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
            ("<details type=\"reasoning\">", "</details>"),
            ("Draft: ", "\nFinal answer:"),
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
            ("{\"message\": \"It never strips </think> here.\"}", ""),
            ("```\n</details>\nfinal answer: 4\n```", ""),
            ("{\"message\": \"It lacks `</analysis>`.\"}", ""),
        ] {
            assert_eq!(strip_reasoning(text, prompt), WithoutReasoning { answer: text.into(), had_reasoning: false });
        }
        assert_eq!(answer("<think>Is \"</think>\" code?</think>a", "</think>"), "a");
        assert_eq!(answer("A draft.</think>a", "</think>"), "a");
    }
}
