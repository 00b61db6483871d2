//! The rules of the workspace's structure, checked against its source.
#![cfg(test)]

mod cargo;
mod cycles;
mod modules;
mod resolve;
mod source;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use modules::Modules;

/// Each package, with the packages that it must not depend on, even indirectly.
const FORBIDDEN_DEPENDENCIES: [(&str, &[&str]); 3] = [
    ("precedent-engine", &["axum", "precedent-proto", "prost", "reqwest", "sqlx", "tonic"]),
    ("precedent-forge", &["tonic"]),
    ("precedent-chat", &["tonic"]),
];

/// The modules of every target, except this package's, whose job is to use old names.
static WORKSPACE: LazyLock<Modules> = LazyLock::new(|| {
    let mut modules = Modules::default();
    for target in cargo::targets().iter().filter(|target| target.package != env!("CARGO_PKG_NAME")) {
        modules.add_crate(target, &|path| std::fs::read_to_string(path).ok());
    }
    modules
});

#[track_caller]
fn assert_none(rule: &str, violations: impl IntoIterator<Item = String>) {
    let violations = Vec::from_iter(violations);
    assert!(violations.is_empty(), "{rule}\n\n{}\n", violations.join("\n"));
}

/// Returns one line for each use of a name that only a `compat` module provides.
fn uses_of_old_names(modules: &Modules) -> BTreeSet<String> {
    let mut uses = BTreeSet::new();
    for (id, module) in modules.iter().filter(|(_, module)| !module.is_compat()) {
        // A re-export that spells out `compat` is how a crate offers its old names.
        let reexports = module.source.reexports.iter().filter(|path| !path.iter().any(|segment| segment == "compat"));
        for path in module.source.references.iter().chain(reexports) {
            if resolve::path(modules, id, path).is_some_and(|resolved| resolved.is_through_compat) {
                uses.insert(format!("{}: {}", module.file.display(), path.join("::")));
            }
        }
    }
    uses
}

#[test]
fn no_modules_import_each_other() {
    assert_none("These modules form cycles. Move what they share into a module below them.", cycles::find(&WORKSPACE));
}

/// The compiler reports the use of a renamed method, because each is deprecated. It cannot do so for a re-export.
#[test]
fn nothing_uses_an_old_name() {
    assert_none(
        "Only a `compat.rs` provides these names. Use the new name, from the crate that defines it.",
        uses_of_old_names(&WORKSPACE),
    );
}

#[test]
fn lower_layers_know_no_transport_or_database() {
    let mut violations = Vec::new();
    for (package, forbidden) in FORBIDDEN_DEPENDENCIES {
        let chains = cargo::dependency_chains(package);
        violations.extend(forbidden.iter().filter_map(|name| chains.get(*name)).map(|chain| chain.join(" -> ")));
    }
    assert_none("These dependencies break the layering.", violations);
}

/// Tests of the checks themselves, on crates of one file.
mod self_test {
    use super::*;

    fn parse(crates: &[(&str, &str)]) -> Modules {
        let mut modules = Modules::default();
        for (name, text) in crates {
            let target = cargo::Target {
                package: (*name).to_owned(),
                name: (*name).to_owned(),
                kind: cargo::TargetKind::Library,
                root_file: format!("{name}.rs").into(),
            };
            modules.add_crate(&target, &|_| Some((*text).to_owned()));
        }
        modules
    }

    fn count_cycles(text: &str) -> usize {
        cycles::find(&parse(&[("app", text)])).len()
    }

    #[test]
    fn a_cycle_is_found_however_its_names_are_reached() {
        for text in [
            "mod a { use crate::b::B; struct A; } mod b { use super::a::A; struct B; }",
            "pub use a::A; pub use b::*; mod a { use crate::B; pub struct A; } mod b { use crate::A; pub struct B; }",
            "mod a { fn f() { crate::b::f() } } mod b { fn f() { crate::c::f() } } mod c { fn f() { m!(crate::a::f()) } }",
            "pub use a::A; struct Root(A); mod a { pub struct A(super::Root); }",
            "mod a { mod x { use crate::b::B; } struct A; } mod b { mod y { use crate::a::A; } struct B; }",
        ] {
            assert_eq!(count_cycles(text), 1, "{text}");
        }
    }

    #[test]
    fn reexports_tests_and_old_names_make_no_cycle() {
        for text in [
            "pub use a::A; struct Root; mod a { pub struct A(super::Root); }",
            "mod a { use crate::b::B; struct A; } mod b { struct B; #[cfg(test)] mod tests { use crate::a::A; } }",
            "mod a { use crate::b::B; struct A; } mod b { struct B; #[cfg(test)] use crate::a::A; }",
            "pub use compat::*; struct New(Old); mod compat { pub type Old = crate::New; }",
        ] {
            assert_eq!(count_cycles(text), 0, "{text}");
        }
    }

    #[test]
    fn an_old_name_is_found_in_its_own_crate_and_in_another() {
        let library = "pub use compat::*; pub struct New; mod compat { pub use crate::New as Old; }
                       mod user { use crate::{New, Old}; }";
        let modules = parse(&[("library", library), ("app", "fn f(new: library::New, old: library::Old) {}")]);
        assert_eq!(Vec::from_iter(uses_of_old_names(&modules)), ["app.rs: library::Old", "library.rs: crate::Old"]);
    }
}
