//! The declarations in a syntax tree. The grammars give like things like names, so one walk serves them all.

use std::ops::Range;

use precedent_text::{abbreviate, one_line};
use tree_sitter::Node;

/// Nesting deeper than this is not outlined.
const MAX_DEPTH: usize = 24;
/// One statement may declare thousands of names, and each would otherwise keep all of it.
const MAX_SIGNATURE_BYTES: usize = 2000;
const MAX_NAMES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Type,
    Function,
    Field,
    Value,
    Import,
}

#[derive(Debug, Clone)]
pub(super) struct Declaration {
    pub(super) kind: Kind,
    /// The types and modules that it is in, each followed by a dot.
    pub(super) owner: String,
    pub(super) name: String,
    /// All but its body, on one line.
    pub(super) signature: String,
    pub(super) parameters: Vec<String>,
    pub(super) result: String,
    /// A function's body, or a value.
    pub(super) body: String,
    /// The lines of its name, or of the whole of an import, counted from 0.
    pub(super) rows: Range<usize>,
}

pub(super) fn outline(root: Node<'_>, text: &str) -> Vec<Declaration> {
    let mut walk = Walk { text, found: Vec::new() };
    walk.children(root, &Scope { owner: String::new(), is_type: false, depth: 0 });
    walk.found
}

struct Walk<'a> {
    text: &'a str,
    found: Vec<Declaration>,
}

#[derive(Clone)]
struct Scope {
    owner: String,
    is_type: bool,
    depth: usize,
}

impl<'a> Walk<'a> {
    fn children(&mut self, parent: Node<'_>, scope: &Scope) {
        let inner = Scope { depth: scope.depth + 1, ..scope.clone() };
        if scope.depth < MAX_DEPTH {
            parent.named_children(&mut parent.walk()).for_each(|child| self.visit(child, &inner));
        }
    }

    fn visit(&mut self, node: Node<'_>, scope: &Scope) {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "import_declaration" if node.named_child(0).is_some_and(|it| it.kind().starts_with("import_spec")) => {
                self.children(node, scope)
            }
            "import_declaration"
            | "import_spec"
            | "import_statement"
            | "import_from_statement"
            | "use_declaration"
            | "extern_crate_declaration"
            | "preproc_include"
            | "using_declaration" => self.import(node),
            "export_statement" if field("source").is_some() => self.import(node),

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
            | "ERROR" => self.children(node, scope),
            // Python declares things under conditions.
            "if_statement" | "else_clause" | "try_statement" | "except_clause" | "block" => self.children(node, scope),

