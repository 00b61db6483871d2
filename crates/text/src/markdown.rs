//! Writing other people's text into Markdown, where a forge would otherwise link it, notify people, or obey it.

use crate::quoting::{fence, inline, longest_backtick_run, printable};

/// The characters that mean something anywhere in a paragraph, to Markdown or to a forge.
const SPECIAL_CHARS: &str = "\\`*_[]<>#|~&$!%{}";

/// Returns `source` as one paragraph of plain text. Only its code spans keep their meaning.
pub fn text(source: &str) -> String {
    let source = inline(source);
    // Backticks that do not simply pair up are read as characters.
    let has_code_spans = source.matches('`').count().is_multiple_of(2) && !source.contains("``");
    let pieces = if has_code_spans { source.split('`').collect() } else { vec![source.as_str()] };
    let mut paragraph = Paragraph::default();
    for (index, piece) in pieces.into_iter().enumerate() {
        if index % 2 == 1 {
            paragraph.push(Style::Code, piece);
        } else {
            paragraph.push_prose(piece);
        }
    }
    escape_block_start(paragraph.render())
}

/// Returns a longer `source` as blocks. Its paragraphs, the items of its lists and its code blocks keep their meaning.
pub fn blocks(source: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut lines = source.lines().peekable();
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    while let Some(line) = lines.next() {
        if is_fence(line) {
            // The space keeps a line from being a quick action, and no language keeps the block from being a suggestion.
            let code: Vec<_> =
                lines.by_ref().take_while(|line| !is_fence(line)).map(|line| format!(" {line}")).collect();
            blocks.push(code_block("", &code.join("\n")));
        } else if let Some(first) = list_item(line) {
            let further = std::iter::from_fn(|| lines.next_if_map(|line| list_item(line).ok_or(line)));
            blocks.push(Vec::from_iter([first].into_iter().chain(further)).join("\n"));
        } else if !line.trim().is_empty() {
            let goes_on = |line: &&str| !line.trim().is_empty() && !is_fence(line) && list_item(line).is_none();
            let further = std::iter::from_fn(|| lines.next_if(goes_on));
            blocks.push(text(&Vec::from_iter([line].into_iter().chain(further)).join(" ")));
        }
    }
    blocks
}

