// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_diff`.

use precedent_diff::Change as _;
use precedent_diff::Change::Added as _;
fn Change__Added() -> precedent_diff::Change { precedent_diff::Change::Added }
use precedent_diff::Change::Deleted as _;
fn Change__Deleted() -> precedent_diff::Change { precedent_diff::Change::Deleted }
use precedent_diff::Change::Modified as _;
fn Change__Modified() -> precedent_diff::Change { precedent_diff::Change::Modified }
use precedent_diff::Change::Renamed as _;
fn Change__Renamed() -> precedent_diff::Change { precedent_diff::Change::Renamed }
use precedent_diff::Change::Copied as _;
fn Change__Copied() -> precedent_diff::Change { precedent_diff::Change::Copied }
use precedent_diff::Change::TypeChanged as _;
fn Change__TypeChanged() -> precedent_diff::Change { precedent_diff::Change::TypeChanged }
fn Change__traits_1(value: precedent_diff::Change) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_diff::ChangeSet as _;
fn ChangeSet__field_files(value: &precedent_diff::ChangeSet) -> *const Vec<precedent_diff::FileChange> { &raw const value.files }
fn ChangeSet__field_only_in(value: &precedent_diff::ChangeSet) -> *const Vec<String> { &raw const value.only_in }
fn ChangeSet__traits_1(value: precedent_diff::ChangeSet) -> impl Clone + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_diff::Content as _;
use precedent_diff::Content::Text as _;
fn Content__Text() -> precedent_diff::Content { precedent_diff::Content::Text }
use precedent_diff::Content::Binary as _;
fn Content__Binary() -> precedent_diff::Content { precedent_diff::Content::Binary }
use precedent_diff::Content::Symlink as _;
fn Content__Symlink() -> precedent_diff::Content { precedent_diff::Content::Symlink }
use precedent_diff::Content::Submodule as _;
fn Content__Submodule() -> precedent_diff::Content { precedent_diff::Content::Submodule }
fn Content__traits_1(value: precedent_diff::Content) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_diff::Error as _;
use precedent_diff::Error::TooLarge as _;
fn Error__TooLarge() -> precedent_diff::Error { precedent_diff::Error::TooLarge }
use precedent_diff::Error::TooManyFiles as _;
fn Error__TooManyFiles() -> precedent_diff::Error { precedent_diff::Error::TooManyFiles }
use precedent_diff::Error::NotADiff as _;
fn Error__NotADiff(field_0: String) -> precedent_diff::Error { precedent_diff::Error::NotADiff(field_0) }
use precedent_diff::Error::Truncated as _;
fn Error__Truncated(field_0: String) -> precedent_diff::Error { precedent_diff::Error::Truncated(field_0) }
use precedent_diff::Error::Malformed as _;
fn Error__Malformed(line: usize, cause: String) -> precedent_diff::Error { precedent_diff::Error::Malformed { line, cause } }
use precedent_diff::Error::BrokenSeries as _;
fn Error__BrokenSeries(field_0: String) -> precedent_diff::Error { precedent_diff::Error::BrokenSeries(field_0) }
use precedent_diff::Error::SeriesTooLong as _;
fn Error__SeriesTooLong() -> precedent_diff::Error { precedent_diff::Error::SeriesTooLong }
fn Error__traits_1(value: precedent_diff::Error) -> impl Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_diff::FileChange as _;
fn FileChange__field_path(value: &precedent_diff::FileChange) -> *const String { &raw const value.path }
fn FileChange__field_old_path(value: &precedent_diff::FileChange) -> *const Option<String> { &raw const value.old_path }
fn FileChange__field_change(value: &precedent_diff::FileChange) -> *const precedent_diff::Change { &raw const value.change }
fn FileChange__field_content(value: &precedent_diff::FileChange) -> *const precedent_diff::Content { &raw const value.content }
fn FileChange__field_hunks(value: &precedent_diff::FileChange) -> *const Vec<precedent_diff::Hunk> { &raw const value.hunks }
fn FileChange__added(this: &precedent_diff::FileChange) -> usize { precedent_diff::FileChange::added(this) }
fn FileChange__removed(this: &precedent_diff::FileChange) -> usize { precedent_diff::FileChange::removed(this) }
fn FileChange__traits_1(value: precedent_diff::FileChange) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_diff::Hunk as _;
fn Hunk__old_start(this: &precedent_diff::Hunk) -> precedent_diff::OldLine { precedent_diff::Hunk::old_start(this) }
fn Hunk__new_start(this: &precedent_diff::Hunk) -> precedent_diff::NewLine { precedent_diff::Hunk::new_start(this) }
fn Hunk__heading<'this>(this: &'this precedent_diff::Hunk) -> &'this str { precedent_diff::Hunk::heading(this) }
fn Hunk__lines<'this>(this: &'this precedent_diff::Hunk) -> impl Iterator<Item = precedent_diff::Line<'this>> { precedent_diff::Hunk::lines(this) }
fn Hunk__rewrite(this: &mut precedent_diff::Hunk, edit: impl Fn(&mut String)) { precedent_diff::Hunk::rewrite(this, edit) }
fn Hunk__cut(this: &precedent_diff::Hunk, cuts: &[usize]) -> Vec<precedent_diff::Hunk> { precedent_diff::Hunk::cut(this, cuts) }
fn Hunk__traits_1(value: precedent_diff::Hunk) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_diff::Line as _;
fn Line__field_place<'a>(value: &precedent_diff::Line<'a>) -> *const precedent_diff::Place { &raw const value.place }
fn Line__field_text<'a>(value: &precedent_diff::Line<'a>) -> *const &'a str { &raw const value.text }
fn Line__code<'a>(this: &precedent_diff::Line<'a>) -> &'a str { precedent_diff::Line::<'a>::code(this) }
fn Line__traits_1<'a>(value: precedent_diff::Line<'a>) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_diff::MAX_BYTES as _;
const _: usize = precedent_diff::MAX_BYTES;