            "impl_item" | "mod_item" | "namespace_definition" | "internal_module" | "module" => {
                let name = field("name").or(field("type")).map(|it| self.base_name(it)).unwrap_or_default();
                let inner = scope.inside(name, node.kind() == "impl_item");
                field("body").inspect(|body| self.children(*body, &inner));
            }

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
            | "method_elem" => match field("declarator") {
                Some(declarator) => self.declared(node, declarator, scope),
                None => drop(field("name").inspect(|name| self.function(node, *name, node, scope))),
            },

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
            | "alias_declaration" => drop(field("name").inspect(|name| self.type_(node, *name, members(node), scope))),
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                match (field("name"), field("body")) {
                    (Some(name), Some(body)) => self.type_(node, name, Some(body), scope),
                    (None, Some(body)) => self.children(body, &scope.inside("", true)),
                    _ => {}
                }
            }
            "type_definition" => {
                let body = field("type").and_then(|it| it.child_by_field_name("body"));
                field("declarator").inspect(|it| self.type_(node, innermost(*it).0, body, scope));
            }

            "declaration" | "field_declaration" | "constant_declaration" if field("declarator").is_some() => {
                field("type").inspect(|it| self.visit(*it, scope));
                node.children_by_field_name("declarator", &mut node.walk())
                    .take(MAX_NAMES)
                    .for_each(|it| self.declared(node, it, scope));
            }
            "variable_declarator" | "public_field_definition" | "field_definition" | "assignment" => {
                let (name, value) =
                    (field("name").or(field("property")).or(field("left")), field("value").or(field("right")));
                match (name.filter(|it| it.kind().ends_with("identifier")), value) {
                    (Some(name), Some(value)) if matches!(value.kind(), "arrow_function" | "function_expression") => {
                        self.function(node, name, value, scope)
                    }
                    (_, Some(value)) if self.of(value).starts_with("require(") => self.import(node),
                    (Some(name), _) => self.data(node, name, value, scope),
                    (None, _) => {}
                }
            }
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
            | "property_signature" => {
                let mut names: Vec<_> = node
                    .children_by_field_name("name", &mut node.walk())
                    .take(MAX_NAMES)
                    .filter(Node::is_named)
                    .collect();
                // A Go struct's embedded type has no name of its own.
                names.extend(field("type").filter(|_| names.is_empty()));
                // With several names, the value is all of theirs.
                let value = field("value").filter(|_| names.len() == 1);
                let shared_type = field("type").filter(|_| names.len() > 1).map(|it| abbreviate(self.of(it), 100));
                for name in names {
                    self.data(node, name, value, scope);
                    if let Some((found, type_)) = self.found.last_mut().zip(shared_type.as_ref()) {
                        found.signature = format!("{} {type_}", found.name);
                    }
                }
            }
            "property_identifier" | "type_elem" if scope.is_type => self.data(node, node, None, scope),
            _ => {}
        }
    }

    /// In C, C++ and Java, a declarator says whether a function or a variable is meant.
    fn declared(&mut self, node: Node<'_>, declarator: Node<'_>, scope: &Scope) {
        let (name, function) = innermost(declarator);
        match (name, function) {
            (name, Some(function)) => self.function(node, name, function, scope),
            (name, None) => self.data(node, name, declarator.child_by_field_name("value"), scope),
        }
        let first = node.child_by_field_name("declarator").map_or(0, |it| it.start_byte());
        let part =
            |range: Range<usize>| self.text.get(range).filter(|it| it.len() < MAX_SIGNATURE_BYTES).unwrap_or_default();
        let Some(found) = self.found.last_mut() else { return };
        if function.is_some() {
            // A pointer's stars are in the declarator.
            found.result =
                format!("{} {}", found.result, part(declarator.start_byte()..name.start_byte())).trim().to_owned();
        } else {
            // Without the other names that the statement declares.
            let own = part(declarator.byte_range()).split('=').next().unwrap_or_default();
            found.signature = one_line(&format!("{}{own}", part(node.start_byte()..first)));
        }
    }

    /// `callable` is the node that has the parameters.
    fn function(&mut self, node: Node<'_>, name: Node<'_>, callable: Node<'_>, scope: &Scope) {
        let body = node.child_by_field_name("body").or(callable.child_by_field_name("body"));
        let mut found = self.declaration(Kind::Function, node, name, body, scope);
        if let Some(receiver) =
            node.child_by_field_name("receiver").and_then(|it| it.named_child(0)?.child_by_field_name("type"))
        {
            found.owner = format!("{}.", self.base_name(receiver));
        }
        if let Some(list) = callable.child_by_field_name("parameters") {
            let mut cursor = list.walk();
            let parameters = list.named_children(&mut cursor).filter(|it| !it.is_extra());
            found.parameters = parameters.map(|it| one_line(self.of(it))).collect();
        }
        let result = ["result", "return_type"].into_iter().find_map(|it| callable.child_by_field_name(it));
        let result = result.or(node.child_by_field_name("type")).map_or("", |it| self.of(it));
        found.result = one_line(result.trim_start_matches(':'));
        self.found.push(found);
    }

    fn type_(&mut self, node: Node<'_>, name: Node<'_>, body: Option<Node<'_>>, scope: &Scope) {
        let mut found = self.declaration(Kind::Type, node, name, body, scope);
        if node.kind().starts_with("type_spec") {
            found.signature.insert_str(0, "type ");
        }
        if node.kind() == "type_definition" && body.is_some() {
            found.signature = format!("{} {}", found.signature, found.name);
        }
        // Go's interface has no node for just its body.
        if body.is_some_and(|it| it.kind() == "interface_type") {
            found.signature += " interface";
        }
        let inner = scope.inside(&found.name, true);
        self.found.push(found);
        body.inspect(|body| self.children(*body, &inner));
    }

    fn data(&mut self, node: Node<'_>, name: Node<'_>, value: Option<Node<'_>>, scope: &Scope) {
        let kind = if scope.is_type { Kind::Field } else { Kind::Value };
        self.found.push(self.declaration(kind, node, name, value, scope));
    }

    /// A statement that imports several names gives a declaration for each.
    fn import(&mut self, node: Node<'_>) {
        let text = one_line(&self.without_comments(node, node.end_byte()));
        let text = text
            .trim_end_matches(';')
            .trim_start_matches("import ")
            .trim_start_matches("use ")
            .trim_start_matches("#include")
            .trim();
        let group = text
            .split_once('{')
            .and_then(|(start, rest)| Some((start, rest.rsplit_once('}')?)))
            .filter(|(_, (list, _))| !list.contains('{'));
        let python = || text.strip_prefix("from ")?.split_once(" import ");
        let names: Vec<_> = match (group, python()) {
            (_, Some((module, list))) => {
                items(list.trim_matches(['(', ')'])).map(|it| format!("{it} from {module}")).collect()
            }
            (Some((start, (list, end))), _) => items(list).map(|it| format!("{start}{it}{end}")).collect(),
            _ => vec![text.to_owned()],
        };
        let import =
            self.declaration(Kind::Import, node, node, None, &Scope { owner: String::new(), is_type: false, depth: 0 });
        let import = Declaration { name: String::new(), signature: String::new(), ..import };
        self.found.extend(names.into_iter().map(|name| Declaration {
            signature: name.clone(),
            name,
            ..import.clone()
        }));
    }

    fn declaration(
        &self,
        kind: Kind,
        node: Node<'_>,
        name: Node<'_>,
        body: Option<Node<'_>>,
        scope: &Scope,
    ) -> Declaration {
        let signature = one_line(&self.without_comments(node, body.map_or(node.end_byte(), |it| it.start_byte())));
        let signature = signature.trim_end_matches("=>").trim_end_matches([' ', ':', ';', '=', ',']);
        Declaration {
            kind,
            owner: scope.owner.clone(),
            name: one_line(self.of(name)),
            signature: signature.replace("( ", "(").replace(", )", ")").replace(" )", ")"),
            parameters: Vec::new(),
            result: String::new(),
            body: body.filter(|_| kind != Kind::Type).map_or("", |it| self.of(it)).to_owned(),
            rows: name.start_position().row..name.start_position().row + self.of(name).trim_end().lines().count(),
        }
    }

    /// The node's text up to `end`.
    fn without_comments(&self, node: Node<'_>, end: usize) -> String {
        let (mut kept, mut from, mut cursor) = (String::new(), node.start_byte(), node.walk());
        let end = self.text.floor_char_boundary(end.min(from + MAX_SIGNATURE_BYTES));
        'walk: while cursor.node().start_byte() < end {
            let is_comment = cursor.node().kind().ends_with("comment");
            if is_comment {
                kept += self.text.get(from..cursor.node().start_byte()).unwrap_or_default();
                from = cursor.node().end_byte();
            }
            if is_comment || !cursor.goto_first_child() {
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        break 'walk;
                    }
                }
            }
        }
        kept + self.text.get(from..end).unwrap_or_default()
    }

    /// `Store` for `*Store[T]` and for `&'a Store<T>`.
    fn base_name(&self, node: Node<'_>) -> &'a str {
        let name = self.of(node).split(['<', '[']).next().unwrap_or_default();
        name.rsplit([' ', '*', '&']).next().unwrap_or_default()
    }

    fn of(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }
}

