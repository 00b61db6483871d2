// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_forge`.

#[derive(Clone, Copy, Debug, Default)]
struct Outsider;

use precedent_forge::Account as _;
use precedent_forge::Account::Login as _;
fn Account__Login(field_0: String) -> precedent_forge::Account { precedent_forge::Account::Login(field_0) }
use precedent_forge::Account::SomeBot as _;
fn Account__SomeBot() -> precedent_forge::Account { precedent_forge::Account::SomeBot }
fn Account__wrote(this: &precedent_forge::Account, author: &str, by_bot: bool) -> bool { precedent_forge::Account::wrote(this, author, by_bot) }
fn Account__traits_1(value: precedent_forge::Account) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_forge::Changes as _;
fn Changes__pull<'life0, 'async_trait, Implementor: precedent_forge::Changes>(this: &'life0 Implementor, number: u32) -> std::pin::Pin<Box<dyn Future<Output = Result<Option<precedent_forge::Pull>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_forge::Changes>::pull(this, number) }
fn Changes__diff<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Changes>(this: &'life0 Implementor, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<precedent_forge::Diff, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Changes>::diff(this, pull) }
fn Changes__commits<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Changes>(this: &'life0 Implementor, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<precedent_forge::Commit>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Changes>::commits(this, pull) }
fn Changes__base_commits<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Changes>(this: &'life0 Implementor, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<precedent_forge::Commit>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Changes>::base_commits(this, pull) }
fn Changes__file<'life0, 'life1, 'life2, 'async_trait, Implementor: precedent_forge::Changes>(this: &'life0 Implementor, path: &'life1 str, commit: &'life2 str) -> std::pin::Pin<Box<dyn Future<Output = Result<Option<Vec<u8>>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait { <Implementor as precedent_forge::Changes>::file(this, path, commit) }
fn Changes__folder<'life0, 'life1, 'life2, 'async_trait, Implementor: precedent_forge::Changes>(this: &'life0 Implementor, path: &'life1 str, commit: &'life2 str) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<String>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait { <Implementor as precedent_forge::Changes>::folder(this, path, commit) }
fn Changes__checks<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Changes>(this: &'life0 Implementor, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<(String, String)>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Changes>::checks(this, pull) }
fn Changes__reviewers<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Changes>(this: &'life0 Implementor, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<(String, String)>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Changes>::reviewers(this, pull) }
fn Changes(value: &dyn precedent_forge::Changes) {}
impl precedent_forge::Changes for Outsider {
    fn pull<'life0, 'async_trait>(self: &'life0 Self, number: u32) -> std::pin::Pin<Box<dyn Future<Output = Result<Option<precedent_forge::Pull>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
    fn diff<'life0, 'life1, 'async_trait>(self: &'life0 Self, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<precedent_forge::Diff, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
    fn commits<'life0, 'life1, 'async_trait>(self: &'life0 Self, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<precedent_forge::Commit>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
    fn base_commits<'life0, 'life1, 'async_trait>(self: &'life0 Self, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<precedent_forge::Commit>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
    fn file<'life0, 'life1, 'life2, 'async_trait>(self: &'life0 Self, path: &'life1 str, commit: &'life2 str) -> std::pin::Pin<Box<dyn Future<Output = Result<Option<Vec<u8>>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait { unreachable!() }
    fn folder<'life0, 'life1, 'life2, 'async_trait>(self: &'life0 Self, path: &'life1 str, commit: &'life2 str) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<String>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait { unreachable!() }
    fn checks<'life0, 'life1, 'async_trait>(self: &'life0 Self, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<(String, String)>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
    fn reviewers<'life0, 'life1, 'async_trait>(self: &'life0 Self, pull: &'life1 precedent_forge::Pull) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<(String, String)>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
}

use precedent_forge::Comments as _;
fn Comments__account<'life0, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor) -> std::pin::Pin<Box<dyn Future<Output = Result<precedent_forge::Account, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_forge::Comments>::account(this) }
fn Comments__may_write<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor, login: &'life1 str) -> std::pin::Pin<Box<dyn Future<Output = Result<bool, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Comments>::may_write(this, login) }
fn Comments__remarks<'life0, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor, number: u32) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<precedent_forge::Remark>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_forge::Comments>::remarks(this, number) }
fn Comments__add_remark<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor, number: u32, body: &'life1 str) -> std::pin::Pin<Box<dyn Future<Output = Result<String, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Comments>::add_remark(this, number, body) }
fn Comments__edit_remark<'life0, 'life1, 'life2, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor, number: u32, id: &'life1 str, body: &'life2 str) -> std::pin::Pin<Box<dyn Future<Output = Result<(), precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait { <Implementor as precedent_forge::Comments>::edit_remark(this, number, id, body) }
fn Comments__add_inline<'life0, 'life1, 'life2, 'life3, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor, pull: &'life1 precedent_forge::Pull, heading: &'life2 str, comments: &'life3 [precedent_forge::Inline]) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<usize>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait, 'life3: 'async_trait { <Implementor as precedent_forge::Comments>::add_inline(this, pull, heading, comments) }
fn Comments__reply<'life0, 'life1, 'life2, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor, number: u32, thread: &'life1 precedent_forge::Note, body: &'life2 str) -> std::pin::Pin<Box<dyn Future<Output = Result<(), precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait { <Implementor as precedent_forge::Comments>::reply(this, number, thread, body) }
fn Comments__reactions<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor, number: u32, note: &'life1 precedent_forge::Note) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<precedent_forge::Reaction>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Comments>::reactions(this, number, note) }
fn Comments__resolvers<'life0, 'life1, 'async_trait, Implementor: precedent_forge::Comments>(this: &'life0 Implementor, number: u32, notes: &'life1 [precedent_forge::Note]) -> std::pin::Pin<Box<dyn Future<Output = Result<std::collections::HashMap<String, String>, precedent_forge::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_forge::Comments>::resolvers(this, number, notes) }
fn Comments(value: &dyn precedent_forge::Comments) {}
impl precedent_forge::Comments for Outsider {
    fn account<'life0, 'async_trait>(self: &'life0 Self) -> std::pin::Pin<Box<dyn Future<Output = Result<precedent_forge::Account, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
    fn may_write<'life0, 'life1, 'async_trait>(self: &'life0 Self, login: &'life1 str) -> std::pin::Pin<Box<dyn Future<Output = Result<bool, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
    fn remarks<'life0, 'async_trait>(self: &'life0 Self, number: u32) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<precedent_forge::Remark>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
    fn add_remark<'life0, 'life1, 'async_trait>(self: &'life0 Self, number: u32, body: &'life1 str) -> std::pin::Pin<Box<dyn Future<Output = Result<String, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
    fn edit_remark<'life0, 'life1, 'life2, 'async_trait>(self: &'life0 Self, number: u32, id: &'life1 str, body: &'life2 str) -> std::pin::Pin<Box<dyn Future<Output = Result<(), precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait { unreachable!() }
    fn add_inline<'life0, 'life1, 'life2, 'life3, 'async_trait>(self: &'life0 Self, pull: &'life1 precedent_forge::Pull, heading: &'life2 str, comments: &'life3 [precedent_forge::Inline]) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<usize>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait, 'life3: 'async_trait { unreachable!() }
    fn reply<'life0, 'life1, 'life2, 'async_trait>(self: &'life0 Self, number: u32, thread: &'life1 precedent_forge::Note, body: &'life2 str) -> std::pin::Pin<Box<dyn Future<Output = Result<(), precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait, 'life2: 'async_trait { unreachable!() }
    fn reactions<'life0, 'life1, 'async_trait>(self: &'life0 Self, number: u32, note: &'life1 precedent_forge::Note) -> std::pin::Pin<Box<dyn Future<Output = Result<Vec<precedent_forge::Reaction>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
    fn resolvers<'life0, 'life1, 'async_trait>(self: &'life0 Self, number: u32, notes: &'life1 [precedent_forge::Note]) -> std::pin::Pin<Box<dyn Future<Output = Result<std::collections::HashMap<String, String>, precedent_forge::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
}

use precedent_forge::Commit as _;
fn Commit__field_id(value: &precedent_forge::Commit) -> *const String { &raw const value.id }
fn Commit__field_message(value: &precedent_forge::Commit) -> *const String { &raw const value.message }
fn Commit__field_signed(value: &precedent_forge::Commit) -> *const Option<bool> { &raw const value.signed }
fn Commit__field_is_merge(value: &precedent_forge::Commit) -> *const bool { &raw const value.is_merge }
fn Commit__traits_1(value: precedent_forge::Commit) -> impl Clone + Send + Sync + std::fmt::Debug { value }

use precedent_forge::Diff as _;
fn Diff__field_bytes(value: &precedent_forge::Diff) -> *const Vec<u8> { &raw const value.bytes }
fn Diff__field_withheld(value: &precedent_forge::Diff) -> *const Vec<String> { &raw const value.withheld }
fn Diff__field_is_cut(value: &precedent_forge::Diff) -> *const bool { &raw const value.is_cut }
fn Diff__traits_1(value: precedent_forge::Diff) -> impl Default + Send + Sync + std::fmt::Debug { value }

use precedent_forge::Discussion as _;
fn Discussion__field_version(value: &precedent_forge::Discussion) -> *const String { &raw const value.version }
fn Discussion__field_url_prefix(value: &precedent_forge::Discussion) -> *const String { &raw const value.url_prefix }
fn Discussion__field_comments(value: &precedent_forge::Discussion) -> *const Vec<precedent_history::ReviewComment> { &raw const value.comments }
fn Discussion__field_bad_rows(value: &precedent_forge::Discussion) -> *const Vec<String> { &raw const value.bad_rows }
fn Discussion__traits_1(value: precedent_forge::Discussion) -> impl Default + Send + Sync + std::fmt::Debug { value }

use precedent_forge::Error as _;
use precedent_forge::Error::Usage as _;
fn Error__Usage(field_0: String) -> precedent_forge::Error { precedent_forge::Error::Usage(field_0) }
use precedent_forge::Error::Refused as _;
fn Error__Refused(field_0: u16, field_1: String) -> precedent_forge::Error { precedent_forge::Error::Refused(field_0, field_1) }
use precedent_forge::Error::Failed as _;
fn Error__Failed(field_0: String) -> precedent_forge::Error { precedent_forge::Error::Failed(field_0) }
fn Error__traits_1(value: precedent_forge::Error) -> impl Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_forge::Forges as _;
fn Forges__configured(settings: &precedent_platform::settings::Settings) -> Result<precedent_forge::Forges, precedent_forge::Error> { precedent_forge::Forges::configured(settings) }
fn Forges__with_public(settings: &precedent_platform::settings::Settings) -> Result<precedent_forge::Forges, precedent_forge::Error> { precedent_forge::Forges::with_public(settings) }
fn Forges__is_empty(this: &precedent_forge::Forges) -> bool { precedent_forge::Forges::is_empty(this) }
fn Forges__project(this: &precedent_forge::Forges, address: &str, deadline: tokio::time::Instant) -> Result<precedent_forge::Project, precedent_forge::Error> { precedent_forge::Forges::project(this, address, deadline) }
fn Forges__pull_request(this: &precedent_forge::Forges, address: &str, deadline: tokio::time::Instant) -> Result<(precedent_forge::Project, u32), precedent_forge::Error> { precedent_forge::Forges::pull_request(this, address, deadline) }
async fn Forges__check(this: &precedent_forge::Forges, deadline: tokio::time::Instant) -> Vec<precedent_platform::Check> { precedent_forge::Forges::check(this, deadline).await }
fn Forges__receive(this: &precedent_forge::Forges, kind: precedent_forge::Kind, headers: &http::HeaderMap, body: &[u8]) -> Result<precedent_forge::webhook::Delivery, precedent_forge::webhook::Rejection> { precedent_forge::Forges::receive(this, kind, headers, body) }
fn Forges__traits_1(value: precedent_forge::Forges) -> impl Send + Sync { value }

use precedent_forge::Inline as _;
fn Inline__field_path(value: &precedent_forge::Inline) -> *const String { &raw const value.path }
fn Inline__field_old_path(value: &precedent_forge::Inline) -> *const String { &raw const value.old_path }
fn Inline__field_place(value: &precedent_forge::Inline) -> *const precedent_diff::Place { &raw const value.place }
fn Inline__field_start(value: &precedent_forge::Inline) -> *const Option<u32> { &raw const value.start }
fn Inline__field_body(value: &precedent_forge::Inline) -> *const String { &raw const value.body }
fn Inline__traits_1(value: precedent_forge::Inline) -> impl Clone + Send + Sync + std::fmt::Debug { value }

use precedent_forge::InvalidRepo as _;
fn InvalidRepo__traits_1(value: precedent_forge::InvalidRepo) -> impl Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_forge::Kind as _;
use precedent_forge::Kind::GitHub as _;
fn Kind__GitHub() -> precedent_forge::Kind { precedent_forge::Kind::GitHub }
use precedent_forge::Kind::GitLab as _;
fn Kind__GitLab() -> precedent_forge::Kind { precedent_forge::Kind::GitLab }
use precedent_forge::Kind::Gitea as _;
fn Kind__Gitea() -> precedent_forge::Kind { precedent_forge::Kind::Gitea }
const fn Kind__ALL() -> [precedent_forge::Kind; 3] { precedent_forge::Kind::ALL }
fn Kind__name(this: precedent_forge::Kind) -> &'static str { precedent_forge::Kind::name(this) }
fn Kind__traits_1(value: precedent_forge::Kind) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_forge::Note as _;
fn Note__field_comment(value: &precedent_forge::Note) -> *const precedent_history::ReviewComment { &raw const value.comment }
fn Note__field_commit(value: &precedent_forge::Note) -> *const String { &raw const value.commit }
fn Note__field_path(value: &precedent_forge::Note) -> *const String { &raw const value.path }
fn Note__field_lines(value: &precedent_forge::Note) -> *const std::ops::RangeInclusive<u32> { &raw const value.lines }
fn Note__field_marker(value: &precedent_forge::Note) -> *const char { &raw const value.marker }
fn Note__traits_1(value: precedent_forge::Note) -> impl Send + Sync { value }

use precedent_forge::Project as _;
fn Project__field_repo(value: &precedent_forge::Project) -> *const precedent_forge::Repo { &raw const value.repo }
fn Project__field_kind(value: &precedent_forge::Project) -> *const precedent_forge::Kind { &raw const value.kind }
async fn Project__pull(this: &precedent_forge::Project, number: u32) -> Result<precedent_forge::Pull, precedent_forge::Error> { precedent_forge::Project::pull(this, number).await }
async fn Project__revision(this: &precedent_forge::Project, pull: precedent_forge::Pull) -> Result<precedent_forge::Revision, precedent_forge::Error> { precedent_forge::Project::revision(this, pull).await }
async fn Project__files(this: &precedent_forge::Project, paths: Vec<String>, commit: &str) -> Result<Vec<(String, Vec<u8>)>, precedent_forge::Error> { precedent_forge::Project::files(this, paths, commit).await }
async fn Project__existing(this: &precedent_forge::Project, paths: Vec<String>, commit: &str) -> Result<Vec<String>, precedent_forge::Error> { precedent_forge::Project::existing(this, paths, commit).await }
async fn Project__standing(this: &precedent_forge::Project, pull: &precedent_forge::Pull) -> String { precedent_forge::Project::standing(this, pull).await }
fn Project__changes<'this>(this: &'this precedent_forge::Project) -> &'this dyn precedent_forge::Changes { precedent_forge::Project::changes(this) }
fn Project__comments<'this>(this: &'this precedent_forge::Project) -> &'this dyn precedent_forge::Comments { precedent_forge::Project::comments(this) }
fn Project__link(this: &precedent_forge::Project, number: u32) -> String { precedent_forge::Project::link(this, number) }
async fn Project__notes(this: &precedent_forge::Project, number: u32) -> Result<Vec<precedent_forge::Note>, precedent_forge::Error> { precedent_forge::Project::notes(this, number).await }
async fn Project__text(this: &precedent_forge::Project, path: &str, commit: &str) -> Result<Option<String>, precedent_forge::Error> { precedent_forge::Project::text(this, path, commit).await }
async fn Project__stale(this: &precedent_forge::Project, synced: &precedent_forge::Synced, all: bool) -> Result<(Vec<u32>, String), precedent_forge::Error> { precedent_forge::Project::stale(this, synced, all).await }
async fn Project__discussion(this: &precedent_forge::Project, number: u32) -> Result<precedent_forge::Discussion, precedent_forge::Error> { precedent_forge::Project::discussion(this, number).await }
fn Project__traits_1(value: precedent_forge::Project) -> impl Send + Sync { value }

use precedent_forge::Pull as _;
fn Pull__field_number(value: &precedent_forge::Pull) -> *const u32 { &raw const value.number }
fn Pull__field_head(value: &precedent_forge::Pull) -> *const String { &raw const value.head }
fn Pull__field_base(value: &precedent_forge::Pull) -> *const String { &raw const value.base }
fn Pull__field_is_open(value: &precedent_forge::Pull) -> *const bool { &raw const value.is_open }
fn Pull__field_is_draft(value: &precedent_forge::Pull) -> *const bool { &raw const value.is_draft }
fn Pull__traits_1(value: precedent_forge::Pull) -> impl Clone + Send + Sync + std::fmt::Debug { value }

use precedent_forge::Reaction as _;
fn Reaction__field_login(value: &precedent_forge::Reaction) -> *const String { &raw const value.login }
fn Reaction__field_is_thumbs_up(value: &precedent_forge::Reaction) -> *const bool { &raw const value.is_thumbs_up }
fn Reaction__traits_1(value: precedent_forge::Reaction) -> impl Send + Sync { value }

use precedent_forge::Remark as _;
fn Remark__field_id(value: &precedent_forge::Remark) -> *const String { &raw const value.id }
fn Remark__field_author(value: &precedent_forge::Remark) -> *const String { &raw const value.author }
fn Remark__field_by_bot(value: &precedent_forge::Remark) -> *const bool { &raw const value.by_bot }
fn Remark__field_body(value: &precedent_forge::Remark) -> *const String { &raw const value.body }
fn Remark__field_created_at(value: &precedent_forge::Remark) -> *const String { &raw const value.created_at }
fn Remark__traits_1(value: precedent_forge::Remark) -> impl Clone + Send + Sync + std::fmt::Debug { value }

use precedent_forge::Repo as _;
fn Repo__as_str<'this>(this: &'this precedent_forge::Repo) -> &'this str { precedent_forge::Repo::as_str(this) }
fn Repo__traits_1(value: precedent_forge::Repo) -> impl Clone + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::str::FromStr<Err = precedent_forge::InvalidRepo> { value }

use precedent_forge::Revision as _;
fn Revision__field_pull(value: &precedent_forge::Revision) -> *const precedent_forge::Pull { &raw const value.pull }
fn Revision__field_diff(value: &precedent_forge::Revision) -> *const precedent_forge::Diff { &raw const value.diff }
fn Revision__field_commits(value: &precedent_forge::Revision) -> *const Vec<precedent_forge::Commit> { &raw const value.commits }
fn Revision__traits_1(value: precedent_forge::Revision) -> impl Send + Sync { value }

use precedent_forge::Synced as _;
fn Synced__field_versions(value: &precedent_forge::Synced) -> *const std::collections::BTreeMap<u32, String> { &raw const value.versions }
fn Synced__field_cursor(value: &precedent_forge::Synced) -> *const String { &raw const value.cursor }
fn Synced__traits_1(value: precedent_forge::Synced) -> impl Default + Send + Sync + std::fmt::Debug { value }

use precedent_forge::export as _;

use precedent_forge::export::BadRow as _;
fn export__BadRow__field_row(value: &precedent_forge::export::BadRow) -> *const usize { &raw const value.row }
fn export__BadRow__field_line(value: &precedent_forge::export::BadRow) -> *const usize { &raw const value.line }
fn export__BadRow__field_cause(value: &precedent_forge::export::BadRow) -> *const String { &raw const value.cause }
fn export__BadRow__traits_1(value: precedent_forge::export::BadRow) -> impl PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_forge::export::Export as _;
fn export__Export__field_comments(value: &precedent_forge::export::Export) -> *const Vec<(Option<precedent_forge::Repo>, precedent_history::ReviewComment)> { &raw const value.comments }
fn export__Export__field_bad_rows(value: &precedent_forge::export::Export) -> *const Vec<precedent_forge::export::BadRow> { &raw const value.bad_rows }
fn export__Export__traits_1(value: precedent_forge::export::Export) -> impl Default + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_forge::export::ExportError as _;
use precedent_forge::export::ExportError::TooLarge as _;
fn export__ExportError__TooLarge() -> precedent_forge::export::ExportError { precedent_forge::export::ExportError::TooLarge }
use precedent_forge::export::ExportError::Archive as _;
fn export__ExportError__Archive(field_0: String) -> precedent_forge::export::ExportError { precedent_forge::export::ExportError::Archive(field_0) }
use precedent_forge::export::ExportError::Html as _;
fn export__ExportError__Html() -> precedent_forge::export::ExportError { precedent_forge::export::ExportError::Html }
use precedent_forge::export::ExportError::Truncated as _;
fn export__ExportError__Truncated(field_0: usize) -> precedent_forge::export::ExportError { precedent_forge::export::ExportError::Truncated(field_0) }
use precedent_forge::export::ExportError::Syntax as _;
fn export__ExportError__Syntax(field_0: usize) -> precedent_forge::export::ExportError { precedent_forge::export::ExportError::Syntax(field_0) }
fn export__ExportError__traits_1(value: precedent_forge::export::ExportError) -> impl PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_forge::export::MAX_EXPORT_BYTES as _;
const _: usize = precedent_forge::export::MAX_EXPORT_BYTES;

use precedent_forge::export::read_export as _;
fn export__read_export(bytes: &[u8]) -> Result<precedent_forge::export::Export, precedent_forge::export::ExportError> { precedent_forge::export::read_export(bytes) }

use precedent_forge::webhook as _;

use precedent_forge::webhook::Delivery as _;
fn webhook__Delivery__field_id(value: &precedent_forge::webhook::Delivery) -> *const String { &raw const value.id }
fn webhook__Delivery__field_event(value: &precedent_forge::webhook::Delivery) -> *const precedent_forge::webhook::Event { &raw const value.event }
fn webhook__Delivery__traits_1(value: precedent_forge::webhook::Delivery) -> impl Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_forge::webhook::Event as _;
use precedent_forge::webhook::Event::Changed as _;
fn webhook__Event__Changed(field_0: String) -> precedent_forge::webhook::Event { precedent_forge::webhook::Event::Changed(field_0) }
use precedent_forge::webhook::Event::Discussed as _;
fn webhook__Event__Discussed(field_0: String) -> precedent_forge::webhook::Event { precedent_forge::webhook::Event::Discussed(field_0) }
use precedent_forge::webhook::Event::Installed as _;
fn webhook__Event__Installed(field_0: String) -> precedent_forge::webhook::Event { precedent_forge::webhook::Event::Installed(field_0) }
use precedent_forge::webhook::Event::Other as _;
fn webhook__Event__Other() -> precedent_forge::webhook::Event { precedent_forge::webhook::Event::Other }
fn webhook__Event__traits_1(value: precedent_forge::webhook::Event) -> impl Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_forge::webhook::MAX_BYTES as _;
const _: usize = precedent_forge::webhook::MAX_BYTES;

use precedent_forge::webhook::Rejection as _;
use precedent_forge::webhook::Rejection::NotSetUp as _;
fn webhook__Rejection__NotSetUp(field_0: precedent_forge::Kind) -> precedent_forge::webhook::Rejection { precedent_forge::webhook::Rejection::NotSetUp(field_0) }
use precedent_forge::webhook::Rejection::Unsigned as _;
fn webhook__Rejection__Unsigned(field_0: precedent_forge::Kind) -> precedent_forge::webhook::Rejection { precedent_forge::webhook::Rejection::Unsigned(field_0) }
use precedent_forge::webhook::Rejection::Garbled as _;
fn webhook__Rejection__Garbled() -> precedent_forge::webhook::Rejection { precedent_forge::webhook::Rejection::Garbled }
fn webhook__Rejection__traits_1(value: precedent_forge::webhook::Rejection) -> impl Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_forge::write_row as _;
fn write_row(repo: &str, comment: precedent_history::ReviewComment) -> serde_json::Value { precedent_forge::write_row(repo, comment) }
