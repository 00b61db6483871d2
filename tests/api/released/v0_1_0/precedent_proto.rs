// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_proto`.

use precedent_proto::DESCRIPTORS as _;
const _: &[u8] = precedent_proto::DESCRIPTORS;

use precedent_proto::MAX_MESSAGE_BYTES as _;
const _: usize = precedent_proto::MAX_MESSAGE_BYTES;

use precedent_proto::REVIEW_ID_KEY as _;
const _: &str = precedent_proto::REVIEW_ID_KEY;

use precedent_proto::check_range as _;
fn check_range(field: &str, value: usize, allowed: std::ops::RangeInclusive<usize>) -> Result<(), tonic::Status> { precedent_proto::check_range(field, value, allowed) }

use precedent_proto::methods as _;
fn methods() -> &'static [String] { precedent_proto::methods() }

use precedent_proto::milliseconds as _;
fn milliseconds(duration: std::time::Duration) -> u32 { precedent_proto::milliseconds(duration) }

use precedent_proto::v1 as _;

use precedent_proto::v1::BaseFile as _;

use precedent_proto::v1::Check as _;

use precedent_proto::v1::CheckStatus as _;

use precedent_proto::v1::Commit as _;

use precedent_proto::v1::CompareTextsRequest as _;

use precedent_proto::v1::CompareTextsResponse as _;

use precedent_proto::v1::CountRequest as _;

use precedent_proto::v1::CountResponse as _;

use precedent_proto::v1::CountTokensRequest as _;

use precedent_proto::v1::CountTokensResponse as _;

use precedent_proto::v1::DeleteRequest as _;

use precedent_proto::v1::DeleteResponse as _;

use precedent_proto::v1::DiagnoseRequest as _;

use precedent_proto::v1::DiagnoseResponse as _;

use precedent_proto::v1::EmbedRequest as _;

use precedent_proto::v1::EmbedResponse as _;

use precedent_proto::v1::EmbedTextsRequest as _;

use precedent_proto::v1::EmbedTextsResponse as _;

use precedent_proto::v1::Explanation as _;

use precedent_proto::v1::ExportHistoryRequest as _;

use precedent_proto::v1::ExportHistoryResponse as _;

use precedent_proto::v1::FailedAttempt as _;

use precedent_proto::v1::Feedback as _;

use precedent_proto::v1::FileChange as _;

use precedent_proto::v1::FileOutcome as _;

use precedent_proto::v1::FileReport as _;

use precedent_proto::v1::FileVersions as _;

use precedent_proto::v1::FindStaleRequest as _;

use precedent_proto::v1::FindStaleResponse as _;

use precedent_proto::v1::Finding as _;

use precedent_proto::v1::FindingSource as _;

use precedent_proto::v1::FixRequest as _;

use precedent_proto::v1::FixResponse as _;

use precedent_proto::v1::ForgetHistoryRequest as _;

use precedent_proto::v1::ForgetHistoryResponse as _;

use precedent_proto::v1::GenerateRequest as _;

use precedent_proto::v1::GenerateResponse as _;

use precedent_proto::v1::GetHistoryStatsRequest as _;

use precedent_proto::v1::GetHistoryStatsResponse as _;

use precedent_proto::v1::GetReviewRequest as _;

use precedent_proto::v1::GetReviewResponse as _;

use precedent_proto::v1::GetSyncStateRequest as _;

use precedent_proto::v1::GetSyncStateResponse as _;

use precedent_proto::v1::HistoryStats as _;

use precedent_proto::v1::Hit as _;

use precedent_proto::v1::ImportHistoryRequest as _;

use precedent_proto::v1::ImportHistoryResponse as _;

use precedent_proto::v1::IndexEntry as _;

use precedent_proto::v1::Job as _;

use precedent_proto::v1::JobState as _;

use precedent_proto::v1::LineRange as _;

use precedent_proto::v1::ListJobsRequest as _;

use precedent_proto::v1::ListJobsResponse as _;

use precedent_proto::v1::Lookup as _;

use precedent_proto::v1::LookupHit as _;

use precedent_proto::v1::LookupKind as _;

use precedent_proto::v1::MarkSyncedRequest as _;

use precedent_proto::v1::MarkSyncedResponse as _;

use precedent_proto::v1::MatchTokensRequest as _;

use precedent_proto::v1::MatchTokensResponse as _;

use precedent_proto::v1::Method as _;

use precedent_proto::v1::PassReport as _;

use precedent_proto::v1::Passage as _;

use precedent_proto::v1::Precedent as _;

use precedent_proto::v1::Problem as _;

use precedent_proto::v1::Progress as _;

use precedent_proto::v1::PromptStyle as _;

use precedent_proto::v1::QueryRequest as _;

use precedent_proto::v1::QueryResponse as _;

use precedent_proto::v1::RecordFeedbackRequest as _;

use precedent_proto::v1::RecordFeedbackResponse as _;

use precedent_proto::v1::RefineRequest as _;

use precedent_proto::v1::RefineResponse as _;

use precedent_proto::v1::ReindexHistoryRequest as _;

use precedent_proto::v1::ReindexHistoryResponse as _;

use precedent_proto::v1::RetryJobRequest as _;

use precedent_proto::v1::RetryJobResponse as _;

use precedent_proto::v1::Review as _;

