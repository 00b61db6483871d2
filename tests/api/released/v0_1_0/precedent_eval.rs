// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_eval`.

use precedent_eval::Attempt as _;
fn Attempt__field_place(value: &precedent_eval::Attempt) -> *const String { &raw const value.place }
fn Attempt__field_message(value: &precedent_eval::Attempt) -> *const String { &raw const value.message }
fn Attempt__field_revision(value: &precedent_eval::Attempt) -> *const Option<String> { &raw const value.revision }
fn Attempt__field_exact(value: &precedent_eval::Attempt) -> *const bool { &raw const value.exact }
fn Attempt__field_reindented_exact(value: &precedent_eval::Attempt) -> *const bool { &raw const value.reindented_exact }
fn Attempt__field_patch_exact(value: &precedent_eval::Attempt) -> *const bool { &raw const value.patch_exact }
fn Attempt__field_refine_bleu(value: &precedent_eval::Attempt) -> *const Option<f64> { &raw const value.refine_bleu }
fn Attempt__field_review_bleu(value: &precedent_eval::Attempt) -> *const Option<f64> { &raw const value.review_bleu }
fn Attempt__field_bert_score(value: &precedent_eval::Attempt) -> *const Option<f64> { &raw const value.bert_score }
fn Attempt__field_label(value: &precedent_eval::Attempt) -> *const Option<usize> { &raw const value.label }
fn Attempt__of_revision(row: &precedent_eval::Row, revision: &str, patch: Option<&precedent_review::Suggestion>) -> precedent_eval::Attempt { precedent_eval::Attempt::of_revision(row, revision, patch) }
fn Attempt__of_stored(row: &precedent_eval::Row, revision: &str) -> precedent_eval::Attempt { precedent_eval::Attempt::of_stored(row, revision) }
fn Attempt__of_comments<'a>(row: &precedent_eval::Row, comments: impl Iterator<Item = (&'a str, u32, &'a str, Option<&'a precedent_review::Suggestion>)>) -> Vec<precedent_eval::Attempt> { precedent_eval::Attempt::of_comments(row, comments) }
fn Attempt__reference<'a>(this: &precedent_eval::Attempt, row: &'a precedent_eval::Row) -> Option<&'a str> { precedent_eval::Attempt::reference(this, row) }
fn Attempt__traits_1(value: precedent_eval::Attempt) -> impl Clone + Default + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Attempt__traits_2<'de>(value: precedent_eval::Attempt) -> impl serde::Deserialize<'de> { value }

use precedent_eval::Bug as _;
fn Bug__field_lang(value: &precedent_eval::Bug) -> *const Option<String> { &raw const value.lang }
fn Bug__field_problem_statement(value: &precedent_eval::Bug) -> *const String { &raw const value.problem_statement }
fn Bug__field_repo(value: &precedent_eval::Bug) -> *const Option<String> { &raw const value.repo }
fn Bug__field_base_commit(value: &precedent_eval::Bug) -> *const Option<String> { &raw const value.base_commit }
fn Bug__field_buggy(value: &precedent_eval::Bug) -> *const Option<String> { &raw const value.buggy }
fn Bug__field_fixed(value: &precedent_eval::Bug) -> *const Option<String> { &raw const value.fixed }
fn Bug__field_test(value: &precedent_eval::Bug) -> *const Option<String> { &raw const value.test }
const fn Bug__PROGRAM() -> &'static str { precedent_eval::Bug::PROGRAM }
fn Bug__id(this: &precedent_eval::Bug, number: usize) -> String { precedent_eval::Bug::id(this, number) }
fn Bug__is_program(this: &precedent_eval::Bug) -> bool { precedent_eval::Bug::is_program(this) }
fn Bug__is_issue(this: &precedent_eval::Bug) -> bool { precedent_eval::Bug::is_issue(this) }
fn Bug__files(this: &precedent_eval::Bug) -> Vec<String> { precedent_eval::Bug::files(this) }
fn Bug__places(this: &precedent_eval::Bug) -> Vec<(String, std::ops::RangeInclusive<u32>)> { precedent_eval::Bug::places(this) }
fn Bug__traits_1(value: precedent_eval::Bug) -> impl Clone + Default + PartialEq + Send + Sync + std::fmt::Debug { value }
fn Bug__traits_2<'de>(value: precedent_eval::Bug) -> impl serde::Deserialize<'de> where precedent_eval::Bug: Default { value }

