//! Telling whether an edit breaks a file's syntax.
//!
//! Errors are counted before and after the edit, so code that was broken already is not blamed on it. A hunk rarely
//! parses alone. It is therefore tried in each scope that it may stand in, with its brackets balanced.

use std::sync::Arc;

use parking_lot::Mutex;
use tree_sitter::{InputEdit, Node, Point, Tree};

use crate::brackets::missing_closers;
use crate::config;
use crate::language::Language;
use crate::lines::indentation;
use crate::parser::Parser;
use crate::walk::{Visit, Walk};

/// Returns whether `after` has more syntax errors than `before`.
///
/// Unless they are `whole` files, each is one side of a hunk. YAML, JSON and TOML are checked too. A file in any other
/// language without a grammar has no errors.
pub fn adds_syntax_error(path: &str, before: &[&str], after: &[&str], whole: bool) -> bool {
    EditChecker::default().adds_syntax_error(path, before, after, whole)
}

/// Checks many edits. It keeps the tree of the last file, so that another edit of that file is parsed only where it differs.
#[derive(Default)]
pub struct EditChecker {
    last_file: Mutex<Option<Arc<ParsedFile>>>,
}

struct ParsedFile {
    language: Language,
    text: String,
    /// The tree and the number of its errors, unless the text is too large or too slow to parse.
    parsed: Option<(Tree, usize)>,
}

impl EditChecker {
    /// Does as [`adds_syntax_error`].
    pub fn adds_syntax_error(&self, path: &str, before: &[&str], after: &[&str], whole: bool) -> bool {
        match Parser::for_path(path) {
            Some(mut parser) if whole => self.adds_error_to_file(&mut parser, before, after),
            Some(mut parser) => adds_error_to_hunk(&mut parser, before, after),
            None => config::is_valid(path, before, whole) && !config::is_valid(path, after, whole),
        }
    }

    fn adds_error_to_file(&self, parser: &mut Parser, before: &[&str], after: &[&str]) -> bool {
        let file = self.parse(parser, file_text(before));
        let Some((tree, errors_before)) = &file.parsed else { return false };
        let mut tree = tree.clone();
        tree.edit(&edit_between(before, after));
        let edited = parser.reparse(&file_text(after), &tree);
        edited.is_none_or(|edited| count_errors_in_tree(parser.language(), &edited) > *errors_before)
    }

    fn parse(&self, parser: &mut Parser, text: String) -> Arc<ParsedFile> {
        let language = parser.language();
        let mut last_file = self.last_file.lock();
        last_file.take_if(|file| file.language != language || file.text != text);
        let file = last_file.get_or_insert_with(|| {
            let parsed = parser.parse(&text).map(|tree| {
                let errors = count_errors_in_tree(language, &tree);
                (tree, errors)
            });
            Arc::new(ParsedFile { language, text, parsed })
        });
        file.clone()
    }
}

fn file_text(lines: &[&str]) -> String {
    if lines.is_empty() { String::new() } else { lines.join("\n") + "\n" }
}

/// Returns the one edit that replaces everything between the lines that both versions start and end with.
fn edit_between(before: &[&str], after: &[&str]) -> InputEdit {
    let same_start = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    let from_end = before[same_start..].iter().rev().zip(after[same_start..].iter().rev());
    let same_end = from_end.take_while(|(old, new)| old == new).count();
    let end_of = |lines: &[&str]| (lines.iter().map(|line| line.len() + 1).sum(), Point::new(lines.len(), 0));
    let (start_byte, start_position) = end_of(&before[..same_start]);
    let (old_end_byte, old_end_position) = end_of(&before[..before.len() - same_end]);
    let (new_end_byte, new_end_position) = end_of(&after[..after.len() - same_end]);
    InputEdit { start_byte, old_end_byte, new_end_byte, start_position, old_end_position, new_end_position }
}

fn adds_error_to_hunk(parser: &mut Parser, before: &[&str], after: &[&str]) -> bool {
    let language = parser.language();
    let mut errors_in = |scope: &str, lines: &[&str]| count_errors(parser, &complete_hunk(language, scope, lines));
    let scopes = enclosing_scopes(language);
    let errors_before: Vec<_> = scopes.iter().map(|scope| errors_in(scope, before)).collect();
    let fewest = errors_before.iter().copied().min().unwrap_or(0);
    // The hunk may stand in any of the scopes that suit it best, so the edit must break it in all of them.
    let mut best_scopes = scopes.iter().zip(errors_before).filter(|&(_, errors)| errors == fewest);
    best_scopes.all(|(scope, _)| errors_in(scope, after) > fewest)
}

