//! Collecting the declarations of a syntax tree.

use std::ops::Range;

use precedent_text::{abbreviate, one_line};
use tree_sitter::{Node, Tree};

use super::declaration::{Declaration, DeclarationKind};
use super::imports::imported_names;
use super::nodes::{Declared, Role, first_field, receiver_type, type_body};
use crate::walk::{Visit, Walk};

/// The deepest nesting that is outlined.
const MAX_DEPTH: usize = 24;
/// The most of a statement that a signature keeps. One statement may declare thousands of names.
const MAX_SIGNATURE_BYTES: usize = 2000;
const MAX_NAMES_PER_STATEMENT: usize = 200;
/// The longest name of an owner or a type that is repeated in each of the declarations that share it.
const MAX_SHARED_NAME_CHARS: usize = 100;

/// Returns the declarations in `tree`, which was parsed from `text`, in document order.
///
/// The bodies of functions are not searched.
pub fn outline(tree: &Tree, text: &str) -> Vec<Declaration> {
    let mut outliner = Outliner { text, declarations: Vec::new() };
    outliner.add_members(tree.root_node(), &Scope::default());
    outliner.declarations
}

/// The file, module or type that a declaration is in.
#[derive(Clone, Default)]
struct Scope {
    /// The value for [`Declaration::owner`].
    owner: String,
    is_type: bool,
    depth: usize,
}

impl Scope {
    fn enter(&self, name: &str, is_type: bool) -> Self {
        let dot = if name.is_empty() { "" } else { "." };
        let owner = format!("{}{}{dot}", self.owner, abbreviate(name, MAX_SHARED_NAME_CHARS));
        Self { owner, is_type, depth: self.depth }
    }
}

struct Outliner<'a> {
    text: &'a str,
    declarations: Vec<Declaration>,
}

impl<'a> Outliner<'a> {
    /// Adds what `body`, the root of a file, module or type, declares.
    fn add_members(&mut self, body: Node<'_>, scope: &Scope) {
        let mut walk = Walk::named(body);
        // The body itself is no member.
        walk.next();
        while let Some(Visit { node, depth, .. }) = walk.next() {
            let depth = scope.depth + depth;
            if depth > MAX_DEPTH {
                walk.skip_children();
            } else if Role::of(node) != Some(Role::Container) {
                walk.skip_children();
                self.add(node, &Scope { depth, ..scope.clone() });
            }
        }
    }

    fn add(&mut self, node: Node<'_>, scope: &Scope) {
        let field = |name| node.child_by_field_name(name);
        let Some(role) = Role::of(node) else { return };
        match role {
            Role::Container => self.add_members(node, scope),
            Role::Import => self.add_imports(node),
            Role::Namespace => self.add_namespace(node, scope),
            Role::Function => match (field("declarator"), field("name")) {
                (Some(declarator), _) => self.add_declarator(node, declarator, scope),
                (None, Some(name)) => self.declarations.push(self.function(node, name, node, scope)),
                (None, None) => {}
            },
            Role::Type => {
                if let Some(name) = field("name") {
                    self.add_type(node, name, type_body(node), scope);
                }
            }
            Role::TypeSpecifier => match (field("name"), field("body")) {
                (Some(name), Some(body)) => self.add_type(node, name, Some(body), scope),
                (None, Some(body)) => self.add_members(body, &scope.enter("", true)),
                (_, None) => {}
            },
            Role::Typedef => {
                if let Some(declarator) = field("declarator") {
                    let body = field("type").and_then(|aliased| aliased.child_by_field_name("body"));
                    self.add_type(node, Declared::by(declarator).name, body, scope);
                }
            }
            Role::DeclaratorList => self.add_declarator_list(node, scope),
            Role::Binding => self.add_binding(node, scope),
            Role::Variables => self.add_variables(node, scope),
            Role::BareMember if scope.is_type => self.declarations.push(self.variable(node, node, None, scope)),
            Role::BareMember => {}
        }
    }

    /// Adds a declaration for each name that the statement imports.
    fn add_imports(&mut self, node: Node<'_>) {
        let statement = one_line(&self.text_without_comments(node, node.end_byte()));
        let rows = self.rows_of(node);
        self.declarations.extend(imported_names(&statement).into_iter().map(|name| Declaration {
            kind: DeclarationKind::Import,
            owner: String::new(),
            signature: name.clone(),
            name,
            parameters: Vec::new(),
            return_type: String::new(),
            body: String::new(),
            rows: rows.clone(),
        }));
    }