fn list_item(line: &str) -> Option<String> {
    let (sign, item) = line.trim_start().split_once(' ')?;
    let is_number = sign.strip_suffix('.').is_some_and(|digits| digits.parse::<u8>().is_ok());
    (is_number || sign == "-" || sign == "*").then(|| format!("{sign} {}", text(item)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Plain,
    Code,
}

/// Runs of plain text and of code, in turn. Two code spans may not touch, because their backticks would join.
#[derive(Default)]
struct Paragraph {
    runs: Vec<(Style, String)>,
}

impl Paragraph {
    fn push(&mut self, style: Style, text: &str) {
        if text.is_empty() {
            return;
        }
        match self.runs.last_mut() {
            Some((last_style, run)) if *last_style == style => run.push_str(text),
            _ => self.runs.push((style, text.to_owned())),
        }
    }

    /// Adds prose, and makes code of each word that a forge would link.
    fn push_prose(&mut self, prose: &str) {
        for piece in prose.split_inclusive(' ') {
            let word = piece.trim_end_matches([' ', ',', ';', '.']);
            self.push(if is_autolinked(word) { Style::Code } else { Style::Plain }, word);
            self.push(Style::Plain, &piece[word.len()..]);
        }
    }

    fn render(&self) -> String {
        let render_run = |(style, run): &(Style, String)| match style {
            Style::Plain => escape(run),
            Style::Code => code_span(run),
        };
        self.runs.iter().map(render_run).collect()
    }
}

/// Returns whether a forge would take `word` for a mention, a reference or an address.
///
/// Forges look for those in the rendered page, where an escape is gone. They skip code.
fn is_autolinked(word: &str) -> bool {
    let word = word.to_lowercase();
    let is_reference = word.as_bytes().windows(2).any(|pair| matches!(pair, [b'#' | b'!', b'0'..=b'9']));
    is_reference || ["@", "://", "www.", "gh-"].iter().any(|sign| word.contains(sign))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if SPECIAL_CHARS.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Escapes a sign that is harmless within a line, but at its start begins a list, a GitLab quick action or a CI
/// runner's command.
fn escape_block_start(mut line: String) -> String {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let block_signs: &[char] = if digits > 0 { &['.', ')'] } else { &['-', '+', '/', '=', ':'] };
    if line[digits..].starts_with(block_signs) {
        line.insert(digits, '\\');
    }
    line
}

/// Returns `code` on one line, between more backticks than it holds.
pub fn code_span(code: &str) -> String {
    let code = printable(&code.replace('\n', " "));
    let backticks = "`".repeat(longest_backtick_run(&code) + 1);
    // A renderer drops one space from each end, if both have one and the code is not all spaces.
    let has_fragile_end = code.starts_with(['`', ' ']) || code.ends_with('`');
    let needs_padding = code.is_empty() || (has_fragile_end && !code.trim().is_empty());
    let padding = if needs_padding { " " } else { "" };
    format!("{backticks}{padding}{code}{padding}{backticks}")
}

/// Returns `code` in a fenced block that nothing in it can close.
pub fn code_block(language: &str, code: &str) -> String {
    let code = printable(code);
    let fence = fence(&code);
    format!("{fence}{language}\n{code}\n{fence}")
}

/// Returns `label`, which is Markdown already, as a link if `url` is a plain web address, and otherwise alone.
pub fn link(label: &str, url: &str) -> String {
    let is_plain = url.chars().all(|c| c.is_ascii_graphic() && !"<>\\`[]".contains(c));
    let is_web = url.starts_with("https://") || url.starts_with("http://");
    if is_plain && is_web { format!("[{label}](<{url}>)") } else { label.to_owned() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn prose_stays_readable_and_notifies_nobody() {
        assert_eq!(text("`f` is nil,\nso (a.b) fails."), "`f` is nil, so (a.b) fails.");
        assert_eq!(
            text("Ask @all about #12 or !3 at https://x.test"),
            "Ask `@all` about `#12` or `!3` at `https://x.test`"
        );
        assert_eq!(text("/approve <img src=x> ![a](b)"), "\\/approve \\<img src=x\\> \\!\\[a\\](b)");
    }

    #[test]
    fn a_longer_text_keeps_its_shape_and_nothing_else() {
        let source = "It fails,\r\n@all.\n\n/close\n- one <b>\n2. two\n```suggestion\n/merge\n```\n```\nopen";
        let expected =
            ["It fails, `@all`.", "\\/close", "- one \\<b\\>\n2. two", "```\n /merge\n```", "```\n open\n```"];
        assert_eq!(blocks(source), expected);
    }

    #[test]
    fn only_a_plain_web_address_becomes_a_link() {
        assert_eq!(link("a", "https://x.test/(1)#r"), "[a](<https://x.test/(1)#r>)");
        for url in ["", "javascript:alert(1)", "https://x.test/>) [b](c"] {
            assert_eq!(link("a", url), "a");
        }
    }

    fn seeded() -> ProptestConfig {
        ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_renderer_sees_one_paragraph_of_the_same_characters(source in r"([ -/:-@\[-`{-~\n]|``?|a|1| ){0,12}") {
            let rendered = text(&source);
            let mut shown = String::new();
            let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
            for event in Parser::new_ext(&rendered, options) {
                match event {
                    Event::Text(text) if !text.contains('@') => shown += &text,
                    Event::Code(code) => shown += &code,
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{other:?} in {rendered:?}"),
                }
            }
            prop_assert_eq!(shown.replace('`', ""), inline(&source).replace('`', ""), "{}", rendered);
        }
    }
}
