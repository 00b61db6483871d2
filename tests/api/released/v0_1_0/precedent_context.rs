// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_context`.

use precedent_context::Kinds as _;
fn Kinds__field_neighbouring(value: &precedent_context::Kinds) -> *const bool { &raw const value.neighbouring }
fn Kinds__field_similar(value: &precedent_context::Kinds) -> *const bool { &raw const value.similar }
fn Kinds__field_random(value: &precedent_context::Kinds) -> *const bool { &raw const value.random }
fn Kinds__traits_1(value: precedent_context::Kinds) -> impl Clone + Copy + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_context::Library as _;
fn Library__field_left_out(value: &precedent_context::Library) -> *const usize { &raw const value.left_out }
fn Library__new(sources: &[precedent_analysis::Source], semantic: precedent_context::semantic::Findings, kinds: precedent_context::Kinds) -> precedent_context::Library { precedent_context::Library::new(sources, semantic, kinds) }
fn Library__gather(this: &precedent_context::Library, excerpt: &precedent_review::Excerpt) -> Vec<precedent_review::Snippet> { precedent_context::Library::gather(this, excerpt) }
fn Library__traits_1(value: precedent_context::Library) -> impl Send + Sync { value }

use precedent_context::MAX_LINES as _;
const _: usize = precedent_context::MAX_LINES;

use precedent_context::semantic as _;

use precedent_context::semantic::Findings as _;
fn semantic__Findings__field_passages(value: &precedent_context::semantic::Findings) -> *const Vec<precedent_context::semantic::Passage> { &raw const value.passages }
fn semantic__Findings__field_lookups(value: &precedent_context::semantic::Findings) -> *const Vec<precedent_context::semantic::Lookup> { &raw const value.lookups }
fn semantic__Findings__traits_1(value: precedent_context::semantic::Findings) -> impl Clone + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_context::semantic::Lookup as _;
fn semantic__Lookup__field_path(value: &precedent_context::semantic::Lookup) -> *const String { &raw const value.path }
fn semantic__Lookup__field_places(value: &precedent_context::semantic::Lookup) -> *const Vec<(u32, u32)> { &raw const value.places }
fn semantic__Lookup__field_kind(value: &precedent_context::semantic::Lookup) -> *const precedent_context::semantic::LookupKind { &raw const value.kind }
fn semantic__Lookup__field_symbol(value: &precedent_context::semantic::Lookup) -> *const String { &raw const value.symbol }
fn semantic__Lookup__field_hits(value: &precedent_context::semantic::Lookup) -> *const Vec<(usize, u32)> { &raw const value.hits }
fn semantic__Lookup__traits_1(value: precedent_context::semantic::Lookup) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::hash::Hash { value }

use precedent_context::semantic::LookupKind as _;
use precedent_context::semantic::LookupKind::Definition as _;
fn semantic__LookupKind__Definition() -> precedent_context::semantic::LookupKind { precedent_context::semantic::LookupKind::Definition }
use precedent_context::semantic::LookupKind::TypeDefinition as _;
fn semantic__LookupKind__TypeDefinition() -> precedent_context::semantic::LookupKind { precedent_context::semantic::LookupKind::TypeDefinition }
use precedent_context::semantic::LookupKind::References as _;
fn semantic__LookupKind__References() -> precedent_context::semantic::LookupKind { precedent_context::semantic::LookupKind::References }
use precedent_context::semantic::LookupKind::Search as _;
fn semantic__LookupKind__Search() -> precedent_context::semantic::LookupKind { precedent_context::semantic::LookupKind::Search }
fn semantic__LookupKind__traits_1(value: precedent_context::semantic::LookupKind) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug + std::hash::Hash { value }

use precedent_context::semantic::MAX_HITS as _;
const _: usize = precedent_context::semantic::MAX_HITS;

use precedent_context::semantic::MAX_PASSAGE_BYTES as _;
const _: usize = precedent_context::semantic::MAX_PASSAGE_BYTES;

use precedent_context::semantic::MAX_PASSAGE_LINES as _;
const _: usize = precedent_context::semantic::MAX_PASSAGE_LINES;

use precedent_context::semantic::Options as _;
fn semantic__Options__field_plan<'a>(value: &precedent_context::semantic::Options<'a>) -> *const precedent_context::semantic::Plan { &raw const value.plan }
fn semantic__Options__field_servers<'a>(value: &precedent_context::semantic::Options<'a>) -> *const &'a std::collections::BTreeMap<String, Vec<String>> { &raw const value.servers }
fn semantic__Options__field_timeout<'a>(value: &precedent_context::semantic::Options<'a>) -> *const std::time::Duration { &raw const value.timeout }
fn semantic__Options__traits_1<'a>(value: precedent_context::semantic::Options<'a>) -> impl Send + Sync { value }

use precedent_context::semantic::Passage as _;
fn semantic__Passage__field_path(value: &precedent_context::semantic::Passage) -> *const String { &raw const value.path }
fn semantic__Passage__field_line(value: &precedent_context::semantic::Passage) -> *const u32 { &raw const value.line }
fn semantic__Passage__field_text(value: &precedent_context::semantic::Passage) -> *const String { &raw const value.text }
fn semantic__Passage__traits_1(value: precedent_context::semantic::Passage) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::hash::Hash { value }

use precedent_context::semantic::Plan as _;
use precedent_context::semantic::Plan::Exhaustive as _;
fn semantic__Plan__Exhaustive() -> precedent_context::semantic::Plan { precedent_context::semantic::Plan::Exhaustive }
use precedent_context::semantic::Plan::Definitions as _;
fn semantic__Plan__Definitions() -> precedent_context::semantic::Plan { precedent_context::semantic::Plan::Definitions }
use precedent_context::semantic::Plan::References as _;
fn semantic__Plan__References() -> precedent_context::semantic::Plan { precedent_context::semantic::Plan::References }
use precedent_context::semantic::Plan::Changes as _;
fn semantic__Plan__Changes() -> precedent_context::semantic::Plan { precedent_context::semantic::Plan::Changes }
fn semantic__Plan__traits_1(value: precedent_context::semantic::Plan) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_context::semantic::resolve as _;
async fn semantic__resolve(root: &std::path::Path, tracked: std::collections::BTreeSet<String>, change: &precedent_diff::ChangeSet, options: precedent_context::semantic::Options<'_>) -> (precedent_context::semantic::Findings, Vec<String>) { precedent_context::semantic::resolve(root, tracked, change, options).await }
