//! The tree of modules of each crate.

use std::collections::BTreeMap;
use std::ops::Index;
use std::path::{Path, PathBuf};

use syn::{Expr, ExprLit, Item, ItemMod, Lit};

use crate::cargo::{Target, TargetKind};
use crate::source::{self, Source};

/// A function that returns a file's text, if the file exists.
type ReadFile<'a> = &'a dyn Fn(&Path) -> Option<String>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ModuleId(usize);

pub(crate) struct Module {
    /// The module's path, starting with its crate's name.
    pub(crate) name: String,
    pub(crate) file: PathBuf,
    /// The modules from the crate's root down to this one, both included.
    pub(crate) lineage: Vec<ModuleId>,
    pub(crate) children: BTreeMap<String, ModuleId>,
    pub(crate) is_test: bool,
    pub(crate) source: Source,
}

#[derive(Default)]
pub(crate) struct Modules {
    all: Vec<Module>,
    /// The root of each library, by the crate's name.
    libraries: BTreeMap<String, ModuleId>,
}

/// What is known of a module before its items are read.
struct Declaration {
    name: String,
    file: PathBuf,
    /// The folder that holds the files of the module's children.
    folder: PathBuf,
    ancestors: Vec<ModuleId>,
    is_test: bool,
}

impl Module {
    /// Returns whether this module is a crate's `compat`, or lies inside it.
    pub(crate) fn is_compat(&self) -> bool {
        self.name.split("::").nth(1) == Some("compat")
    }
}

impl Modules {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (ModuleId, &Module)> {
        self.all.iter().enumerate().map(|(index, module)| (ModuleId(index), module))
    }

    pub(crate) fn library(&self, name: &str) -> Option<ModuleId> {
        self.libraries.get(name).copied()
    }

    pub(crate) fn add_crate(&mut self, target: &Target, read_file: ReadFile<'_>) {
        let root = Declaration {
            name: target.name.clone(),
            file: target.root_file.clone(),
            folder: target.root_file.with_file_name(""),
            ancestors: Vec::new(),
            is_test: target.kind == TargetKind::Test,
        };
        let id = self.add_file(root, read_file);
        if target.kind == TargetKind::Library {
            self.libraries.insert(target.name.clone(), id);
        }
    }

    fn add_file(&mut self, mut declaration: Declaration, read_file: ReadFile<'_>) -> ModuleId {
        let path = declaration.file.display();
        let text = read_file(&declaration.file).unwrap_or_else(|| panic!("cannot read {path}"));
        let file = syn::parse_file(&text).unwrap_or_else(|error| panic!("cannot parse {path}: {error}"));
        declaration.is_test |= source::is_test_only(&file.attrs);
        self.add_module(&declaration, &file.items, read_file)
    }

    fn add_module(&mut self, declaration: &Declaration, items: &[Item], read_file: ReadFile<'_>) -> ModuleId {
        let id = ModuleId(self.all.len());
        let lineage = [declaration.ancestors.as_slice(), &[id]].concat();
        self.all.push(Module {
            name: declaration.name.clone(),
            file: declaration.file.clone(),
            lineage: lineage.clone(),
            children: BTreeMap::new(),
            is_test: declaration.is_test,
            source: Source::read(items),
        });
        for item in items {
            let Item::Mod(item) = item else { continue };
            let mut child = Declaration {
                name: format!("{}::{}", declaration.name, item.ident),
                file: declaration.file.clone(),
                folder: declaration.folder.join(item.ident.to_string()),
                ancestors: lineage.clone(),
                is_test: declaration.is_test || source::is_test_only(&item.attrs),
            };
            let child_id = if let Some((_, items)) = &item.content {
                self.add_module(&child, items, read_file)
            } else {
                child.locate_file(item, read_file);
                self.add_file(child, read_file)
            };
            self.all[id.0].children.insert(item.ident.to_string(), child_id);
        }
        id
    }
}

impl Declaration {
    /// Replaces the parent's file by the one that `mod name;` stands for.
    fn locate_file(&mut self, item: &ItemMod, read_file: ReadFile<'_>) {
        if let Some(path) = path_attribute(item) {
            self.file.set_file_name(path);
            self.folder = self.file.with_file_name("");
            return;
        }
        self.file = self.folder.with_extension("rs");
        if read_file(&self.file).is_none() {
            self.file = self.folder.join("mod.rs");
        }
    }
}

fn path_attribute(item: &ItemMod) -> Option<String> {
    let attribute = item.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}

impl Index<ModuleId> for Modules {
    type Output = Module;

    fn index(&self, id: ModuleId) -> &Module {
        &self.all[id.0]
    }
}