impl Scope {
    fn inside(&self, name: &str, is_type: bool) -> Self {
        let dot = if name.is_empty() { "" } else { "." };
        Self { owner: format!("{}{}{dot}", self.owner, abbreviate(name, 100)), is_type, depth: self.depth }
    }
}

/// The node that holds a type's fields and methods.
fn members(node: Node<'_>) -> Option<Node<'_>> {
    let aliased = || node.child_by_field_name("type").or(node.child_by_field_name("value"));
    let body = node.child_by_field_name("body").filter(|it| it.kind() != "ordered_field_declaration_list");
    body.or_else(|| match aliased()? {
        it if it.kind() == "struct_type" => it.named_child(0),
        it => matches!(it.kind(), "interface_type" | "object_type").then_some(it),
    })
}

/// The name inside a declarator, and the part that makes it a function's, unless it is only a pointer to one.
fn innermost(mut node: Node<'_>) -> (Node<'_>, Option<Node<'_>>) {
    let mut function = None;
    while node.kind().ends_with("declarator")
        && let Some(inner) =
            node.child_by_field_name("declarator").or(node.child_by_field_name("name")).or(node.named_child(0))
    {
        match node.kind() {
            "function_declarator" => function = Some(node),
            "parenthesized_declarator" => function = None,
            _ => {}
        }
        node = inner;
    }
    (node, function)
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}
