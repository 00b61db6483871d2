// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_platform`.

use precedent_platform::Check as _;
fn Check__field_subject(value: &precedent_platform::Check) -> *const String { &raw const value.subject }
fn Check__field_status(value: &precedent_platform::Check) -> *const precedent_platform::CheckStatus { &raw const value.status }
fn Check__field_message(value: &precedent_platform::Check) -> *const String { &raw const value.message }
fn Check__passed(subject: &str, message: impl std::fmt::Display) -> precedent_platform::Check { precedent_platform::Check::passed(subject, message) }
fn Check__warning(subject: &str, message: impl std::fmt::Display) -> precedent_platform::Check { precedent_platform::Check::warning(subject, message) }
fn Check__failed(subject: &str, message: impl std::fmt::Display) -> precedent_platform::Check { precedent_platform::Check::failed(subject, message) }
fn Check__of(subject: &str, outcome: Result<impl std::fmt::Display, impl std::fmt::Display>) -> precedent_platform::Check { precedent_platform::Check::of(subject, outcome) }
fn Check__in_role(this: precedent_platform::Check, role: &str) -> precedent_platform::Check { precedent_platform::Check::in_role(this, role) }
fn Check__traits_1(value: precedent_platform::Check) -> impl Clone + Eq + From<precedent_proto::v1::Check> + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Check__traits_2(value: precedent_proto::v1::Check) -> impl From<precedent_platform::Check> { value }

use precedent_platform::CheckStatus as _;
use precedent_platform::CheckStatus::Passed as _;
fn CheckStatus__Passed() -> precedent_platform::CheckStatus { precedent_platform::CheckStatus::Passed }
use precedent_platform::CheckStatus::Warning as _;
fn CheckStatus__Warning() -> precedent_platform::CheckStatus { precedent_platform::CheckStatus::Warning }
use precedent_platform::CheckStatus::Failed as _;
fn CheckStatus__Failed() -> precedent_platform::CheckStatus { precedent_platform::CheckStatus::Failed }
fn CheckStatus__traits_1(value: precedent_platform::CheckStatus) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_platform::data_lock_file as _;
fn data_lock_file(folder: &std::path::Path, name: &str) -> std::io::Result<std::fs::File> { precedent_platform::data_lock_file(folder, name) }

use precedent_platform::grpc as _;

use precedent_platform::grpc::CHECK_TIMEOUT as _;
const _: std::time::Duration = precedent_platform::grpc::CHECK_TIMEOUT;

use precedent_platform::grpc::Listen as _;
fn grpc__Listen__field_address(value: &precedent_platform::grpc::Listen) -> *const std::net::SocketAddr { &raw const value.address }
fn grpc__Listen__field_tls(value: &precedent_platform::grpc::Listen) -> *const precedent_platform::settings::Tls { &raw const value.tls }
fn grpc__Listen__field_metrics(value: &precedent_platform::grpc::Listen) -> *const Option<std::net::SocketAddr> { &raw const value.metrics }
fn grpc__Listen__field_drain_timeout(value: &precedent_platform::grpc::Listen) -> *const std::time::Duration { &raw const value.drain_timeout }
fn grpc__Listen__traits_1(value: precedent_platform::grpc::Listen) -> impl Send + Sync { value }

use precedent_platform::grpc::Replicas as _;
fn grpc__Replicas__at(names: &precedent_platform::settings::ServiceUrls, tls: &precedent_platform::settings::Tls) -> precedent_platform::grpc::Replicas { precedent_platform::grpc::Replicas::at(names, tls) }
fn grpc__Replicas__waiting(this: precedent_platform::grpc::Replicas, wait: std::time::Duration) -> precedent_platform::grpc::Replicas { precedent_platform::grpc::Replicas::waiting(this, wait) }
fn grpc__Replicas__in_process(channel: tonic::transport::Channel) -> precedent_platform::grpc::Replicas { precedent_platform::grpc::Replicas::in_process(channel) }
fn grpc__Replicas__location(this: &precedent_platform::grpc::Replicas) -> String { precedent_platform::grpc::Replicas::location(this) }
fn grpc__Replicas__count(this: &precedent_platform::grpc::Replicas) -> usize { precedent_platform::grpc::Replicas::count(this) }
async fn grpc__Replicas__all(this: &precedent_platform::grpc::Replicas) -> (Vec<(String, tonic::transport::Channel)>, Option<tonic::Status>) { precedent_platform::grpc::Replicas::all(this).await }
async fn grpc__Replicas__call<T, F: Future<Output = Result<T, tonic::Status>>>(this: &precedent_platform::grpc::Replicas, call: impl Fn(tonic::transport::Channel) -> F) -> Result<T, tonic::Status> { precedent_platform::grpc::Replicas::call::<T, F>(this, call).await }
fn grpc__Replicas__traits_1(value: precedent_platform::grpc::Replicas) -> impl Send + Sync { value }

