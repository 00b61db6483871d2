//! Selecting the files, elements and lines that a repair's prompt points at.
//!
//! Each comes in two tiers. The primary tier is where the bug is, and the secondary tier is what may bear on it.
//! Imports, calls and slices are followed in Python and Go. Another language gets the nearest strategy, and a note.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::elements::{Element, elements};
use crate::imports::import_neighbours;
use crate::locate::clues;
use crate::recipe::{ElementStrategy, LineStrategy};
use crate::slice::slice;
use crate::source::SourceFile;

/// The number of lines that [`LineStrategy::Window`] adds above and below each primary line.
const WINDOW_LINES: u32 = 10;
/// The number of files that a short ranking is filled up to.
const MIN_RANKED_FILES: usize = 6;
/// The number of files at which a long ranking is cut off.
pub(crate) const MAX_RANKED_FILES: usize = 10;
/// The most elements of one file that are primary because the problem names them.
const MAX_NAMED_ELEMENTS: usize = 5;
/// The most callers and callees that are added from one file.
const MAX_CALL_NEIGHBOURS: usize = 40;

/// A place where the bug is known to be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BugLocation {
    /// The index of the file among the sources.
    pub file: usize,
    /// The lines, counted from 1, or `None` if only the file is known.
    pub lines: Option<RangeInclusive<u32>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tier {
    Primary,
    Secondary,
}

/// The elements or the lines of one file, by tier.
#[derive(Debug, Default)]
pub(crate) struct Tiered<T> {
    pub(crate) primary: BTreeSet<T>,
    pub(crate) secondary: BTreeSet<T>,
}

impl<T: Ord> Tiered<T> {
    pub(crate) fn get(&self, tier: Tier) -> &BTreeSet<T> {
        match tier {
            Tier::Primary => &self.primary,
            Tier::Secondary => &self.secondary,
        }
    }

    /// Adds to the secondary tier whatever is not primary.
    pub(crate) fn add_secondary(&mut self, items: impl IntoIterator<Item = T>) {
        self.secondary.extend(items.into_iter().filter(|item| !self.primary.contains(item)));
    }
}

#[derive(Debug)]
pub(crate) struct SelectedFile<'a> {
    pub(crate) source: &'a SourceFile,
    pub(crate) tier: Tier,
    /// All the file's elements.
    pub(crate) outline: Vec<Element>,
    /// The selected elements, as indices into `outline`.
    pub(crate) elements: Tiered<usize>,
    /// The selected lines, counted from 1.
    pub(crate) lines: Tiered<u32>,
}

impl SelectedFile<'_> {
    pub(crate) fn is_primary(&self) -> bool {
        self.tier == Tier::Primary
    }

    /// Returns the indices of the elements that meet `condition`.
    pub(crate) fn elements_where(&self, condition: impl Fn(&Element) -> bool) -> Vec<usize> {
        (0..self.outline.len()).filter(|&index| condition(&self.outline[index])).collect()
    }

    /// Returns the elements at the primary lines or, if there are no such lines, those that the problem names.
    fn primary_elements(&self, names_in_problem: &BTreeSet<&str>) -> BTreeSet<usize> {
        if self.lines.primary.is_empty() {
            let named =
                self.elements_where(|element| !element.is_type && names_in_problem.contains(element.short_name()));
            return named.into_iter().take(MAX_NAMED_ELEMENTS).collect();
        }
        // The innermost of the elements around a line comes last in the outline.
        let innermost = |line| self.outline.iter().rposition(|element| element.lines.contains(line));
        self.lines.primary.iter().filter_map(innermost).collect()
    }

    fn apply_line_strategy(&mut self, strategy: LineStrategy) {
        let given = self.lines.primary.clone();
        match strategy {
            LineStrategy::None => self.lines.primary.clear(),
            LineStrategy::Slice if self.source.is_analysable() && !given.is_empty() => {
                self.lines.add_secondary(slice(self.source, &given));
            }
            LineStrategy::Window | LineStrategy::Slice => {
                let last_line = self.source.line_count();
                let window = |line: u32| line.saturating_sub(WINDOW_LINES).max(1)..=last_line.min(line + WINDOW_LINES);
                self.lines.add_secondary(given.into_iter().flat_map(window));
            }
            LineStrategy::Given | LineStrategy::Model => {}
        }
    }
}

/// The code that one attempt at a repair is shown.
#[derive(Debug)]
pub struct Selection<'a> {
    sources: &'a [SourceFile],
    /// The selected files, primary ones first.
    pub(crate) files: Vec<SelectedFile<'a>>,
    /// Whether the bug's location was given, and is not only a guess.
    pub(crate) is_given: bool,
    /// A sentence on each thing that could not be done as the recipe asks.
    pub notes: Vec<String>,
}

impl<'a> Selection<'a> {
    /// Returns a selection without any code.
    pub fn empty() -> Self {
        Self { sources: &[], files: Vec::new(), is_given: false, notes: Vec::new() }
    }

    /// Selects the primary tier at `locations`.
    ///
    /// If there are none, the first source is primary, at the line of its stack frame if the problem has one.
    pub fn new(problem: &str, sources: &'a [SourceFile], locations: &[BugLocation]) -> Self {
        let mut selection = Self { sources, is_given: !locations.is_empty(), ..Self::empty() };
        for location in locations {
            selection.add_location(location);
        }
        if locations.is_empty() && !sources.is_empty() {
            let mentions = clues::file_mentions(problem, sources);
            let frame_line = mentions.iter().filter(|mention| mention.file == 0).find_map(|mention| mention.line);
            selection.add_location(&BugLocation { file: 0, lines: frame_line.map(|line| line..=line) });
        }
        let names = clues::code_names(problem);
        for file in &mut selection.files {
            file.elements.primary = file.primary_elements(&names);
        }
        selection
    }

