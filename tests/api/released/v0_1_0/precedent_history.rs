// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_history`.

use precedent_history::Evidence as _;
fn Evidence__field_outcomes(value: &precedent_history::Evidence) -> *const Vec<precedent_history::Outcome> { &raw const value.outcomes }
fn Evidence__field_accepted(value: &precedent_history::Evidence) -> *const u32 { &raw const value.accepted }
fn Evidence__field_dismissed(value: &precedent_history::Evidence) -> *const u32 { &raw const value.dismissed }
fn Evidence__confidence(this: &precedent_history::Evidence, estimate: f64) -> f64 { precedent_history::Evidence::confidence(this, estimate) }
fn Evidence__is_unwanted(this: &precedent_history::Evidence, dismissals: u32) -> bool { precedent_history::Evidence::is_unwanted(this, dismissals) }
fn Evidence__traits_1(value: precedent_history::Evidence) -> impl Clone + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_history::Exclusion as _;
use precedent_history::Exclusion::Bot as _;
fn Exclusion__Bot() -> precedent_history::Exclusion { precedent_history::Exclusion::Bot }
use precedent_history::Exclusion::Own as _;
fn Exclusion__Own() -> precedent_history::Exclusion { precedent_history::Exclusion::Own }
use precedent_history::Exclusion::Acknowledgement as _;
fn Exclusion__Acknowledgement() -> precedent_history::Exclusion { precedent_history::Exclusion::Acknowledgement }
use precedent_history::Exclusion::Forgotten as _;
fn Exclusion__Forgotten() -> precedent_history::Exclusion { precedent_history::Exclusion::Forgotten }
const fn Exclusion__ALL() -> [precedent_history::Exclusion; 4] { precedent_history::Exclusion::ALL }
fn Exclusion__name(this: precedent_history::Exclusion) -> &'static str { precedent_history::Exclusion::name(this) }
fn Exclusion__traits_1(value: precedent_history::Exclusion) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug { value }

use precedent_history::Fix as _;
fn Fix__field_old(value: &precedent_history::Fix) -> *const String { &raw const value.old }
fn Fix__field_new(value: &precedent_history::Fix) -> *const String { &raw const value.new }
fn Fix__traits_1(value: precedent_history::Fix) -> impl Clone + Default + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Fix__traits_2<'de>(value: precedent_history::Fix) -> impl serde::Deserialize<'de> { value }

use precedent_history::MAX_PRECEDENTS as _;
const _: usize = precedent_history::MAX_PRECEDENTS;

use precedent_history::OWN_MARK as _;
const _: &str = precedent_history::OWN_MARK;

use precedent_history::Outcome as _;
use precedent_history::Outcome::Unknown as _;
fn Outcome__Unknown() -> precedent_history::Outcome { precedent_history::Outcome::Unknown }
use precedent_history::Outcome::Unchanged as _;
fn Outcome__Unchanged() -> precedent_history::Outcome { precedent_history::Outcome::Unchanged }
use precedent_history::Outcome::ReportedFixed as _;
fn Outcome__ReportedFixed() -> precedent_history::Outcome { precedent_history::Outcome::ReportedFixed }
use precedent_history::Outcome::Changed as _;
fn Outcome__Changed() -> precedent_history::Outcome { precedent_history::Outcome::Changed }
fn Outcome__name(this: precedent_history::Outcome) -> &'static str { precedent_history::Outcome::name(this) }
fn Outcome__named(name: &str) -> precedent_history::Outcome { precedent_history::Outcome::named(name) }
fn Outcome__is_acted_on(this: precedent_history::Outcome) -> bool { precedent_history::Outcome::is_acted_on(this) }
fn Outcome__traits_1(value: precedent_history::Outcome) -> impl Clone + Copy + Default + Eq + Ord + PartialEq + PartialOrd + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Outcome__traits_2<'de>(value: precedent_history::Outcome) -> impl serde::Deserialize<'de> { value }

