//! Choosing an excerpt's passages, so that none says what another does.

use std::collections::HashSet;
use std::ops::Range;

use precedent_review::{Excerpt, MAX_LINE_CHARS, Snippet, SnippetKind};
use precedent_text::abbreviate;

use super::{Lookup, LookupKind, LspResults};
use crate::file::File;
use crate::{Shown, path_distance};

/// The most blocks for one symbol's references, or for one search. A common name would fill the prompt.
const MAX_USES: usize = 5;
/// For one excerpt. No prompt has room for so many answers.
const MAX_LOOKUPS: usize = 256;

#[derive(Clone)]
struct Block<'a> {
    path: &'a str,
    start: u32,
    lines: Vec<&'a str>,
    /// The lines that were found.
    anchors: Vec<u32>,
}

impl LspResults {
    pub(crate) fn select<'a>(
        &'a self,
        excerpt: &Excerpt,
        shown: &mut Shown<'a>,
        changed: impl Fn(&str) -> Option<&'a File>,
    ) -> Vec<Snippet> {
        let lookups = self.lookups_in(excerpt);
        let blocks: Vec<Vec<_>> = lookups.iter().map(|lookup| self.blocks(lookup)).collect();
        let definitions =
            lookups.iter().zip(&blocks).filter(|(it, _)| it.kind.is_definition()).flat_map(|(_, blocks)| blocks);
        let definitions: Vec<_> = definitions.collect();
        // A field's definition says nothing beside that of its whole type.
        let is_part = |block: &Block<'_>| {
            let holds = |whole: &&Block<'_>| whole.path == block.path && whole.span().contains(&block.anchors[0]);
            definitions.iter().any(|whole| whole.lines.len() > block.lines.len() && holds(whole))
        };

        let mut snippets = Vec::new();
        for (lookup, blocks) in lookups.iter().zip(&blocks) {
            let admitted =
                blocks.iter().filter(|it| !lookup.kind.is_definition() || !is_part(it)).filter_map(|block| {
                    let anchor = *block.anchors.iter().find(|&&line| !shown.overlaps(block.path, &(line..line + 1)))?;
                    let mut span = block.span();
                    // Of a block that is partly shown, the side with its anchor stays.
                    for known in shown.within(block.path).filter(|known| !known.is_empty()) {
                        if known.end <= anchor {
                            span.start = span.start.max(known.end)
                        } else {
                            span.end = span.end.min(known.start)
                        }
                    }
                    shown.0.push((block.path, span.clone()));
                    Some(block.snippet(title(lookup), span, changed(block.path)))
                });
            snippets.extend(admitted.take(MAX_USES));
        }
        snippets
    }

    /// By their symbol's first appearance, and then by kind. Of those with the same answer, only the first.
    fn lookups_in(&self, excerpt: &Excerpt) -> Vec<&Lookup> {
        let (span, code) = (excerpt.span(), excerpt.hunk.lines().map(|line| line.text).collect::<Vec<_>>().join("\n"));
        let placed = self.lookups.iter().filter(|it| it.path == excerpt.path).filter_map(|lookup| {
            let inside = lookup.places.iter().filter(|(line, _)| (span.start..=span.end).contains(line));
            // A literal that is no longer in the code was a secret.
            Some((*inside.min()?, lookup)).filter(|_| code.contains(&lookup.symbol))
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_key(|(place, lookup)| (*place, lookup.kind));
        let symbols: Vec<_> = placed.iter().map(|(_, lookup)| &lookup.symbol).collect();
        let mut answers = HashSet::new();
        let mut lookups: Vec<_> =
            placed.iter().map(|(_, lookup)| *lookup).filter(|it| answers.insert(&it.hits)).take(MAX_LOOKUPS).collect();
        lookups.sort_by_cached_key(|lookup| (symbols.iter().position(|it| **it == lookup.symbol), lookup.kind));
        lookups
    }

    /// Overlapping ones are merged, and those in the files most like the reviewed one come first.
    fn blocks(&self, lookup: &Lookup) -> Vec<Block<'_>> {
        let found = lookup.hits.iter().filter_map(|&(index, anchor)| {
            let passage = self.passages.get(index)?;
            let block = Block {
                path: &passage.path,
                start: passage.line,
                lines: passage.text.lines().collect(),
                anchors: vec![anchor],
            };
            block.span().contains(&anchor).then_some(block)
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by_cached_key(|block| (path_distance(block.path, &lookup.path), block.path, block.start));
        found.dedup_by(|next, merged| {
            let overlaps = next.path == merged.path && next.start < merged.span().end;
            if overlaps {
                merged.lines.extend(next.lines.iter().skip((merged.span().end - next.start) as usize));
                merged.anchors.append(&mut next.anchors);
            }
            overlaps
        });
        found
    }
}

impl Block<'_> {
    fn span(&self) -> Range<u32> {
        self.start..self.start.saturating_add(self.lines.len() as u32)
    }

    fn snippet(&self, title: String, span: Range<u32>, changed: Option<&File>) -> Snippet {
        let knows_all =
            |file: &&File| file.rows[file.indices(&span)].iter().filter(|it| it.marker != '-').count() == span.len();
        if let Some(file) = changed.filter(knows_all) {
            return file.snippet(SnippetKind::Semantic, title, span);
        }
        let lines = self.lines[(span.start - self.start) as usize..][..span.len()].iter();
        let text = lines.map(|line| format!(" {}", abbreviate(line, MAX_LINE_CHARS))).collect::<Vec<_>>().join("\n");
        Snippet::new(SnippetKind::Semantic, title, self.path, span, text)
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
