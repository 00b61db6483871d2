//! Visiting the nodes of a syntax tree.

use tree_sitter::{Node, TreeCursor};

/// A node that a [`Walk`] has reached.
#[derive(Debug, Clone, Copy)]
pub struct Visit<'tree> {
    pub node: Node<'tree>,
    /// The field of its parent that the node fills, such as `name` or `body`. The walk's root has none.
    pub field: Option<&'tree str>,
    /// The number of the node's ancestors within the walk, which is 0 for the walk's root.
    pub depth: usize,
}

/// An iterator over a node and its descendants, in document order: each node comes before its children.
///
/// It does not recurse, so no nesting can overflow the stack. To skip subtrees or to look at ancestors, drive it by
/// hand:
///
/// ```ignore
/// let mut walk = Walk::named(tree.root_node());
/// while let Some(Visit { node, .. }) = walk.next() {
///     if node.kind() == "function_item" {
///         walk.skip_children();
///     }
/// }
/// ```
pub struct Walk<'tree> {
    cursor: TreeCursor<'tree>,
    /// The visits from the root down to the cursor's node.
    path: Vec<Visit<'tree>>,
    named_only: bool,
    next_move: Move,
}

/// Where the cursor goes when the next node is asked for.
#[derive(Clone, Copy)]
enum Move {
    ToRoot,
    IntoChildren,
    PastChildren,
}

impl<'tree> Walk<'tree> {
    /// Walks every node, keywords and punctuation included.
    pub fn all(root: Node<'tree>) -> Self {
        Self { cursor: root.walk(), path: Vec::new(), named_only: false, next_move: Move::ToRoot }
    }

    /// Walks the root and the named nodes under it. An anonymous node is skipped with all that it holds.
    pub fn named(root: Node<'tree>) -> Self {
        Self { named_only: true, ..Self::all(root) }
    }

    /// Leaves out the descendants of the node that was returned last.
    pub fn skip_children(&mut self) {
        if !self.path.is_empty() {
            self.next_move = Move::PastChildren;
        }
    }

    /// Returns the visits from the root down to the node that was returned last, both included.
    pub fn path(&self) -> &[Visit<'tree>] {
        &self.path
    }

    /// Moves the cursor to the next node, and leaves its ancestors in `path`. Returns `false` at the end.
    fn advance(&mut self) -> bool {
        match self.next_move {
            Move::ToRoot => true,
            Move::IntoChildren => self.cursor.goto_first_child() || self.leave_subtree(),
            Move::PastChildren => self.leave_subtree(),
        }
    }

    fn leave_subtree(&mut self) -> bool {
        self.next_move = Move::PastChildren;
        while self.path.pop().is_some() {
            if self.cursor.goto_next_sibling() {
                return true;
            }
            self.cursor.goto_parent();
        }
        false
    }
}

impl<'tree> Iterator for Walk<'tree> {
    type Item = Visit<'tree>;

    fn next(&mut self) -> Option<Visit<'tree>> {
        while self.advance() {
            let visit = Visit { node: self.cursor.node(), field: self.cursor.field_name(), depth: self.path.len() };
            self.path.push(visit);
            if !self.named_only || visit.node.is_named() || visit.depth == 0 {
                self.next_move = Move::IntoChildren;
                return Some(visit);
            }
            self.next_move = Move::PastChildren;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use tree_sitter::Tree;

    use super::*;

    fn python(text: &str) -> Tree {
        crate::parser::parse("a.py", text).unwrap()
    }

    fn kinds<'tree>(visits: impl IntoIterator<Item = Visit<'tree>>) -> String {
        let kinds: Vec<_> = visits.into_iter().map(|visit| format!("{}:{}", visit.depth, visit.node.kind())).collect();
        kinds.join(" ")
    }

    #[test]
    fn nodes_come_in_document_order_with_their_depth() {
        let tree = python("del a\npass\n");
        let root = tree.root_node();
        assert_eq!(kinds(Walk::named(root)), "0:module 1:delete_statement 2:identifier 1:pass_statement");
        assert_eq!(kinds(Walk::all(root)), "0:module 1:delete_statement 2:del 2:identifier 1:pass_statement 2:pass");
    }

    #[test]
    fn a_walk_stays_under_its_root_and_stays_finished() {
        let tree = python("del a\npass\n");
        let mut walk = Walk::named(tree.root_node().child(0).unwrap());
        assert_eq!(kinds(walk.by_ref()), "0:delete_statement 1:identifier");
        assert!(walk.next().is_none());
    }

    #[test]
    fn a_subtree_can_be_skipped() {
        let tree = python("del a\npass\n");
        let mut walk = Walk::named(tree.root_node());
        assert_eq!(kinds(walk.nth(1)), "1:delete_statement");
        walk.skip_children();
        assert_eq!(kinds(walk), "1:pass_statement");
    }

    #[test]
    fn the_path_holds_the_ancestors_and_the_fields_that_they_fill() {
        let tree = python("def f(): del a\n");
        let mut walk = Walk::named(tree.root_node());
        walk.find(|visit| visit.node.kind() == "delete_statement").unwrap();
        assert_eq!(kinds(walk.path().to_vec()), "0:module 1:function_definition 2:block 3:delete_statement");
        assert_eq!(walk.path()[2].field, Some("body"));
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let tree = python(&format!("x = {}{}\n", "[".repeat(20_000), "]".repeat(20_000)));
        let lists = Walk::named(tree.root_node()).filter(|visit| visit.node.kind() == "list");
        assert_eq!(lists.count(), 20_000);
    }
}