use precedent_eval::Case as _;
fn Case__field_id(value: &precedent_eval::Case) -> *const String { &raw const value.id }
fn Case__field_labels(value: &precedent_eval::Case) -> *const Option<usize> { &raw const value.labels }
fn Case__field_attempts(value: &precedent_eval::Case) -> *const Vec<precedent_eval::Attempt> { &raw const value.attempts }
fn Case__field_problem(value: &precedent_eval::Case) -> *const Option<String> { &raw const value.problem }
fn Case__new(row: &precedent_eval::Row, attempts: Vec<precedent_eval::Attempt>, problem: Option<String>) -> precedent_eval::Case { precedent_eval::Case::new(row, attempts, problem) }
fn Case__traits_1(value: precedent_eval::Case) -> impl Clone + Default + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Case__traits_2<'de>(value: precedent_eval::Case) -> impl serde::Deserialize<'de> { value }

use precedent_eval::Cases as _;
fn Cases__field_models<C>(value: &precedent_eval::Cases<C>) -> *const std::collections::BTreeMap<String, String> { &raw const value.models }
fn Cases__field_rows<C>(value: &precedent_eval::Cases<C>) -> *const std::collections::BTreeMap<usize, C> { &raw const value.rows }
fn Cases__traits_1<'de, C>(value: precedent_eval::Cases<C>) -> impl serde::Deserialize<'de> where C: serde::Deserialize<'de> { value }
fn Cases__traits_2<C: Clone>(value: precedent_eval::Cases<C>) -> impl Clone { value }
fn Cases__traits_3<C: PartialEq>(value: precedent_eval::Cases<C>) -> impl PartialEq { value }
fn Cases__traits_4<C: std::fmt::Debug>(value: precedent_eval::Cases<C>) -> impl std::fmt::Debug { value }
fn Cases__traits_5<C>(value: precedent_eval::Cases<C>) -> impl Default { value }
fn Cases__traits_6<C>(value: precedent_eval::Cases<C>) -> impl Send where C: Send { value }
fn Cases__traits_7<C>(value: precedent_eval::Cases<C>) -> impl Sync where C: Sync { value }
fn Cases__traits_8<C>(value: precedent_eval::Cases<C>) -> impl serde::Serialize where C: serde::Serialize { value }

use precedent_eval::Error as _;
use precedent_eval::Error::TooLarge as _;
fn Error__TooLarge() -> precedent_eval::Error { precedent_eval::Error::TooLarge }
use precedent_eval::Error::Archive as _;
fn Error__Archive(field_0: String) -> precedent_eval::Error { precedent_eval::Error::Archive(field_0) }
use precedent_eval::Error::Syntax as _;
fn Error__Syntax(field_0: String) -> precedent_eval::Error { precedent_eval::Error::Syntax(field_0) }
use precedent_eval::Error::Row as _;
fn Error__Row(field_0: usize, field_1: String) -> precedent_eval::Error { precedent_eval::Error::Row(field_0, field_1) }
fn Error__traits_1(value: precedent_eval::Error) -> impl Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_eval::Label as _;
fn Label__field_note(value: &precedent_eval::Label) -> *const String { &raw const value.note }
fn Label__field_path(value: &precedent_eval::Label) -> *const String { &raw const value.path }
fn Label__field_from_line(value: &precedent_eval::Label) -> *const u32 { &raw const value.from_line }
fn Label__field_to_line(value: &precedent_eval::Label) -> *const u32 { &raw const value.to_line }
fn Label__traits_1(value: precedent_eval::Label) -> impl Clone + PartialEq + Send + Sync + std::fmt::Debug { value }
fn Label__traits_2<'de>(value: precedent_eval::Label) -> impl serde::Deserialize<'de> { value }

