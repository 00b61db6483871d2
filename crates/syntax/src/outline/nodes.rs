//! What the grammars' nodes mean to an outline.

use tree_sitter::Node;

/// The part that a node plays in an outline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A node that declares nothing itself, but whose children may.
    Container,
    Import,
    /// A module, a namespace or a Rust `impl` block, which only lends its name to its members.
    Namespace,
    Function,
    Type,
    /// A struct, class, union or enum in C or C++, which may have no name or no body.
    TypeSpecifier,
    Typedef,
    /// A statement in C, C++ or Java whose declarators each declare a function or a variable.
    DeclaratorList,
    /// A name that is given a value, which may be a function or a `require` call.
    Binding,
    /// One or more constants, variables, fields or variants.
    Variables,
    /// A name that stands alone, and is a member if it is inside a type.
    BareMember,
}

impl Role {
    /// Returns the node's role, or `None` if nothing in it belongs in an outline.
    pub(super) fn of(node: Node<'_>) -> Option<Self> {
        let has_field = |name| node.child_by_field_name(name).is_some();
        let role = match node.kind() {
            "import_declaration" if is_go_import(node) => Self::Container,
            "export_statement" if has_field("source") => Self::Import,
            "import_declaration"
            | "import_spec"
            | "import_statement"
            | "import_from_statement"
            | "use_declaration"
            | "extern_crate_declaration"
            | "preproc_include"
            | "using_declaration" => Self::Import,

            "export_statement"
            | "decorated_definition"
            | "template_declaration"
            | "linkage_specification"
            | "declaration_list"
            | "preproc_if"
            | "preproc_ifdef"
            | "preproc_else"
            | "preproc_elif"
            | "type_declaration"
            | "import_spec_list"
            | "const_declaration"
            | "var_declaration"
            | "var_spec_list"
            | "ambient_declaration"
            | "expression_statement"
            | "enum_body_declarations"
            | "lexical_declaration"
            | "variable_declaration"
            | "foreign_mod_item"
            | "field_declaration_list"
            | "ERROR" => Self::Container,
            // Python declares things under conditions.
            "if_statement" | "else_clause" | "try_statement" | "except_clause" | "block" => Self::Container,

            "impl_item" | "mod_item" | "namespace_definition" | "internal_module" | "module" => Self::Namespace,

            "function_declaration"
            | "generator_function_declaration"
            | "method_declaration"
            | "function_definition"
            | "function_item"
            | "function_signature_item"
            | "function_signature"
            | "method_definition"
            | "method_signature"
            | "abstract_method_signature"
            | "constructor_declaration"
            | "method_elem" => Self::Function,

            "type_spec"
            | "type_alias"
            | "class_definition"
            | "struct_item"
            | "enum_item"
            | "union_item"
            | "trait_item"
            | "type_item"
            | "class_declaration"
            | "abstract_class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration"
            | "type_alias_declaration"
            | "alias_declaration" => Self::Type,
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => Self::TypeSpecifier,
            "type_definition" => Self::Typedef,

            "declaration" | "field_declaration" | "constant_declaration" if has_field("declarator") => {
                Self::DeclaratorList
            }
            "variable_declarator" | "public_field_definition" | "field_definition" | "assignment" => Self::Binding,
            "field_declaration"
            | "const_spec"
            | "var_spec"
            | "const_item"
            | "static_item"
            | "preproc_def"
            | "preproc_function_def"
            | "enum_variant"
            | "enumerator"
            | "enum_constant"
            | "enum_assignment"
            | "property_signature" => Self::Variables,
            "property_identifier" | "type_elem" => Self::BareMember,
            _ => return None,
        };
        Some(role)
    }
}

/// Returns whether an `import_declaration` is Go's, which holds a node for each import, and not Java's.
fn is_go_import(node: Node<'_>) -> bool {
    node.named_child(0).is_some_and(|child| child.kind().starts_with("import_spec"))
}

/// Returns the child in the first of these fields that the node has.
pub(super) fn first_field<'tree>(node: Node<'tree>, fields: &[&str]) -> Option<Node<'tree>> {
    fields.iter().find_map(|field| node.child_by_field_name(field))
}

/// Returns the node that holds a type's fields and methods.
pub(super) fn type_body(node: Node<'_>) -> Option<Node<'_>> {
    if let Some(body) = node.child_by_field_name("body")
        && body.kind() != "ordered_field_declaration_list"
    {
        return Some(body);
    }
    let aliased = first_field(node, &["type", "value"])?;
    match aliased.kind() {
        "struct_type" => aliased.named_child(0),
        "interface_type" | "object_type" => Some(aliased),
        _ => None,
    }
}

/// Returns the type of a Go method's receiver.
pub(super) fn receiver_type(method: Node<'_>) -> Option<Node<'_>> {
    method.child_by_field_name("receiver")?.named_child(0)?.child_by_field_name("type")
}

/// What a declarator in C, C++ or Java declares.
pub(super) struct Declared<'tree> {
    pub(super) name: Node<'tree>,
    /// The part that has the parameters, if the name is a function's. A pointer to a function is a variable.
    pub(super) function: Option<Node<'tree>>,
}

impl<'tree> Declared<'tree> {
    /// Unwraps nested declarators down to the name.
    pub(super) fn by(declarator: Node<'tree>) -> Self {
        let mut node = declarator;
        let mut function = None;
        while node.kind().ends_with("declarator")
            && let Some(inner) = first_field(node, &["declarator", "name"]).or(node.named_child(0))
        {
            match node.kind() {
                "function_declarator" => function = Some(node),
                "parenthesized_declarator" => function = None,
                _ => {}
            }
            node = inner;
        }
        Self { name: node, function }
    }
}
