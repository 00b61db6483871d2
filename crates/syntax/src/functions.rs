//! Finding the lines that a file's functions span.

use std::ops::Range;

use tree_sitter::Node;

use crate::parser::parse;
use crate::walk::{Visit, Walk};

const FUNCTION_KINDS: [&str; 10] = [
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

/// Returns the line numbers of each function that is inside no other, in order.
///
/// Functions that share a line share a range, so no two ranges overlap. A file that cannot be parsed has none.
pub fn function_ranges(path: &str, text: &str) -> Vec<Range<u32>> {
    let Some(tree) = parse(path, text) else { return Vec::new() };
    let mut ranges = Vec::<Range<u32>>::new();
    let mut walk = Walk::all(tree.root_node());
    while let Some(Visit { node, .. }) = walk.next() {
        if !node.is_named() || !FUNCTION_KINDS.contains(&node.kind()) {
            continue;
        }
        walk.skip_children();
        let lines = line_range(node);
        match ranges.last_mut() {
            Some(previous) if previous.end > lines.start => previous.end = lines.end,
            _ => ranges.push(lines),
        }
    }
    ranges
}

fn line_range(node: Node<'_>) -> Range<u32> {
    let first_line = node.start_position().row as u32 + 1;
    let end = node.end_position();
    // A node that ends at column 0 has nothing on that row.
    let last_line = end.row as u32 + u32::from(end.column > 0);
    first_line..last_line + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inner_functions_and_functions_on_one_line_share_a_range() {
        let text = "function a() {\n  const b = () => 1;\n}\n\nfunction c() {} function d() {\n}\n";
        assert_eq!(function_ranges("a.js", text), [1..4, 5..7]);
    }
}
