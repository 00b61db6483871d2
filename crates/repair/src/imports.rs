//! Which Python and Go files import which.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::{SourceFile, regex};

static PYTHON: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|(?:[^\n#\\]|\\\n)+)"));
static GO: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?m)^import[ \t]*(\([^)]*\)|[^\n]+)"#));

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |it| it.0)
}

/// `a/b` for both `a/b.py` and `a/b/__init__.py`.
fn module(path: &str) -> &str {
    path.trim_end_matches('i').trim_end_matches(".py").trim_end_matches("__init__").trim_end_matches('/')
}

struct Resolver<'a> {
    /// The files that each name stands for: a Python module from the root or from its top package, or a Go package.
    known: HashMap<String, Vec<usize>>,
    sources: &'a [SourceFile],
}

impl<'a> Resolver<'a> {
    fn new(sources: &'a [SourceFile]) -> Self {
        let packages = HashSet::<_>::from_iter(sources.iter().filter_map(|it| it.path.strip_suffix("/__init__.py")));
        let go_modules = sources.iter().filter(|it| it.path.rsplit('/').next() == Some("go.mod"));
        let go_modules = go_modules
            .filter_map(|it| Some((folder(&it.path), it.text.lines().find_map(|it| it.strip_prefix("module "))?)));
        let (go_modules, mut known) = (HashMap::<_, _>::from_iter(go_modules), HashMap::<_, Vec<_>>::new());
        for (index, source) in sources.iter().enumerate() {
            let mut above =
                std::iter::successors(Some(folder(&source.path)), |it| (!it.is_empty()).then(|| folder(it)));
            let names = if source.is_python() {
                let (whole, top) = (module(&source.path), above.find(|it| !packages.contains(it)).unwrap_or_default());
                vec![whole.to_owned(), whole[top.len().min(whole.len())..].trim_start_matches('/').to_owned()]
            } else {
                let found = above
                    .filter(|_| source.is_understood() && !source.path.ends_with("_test.go"))
                    .find_map(|it| go_modules.get_key_value(it));
                let below = |root: &str| folder(&source.path)[root.len()..].trim_start_matches('/');
                Vec::from_iter(
                    found.map(|(root, name)| {
                        format!("{}/{}", name.trim(), below(root)).trim_end_matches('/').to_owned()
                    }),
                )
            };
            names.into_iter().for_each(|name| known.entry(name).or_default().push(index));
        }
        Self { known, sources }
    }

    fn imports(&self, file: usize) -> BTreeSet<usize> {
        let (source, mut names) = (&self.sources[file], Vec::new());
        if source.is_python() {
            for it in PYTHON.captures_iter(&source.text) {
                let (dots, from) = [1, 2].map(|group| it.get(group).map_or("", |it| it.as_str())).into();
                let base =
                    dots.chars().fold(if dots.is_empty() { "" } else { source.path.as_str() }, |path, _| folder(path));
                let within = |name: &str| {
                    Vec::from_iter([base, from, name].into_iter().filter(|it| !it.is_empty()))
                        .join("/")
                        .replace('.', "/")
                };
                let imported =
                    it[3].split([',', '(', ')']).filter_map(|part| part.split_whitespace().find(|it| *it != "\\"));
                names.extend(
                    imported.map(within).map(|name| if self.known.contains_key(&name) { name } else { within("") }),
                );
            }
        } else if source.is_understood() {
            let lists = GO.find_iter(&source.text).map(|it| it.as_str());
            names.extend(lists.flat_map(|list| list.split('"').skip(1).step_by(2)).map(str::to_owned));
        }
        names
            .iter()
            .filter(|name| !name.is_empty())
            .filter_map(|name| self.known.get(name))
            .flatten()
            .copied()
            .collect()
    }
}

/// The files that `given` import or are imported by, and the rest of a Go package. Go needs `go.mod` among the sources.
pub fn import_neighbours(sources: &[SourceFile], given: &[usize]) -> BTreeSet<usize> {
    let resolver = Resolver::new(sources);
    let package = |file: usize| Some(&sources[file].path).filter(|it| it.ends_with(".go")).map(|it| folder(it));
    let is_near = |&file: &usize| {
        let imports = resolver.imports(file);
        let own = package(file).filter(|_| !sources[file].path.ends_with("_test.go"));
        given.iter().any(|&it| imports.contains(&it) || (own.is_some() && own == package(it)))
    };
    let imported = given.iter().flat_map(|&file| resolver.imports(file));
    (0..sources.len()).filter(is_near).chain(imported).filter(|file| !given.contains(file)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources;

    fn around_the_first(files: &[(&'static str, &str)]) -> Vec<&'static str> {
        import_neighbours(&sources(files), &[0]).into_iter().map(|file| files[file].0).collect()
    }

    #[test]
    fn python_imports_are_followed_both_ways_and_not_into_namesakes() {
        let files = [
            (
                "src/shop/cart.py",
                "import json, shop.log as log\nfrom . import (\n    tax,\n)\nfrom .money import Money\n",
            ),
            ("src/shop/__init__.py", ""),
            ("src/shop/json.py", ""),
            ("src/shop/log.py", ""),
            ("src/shop/money/__init__.py", ""),
            ("src/shop/tax.py", ""),
            ("src/shop/money/api.py", "def f():\n    from ..cart import total\n"),
            ("run.py", "from shop import cart\n"),
        ];
        assert_eq!(around_the_first(&files), Vec::from_iter(files[3..].iter().map(|it| it.0)));
    }

    #[test]
    fn go_imports_are_followed_within_the_module() {
        let files = [
            ("store/load.go", "package store\nimport (\n\t\"log\"\n\tm \"example.com/app\"\n)\n"),
            ("go.mod", "module example.com/app\n"),
            ("log/log.go", "package log\n"),
            ("app.go", "package app\n"),
            ("store/save.go", "package store\n"),
            ("cmd/main.go", "package main\nimport \"example.com/app/store\"\n"),
        ];
        assert_eq!(around_the_first(&files), ["app.go", "store/save.go", "cmd/main.go"]);
        assert_eq!(around_the_first(&[("a_test.go", ""), ("a.go", ""), ("b_test.go", "")]), ["a.go"]);
    }
}
