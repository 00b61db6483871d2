//! The names in some lines of a file, and the part that each plays. The grammars name like things alike.

use std::ops::Range;

use precedent_text::one_line;
use tree_sitter::{Node, Tree};

const MAX_DEPTH: usize = 200;
const LITERAL_BYTES: Range<usize> = 3..200;

const IMPORTS: [&str; 5] =
    ["import_spec", "import_statement", "import_from_statement", "import_declaration", "use_declaration"];
const TYPES: [&str; 8] =
    ["type_spec", "type_alias", "class", "struct", "enum", "union", "trait_item", "interface_declaration"];
const FUNCTIONS: [&str; 5] =
    ["function", "method_declaration", "method_definition", "method_elem", "constructor_declaration"];
const HERITAGE: [&str; 7] = [
    "superclass",
    "super_interfaces",
    "extends_interfaces",
    "class_heritage",
    "extends_type_clause",
    "base_class_clause",
    "type_elem",
];
/// These have the name that matters as their last part.
const PATHS: [&str; 7] = [
    "selector_expression",
    "attribute",
    "member_expression",
    "field_expression",
    "field_access",
    "scoped_identifier",
    "qualified_identifier",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Mention {
    pub(super) name: String,
    /// Counted from 0, the column in bytes.
    pub(super) row: usize,
    pub(super) column: usize,
    pub(super) role: Role,
    /// A call's arguments, a function's signature, or a variable's value.
    pub(super) detail: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Role {
    Import,
    TypeUse,
    TypeDefinition,
    /// With the type that inherits from it, embeds it or implements it.
    Supertype(Box<Mention>),
    Call,
    FunctionDefinition,
    Use,
    Declaration,
    Assignment,
    /// A string that is given to a variable.
    Literal,
}

/// A node, and the field of its parent that it fills.
type Link<'a> = (Node<'a>, &'a str);

/// Without a tree, every word is a use.
pub(super) fn within(tree: Option<&Tree>, text: &str, rows: &Range<usize>) -> Vec<Mention> {
    let mut found = Vec::new();
    match tree {
        Some(tree) => walk(&mut vec![(tree.root_node(), "")], text, rows, &mut found),
        None => {
            for (row, line) in text.lines().enumerate().take(rows.end).skip(rows.start) {
                let mut column = 0;
                for word in line.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
                    let name = word.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_').to_owned();
                    if name.starts_with(|c: char| !c.is_numeric()) {
                        found.push(Mention { name, row, column, role: Role::Use, detail: String::new() });
                    }
                    column += word.len();
                }
            }
        }
    }
    found
}

/// `path` leads from the root to the node whose children are visited.
fn walk(path: &mut Vec<Link<'_>>, text: &str, rows: &Range<usize>, found: &mut Vec<Mention>) {
    let mut cursor = path[path.len() - 1].0.walk();
    let mut has_next = path.len() < MAX_DEPTH && cursor.goto_first_child();
    while has_next && cursor.node().start_position().row < rows.end {
        let node = cursor.node();
        if node.is_named() && node.end_position().row >= rows.start {
            path.push((node, cursor.field_name().unwrap_or_default()));
            let is_name = node.kind().ends_with("identifier") && node.child_count() == 0;
            if is_name || node.kind().ends_with("string_literal") || node.kind() == "string" {
                let role = if is_name { role_of_name(path, text) } else { role_of_string(path) };
                found.extend(
                    role.map(|(role, detail)| mention(node, text, role, detail))
                        .filter(|it| is_name || LITERAL_BYTES.contains(&it.name.len())),
                );
            }
            walk(path, text, rows, found);
            path.pop();
        }
        has_next = cursor.goto_next_sibling();
    }
}

fn mention(node: Node<'_>, text: &str, role: Role, detail: Range<usize>) -> Mention {
    let (whole, start) = (&text[node.byte_range()], node.start_position());
    let name = whole.trim_matches(['"', '\'', '`']);
    let detail = one_line(&text[detail.start..text.floor_char_boundary(detail.end.min(detail.start + 2000))]);
    Mention {
        name: name.to_owned(),
        row: start.row,
        column: start.column + usize::from(name.len() < whole.len()),
        role,
        detail,
    }
}

fn role_of_string(path: &[Link<'_>]) -> Option<(Role, Range<usize>)> {
    let (parent, field) = climb(path, &["expression_list"]);
    let is_assigned = field == "value" || (field == "right" && !parent.kind().contains("binary"));
    let role = if parent.kind() == "import_spec" { Some(Role::Import) } else { is_assigned.then_some(Role::Literal) };
    role.map(|role| (role, 0..0))
}

fn role_of_name(path: &[Link<'_>], text: &str) -> Option<(Role, Range<usize>)> {
    let node = path[path.len() - 1].0;
    let is_qualifier = text[node.end_byte()..].starts_with('.') || text[node.end_byte()..].starts_with("::");
    if path.iter().any(|(above, _)| IMPORTS.contains(&above.kind())) {
        return (!is_qualifier).then_some((Role::Import, 0..0));
    }
    if let Some(heir) = heir(path).filter(|_| !is_qualifier) {
        return Some((Role::Supertype(Box::new(mention(heir, text, Role::TypeDefinition, 0..0))), 0..0));
    }
    let (parent, field) = climb(path, if is_qualifier { &[] } else { &PATHS });
    let (parent, field) = if parent.kind() == "expression_list" {
        climb(path, &[&PATHS[..], &["expression_list"]].concat())
    } else {
        (parent, field)
    };
    let part = |name: &str| parent.child_by_field_name(name).map(|it| it.byte_range());
    let is_one_of = |kinds: &[&str]| kinds.iter().any(|kind| parent.kind().starts_with(kind));
    let value = part("value").or(part("right")).unwrap_or(0..0);
    let is_named = field == "name" || field == "declarator";
    Some(match parent.kind() {
        _ if matches!(field, "function" | "constructor") || (is_named && parent.kind() == "method_invocation") => {
            (Role::Call, part("arguments").unwrap_or(0..0))
        }
        _ if is_named && is_one_of(&FUNCTIONS) => {
            (Role::FunctionDefinition, parent.start_byte()..part("body").map_or(parent.end_byte(), |body| body.start))
        }
        kind if is_named && is_one_of(&TYPES) && !kind.ends_with("expression") => (Role::TypeDefinition, 0..0),
        _ if node.kind() == "type_identifier" => (Role::TypeUse, 0..0),
        kind if field == "left" && kind.contains("assignment") => (Role::Assignment, value),
        "short_var_declaration" | "range_clause" if field == "left" => (Role::Declaration, value),
        kind if (is_named || field == "pattern")
            && ["decla", "_spec", "_item", "param", "_def"].iter().any(|it| kind.contains(it)) =>
        {
            (Role::Declaration, value)
        }
        _ => (Role::Use, 0..0),
    })
}

/// The nearest ancestor that is none of `through`, and the field of it that holds the node.
fn climb<'a>(path: &[Link<'a>], through: &[&str]) -> Link<'a> {
    let mut steps = path.windows(2).rev().map(|pair| (pair[0].0, pair[1].1));
    steps.find(|(parent, _)| !through.contains(&parent.kind())).unwrap_or(path[0])
}

/// The name of the type whose supertype the path ends at.
fn heir<'a>(path: &[Link<'a>]) -> Option<Node<'a>> {
    let is_heritage = |(node, field): &Link<'_>| {
        let is_embedded = node.kind() == "field_declaration"
            && ["name", "declarator"].iter().all(|it| node.child_by_field_name(it).is_none());
        HERITAGE.contains(&node.kind()) || matches!(*field, "superclasses" | "trait") || is_embedded
    };
    let at = path.len() - 1 - path.iter().rev().take(4).position(is_heritage)?;
    path[..at].iter().rev().take(3).find_map(|(owner, _)| match owner.kind() {
        "impl_item" => owner.child_by_field_name("type"),
        kind => owner.child_by_field_name("name").filter(|_| TYPES.iter().any(|it| kind.starts_with(it))),
    })
}
