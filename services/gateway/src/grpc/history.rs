//! The handlers of the RPCs about history and feedback.

use precedent_analysis::{redact, redact_hunk};
use precedent_domain::{Error, ErrorKind, MAX_EXCERPT_LINES, Repo, RepoPattern, ReviewComment, Topic, check_range};
use precedent_engine::{CallTracker, ThreadScope};
use precedent_proto::v1;
use precedent_store::{Feedback, HistoryStats, SavedFeedback, SyncState};
use precedent_wire::encode;
use prost::Message;

use super::stack::Call;
use crate::history::{SimilarityFloors, SyncedPullRequest, ThreadSearch};

const MAX_ITEMS_PER_REQUEST: usize = 1000;
const MAX_NAME_BYTES: usize = 256;
const MAX_CURSOR_BYTES: usize = 4 << 10;
const MAX_QUERY_BYTES: usize = 64 << 10;
const DEFAULT_SEARCH_RESULTS: usize = 5;
const MAX_SEARCH_RESULTS: usize = 50;
const MAX_EXPORT_PAGE_COMMENTS: usize = 200;
/// A page of an export ends with the comment that takes it past this size.
const EXPORT_PAGE_BYTES: usize = 16 << 20;

pub(super) async fn import(call: Call, request: v1::ImportHistoryRequest) -> Result<v1::ImportHistoryResponse, Error> {
    let repo = call.repo()?;
    check_range("the number of comments", request.comments.len(), 0..=MAX_ITEMS_PER_REQUEST)?;
    let comments = request.comments.into_iter().map(ReviewComment::from).collect();
    let counts = call
        .components
        .history
        .for_repo(repo, &call.tracker())
        .import(comments, request.base_files.into_iter().collect())
        .await?;
    Ok(v1::ImportHistoryResponse {
        repo: repo.to_string(),
        added: counts.added,
        updated: counts.updated,
        unchanged: counts.unchanged,
        indexed: counts.indexed,
        left_out: counts.left_out,
    })
}

pub(super) async fn sync_state(call: Call, _: v1::GetSyncStateRequest) -> Result<v1::GetSyncStateResponse, Error> {
    let repo = call.repo()?;
    let store = &call.components.store;
    let calls = call.tracker();
    let SyncState { versions, cursor } = calls.query(store.sync_state(repo)).await?;
    let forgotten = calls.query(store.forgotten_authors(repo)).await?.includes_everyone();
    Ok(v1::GetSyncStateResponse { versions, cursor, forgotten })
}

pub(super) async fn mark_synced(call: Call, request: v1::MarkSyncedRequest) -> Result<v1::MarkSyncedResponse, Error> {
    let repo = call.repo()?;
    let v1::MarkSyncedRequest { pull_requests, cursor, .. } = request;
    check_range("the number of pull_requests", pull_requests.len(), 0..=MAX_ITEMS_PER_REQUEST)?;
    check_range("the size of cursor", cursor.as_ref().map_or(0, String::len), 0..=MAX_CURSOR_BYTES)?;
    let mut pulls = Vec::new();
    for v1::SyncedPullRequest { number, version, comment_ids, url_prefix } in pull_requests {
        check_range("a pull request's number", number as usize, 1..=u32::MAX as usize)?;
        check_range("the size of a pull request's version", version.len(), 0..=MAX_NAME_BYTES)?;
        pulls.push(SyncedPullRequest { number, version, comment_ids, url_prefix });
    }
    let deleted =
        call.components.history.for_repo(repo, &call.tracker()).mark_synced(&pulls, cursor.as_deref()).await?;
    Ok(v1::MarkSyncedResponse { deleted })
}

pub(super) async fn search(call: Call, request: v1::SearchHistoryRequest) -> Result<v1::SearchHistoryResponse, Error> {
    let repo = call.repo()?;
    check_range("limit", request.limit as usize, 0..=MAX_SEARCH_RESULTS)?;
    let limit = if request.limit == 0 { DEFAULT_SEARCH_RESULTS } else { request.limit as usize };
    let topics = search_topics(request.text, request.code)?;

    let calls = call.tracker();
    let mut response = v1::SearchHistoryResponse::default();
    match ThreadSearch::open(call.components.history.for_repo(repo, &calls), ThreadScope::All).await? {
        None => response.notes.push(format!("{repo} has no history.")),
        Some(threads) => {
            let found = threads.find(&[topics], limit, SimilarityFloors::default()).await?;
            response.precedents =
                found.into_iter().flatten().map(|thread| encode::precedent(thread.into_precedent())).collect();
            response.notes.extend(threads.note());
        }
    }
    response.timings = calls.report().timings;
    Ok(response)
}

pub(super) async fn stats(
    call: Call,
    request: v1::GetHistoryStatsRequest,
) -> Result<v1::GetHistoryStatsResponse, Error> {
    let clients = &call.components.clients;
    let calls = call.tracker();
    let repos = named_or_all_repos(&call, &calls).await?;
    let mut response = v1::GetHistoryStatsResponse::default();
    if !request.stored_only {
        response.model = clients.embedding_model(&calls).await?;
    }
    for repo in repos {
        let stored = calls.query(call.components.store.history_stats(&repo)).await?;
        let indexed =
            if request.stored_only { 0 } else { clients.count_indexed(&calls, &response.model, repo.as_str()).await? };
        response.repos.push(encode_stats(&repo, stored, indexed));
    }
    Ok(response)
}

