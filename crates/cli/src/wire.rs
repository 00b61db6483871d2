//! What the client has found out, as the API takes it.

use precedent_context::semantic::{Findings, LookupKind, Passage};
use precedent_proto::v1;

pub(crate) fn semantic(Findings { passages, lookups }: Findings) -> v1::SemanticContext {
    let lookups = lookups.into_iter().map(|lookup| {
        let kind = match lookup.kind {
            LookupKind::Definition => v1::LookupKind::Definition,
            LookupKind::TypeDefinition => v1::LookupKind::TypeDefinition,
            LookupKind::References => v1::LookupKind::References,
            LookupKind::Search => v1::LookupKind::Search,
        };
        let positions = lookup.places.into_iter().map(|(line, column)| v1::SourcePosition { line, column }).collect();
        let hits =
            lookup.hits.into_iter().map(|(passage, line)| v1::LookupHit { passage: passage as u32, line }).collect();
        v1::Lookup { path: lookup.path, positions, kind: kind.into(), symbol: lookup.symbol, hits }
    });
    let passages = passages.into_iter().map(|Passage { path, line, text }| v1::Passage { path, line, text });
    v1::SemanticContext { passages: passages.collect(), lookups: lookups.collect() }
}
