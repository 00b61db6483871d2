//! Splitting an import statement into the names that it imports.

/// Returns each name that a one-line `statement` imports, with its module: `a::b` and `a::c` for `use a::{b, c};`.
pub(super) fn imported_names(statement: &str) -> Vec<String> {
    let imported = statement
        .trim_end_matches(';')
        .trim_start_matches("import ")
        .trim_start_matches("use ")
        .trim_start_matches("#include")
        .trim();
    python_names(imported).or_else(|| braced_names(imported)).unwrap_or_else(|| vec![imported.to_owned()])
}

/// Reads `from module import (a, b)`.
fn python_names(imported: &str) -> Option<Vec<String>> {
    let (module, list) = imported.strip_prefix("from ")?.split_once(" import ")?;
    Some(list_items(list.trim_matches(['(', ')'])).map(|name| format!("{name} from {module}")).collect())
}

/// Reads `prefix{a, b}suffix`, unless the braces are nested.
fn braced_names(imported: &str) -> Option<Vec<String>> {
    let (prefix, rest) = imported.split_once('{')?;
    let (list, suffix) = rest.rsplit_once('}')?;
    if list.contains('{') {
        return None;
    }
    Some(list_items(list).map(|name| format!("{prefix}{name}{suffix}")).collect())
}

fn list_items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}
