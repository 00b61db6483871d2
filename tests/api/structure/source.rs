//! The names that one module's text defines, imports and mentions.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, Item, ItemUse, UseTree, Visibility};

/// The segments of a path, such as `["crate", "store", "Store"]`.
pub(crate) type Segments = Vec<String>;

#[derive(Default)]
pub(crate) struct Source {
    pub(crate) definitions: BTreeSet<String>,
    /// The `use` declarations, by the name that each brings into scope.
    pub(crate) imports: BTreeMap<String, Import>,
    /// The `use` declarations that end in `*`.
    pub(crate) globs: Vec<Import>,
    /// Every path that the code mentions, those of private `use` declarations included.
    pub(crate) references: BTreeSet<Segments>,
    /// The references that code outside `#[cfg(test)]` makes.
    pub(crate) production_references: BTreeSet<Segments>,
    /// The paths of `pub use` declarations, whatever their visibility's extent.
    pub(crate) reexports: BTreeSet<Segments>,
}

pub(crate) struct Import {
    pub(crate) path: Segments,
    pub(crate) is_reexport: bool,
}

impl Source {
    /// Reads a module's items, leaving out the modules among them.
    pub(crate) fn read(items: &[Item]) -> Self {
        let mut source = Self::default();
        for item in items.iter().filter(|item| !matches!(item, Item::Mod(_))) {
            let (name, attributes) = name_and_attributes(item);
            source.definitions.extend(name.map(Ident::to_string));

            let mut visitor = ItemVisitor { source: &mut source, paths: Vec::new(), variables: BTreeSet::new() };
            visitor.visit_item(item);
            let ItemVisitor { mut paths, variables, .. } = visitor;
            paths.retain(|path| !matches!(path.as_slice(), [name] if variables.contains(name)));
            if !is_test_only(attributes) {
                source.production_references.extend(paths.clone());
            }
            source.references.extend(paths);
        }
        source
    }
}

pub(crate) fn is_test_only(attributes: &[Attribute]) -> bool {
    let mut conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions.any(|condition| condition.parse_args::<Ident>().is_ok_and(|name| name == "test"))
}

fn name_and_attributes(item: &Item) -> (Option<&Ident>, &[Attribute]) {
    match item {
        Item::Const(item) => (Some(&item.ident), &item.attrs),
        Item::Enum(item) => (Some(&item.ident), &item.attrs),
        Item::Fn(item) => (Some(&item.sig.ident), &item.attrs),
        Item::Impl(item) => (None, &item.attrs),
        Item::Macro(item) => (item.ident.as_ref(), &item.attrs),
        Item::Static(item) => (Some(&item.ident), &item.attrs),
        Item::Struct(item) => (Some(&item.ident), &item.attrs),
        Item::Trait(item) => (Some(&item.ident), &item.attrs),
        Item::Type(item) => (Some(&item.ident), &item.attrs),
        Item::Union(item) => (Some(&item.ident), &item.attrs),
        Item::Use(item) => (None, &item.attrs),
        _ => (None, &[]),
    }
}

/// Collects the paths in one item, and adds its `use` declarations to the module's.
struct ItemVisitor<'a> {
    source: &'a mut Source,
    paths: Vec<Segments>,
    /// The names that the item's patterns bind, which hide the module's names.
    variables: BTreeSet<String>,
}

impl ItemVisitor<'_> {
    fn add_use(&mut self, mut path: Segments, tree: &UseTree, is_reexport: bool) {
        let (original, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree, is_reexport);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree, is_reexport));
            }
            UseTree::Glob(_) => return self.source.globs.push(Import { path, is_reexport }),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if original != "self" {
            path.push(original.to_string());
        }
        if is_reexport {
            self.source.reexports.insert(path.clone());
        } else {
            self.paths.push(path.clone());
        }
        let name = alias.unwrap_or_else(|| path[path.len() - 1].clone());
        self.source.imports.insert(name, Import { path, is_reexport });
    }

    /// Collects what looks like a path in a macro's or an attribute's arguments, which have no grammar.
    fn scan(&mut self, tokens: &TokenStream) {
        let tokens = Vec::from_iter(tokens.clone());
        let mut rest = tokens.as_slice();
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Group(group) => self.scan(&group.stream()),
                // A field or a method follows a dot.
                TokenTree::Punct(dot) if dot.as_char() == '.' && matches!(after, [TokenTree::Ident(_), ..]) => {
                    rest = &after[1..];
                }
                TokenTree::Ident(name) => {
                    let mut path = vec![name.to_string()];
                    while let [TokenTree::Punct(left), TokenTree::Punct(right), TokenTree::Ident(name), after @ ..] =
                        rest
                        && [left.as_char(), right.as_char()] == [':', ':']
                    {
                        path.push(name.to_string());
                        rest = after;
                    }
                    let is_call = matches!(rest, [TokenTree::Group(_), ..]);
                    if path.len() > 1 || is_call || path[0].starts_with(char::is_uppercase) {
                        self.paths.push(path);
                    }
                }
                _ => {}
            }
        }
    }
}

impl Visit<'_> for ItemVisitor<'_> {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use(Vec::new(), &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.variables.insert(pattern.ident.to_string());
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(&call.tokens);
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        if let syn::Meta::List(list) = &attribute.meta {
            self.scan(&list.tokens);
        }
    }

    /// The path in `pub(super)` uses nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
