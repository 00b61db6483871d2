// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_analysis`.

use precedent_analysis::Analysis as _;
fn Analysis__field_draft(value: &precedent_analysis::Analysis) -> *const precedent_review::Draft { &raw const value.draft }
fn Analysis__field_findings(value: &precedent_analysis::Analysis) -> *const Vec<precedent_review::Finding> { &raw const value.findings }
fn Analysis__field_excerpts(value: &precedent_analysis::Analysis) -> *const Vec<precedent_review::Excerpt> { &raw const value.excerpts }
fn Analysis__field_sources(value: &precedent_analysis::Analysis) -> *const Vec<precedent_analysis::Source> { &raw const value.sources }
fn Analysis__field_passages(value: &precedent_analysis::Analysis) -> *const Vec<String> { &raw const value.passages }
fn Analysis__field_commit_messages(value: &precedent_analysis::Analysis) -> *const Vec<String> { &raw const value.commit_messages }
fn Analysis__field_policy(value: &precedent_analysis::Analysis) -> *const precedent_analysis::Policy { &raw const value.policy }
fn Analysis__field_secrets(value: &precedent_analysis::Analysis) -> *const usize { &raw const value.secrets }
fn Analysis__traits_1(value: precedent_analysis::Analysis) -> impl Send + Sync + std::fmt::Debug { value }

use precedent_analysis::Commit as _;
fn Commit__field_id(value: &precedent_analysis::Commit) -> *const String { &raw const value.id }
fn Commit__field_message(value: &precedent_analysis::Commit) -> *const String { &raw const value.message }
fn Commit__field_signed(value: &precedent_analysis::Commit) -> *const Option<bool> { &raw const value.signed }
fn Commit__traits_1(value: precedent_analysis::Commit) -> impl Clone + Default + Send + Sync + std::fmt::Debug { value }

use precedent_analysis::Input as _;
fn Input__field_change(value: &precedent_analysis::Input) -> *const precedent_diff::ChangeSet { &raw const value.change }
fn Input__field_files(value: &precedent_analysis::Input) -> *const std::collections::HashMap<String, precedent_analysis::Versions> { &raw const value.files }
fn Input__field_commits(value: &precedent_analysis::Input) -> *const Vec<precedent_analysis::Commit> { &raw const value.commits }
fn Input__field_base_commits(value: &precedent_analysis::Input) -> *const Vec<precedent_analysis::Commit> { &raw const value.base_commits }
fn Input__field_base_files(value: &precedent_analysis::Input) -> *const Vec<(String, Vec<u8>)> { &raw const value.base_files }
fn Input__field_for_models(value: &precedent_analysis::Input) -> *const bool { &raw const value.for_models }
fn Input__field_focus(value: &precedent_analysis::Input) -> *const Option<(String, std::ops::Range<u32>)> { &raw const value.focus }
fn Input__field_passages(value: &precedent_analysis::Input) -> *const Vec<(String, String)> { &raw const value.passages }
fn Input__traits_1(value: precedent_analysis::Input) -> impl Default + Send + Sync + std::fmt::Debug { value }

use precedent_analysis::Kind as _;
use precedent_analysis::Kind::Source as _;
fn Kind__Source() -> precedent_analysis::Kind { precedent_analysis::Kind::Source }
use precedent_analysis::Kind::Config as _;
fn Kind__Config() -> precedent_analysis::Kind { precedent_analysis::Kind::Config }
use precedent_analysis::Kind::Tests as _;
fn Kind__Tests() -> precedent_analysis::Kind { precedent_analysis::Kind::Tests }
use precedent_analysis::Kind::Docs as _;
fn Kind__Docs() -> precedent_analysis::Kind { precedent_analysis::Kind::Docs }
use precedent_analysis::Kind::Generated as _;
fn Kind__Generated() -> precedent_analysis::Kind { precedent_analysis::Kind::Generated }
fn Kind__of(path: &str) -> precedent_analysis::Kind { precedent_analysis::Kind::of(path) }
fn Kind__traits_1(value: precedent_analysis::Kind) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug { value }

