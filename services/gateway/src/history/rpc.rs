//! The gateway's calls about history and feedback: their checks, and which repositories each reaches.

use std::sync::Arc;

use precedent_analysis::{redact, redact_hunk};
use precedent_forge::Repo;
use precedent_history::Topic;
use precedent_proto::v1::{self, Feedback};
use precedent_proto::{check_range, milliseconds};
use precedent_review::{MAX_EXCERPT_LINES, Precedent, Review};
use precedent_wire::encode;
use tonic::Status;

use super::recall::Floors;
use super::{History, count_indexed};
use crate::access::Caller;
use crate::calls::Calls;
use crate::deadline::Deadline;
use crate::metrics::METRICS;
use crate::pattern::Pattern;
use crate::store::feedback_name;
use crate::{Gateway, wire};

const MAX_ITEMS: usize = 1000;
const MAX_NAME_BYTES: usize = 256;
const MAX_CURSOR_BYTES: usize = 4 << 10;
const MAX_QUERY_BYTES: usize = 64 << 10;
const RESULTS: (usize, usize) = (5, 50);
/// Comments on a page of an export, and their size in bytes.
const EXPORT_PAGE: (usize, usize) = (200, 16 << 20);

/// One call, and who made it.
pub(crate) struct Call<'a> {
    pub(crate) gateway: &'a Gateway,
    pub(crate) caller: Arc<Caller>,
    pub(crate) deadline: Deadline,
}

