//! The texts by which threads, findings and changed lines are matched with each other.
//!
//! The index stores their vectors, so a change to how a topic is made needs a new index format.

use std::collections::BTreeSet;

use precedent_text::abbreviate;

use super::terms::Terms;
use super::wording::prose;

/// The fewest terms that make code distinctive. A line with fewer, such as `}` or `return`, could be anywhere.
const MIN_TERMS: usize = 2;
/// The most lines in the code of a comment's topic.
const MAX_TOPIC_LINES: usize = 5;
/// The most characters of one line in a topic. It belongs to the index format, unlike the limit for prompts.
const MAX_TOPIC_LINE_CHARS: usize = 400;

/// The words of a comment, and the code that they are about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Topic {
    pub words: String,
    pub code: String,
}

impl Topic {
    /// Makes the topic of a comment or a finding that is on the last of `lines`.
    ///
    /// The code is that line. If it is not distinctive, the lines above are added until it is, up to five in all.
    pub fn from_comment<'a>(comment: &str, lines: impl DoubleEndedIterator<Item = &'a str>) -> Self {
        let mut code = String::new();
        for line in lines.rev().map(str::trim).filter(|line| !line.is_empty()).take(MAX_TOPIC_LINES) {
            code = format!("{}\n{code}", abbreviate(line, MAX_TOPIC_LINE_CHARS));
            if is_distinctive(&code) {
                break;
            }
        }
        let mut words = prose(comment);
        // A comment that is only a suggestion block has no prose.
        if words.is_empty() {
            words = abbreviate(comment, MAX_TOPIC_LINE_CHARS);
        }
        Self { words, code: code.trim_end().to_owned() }
    }

    /// Makes one topic for each distinctive line, or for each line if none is distinctive.
    ///
    /// The topics are sorted and distinct, so their order tells nothing of where the lines are. Nobody has commented
    /// on the lines yet, so each line serves as its own words: a comment tends to name what it is about.
    pub fn from_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        let lines = lines.into_iter().map(|line| abbreviate(line.trim(), MAX_TOPIC_LINE_CHARS));
        let lines: BTreeSet<_> = lines.filter(|line| !line.is_empty()).collect();
        let (distinctive, others): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| is_distinctive(line));
        let chosen = if distinctive.is_empty() { others } else { distinctive };
        chosen.into_iter().map(|line| Self { words: line.clone(), code: line }).collect()
    }

    /// Returns the two texts that are embedded: the words, then the code.
    pub fn texts(&self) -> [&str; 2] {
        [&self.words, &self.code]
    }
}

fn is_distinctive(code: &str) -> bool {
    Terms::from_code(code).hashes().len() >= MIN_TERMS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ReviewComment;

    fn topic_code(diff_hunk: &str, in_reply_to: &str) -> Option<String> {
        let comment =
            ReviewComment { diff_hunk: diff_hunk.into(), in_reply_to: in_reply_to.into(), ..ReviewComment::default() };
        comment.topic().map(|topic| topic.code)
    }

    #[test]
    fn a_thread_is_about_its_last_line_and_as_many_above_as_make_it_distinctive() {
        let hunk = "@@ -1,40 +1,41 @@ func f() {\n a()\n+\t@lock(b)\r\n";
        let ending_in_a_brace = format!("{hunk} \n-}}\n\\ No newline at end of file");
        assert_eq!(topic_code(hunk, "").as_deref(), Some("@lock(b)"));
        assert_eq!(topic_code(&ending_in_a_brace, "").as_deref(), Some("@lock(b)\n}"));
        assert_eq!(topic_code(hunk, "1"), None, "a reply has no topic");
        assert_eq!(topic_code("", ""), None, "a comment on a whole file has no topic");
    }

    #[test]
    fn changed_lines_give_the_same_topics_in_any_order() {
        let lines = ["}", "x := open(p)", "", "\tdefer x.Close()", "x := open(p)"];
        let topics = Topic::from_lines(lines);
        let code: Vec<_> = topics.iter().map(|topic| topic.code.as_str()).collect();
        assert_eq!(code, ["defer x.Close()", "x := open(p)"]);
        assert_eq!(Topic::from_lines(lines.into_iter().rev()), topics);
        assert_eq!(Topic::from_lines(["}", " "]).len(), 1);
    }
}