use precedent_history::ReviewComment as _;
fn ReviewComment__field_id(value: &precedent_history::ReviewComment) -> *const String { &raw const value.id }
fn ReviewComment__field_in_reply_to(value: &precedent_history::ReviewComment) -> *const String { &raw const value.in_reply_to }
fn ReviewComment__field_path(value: &precedent_history::ReviewComment) -> *const String { &raw const value.path }
fn ReviewComment__field_diff_hunk(value: &precedent_history::ReviewComment) -> *const String { &raw const value.diff_hunk }
fn ReviewComment__field_body(value: &precedent_history::ReviewComment) -> *const String { &raw const value.body }
fn ReviewComment__field_author(value: &precedent_history::ReviewComment) -> *const String { &raw const value.author }
fn ReviewComment__field_url(value: &precedent_history::ReviewComment) -> *const String { &raw const value.url }
fn ReviewComment__field_created_at(value: &precedent_history::ReviewComment) -> *const String { &raw const value.created_at }
fn ReviewComment__field_updated_at(value: &precedent_history::ReviewComment) -> *const String { &raw const value.updated_at }
fn ReviewComment__field_pull_request(value: &precedent_history::ReviewComment) -> *const u32 { &raw const value.pull_request }
fn ReviewComment__field_by_bot(value: &precedent_history::ReviewComment) -> *const bool { &raw const value.by_bot }
fn ReviewComment__field_by_pull_request_author(value: &precedent_history::ReviewComment) -> *const bool { &raw const value.by_pull_request_author }
fn ReviewComment__field_outcome(value: &precedent_history::ReviewComment) -> *const precedent_history::Outcome { &raw const value.outcome }
fn ReviewComment__field_fix(value: &precedent_history::ReviewComment) -> *const Option<precedent_history::Fix> { &raw const value.fix }
fn ReviewComment__is_reply(this: &precedent_history::ReviewComment) -> bool { precedent_history::ReviewComment::is_reply(this) }
fn ReviewComment__lines<'this>(this: &'this precedent_history::ReviewComment) -> impl std::iter::DoubleEndedIterator<Item = (char, &'this str)> { precedent_history::ReviewComment::lines(this) }
fn ReviewComment__topic(this: &precedent_history::ReviewComment) -> Option<precedent_history::Topic> { precedent_history::ReviewComment::topic(this) }
fn ReviewComment__exclusion(this: &precedent_history::ReviewComment) -> Option<precedent_history::Exclusion> { precedent_history::ReviewComment::exclusion(this) }
fn ReviewComment__reports_fix(this: &precedent_history::ReviewComment) -> bool { precedent_history::ReviewComment::reports_fix(this) }
fn ReviewComment__traits_1(value: precedent_history::ReviewComment) -> impl Clone + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_history::Scale as _;
const fn Scale__PROBES() -> [&'static str; 12] { precedent_history::Scale::PROBES }
fn Scale__new(probes: &[Vec<f32>]) -> precedent_history::Scale { precedent_history::Scale::new(probes) }
fn Scale__agreement(this: precedent_history::Scale, a: &precedent_history::Signature, b: &precedent_history::Signature) -> f32 { precedent_history::Scale::agreement(this, a, b) }
fn Scale__similarity(this: precedent_history::Scale, a: &precedent_history::Signature, b: &precedent_history::Signature) -> f32 { precedent_history::Scale::similarity(this, a, b) }
fn Scale__best(this: precedent_history::Scale, queries: &[precedent_history::Signature], past: &precedent_history::Signature) -> f32 { precedent_history::Scale::best(this, queries, past) }
fn Scale__traits_1(value: precedent_history::Scale) -> impl Clone + Copy + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_history::Signature as _;
fn Signature__field_words(value: &precedent_history::Signature) -> *const Vec<f32> { &raw const value.words }
fn Signature__field_code(value: &precedent_history::Signature) -> *const Vec<f32> { &raw const value.code }
fn Signature__field_terms(value: &precedent_history::Signature) -> *const precedent_history::Terms { &raw const value.terms }
fn Signature__of(topic: &precedent_history::Topic, vector: impl Fn(&str) -> Vec<f32>) -> precedent_history::Signature { precedent_history::Signature::of(topic, vector) }
fn Signature__traits_1(value: precedent_history::Signature) -> impl Clone + Default + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_history::Terms as _;
fn Terms__of(code: &str) -> precedent_history::Terms { precedent_history::Terms::of(code) }
fn Terms__hashes<'this>(this: &'this precedent_history::Terms) -> &'this [u32] { precedent_history::Terms::hashes(this) }
fn Terms__overlap(this: &precedent_history::Terms, other: &precedent_history::Terms) -> f32 { precedent_history::Terms::overlap(this, other) }
fn Terms__traits_1(value: precedent_history::Terms) -> impl Clone + Default + Eq + FromIterator<u32> + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_history::Thread as _;
fn Thread__field_first(value: &precedent_history::Thread) -> *const precedent_history::ReviewComment { &raw const value.first }
fn Thread__field_replies(value: &precedent_history::Thread) -> *const Vec<precedent_history::ReviewComment> { &raw const value.replies }
fn Thread__traits_1(value: precedent_history::Thread) -> impl Clone + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_history::Topic as _;
fn Topic__field_words(value: &precedent_history::Topic) -> *const String { &raw const value.words }
fn Topic__field_code(value: &precedent_history::Topic) -> *const String { &raw const value.code }
fn Topic__of_remark<'a>(remark: &str, lines: impl std::iter::DoubleEndedIterator<Item = &'a str>) -> precedent_history::Topic { precedent_history::Topic::of_remark(remark, lines) }
fn Topic__of_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<precedent_history::Topic> { precedent_history::Topic::of_lines(lines) }
fn Topic__texts<'this>(this: &'this precedent_history::Topic) -> [&'this str; 2] { precedent_history::Topic::texts(this) }
fn Topic__traits_1(value: precedent_history::Topic) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::hash::Hash { value }

use precedent_history::Versions as _;
fn Versions__new<'a>(commented: &'a str, merged: &'a str) -> precedent_history::Versions<'a> { precedent_history::Versions::<'a>::new(commented, merged) }
fn Versions__outcome<'a>(this: &precedent_history::Versions<'a>, lines: std::ops::RangeInclusive<u32>, last: &str) -> (precedent_history::Outcome, Option<precedent_history::Fix>) { precedent_history::Versions::<'a>::outcome(this, lines, last) }
fn Versions__traits_1<'a>(value: precedent_history::Versions<'a>) -> impl Send + Sync { value }

use precedent_history::command_in as _;
fn command_in(body: &str) -> Option<&str> { precedent_history::command_in(body) }

use precedent_history::cosine as _;
fn cosine(a: &[f32], b: &[f32]) -> f32 { precedent_history::cosine(a, b) }

use precedent_history::prose as _;
fn prose(body: &str) -> String { precedent_history::prose(body) }
