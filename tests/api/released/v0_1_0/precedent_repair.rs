// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_repair`.

use precedent_repair::Case as _;
fn Case__field_problem<'a>(value: &precedent_repair::Case<'a>) -> *const &'a str { &raw const value.problem }
fn Case__field_failures<'a>(value: &precedent_repair::Case<'a>) -> *const &'a [precedent_repair::Failure] { &raw const value.failures }
fn Case__patch_prompt<'owner>(this: &precedent_repair::Case<'owner>, selection: &precedent_repair::Selection<'_>, bytes: usize) -> (precedent_review::Prompt, bool) { precedent_repair::Case::<'owner>::patch_prompt(this, selection, bytes) }
fn Case__cards<'owner>(this: &precedent_repair::Case<'owner>, sources: &[precedent_repair::Source]) -> Vec<String> { precedent_repair::Case::<'owner>::cards(this, sources) }
fn Case__files_prompt<'owner>(this: &precedent_repair::Case<'owner>, selection: &precedent_repair::Selection<'_>, sources: &[precedent_repair::Source], cards: &[String], bytes: usize) -> precedent_review::Prompt { precedent_repair::Case::<'owner>::files_prompt(this, selection, sources, cards, bytes) }
fn Case__read_files<'owner>(answer: &str, sources: &[precedent_repair::Source]) -> Result<Vec<usize>, &'static str> { precedent_repair::Case::<'owner>::read_files(answer, sources) }
fn Case__elements_prompt<'owner>(this: &precedent_repair::Case<'owner>, selection: &precedent_repair::Selection<'_>, bytes: usize) -> precedent_review::Prompt { precedent_repair::Case::<'owner>::elements_prompt(this, selection, bytes) }
fn Case__read_elements<'owner>(answer: &str) -> Result<Vec<serde_json::Value>, &'static str> { precedent_repair::Case::<'owner>::read_elements(answer) }
fn Case__lines_prompt<'owner>(this: &precedent_repair::Case<'owner>, selection: &precedent_repair::Selection<'_>, bytes: usize) -> precedent_review::Prompt { precedent_repair::Case::<'owner>::lines_prompt(this, selection, bytes) }
fn Case__read_lines<'owner>(answer: &str) -> Result<Vec<serde_json::Value>, &'static str> { precedent_repair::Case::<'owner>::read_lines(answer) }
fn Case__traits_1<'a>(value: precedent_repair::Case<'a>) -> impl Send + Sync { value }

use precedent_repair::Edited as _;
fn Edited__field_path(value: &precedent_repair::Edited) -> *const String { &raw const value.path }
fn Edited__field_old(value: &precedent_repair::Edited) -> *const Option<Vec<u8>> { &raw const value.old }
fn Edited__field_new(value: &precedent_repair::Edited) -> *const Vec<u8> { &raw const value.new }
fn Edited__traits_1(value: precedent_repair::Edited) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_repair::Elements as _;
use precedent_repair::Elements::None as _;
fn Elements__None() -> precedent_repair::Elements { precedent_repair::Elements::None }
use precedent_repair::Elements::Given as _;
fn Elements__Given() -> precedent_repair::Elements { precedent_repair::Elements::Given }
use precedent_repair::Elements::Calls as _;
fn Elements__Calls() -> precedent_repair::Elements { precedent_repair::Elements::Calls }
use precedent_repair::Elements::Model as _;
fn Elements__Model() -> precedent_repair::Elements { precedent_repair::Elements::Model }
const fn Elements__ALL() -> &'static [precedent_repair::Elements] { precedent_repair::Elements::ALL }
fn Elements__name(this: precedent_repair::Elements) -> &'static str { precedent_repair::Elements::name(this) }
fn Elements__traits_1(value: precedent_repair::Elements) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug { value }

use precedent_repair::Failure as _;
fn Failure__field_patch(value: &precedent_repair::Failure) -> *const String { &raw const value.patch }
fn Failure__field_cause(value: &precedent_repair::Failure) -> *const String { &raw const value.cause }
fn Failure__traits_1(value: precedent_repair::Failure) -> impl Clone + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_repair::Files as _;
use precedent_repair::Files::None as _;
fn Files__None() -> precedent_repair::Files { precedent_repair::Files::None }
use precedent_repair::Files::Given as _;
fn Files__Given() -> precedent_repair::Files { precedent_repair::Files::Given }
use precedent_repair::Files::Imports as _;
fn Files__Imports() -> precedent_repair::Files { precedent_repair::Files::Imports }
use precedent_repair::Files::Model as _;
fn Files__Model() -> precedent_repair::Files { precedent_repair::Files::Model }
const fn Files__ALL() -> &'static [precedent_repair::Files] { precedent_repair::Files::ALL }
fn Files__name(this: precedent_repair::Files) -> &'static str { precedent_repair::Files::name(this) }
fn Files__traits_1(value: precedent_repair::Files) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug { value }