    fn add_namespace(&mut self, node: Node<'_>, scope: &Scope) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let name = first_field(node, &["name", "type"]).map_or("", |name| self.base_type_name(name));
        self.add_members(body, &scope.enter(name, node.kind() == "impl_item"));
    }

    fn add_type(&mut self, node: Node<'_>, name: Node<'_>, body: Option<Node<'_>>, scope: &Scope) {
        let mut declaration = self.declaration(DeclarationKind::Type, node, name, body, scope);
        // Go's keyword is outside the node.
        if node.kind().starts_with("type_spec") {
            declaration.signature.insert_str(0, "type ");
        }
        // A typedef's name follows its body.
        if node.kind() == "type_definition" && body.is_some() {
            declaration.signature += &format!(" {}", declaration.name);
        }
        // Go's interface has no node for just its body.
        if body.is_some_and(|body| body.kind() == "interface_type") {
            declaration.signature += " interface";
        }
        let inner_scope = scope.enter(&declaration.name, true);
        self.declarations.push(declaration);
        if let Some(body) = body {
            self.add_members(body, &inner_scope);
        }
    }

    fn add_declarator_list(&mut self, node: Node<'_>, scope: &Scope) {
        // The type may be defined in place, as in `struct point { int x; } origin;`.
        if let Some(shared_type) = node.child_by_field_name("type") {
            self.add(shared_type, scope);
        }
        for declarator in node.children_by_field_name("declarator", &mut node.walk()).take(MAX_NAMES_PER_STATEMENT) {
            self.add_declarator(node, declarator, scope);
        }
    }

    /// Adds the function or variable that one declarator of the statement `node` declares.
    fn add_declarator(&mut self, node: Node<'_>, declarator: Node<'_>, scope: &Scope) {
        let Declared { name, function } = Declared::by(declarator);
        let declaration = if let Some(callable) = function {
            let function = self.function(node, name, callable, scope);
            // The stars of a returned pointer are in the declarator.
            let stars = self.signature_part(declarator.start_byte()..name.start_byte());
            let return_type = format!("{} {stars}", function.return_type).trim().to_owned();
            Declaration { return_type, ..function }
        } else {
            // The signature leaves out the other names that the statement declares.
            let declarators_start = node.child_by_field_name("declarator").map_or(0, |first| first.start_byte());
            let shared_type = self.signature_part(node.start_byte()..declarators_start);
            let own_part = self.signature_part(declarator.byte_range()).split('=').next().unwrap_or_default();
            let variable = self.variable(node, name, declarator.child_by_field_name("value"), scope);
            Declaration { signature: one_line(&format!("{shared_type}{own_part}")), ..variable }
        };
        self.declarations.push(declaration);
    }

    fn add_binding(&mut self, node: Node<'_>, scope: &Scope) {
        let name = first_field(node, &["name", "property", "left"]).filter(|name| name.kind().ends_with("identifier"));
        let value = first_field(node, &["value", "right"]);
        match (name, value) {
            (Some(name), Some(value)) if matches!(value.kind(), "arrow_function" | "function_expression") => {
                self.declarations.push(self.function(node, name, value, scope));
            }
            (_, Some(value)) if self.text_of(value).starts_with("require(") => self.add_imports(node),
            (Some(name), _) => self.declarations.push(self.variable(node, name, value, scope)),
            (None, _) => {}
        }
    }

    fn add_variables(&mut self, node: Node<'_>, scope: &Scope) {
        let mut cursor = node.walk();
        let names = node.children_by_field_name("name", &mut cursor).take(MAX_NAMES_PER_STATEMENT);
        let mut names: Vec<_> = names.filter(Node::is_named).collect();
        let declared_type = node.child_by_field_name("type");
        // A Go struct's embedded type has no name of its own.
        if names.is_empty() {
            names.extend(declared_type);
        }
        if let [name] = names[..] {
            self.declarations.push(self.variable(node, name, node.child_by_field_name("value"), scope));
            return;
        }
        // With several names, the value field holds the values of them all, so it is left out.
        let shared_type = declared_type.map(|shared| abbreviate(self.text_of(shared), MAX_SHARED_NAME_CHARS));
        for name in names {
            let mut variable = self.variable(node, name, None, scope);
            if let Some(shared_type) = &shared_type {
                variable.signature = format!("{} {shared_type}", variable.name);
            }
            self.declarations.push(variable);
        }
    }