pub(super) async fn export(call: Call, request: v1::ExportHistoryRequest) -> Result<v1::ExportHistoryResponse, Error> {
    let reading = call.components.store.comments(call.repo()?, &request.page_token, MAX_EXPORT_PAGE_COMMENTS);
    let mut response = v1::ExportHistoryResponse::default();
    let mut page_bytes = 0;
    for comment in call.tracker().query(reading).await? {
        let id = comment.id.clone();
        let comment = v1::ReviewComment::from(comment);
        page_bytes += comment.encoded_len();
        response.comments.push(comment);
        if response.comments.len() == MAX_EXPORT_PAGE_COMMENTS || page_bytes >= EXPORT_PAGE_BYTES {
            response.next_page_token = id;
            break;
        }
    }
    Ok(response)
}

pub(super) async fn forget(call: Call, request: v1::ForgetHistoryRequest) -> Result<v1::ForgetHistoryResponse, Error> {
    let author = request.author.trim().trim_start_matches('@');
    // No author means everyone, which a blank author must not be taken for, and which needs a repository.
    if !request.author.is_empty() || call.context.repo.is_none() {
        check_range("the size of author", author.len(), 1..=MAX_NAME_BYTES)?;
    }
    let store = &call.components.store;
    let calls = call.tracker();
    let repos = named_or_all_repos(&call, &calls).await?;

    // The list is changed first, so that an import that runs meanwhile brings nothing back.
    let patterns = match &call.context.repo {
        Some(repo) => vec![RepoPattern::Exact(repo.clone())],
        None => call.caller.scopes.clone(),
    };
    for pattern in &patterns {
        calls.query(store.set_forgotten(pattern, author, !request.undo)).await?;
    }
    let mut response = v1::ForgetHistoryResponse::default();
    for repo in &repos {
        if request.undo {
            calls.query(store.reset_sync(repo)).await?;
            response.still_forgotten |= calls.query(store.forgotten_authors(repo)).await?.includes(author);
        } else {
            if author.is_empty() {
                call.components.automation.erase_git_cache(repo).await?;
            }
            response.deleted += call.components.history.for_repo(repo, &calls).forget(author).await?;
        }
    }
    calls.query(store.purge_deleted_rows()).await?;
    tracing::info!(caller = call.caller.name, undo = request.undo, deleted = response.deleted, "forgot history");
    Ok(response)
}

pub(super) async fn reindex(
    call: Call,
    request: v1::ReindexHistoryRequest,
) -> Result<v1::ReindexHistoryResponse, Error> {
    let repo = call.repo()?;
    let calls = call.tracker();
    let progress =
        call.components.history.for_repo(repo, &calls).reindex(request.page_size, &request.page_token).await?;
    Ok(v1::ReindexHistoryResponse {
        repo: repo.to_string(),
        model: progress.model,
        threads: progress.threads,
        indexed: progress.indexed,
        next_page_token: progress.next_page_token,
    })
}

pub(super) async fn record_feedback(
    call: Call,
    request: v1::RecordFeedbackRequest,
) -> Result<v1::RecordFeedbackResponse, Error> {
    let repo = call.repo()?;
    let feedback = match request.feedback() {
        v1::Feedback::Accepted => Feedback::Accepted,
        v1::Feedback::Dismissed => Feedback::Dismissed,
        v1::Feedback::Unspecified => {
            return Err(Error::invalid_input("feedback must be FEEDBACK_ACCEPTED or FEEDBACK_DISMISSED"));
        }
    };
    check_range("the size of fingerprint", request.fingerprint.len(), 1..=MAX_NAME_BYTES)?;
    // The CI formats tell the copies of a fingerprint apart by a number after a hyphen.
    let fingerprint = request.fingerprint.trim().split('-').next().unwrap_or_default().to_lowercase();

    let saved = call.tracker().query(call.components.history.record_feedback(repo, &fingerprint, feedback)).await?;
    let Some(SavedFeedback { review_id, path, message, dismissals }) = saved else {
        let message = format!("no stored review of {repo} has a finding with the fingerprint {fingerprint:?}");
        return Err(Error::new(ErrorKind::NotFound, redact(&message)));
    };
    Ok(v1::RecordFeedbackResponse { repo: repo.to_string(), review_id, path, message, dismissals })
}

/// Returns the repository that the request names or, if it names none, every stored one that the caller may use.
async fn named_or_all_repos(call: &Call, calls: &CallTracker) -> Result<Vec<Repo>, Error> {
    if let Some(repo) = &call.context.repo {
        return Ok(vec![repo.clone()]);
    }
    let mut repos = calls.query(call.components.store.repos()).await?;
    repos.retain(|repo| call.caller.covers(repo.as_str()));
    Ok(repos)
}

/// Checks and redacts a search. Code alone is searched for as a hunk is, and anything with words as a finding is.
fn search_topics(mut text: String, mut code: String) -> Result<Vec<Topic>, Error> {
    check_range("the size of text and code", text.trim().len() + code.trim().len(), 1..=MAX_QUERY_BYTES)?;
    check_range("the number of lines in code", code.lines().count(), 0..=MAX_EXCERPT_LINES)?;
    redact_hunk("", &mut String::new(), vec![&mut code], &mut text);
    Ok(match (text.trim(), code.trim()) {
        ("", code) => Topic::from_lines(code.lines()),
        (text, "") => vec![Topic::from_comment(text, text.lines())],
        (text, code) => vec![Topic::from_comment(text, code.lines())],
    })
}

fn encode_stats(repo: &Repo, stored: HistoryStats, indexed: u32) -> v1::HistoryStats {
    let HistoryStats { comments, threads, acted_on, fixes, accepted, dismissed, model, synced_at } = stored;
    v1::HistoryStats {
        repo: repo.to_string(),
        comments,
        threads,
        indexed,
        acted_on,
        fixes,
        accepted,
        dismissed,
        model,
        synced_at,
    }
}