use precedent_eval::MAX_BYTES as _;
const _: usize = precedent_eval::MAX_BYTES;

use precedent_eval::Page as _;
fn Page__text(this: &precedent_eval::Page) -> String { precedent_eval::Page::text(this) }
fn Page__html(this: &precedent_eval::Page) -> String { precedent_eval::Page::html(this) }
fn Page__traits_1(value: precedent_eval::Page) -> impl Send + Sync + serde::Serialize { value }

use precedent_eval::Report as _;
fn Report__field_task(value: &precedent_eval::Report) -> *const String { &raw const value.task }
fn Report__field_file(value: &precedent_eval::Report) -> *const String { &raw const value.file }
fn Report__field_rows(value: &precedent_eval::Report) -> *const usize { &raw const value.rows }
fn Report__field_complete(value: &precedent_eval::Report) -> *const bool { &raw const value.complete }
fn Report__field_notes(value: &precedent_eval::Report) -> *const Vec<String> { &raw const value.notes }
fn Report__page(this: &precedent_eval::Report) -> precedent_eval::Page { precedent_eval::Report::page(this) }
fn Report__new(task: &str, file: &str, numbers: &[usize], configurations: &[(&str, &precedent_eval::Cases)]) -> precedent_eval::Report { precedent_eval::Report::new(task, file, numbers, configurations) }
fn Report__traits_1(value: precedent_eval::Report) -> impl Clone + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_eval::Row as _;
fn Row__field_number(value: &precedent_eval::Row) -> *const usize { &raw const value.number }
fn Row__field_lang(value: &precedent_eval::Row) -> *const Option<String> { &raw const value.lang }
fn Row__field_repo(value: &precedent_eval::Row) -> *const Option<String> { &raw const value.repo }
fn Row__field_old(value: &precedent_eval::Row) -> *const Option<String> { &raw const value.old }
fn Row__field_comment(value: &precedent_eval::Row) -> *const Option<String> { &raw const value.comment }
fn Row__field_new(value: &precedent_eval::Row) -> *const Option<String> { &raw const value.new }
fn Row__field_comments(value: &precedent_eval::Row) -> *const Option<Vec<precedent_eval::Label>> { &raw const value.comments }
fn Row__field_base_commit(value: &precedent_eval::Row) -> *const Option<String> { &raw const value.base_commit }
fn Row__field_reviewed_commit(value: &precedent_eval::Row) -> *const Option<String> { &raw const value.reviewed_commit }
fn Row__id(this: &precedent_eval::Row) -> String { precedent_eval::Row::id(this) }
fn Row__is_revision(this: &precedent_eval::Row) -> bool { precedent_eval::Row::is_revision(this) }
fn Row__is_pull_request(this: &precedent_eval::Row) -> bool { precedent_eval::Row::is_pull_request(this) }
fn Row__path(this: &precedent_eval::Row) -> String { precedent_eval::Row::path(this) }
fn Row__stored<'this>(this: &'this precedent_eval::Row, name: &str) -> Option<&'this str> { precedent_eval::Row::stored(this, name) }
fn Row__stored_names<'this>(this: &'this precedent_eval::Row) -> impl Iterator<Item = &'this str> { precedent_eval::Row::stored_names(this) }
fn Row__hunk<'this>(this: &'this precedent_eval::Row) -> Option<(u32, Vec<&'this str>)> { precedent_eval::Row::hunk(this) }
fn Row__diff(this: &precedent_eval::Row) -> Option<String> { precedent_eval::Row::diff(this) }
fn Row__traits_1(value: precedent_eval::Row) -> impl Clone + Default + PartialEq + Send + Sync + std::fmt::Debug { value }
fn Row__traits_2<'de>(value: precedent_eval::Row) -> impl serde::Deserialize<'de> where precedent_eval::Row: Default { value }

use precedent_eval::backtest as _;

use precedent_eval::backtest::Backtest as _;
fn backtest__Backtest__field_notes(value: &precedent_eval::backtest::Backtest) -> *const Vec<String> { &raw const value.notes }
fn backtest__Backtest__trials(this: &precedent_eval::backtest::Backtest, count: usize) -> Vec<(Vec<precedent_history::ReviewComment>, Vec<precedent_eval::backtest::Trial>)> { precedent_eval::backtest::Backtest::trials(this, count) }
fn backtest__Backtest__run(this: &precedent_eval::backtest::Backtest, file: &str, model: &str, vectors: &precedent_eval::backtest::Vectors, ruler: &precedent_eval::backtest::Vectors, recall_floor: f64) -> precedent_eval::backtest::Report { precedent_eval::backtest::Backtest::run(this, file, model, vectors, ruler, recall_floor) }
fn backtest__Backtest__new(comments: Vec<(String, precedent_history::ReviewComment)>, limit: usize) -> precedent_eval::backtest::Backtest { precedent_eval::backtest::Backtest::new(comments, limit) }
fn backtest__Backtest__queries(this: &precedent_eval::backtest::Backtest) -> usize { precedent_eval::backtest::Backtest::queries(this) }
fn backtest__Backtest__texts(this: &precedent_eval::backtest::Backtest) -> std::collections::BTreeSet<String> { precedent_eval::backtest::Backtest::texts(this) }
fn backtest__Backtest__proses(this: &precedent_eval::backtest::Backtest) -> std::collections::BTreeSet<String> { precedent_eval::backtest::Backtest::proses(this) }
fn backtest__Backtest__traits_1(value: precedent_eval::backtest::Backtest) -> impl Send + Sync { value }

use precedent_eval::backtest::HIT_MODEL as _;
const _: &str = precedent_eval::backtest::HIT_MODEL;

use precedent_eval::backtest::Judged as _;
fn backtest__Judged__traits_1(value: precedent_eval::backtest::Judged) -> impl Send + Sync + serde::Serialize { value }

use precedent_eval::backtest::Report as _;
fn backtest__Report__field_complete(value: &precedent_eval::backtest::Report) -> *const bool { &raw const value.complete }
fn backtest__Report__field_notes(value: &precedent_eval::backtest::Report) -> *const Vec<String> { &raw const value.notes }
fn backtest__Report__judge(this: &mut precedent_eval::backtest::Report, generator: String, judge: String, trials: Vec<precedent_eval::backtest::Trial>) { precedent_eval::backtest::Report::judge(this, generator, judge, trials) }
fn backtest__Report__page(this: &precedent_eval::backtest::Report) -> precedent_eval::Page { precedent_eval::backtest::Report::page(this) }
fn backtest__Report__traits_1(value: precedent_eval::backtest::Report) -> impl Send + Sync + serde::Serialize { value }

use precedent_eval::backtest::Trial as _;
fn backtest__Trial__field_diff(value: &precedent_eval::backtest::Trial) -> *const String { &raw const value.diff }
fn backtest__Trial__field_findings(value: &precedent_eval::backtest::Trial) -> *const Vec<String> { &raw const value.findings }
fn backtest__Trial__field_matched(value: &precedent_eval::backtest::Trial) -> *const [bool; 2] { &raw const value.matched }
fn backtest__Trial__traits_1(value: precedent_eval::backtest::Trial) -> impl Clone + Send + Sync + serde::Serialize { value }

use precedent_eval::backtest::Vectors as _;
fn backtest__Vectors(value: precedent_eval::backtest::Vectors) -> std::collections::HashMap<String, Vec<f32>> { value }

use precedent_eval::backtest::judge_prompt as _;
fn backtest__judge_prompt(trial: &precedent_eval::backtest::Trial, findings: &[String]) -> (&'static str, String, serde_json::Value) { precedent_eval::backtest::judge_prompt(trial, findings) }

use precedent_eval::backtest::read_judgement as _;
fn backtest__read_judgement(answer: &str) -> Option<bool> { precedent_eval::backtest::read_judgement(answer) }

use precedent_eval::locating as _;

use precedent_eval::locating::Case as _;
fn locating__Case__field_id(value: &precedent_eval::locating::Case) -> *const String { &raw const value.id }
fn locating__Case__field_repo(value: &precedent_eval::locating::Case) -> *const String { &raw const value.repo }
fn locating__Case__field_ranks(value: &precedent_eval::locating::Case) -> *const std::collections::BTreeMap<&'static str, Option<usize>> { &raw const value.ranks }
fn locating__Case__traits_1(value: precedent_eval::locating::Case) -> impl Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_eval::locating::Report as _;
fn locating__Report__field_complete(value: &precedent_eval::locating::Report) -> *const bool { &raw const value.complete }
fn locating__Report__new(file: String, methods: &[&'static str], cases: Vec<precedent_eval::locating::Case>, notes: Vec<String>) -> precedent_eval::locating::Report { precedent_eval::locating::Report::new(file, methods, cases, notes) }
fn locating__Report__page(this: &precedent_eval::locating::Report) -> precedent_eval::Page { precedent_eval::locating::Report::page(this) }
fn locating__Report__traits_1(value: precedent_eval::locating::Report) -> impl Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_eval::read_bugs as _;
fn read_bugs(bytes: &[u8]) -> Result<Vec<precedent_eval::Bug>, precedent_eval::Error> { precedent_eval::read_bugs(bytes) }

use precedent_eval::read_rows as _;
fn read_rows(bytes: &[u8]) -> Result<Vec<precedent_eval::Row>, precedent_eval::Error> { precedent_eval::read_rows(bytes) }

use precedent_eval::repairs as _;

use precedent_eval::repairs::Case as _;
fn repairs__Case__field_id(value: &precedent_eval::repairs::Case) -> *const String { &raw const value.id }
fn repairs__Case__field_patch(value: &precedent_eval::repairs::Case) -> *const String { &raw const value.patch }
fn repairs__Case__field_resolved(value: &precedent_eval::repairs::Case) -> *const Option<bool> { &raw const value.resolved }
fn repairs__Case__field_cause(value: &precedent_eval::repairs::Case) -> *const String { &raw const value.cause }
fn repairs__Case__field_attempts(value: &precedent_eval::repairs::Case) -> *const usize { &raw const value.attempts }
fn repairs__Case__field_input_tokens(value: &precedent_eval::repairs::Case) -> *const u32 { &raw const value.input_tokens }
fn repairs__Case__field_output_tokens(value: &precedent_eval::repairs::Case) -> *const u32 { &raw const value.output_tokens }
fn repairs__Case__field_problem(value: &precedent_eval::repairs::Case) -> *const Option<String> { &raw const value.problem }
fn repairs__Case__traits_1(value: precedent_eval::repairs::Case) -> impl Clone + Default + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn repairs__Case__traits_2<'de>(value: precedent_eval::repairs::Case) -> impl serde::Deserialize<'de> { value }

use precedent_eval::repairs::Report as _;
fn repairs__Report__field_complete(value: &precedent_eval::repairs::Report) -> *const bool { &raw const value.complete }
fn repairs__Report__field_notes(value: &precedent_eval::repairs::Report) -> *const Vec<String> { &raw const value.notes }
fn repairs__Report__new(file: String, numbers: &[usize], configurations: &[(precedent_repair::Recipe, &precedent_eval::Cases<precedent_eval::repairs::Case>)]) -> precedent_eval::repairs::Report { precedent_eval::repairs::Report::new(file, numbers, configurations) }
fn repairs__Report__page(this: &precedent_eval::repairs::Report) -> precedent_eval::Page { precedent_eval::repairs::Report::page(this) }
fn repairs__Report__traits_1(value: precedent_eval::repairs::Report) -> impl Send + Sync + serde::Serialize + std::fmt::Debug { value }