    /// Describes the function that `node` declares. `callable` is the node that has the parameters.
    fn function(&self, node: Node<'_>, name: Node<'_>, callable: Node<'_>, scope: &Scope) -> Declaration {
        let body = node.child_by_field_name("body").or(callable.child_by_field_name("body"));
        let mut function = self.declaration(DeclarationKind::Function, node, name, body, scope);
        if let Some(receiver) = receiver_type(node) {
            function.owner = format!("{}.", self.base_type_name(receiver));
        }
        if let Some(list) = callable.child_by_field_name("parameters") {
            let mut cursor = list.walk();
            let parameters = list.named_children(&mut cursor).filter(|child| !child.is_extra());
            function.parameters = parameters.map(|parameter| one_line(self.text_of(parameter))).collect();
        }
        if let Some(returned) = first_field(callable, &["result", "return_type"]).or(node.child_by_field_name("type")) {
            function.return_type = one_line(self.text_of(returned).trim_start_matches(':'));
        }
        function
    }

    /// Describes a field if `scope` is a type, and otherwise a constant or a variable.
    fn variable(&self, node: Node<'_>, name: Node<'_>, value: Option<Node<'_>>, scope: &Scope) -> Declaration {
        let kind = if scope.is_type { DeclarationKind::Field } else { DeclarationKind::Value };
        self.declaration(kind, node, name, value, scope)
    }

    fn declaration(
        &self,
        kind: DeclarationKind,
        node: Node<'_>,
        name: Node<'_>,
        body: Option<Node<'_>>,
        scope: &Scope,
    ) -> Declaration {
        let signature_end = body.map_or(node.end_byte(), |body| body.start_byte());
        let signature = one_line(&self.text_without_comments(node, signature_end));
        let signature = signature.trim_end_matches("=>").trim_end_matches([' ', ':', ';', '=', ',']);
        let kept_body = body.filter(|_| kind != DeclarationKind::Type);
        Declaration {
            kind,
            owner: scope.owner.clone(),
            name: one_line(self.text_of(name)),
            signature: signature.replace("( ", "(").replace(", )", ")").replace(" )", ")"),
            parameters: Vec::new(),
            return_type: String::new(),
            body: kept_body.map_or("", |body| self.text_of(body)).to_owned(),
            rows: self.rows_of(name),
        }
    }

    /// Returns the node's text up to the offset `end`, or as much of it as a signature keeps.
    fn text_without_comments(&self, node: Node<'_>, end: usize) -> String {
        let end = self.text.floor_char_boundary(end.min(node.start_byte() + MAX_SIGNATURE_BYTES));
        let mut kept = String::new();
        let mut copied_to = node.start_byte();
        let mut walk = Walk::all(node);
        while let Some(Visit { node, .. }) = walk.next()
            && node.start_byte() < end
        {
            if node.kind().ends_with("comment") {
                walk.skip_children();
                kept += self.slice(copied_to..node.start_byte());
                copied_to = node.end_byte();
            }
        }
        kept + self.slice(copied_to..end)
    }

    /// Returns `Store` for `*Store[T]` and for `&'a Store<T>`.
    fn base_type_name(&self, node: Node<'_>) -> &'a str {
        let without_arguments = self.text_of(node).split(['<', '[']).next().unwrap_or_default();
        without_arguments.rsplit([' ', '*', '&']).next().unwrap_or_default()
    }

    /// Returns the text in `range`, or nothing if that is too long for a signature.
    fn signature_part(&self, range: Range<usize>) -> &'a str {
        if range.len() < MAX_SIGNATURE_BYTES { self.slice(range) } else { "" }
    }

    fn rows_of(&self, node: Node<'_>) -> Range<usize> {
        let first_row = node.start_position().row;
        first_row..first_row + self.text_of(node).trim_end().lines().count()
    }

    fn text_of(&self, node: Node<'_>) -> &'a str {
        self.slice(node.byte_range())
    }

    fn slice(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }
}
