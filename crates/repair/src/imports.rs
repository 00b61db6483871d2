//! Finding which Python and Go files import which.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::compile;
use crate::source::SourceFile;

/// A Python import. The groups are a relative import's dots, the module after `from`, and the imported names.
static PYTHON_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|(?:[^\n#\\]|\\\n)+)")
});
static GO_IMPORT: LazyLock<Regex> = LazyLock::new(|| compile(r#"(?m)^import[ \t]*(\([^)]*\)|[^\n]+)"#));

/// Returns the files that the `given` ones import or are imported by, and the other files of their Go packages.
///
/// Files are indices into `sources`. Go imports are followed only if their `go.mod` is among the sources.
pub fn import_neighbours(sources: &[SourceFile], given: &[usize]) -> BTreeSet<usize> {
    let resolver = ImportResolver::new(sources);
    let mut neighbours = BTreeSet::new();
    for (index, source) in sources.iter().enumerate() {
        let imported = resolver.files_imported_by(source);
        if given.contains(&index) {
            neighbours.extend(imported);
        } else if given.iter().any(|file| imported.contains(file) || is_in_go_package_of(source, &sources[*file])) {
            neighbours.insert(index);
        }
    }
    neighbours.retain(|file| !given.contains(file));
    neighbours
}

fn is_in_go_package_of(source: &SourceFile, other: &SourceFile) -> bool {
    is_non_test_go(source) && other.is_go() && folder_of(&source.path) == folder_of(&other.path)
}

fn is_non_test_go(source: &SourceFile) -> bool {
    source.is_go() && !source.path.ends_with("_test.go")
}

struct ImportResolver {
    /// The files that each importable name stands for. The parts of a name are joined by slashes.
    files_by_name: HashMap<String, Vec<usize>>,
}

impl ImportResolver {
    fn new(sources: &[SourceFile]) -> Self {
        let python_packages = sources.iter().filter_map(|source| source.path.strip_suffix("/__init__.py")).collect();
        let go_modules = sources.iter().filter_map(go_module).collect();
        let mut files_by_name = HashMap::<_, Vec<_>>::new();
        for (index, source) in sources.iter().enumerate() {
            let mut add = |name: &str| files_by_name.entry(name.to_owned()).or_default().push(index);
            if source.is_python() {
                python_module_names(&source.path, &python_packages).into_iter().for_each(add);
            } else if is_non_test_go(source)
                && let Some(name) = go_package_name(&source.path, &go_modules)
            {
                add(&name);
            }
        }
        Self { files_by_name }
    }

    fn files_imported_by(&self, source: &SourceFile) -> BTreeSet<usize> {
        let names = if source.is_python() {
            self.python_imports(source)
        } else if source.is_go() {
            go_imports(source)
        } else {
            Vec::new()
        };
        let files = names.iter().filter(|name| !name.is_empty()).filter_map(|name| self.files_by_name.get(name));
        files.flatten().copied().collect()
    }

    fn python_imports(&self, source: &SourceFile) -> Vec<String> {
        let mut names = Vec::new();
        for import in PYTHON_IMPORT.captures_iter(&source.text) {
            let group = |index| import.get(index).map_or("", |found| found.as_str());
            let base = match group(1).len() {
                0 => "",
                dots => folders_above(&source.path).nth(dots - 1).unwrap_or_default(),
            };
            let from = group(2);
            // Each item is a name, perhaps with an alias after it or a line continuation before it.
            for item in group(3).split([',', '(', ')']) {
                let Some(name) = item.split_whitespace().find(|word| *word != "\\") else { continue };
                let submodule = join_module_name(&[base, from, name]);
                if self.files_by_name.contains_key(&submodule) {
                    names.push(submodule);
                } else {
                    names.push(join_module_name(&[base, from]));
                }
            }
        }
        names
    }
}

fn join_module_name(parts: &[&str]) -> String {
    let parts: Vec<_> = parts.iter().copied().filter(|part| !part.is_empty()).collect();
    parts.join("/").replace('.', "/")
}

/// Returns a Python file's module name from the repository's root, and from its outermost package.
///
/// Both `a/b.py` and `a/b/__init__.py` are the module `a/b`.
fn python_module_names<'a>(path: &'a str, packages: &HashSet<&str>) -> [&'a str; 2] {
    let without_extension = path.trim_end_matches('i').trim_end_matches(".py");
    let from_root = without_extension.trim_end_matches("__init__").trim_end_matches('/');
    let import_root = folders_above(path).find(|folder| !packages.contains(folder)).unwrap_or_default();
    let from_package = from_root[import_root.len().min(from_root.len())..].trim_start_matches('/');
    [from_root, from_package]
}

/// Returns the folder and the name of the module that `source` declares, if it is a `go.mod`.
fn go_module(source: &SourceFile) -> Option<(&str, &str)> {
    if source.path.rsplit('/').next() != Some("go.mod") {
        return None;
    }
    let name = source.text.lines().find_map(|line| line.strip_prefix("module "))?;
    Some((folder_of(&source.path), name.trim()))
}

/// Returns the import path of a Go file's package. `modules` has the name of the module in each folder.
fn go_package_name(path: &str, modules: &HashMap<&str, &str>) -> Option<String> {
    let (module_folder, module_name) = folders_above(path).find_map(|folder| modules.get_key_value(folder))?;
    let subfolder = folder_of(path)[module_folder.len()..].trim_start_matches('/');
    Some(format!("{module_name}/{subfolder}").trim_end_matches('/').to_owned())
}

fn go_imports(source: &SourceFile) -> Vec<String> {
    let quoted = GO_IMPORT.find_iter(&source.text).flat_map(|import| import.as_str().split('"').skip(1).step_by(2));
    quoted.map(str::to_owned).collect()
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Returns the folders that contain `path`, from its own up to the root, which is the empty string.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::sources;

    fn neighbours_of_first(files: &[(&'static str, &str)]) -> Vec<&'static str> {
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
        assert_eq!(neighbours_of_first(&files), Vec::from_iter(files[3..].iter().map(|(path, _)| *path)));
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
        assert_eq!(neighbours_of_first(&files), ["app.go", "store/save.go", "cmd/main.go"]);
        assert_eq!(neighbours_of_first(&[("a_test.go", ""), ("a.go", ""), ("b_test.go", "")]), ["a.go"]);
    }
}
