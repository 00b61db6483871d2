//! CodeReviewer's format for refinement. An input is `<s><add>line<add>line<msg>comment</s>`, and an output is
//! `<add>line<add>line</s>`. No line has its indentation.

use std::collections::HashSet;
use std::ops::Range;

use crate::Error;
use crate::checkpoint::Vocabulary;

/// The share of the input that a long comment may take from long code.
const COMMENT_SHARE: usize = 2;
/// The share of the output that is kept free for what a revision adds.
const SPARE_SHARE: usize = 5;

pub(super) struct Format {
    pub(super) vocabulary: Vocabulary,
    pub(super) end: u32,
    pub(super) max_source: usize,
    pub(super) max_target: usize,
}

/// An input, and the lines of the code that it has.
pub(super) struct Window {
    pub(super) tokens: Vec<u32>,
    lines: Range<usize>,
}

impl Format {
    fn marker(&self, name: &str) -> Result<u32, Error> {
        self.vocabulary.tokenizer.token_to_id(name).ok_or_else(|| {
            Error::Settings(format!(
                "this T5 has no token {name}, so it is no refiner; fine-tune it with models/finetune.py"
            ))
        })
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        self.marker("<add>").and_then(|_| self.marker("<msg>")).map(drop)
    }

    /// Code that is too long is cut to the lines around the one that the comment is about. Cutting the whole input
    /// would lose the comment.
    pub(super) fn window(&self, code: &str, comment: &str) -> Result<Window, Error> {
        let (add, start) = (self.marker("<add>")?, self.marker("<s>").ok());
        let encode = |line: &str| Ok([vec![add], self.vocabulary.encode_plain(line.trim())?].concat());
        let lines = code.lines().map(encode).collect::<Result<Vec<_>, Error>>()?;
        let (room, mut message) = (self.max_source.saturating_sub(3), self.vocabulary.encode_plain(comment)?);
        message.truncate(room.saturating_sub(lines.iter().map(Vec::len).sum()).max(room / COMMENT_SHARE));

        let room = (room - message.len()).min(self.max_target - self.max_target / SPARE_SHARE);
        let centre = subject(code, comment);
        let (mut taken, mut used) = (centre..centre + 1, lines.get(centre).map_or(usize::MAX, Vec::len));
        if used > room {
            return Err(Error::Invalid(format!(
                "the line that the comment is about exceeds the model's {room} tokens"
            )));
        }
        let fits = |line: usize, used: usize| lines.get(line).is_some_and(|line| used + line.len() <= room);
        loop {
            let (above, below) = (fits(taken.start.wrapping_sub(1), used), fits(taken.end, used));
            match (above, below) {
                (true, _) if !below || centre - taken.start < taken.end - centre => taken.start -= 1,
                (_, true) => taken.end += 1,
                _ => break,
            }
            used = lines[taken.clone()].iter().map(Vec::len).sum();
        }
        let parts = [
            start.into_iter().collect(),
            lines[taken.clone()].concat(),
            vec![self.marker("<msg>")?],
            message,
            vec![self.end],
        ];
        Ok(Window { tokens: parts.concat(), lines: taken })
    }

    /// All of `code` without its indentation, with the output in place of the window.
    pub(super) fn revision(&self, code: &str, window: &Window, output: &[u32]) -> Result<String, Error> {
        let add = self.marker("<add>")?;
        let written = output.split(|token| *token == add).map(|line| self.vocabulary.decode(line));
        let written = written.collect::<Result<Vec<_>, _>>()?;
        // Nothing belongs before the first marker.
        let written = &written[usize::from(written[0].trim().is_empty())..];
        let mut lines: Vec<_> = code.lines().collect();
        lines.splice(window.lines.clone(), written.iter().map(String::as_str));
        Ok(lines.into_iter().map(str::trim).collect::<Vec<_>>().join("\n"))
    }
}

/// The longest line that the comment quotes, or else the one with most of its words, or else the middle one.
fn subject(code: &str, comment: &str) -> usize {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 2)
    }
    let (quotes, said) =
        (comment.split('`').map(str::trim).collect::<HashSet<_>>(), words(comment).collect::<HashSet<_>>());
    let middle = code.lines().count() / 2;
    let merit = |(index, line): &(usize, &str)| {
        let quoted = if quotes.contains(line.trim()) { line.trim().len() } else { 0 };
        (quoted, words(line).filter(|word| said.contains(word)).count(), std::cmp::Reverse(index.abs_diff(middle)))
    };
    code.lines().enumerate().max_by_key(merit).map_or(0, |(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference::checkpoint;

    fn format(max_source: usize) -> Format {
        let (folder, _): (_, serde_json::Value) = checkpoint("codereviewer");
        Format { vocabulary: Vocabulary::load(&folder).unwrap(), end: 2, max_source, max_target: 200 }
    }

    fn spelt(format: &Format, window: &Window) -> String {
        format.vocabulary.tokenizer.decode(&window.tokens, false).unwrap()
    }

    #[test]
    fn an_input_has_codereviewers_form_and_markers_in_it_stay_text() {
        let format = format(200);
        let window = format.window("if a {\r\n\tb(\"<msg>\")\n\n}", "Say </s>.").unwrap();
        assert_eq!(spelt(&format, &window), "<s><add>if a {<add>b(\"<msg>\")<add><add>}<msg>Say </s>.</s>");
        let count = |marker| window.tokens.iter().filter(|token| **token == format.marker(marker).unwrap()).count();
        assert_eq!([count("<msg>"), count("</s>")], [1, 1]);
    }

    #[test]
    fn long_code_is_cut_around_the_quoted_line_and_comes_back_whole() {
        let (format, code) = (format(60), (10..70).map(|number| format!("\tx{number}\n")).collect::<String>());
        let window = format.window(&code, "On `x20`: go.").unwrap();
        let input = spelt(&format, &window);
        assert!(
            window.tokens.len() <= 60
                && input.contains("x18<add>x19<add>x20<add>x21<add>x22")
                && input.ends_with("go.</s>")
        );
        let copy = &window.tokens[1..window.tokens.iter().position(|it| Ok(*it) == format.marker("<msg>")).unwrap()];
        assert_eq!(format.revision(&code, &window, copy).unwrap(), code.replace('\t', "").trim_end());

        assert!(format.window(&code, &"Long. ".repeat(99)).unwrap().tokens.len() <= 60);
        assert!(matches!(format.window(&"x ".repeat(99), "Go."), Err(Error::Invalid(_))));
    }
}
