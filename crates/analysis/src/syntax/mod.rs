//! Source code, read with tree-sitter.

mod errors;
mod fragment;
mod language;
mod outline;
mod prose;
mod structure;

use std::ops::Range;

pub use errors::adds_syntax_error;
use language::Reader;
pub(crate) use structure::compare;
use tree_sitter::Tree;

/// Statements are nested no deeper than this where a hunk would be cut.
const MAX_DEPTH: u32 = 12;

const FUNCTIONS: [&str; 10] = [
    "function_declaration",
    "generator_function_declaration",
    "method_declaration",
    "constructor_declaration",
    "function_definition",
    "function_item",
    "method_definition",
    "func_literal",
    "arrow_function",
    "function_expression",
];

/// None for a language without a grammar, or a text that would take too long.
pub fn parse(path: &str, text: &str) -> Option<Tree> {
    Reader::for_path(path)?.parse(text)
}

/// The numbers of the lines of each function that is inside no other, in order and without overlap.
pub fn functions(path: &str, text: &str) -> Vec<Range<u32>> {
    let Some(tree) = parse(path, text) else { return Vec::new() };
    let (mut found, mut cursor) = (Vec::<Range<u32>>::new(), tree.walk());
    loop {
        let node = cursor.node();
        let (is_function, end) = (node.is_named() && FUNCTIONS.contains(&node.kind()), node.end_position());
        let lines = node.start_position().row as u32 + 1..end.row as u32 + 1 + u32::from(end.column > 0);
        match found.last_mut() {
            _ if !is_function => {}
            Some(last) if last.end > lines.start => last.end = lines.end,
            _ => found.push(lines),
        }
        if is_function || !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return found;
                }
            }
        }
    }
}

/// For each row, how deep in the syntax tree the outermost thing is that starts there.
///
/// A row that only goes on with something has no depth, nor has one that a comment or an attribute leads up to.
pub(crate) fn depths(path: &str, text: &str) -> Option<Vec<Option<u32>>> {
    let tree = parse(path, text)?;
    let mut depths = vec![None; text.lines().count() + 1];
    let mut parents = vec![(tree.root_node(), 0)];
    while let Some((parent, depth)) = parents.pop() {
        let mut bound_row = None;
        for node in parent.named_children(&mut parent.walk()) {
            let (first, end) = (node.start_position().row, node.end_position());
            let last = end.row - usize::from(end.column == 0 && end.row > first);
            if Some(first) != bound_row && (first > parent.start_position().row || depth == 0) {
                depths[first] = depths[first].or(Some(depth));
            }
            let leads_on = ["comment", "attribute_item", "decorator"].iter().any(|it| node.kind().ends_with(it));
            bound_row = leads_on.then_some(last + 1);
            if last > first && depth < MAX_DEPTH {
                parents.push((node, depth + 1));
            }
        }
    }
    Some(depths)
}