impl Call<'_> {
    /// The repository of this name if the caller may use it, and the calls that are made for it.
    fn open(&self, name: &str) -> Result<(Repo, Calls<'_>), Status> {
        let repo = self.caller.repo(name)?;
        let calls = Calls::new(&self.gateway.peers, &self.deadline, Some(&repo));
        Ok((repo, calls))
    }

    /// The repository of this name or, without one, all stored ones that the caller may use.
    async fn repos(&self, name: &str, calls: &Calls<'_>) -> Result<Vec<Repo>, Status> {
        if !name.is_empty() {
            return Ok(vec![self.caller.repo(name)?]);
        }
        let all = calls.store(self.gateway.store.repos()).await?;
        Ok(all.into_iter().filter(|repo| self.caller.covers(repo.as_str())).collect())
    }

    pub(crate) async fn import(&self, request: v1::ImportHistoryRequest) -> Result<v1::ImportHistoryResponse, Status> {
        let (gateway, (repo, calls)) = (self.gateway, &self.open(&request.repo)?);
        check_range("the number of comments", request.comments.len(), 0..=MAX_ITEMS)?;
        let comments = request.comments.into_iter().enumerate().map(wire::comment).collect::<Result<_, _>>()?;
        Ok(History { gateway, repo, calls }.import(comments).await?)
    }

    pub(crate) async fn sync_state(
        &self,
        request: v1::GetSyncStateRequest,
    ) -> Result<v1::GetSyncStateResponse, Status> {
        let (store, (repo, calls)) = (&self.gateway.store, &self.open(&request.repo)?);
        let (versions, cursor) = calls.store(store.sync_state(repo)).await?;
        Ok(v1::GetSyncStateResponse { versions, cursor, forgotten: calls.store(store.forgotten(repo)).await?.has("") })
    }

    pub(crate) async fn mark_synced(&self, request: v1::MarkSyncedRequest) -> Result<v1::MarkSyncedResponse, Status> {
        let (gateway, (repo, calls)) = (self.gateway, &self.open(&request.repo)?);
        let v1::MarkSyncedRequest { pull_requests, cursor, .. } = request;
        check_range("the number of pull_requests", pull_requests.len(), 0..=MAX_ITEMS)?;
        check_range("the size of cursor", cursor.as_ref().map_or(0, String::len), 0..=MAX_CURSOR_BYTES)?;
        for pull in &pull_requests {
            check_range("a pull request's number", pull.number as usize, 1..=u32::MAX as usize)?;
            check_range("the size of a pull request's version", pull.version.len(), 0..=MAX_NAME_BYTES)?;
        }
        let deleted = History { gateway, repo, calls }.mark_synced(&pull_requests, cursor.as_deref()).await?;
        Ok(v1::MarkSyncedResponse { deleted })
    }

    pub(crate) async fn search(&self, request: v1::SearchHistoryRequest) -> Result<v1::SearchHistoryResponse, Status> {
        let (gateway, (repo, calls)) = (self.gateway, &self.open(&request.repo)?);
        let v1::SearchHistoryRequest { mut text, mut code, limit, .. } = request;
        check_range("limit", limit as usize, 0..=RESULTS.1)?;
        check_range("the size of text and code", text.trim().len() + code.trim().len(), 1..=MAX_QUERY_BYTES)?;
        check_range("the number of lines in code", code.lines().count(), 0..=MAX_EXCERPT_LINES)?;
        redact_hunk("", &mut String::new(), vec![&mut code], &mut text);
        let topics = match (text.trim(), code.trim()) {
            ("", code) => Topic::of_lines(code.lines()),
            (text, "") => vec![Topic::of_remark(text, text.lines())],
            (text, code) => vec![Topic::of_remark(text, code.lines())],
        };
        let mut response = v1::SearchHistoryResponse::default();
        match (History { gateway, repo, calls }).memory().await? {
            None => response.notes.push(format!("{repo} has no history.")),
            Some(memory) => {
                let found =
                    memory.find(&topics, if limit == 0 { RESULTS.0 } else { limit as usize }, Floors::default());
                response.precedents =
                    found.await?.into_iter().map(|it| encode::precedent(Precedent::from(it))).collect();
                response.notes.extend(memory.note());
            }
        }
        let mut account = Review::default();
        calls.account(&mut account);
        account.timings.insert("total_ms".to_owned(), milliseconds(self.deadline.arrived.elapsed()));
        Ok(v1::SearchHistoryResponse { timings: account.timings, ..response })
    }

    pub(crate) async fn stats(
        &self,
        request: v1::GetHistoryStatsRequest,
    ) -> Result<v1::GetHistoryStatsResponse, Status> {
        let (calls, mut repos) = (&Calls::new(&self.gateway.peers, &self.deadline, None), Vec::new());
        let names = self.repos(&request.repo, calls).await?;
        let model = if request.stored_only { String::new() } else { calls.embed(Vec::new()).await?.0 };
        for repo in names {
            let mut stats = calls.store(self.gateway.store.stats(&repo)).await?;
            if !request.stored_only {
                stats.indexed = count_indexed(calls, model.clone(), repo.to_string()).await?;
            }
            repos.push(stats);
        }
        Ok(v1::GetHistoryStatsResponse { repos, model })
    }

    pub(crate) async fn export(&self, request: v1::ExportHistoryRequest) -> Result<v1::ExportHistoryResponse, Status> {
        let ((repo, calls), mut size) = (&self.open(&request.repo)?, 0);
        let page = calls.store(self.gateway.store.comments(repo, &request.page_token, EXPORT_PAGE.0)).await?;
        let comments = page.into_iter().map(v1::ReviewComment::from).take_while(|it| {
            let before = size;
            size += prost::Message::encoded_len(it);
            before < EXPORT_PAGE.1
        });
        let comments: Vec<_> = comments.collect();
        let last = comments.last().filter(|_| comments.len() == EXPORT_PAGE.0 || size >= EXPORT_PAGE.1);
        Ok(v1::ExportHistoryResponse { next_page_token: last.map(|it| it.id.clone()).unwrap_or_default(), comments })
    }

    pub(crate) async fn forget(&self, request: v1::ForgetHistoryRequest) -> Result<v1::ForgetHistoryResponse, Status> {
        let (gateway, calls) = (self.gateway, &Calls::new(&self.gateway.peers, &self.deadline, None));
        let (store, author) = (&gateway.store, request.author.trim().trim_start_matches('@'));
        // A blank author must not be taken for everyone.
        if !request.author.is_empty() || request.repo.is_empty() {
            check_range("the size of author", author.len(), 1..=MAX_NAME_BYTES)?;
        }
        let repos = self.repos(&request.repo, calls).await?;
        let patterns =
            if request.repo.is_empty() { self.caller.scopes.clone() } else { vec![Pattern::One(repos[0].clone())] };
        // First, so that an import that runs meanwhile brings nothing back.
        for pattern in patterns {
            calls.store(store.set_forgotten(&pattern, author, !request.undo)).await?;
        }
        let mut response = v1::ForgetHistoryResponse::default();
        for repo in &repos {
            if request.undo {
                calls.store(store.reset_sync(repo)).await?;
                response.still_forgotten |= calls.store(store.forgotten(repo)).await?.has(author);
            } else {
                response.deleted += History { gateway, repo, calls }.forget(author).await?;
            }
        }
        calls.store(store.scrub()).await?;
        tracing::info!(caller = self.caller.name, undo = request.undo, deleted = response.deleted, "forgot history");
        Ok(response)
    }

    pub(crate) async fn reindex(
        &self,
        request: v1::ReindexHistoryRequest,
    ) -> Result<v1::ReindexHistoryResponse, Status> {
        let (gateway, (repo, calls)) = (self.gateway, &self.open(&request.repo)?);
        Ok(History { gateway, repo, calls }.reindex(request.page_size, &request.page_token).await?)
    }

    pub(crate) async fn feedback(
        &self,
        request: v1::RecordFeedbackRequest,
    ) -> Result<v1::RecordFeedbackResponse, Status> {
        let ((repo, calls), feedback) = (&self.open(&request.repo)?, request.feedback());
        if feedback == Feedback::Unspecified {
            return Err(Status::invalid_argument("feedback must be FEEDBACK_ACCEPTED or FEEDBACK_DISMISSED"));
        }
        check_range("the size of fingerprint", request.fingerprint.len(), 1..=MAX_NAME_BYTES)?;
        // The CI formats number the copies of a fingerprint.
        let fingerprint = request.fingerprint.trim().split('-').next().unwrap_or_default().to_lowercase();
        let saved = calls.store(self.gateway.store.save_feedback(repo, &fingerprint, feedback)).await?;
        let unknown = || {
            Status::not_found(redact(&format!(
                "no stored review of {repo} has a finding with the fingerprint {fingerprint:?}"
            )))
        };
        saved.ok_or_else(unknown).inspect(|_| METRICS.feedback.with_label_values(&[feedback_name(feedback)]).inc())
    }
}
