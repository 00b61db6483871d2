//! Finding the names in some rows of a file, and the role that each plays.
//!
//! The tree-sitter grammars give similar constructs similar names, so one set of rules serves every language.

use std::ops::Range;

use precedent_syntax::{Visit, Walk};
use precedent_text::{is_identifier_char, one_line};
use tree_sitter::{Node, Tree};

/// The deepest nesting that is searched. Finding a name's role takes time in proportion to its depth.
const MAX_DEPTH: usize = 200;
/// The lengths of the strings that are worth a text search.
const LITERAL_BYTES: Range<usize> = 3..200;
const MAX_DETAIL_BYTES: usize = 2000;

const IMPORT_KINDS: [&str; 5] =
    ["import_spec", "import_statement", "import_from_statement", "import_declaration", "use_declaration"];
const TYPE_KIND_PREFIXES: [&str; 8] =
    ["type_spec", "type_alias", "class", "struct", "enum", "union", "trait_item", "interface_declaration"];
const FUNCTION_KIND_PREFIXES: [&str; 5] =
    ["function", "method_declaration", "method_definition", "method_elem", "constructor_declaration"];
/// A node declares a variable, a constant or a parameter if its kind contains one of these.
const DECLARATION_KIND_PARTS: [&str; 5] = ["decla", "_spec", "_item", "param", "_def"];
const SUPERTYPE_LIST_KINDS: [&str; 7] = [
    "superclass",
    "super_interfaces",
    "extends_interfaces",
    "class_heritage",
    "extends_type_clause",
    "base_class_clause",
    "type_elem",
];
/// The kinds of qualified name, such as `a.b`. The last part plays the role of the whole.
const QUALIFIED_NAME_KINDS: [&str; 7] = [
    "selector_expression",
    "attribute",
    "member_expression",
    "field_expression",
    "field_access",
    "scoped_identifier",
    "qualified_identifier",
];
/// The kind of either side of an assignment in Go.
const EXPRESSION_LIST: &str = "expression_list";

/// One occurrence of a name, or of a string that matters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Mention {
    pub(super) name: String,
    /// The row, counted from 0.
    pub(super) row: usize,
    /// The offset within the row, in bytes.
    pub(super) column: usize,
    pub(super) role: Role,
    /// A call's arguments, a function's signature, or a variable's value. Other roles have no detail.
    pub(super) detail: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Role {
    Import,
    TypeUse,
    TypeDefinition,
    /// A type that `subtype` inherits from, embeds or implements.
    Supertype {
        subtype: Box<Mention>,
    },
    Call,
    FunctionDefinition,
    /// Any use of a name that has no other role.
    Use,
    Declaration,
    Assignment,
    /// A string that is assigned to a variable.
    Literal,
}

/// Returns the mentions in `rows` of `text`. If the file has no syntax tree, every word is a [`Role::Use`].
pub(super) fn find(tree: Option<&Tree>, text: &str, rows: &Range<usize>) -> Vec<Mention> {
    match tree {
        Some(tree) => find_in_tree(tree, text, rows),
        None => find_words(text, rows),
    }
}

fn find_words(text: &str, rows: &Range<usize>) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for (row, line) in text.lines().enumerate().take(rows.end).skip(rows.start) {
        let mut column = 0;
        for word_and_separator in line.split_inclusive(|c| !is_identifier_char(c)) {
            let name = word_and_separator.trim_end_matches(|c| !is_identifier_char(c));
            if name.starts_with(|c: char| !c.is_numeric()) {
                mentions.push(Mention { name: name.to_owned(), row, column, role: Role::Use, detail: String::new() });
            }
            column += word_and_separator.len();
        }
    }
    mentions
}

fn find_in_tree(tree: &Tree, text: &str, rows: &Range<usize>) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut walk = Walk::named(tree.root_node());
    while let Some(Visit { node, .. }) = walk.next() {
        if node.start_position().row >= rows.end {
            break;
        }
        if node.end_position().row < rows.start {
            walk.skip_children();
            continue;
        }
        if node.kind().ends_with("identifier") && node.child_count() == 0 {
            mentions.extend(name_mention(node, walk.path(), text));
        } else if node.kind().ends_with("string_literal") || node.kind() == "string" {
            mentions.extend(string_mention(node, walk.path(), text));
        }
        if walk.path().len() >= MAX_DEPTH {
            walk.skip_children();
        }
    }
    mentions
}

impl Mention {
    /// Builds the mention of a name, or of a string without its quotes.
    fn new(node: Node<'_>, text: &str, role: Role) -> Self {
        let source = &text[node.byte_range()];
        let name = source.trim_matches(['"', '\'', '`']);
        let is_quoted = name.len() < source.len();
        let start = node.start_position();
        let column = start.column + usize::from(is_quoted);
        Self { name: name.to_owned(), row: start.row, column, role, detail: String::new() }
    }

    fn with_detail(self, text: &str, bytes: Range<usize>) -> Self {
        let end = text.floor_char_boundary(bytes.end.min(bytes.start + MAX_DETAIL_BYTES));
        Self { detail: one_line(&text[bytes.start..end]), ..self }
    }
}

