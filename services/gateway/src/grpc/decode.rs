//! The parts of requests as the engine's types. The engine checks them.

use precedent_analysis::{Commit, FileVersions};
use precedent_context::semantic::{Lookup, LookupKind, LspResults, Passage};
use precedent_domain::Error;
use precedent_engine::{Change, FileContent, LineRange, MethodOverrides, ReviewOptions};
use precedent_prompt::PromptStyle;
use precedent_proto::v1;
use precedent_settings::Effort;
use precedent_wire::decode;

use super::stack::Call;

/// Takes the options out of a request, which are the same for a diff and for a pull request.
pub(super) fn take_review_options(request: &mut v1::ReviewRequest) -> ReviewOptions {
    ReviewOptions {
        effort: effort(request.effort()),
        no_model: request.no_model,
        no_cache: request.no_cache,
        explain: request.explain,
        focus: request.focus.take().map(line_range),
        method: request.method.map(method_overrides),
        lsp_results: lsp_results(request.semantic_context.take().unwrap_or_default()),
        lint_results: std::mem::take(&mut request.lint_results).into_iter().map(decode::lint_result).collect(),
        may_be_posted: request.post,
    }
}

/// Returns the request's change, with the operator's defaults for the call's repository.
pub(super) fn change(call: &Call, request: v1::ReviewRequest) -> Result<Change, Error> {
    let v1::ReviewRequest { diff, base, head, title, description, commits, base_commits, files, .. } = request;
    Ok(Change {
        diff: diff.ok_or_else(|| Error::invalid_input("diff is missing; in JSON, send it as base64"))?,
        base,
        head,
        title,
        description,
        issues: Vec::new(),
        commits: commits.into_iter().map(commit).collect(),
        base_commits: base_commits.into_iter().map(commit).collect(),
        files: files.into_iter().map(|file| (file.path, FileVersions { base: file.base, head: file.head })).collect(),
        base_files: base_files(request.base_files),
        defaults: call.components.automation.defaults(call.context.repo.as_ref()),
        undone_fixes: request.undone_fixes.into_iter().map(decode::undone_fix).collect(),
    })
}

pub(super) fn base_files(files: Vec<v1::BaseFile>) -> Vec<FileContent> {
    files.into_iter().map(|file| (file.path, file.content)).collect()
}

pub(super) fn line_range(v1::LineRange { path, line, end_line }: v1::LineRange) -> LineRange {
    LineRange { path, line, end_line }
}

fn effort(effort: v1::Effort) -> Option<Effort> {
    match effort {
        v1::Effort::Unspecified => None,
        v1::Effort::Auto => Some(Effort::Auto),
        v1::Effort::Quick => Some(Effort::Quick),
        v1::Effort::Standard => Some(Effort::Standard),
        v1::Effort::Deep => Some(Effort::Deep),
    }
}

fn commit(v1::Commit { id, message, signed }: v1::Commit) -> Commit {
    Commit { id, message, signed }
}

fn method_overrides(method: v1::Method) -> MethodOverrides {
    let prompt = match method.prompt() {
        v1::PromptStyle::Unspecified => None,
        v1::PromptStyle::IssueList => Some(PromptStyle::IssueList),
        v1::PromptStyle::PrimaryIssue => Some(PromptStyle::PrimaryIssue),
        v1::PromptStyle::Simple => Some(PromptStyle::Simple),
    };
    let v1::Method { neighbouring, similar, random, precedents, two_passes, rerank, strict_pruning, summary, .. } =
        method;
    MethodOverrides { prompt, neighbouring, similar, random, precedents, two_passes, rerank, strict_pruning, summary }
}

fn lsp_results(v1::SemanticContext { passages, lookups }: v1::SemanticContext) -> LspResults {
    let passage = |v1::Passage { path, line, text }| Passage { path, line, text };
    LspResults {
        passages: passages.into_iter().map(passage).collect(),
        lookups: lookups.into_iter().filter_map(lookup).collect(),
    }
}

/// Returns `None` for a lookup of a kind that only a newer client knows.
fn lookup(lookup: v1::Lookup) -> Option<Lookup> {
    let kind = match lookup.kind() {
        v1::LookupKind::Definition => LookupKind::Definition,
        v1::LookupKind::TypeDefinition => LookupKind::TypeDefinition,
        v1::LookupKind::References => LookupKind::References,
        v1::LookupKind::Search => LookupKind::Search,
        v1::LookupKind::Unspecified => return None,
    };
    let places = lookup.positions.iter().map(|position| (position.line, position.column)).collect();
    let hits = lookup.hits.iter().map(|hit| (hit.passage as usize, hit.line)).collect();
    Some(Lookup { path: lookup.path, places, kind, symbol: lookup.symbol, hits })
}
