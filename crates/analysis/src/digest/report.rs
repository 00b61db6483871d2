//! Wording the changes to a file's declarations, and ranking them by how much a caller can notice them.
//!
//! Removals and changed signatures come first, and imports last. Reformatting a signature is no change.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use precedent_syntax::{Declaration, DeclarationKind};
use precedent_text::{abbreviate, one_line};

use super::pairing::without_formatting;
use super::sign::Sign;

const MAX_NAMES_PER_LINE: usize = 6;
const MAX_NAME_CHARS: usize = 50;
const MAX_OLD_SIGNATURE_CHARS: usize = 70;
/// The length of the longest value that is shown with an added constant or field.
const MAX_ADDED_VALUE_BYTES: usize = 40;
/// The greatest length of an old and a new value together that are shown in full.
const MAX_CHANGED_VALUES_BYTES: usize = 80;

/// The ranks of the lines, of which a lower one comes first. An added or removed field or constant is one rank later.
mod rank {
    pub(super) const REMOVED: u8 = 0;
    pub(super) const CHANGED_SIGNATURE: u8 = 1;
    pub(super) const ADDED_PUBLIC: u8 = 2;
    pub(super) const CHANGED_BODIES: u8 = 2;
    pub(super) const ADDED_PRIVATE: u8 = 3;
    pub(super) const CHANGED_VALUE: u8 = 3;
    pub(super) const IMPORTS: u8 = 4;
}

/// The changes to one file's declarations.
#[derive(Default)]
pub(super) struct Report {
    lines: Vec<RankedLine>,
    /// The qualified names of the declarations that were added or removed.
    one_sided_names: BTreeSet<String>,
    /// The types that were added or removed, by their qualified name.
    one_sided_types: BTreeMap<(Sign, String), OneSidedType>,
    /// The qualified names of the declarations whose body changed.
    changed_bodies: Vec<String>,
    added_imports: Vec<String>,
    removed_imports: Vec<String>,
}

struct RankedLine {
    rank: u8,
    text: String,
}

/// A type that was added or removed. Its fields are listed on its own line.
struct OneSidedType {
    line_index: usize,
    fields: Vec<String>,
}

impl Report {
    /// Reports whatever differs between two versions of a declaration.
    pub(super) fn add_change(&mut self, old: &Declaration, new: &Declaration) {
        let name = new.qualified_name();
        if without_formatting(&old.signature) != without_formatting(&new.signature) {
            self.push(rank::CHANGED_SIGNATURE, format!("~ {name}: {}", describe_signature_change(old, new)));
        }
        if old.body.lines().map(str::trim_end).eq(new.body.lines().map(str::trim_end)) {
            return;
        }
        let is_short_value =
            new.kind != DeclarationKind::Function && old.body.len() + new.body.len() <= MAX_CHANGED_VALUES_BYTES;
        if is_short_value && without_formatting(&old.body) != without_formatting(&new.body) {
            self.push(rank::CHANGED_VALUE, format!("~ {name}: {} → {}", or_nothing(&old.body), or_nothing(&new.body)));
        } else {
            self.changed_bodies.push(name);
        }
    }

    /// Reports a declaration that was added or removed. A type must be reported before its fields.
    pub(super) fn add_one_sided(&mut self, sign: Sign, declaration: &Declaration) {
        self.one_sided_names.insert(declaration.qualified_name());
        let owner = declaration.owner.trim_end_matches('.');
        if declaration.kind == DeclarationKind::Field
            && let Some(owning_type) = self.one_sided_types.get_mut(&(sign, owner.to_owned()))
        {
            owning_type.fields.push(declaration.name.clone());
            return;
        }

        let rank = match sign {
            Sign::Removed => rank::REMOVED,
            Sign::Added if is_private(declaration) => rank::ADDED_PRIVATE,
            Sign::Added => rank::ADDED_PUBLIC,
        };
        // The signature of a Go method names its owner.
        let needs_owner = !owner.is_empty() && !declaration.signature.starts_with("func (");
        let owner_label = if needs_owner { format!("{owner}: ") } else { String::new() };
        let mut line = format!("{sign} {owner_label}{}", declaration.signature);
        match declaration.kind {
            DeclarationKind::Import if sign == Sign::Added => self.added_imports.push(declaration.name.clone()),
            DeclarationKind::Import => self.removed_imports.push(declaration.name.clone()),
            DeclarationKind::Field | DeclarationKind::Value => {
                if sign == Sign::Added && (1..=MAX_ADDED_VALUE_BYTES).contains(&declaration.body.len()) {
                    line += &format!(" = {}", one_line(&declaration.body));
                }
                self.push(rank + 1, line);
            }
            DeclarationKind::Type => {
                let new_type = OneSidedType { line_index: self.lines.len(), fields: Vec::new() };
                self.one_sided_types.insert((sign, declaration.qualified_name()), new_type);
                self.push(rank, line);
            }
            DeclarationKind::Function => self.push(rank, line),
        }
    }

