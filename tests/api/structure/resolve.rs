//! Following a path, through imports and re-exports, to the module that defines what it names.
//!
//! This is a small part of the compiler's name resolution. It knows nothing of methods, or of items that macros define.

use crate::modules::{ModuleId, Modules};

#[derive(Clone, Copy)]
pub(crate) enum Definition {
    Module(ModuleId),
    /// An item that this module defines.
    ItemOf(ModuleId),
    /// Something outside the workspace.
    External,
}

#[derive(Clone, Copy)]
pub(crate) struct Resolved {
    pub(crate) definition: Definition,
    /// Whether the way to the definition leads through a `compat` module.
    pub(crate) is_through_compat: bool,
}

/// Resolves a path as the module `scope` would write it. Returns `None` for a local name or one from the prelude.
pub(crate) fn path(modules: &Modules, scope: ModuleId, path: &[String]) -> Option<Resolved> {
    Resolver { modules, open_lookups: Vec::new() }.path(scope, path, Position::Last)
}

/// Where a name stands in its path. A function may share its name with a module, and is meant only at the end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Inner,
    Last,
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The lookups that are under way. Globs may lead in a circle, and would start them again.
    open_lookups: Vec<(ModuleId, &'a str)>,
}

impl<'a> Resolver<'a> {
    fn path(&mut self, scope: ModuleId, path: &'a [String], end: Position) -> Option<Resolved> {
        let mut resolved = Resolved { definition: Definition::Module(scope), is_through_compat: false };
        for (index, name) in path.iter().enumerate() {
            let Definition::Module(module) = resolved.definition else { break };
            let position = if index + 1 == path.len() { end } else { Position::Inner };
            let mut step = self.name(scope, module, name, position);
            if index == 0 && position == Position::Inner && step.is_none() {
                step = Some(
                    self.found(scope, self.modules.library(name).map_or(Definition::External, Definition::Module)),
                );
            }
            let step = step?;
            resolved.definition = step.definition;
            resolved.is_through_compat |= step.is_through_compat;
        }
        Some(resolved)
    }

    /// Looks up one name in `module`, on behalf of code in the module `scope`.
    fn name(&mut self, scope: ModuleId, module: ModuleId, name: &'a str, position: Position) -> Option<Resolved> {
        let lineage = &self.modules[module].lineage;
        let relative = match name {
            "crate" => lineage.first(),
            "self" => lineage.last(),
            "super" => lineage.iter().nth_back(1),
            _ => None,
        };
        if let Some(&relative) = relative {
            return Some(self.found(module, Definition::Module(relative)));
        }
        let child = self.modules[module].children.get(name).map(|&child| self.found(module, Definition::Module(child)));
        if (child.is_some() && position == Position::Inner) || self.open_lookups.contains(&(module, name)) {
            return child;
        }
        self.open_lookups.push((module, name));
        let resolved =
            self.item(scope, module, name, position).or(child).or_else(|| self.glob(scope, module, name, position));
        self.open_lookups.pop();
        let is_in_compat = self.modules[module].is_compat();
        resolved.map(|resolved| Resolved { is_through_compat: resolved.is_through_compat || is_in_compat, ..resolved })
    }

    /// Looks among the items that `module` defines or imports by name.
    fn item(&mut self, scope: ModuleId, module: ModuleId, name: &str, position: Position) -> Option<Resolved> {
        let source = &self.modules[module].source;
        if source.definitions.contains(name) {
            return Some(self.found(module, Definition::ItemOf(module)));
        }
        let import = source.imports.get(name).filter(|import| import.is_reexport || self.is_inside(scope, module))?;
        self.path(module, &import.path, position).or(Some(self.found(module, Definition::External)))
    }

    /// Looks in the modules from which `module` imports everything.
    fn glob(&mut self, scope: ModuleId, module: ModuleId, name: &'a str, position: Position) -> Option<Resolved> {
        for glob in &self.modules[module].source.globs {
            if (glob.is_reexport || self.is_inside(scope, module))
                && let Some(Resolved { definition: Definition::Module(origin), .. }) =
                    self.path(module, &glob.path, Position::Inner)
                && let Some(resolved) = self.name(module, origin, name, position)
            {
                return Some(resolved);
            }
        }
        None
    }

    fn is_inside(&self, scope: ModuleId, module: ModuleId) -> bool {
        self.modules[scope].lineage.contains(&module)
    }

    fn found(&self, module: ModuleId, definition: Definition) -> Resolved {
        Resolved { definition, is_through_compat: self.modules[module].is_compat() }
    }
}