/// Returns the opening text of each scope that a hunk may stand in: the file, a function, a type, a switch or a
/// literal.
fn enclosing_scopes(language: Language) -> &'static [&'static str] {
    match language {
        Language::Python => &[""],
        Language::Go => &["", "func f() {", "type t struct {", "func f() { switch { case a:", "var _ = t{"],
        Language::Rust => &["", "fn f() {", "struct S {", "fn f() { match a {"],
        Language::TypeScript | Language::Tsx | Language::JavaScript => &["", "function f() {", "class C {", "x = {"],
        Language::Java => &["", "class C {", "class C { void f() {"],
        Language::C | Language::Cpp => &["", "void f() {", "struct s {"],
    }
}

/// Makes a file of a hunk: puts `lines` in `scope`, opens the blocks that they close, and closes those that they open.
fn complete_hunk(language: Language, scope: &str, lines: &[&str]) -> String {
    let is_python = language == Language::Python;
    let openers = if is_python { indented_block_openers(lines) } else { braced_block_openers(scope, lines) };
    let mut text = format!("{scope}\n{openers}{}\n", lines.join("\n"));
    if is_python
        && let Some(last) = lines.last()
        && last.trim_end().ends_with(':')
    {
        text += &format!("{} pass\n", &last[..indentation(last)]);
    }
    for closer in missing_closers(&text).into_iter().rev() {
        text.extend([closer, '\n']);
    }
    if language.is_c_or_cpp() {
        text.push(';');
    }
    text
}

/// Returns an `if` line for each level of indentation that encloses the first of these Python lines.
fn indented_block_openers(lines: &[&str]) -> String {
    let code_lines = lines.iter().filter(|line| !line.trim().is_empty());
    let mut levels = Vec::<usize>::new();
    for width in code_lines.map(|line| indentation(line)).chain([0]) {
        if levels.last().is_none_or(|&level| width < level) {
            levels.push(width);
        }
    }
    levels[1..].iter().rev().map(|&width| format!("{:width$}if a:\n", "")).collect()
}

/// Returns an `if` line for each block that `lines` close, and that neither they nor `scope` open.
fn braced_block_openers(scope: &str, lines: &[&str]) -> String {
    let mut depth = 0_isize;
    let mut lowest_depth = 0;
    for c in lines.iter().flat_map(|line| line.chars()) {
        depth += isize::from(c == '{') - isize::from(c == '}');
        lowest_depth = lowest_depth.min(depth);
    }
    let unopened = lowest_depth.unsigned_abs().saturating_sub(scope.matches('{').count());
    "if (a) {\n".repeat(unopened)
}

/// Counts the syntax errors in `text`. A text that takes too long to parse has the most.
fn count_errors(parser: &mut Parser, text: &str) -> usize {
    parser.parse(text).map_or(usize::MAX, |tree| count_errors_in_tree(parser.language(), &tree))
}

fn count_errors_in_tree(language: Language, tree: &Tree) -> usize {
    let is_python = language == Language::Python;
    let top_level = statements(tree.root_node()).into_iter().enumerate();
    let mut errors = top_level.filter(|&(index, node)| is_misplaced_at_top_level(language, index, node)).count();

    let mut walk = Walk::all(tree.root_node());
    while let Some(Visit { node, .. }) = walk.next() {
        if node.is_error() || node.is_missing() || (is_python && is_misindented(node)) {
            errors += 1;
        }
        if !is_python && !node.has_error() {
            walk.skip_children();
        }
    }
    errors
}

