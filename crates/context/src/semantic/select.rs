//! Choosing the passages to show with an excerpt, so that none repeats another.
//!
//! Passages are ordered by their symbol's first appearance in the excerpt. One lookup gives at most five, starting with
//! the files whose paths are nearest to the reviewed one.

use std::collections::HashSet;
use std::ops::Range;

use precedent_domain::{Excerpt, MAX_LINE_CHARS, Snippet, SnippetKind};
use precedent_text::abbreviate;

use super::results::{Lookup, LookupKind, LspResults};
use crate::file::ChangedFile;
use crate::paths::path_distance;
use crate::shown::ShownLines;

/// The most snippets that one lookup gives. The references to a common name would otherwise fill the prompt.
const MAX_SNIPPETS_PER_LOOKUP: usize = 5;
/// The most lookups that are considered for one excerpt. No prompt has room for so many answers.
const MAX_LOOKUPS_PER_EXCERPT: usize = 256;

/// One passage, or several that overlap.
struct Block<'a> {
    path: &'a str,
    first_line: u32,
    lines: Vec<&'a str>,
    /// The numbers of the lines that the lookup found. There is at least one.
    hit_lines: Vec<u32>,
}

impl LspResults {
    /// Returns the semantic snippets for `excerpt`, and adds their lines to `shown`.
    pub(crate) fn select<'a>(
        &'a self,
        excerpt: &Excerpt,
        shown: &mut ShownLines<'a>,
        changed_file: impl Fn(&str) -> Option<&'a ChangedFile>,
    ) -> Vec<Snippet> {
        let answers: Vec<_> =
            self.lookups_in(excerpt).into_iter().map(|lookup| (lookup, self.blocks(lookup))).collect();
        let definitions: Vec<_> =
            answers.iter().filter(|(lookup, _)| lookup.kind.is_definition()).flat_map(|(_, blocks)| blocks).collect();

        let mut snippets = Vec::new();
        for (lookup, blocks) in &answers {
            let limit = snippets.len() + MAX_SNIPPETS_PER_LOOKUP;
            for block in blocks {
                // A field's definition adds nothing to that of its whole type.
                if lookup.kind.is_definition() && definitions.iter().any(|whole| block.is_part_of(whole)) {
                    continue;
                }
                let Some(span) = block.unshown_span(shown) else { continue };
                shown.add(block.path, span.clone());
                snippets.push(block.snippet(title(lookup), span, changed_file(block.path)));
                if snippets.len() == limit {
                    break;
                }
            }
        }
        snippets
    }

    /// Returns the lookups that were made within `excerpt`, by their symbol's first appearance and then by kind.
    ///
    /// If several have the same answer, only the first is returned.
    fn lookups_in(&self, excerpt: &Excerpt) -> Vec<&Lookup> {
        let span = excerpt.span();
        let code = excerpt.hunk.lines().map(|line| line.text).collect::<Vec<_>>().join("\n");
        let mut positioned = Vec::new();
        for lookup in self.lookups.iter().filter(|lookup| lookup.path == excerpt.path) {
            let inside = lookup.places.iter().filter(|(line, _)| (span.start..=span.end).contains(line));
            // A literal that is missing from the code was a secret, and has been redacted.
            if let Some(&position) = inside.min()
                && code.contains(&lookup.symbol)
            {
                positioned.push((position, lookup));
            }
        }
        positioned.sort_by_key(|(position, lookup)| (*position, lookup.kind));
        let in_order: Vec<_> = positioned.into_iter().map(|(_, lookup)| lookup).collect();

        let mut seen_answers = HashSet::new();
        let distinct = in_order.iter().copied().filter(|lookup| seen_answers.insert(&lookup.hits));
        let mut lookups: Vec<_> = distinct.take(MAX_LOOKUPS_PER_EXCERPT).collect();
        lookups.sort_by_cached_key(|lookup| {
            let first_appearance = in_order.iter().position(|other| other.symbol == lookup.symbol);
            (first_appearance, lookup.kind)
        });
        lookups
    }

    /// Returns the passages of `lookup`, nearest paths first, with overlapping ones merged.
    fn blocks(&self, lookup: &Lookup) -> Vec<Block<'_>> {
        let mut blocks: Vec<_> = lookup.hits.iter().filter_map(|&(passage, line)| self.block(passage, line)).collect();
        blocks.sort_by_cached_key(|block| (path_distance(block.path, &lookup.path), block.path, block.first_line));

        let mut merged = Vec::<Block<'_>>::new();
        for block in blocks {
            match merged.last_mut() {
                Some(last) if last.path == block.path && block.first_line < last.span().end => last.absorb(block),
                _ => merged.push(block),
            }
        }
        merged
    }

    /// Returns the block for one hit, unless the hit points outside its passage. Hits come from a client.
    fn block(&self, passage_index: usize, hit_line: u32) -> Option<Block<'_>> {
        let passage = self.passages.get(passage_index)?;
        let block = Block {
            path: &passage.path,
            first_line: passage.line,
            lines: passage.text.lines().collect(),
            hit_lines: vec![hit_line],
        };
        block.span().contains(&hit_line).then_some(block)
    }
}

impl Block<'_> {
    fn span(&self) -> Range<u32> {
        self.first_line..self.first_line.saturating_add(self.lines.len() as u32)
    }

    fn is_part_of(&self, whole: &Self) -> bool {
        whole.lines.len() > self.lines.len() && whole.path == self.path && whole.span().contains(&self.hit_lines[0])
    }

    /// Appends `next`, which starts within this block.
    fn absorb(&mut self, next: Self) {
        let shared_lines = (self.span().end - next.first_line) as usize;
        self.lines.extend(next.lines.into_iter().skip(shared_lines));
        self.hit_lines.extend(next.hit_lines);
    }

    /// Returns the lines around the first hit that is not yet shown, as far as they are not shown either.
    fn unshown_span(&self, shown: &ShownLines<'_>) -> Option<Range<u32>> {
        let hit_line = *self.hit_lines.iter().find(|&&line| !shown.overlaps(self.path, &(line..line + 1)))?;
        let mut span = self.span();
        for lines in shown.in_file(self.path).filter(|lines| !lines.is_empty()) {
            if lines.end <= hit_line {
                span.start = span.start.max(lines.end);
            } else {
                span.end = span.end.min(lines.start);
            }
        }
        Some(span)
    }

    /// Returns `span` as a snippet. If a changed file has all its lines, they come from there and show the change.
    fn snippet(&self, title: String, span: Range<u32>, changed_file: Option<&ChangedFile>) -> Snippet {
        if let Some(file) = changed_file
            && file.new_row_indices(&span).count() == span.len()
        {
            return file.snippet(SnippetKind::Semantic, title, span);
        }
        let offset = (span.start - self.first_line) as usize;
        let lines = &self.lines[offset..offset + span.len()];
        let text: Vec<_> = lines.iter().map(|line| format!(" {}", abbreviate(line, MAX_LINE_CHARS))).collect();
        Snippet::new(SnippetKind::Semantic, title, self.path, span, text.join("\n"))
    }
}

fn title(Lookup { kind, symbol, .. }: &Lookup) -> String {
    match kind {
        LookupKind::Definition => format!("The definition of `{symbol}`"),
        LookupKind::TypeDefinition => format!("The definition of the type of `{symbol}`"),
        LookupKind::References => format!("A use of `{symbol}`"),
        LookupKind::Search => format!("Another place with the text `{symbol}`"),
    }
}