use precedent_repair::Lines as _;
use precedent_repair::Lines::None as _;
fn Lines__None() -> precedent_repair::Lines { precedent_repair::Lines::None }
use precedent_repair::Lines::Given as _;
fn Lines__Given() -> precedent_repair::Lines { precedent_repair::Lines::Given }
use precedent_repair::Lines::Window as _;
fn Lines__Window() -> precedent_repair::Lines { precedent_repair::Lines::Window }
use precedent_repair::Lines::Slice as _;
fn Lines__Slice() -> precedent_repair::Lines { precedent_repair::Lines::Slice }
use precedent_repair::Lines::Model as _;
fn Lines__Model() -> precedent_repair::Lines { precedent_repair::Lines::Model }
const fn Lines__ALL() -> &'static [precedent_repair::Lines] { precedent_repair::Lines::ALL }
fn Lines__name(this: precedent_repair::Lines) -> &'static str { precedent_repair::Lines::name(this) }
fn Lines__traits_1(value: precedent_repair::Lines) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug { value }

use precedent_repair::Located as _;
fn Located__field_file(value: &precedent_repair::Located) -> *const usize { &raw const value.file }
fn Located__field_score(value: &precedent_repair::Located) -> *const f32 { &raw const value.score }
fn Located__traits_1(value: precedent_repair::Located) -> impl Clone + Copy + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_repair::MAX_FILES as _;
const _: usize = precedent_repair::MAX_FILES;

use precedent_repair::MAX_FILE_BYTES as _;
const _: usize = precedent_repair::MAX_FILE_BYTES;

use precedent_repair::MAX_TOTAL_BYTES as _;
const _: usize = precedent_repair::MAX_TOTAL_BYTES;

use precedent_repair::Place as _;
fn Place__field_file(value: &precedent_repair::Place) -> *const usize { &raw const value.file }
fn Place__field_lines(value: &precedent_repair::Place) -> *const Option<std::ops::RangeInclusive<u32>> { &raw const value.lines }
fn Place__traits_1(value: precedent_repair::Place) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_repair::Recipe as _;
fn Recipe(field_0: precedent_repair::Files, field_1: precedent_repair::Elements, field_2: precedent_repair::Lines) -> precedent_repair::Recipe { precedent_repair::Recipe(field_0, field_1, field_2) }
fn Recipe__all() -> Vec<precedent_repair::Recipe> { precedent_repair::Recipe::all() }
fn Recipe__escalation(this: precedent_repair::Recipe) -> impl Iterator<Item = precedent_repair::Recipe> { precedent_repair::Recipe::escalation(this) }
fn Recipe__traits_1(value: precedent_repair::Recipe) -> impl Clone + Copy + Default + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug + std::fmt::Display + std::str::FromStr<Err = String> { value }

use precedent_repair::Refusal as _;
use precedent_repair::Refusal::NoEdit as _;
fn Refusal__NoEdit() -> precedent_repair::Refusal { precedent_repair::Refusal::NoEdit }
use precedent_repair::Refusal::Unfinished as _;
fn Refusal__Unfinished() -> precedent_repair::Refusal { precedent_repair::Refusal::Unfinished }
use precedent_repair::Refusal::Removal as _;
fn Refusal__Removal() -> precedent_repair::Refusal { precedent_repair::Refusal::Removal }
use precedent_repair::Refusal::Outside as _;
fn Refusal__Outside(field_0: String) -> precedent_repair::Refusal { precedent_repair::Refusal::Outside(field_0) }
use precedent_repair::Refusal::UnknownFile as _;
fn Refusal__UnknownFile(field_0: String) -> precedent_repair::Refusal { precedent_repair::Refusal::UnknownFile(field_0) }
use precedent_repair::Refusal::Absent as _;
fn Refusal__Absent(field_0: String, field_1: String) -> precedent_repair::Refusal { precedent_repair::Refusal::Absent(field_0, field_1) }
use precedent_repair::Refusal::Ambiguous as _;
fn Refusal__Ambiguous(field_0: String, field_1: String, field_2: usize) -> precedent_repair::Refusal { precedent_repair::Refusal::Ambiguous(field_0, field_1, field_2) }
use precedent_repair::Refusal::Syntax as _;
fn Refusal__Syntax(field_0: String) -> precedent_repair::Refusal { precedent_repair::Refusal::Syntax(field_0) }
use precedent_repair::Refusal::Hidden as _;
fn Refusal__Hidden(field_0: String) -> precedent_repair::Refusal { precedent_repair::Refusal::Hidden(field_0) }
use precedent_repair::Refusal::Encoding as _;
fn Refusal__Encoding(field_0: String) -> precedent_repair::Refusal { precedent_repair::Refusal::Encoding(field_0) }
use precedent_repair::Refusal::Gap as _;
fn Refusal__Gap(field_0: String) -> precedent_repair::Refusal { precedent_repair::Refusal::Gap(field_0) }
use precedent_repair::Refusal::FileAndFolder as _;
fn Refusal__FileAndFolder(field_0: String) -> precedent_repair::Refusal { precedent_repair::Refusal::FileAndFolder(field_0) }
use precedent_repair::Refusal::Unchanged as _;
fn Refusal__Unchanged() -> precedent_repair::Refusal { precedent_repair::Refusal::Unchanged }
fn Refusal__traits_1(value: precedent_repair::Refusal) -> impl Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_repair::SHORTLIST as _;
const _: usize = precedent_repair::SHORTLIST;

