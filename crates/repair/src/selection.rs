//! The files, elements and lines of a repair's two tiers.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::elements::{Element, elements};
use crate::locate::clues;
use crate::slice::slice;
use crate::{ElementStrategy, LineStrategy, SourceFile, import_neighbours};

const WINDOW: u32 = 10;
/// A model's choice is filled up to the first, and cut at the second.
pub(crate) const FILES: (usize, usize) = (6, 10);
const MAX_CALLED: usize = 40;

/// Where the bug is known to be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BugLocation {
    /// Its index among the sources.
    pub file: usize,
    pub lines: Option<RangeInclusive<u32>>,
}

/// What is at the bug, and what may bear on it. Elements are indices into their file's.
#[derive(Debug, Default)]
pub(crate) struct Tiers<T> {
    pub(crate) primary: BTreeSet<T>,
    pub(crate) secondary: BTreeSet<T>,
}

#[derive(Debug)]
pub(crate) struct Chosen<'a> {
    pub(crate) source: &'a SourceFile,
    pub(crate) is_primary: bool,
    pub(crate) outline: Vec<Element>,
    pub(crate) elements: Tiers<usize>,
    pub(crate) lines: Tiers<u32>,
}

#[derive(Debug)]
pub struct Selection<'a> {
    sources: &'a [SourceFile],
    /// The primary ones first.
    pub(crate) files: Vec<Chosen<'a>>,
    /// Whether the primary tier is known, and not only likely.
    pub(crate) is_given: bool,
    /// What could not be done as the recipe asks.
    pub notes: Vec<String>,
}

impl<T: Ord> Tiers<T> {
    pub(crate) fn add(&mut self, more: impl IntoIterator<Item = T>) {
        self.secondary.extend(more.into_iter().filter(|it| !self.primary.contains(it)));
    }
}

impl<'a> Selection<'a> {
    pub fn empty() -> Self {
        Self { sources: &[], files: Vec::new(), is_given: false, notes: Vec::new() }
    }

    /// The primary tier. Without places that is the first source, at what the problem names of it.
    pub fn new(problem: &str, sources: &'a [SourceFile], places: &[BugLocation]) -> Self {
        let mut selection = Self { sources, is_given: !places.is_empty(), ..Self::empty() };
        let frame = clues::mentions(problem, sources).into_iter().find_map(|it| it.line.filter(|_| it.file == 0));
        let likely =
            Vec::from_iter(sources.first().map(|_| BugLocation { file: 0, lines: frame.map(|line| line..=line) }));
        for BugLocation { file, lines } in if selection.is_given { places } else { &likely } {
            let (chosen, end) = (selection.add(*file, true), sources[*file].text.lines().count() as u32);
            chosen.lines.primary.extend(lines.iter().flat_map(|it| *it.start()..=end.min(*it.end())));
        }
        let names = clues::names(problem);
        for Chosen { outline, elements, lines, .. } in &mut selection.files {
            // Of those around a line, the innermost comes last.
            elements.primary = lines
                .primary
                .iter()
                .filter_map(|line| outline.iter().rposition(|it| it.lines.contains(line)))
                .collect();
            if lines.primary.is_empty() {
                elements.primary.extend(
                    (0..outline.len())
                        .filter(|&it| !outline[it].is_type && names.contains(outline[it].short_name()))
                        .take(5),
                );
            }
        }
        selection
    }

    fn add(&mut self, file: usize, is_primary: bool) -> &mut Chosen<'a> {
        let source = &self.sources[file];
        let index = self.files.iter().position(|it| it.source.path == source.path).unwrap_or_else(|| {
            self.files.push(Chosen {
                source,
                is_primary,
                outline: elements(source),
                elements: Tiers::default(),
                lines: Tiers::default(),
            });
            self.files.len() - 1
        });
        &mut self.files[index]
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|it| it.source.path.as_str())
    }

    pub fn has_non_primary_elements(&self) -> bool {
        self.files.iter().any(|it| it.outline.len() > it.elements.primary.len())
    }

    /// Says so if a primary file's language rules `strategy` out.
    fn note_languages(&mut self, strategy: &str, instead: &str) {
        let others = self.files.iter().filter(|it| it.is_primary && !it.source.is_understood());
        self.notes
            .extend(others.map(|it| format!("{strategy} only in Python and Go, so {} has {instead}.", it.source.path)));
    }

    /// The first of `ranked`, until there are enough. The sources' own order makes up for a short list.
    pub fn add_ranked_files(&mut self, ranked: &[usize]) {
        let spare = (0..self.sources.len()).map(|file| (file, FILES.0));
        for (file, most) in ranked.iter().map(|&file| (file, FILES.1)).chain(spare) {
            if self.files.len() < most {
                self.add(file, false);
            }
        }
    }

    pub fn add_import_neighbours(&mut self) {
        let given = Vec::from_iter(
            (0..self.sources.len()).filter(|&file| self.paths().any(|it| it == self.sources[file].path)),
        );
        for file in import_neighbours(self.sources, &given) {
            self.add(file, false);
        }
        if self.files.iter().any(|it| it.is_primary && !it.source.is_understood()) {
            self.note_languages("Imports are followed", "the best matches for its neighbours");
            self.add_ranked_files(&[]);
        }
    }

    /// Does what needs no model. Calls are matched by name, within the chosen files.
    pub fn apply_strategies(&mut self, elements: ElementStrategy, lines: LineStrategy) {
        if elements == ElementStrategy::Calls {
            self.note_languages("Calls are followed", "only its given elements");
            let understood = self.files.iter().filter(|it| it.source.is_understood());
            let given = Vec::from_iter(
                understood.flat_map(|file| file.elements.primary.iter().map(|&it| file.outline[it].clone())),
            );
            let is_linked = |it: &Element| {
                given.iter().any(|own| own.calls.contains(it.short_name()) || it.calls.contains(own.short_name()))
            };
            for Chosen { outline, elements, .. } in self.files.iter_mut().filter(|it| it.source.is_understood()) {
                elements.add((0..outline.len()).filter(|&it| is_linked(&outline[it])).take(MAX_CALLED));
            }
        }
        if lines == LineStrategy::Slice {
            self.note_languages("Slices are made", "a window of lines");
        }
        for file in &mut self.files {
            let (given, end) = (file.lines.primary.clone(), file.source.text.lines().count() as u32);
            match lines {
                LineStrategy::None => file.lines.primary.clear(),
                LineStrategy::Slice if file.source.is_understood() && !given.is_empty() => {
                    file.lines.add(slice(file.source, &given))
                }
                LineStrategy::Window | LineStrategy::Slice => {
                    file.lines.add(given.iter().flat_map(|it| it.saturating_sub(WINDOW).max(1)..=end.min(it + WINDOW)))
                }
                LineStrategy::Given | LineStrategy::Model => {}
            }
            if elements == ElementStrategy::None {
                file.elements.primary.clear();
            }
        }
    }
}
