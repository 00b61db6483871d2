//! Asks language servers about a change. Only the client can do that, because it has the checkout.

use precedent_context::semantic::{Lookup, LookupKind, LspResults, Passage, QueryPlan, ResolveOptions, resolve};
use precedent_git::Repository;
use precedent_proto::v1::{self, ReviewRequest};
use precedent_settings::{SemanticPlan, Settings};

use crate::exit::Failure;

/// Adds what language servers say about the request's diff. A failure costs only that context, and adds a note.
pub(crate) async fn add_semantic_context(
    checkout: &Repository,
    request: &mut ReviewRequest,
    settings: &Settings,
    notes: &mut Vec<String>,
) {
    // A diff that cannot be parsed is left for the gateway to report.
    let Ok(mut change) = precedent_diff::parse(request.diff()) else { return };
    if let Some(focus) = &request.focus {
        change.files.retain(|file| file.path == focus.path);
    }
    let tracked_paths = match checkout.tracked_paths().await {
        Ok(paths) => paths,
        Err(error) => {
            notes.push(format!("There is no semantic context: {}.", Failure::from(error).message));
            return;
        }
    };
    let (results, server_notes) =
        resolve(checkout.root(), tracked_paths.into_iter().collect(), &change, options(settings)).await;
    request.semantic_context = Some(encode_results(results));
    notes.extend(server_notes);
}

fn options(settings: &Settings) -> ResolveOptions<'_> {
    let plan = match settings.context.semantic_plan {
        SemanticPlan::Exhaustive => QueryPlan::Exhaustive,
        SemanticPlan::Definitions => QueryPlan::Definitions,
        SemanticPlan::References => QueryPlan::References,
        SemanticPlan::Changes => QueryPlan::Changes,
    };
    // A server that hangs must leave the review most of its time.
    let timeout = settings.context.semantic_timeout.0.min(settings.review.timeout.0 / 4);
    ResolveOptions { plan, servers: &settings.context.language_servers.0, timeout }
}

fn encode_results(LspResults { passages, lookups }: LspResults) -> v1::SemanticContext {
    v1::SemanticContext {
        passages: passages.into_iter().map(|Passage { path, line, text }| v1::Passage { path, line, text }).collect(),
        lookups: lookups.into_iter().map(encode_lookup).collect(),
    }
}

fn encode_lookup(lookup: Lookup) -> v1::Lookup {
    let kind = match lookup.kind {
        LookupKind::Definition => v1::LookupKind::Definition,
        LookupKind::TypeDefinition => v1::LookupKind::TypeDefinition,
        LookupKind::References => v1::LookupKind::References,
        LookupKind::Search => v1::LookupKind::Search,
    };
    let positions = lookup.places.into_iter().map(|(line, column)| v1::SourcePosition { line, column }).collect();
    let hits = lookup.hits.into_iter().map(|(passage, line)| v1::LookupHit { passage: passage as u32, line }).collect();
    v1::Lookup { path: lookup.path, positions, kind: kind.into(), symbol: lookup.symbol, hits }
}