use precedent_platform::grpc::ServeError as _;
use precedent_platform::grpc::ServeError::Bind as _;
fn grpc__ServeError__Bind(address: std::net::SocketAddr, setting: &'static str, cause: std::io::Error) -> precedent_platform::grpc::ServeError { precedent_platform::grpc::ServeError::Bind { address, setting, cause } }
use precedent_platform::grpc::ServeError::Tls as _;
fn grpc__ServeError__Tls(field_0: String) -> precedent_platform::grpc::ServeError { precedent_platform::grpc::ServeError::Tls(field_0) }
use precedent_platform::grpc::ServeError::Start as _;
fn grpc__ServeError__Start(field_0: String) -> precedent_platform::grpc::ServeError { precedent_platform::grpc::ServeError::Start(field_0) }
use precedent_platform::grpc::ServeError::Transport as _;
fn grpc__ServeError__Transport(field_0: String) -> precedent_platform::grpc::ServeError { precedent_platform::grpc::ServeError::Transport(field_0) }
fn grpc__ServeError__traits_1(value: precedent_platform::grpc::ServeError) -> impl Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_platform::grpc::Service as _;
async fn grpc__Service__listen(this: precedent_platform::grpc::Service, on: precedent_platform::grpc::Listen, shutdown: precedent_platform::grpc::Shutdown) -> Result<(), precedent_platform::grpc::ServeError> { precedent_platform::grpc::Service::listen(this, on, shutdown).await }
fn grpc__Service__new<S, E, Started, Checked>(name: &'static str, routes: tonic::service::Routes, state: S, start: fn(S) -> Started, check: fn(S) -> Checked) -> precedent_platform::grpc::Service where S: Clone + Send + Sync + 'static, E: ToString, Started: Future<Output = Result<(), E>> + Send + 'static, Checked: Future<Output = Vec<precedent_platform::Check>> + Send + 'static { precedent_platform::grpc::Service::new::<S, E, Started, Checked>(name, routes, state, start, check) }
fn grpc__Service__beside<F>(this: precedent_platform::grpc::Service, web: Option<precedent_platform::grpc::Web>, work: impl FnOnce(precedent_platform::grpc::Shutdown) -> F + Send + Sync + 'static) -> precedent_platform::grpc::Service where F: Future<Output = ()> + Send + 'static { precedent_platform::grpc::Service::beside::<F>(this, web, work) }
fn grpc__Service__after(this: precedent_platform::grpc::Service, other: precedent_platform::grpc::Service) -> precedent_platform::grpc::Service { precedent_platform::grpc::Service::after(this, other) }
fn grpc__Service__behind(this: precedent_platform::grpc::Service, guard: impl tonic::service::Interceptor + Clone + Send + Sync + 'static) -> precedent_platform::grpc::Service { precedent_platform::grpc::Service::behind(this, guard) }
fn grpc__Service__only_for(this: precedent_platform::grpc::Service, token: &precedent_platform::settings::Secret) -> precedent_platform::grpc::Service { precedent_platform::grpc::Service::only_for(this, token) }
fn grpc__Service__in_memory(this: &precedent_platform::grpc::Service) -> tonic::transport::Channel { precedent_platform::grpc::Service::in_memory(this) }
fn grpc__Service__traits_1(value: precedent_platform::grpc::Service) -> impl Send { value }

use precedent_platform::grpc::Shutdown as _;
fn grpc__Shutdown__field_drain(value: &precedent_platform::grpc::Shutdown) -> *const tokio_util::sync::CancellationToken { &raw const value.drain }
fn grpc__Shutdown__field_halt(value: &precedent_platform::grpc::Shutdown) -> *const tokio_util::sync::CancellationToken { &raw const value.halt }
fn grpc__Shutdown__on_signals() -> std::io::Result<precedent_platform::grpc::Shutdown> { precedent_platform::grpc::Shutdown::on_signals() }
fn grpc__Shutdown__traits_1(value: precedent_platform::grpc::Shutdown) -> impl Clone + Default + Send + Sync + std::fmt::Debug { value }

use precedent_platform::grpc::Web as _;
fn grpc__Web__field_address(value: &precedent_platform::grpc::Web) -> *const std::net::SocketAddr { &raw const value.address }
fn grpc__Web__field_setting(value: &precedent_platform::grpc::Web) -> *const &'static str { &raw const value.setting }
fn grpc__Web__field_router(value: &precedent_platform::grpc::Web) -> *const axum::Router { &raw const value.router }
fn grpc__Web__traits_1(value: precedent_platform::grpc::Web) -> impl Send + Sync { value }

use precedent_platform::grpc::bearer as _;

use precedent_platform::grpc::bearer::TokenDigest as _;
fn grpc__bearer__TokenDigest(value: precedent_platform::grpc::bearer::TokenDigest) -> [u8; 32] { value }

use precedent_platform::grpc::bearer::attach as _;
fn grpc__bearer__attach<T>(request: tonic::Request<T>, token: Option<&precedent_platform::settings::Secret>) -> tonic::Request<T> { precedent_platform::grpc::bearer::attach::<T>(request, token) }

use precedent_platform::grpc::bearer::digest as _;
fn grpc__bearer__digest(token: &str) -> precedent_platform::grpc::bearer::TokenDigest { precedent_platform::grpc::bearer::digest(token) }

use precedent_platform::grpc::bearer::presented as _;
fn grpc__bearer__presented<T>(request: &tonic::Request<T>) -> Option<precedent_platform::grpc::bearer::TokenDigest> { precedent_platform::grpc::bearer::presented::<T>(request) }

use precedent_platform::grpc::connect as _;
fn grpc__connect(url: &precedent_platform::settings::ServiceUrl, tls: &precedent_platform::settings::Tls) -> tonic::transport::Channel { precedent_platform::grpc::connect(url, tls) }

use precedent_platform::grpc::deadline as _;
fn grpc__deadline<T>(request: &tonic::Request<T>) -> Option<std::time::Duration> { precedent_platform::grpc::deadline::<T>(request) }

use precedent_platform::grpc::diagnose as _;
async fn grpc__diagnose(channel: tonic::transport::Channel, token: Option<&precedent_platform::settings::Secret>, timeout: std::time::Duration) -> Result<Vec<precedent_platform::Check>, tonic::Status> { precedent_platform::grpc::diagnose(channel, token, timeout).await }

use precedent_platform::grpc::explain as _;
fn grpc__explain(status: &tonic::Status, peer: &str) -> String { precedent_platform::grpc::explain(status, peer) }

use precedent_platform::grpc::with_headers as _;
fn grpc__with_headers<T>(request: tonic::Request<T>, headers: http::HeaderMap) -> tonic::Request<T> { precedent_platform::grpc::with_headers::<T>(request, headers) }

use precedent_platform::grpc::with_timeout as _;
fn grpc__with_timeout<T>(message: T, timeout: std::time::Duration) -> tonic::Request<T> { precedent_platform::grpc::with_timeout::<T>(message, timeout) }

use precedent_platform::http as _;

use precedent_platform::http::client as _;
fn http__client(url: &precedent_platform::settings::HttpUrl, tls: &precedent_platform::settings::Tls) -> Result<reqwest::Client, String> { precedent_platform::http::client(url, tls) }

use precedent_platform::http::explain as _;
fn http__explain(error: reqwest::Error, setting: &str) -> String { precedent_platform::http::explain(error, setting) }

use precedent_platform::root_cause as _;
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String { precedent_platform::root_cause(error) }

use precedent_platform::settings as _;

use precedent_platform::settings::Auth as _;
fn settings__Auth__field_tokens_file(value: &precedent_platform::settings::Auth) -> *const Option<std::path::PathBuf> { &raw const value.tokens_file }
fn settings__Auth__field_service_token(value: &precedent_platform::settings::Auth) -> *const Option<precedent_platform::settings::Secret> { &raw const value.service_token }
fn settings__Auth__field_allow_anonymous(value: &precedent_platform::settings::Auth) -> *const bool { &raw const value.allow_anonymous }
fn settings__Auth__traits_1(value: precedent_platform::settings::Auth) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Auth__traits_2<'de>(value: precedent_platform::settings::Auth) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Cache as _;
fn settings__Cache__field_enabled(value: &precedent_platform::settings::Cache) -> *const bool { &raw const value.enabled }
fn settings__Cache__field_max_answers(value: &precedent_platform::settings::Cache) -> *const std::num::NonZeroU32 { &raw const value.max_answers }
fn settings__Cache__traits_1(value: precedent_platform::settings::Cache) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Cache__traits_2<'de>(value: precedent_platform::settings::Cache) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Context as _;
fn settings__Context__field_neighbouring(value: &precedent_platform::settings::Context) -> *const bool { &raw const value.neighbouring }
fn settings__Context__field_similar(value: &precedent_platform::settings::Context) -> *const bool { &raw const value.similar }
fn settings__Context__field_precedents(value: &precedent_platform::settings::Context) -> *const bool { &raw const value.precedents }
fn settings__Context__field_semantic(value: &precedent_platform::settings::Context) -> *const bool { &raw const value.semantic }
fn settings__Context__field_semantic_plan(value: &precedent_platform::settings::Context) -> *const precedent_platform::settings::SemanticPlan { &raw const value.semantic_plan }
fn settings__Context__field_semantic_timeout(value: &precedent_platform::settings::Context) -> *const precedent_platform::settings::Span { &raw const value.semantic_timeout }
fn settings__Context__field_language_servers(value: &precedent_platform::settings::Context) -> *const precedent_platform::settings::LanguageServers { &raw const value.language_servers }
fn settings__Context__traits_1(value: precedent_platform::settings::Context) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Context__traits_2<'de>(value: precedent_platform::settings::Context) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Decoder as _;
fn settings__Decoder__field_listen<const PORT: u16>(value: &precedent_platform::settings::Decoder<PORT>) -> *const std::net::SocketAddr { &raw const value.listen }
fn settings__Decoder__field_model<const PORT: u16>(value: &precedent_platform::settings::Decoder<PORT>) -> *const Option<String> { &raw const value.model }
fn settings__Decoder__field_url<const PORT: u16>(value: &precedent_platform::settings::Decoder<PORT>) -> *const Option<precedent_platform::settings::HttpUrl> { &raw const value.url }
fn settings__Decoder__field_api_key<const PORT: u16>(value: &precedent_platform::settings::Decoder<PORT>) -> *const Option<precedent_platform::settings::Secret> { &raw const value.api_key }
fn settings__Decoder__field_quantization<const PORT: u16>(value: &precedent_platform::settings::Decoder<PORT>) -> *const Option<precedent_platform::settings::Quantization> { &raw const value.quantization }
fn settings__Decoder__field_context_tokens<const PORT: u16>(value: &precedent_platform::settings::Decoder<PORT>) -> *const std::num::NonZeroU32 { &raw const value.context_tokens }
fn settings__Decoder__field_kv_cache<const PORT: u16>(value: &precedent_platform::settings::Decoder<PORT>) -> *const Option<precedent_platform::settings::Size> { &raw const value.kv_cache }
fn settings__Decoder__field_draft_tokens<const PORT: u16>(value: &precedent_platform::settings::Decoder<PORT>) -> *const u8 { &raw const value.draft_tokens }
fn settings__Decoder__traits_1<'de, const PORT: u16>(value: precedent_platform::settings::Decoder<PORT>) -> impl serde::Deserialize<'de> { value }
fn settings__Decoder__traits_2<const PORT: u16>(value: precedent_platform::settings::Decoder<PORT>) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_platform::settings::Device as _;
use precedent_platform::settings::Device::Auto as _;
fn settings__Device__Auto() -> precedent_platform::settings::Device { precedent_platform::settings::Device::Auto }
use precedent_platform::settings::Device::Cpu as _;
fn settings__Device__Cpu() -> precedent_platform::settings::Device { precedent_platform::settings::Device::Cpu }
use precedent_platform::settings::Device::Cuda as _;
fn settings__Device__Cuda() -> precedent_platform::settings::Device { precedent_platform::settings::Device::Cuda }
fn settings__Device__traits_1(value: String) -> impl From<precedent_platform::settings::Device> { value }
fn settings__Device__traits_2(value: precedent_platform::settings::Device) -> impl Clone + Copy + Default + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__Device__traits_3<'de>(value: precedent_platform::settings::Device) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Embedding as _;
fn settings__Embedding__field_listen(value: &precedent_platform::settings::Embedding) -> *const std::net::SocketAddr { &raw const value.listen }
fn settings__Embedding__field_model(value: &precedent_platform::settings::Embedding) -> *const Option<String> { &raw const value.model }
fn settings__Embedding__field_url(value: &precedent_platform::settings::Embedding) -> *const Option<precedent_platform::settings::HttpUrl> { &raw const value.url }
fn settings__Embedding__field_api_key(value: &precedent_platform::settings::Embedding) -> *const Option<precedent_platform::settings::Secret> { &raw const value.api_key }
fn settings__Embedding__field_cached_vectors(value: &precedent_platform::settings::Embedding) -> *const u32 { &raw const value.cached_vectors }
fn settings__Embedding__traits_1(value: precedent_platform::settings::Embedding) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Embedding__traits_2<'de>(value: precedent_platform::settings::Embedding) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Error as _;
use precedent_platform::settings::Error::File as _;
fn settings__Error__File(path: std::path::PathBuf, cause: String) -> precedent_platform::settings::Error { precedent_platform::settings::Error::File { path, cause } }
use precedent_platform::settings::Error::UnknownKey as _;
fn settings__Error__UnknownKey(origin: String, key: String, nearest: String) -> precedent_platform::settings::Error { precedent_platform::settings::Error::UnknownKey { origin, key, nearest } }
use precedent_platform::settings::Error::BadValue as _;
fn settings__Error__BadValue(origin: String, key: String, cause: String) -> precedent_platform::settings::Error { precedent_platform::settings::Error::BadValue { origin, key, cause } }
use precedent_platform::settings::Error::NoHome as _;
fn settings__Error__NoHome(field_0: &'static str) -> precedent_platform::settings::Error { precedent_platform::settings::Error::NoHome(field_0) }
fn settings__Error__traits_1(value: precedent_platform::settings::Error) -> impl Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_platform::settings::Forge as _;
fn settings__Forge__field_url(value: &precedent_platform::settings::Forge) -> *const Option<precedent_platform::settings::HttpUrl> { &raw const value.url }
fn settings__Forge__field_token(value: &precedent_platform::settings::Forge) -> *const Option<precedent_platform::settings::Secret> { &raw const value.token }
fn settings__Forge__field_webhook_secret(value: &precedent_platform::settings::Forge) -> *const Option<precedent_platform::settings::Secret> { &raw const value.webhook_secret }
fn settings__Forge__traits_1(value: precedent_platform::settings::Forge) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Forge__traits_2<'de>(value: precedent_platform::settings::Forge) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Gateway as _;
fn settings__Gateway__field_listen(value: &precedent_platform::settings::Gateway) -> *const std::net::SocketAddr { &raw const value.listen }
fn settings__Gateway__field_max_reviews(value: &precedent_platform::settings::Gateway) -> *const std::num::NonZeroU16 { &raw const value.max_reviews }
fn settings__Gateway__field_max_hunks(value: &precedent_platform::settings::Gateway) -> *const std::num::NonZeroU16 { &raw const value.max_hunks }
fn settings__Gateway__field_keep_results(value: &precedent_platform::settings::Gateway) -> *const precedent_platform::settings::Span { &raw const value.keep_results }
fn settings__Gateway__traits_1(value: precedent_platform::settings::Gateway) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Gateway__traits_2<'de>(value: precedent_platform::settings::Gateway) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::GitHub as _;
fn settings__GitHub__field_forge(value: &precedent_platform::settings::GitHub) -> *const precedent_platform::settings::Forge { &raw const value.forge }
fn settings__GitHub__field_app_id(value: &precedent_platform::settings::GitHub) -> *const Option<String> { &raw const value.app_id }
fn settings__GitHub__field_app_key_file(value: &precedent_platform::settings::GitHub) -> *const Option<std::path::PathBuf> { &raw const value.app_key_file }
fn settings__GitHub__traits_1(value: precedent_platform::settings::GitHub) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__GitHub__traits_2<'de>(value: precedent_platform::settings::GitHub) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::History as _;
fn settings__History__field_recall_floor(value: &precedent_platform::settings::History) -> *const precedent_platform::settings::Similarity { &raw const value.recall_floor }
fn settings__History__field_support_floor(value: &precedent_platform::settings::History) -> *const precedent_platform::settings::Similarity { &raw const value.support_floor }
fn settings__History__field_feedback_floor(value: &precedent_platform::settings::History) -> *const precedent_platform::settings::Similarity { &raw const value.feedback_floor }
fn settings__History__field_dismissals(value: &precedent_platform::settings::History) -> *const std::num::NonZeroU16 { &raw const value.dismissals }
fn settings__History__field_groups(value: &precedent_platform::settings::History) -> *const Option<String> { &raw const value.groups }
fn settings__History__traits_1(value: precedent_platform::settings::History) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__History__traits_2<'de>(value: precedent_platform::settings::History) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::HttpUrl as _;
fn settings__HttpUrl__join<'a>(this: &precedent_platform::settings::HttpUrl, segments: impl IntoIterator<Item = &'a str>) -> url::Url { precedent_platform::settings::HttpUrl::join(this, segments) }
fn settings__HttpUrl__is_tls(this: &precedent_platform::settings::HttpUrl) -> bool { precedent_platform::settings::HttpUrl::is_tls(this) }
fn settings__HttpUrl__is_loopback(this: &precedent_platform::settings::HttpUrl) -> bool { precedent_platform::settings::HttpUrl::is_loopback(this) }
fn settings__HttpUrl__traits_1(value: String) -> impl From<precedent_platform::settings::HttpUrl> { value }
fn settings__HttpUrl__traits_2(value: precedent_platform::settings::HttpUrl) -> impl Clone + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::str::FromStr<Err = String> { value }
fn settings__HttpUrl__traits_3<'de>(value: precedent_platform::settings::HttpUrl) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Jobs as _;
fn settings__Jobs__field_concurrency(value: &precedent_platform::settings::Jobs) -> *const std::num::NonZeroU16 { &raw const value.concurrency }
fn settings__Jobs__field_lease(value: &precedent_platform::settings::Jobs) -> *const precedent_platform::settings::Span { &raw const value.lease }
fn settings__Jobs__field_attempts(value: &precedent_platform::settings::Jobs) -> *const std::num::NonZeroU16 { &raw const value.attempts }
fn settings__Jobs__field_retry_delay(value: &precedent_platform::settings::Jobs) -> *const precedent_platform::settings::Span { &raw const value.retry_delay }
fn settings__Jobs__field_keep(value: &precedent_platform::settings::Jobs) -> *const precedent_platform::settings::Span { &raw const value.keep }
fn settings__Jobs__field_max_waiting(value: &precedent_platform::settings::Jobs) -> *const std::num::NonZeroU32 { &raw const value.max_waiting }
fn settings__Jobs__traits_1(value: precedent_platform::settings::Jobs) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Jobs__traits_2<'de>(value: precedent_platform::settings::Jobs) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Judge as _;
fn settings__Judge__field_model(value: &precedent_platform::settings::Judge) -> *const Option<String> { &raw const value.model }
fn settings__Judge__field_url(value: &precedent_platform::settings::Judge) -> *const Option<precedent_platform::settings::HttpUrl> { &raw const value.url }
fn settings__Judge__field_api_key(value: &precedent_platform::settings::Judge) -> *const Option<precedent_platform::settings::Secret> { &raw const value.api_key }
fn settings__Judge__traits_1(value: precedent_platform::settings::Judge) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Judge__traits_2<'de>(value: precedent_platform::settings::Judge) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::LanguageServers as _;
fn settings__LanguageServers(field_0: std::collections::BTreeMap<String, Vec<String>>) -> precedent_platform::settings::LanguageServers { precedent_platform::settings::LanguageServers(field_0) }
fn settings__LanguageServers__traits_1(value: String) -> impl From<precedent_platform::settings::LanguageServers> { value }
fn settings__LanguageServers__traits_2(value: precedent_platform::settings::LanguageServers) -> impl Clone + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__LanguageServers__traits_3<'de>(value: precedent_platform::settings::LanguageServers) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Log as _;
fn settings__Log__field_filter(value: &precedent_platform::settings::Log) -> *const Option<String> { &raw const value.filter }
fn settings__Log__field_format(value: &precedent_platform::settings::Log) -> *const precedent_platform::settings::LogFormat { &raw const value.format }
fn settings__Log__traits_1(value: precedent_platform::settings::Log) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Log__traits_2<'de>(value: precedent_platform::settings::Log) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::LogFormat as _;
use precedent_platform::settings::LogFormat::Text as _;
fn settings__LogFormat__Text() -> precedent_platform::settings::LogFormat { precedent_platform::settings::LogFormat::Text }
use precedent_platform::settings::LogFormat::Json as _;
fn settings__LogFormat__Json() -> precedent_platform::settings::LogFormat { precedent_platform::settings::LogFormat::Json }
fn settings__LogFormat__traits_1(value: String) -> impl From<precedent_platform::settings::LogFormat> { value }
fn settings__LogFormat__traits_2(value: precedent_platform::settings::LogFormat) -> impl Clone + Copy + Default + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__LogFormat__traits_3<'de>(value: precedent_platform::settings::LogFormat) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Mattermost as _;
fn settings__Mattermost__field_url(value: &precedent_platform::settings::Mattermost) -> *const Option<precedent_platform::settings::HttpUrl> { &raw const value.url }
fn settings__Mattermost__field_token(value: &precedent_platform::settings::Mattermost) -> *const Option<precedent_platform::settings::Secret> { &raw const value.token }
fn settings__Mattermost__field_command_token(value: &precedent_platform::settings::Mattermost) -> *const Option<precedent_platform::settings::Secret> { &raw const value.command_token }
fn settings__Mattermost__field_channels(value: &precedent_platform::settings::Mattermost) -> *const Option<String> { &raw const value.channels }
fn settings__Mattermost__traits_1(value: precedent_platform::settings::Mattermost) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Mattermost__traits_2<'de>(value: precedent_platform::settings::Mattermost) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Metrics as _;
fn settings__Metrics__field_listen(value: &precedent_platform::settings::Metrics) -> *const Option<std::net::SocketAddr> { &raw const value.listen }
fn settings__Metrics__traits_1(value: precedent_platform::settings::Metrics) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Metrics__traits_2<'de>(value: precedent_platform::settings::Metrics) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Models as _;
fn settings__Models__field_hub_url(value: &precedent_platform::settings::Models) -> *const Option<precedent_platform::settings::HttpUrl> { &raw const value.hub_url }
fn settings__Models__field_hub_token(value: &precedent_platform::settings::Models) -> *const Option<precedent_platform::settings::Secret> { &raw const value.hub_token }
fn settings__Models__field_offline(value: &precedent_platform::settings::Models) -> *const bool { &raw const value.offline }
fn settings__Models__field_device(value: &precedent_platform::settings::Models) -> *const precedent_platform::settings::Device { &raw const value.device }
fn settings__Models__cache_dir(this: &precedent_platform::settings::Models) -> Result<std::path::PathBuf, precedent_platform::settings::Error> { precedent_platform::settings::Models::cache_dir(this) }
fn settings__Models__traits_1(value: precedent_platform::settings::Models) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Models__traits_2<'de>(value: precedent_platform::settings::Models) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::PromptStyle as _;
use precedent_platform::settings::PromptStyle::IssueList as _;
fn settings__PromptStyle__IssueList() -> precedent_platform::settings::PromptStyle { precedent_platform::settings::PromptStyle::IssueList }
use precedent_platform::settings::PromptStyle::PrimaryIssue as _;
fn settings__PromptStyle__PrimaryIssue() -> precedent_platform::settings::PromptStyle { precedent_platform::settings::PromptStyle::PrimaryIssue }
use precedent_platform::settings::PromptStyle::Simple as _;
fn settings__PromptStyle__Simple() -> precedent_platform::settings::PromptStyle { precedent_platform::settings::PromptStyle::Simple }
fn settings__PromptStyle__traits_1(value: String) -> impl From<precedent_platform::settings::PromptStyle> { value }
fn settings__PromptStyle__traits_2(value: precedent_platform::settings::PromptStyle) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__PromptStyle__traits_3<'de>(value: precedent_platform::settings::PromptStyle) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Qdrant as _;
fn settings__Qdrant__field_url(value: &precedent_platform::settings::Qdrant) -> *const Option<precedent_platform::settings::ServiceUrl> { &raw const value.url }
fn settings__Qdrant__field_api_key(value: &precedent_platform::settings::Qdrant) -> *const Option<precedent_platform::settings::Secret> { &raw const value.api_key }
fn settings__Qdrant__field_shards(value: &precedent_platform::settings::Qdrant) -> *const std::num::NonZeroU16 { &raw const value.shards }
fn settings__Qdrant__field_replication_factor(value: &precedent_platform::settings::Qdrant) -> *const std::num::NonZeroU16 { &raw const value.replication_factor }
fn settings__Qdrant__traits_1(value: precedent_platform::settings::Qdrant) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Qdrant__traits_2<'de>(value: precedent_platform::settings::Qdrant) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Quantization as _;
use precedent_platform::settings::Quantization::None as _;
fn settings__Quantization__None() -> precedent_platform::settings::Quantization { precedent_platform::settings::Quantization::None }
use precedent_platform::settings::Quantization::Q8 as _;
fn settings__Quantization__Q8() -> precedent_platform::settings::Quantization { precedent_platform::settings::Quantization::Q8 }
use precedent_platform::settings::Quantization::Q4 as _;
fn settings__Quantization__Q4() -> precedent_platform::settings::Quantization { precedent_platform::settings::Quantization::Q4 }
fn settings__Quantization__traits_1(value: String) -> impl From<precedent_platform::settings::Quantization> { value }
fn settings__Quantization__traits_2(value: precedent_platform::settings::Quantization) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::str::FromStr<Err = String> { value }
fn settings__Quantization__traits_3<'de>(value: precedent_platform::settings::Quantization) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Refinement as _;
fn settings__Refinement__field_decoder(value: &precedent_platform::settings::Refinement) -> *const precedent_platform::settings::Decoder<7324> { &raw const value.decoder }
fn settings__Refinement__field_beams(value: &precedent_platform::settings::Refinement) -> *const std::num::NonZeroU16 { &raw const value.beams }
fn settings__Refinement__traits_1(value: precedent_platform::settings::Refinement) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Refinement__traits_2<'de>(value: precedent_platform::settings::Refinement) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Review as _;
fn settings__Review__field_timeout(value: &precedent_platform::settings::Review) -> *const precedent_platform::settings::Span { &raw const value.timeout }
fn settings__Review__field_max_findings(value: &precedent_platform::settings::Review) -> *const std::num::NonZeroU16 { &raw const value.max_findings }
fn settings__Review__field_concurrency(value: &precedent_platform::settings::Review) -> *const std::num::NonZeroU16 { &raw const value.concurrency }
fn settings__Review__field_max_tokens(value: &precedent_platform::settings::Review) -> *const std::num::NonZeroU32 { &raw const value.max_tokens }
fn settings__Review__field_summary(value: &precedent_platform::settings::Review) -> *const bool { &raw const value.summary }
fn settings__Review__field_prompt(value: &precedent_platform::settings::Review) -> *const precedent_platform::settings::PromptStyle { &raw const value.prompt }
fn settings__Review__field_two_passes(value: &precedent_platform::settings::Review) -> *const bool { &raw const value.two_passes }
fn settings__Review__field_strict_pruning(value: &precedent_platform::settings::Review) -> *const bool { &raw const value.strict_pruning }
fn settings__Review__field_max_hunk_findings(value: &precedent_platform::settings::Review) -> *const std::num::NonZeroU16 { &raw const value.max_hunk_findings }
fn settings__Review__traits_1(value: precedent_platform::settings::Review) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Review__traits_2<'de>(value: precedent_platform::settings::Review) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Search as _;
fn settings__Search__field_listen(value: &precedent_platform::settings::Search) -> *const std::net::SocketAddr { &raw const value.listen }
fn settings__Search__traits_1(value: precedent_platform::settings::Search) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Search__traits_2<'de>(value: precedent_platform::settings::Search) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Secret as _;
fn settings__Secret__expose<'this>(this: &'this precedent_platform::settings::Secret) -> &'this str { precedent_platform::settings::Secret::expose(this) }
fn settings__Secret__traits_1(value: precedent_platform::settings::Secret) -> impl Clone + Eq + PartialEq + Send + Sync + TryFrom<String, Error = &'static str> + serde::Serialize + std::fmt::Debug + std::hash::Hash { value }
fn settings__Secret__traits_2<'de>(value: precedent_platform::settings::Secret) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::SemanticPlan as _;
use precedent_platform::settings::SemanticPlan::Exhaustive as _;
fn settings__SemanticPlan__Exhaustive() -> precedent_platform::settings::SemanticPlan { precedent_platform::settings::SemanticPlan::Exhaustive }
use precedent_platform::settings::SemanticPlan::Definitions as _;
fn settings__SemanticPlan__Definitions() -> precedent_platform::settings::SemanticPlan { precedent_platform::settings::SemanticPlan::Definitions }
use precedent_platform::settings::SemanticPlan::References as _;
fn settings__SemanticPlan__References() -> precedent_platform::settings::SemanticPlan { precedent_platform::settings::SemanticPlan::References }
use precedent_platform::settings::SemanticPlan::Changes as _;
fn settings__SemanticPlan__Changes() -> precedent_platform::settings::SemanticPlan { precedent_platform::settings::SemanticPlan::Changes }
fn settings__SemanticPlan__traits_1(value: String) -> impl From<precedent_platform::settings::SemanticPlan> { value }
fn settings__SemanticPlan__traits_2(value: precedent_platform::settings::SemanticPlan) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__SemanticPlan__traits_3<'de>(value: precedent_platform::settings::SemanticPlan) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Serve as _;
fn settings__Serve__field_drain_timeout(value: &precedent_platform::settings::Serve) -> *const precedent_platform::settings::Span { &raw const value.drain_timeout }
fn settings__Serve__traits_1(value: precedent_platform::settings::Serve) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Serve__traits_2<'de>(value: precedent_platform::settings::Serve) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::ServiceUrl as _;
fn settings__ServiceUrl__traits_1(value: String) -> impl From<precedent_platform::settings::ServiceUrl> { value }
fn settings__ServiceUrl__traits_2(value: precedent_platform::settings::ServiceUrl) -> impl Clone + Eq + From<std::net::SocketAddr> + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__ServiceUrl__traits_3<'de>(value: precedent_platform::settings::ServiceUrl) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::ServiceUrls as _;
fn settings__ServiceUrls__traits_1(value: String) -> impl From<precedent_platform::settings::ServiceUrls> { value }
fn settings__ServiceUrls__traits_2(value: precedent_platform::settings::ServiceUrls) -> impl Clone + Eq + From<std::net::SocketAddr> + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__ServiceUrls__traits_3<'de>(value: precedent_platform::settings::ServiceUrls) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Services as _;
fn settings__Services__field_embedding(value: &precedent_platform::settings::Services) -> *const precedent_platform::settings::ServiceUrls { &raw const value.embedding }
fn settings__Services__field_search(value: &precedent_platform::settings::Services) -> *const precedent_platform::settings::ServiceUrls { &raw const value.search }
fn settings__Services__field_generation(value: &precedent_platform::settings::Services) -> *const precedent_platform::settings::ServiceUrls { &raw const value.generation }
fn settings__Services__field_refinement(value: &precedent_platform::settings::Services) -> *const precedent_platform::settings::ServiceUrls { &raw const value.refinement }
fn settings__Services__field_wait(value: &precedent_platform::settings::Services) -> *const Option<precedent_platform::settings::Span> { &raw const value.wait }
fn settings__Services__traits_1(value: precedent_platform::settings::Services) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Services__traits_2<'de>(value: precedent_platform::settings::Services) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Settings as _;
fn settings__Settings__field_profile(value: &precedent_platform::settings::Settings) -> *const Option<String> { &raw const value.profile }
fn settings__Settings__field_server(value: &precedent_platform::settings::Settings) -> *const Option<precedent_platform::settings::ServiceUrl> { &raw const value.server }
fn settings__Settings__field_token(value: &precedent_platform::settings::Settings) -> *const Option<precedent_platform::settings::Secret> { &raw const value.token }
fn settings__Settings__field_log(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Log { &raw const value.log }
fn settings__Settings__field_metrics(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Metrics { &raw const value.metrics }
fn settings__Settings__field_traces(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Traces { &raw const value.traces }
fn settings__Settings__field_serve(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Serve { &raw const value.serve }
fn settings__Settings__field_auth(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Auth { &raw const value.auth }
fn settings__Settings__field_tls(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Tls { &raw const value.tls }
fn settings__Settings__field_services(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Services { &raw const value.services }
fn settings__Settings__field_gateway(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Gateway { &raw const value.gateway }
fn settings__Settings__field_store(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Store { &raw const value.store }
fn settings__Settings__field_review(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Review { &raw const value.review }
fn settings__Settings__field_context(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Context { &raw const value.context }
fn settings__Settings__field_cache(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Cache { &raw const value.cache }
fn settings__Settings__field_history(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::History { &raw const value.history }
fn settings__Settings__field_github(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::GitHub { &raw const value.github }
fn settings__Settings__field_gitlab(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Forge { &raw const value.gitlab }
fn settings__Settings__field_gitea(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Forge { &raw const value.gitea }
fn settings__Settings__field_webhooks(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Webhooks { &raw const value.webhooks }
fn settings__Settings__field_jobs(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Jobs { &raw const value.jobs }
fn settings__Settings__field_mattermost(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Mattermost { &raw const value.mattermost }
fn settings__Settings__field_judge(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Judge { &raw const value.judge }
fn settings__Settings__field_models(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Models { &raw const value.models }
fn settings__Settings__field_embedding(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Embedding { &raw const value.embedding }
fn settings__Settings__field_search(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Search { &raw const value.search }
fn settings__Settings__field_qdrant(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Qdrant { &raw const value.qdrant }
fn settings__Settings__field_generation(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Decoder<7323> { &raw const value.generation }
fn settings__Settings__field_refinement(value: &precedent_platform::settings::Settings) -> *const precedent_platform::settings::Refinement { &raw const value.refinement }
fn settings__Settings__data_dir(this: &precedent_platform::settings::Settings) -> Result<std::path::PathBuf, precedent_platform::settings::Error> { precedent_platform::settings::Settings::data_dir(this) }
fn settings__Settings__traits_1(value: precedent_platform::settings::Settings) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Settings__traits_2<'de>(value: precedent_platform::settings::Settings) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Similarity as _;
fn settings__Similarity(field_0: f64) -> precedent_platform::settings::Similarity { precedent_platform::settings::Similarity(field_0) }
fn settings__Similarity__traits_1(value: precedent_platform::settings::Similarity) -> impl Clone + Copy + PartialEq + Send + Sync + TryFrom<f64, Error = &'static str> + serde::Serialize + std::fmt::Debug { value }
fn settings__Similarity__traits_2<'de>(value: precedent_platform::settings::Similarity) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Size as _;
fn settings__Size__bytes(this: precedent_platform::settings::Size) -> usize { precedent_platform::settings::Size::bytes(this) }
fn settings__Size__traits_1(value: String) -> impl From<precedent_platform::settings::Size> { value }
fn settings__Size__traits_2(value: precedent_platform::settings::Size) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__Size__traits_3<'de>(value: precedent_platform::settings::Size) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Sources as _;
fn settings__Sources__field_file(value: &precedent_platform::settings::Sources) -> *const Option<std::path::PathBuf> { &raw const value.file }
fn settings__Sources__field_environment(value: &precedent_platform::settings::Sources) -> *const Vec<(String, String)> { &raw const value.environment }
fn settings__Sources__field_flags(value: &precedent_platform::settings::Sources) -> *const Vec<(&'static str, String)> { &raw const value.flags }
fn settings__Sources__of_process(config_flag: Option<std::path::PathBuf>) -> precedent_platform::settings::Sources { precedent_platform::settings::Sources::of_process(config_flag) }
fn settings__Sources__load(this: &precedent_platform::settings::Sources) -> Result<precedent_platform::settings::Settings, precedent_platform::settings::Error> { precedent_platform::settings::Sources::load(this) }
fn settings__Sources__traits_1(value: precedent_platform::settings::Sources) -> impl Default + Send + Sync + std::fmt::Debug { value }

use precedent_platform::settings::Span as _;
fn settings__Span(field_0: std::time::Duration) -> precedent_platform::settings::Span { precedent_platform::settings::Span(field_0) }
fn settings__Span__traits_1(value: String) -> impl From<precedent_platform::settings::Span> { value }
fn settings__Span__traits_2(value: precedent_platform::settings::Span) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + TryFrom<String, Error = String> + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }
fn settings__Span__traits_3<'de>(value: precedent_platform::settings::Span) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Store as _;
fn settings__Store__field_url(value: &precedent_platform::settings::Store) -> *const Option<precedent_platform::settings::Secret> { &raw const value.url }
fn settings__Store__traits_1(value: precedent_platform::settings::Store) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Store__traits_2<'de>(value: precedent_platform::settings::Store) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Tls as _;
fn settings__Tls__field_cert_file(value: &precedent_platform::settings::Tls) -> *const Option<std::path::PathBuf> { &raw const value.cert_file }
fn settings__Tls__field_key_file(value: &precedent_platform::settings::Tls) -> *const Option<std::path::PathBuf> { &raw const value.key_file }
fn settings__Tls__field_ca_file(value: &precedent_platform::settings::Tls) -> *const Option<std::path::PathBuf> { &raw const value.ca_file }
fn settings__Tls__field_mutual(value: &precedent_platform::settings::Tls) -> *const bool { &raw const value.mutual }
fn settings__Tls__check(this: &precedent_platform::settings::Tls) -> Result<(), String> { precedent_platform::settings::Tls::check(this) }
fn settings__Tls__without_identity(this: &precedent_platform::settings::Tls) -> precedent_platform::settings::Tls { precedent_platform::settings::Tls::without_identity(this) }
fn settings__Tls__private_authorities(this: &precedent_platform::settings::Tls) -> Result<Vec<rustls::pki_types::CertificateDer<'static>>, String> { precedent_platform::settings::Tls::private_authorities(this) }
fn settings__Tls__traits_1(value: precedent_platform::settings::Tls) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Tls__traits_2<'de>(value: precedent_platform::settings::Tls) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Traces as _;
fn settings__Traces__field_url(value: &precedent_platform::settings::Traces) -> *const Option<precedent_platform::settings::ServiceUrl> { &raw const value.url }
fn settings__Traces__traits_1(value: precedent_platform::settings::Traces) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Traces__traits_2<'de>(value: precedent_platform::settings::Traces) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::Webhooks as _;
fn settings__Webhooks__field_listen(value: &precedent_platform::settings::Webhooks) -> *const Option<std::net::SocketAddr> { &raw const value.listen }
fn settings__Webhooks__field_drafts(value: &precedent_platform::settings::Webhooks) -> *const bool { &raw const value.drafts }
fn settings__Webhooks__field_installation_url(value: &precedent_platform::settings::Webhooks) -> *const Option<precedent_platform::settings::Secret> { &raw const value.installation_url }
fn settings__Webhooks__traits_1(value: precedent_platform::settings::Webhooks) -> impl Clone + Default + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn settings__Webhooks__traits_2<'de>(value: precedent_platform::settings::Webhooks) -> impl serde::Deserialize<'de> { value }

use precedent_platform::settings::read_toml as _;
fn settings__read_toml<T: serde::de::DeserializeOwned>(path: &std::path::Path) -> Result<T, String> { precedent_platform::settings::read_toml::<T>(path) }

use precedent_platform::telemetry as _;

use precedent_platform::telemetry::Audience as _;
use precedent_platform::telemetry::Audience::User as _;
fn telemetry__Audience__User() -> precedent_platform::telemetry::Audience { precedent_platform::telemetry::Audience::User }
use precedent_platform::telemetry::Audience::Operator as _;
fn telemetry__Audience__Operator(field_0: &'static str) -> precedent_platform::telemetry::Audience { precedent_platform::telemetry::Audience::Operator(field_0) }
fn telemetry__Audience__traits_1(value: precedent_platform::telemetry::Audience) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_platform::telemetry::Telemetry as _;
fn telemetry__Telemetry__start(audience: precedent_platform::telemetry::Audience, settings: &precedent_platform::settings::Settings) -> Result<precedent_platform::telemetry::Telemetry, String> { precedent_platform::telemetry::Telemetry::start(audience, settings) }
async fn telemetry__Telemetry__finish(this: precedent_platform::telemetry::Telemetry) { precedent_platform::telemetry::Telemetry::finish(this).await }
fn telemetry__Telemetry__traits_1(value: precedent_platform::telemetry::Telemetry) -> impl Send + Sync { value }

use precedent_platform::telemetry::metrics as _;

use precedent_platform::telemetry::metrics::Counted as _;
fn telemetry__metrics__Counted__new(gauge: &prometheus::IntGauge) -> precedent_platform::telemetry::metrics::Counted { precedent_platform::telemetry::metrics::Counted::new(gauge) }
fn telemetry__metrics__Counted__traits_1(value: precedent_platform::telemetry::metrics::Counted) -> impl Send + Sync { value }

use precedent_platform::telemetry::metrics::Histogram as _;
fn telemetry__metrics__Histogram(value: precedent_platform::telemetry::metrics::Histogram) -> prometheus::Histogram { value }

use precedent_platform::telemetry::metrics::HistogramVec as _;

use precedent_platform::telemetry::metrics::IntCounter as _;

use precedent_platform::telemetry::metrics::IntCounterVec as _;

use precedent_platform::telemetry::metrics::IntGauge as _;

use precedent_platform::telemetry::metrics::IntGaugeVec as _;

use precedent_platform::telemetry::metrics::SECONDS as _;
const _: &[f64] = precedent_platform::telemetry::metrics::SECONDS;

use precedent_platform::telemetry::metrics::counter as _;
fn telemetry__metrics__counter(name: &str, help: &str, labels: &[&str]) -> prometheus::IntCounterVec { precedent_platform::telemetry::metrics::counter(name, help, labels) }

use precedent_platform::telemetry::metrics::exposition as _;
fn telemetry__metrics__exposition() -> String { precedent_platform::telemetry::metrics::exposition() }

use precedent_platform::telemetry::metrics::gauge as _;
fn telemetry__metrics__gauge(name: &str, help: &str, labels: &[&str]) -> prometheus::IntGaugeVec { precedent_platform::telemetry::metrics::gauge(name, help, labels) }

use precedent_platform::telemetry::metrics::histogram as _;
fn telemetry__metrics__histogram(name: &str, help: &str, labels: &[&str], buckets: &[f64]) -> prometheus::HistogramVec { precedent_platform::telemetry::metrics::histogram(name, help, labels, buckets) }

use precedent_platform::telemetry::metrics::single_gauge as _;
fn telemetry__metrics__single_gauge(name: &str, help: &str) -> prometheus::IntGauge { precedent_platform::telemetry::metrics::single_gauge(name, help) }

use precedent_platform::telemetry::traces as _;

use precedent_platform::telemetry::traces::fail as _;
fn telemetry__traces__fail(span: &tracing::Span, cause: &str) { precedent_platform::telemetry::traces::fail(span, cause) }

use precedent_platform::telemetry::traces::headers as _;
fn telemetry__traces__headers() -> http::HeaderMap { precedent_platform::telemetry::traces::headers() }

use precedent_platform::telemetry::traces::headers_of_environment as _;
fn telemetry__traces__headers_of_environment() -> http::HeaderMap { precedent_platform::telemetry::traces::headers_of_environment() }

use precedent_platform::terminal as _;

use precedent_platform::terminal::ProgressBar as _;
fn terminal__ProgressBar(value: precedent_platform::terminal::ProgressBar) -> indicatif::ProgressBar { value }

use precedent_platform::terminal::above_bars as _;
fn terminal__above_bars<T>(write: impl FnOnce() -> T) -> T { precedent_platform::terminal::above_bars::<T>(write) }

use precedent_platform::terminal::hide_bars as _;
fn terminal__hide_bars() { precedent_platform::terminal::hide_bars() }

use precedent_platform::terminal::progress_bar as _;
fn terminal__progress_bar(length: u64, template: &str) -> indicatif::ProgressBar { precedent_platform::terminal::progress_bar(length, template) }
