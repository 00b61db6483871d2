//! What a change does to a file's declarations.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use precedent_diff::Hunk;
use precedent_text::{abbreviate, one_line};
use tree_sitter::{InputEdit, Point, Tree};

use super::fragment;
use super::language::Reader;
use super::outline::{Declaration, Kind, outline};
use crate::file::{File, Side, Whole};

/// Names in one line of the digest.
const MAX_LISTED: usize = 6;

/// One side's declarations.
struct Version<'a> {
    declarations: Vec<Declaration>,
    /// Whether a declaration that is not among them surely does not exist.
    is_complete: bool,
    /// The rows that the diff adds or removes.
    changed_rows: HashSet<usize>,
    /// Every word of those among them that are neither a declaration nor known to be inside one.
    unplaced_words: HashSet<&'a str>,
}

/// The changes, those that callers can notice first, and whether they leave changed lines unexplained.
pub(crate) fn compare(file: &File) -> Option<(Vec<String>, bool)> {
    let mut reader = Reader::for_path(&file.change.path)?;
    let (mut bodies, mut has_gaps, mut old_tree) = (Vec::new(), false, None);
    let mut version = |side| {
        let (declarations, unplaced) = match &file.whole {
            Some(whole) => {
                let edited = old_tree.take().map(|tree| edit(tree, whole, &file.change.hunks));
                let text = whole.text(side);
                let tree = old_tree.insert(reader.parse_from(edited.as_ref(), text)?);
                // In a file with errors, any line may have been misread.
                let unplaced =
                    tree.root_node().has_error().then(|| file.changed(side).map(|line| line.number).collect());
                (outline(tree.root_node(), text), unplaced)
            }
            None => {
                let found = fragment::read(&mut reader, &file.change.hunks, side);
                bodies.extend(found.touched);
                has_gaps |= !found.unplaced.is_empty();
                (found.declarations, Some(found.unplaced))
            }
        };
        let changed_rows = file.changed(side).map(|line| (line.number as usize).saturating_sub(1)).collect();
        let unplaced_lines =
            file.changed(side).filter(|line| unplaced.as_ref().is_some_and(|it| it.contains(&line.number)));
        let unplaced_words = unplaced_lines.flat_map(|line| words(line.text)).collect();
        Some(Version { declarations, is_complete: unplaced.is_none(), changed_rows, unplaced_words })
    };
    let (old, new) = (version(Side::Old)?, version(Side::New)?);

    let mut report = Report::default();
    for (before, after) in pair(&old, &new) {
        match (before, after) {
            (Some(before), Some(after)) => report.changed(before, after),
            (Some(gone), None) if old.surely_has_only(gone, &new) => report.one_sided('-', gone),
            (None, Some(come)) if new.surely_has_only(come, &old) => report.one_sided('+', come),
            _ => has_gaps = true,
        }
    }
    let touched = bodies.iter().filter(|it| it.kind != Kind::Import).map(full_name);
    report.bodies.extend(touched.filter(|name| !report.one_sided.contains(name)));
    Some((report.into_lines(), has_gaps))
}

/// Tells the old version's tree which lines the hunks replace.
fn edit(mut tree: Tree, whole: &Whole, hunks: &[Hunk]) -> Tree {
    let [old, new] = [&whole.old, &whole.new]
        .map(|text| [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect::<Vec<_>>());
    for hunk in hunks {
        let [gone, come] = Side::BOTH.map(|side| {
            let start = (side.start(hunk) as usize).saturating_sub(1);
            start..start + side.of(hunk).count()
        });
        let offset = |starts: &[usize], row: usize| starts[row.min(starts.len() - 1)];
        let start_byte = offset(&new, come.start);
        tree.edit(&InputEdit {
            start_byte,
            old_end_byte: start_byte + offset(&old, gone.end) - offset(&old, gone.start),
            new_end_byte: offset(&new, come.end),
            start_position: Point::new(come.start, 0),
            old_end_position: Point::new(come.start + gone.len(), 0),
            new_end_position: Point::new(come.end, 0),
        });
    }
    tree
}

impl Version<'_> {
    /// Where the other side is only partly understood, the diff itself must show that the declaration has come or gone,
    /// and no line that was not understood may have its name.
    fn surely_has_only(&self, declaration: &Declaration, other: &Version<'_>) -> bool {
        let is_changed = declaration.rows.clone().any(|row| self.changed_rows.contains(&row));
        let name = words(declaration.name.split(" from ").next().unwrap_or_default()).last();
        other.is_complete || (is_changed && !name.is_some_and(|name| other.unplaced_words.contains(name)))
    }
}

