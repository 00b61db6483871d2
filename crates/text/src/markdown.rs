//! Other people's text inside Markdown, where a forge would otherwise link it, notify people, or obey it.

use crate::quoting::most_backticks;
use crate::{fence, inline, printable};

/// `source` as one paragraph of plain text. Only its code spans keep their meaning.
pub fn text(source: &str) -> String {
    let source = inline(source);
    let pieces: Vec<_> = source.split('`').collect();
    // Backticks that do not pair up simply are read as characters.
    let has_spans = pieces.len() % 2 == 1 && !source.contains("``");
    let mut runs = Runs::default();
    for (index, piece) in if has_spans { pieces } else { vec![source.as_str()] }.into_iter().enumerate() {
        if index % 2 == 1 {
            runs.push(true, piece);
            continue;
        }
        for word in piece.split_inclusive(' ') {
            let bare = word.trim_end_matches([' ', ',', ';', '.']);
            runs.push(is_found_after_rendering(bare), bare);
            runs.push(false, &word[bare.len()..]);
        }
    }
    let rendered: String =
        runs.0.iter().map(|(is_code, run)| if *is_code { code_span(run) } else { escape(run) }).collect();
    // What is harmless further on starts a list, a GitLab quick action or a CI runner's command at the start of a line.
    let digits = rendered.len() - rendered.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let starts_block =
        rendered[digits..].starts_with(if digits > 0 { &['.', ')'][..] } else { &['-', '+', '/', '=', ':'] });
    if starts_block { format!("{}\\{}", &rendered[..digits], &rendered[digits..]) } else { rendered }
}

/// Text and code, in turn. Two code spans may not touch, because their backticks would join.
#[derive(Default)]
struct Runs(Vec<(bool, String)>);

impl Runs {
    fn push(&mut self, is_code: bool, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((was_code, run)) if *was_code == is_code => run.push_str(text),
            _ => self.0.push((is_code, text.to_owned())),
        }
    }
}

/// Forges look for mentions, references and addresses in the rendered page, where an escape is gone. They skip code.
fn is_found_after_rendering(word: &str) -> bool {
    let word = word.to_lowercase();
    let is_reference = word.as_bytes().windows(2).any(|pair| b"#!".contains(&pair[0]) && pair[1].is_ascii_digit());
    is_reference || ["@", "://", "www.", "gh-"].iter().any(|sign| word.contains(sign))
}

fn escape(text: &str) -> String {
    text.chars().flat_map(|c| "\\`*_[]<>#|~&$!%{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// `code` on one line, between more backticks than it holds.
pub fn code_span(code: &str) -> String {
    let code = printable(&code.replace('\n', " "));
    let ticks = "`".repeat(most_backticks(&code) + 1);
    // A renderer drops one space from each end, if both have one.
    let needs_room =
        code.is_empty() || (!code.trim().is_empty() && (code.starts_with(['`', ' ']) || code.ends_with('`')));
    let room = if needs_room { " " } else { "" };
    format!("{ticks}{room}{code}{room}{ticks}")
}

pub fn code_block(language: &str, code: &str) -> String {
    let code = printable(code);
    let fence = fence(&code);
    format!("{fence}{language}\n{code}\n{fence}")
}

/// `label`, which is Markdown already, as a link if `url` is a plain web address.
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
    fn only_a_plain_web_address_becomes_a_link() {
        assert_eq!(link("a", "https://x.test/(1)#r"), "[a](<https://x.test/(1)#r>)");
        for url in ["", "javascript:alert(1)", "https://x.test/>) [b](c"] {
            assert_eq!(link("a", url), "a");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_renderer_sees_one_paragraph_of_the_same_characters(source in r"([ -/:-@\[-`{-~\n]|``?|a|1| ){0,12}") {
            let rendered = text(&source);
            let mut shown = String::new();
            for event in Parser::new_ext(&rendered, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH) {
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