use precedent_repair::Selection as _;
fn Selection__field_notes<'a>(value: &precedent_repair::Selection<'a>) -> *const Vec<String> { &raw const value.notes }
fn Selection__add_chosen<'owner>(this: &mut precedent_repair::Selection<'owner>, chosen: &[serde_json::Value]) { precedent_repair::Selection::<'owner>::add_chosen(this, chosen) }
fn Selection__none<'a>() -> precedent_repair::Selection<'a> { precedent_repair::Selection::<'a>::none() }
fn Selection__new<'a>(problem: &str, sources: &'a [precedent_repair::Source], places: &[precedent_repair::Place]) -> precedent_repair::Selection<'a> { precedent_repair::Selection::<'a>::new(problem, sources, places) }
fn Selection__paths<'this, 'a>(this: &'this precedent_repair::Selection<'a>) -> impl Iterator<Item = &'this str> { precedent_repair::Selection::<'a>::paths(this) }
fn Selection__has_other_elements<'a>(this: &precedent_repair::Selection<'a>) -> bool { precedent_repair::Selection::<'a>::has_other_elements(this) }
fn Selection__add_ranked<'a>(this: &mut precedent_repair::Selection<'a>, ranked: &[usize]) { precedent_repair::Selection::<'a>::add_ranked(this, ranked) }
fn Selection__add_neighbours<'a>(this: &mut precedent_repair::Selection<'a>) { precedent_repair::Selection::<'a>::add_neighbours(this) }
fn Selection__apply<'a>(this: &mut precedent_repair::Selection<'a>, elements: precedent_repair::Elements, lines: precedent_repair::Lines) { precedent_repair::Selection::<'a>::apply(this, elements, lines) }
fn Selection__traits_1<'a>(value: precedent_repair::Selection<'a>) -> impl Send + Sync + std::fmt::Debug { value }

use precedent_repair::Source as _;
fn Source__field_path(value: &precedent_repair::Source) -> *const String { &raw const value.path }
fn Source__field_text(value: &precedent_repair::Source) -> *const String { &raw const value.text }
fn Source__new(path: String, bytes: &[u8]) -> Option<precedent_repair::Source> { precedent_repair::Source::new(path, bytes) }
fn Source__traits_1(value: precedent_repair::Source) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_repair::bm25 as _;
fn bm25(problem: &str, sources: &[precedent_repair::Source]) -> Vec<precedent_repair::Located> { precedent_repair::bm25(problem, sources) }

use precedent_repair::check_path as _;
fn check_path(path: &str) -> Result<(), precedent_repair::Refusal> { precedent_repair::check_path(path) }

use precedent_repair::fuse as _;
fn fuse(count: usize, orders: &[(f32, Vec<usize>)]) -> Vec<usize> { precedent_repair::fuse(count, orders) }

use precedent_repair::locate as _;
fn locate(problem: &str, sources: &[precedent_repair::Source]) -> Vec<precedent_repair::Located> { precedent_repair::locate(problem, sources) }

use precedent_repair::neighbours as _;
fn neighbours(sources: &[precedent_repair::Source], given: &[usize]) -> std::collections::BTreeSet<usize> { precedent_repair::neighbours(sources, given) }

use precedent_repair::read_patch as _;
fn read_patch(answer: &str, shown: &[precedent_repair::Source], originals: &[Vec<u8>]) -> Result<Vec<precedent_repair::Edited>, precedent_repair::Refusal> { precedent_repair::read_patch(answer, shown, originals) }

use precedent_repair::unified_diff as _;
fn unified_diff(files: &[precedent_repair::Edited]) -> Vec<u8> { precedent_repair::unified_diff(files) }