    /// Reports a declaration that has a changed line inside, unless it has been reported as added or removed.
    pub(super) fn add_edited_body(&mut self, declaration: &Declaration) {
        let name = declaration.qualified_name();
        if !self.one_sided_names.contains(&name) {
            self.changed_bodies.push(name);
        }
    }

    pub(super) fn into_lines(self) -> Vec<String> {
        let Self { mut lines, one_sided_types, mut changed_bodies, added_imports, removed_imports, .. } = self;
        for OneSidedType { line_index, fields } in one_sided_types.into_values() {
            if !fields.is_empty() {
                lines[line_index].text += &format!(" {{ {} }}", list_names(&fields));
            }
        }
        let mut seen = HashSet::new();
        changed_bodies.retain(|name| seen.insert(name.clone()));
        for (rank, label, names) in [
            (rank::CHANGED_BODIES, "~ body of", changed_bodies),
            (rank::IMPORTS, "+ import", added_imports),
            (rank::IMPORTS, "- import", removed_imports),
        ] {
            if !names.is_empty() {
                lines.push(RankedLine { rank, text: format!("{label} {}", list_names(&names)) });
            }
        }
        lines.sort_by_key(|line| line.rank);
        lines.into_iter().map(|line| line.text).collect()
    }

    fn push(&mut self, rank: u8, text: String) {
        self.lines.push(RankedLine { rank, text });
    }
}

/// Returns whether a declaration is private by its language's convention, as far as its own text shows.
fn is_private(Declaration { signature, name, .. }: &Declaration) -> bool {
    let private_starts = ["fn ", "async fn ", "pub(", "private ", "static "];
    let is_unexported_go = signature.starts_with("func ") && !name.starts_with(char::is_uppercase);
    is_unexported_go || name.starts_with('_') || private_starts.iter().any(|start| signature.starts_with(start))
}

/// Names the parameters and the return type that changed. If anything else changed, shows both signatures instead.
fn describe_signature_change(old: &Declaration, new: &Declaration) -> String {
    let mut parts = Vec::new();
    let removed = parameters_only_in(old, new);
    let added = parameters_only_in(new, old);
    match (removed.as_slice(), added.as_slice()) {
        ([], []) => {}
        ([], _) => parts.push(format!("added parameter {}", added.join(", "))),
        (_, []) => parts.push(format!("removed parameter {}", removed.join(", "))),
        _ => parts.push(format!("parameter {} → {}", removed.join(", "), added.join(", "))),
    }
    let has_new_return_type = without_formatting(&old.return_type) != without_formatting(&new.return_type);
    if new.kind == DeclarationKind::Function && has_new_return_type {
        parts.push(format!("returns {} → {}", or_nothing(&old.return_type), or_nothing(&new.return_type)));
    }
    if parts.is_empty() || modifiers(old) != modifiers(new) {
        format!("{} → {}", abbreviate(&old.signature, MAX_OLD_SIGNATURE_CHARS), new.signature)
    } else {
        parts.join("; ")
    }
}

fn parameters_only_in<'a>(declaration: &'a Declaration, other: &Declaration) -> Vec<&'a str> {
    let others: HashSet<_> = other.parameters.iter().map(|parameter| without_formatting(parameter)).collect();
    let parameters = declaration.parameters.iter().map(String::as_str);
    parameters.filter(|parameter| !others.contains(&without_formatting(parameter))).collect()
}

/// Returns what a signature says besides its parameters and return type, such as `async`, `pub`, a receiver or
/// `throws`.
fn modifiers(declaration: &Declaration) -> String {
    let mut rest = declaration.signature.clone();
    for part in declaration.parameters.iter().chain([&declaration.return_type]) {
        if let Some(start) = rest.rfind(part.as_str()) {
            rest.replace_range(start..start + part.len(), " ");
        }
    }
    rest.retain(|c| c.is_alphanumeric() || "*&?".contains(c));
    rest
}

fn or_nothing(text: &str) -> String {
    if text.is_empty() { "nothing".to_owned() } else { one_line(text) }
}

/// Returns the first names with commas between them, and counts the rest.
fn list_names(names: &[String]) -> String {
    let shown: Vec<_> = names.iter().take(MAX_NAMES_PER_LINE).map(|name| abbreviate(name, MAX_NAME_CHARS)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
