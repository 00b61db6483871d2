//! How deeply each row of a file is nested, which shows where the file can be cut between declarations or statements.

use tree_sitter::Node;

use crate::parser::parse;
use crate::walk::{Visit, Walk};

/// The deepest nesting that is measured. A hunk would not be cut any deeper.
const MAX_DEPTH: u32 = 12;

/// Returns, for each row, the depth of the outermost node that starts on it. A top-level declaration has depth 0.
///
/// A row that only continues a node has no depth. Neither has a row directly under a comment or an attribute, because
/// the two belong together. The result is `None` if the text cannot be parsed.
pub fn nesting_depths(path: &str, text: &str) -> Option<Vec<Option<u32>>> {
    let tree = parse(path, text)?;
    let mut depths = vec![None; text.lines().count() + 1];
    let mut walk = Walk::named(tree.root_node());
    while let Some(Visit { node: parent, depth, .. }) = walk.next() {
        let depth = depth as u32;
        let spans_rows = last_row(parent) > parent.start_position().row;
        if depth > MAX_DEPTH || (depth > 0 && !spans_rows) {
            walk.skip_children();
        } else {
            record_children(parent, depth, &mut depths);
        }
    }
    Some(depths)
}

/// Gives `depth` to each row on which a child of `parent` starts, unless an outer node has claimed the row.
fn record_children(parent: Node<'_>, depth: u32, depths: &mut [Option<u32>]) {
    let mut annotated_row = None;
    for child in parent.named_children(&mut parent.walk()) {
        let row = child.start_position().row;
        let starts_own_row = depth == 0 || row > parent.start_position().row;
        if starts_own_row && Some(row) != annotated_row {
            depths[row].get_or_insert(depth);
        }
        annotated_row = is_annotation(child).then(|| last_row(child) + 1);
    }
}

/// Returns whether the node describes whatever follows it.
fn is_annotation(node: Node<'_>) -> bool {
    ["comment", "attribute_item", "decorator"].iter().any(|suffix| node.kind().ends_with(suffix))
}

fn last_row(node: Node<'_>) -> usize {
    let end = node.end_position();
    let ends_with_line_feed = end.column == 0 && end.row > node.start_position().row;
    end.row - usize::from(ends_with_line_feed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_under_a_comment_or_within_a_node_has_no_depth() {
        let text = "// A comment.\nfn a() {\n    b();\n}\nfn c() {}\n";
        assert_eq!(nesting_depths("a.rs", text).unwrap(), [Some(0), None, Some(2), None, Some(0), None]);
    }
}
