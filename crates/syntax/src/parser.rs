//! Parsing source code within a budget.
//!
//! tree-sitter's error recovery can take time out of all proportion to the text. The budget counts the parser's steps,
//! and not seconds, so that the result never depends on the machine. A tree takes up to 140 times the memory of its text,
//! so the text's size is limited too.

use std::ops::ControlFlow;

use parking_lot::Mutex;
use tree_sitter::{ParseOptions, ParseState, Tree};

use crate::language::Language;

/// The bytes of text that earn one step, which is a hundred of the parser's operations. Valid code needs about one step
/// for fifty bytes.
const BYTES_PER_STEP: usize = 8;
/// The steps that any text may take, however short it is.
const BASE_STEPS: usize = 200;
/// The size of the largest text that is parsed.
pub const MAX_PARSED_BYTES: usize = 1 << 20;
/// The most bytes that one step of a review should parse, over all the files of a change.
pub const MAX_TOTAL_PARSED_BYTES: usize = 4 * MAX_PARSED_BYTES;
/// The size above which a text takes [`LARGE_PARSE`].
const LARGE_TEXT_BYTES: usize = 128 << 10;

/// The lock that lets one large text be parsed at a time, so that memory does not grow with the number of threads.
static LARGE_PARSE: Mutex<()> = Mutex::new(());

/// Parses a file. Returns `None` if its language has no grammar, or if it is too large or too slow to parse.
pub fn parse(path: &str, text: &str) -> Option<Tree> {
    Parser::for_path(path)?.parse(text)
}

/// A parser for one language. Use it instead of [`parse`] to read many texts of one file.
pub struct Parser {
    language: Language,
    inner: tree_sitter::Parser,
}

impl Parser {
    /// Returns a parser for the file's language, if that has a grammar.
    pub fn for_path(path: &str) -> Option<Self> {
        let language = Language::from_path(path)?;
        let mut inner = tree_sitter::Parser::new();
        inner.set_language(&language.grammar()).ok()?;
        Some(Self { language, inner })
    }

    pub fn language(&self) -> Language {
        self.language
    }

    /// Parses `text`. Returns `None` if it is too large or too slow to parse.
    pub fn parse(&mut self, text: &str) -> Option<Tree> {
        self.parse_within_budget(text, None)
    }

    /// Parses only the parts of `text` that differ from `edited_tree`, which [`Tree::edit`] has told of each edit.
    pub fn reparse(&mut self, text: &str, edited_tree: &Tree) -> Option<Tree> {
        self.parse_within_budget(text, Some(edited_tree))
    }

    fn parse_within_budget(&mut self, text: &str, edited_tree: Option<&Tree>) -> Option<Tree> {
        if text.len() > MAX_PARSED_BYTES {
            return None;
        }
        let _turn = (text.len() > LARGE_TEXT_BYTES).then(|| LARGE_PARSE.lock());
        let max_steps = text.len() / BYTES_PER_STEP + BASE_STEPS;
        let mut steps = 0;
        let mut count_step = |_: &ParseState| {
            steps += 1;
            if steps <= max_steps { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut count_step);
        let mut read_from = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        // Without a reset, the parser would resume a parse that ran out of budget.
        self.inner.reset();
        self.inner.parse_with_options(&mut read_from, edited_tree, Some(options))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_past_the_limit_is_not_parsed() {
        let comment = |bytes| "/".repeat(bytes);
        assert!(parse("a.go", &comment(MAX_PARSED_BYTES)).is_some());
        assert!(parse("a.go", &comment(MAX_PARSED_BYTES + 1)).is_none());
    }
}