/// Returns the mention of a string that is imported or assigned. `path` leads from the root to `node`.
fn string_mention(node: Node<'_>, path: &[Visit<'_>], text: &str) -> Option<Mention> {
    let Slot { parent, field } = Slot::above(path, |kind| kind == EXPRESSION_LIST);
    let role = match field {
        _ if parent.kind() == "import_spec" => Role::Import,
        "value" => Role::Literal,
        "right" if !parent.kind().contains("binary") => Role::Literal,
        _ => return None,
    };
    Some(Mention::new(node, text, role)).filter(|mention| LITERAL_BYTES.contains(&mention.name.len()))
}

/// Returns the mention of a name, unless it only qualifies an import. `path` leads from the root to `node`.
fn name_mention(node: Node<'_>, path: &[Visit<'_>], text: &str) -> Option<Mention> {
    let following = &text[node.end_byte()..];
    let is_qualifier = following.starts_with('.') || following.starts_with("::");
    if path.iter().any(|visit| IMPORT_KINDS.contains(&visit.node.kind())) {
        return (!is_qualifier).then(|| Mention::new(node, text, Role::Import));
    }
    if !is_qualifier && let Some(subtype) = subtype_name(path) {
        let subtype = Box::new(Mention::new(subtype, text, Role::TypeDefinition));
        return Some(Mention::new(node, text, Role::Supertype { subtype }));
    }

    let mut slot = Slot::above(path, |kind| !is_qualifier && QUALIFIED_NAME_KINDS.contains(&kind));
    if slot.parent.kind() == EXPRESSION_LIST {
        slot = Slot::above(path, |kind| kind == EXPRESSION_LIST || QUALIFIED_NAME_KINDS.contains(&kind));
    }
    let role = slot.role_of(node);
    let detail = slot.detail_of(&role).unwrap_or_default();
    Some(Mention::new(node, text, role).with_detail(text, detail))
}

/// The place that a name fills: an ancestor, and the field of that ancestor which holds the name.
struct Slot<'tree> {
    parent: Node<'tree>,
    /// The field's name, or an empty string.
    field: &'tree str,
}

impl<'tree> Slot<'tree> {
    /// Returns the slot in the nearest ancestor of the last node of `path` whose kind is not a mere wrapper.
    fn above(path: &[Visit<'tree>], is_wrapper: impl Fn(&str) -> bool) -> Self {
        let mut slots =
            path.windows(2).rev().map(|pair| Self { parent: pair[0].node, field: pair[1].field.unwrap_or_default() });
        slots.find(|slot| !is_wrapper(slot.parent.kind())).unwrap_or(Self { parent: path[0].node, field: "" })
    }

    fn role_of(&self, name: Node<'_>) -> Role {
        let kind = self.parent.kind();
        let names_parent = matches!(self.field, "name" | "declarator");
        let is_left_side = self.field == "left";
        let is_called =
            matches!(self.field, "function" | "constructor") || (names_parent && kind == "method_invocation");
        let is_short_declaration = is_left_side && matches!(kind, "short_var_declaration" | "range_clause");
        let is_declared =
            (names_parent || self.field == "pattern") && DECLARATION_KIND_PARTS.iter().any(|part| kind.contains(part));

        if is_called {
            Role::Call
        } else if names_parent && starts_with_any(kind, &FUNCTION_KIND_PREFIXES) {
            Role::FunctionDefinition
        } else if names_parent && starts_with_any(kind, &TYPE_KIND_PREFIXES) && !kind.ends_with("expression") {
            Role::TypeDefinition
        } else if name.kind() == "type_identifier" {
            Role::TypeUse
        } else if is_left_side && kind.contains("assignment") {
            Role::Assignment
        } else if is_short_declaration || is_declared {
            Role::Declaration
        } else {
            Role::Use
        }
    }

    /// Returns the bytes of the [`Mention::detail`] of a name with this role.
    fn detail_of(&self, role: &Role) -> Option<Range<usize>> {
        let field = |name: &str| self.parent.child_by_field_name(name).map(|child| child.byte_range());
        match role {
            Role::Call => field("arguments"),
            Role::FunctionDefinition => {
                let end = field("body").map_or(self.parent.end_byte(), |body| body.start);
                Some(self.parent.start_byte()..end)
            }
            Role::Assignment | Role::Declaration => field("value").or(field("right")),
            _ => None,
        }
    }
}

/// Returns the name of the inheriting type, if `path` ends at a supertype.
fn subtype_name<'tree>(path: &[Visit<'tree>]) -> Option<Node<'tree>> {
    // In every grammar, the list lies within four levels of the name, and the subtype within three of the list.
    let levels_up = path.iter().rev().take(4).position(lists_supertypes)?;
    let above_list = &path[..path.len() - 1 - levels_up];
    above_list.iter().rev().take(3).find_map(|Visit { node, .. }| match node.kind() {
        "impl_item" => node.child_by_field_name("type"),
        kind if starts_with_any(kind, &TYPE_KIND_PREFIXES) => node.child_by_field_name("name"),
        _ => None,
    })
}

fn lists_supertypes(Visit { node, field, .. }: &Visit<'_>) -> bool {
    let is_embedded_field = node.kind() == "field_declaration"
        && node.child_by_field_name("name").is_none()
        && node.child_by_field_name("declarator").is_none();
    SUPERTYPE_LIST_KINDS.contains(&node.kind()) || matches!(field, Some("superclasses" | "trait")) || is_embedded_field
}

fn starts_with_any(kind: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| kind.starts_with(prefix))
}