/// Declarations of one kind and name belong together. Of overloads, the equal ones do, and then the rest in order.
fn pair<'a>(old: &'a Version<'_>, new: &'a Version<'_>) -> Vec<(Option<&'a Declaration>, Option<&'a Declaration>)> {
    let mut groups = BTreeMap::<_, [Vec<&Declaration>; 2]>::new();
    for (side, version) in [old, new].into_iter().enumerate() {
        version
            .declarations
            .iter()
            .for_each(|it| groups.entry((it.kind, &it.owner, &it.name)).or_default()[side].push(it));
    }
    let mut pairs = Vec::new();
    for [mut before, mut after] in groups.into_values() {
        let is_on_both_sides = !before.is_empty() && !after.is_empty();
        for with_body in [true, false] {
            let key = |it: &'a Declaration| (tokens(&it.signature), if with_body { it.body.as_str() } else { "" });
            let mut unmatched = BTreeMap::<_, Vec<_>>::new();
            after.into_iter().rev().for_each(|it| unmatched.entry(key(it)).or_default().push(it));
            before.retain(|&it| {
                unmatched
                    .get_mut(&key(it))
                    .and_then(Vec::pop)
                    .map(|equal| pairs.push((Some(it), Some(equal))))
                    .is_none()
            });
            after = unmatched.into_values().flatten().collect();
            after.sort_by_key(|it| it.rows.start);
        }
        let rest =
            (0..before.len().max(after.len())).map(|index| (before.get(index).copied(), after.get(index).copied()));
        // A prototype may come or go while its function stays.
        let is_prototype = |it: &Declaration| {
            is_on_both_sides && it.kind == Kind::Function && it.body.is_empty() && it.owner.is_empty()
        };
        pairs.extend(rest.filter(|&(before, after)| !before.xor(after).is_some_and(is_prototype)));
    }
    pairs.sort_by_key(|(before, after)| after.or(*before).map(|it| it.rows.start));
    pairs
}

#[derive(Default)]
struct Report {
    /// Each with its rank.
    lines: Vec<(u8, String)>,
    /// The full names of what was added or removed.
    one_sided: BTreeSet<String>,
    /// For each added or removed type, the place of its line, and its fields.
    types: BTreeMap<(char, String), (usize, Vec<String>)>,
    bodies: Vec<String>,
    imports: [Vec<String>; 2],
}

impl Report {
    fn changed(&mut self, before: &Declaration, after: &Declaration) {
        let (name, old_body, new_body) = (full_name(after), &before.body, &after.body);
        if tokens(&before.signature) != tokens(&after.signature) {
            self.lines.push((1, format!("~ {name}: {}", signature_change(before, after))));
        }
        if old_body.lines().map(str::trim_end).eq(new_body.lines().map(str::trim_end)) {
            return;
        }
        if after.kind != Kind::Function && old_body.len() + new_body.len() <= 80 && tokens(old_body) != tokens(new_body)
        {
            self.lines.push((3, format!("~ {name}: {} → {}", or_nothing(old_body), or_nothing(new_body))));
        } else {
            self.bodies.push(name);
        }
    }

    fn one_sided(&mut self, sign: char, it: &Declaration) {
        let (name, owner) = (full_name(it), it.owner.trim_end_matches('.'));
        self.one_sided.insert(name.clone());
        let rank = if sign == '-' { 0 } else { 2 + u8::from(is_private(it)) };
        let inside =
            if owner.is_empty() || it.signature.starts_with("func (") { String::new() } else { format!("{owner}: ") };
        match (it.kind, self.types.get_mut(&(sign, owner.to_owned()))) {
            (Kind::Import, _) => self.imports[usize::from(sign == '-')].push(it.name.clone()),
            (Kind::Field, Some((_, fields))) => fields.push(it.name.clone()),
            (Kind::Field | Kind::Value, _) => {
                let value = if sign == '+' && (1..=40).contains(&it.body.len()) {
                    format!(" = {}", one_line(&it.body))
                } else {
                    String::new()
                };
                self.lines.push((rank + 1, format!("{sign} {inside}{}{value}", it.signature)));
            }
            (kind, _) => {
                if kind == Kind::Type {
                    self.types.insert((sign, name), (self.lines.len(), Vec::new()));
                }
                self.lines.push((rank, format!("{sign} {inside}{}", it.signature)));
            }
        }
    }