/// Returns whether a file's statement number `index` may not stand there. The grammars accept a statement outside a
/// function, so that they can read snippets.
fn is_misplaced_at_top_level(language: Language, index: usize, node: Node<'_>) -> bool {
    match (language, node.kind()) {
        (Language::Python, "return_statement") => true,
        (Language::Python, _) => index == 0 && node.start_position().column > 0,
        (Language::Go, "package_clause") => index > 0,
        (Language::Go, kind) => kind == "short_var_declaration" || !kind.ends_with("_declaration"),
        (Language::C | Language::Cpp | Language::Java, "if_statement" | "for_statement" | "return_statement") => true,
        (Language::Rust, kind) => kind == "let_declaration",
        _ => false,
    }
}

/// Returns whether this is an empty Python block, or one whose statements do not line up. The grammar accepts both.
fn is_misindented(node: Node<'_>) -> bool {
    if !matches!(node.kind(), "block" | "module") {
        return false;
    }
    let mut starts: Vec<_> = statements(node).iter().map(Node::start_position).collect();
    starts.dedup_by_key(|start| start.row);
    let is_empty_block = starts.is_empty() && node.kind() == "block";
    is_empty_block || starts.windows(2).any(|pair| pair[0].column != pair[1].column)
}

/// Returns the named children of `parent`, without its comments.
fn statements(parent: Node<'_>) -> Vec<Node<'_>> {
    parent.named_children(&mut parent.walk()).filter(|child| !child.is_extra()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Puts `valid` and `broken` in turn where `template` has a `§`.
    #[track_caller]
    fn check(path: &str, whole: bool, template: &str, valid: &str, broken: &str) {
        let adds_error = |from: &str, to: &str| {
            let before = template.replace('§', from);
            let after = template.replace('§', to);
            adds_syntax_error(path, &Vec::from_iter(before.lines()), &Vec::from_iter(after.lines()), whole)
        };
        assert!(adds_error(valid, broken), "breaking the code is an error");
        assert!(!adds_error(broken, valid), "mending the code is no error");
        assert!(!adds_error("", valid), "adding valid code is no error");
    }

    #[test]
    fn only_a_new_error_counts_in_a_file() {
        check("a.go", true, "package a\nfunc f() {\n\t§\n}\nfunc g() { x := }", "x := 1", "x := := 1");
        check("a.py", true, "def f():\n    a()\n§\n    b()", "    if c: d()", "    if c:");
        check("a.go", true, "package a\n§", "var x = 1", "if x { y() }");
        check("a.go", true, "package a\n§", "// Fine.", "package a");
        check("a.py", true, "§", "c = 1", "    c = 1");
        check("a.yaml", true, "a:\n  b: 1\n§", "  c: 2", "  c: d: 2");
        check("a.json", true, "{\"a\": 1§}", ", \"b\": 2", ",");
    }

    #[test]
    fn a_kept_tree_gives_the_verdicts_of_a_fresh_parse() {
        let go = "package a\nfunc f() {\n\tif a {\n\t\tb(\"é\")\n\t}\n}\nfunc g() {\n\tc()\n}";
        let python = "class A:\n    def f(self):\n        if a:\n            b()\n        c()\nd = [\n    1,\n]";
        let checker = EditChecker::default();
        for (path, text) in [("a.go", go), ("a.py", python), ("b.go", go)] {
            let before: Vec<_> = text.lines().collect();
            let mut parser = Parser::for_path(path).unwrap();
            for row in 0..before.len() {
                for replacement in [&[][..], &[before[row], before[row]], &["x("], &["/*"], &["", before[row]]] {
                    let after = [&before[..row], replacement, &before[row + 1..]].concat();
                    let is_broken = count_errors(&mut parser, &file_text(&after)) > 0;
                    assert_eq!(checker.adds_syntax_error(path, &before, &after, true), is_broken, "{after:?}");
                }
            }
        }
    }

    #[test]
    fn only_a_new_error_counts_in_a_hunk() {
        check("a.go", false, "\t\t§\n\t}\n\tif a {\n\t\tb()", "return nil, err", "return nil,, err");
        check("a.go", false, "\tName string `json:\"n\"`\n\t§\n}", "Size int", "Size: int");
        check("A.java", false, "    §\n  }\n  void g() {", "int x = 1;", "int x = 1");
        check("a.rs", false, "    §\n    b();\n}", "let x = 1;", "let x = ;");
        check("a.py", false, "        a()\n§\n    if c:", "    b()", "    b(;)");
        check("a.toml", false, "a = 1\n§", "b = 2", "b = two");
    }
}