use precedent_analysis::Policy as _;
fn Policy__field_min_severity(value: &precedent_analysis::Policy) -> *const precedent_review::Severity { &raw const value.min_severity }
fn Policy__field_max_findings(value: &precedent_analysis::Policy) -> *const Option<usize> { &raw const value.max_findings }
fn Policy__read(files: &[(String, Vec<u8>)]) -> Result<precedent_analysis::Policy, precedent_analysis::PolicyError> { precedent_analysis::Policy::read(files) }
fn Policy__guidance<'this>(this: &'this precedent_analysis::Policy, path: &str) -> Vec<&'this str> { precedent_analysis::Policy::guidance(this, path) }
fn Policy__ignores(this: &precedent_analysis::Policy, path: &str) -> bool { precedent_analysis::Policy::ignores(this, path) }
fn Policy__traits_1(value: precedent_analysis::Policy) -> impl Send + Sync + std::fmt::Debug { value }

use precedent_analysis::PolicyError as _;
fn PolicyError__traits_1(value: precedent_analysis::PolicyError) -> impl Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_analysis::Source as _;
fn Source__field_path(value: &precedent_analysis::Source) -> *const String { &raw const value.path }
fn Source__field_text(value: &precedent_analysis::Source) -> *const Option<String> { &raw const value.text }
fn Source__field_hunks(value: &precedent_analysis::Source) -> *const Vec<precedent_diff::Hunk> { &raw const value.hunks }
fn Source__traits_1(value: precedent_analysis::Source) -> impl Send + Sync + std::fmt::Debug { value }

use precedent_analysis::Versions as _;
fn Versions__field_base(value: &precedent_analysis::Versions) -> *const Option<Vec<u8>> { &raw const value.base }
fn Versions__field_head(value: &precedent_analysis::Versions) -> *const Option<Vec<u8>> { &raw const value.head }
fn Versions__traits_1(value: precedent_analysis::Versions) -> impl Default + Send + Sync + std::fmt::Debug { value }

use precedent_analysis::adds_syntax_error as _;
fn adds_syntax_error(path: &str, before: &[&str], after: &[&str], whole: bool) -> bool { precedent_analysis::adds_syntax_error(path, before, after, whole) }

use precedent_analysis::analyse as _;
fn analyse(input: precedent_analysis::Input) -> Result<precedent_analysis::Analysis, precedent_analysis::PolicyError> { precedent_analysis::analyse(input) }

use precedent_analysis::both_versions as _;
fn both_versions(change: &precedent_diff::FileChange, head: Vec<u8>) -> Option<(String, String)> { precedent_analysis::both_versions(change, head) }

use precedent_analysis::functions as _;
fn functions(path: &str, text: &str) -> Vec<std::ops::Range<u32>> { precedent_analysis::functions(path, text) }

use precedent_analysis::is_built_in_rule as _;
fn is_built_in_rule(id: &str) -> bool { precedent_analysis::is_built_in_rule(id) }

use precedent_analysis::parse as _;
fn parse(path: &str, text: &str) -> Option<tree_sitter::Tree> { precedent_analysis::parse(path, text) }

use precedent_analysis::redact as _;
fn redact(text: &str) -> String { precedent_analysis::redact(text) }

use precedent_analysis::redact_files as _;
fn redact_files(files: Vec<(&str, &mut String)>, prose: Vec<&mut String>, policy: &precedent_analysis::Policy) { precedent_analysis::redact_files(files, prose, policy) }

use precedent_analysis::redact_hunk as _;
fn redact_hunk(path: &str, hunk: &mut String, code: Vec<&mut String>, comment: &mut String) { precedent_analysis::redact_hunk(path, hunk, code, comment) }