use precedent_diff::MAX_FILES as _;
const _: usize = precedent_diff::MAX_FILES;

use precedent_diff::NewLine as _;
fn NewLine(field_0: u32) -> precedent_diff::NewLine { precedent_diff::NewLine(field_0) }
fn NewLine__traits_1(value: precedent_diff::NewLine) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug + std::hash::Hash { value }

use precedent_diff::OldLine as _;
fn OldLine(field_0: u32) -> precedent_diff::OldLine { precedent_diff::OldLine(field_0) }
fn OldLine__traits_1(value: precedent_diff::OldLine) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug + std::hash::Hash { value }

use precedent_diff::Place as _;
use precedent_diff::Place::Context as _;
fn Place__Context(field_0: precedent_diff::OldLine, field_1: precedent_diff::NewLine) -> precedent_diff::Place { precedent_diff::Place::Context(field_0, field_1) }
use precedent_diff::Place::Removed as _;
fn Place__Removed(field_0: precedent_diff::OldLine) -> precedent_diff::Place { precedent_diff::Place::Removed(field_0) }
use precedent_diff::Place::Added as _;
fn Place__Added(field_0: precedent_diff::NewLine) -> precedent_diff::Place { precedent_diff::Place::Added(field_0) }
fn Place__new_line(this: precedent_diff::Place) -> Option<precedent_diff::NewLine> { precedent_diff::Place::new_line(this) }
fn Place__marker(this: precedent_diff::Place) -> char { precedent_diff::Place::marker(this) }
fn Place__traits_1(value: precedent_diff::Place) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_diff::code_of as _;
fn code_of(line: &str) -> &str { precedent_diff::code_of(line) }

use precedent_diff::parse as _;
fn parse(bytes: &[u8]) -> Result<precedent_diff::ChangeSet, precedent_diff::Error> { precedent_diff::parse(bytes) }