    fn into_lines(mut self) -> Vec<String> {
        for (place, fields) in self.types.values().filter(|(_, fields)| !fields.is_empty()) {
            self.lines[*place].1 += &format!(" {{ {} }}", list(fields));
        }
        let mut seen = HashSet::new();
        self.bodies.retain(|name| seen.insert(name.clone()));
        for (rank, label, names) in
            [(2, "~ body of", &self.bodies), (4, "+ import", &self.imports[0]), (4, "- import", &self.imports[1])]
        {
            self.lines.extend((!names.is_empty()).then(|| (rank, format!("{label} {}", list(names)))));
        }
        self.lines.sort_by_key(|(rank, _)| *rank);
        self.lines.into_iter().map(|(_, line)| line).collect()
    }
}

/// By each language's convention, as far as the declaration itself shows.
fn is_private(Declaration { signature, name, .. }: &Declaration) -> bool {
    let marks = ["fn ", "async fn ", "pub(", "private ", "static "];
    let is_go = signature.starts_with("func ") && !name.starts_with(char::is_uppercase);
    is_go || name.starts_with('_') || marks.iter().any(|mark| signature.starts_with(mark))
}

fn signature_change(before: &Declaration, after: &Declaration) -> String {
    let only_in = |ours: &Declaration, theirs: &Declaration| -> Vec<String> {
        let theirs: HashSet<_> = theirs.parameters.iter().map(|it| tokens(it)).collect();
        ours.parameters.iter().filter(|it| !theirs.contains(&tokens(it))).cloned().collect()
    };
    let mut parts = match (only_in(before, after), only_in(after, before)) {
        (gone, come) if gone.is_empty() && come.is_empty() => Vec::new(),
        (gone, come) if gone.is_empty() => vec![format!("added parameter {}", come.join(", "))],
        (gone, come) if come.is_empty() => vec![format!("removed parameter {}", gone.join(", "))],
        (gone, come) => vec![format!("parameter {} → {}", gone.join(", "), come.join(", "))],
    };
    if after.kind == Kind::Function && tokens(&before.result) != tokens(&after.result) {
        let [old, new] = [before, after].map(|it| or_nothing(&it.result));
        parts.push(format!("returns {old} → {new}"));
    }
    // Such as `async`, `pub`, a receiver or `throws`.
    let frame = |it: &Declaration| {
        let known = it.parameters.iter().chain([&it.result]).filter(|part| !part.is_empty());
        let rest = known.fold(it.signature.clone(), |text, part| match text.rfind(part.as_str()) {
            Some(at) => format!("{} {}", &text[..at], &text[at + part.len()..]),
            None => text,
        });
        rest.chars().filter(|&c| c.is_alphanumeric() || "*&?".contains(c)).collect::<String>()
    };
    match parts.is_empty() || frame(before) != frame(after) {
        true => format!("{} → {}", abbreviate(&before.signature, 70), after.signature),
        false => parts.join("; "),
    }
}

fn or_nothing(text: &str) -> String {
    if text.is_empty() { "nothing".to_owned() } else { one_line(text) }
}

fn list(names: &[String]) -> String {
    let more = names.len().checked_sub(MAX_LISTED + 1).map(|more| format!(" and {} more", more + 1));
    let shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| abbreviate(name, 50)).collect();
    shown.join(", ") + &more.unwrap_or_default()
}

fn full_name(declaration: &Declaration) -> String {
    format!("{}{}", declaration.owner, declaration.name)
}

/// Equal for texts that differ only as a formatter would make them.
fn tokens(text: &str) -> String {
    text.split_whitespace().collect::<String>().replace(",)", ")").replace(",}", "}").replace(",>", ">")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
