//! Source code, read with tree-sitter.

mod fragment;
mod language;
mod outline;
mod prose;
mod structure;

use language::Reader;
pub(crate) use structure::compare;

/// Statements are nested no deeper than this where a hunk would be cut.
const MAX_DEPTH: u32 = 12;

/// For each row, how deep in the syntax tree the outermost thing is that starts there.
///
/// A row that only goes on with something has no depth, nor has one that a comment or an attribute leads up to.
pub(crate) fn depths(path: &str, text: &str) -> Option<Vec<Option<u32>>> {
    let tree = Reader::for_path(path)?.parse(text)?;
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
