//! The languages that have a grammar, and parsing within a budget.

use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, Parser, Tree};

/// Error recovery can take time out of all proportion. A step is a hundred of the parser's operations, and sound code
/// needs about one for fifty bytes. Steps are counted, and not seconds, so that the result never depends on the machine.
const BYTES_PER_STEP: usize = 8;
const SPARE_STEPS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Go,
    Python,
    Rust,
    TypeScript,
    Tsx,
    JavaScript,
    Java,
    C,
    Cpp,
}

pub(crate) struct Reader {
    pub(super) language: Language,
    parser: Parser,
}

impl Reader {
    pub(crate) fn for_path(path: &str) -> Option<Self> {
        let (language, grammar) = match path.rsplit_once('.')?.1.to_lowercase().as_str() {
            "go" => (Language::Go, tree_sitter_go::LANGUAGE),
            "py" | "pyi" => (Language::Python, tree_sitter_python::LANGUAGE),
            "rs" => (Language::Rust, tree_sitter_rust::LANGUAGE),
            "ts" | "mts" | "cts" => (Language::TypeScript, tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
            "tsx" => (Language::Tsx, tree_sitter_typescript::LANGUAGE_TSX),
            "js" | "jsx" | "mjs" | "cjs" => (Language::JavaScript, tree_sitter_javascript::LANGUAGE),
            "java" => (Language::Java, tree_sitter_java::LANGUAGE),
            "c" => (Language::C, tree_sitter_c::LANGUAGE),
            // A header may be either, and C++'s grammar reads nearly all C.
            "h" | "hh" | "hpp" | "hxx" | "cc" | "cpp" | "cxx" | "cu" => (Language::Cpp, tree_sitter_cpp::LANGUAGE),
            _ => return None,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        Some(Self { language, parser })
    }

    pub(super) fn parse(&mut self, text: &str) -> Option<Tree> {
        self.parse_from(None, text)
    }

    /// Parses only what differs from `edited`, a tree that has been told of each edit.
    pub(super) fn parse_from(&mut self, edited: Option<&Tree>, text: &str) -> Option<Tree> {
        let mut steps = 0..text.len() / BYTES_PER_STEP + SPARE_STEPS;
        let mut budget =
            |_: &_| if steps.next().is_some() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let options = ParseOptions::new().progress_callback(&mut budget);
        // Otherwise it would take up a parse that was stopped.
        self.parser.reset();
        self.parser.parse_with_options(
            &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
            edited,
            Some(options),
        )
    }
}