use precedent_proto::v1::ReviewComment as _;
fn v1__ReviewComment__traits_1(value: precedent_history::ReviewComment) -> impl From<precedent_proto::v1::ReviewComment> { value }
fn v1__ReviewComment__traits_2(value: precedent_proto::v1::ReviewComment) -> impl From<precedent_history::ReviewComment> { value }

use precedent_proto::v1::ReviewRequest as _;

use precedent_proto::v1::ReviewResponse as _;

use precedent_proto::v1::ReviewStatus as _;

use precedent_proto::v1::ReviseRequest as _;

use precedent_proto::v1::ReviseResponse as _;

use precedent_proto::v1::Revision as _;

use precedent_proto::v1::Scope as _;

use precedent_proto::v1::SearchHistoryRequest as _;

use precedent_proto::v1::SearchHistoryResponse as _;

use precedent_proto::v1::SemanticContext as _;

use precedent_proto::v1::Severity as _;

use precedent_proto::v1::Side as _;

use precedent_proto::v1::Snippet as _;

use precedent_proto::v1::SourceFile as _;

use precedent_proto::v1::SourcePosition as _;

use precedent_proto::v1::StageUsage as _;

use precedent_proto::v1::StreamReviewRequest as _;

use precedent_proto::v1::StreamReviewResponse as _;

use precedent_proto::v1::Suggestion as _;

use precedent_proto::v1::SyncedPullRequest as _;

use precedent_proto::v1::ThreadFix as _;
fn v1__ThreadFix__traits_1(value: precedent_history::Fix) -> impl From<precedent_proto::v1::ThreadFix> { value }
fn v1__ThreadFix__traits_2(value: precedent_proto::v1::ThreadFix) -> impl From<precedent_history::Fix> { value }

use precedent_proto::v1::ThreadOutcome as _;
fn v1__ThreadOutcome__traits_1(value: precedent_history::Outcome) -> impl From<precedent_proto::v1::ThreadOutcome> { value }
fn v1__ThreadOutcome__traits_2(value: precedent_proto::v1::ThreadOutcome) -> impl From<precedent_history::Outcome> { value }

use precedent_proto::v1::UpsertRequest as _;

use precedent_proto::v1::UpsertResponse as _;

use precedent_proto::v1::Vector as _;

use precedent_proto::v1::Verdict as _;

use precedent_proto::v1::Work as _;
fn v1__Work__new(model: &str, input_tokens: u32, output_tokens: u32, compute: std::time::Duration) -> precedent_proto::v1::Work { precedent_proto::v1::Work::new(model, input_tokens, output_tokens, compute) }

use precedent_proto::v1::diagnostics_service_client as _;

use precedent_proto::v1::diagnostics_service_client::DiagnosticsServiceClient as _;

use precedent_proto::v1::diagnostics_service_server as _;

use precedent_proto::v1::diagnostics_service_server::DiagnosticsService as _;

use precedent_proto::v1::diagnostics_service_server::DiagnosticsServiceServer as _;

use precedent_proto::v1::diagnostics_service_server::SERVICE_NAME as _;

use precedent_proto::v1::embedding_service_client as _;

use precedent_proto::v1::embedding_service_client::EmbeddingServiceClient as _;

use precedent_proto::v1::embedding_service_server as _;

use precedent_proto::v1::embedding_service_server::EmbeddingService as _;

use precedent_proto::v1::embedding_service_server::EmbeddingServiceServer as _;

use precedent_proto::v1::embedding_service_server::SERVICE_NAME as _;

use precedent_proto::v1::gateway_service_client as _;

use precedent_proto::v1::gateway_service_client::GatewayServiceClient as _;

use precedent_proto::v1::gateway_service_server as _;

use precedent_proto::v1::gateway_service_server::GatewayService as _;

use precedent_proto::v1::gateway_service_server::GatewayServiceServer as _;

use precedent_proto::v1::gateway_service_server::SERVICE_NAME as _;

use precedent_proto::v1::generation_service_client as _;

use precedent_proto::v1::generation_service_client::GenerationServiceClient as _;

use precedent_proto::v1::generation_service_server as _;

use precedent_proto::v1::generation_service_server::GenerationService as _;

use precedent_proto::v1::generation_service_server::GenerationServiceServer as _;

use precedent_proto::v1::generation_service_server::SERVICE_NAME as _;

use precedent_proto::v1::refinement_service_client as _;

use precedent_proto::v1::refinement_service_client::RefinementServiceClient as _;

use precedent_proto::v1::refinement_service_server as _;

use precedent_proto::v1::refinement_service_server::RefinementService as _;

use precedent_proto::v1::refinement_service_server::RefinementServiceServer as _;

use precedent_proto::v1::refinement_service_server::SERVICE_NAME as _;

use precedent_proto::v1::revision as _;

use precedent_proto::v1::revision::Outcome as _;

use precedent_proto::v1::search_service_client as _;

use precedent_proto::v1::search_service_client::SearchServiceClient as _;

use precedent_proto::v1::search_service_server as _;

use precedent_proto::v1::search_service_server::SERVICE_NAME as _;

use precedent_proto::v1::search_service_server::SearchService as _;

use precedent_proto::v1::search_service_server::SearchServiceServer as _;

use precedent_proto::v1::stream_review_response as _;

use precedent_proto::v1::stream_review_response::Event as _;