    fn add_location(&mut self, location: &BugLocation) {
        let file = self.add_file(location.file, Tier::Primary);
        if let Some(lines) = &location.lines {
            let last_line = file.source.line_count().min(*lines.end());
            file.lines.primary.extend(*lines.start()..=last_line);
        }
    }

    /// Selects the source with this index in `tier`, unless it is already selected, and returns it.
    fn add_file(&mut self, source_index: usize, tier: Tier) -> &mut SelectedFile<'a> {
        let source = &self.sources[source_index];
        let index = self.files.iter().position(|file| file.source.path == source.path).unwrap_or_else(|| {
            let outline = elements(source);
            self.files.push(SelectedFile {
                source,
                tier,
                outline,
                elements: Tiered::default(),
                lines: Tiered::default(),
            });
            self.files.len() - 1
        });
        &mut self.files[index]
    }

    /// Returns the paths of the selected files, primary ones first.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.source.path.as_str())
    }

    /// Returns whether the selected files have any element left for a model to choose.
    pub fn has_non_primary_elements(&self) -> bool {
        self.files.iter().any(|file| file.outline.len() > file.elements.primary.len())
    }

    /// Adds the first of the `ranked` sources. The sources' own order makes up for a short ranking.
    pub fn add_ranked_files(&mut self, ranked: &[usize]) {
        self.fill_up_to(MAX_RANKED_FILES, ranked.iter().copied());
        self.fill_up_to(MIN_RANKED_FILES, 0..self.sources.len());
    }

    fn fill_up_to(&mut self, file_count: usize, candidates: impl Iterator<Item = usize>) {
        for candidate in candidates {
            if self.files.len() >= file_count {
                break;
            }
            self.add_file(candidate, Tier::Secondary);
        }
    }

    /// Adds the [`import_neighbours`] of the selected files.
    pub fn add_import_neighbours(&mut self) {
        let is_selected = |&index: &usize| self.paths().any(|path| path == self.sources[index].path);
        let selected: Vec<_> = (0..self.sources.len()).filter(is_selected).collect();
        for neighbour in import_neighbours(self.sources, &selected) {
            self.add_file(neighbour, Tier::Secondary);
        }
        if self.unanalysable_primary_paths().next().is_some() {
            self.note_fallback("Imports are followed", "the best matches for its neighbours");
            self.add_ranked_files(&[]);
        }
    }

    /// Applies the two strategies to the selected files, as far as that needs no model.
    pub fn apply_strategies(&mut self, elements: ElementStrategy, lines: LineStrategy) {
        if elements == ElementStrategy::Calls {
            self.note_fallback("Calls are followed", "only its given elements");
            self.add_callers_and_callees();
        }
        if lines == LineStrategy::Slice {
            self.note_fallback("Slices are made", "a window of lines");
        }
        for file in &mut self.files {
            file.apply_line_strategy(lines);
            if elements == ElementStrategy::None {
                file.elements.primary.clear();
            }
        }
    }

    /// Adds the elements that call a primary one or are called by one. Calls are matched by name.
    fn add_callers_and_callees(&mut self) {
        let mut primary = Vec::new();
        for file in self.files.iter().filter(|file| file.source.is_analysable()) {
            primary.extend(file.elements.primary.iter().map(|&index| file.outline[index].clone()));
        }
        let calls = |caller: &Element, callee: &Element| caller.calls.contains(callee.short_name());
        for file in self.files.iter_mut().filter(|file| file.source.is_analysable()) {
            let linked = file
                .elements_where(|element| primary.iter().any(|given| calls(given, element) || calls(element, given)));
            file.elements.add_secondary(linked.into_iter().take(MAX_CALL_NEIGHBOURS));
        }
    }

    fn unanalysable_primary_paths(&self) -> impl Iterator<Item = &str> {
        let files = self.files.iter().filter(|file| file.is_primary() && !file.source.is_analysable());
        files.map(|file| file.source.path.as_str())
    }

    /// Adds a note for each primary file whose language rules out `strategy`.
    fn note_fallback(&mut self, strategy: &str, fallback: &str) {
        let notes: Vec<_> = self
            .unanalysable_primary_paths()
            .map(|path| format!("{strategy} only in Python and Go, so {path} has {fallback}."))
            .collect();
        self.notes.extend(notes);
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::source::sources;

    /// Returns a cart whose total is wrong, the module that it imports, and a file in another language.
    pub(crate) fn shop() -> Vec<SourceFile> {
        let filler: String = (0..40).map(|number| format!("def other{number}():\n    return {number}\n")).collect();
        let cart = "from tax import rate\ndef total(items):\n    net = sum(items)\n    return net - net * rate()\n";
        let tax = "def rate():\n    return 0.2\ndef coupon():\n    pass\n";
        sources(&[
            ("cart.py", &format!("{cart}{filler}")),
            ("tax.py", &format!("{filler}{tax}")),
            ("notes.rs", "fn unrelated() {}\n"),
        ])
    }

    #[test]
    fn another_language_gets_the_nearest_strategy_and_a_note() {
        let files = shop();
        let mut selection = Selection::new("", &files, &[BugLocation { file: 2, lines: Some(1..=1) }]);
        selection.add_import_neighbours();
        selection.apply_strategies(ElementStrategy::Calls, LineStrategy::Slice);
        assert_eq!(selection.paths().count(), 3);
        assert_eq!(selection.notes.iter().filter(|note| note.contains("notes.rs")).count(), 3);
    }
}
