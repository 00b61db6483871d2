// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_review`.

use precedent_review::Anchor as _;
use precedent_review::Anchor::Added as _;
fn Anchor__Added(field_0: precedent_diff::NewLine) -> precedent_review::Anchor { precedent_review::Anchor::Added(field_0) }
use precedent_review::Anchor::Removed as _;
fn Anchor__Removed(field_0: precedent_diff::OldLine) -> precedent_review::Anchor { precedent_review::Anchor::Removed(field_0) }
fn Anchor__number(this: precedent_review::Anchor) -> u32 { precedent_review::Anchor::number(this) }
fn Anchor__traits_1(value: precedent_review::Anchor) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::BaseFile as _;
use precedent_review::BaseFile::Settings as _;
fn BaseFile__Settings() -> precedent_review::BaseFile { precedent_review::BaseFile::Settings }
use precedent_review::BaseFile::Ignore as _;
fn BaseFile__Ignore() -> precedent_review::BaseFile { precedent_review::BaseFile::Ignore }
use precedent_review::BaseFile::Attributes as _;
fn BaseFile__Attributes() -> precedent_review::BaseFile { precedent_review::BaseFile::Attributes }
use precedent_review::BaseFile::Guidance as _;
fn BaseFile__Guidance() -> precedent_review::BaseFile { precedent_review::BaseFile::Guidance }
use precedent_review::BaseFile::CommitLint as _;
fn BaseFile__CommitLint() -> precedent_review::BaseFile { precedent_review::BaseFile::CommitLint }
const fn BaseFile__MOST() -> usize { precedent_review::BaseFile::MOST }
fn BaseFile__at(path: &str) -> Option<(precedent_review::BaseFile, &str)> { precedent_review::BaseFile::at(path) }
fn BaseFile__candidates<'a>(changed: impl Iterator<Item = &'a str>) -> Vec<String> { precedent_review::BaseFile::candidates(changed) }
fn BaseFile__traits_1(value: precedent_review::BaseFile) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Brief as _;
fn Brief__field_style<'a>(value: &precedent_review::Brief<'a>) -> *const precedent_review::PromptStyle { &raw const value.style }
fn Brief__field_commit_messages<'a>(value: &precedent_review::Brief<'a>) -> *const &'a [String] { &raw const value.commit_messages }
fn Brief__field_guidance<'a>(value: &precedent_review::Brief<'a>) -> *const &'a [&'a str] { &raw const value.guidance }
fn Brief__cuts_guidance<'owner>(guidance: &[&str]) -> bool { precedent_review::Brief::<'owner>::cuts_guidance(guidance) }
fn Brief__traits_1<'a>(value: precedent_review::Brief<'a>) -> impl Clone + Copy + Default + Send + Sync + std::fmt::Debug { value }

use precedent_review::Candidate as _;
fn Candidate__field_pass(value: &precedent_review::Candidate) -> *const precedent_review::Pass { &raw const value.pass }
fn Candidate__field_anchor(value: &precedent_review::Candidate) -> *const precedent_review::Anchor { &raw const value.anchor }
fn Candidate__field_category(value: &precedent_review::Candidate) -> *const precedent_review::Category { &raw const value.category }
fn Candidate__field_severity(value: &precedent_review::Candidate) -> *const precedent_review::Severity { &raw const value.severity }
fn Candidate__field_confidence(value: &precedent_review::Candidate) -> *const f64 { &raw const value.confidence }
fn Candidate__field_message(value: &precedent_review::Candidate) -> *const String { &raw const value.message }
fn Candidate__field_check(value: &precedent_review::Candidate) -> *const String { &raw const value.check }
fn Candidate__traits_1(value: precedent_review::Candidate) -> impl Clone + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Category as _;
use precedent_review::Category::Functional as _;
fn Category__Functional() -> precedent_review::Category { precedent_review::Category::Functional }
use precedent_review::Category::Logic as _;
fn Category__Logic() -> precedent_review::Category { precedent_review::Category::Logic }
use precedent_review::Category::Check as _;
fn Category__Check() -> precedent_review::Category { precedent_review::Category::Check }
use precedent_review::Category::Resource as _;
fn Category__Resource() -> precedent_review::Category { precedent_review::Category::Resource }
use precedent_review::Category::Interface as _;
fn Category__Interface() -> precedent_review::Category { precedent_review::Category::Interface }
use precedent_review::Category::Timing as _;
fn Category__Timing() -> precedent_review::Category { precedent_review::Category::Timing }
use precedent_review::Category::Support as _;
fn Category__Support() -> precedent_review::Category { precedent_review::Category::Support }
use precedent_review::Category::Approach as _;
fn Category__Approach() -> precedent_review::Category { precedent_review::Category::Approach }
use precedent_review::Category::Organization as _;
fn Category__Organization() -> precedent_review::Category { precedent_review::Category::Organization }
use precedent_review::Category::Output as _;
fn Category__Output() -> precedent_review::Category { precedent_review::Category::Output }
use precedent_review::Category::Naming as _;
fn Category__Naming() -> precedent_review::Category { precedent_review::Category::Naming }
use precedent_review::Category::Layout as _;
fn Category__Layout() -> precedent_review::Category { precedent_review::Category::Layout }
use precedent_review::Category::Documentation as _;
fn Category__Documentation() -> precedent_review::Category { precedent_review::Category::Documentation }
use precedent_review::Category::Other as _;
fn Category__Other() -> precedent_review::Category { precedent_review::Category::Other }
fn Category__name(this: precedent_review::Category) -> &'static str { precedent_review::Category::name(this) }
fn Category__traits_1(value: precedent_review::Category) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Damage as _;
use precedent_review::Damage::Misfit as _;
fn Damage__Misfit() -> precedent_review::Damage { precedent_review::Damage::Misfit }
use precedent_review::Damage::Syntax as _;
fn Damage__Syntax() -> precedent_review::Damage { precedent_review::Damage::Syntax }
use precedent_review::Damage::Secret as _;
fn Damage__Secret() -> precedent_review::Damage { precedent_review::Damage::Secret }
use precedent_review::Damage::Encoding as _;
fn Damage__Encoding() -> precedent_review::Damage { precedent_review::Damage::Encoding }
fn Damage__traits_1(value: precedent_review::Damage) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_review::Description as _;
fn Description__read(answer: &str) -> Result<precedent_review::Description, &'static str> { precedent_review::Description::read(answer) }
fn Description__traits_1(value: precedent_review::Description) -> impl Send + Sync { value }

use precedent_review::Draft as _;
fn Draft__new(digest: String, only_in: &[String]) -> precedent_review::Draft { precedent_review::Draft::new(digest, only_in) }
fn Draft__list(this: &mut precedent_review::Draft, file: &precedent_diff::FileChange, skip: Option<precedent_review::Skip>) { precedent_review::Draft::list(this, file, skip) }
fn Draft__owe(this: &mut precedent_review::Draft, file: usize, hunk: precedent_diff::Hunk) -> precedent_review::Excerpt { precedent_review::Draft::owe(this, file, hunk) }
fn Draft__halve(this: &mut precedent_review::Draft, excerpt: precedent_review::Excerpt) -> Vec<precedent_review::Excerpt> { precedent_review::Draft::halve(this, excerpt) }
fn Draft__is_owed(this: &precedent_review::Draft) -> bool { precedent_review::Draft::is_owed(this) }
fn Draft__add(this: &mut precedent_review::Draft, findings: Vec<precedent_review::Finding>) { precedent_review::Draft::add(this, findings) }
fn Draft__findings_mut<'this>(this: &'this mut precedent_review::Draft) -> &'this mut [precedent_review::Finding] { precedent_review::Draft::findings_mut(this) }
fn Draft__note(this: &mut precedent_review::Draft, note: impl Into<String>) { precedent_review::Draft::note(this, note) }
fn Draft__problem(this: &mut precedent_review::Draft, problem: precedent_review::Problem) { precedent_review::Draft::problem(this, problem) }
fn Draft__record(this: &mut precedent_review::Draft, excerpt: &precedent_review::Excerpt, outcome: precedent_review::HunkOutcome) { precedent_review::Draft::record(this, excerpt, outcome) }
fn Draft__withhold(this: &mut precedent_review::Draft, paths: &[String]) { precedent_review::Draft::withhold(this, paths) }
fn Draft__finish(this: precedent_review::Draft, max_findings: usize) -> precedent_review::Review { precedent_review::Draft::finish(this, max_findings) }
fn Draft__traits_1(value: precedent_review::Draft) -> impl Send + Sync + std::fmt::Debug { value }

use precedent_review::Edit as _;
use precedent_review::Edit::Nothing as _;
fn Edit__Nothing() -> precedent_review::Edit { precedent_review::Edit::Nothing }
use precedent_review::Edit::Patch as _;
fn Edit__Patch(field_0: precedent_review::Suggestion) -> precedent_review::Edit { precedent_review::Edit::Patch(field_0) }
use precedent_review::Edit::Withheld as _;
fn Edit__Withheld(field_0: precedent_review::Damage) -> precedent_review::Edit { precedent_review::Edit::Withheld(field_0) }
fn Edit__traits_1(value: precedent_review::Edit) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Excerpt as _;
fn Excerpt__field_path(value: &precedent_review::Excerpt) -> *const String { &raw const value.path }
fn Excerpt__field_hunk(value: &precedent_review::Excerpt) -> *const precedent_diff::Hunk { &raw const value.hunk }
fn Excerpt__len(this: &precedent_review::Excerpt) -> usize { precedent_review::Excerpt::len(this) }
fn Excerpt__has_long_lines(this: &precedent_review::Excerpt) -> bool { precedent_review::Excerpt::has_long_lines(this) }
fn Excerpt__span(this: &precedent_review::Excerpt) -> std::ops::Range<u32> { precedent_review::Excerpt::span(this) }
fn Excerpt__new_lines<'this>(this: &'this precedent_review::Excerpt) -> Vec<&'this str> { precedent_review::Excerpt::new_lines(this) }
fn Excerpt__first_anchor(this: &precedent_review::Excerpt) -> u32 { precedent_review::Excerpt::first_anchor(this) }
fn Excerpt__changed_lines<'this>(this: &'this precedent_review::Excerpt) -> Vec<&'this str> { precedent_review::Excerpt::changed_lines(this) }
fn Excerpt__lines_up_to<'this>(this: &'this precedent_review::Excerpt, finding: &precedent_review::Finding) -> Vec<&'this str> { precedent_review::Excerpt::lines_up_to(this, finding) }
fn Excerpt__window<'this>(this: &'this precedent_review::Excerpt, anchor: precedent_review::Anchor) -> Option<precedent_review::Window<'this>> { precedent_review::Excerpt::window(this, anchor) }
fn Excerpt__traits_1(value: precedent_review::Excerpt) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Explanation as _;
fn Explanation__field_path(value: &precedent_review::Explanation) -> *const String { &raw const value.path }
fn Explanation__field_line(value: &precedent_review::Explanation) -> *const u32 { &raw const value.line }
fn Explanation__field_end_line(value: &precedent_review::Explanation) -> *const u32 { &raw const value.end_line }
fn Explanation__field_passes(value: &precedent_review::Explanation) -> *const Vec<precedent_review::PassReport> { &raw const value.passes }
fn Explanation__field_candidates(value: &precedent_review::Explanation) -> *const Vec<precedent_review::Verdict> { &raw const value.candidates }
fn Explanation__traits_1(value: precedent_review::Explanation) -> impl Clone + Default + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Fate as _;
use precedent_review::Fate::Kept as _;
fn Fate__Kept() -> precedent_review::Fate { precedent_review::Fate::Kept }
use precedent_review::Fate::Unchanged as _;
fn Fate__Unchanged() -> precedent_review::Fate { precedent_review::Fate::Unchanged }
use precedent_review::Fate::Duplicate as _;
fn Fate__Duplicate() -> precedent_review::Fate { precedent_review::Fate::Duplicate }
use precedent_review::Fate::BelowSeverity as _;
fn Fate__BelowSeverity() -> precedent_review::Fate { precedent_review::Fate::BelowSeverity }
use precedent_review::Fate::OffDiff as _;
fn Fate__OffDiff() -> precedent_review::Fate { precedent_review::Fate::OffDiff }
use precedent_review::Fate::HeldBack as _;
fn Fate__HeldBack() -> precedent_review::Fate { precedent_review::Fate::HeldBack }
use precedent_review::Fate::OverHunkCap as _;
fn Fate__OverHunkCap() -> precedent_review::Fate { precedent_review::Fate::OverHunkCap }
use precedent_review::Fate::OverReviewCap as _;
fn Fate__OverReviewCap() -> precedent_review::Fate { precedent_review::Fate::OverReviewCap }
const fn Fate__ALL() -> [precedent_review::Fate; 8] { precedent_review::Fate::ALL }
fn Fate__name(this: precedent_review::Fate) -> &'static str { precedent_review::Fate::name(this) }
fn Fate__traits_1(value: precedent_review::Fate) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::FileChange as _;
use precedent_review::FileChange::Added as _;
fn FileChange__Added() -> precedent_review::FileChange { precedent_review::FileChange::Added }
use precedent_review::FileChange::Deleted as _;
fn FileChange__Deleted() -> precedent_review::FileChange { precedent_review::FileChange::Deleted }
use precedent_review::FileChange::Modified as _;
fn FileChange__Modified() -> precedent_review::FileChange { precedent_review::FileChange::Modified }
use precedent_review::FileChange::Renamed as _;
fn FileChange__Renamed() -> precedent_review::FileChange { precedent_review::FileChange::Renamed }
use precedent_review::FileChange::Copied as _;
fn FileChange__Copied() -> precedent_review::FileChange { precedent_review::FileChange::Copied }
use precedent_review::FileChange::TypeChanged as _;
fn FileChange__TypeChanged() -> precedent_review::FileChange { precedent_review::FileChange::TypeChanged }
fn FileChange__traits_1(value: precedent_review::FileChange) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::FileOutcome as _;
use precedent_review::FileOutcome::Reviewed as _;
fn FileOutcome__Reviewed() -> precedent_review::FileOutcome { precedent_review::FileOutcome::Reviewed }
use precedent_review::FileOutcome::Skipped as _;
fn FileOutcome__Skipped() -> precedent_review::FileOutcome { precedent_review::FileOutcome::Skipped }
use precedent_review::FileOutcome::Failed as _;
fn FileOutcome__Failed() -> precedent_review::FileOutcome { precedent_review::FileOutcome::Failed }
fn FileOutcome__traits_1(value: precedent_review::FileOutcome) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::FileReport as _;
fn FileReport__field_path(value: &precedent_review::FileReport) -> *const String { &raw const value.path }
fn FileReport__field_old_path(value: &precedent_review::FileReport) -> *const Option<String> { &raw const value.old_path }
fn FileReport__field_change(value: &precedent_review::FileReport) -> *const precedent_review::FileChange { &raw const value.change }
fn FileReport__field_added(value: &precedent_review::FileReport) -> *const u32 { &raw const value.added }
fn FileReport__field_removed(value: &precedent_review::FileReport) -> *const u32 { &raw const value.removed }
fn FileReport__field_outcome(value: &precedent_review::FileReport) -> *const precedent_review::FileOutcome { &raw const value.outcome }
fn FileReport__field_reason(value: &precedent_review::FileReport) -> *const Option<String> { &raw const value.reason }
fn FileReport__traits_1(value: precedent_review::FileReport) -> impl Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Finding as _;
fn Finding__field_path(value: &precedent_review::Finding) -> *const String { &raw const value.path }
fn Finding__field_line(value: &precedent_review::Finding) -> *const u32 { &raw const value.line }
fn Finding__field_end_line(value: &precedent_review::Finding) -> *const u32 { &raw const value.end_line }
fn Finding__field_side(value: &precedent_review::Finding) -> *const precedent_review::Side { &raw const value.side }
fn Finding__field_near_line(value: &precedent_review::Finding) -> *const Option<u32> { &raw const value.near_line }
fn Finding__field_source(value: &precedent_review::Finding) -> *const precedent_review::Source { &raw const value.source }
fn Finding__field_rule_id(value: &precedent_review::Finding) -> *const Option<String> { &raw const value.rule_id }
fn Finding__field_category(value: &precedent_review::Finding) -> *const String { &raw const value.category }
fn Finding__field_severity(value: &precedent_review::Finding) -> *const precedent_review::Severity { &raw const value.severity }
fn Finding__field_confidence(value: &precedent_review::Finding) -> *const f64 { &raw const value.confidence }
fn Finding__field_message(value: &precedent_review::Finding) -> *const String { &raw const value.message }
fn Finding__field_check(value: &precedent_review::Finding) -> *const String { &raw const value.check }
fn Finding__field_fingerprint(value: &precedent_review::Finding) -> *const String { &raw const value.fingerprint }
fn Finding__field_code(value: &precedent_review::Finding) -> *const String { &raw const value.code }
fn Finding__field_suggestion(value: &precedent_review::Finding) -> *const Option<precedent_review::Suggestion> { &raw const value.suggestion }
fn Finding__field_precedents(value: &precedent_review::Finding) -> *const Vec<precedent_review::Precedent> { &raw const value.precedents }
fn Finding__of_rule(rule_id: &str, severity: precedent_review::Severity, message: String, path: &str, line: u32, code: &str) -> precedent_review::Finding { precedent_review::Finding::of_rule(rule_id, severity, message, path, line, code) }
fn Finding__about_commits(rule_id: &str, severity: precedent_review::Severity, message: String, subject: &str) -> precedent_review::Finding { precedent_review::Finding::about_commits(rule_id, severity, message, subject) }
fn Finding__kind<'this>(this: &'this precedent_review::Finding) -> &'this str { precedent_review::Finding::kind(this) }
fn Finding__place(this: &precedent_review::Finding) -> String { precedent_review::Finding::place(this) }
fn Finding__rank(this: &precedent_review::Finding, other: &precedent_review::Finding) -> std::cmp::Ordering { precedent_review::Finding::rank(this, other) }
fn Finding__traits_1(value: precedent_review::Finding) -> impl Clone + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::HunkOutcome as _;
fn HunkOutcome__field_read(value: &precedent_review::HunkOutcome) -> *const bool { &raw const value.read }
fn HunkOutcome__field_findings(value: &precedent_review::HunkOutcome) -> *const Vec<precedent_review::Finding> { &raw const value.findings }
fn HunkOutcome__field_explanation(value: &precedent_review::HunkOutcome) -> *const precedent_review::Explanation { &raw const value.explanation }
fn HunkOutcome__field_problems(value: &precedent_review::HunkOutcome) -> *const Vec<precedent_review::Problem> { &raw const value.problems }
fn HunkOutcome__field_loss(value: &precedent_review::HunkOutcome) -> *const Option<precedent_review::Loss> { &raw const value.loss }
fn HunkOutcome__weigh(this: &mut precedent_review::HunkOutcome, evidence: Vec<precedent_history::Evidence>, dismissals: u32) { precedent_review::HunkOutcome::weigh(this, evidence, dismissals) }
fn HunkOutcome__traits_1(value: precedent_review::HunkOutcome) -> impl Default + Send + Sync + std::fmt::Debug { value }

use precedent_review::IssueList as _;
fn IssueList__field_candidates(value: &precedent_review::IssueList) -> *const Vec<precedent_review::Candidate> { &raw const value.candidates }
fn IssueList__field_off_diff(value: &precedent_review::IssueList) -> *const Vec<(u32, String)> { &raw const value.off_diff }
fn IssueList__traits_1(value: precedent_review::IssueList) -> impl Clone + Default + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Loss as _;
use precedent_review::Loss::Error as _;
fn Loss__Error() -> precedent_review::Loss { precedent_review::Loss::Error }
use precedent_review::Loss::Deadline as _;
fn Loss__Deadline() -> precedent_review::Loss { precedent_review::Loss::Deadline }
use precedent_review::Loss::Budget as _;
fn Loss__Budget() -> precedent_review::Loss { precedent_review::Loss::Budget }
use precedent_review::Loss::TooLarge as _;
fn Loss__TooLarge() -> precedent_review::Loss { precedent_review::Loss::TooLarge }
fn Loss__traits_1(value: precedent_review::Loss) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::MAX_EXCERPT_LINES as _;
const _: usize = precedent_review::MAX_EXCERPT_LINES;

use precedent_review::MAX_LINE_CHARS as _;
const _: usize = precedent_review::MAX_LINE_CHARS;

use precedent_review::Mark as _;
use precedent_review::Mark::Summary as _;
fn Mark__Summary(is_final: bool) -> precedent_review::Mark { precedent_review::Mark::Summary { is_final } }
use precedent_review::Mark::Heading as _;
fn Mark__Heading() -> precedent_review::Mark { precedent_review::Mark::Heading }
use precedent_review::Mark::Finding as _;
fn Mark__Finding(field_0: precedent_review::Said) -> precedent_review::Mark { precedent_review::Mark::Finding(field_0) }
use precedent_review::Mark::Answer as _;
fn Mark__Answer(field_0: String) -> precedent_review::Mark { precedent_review::Mark::Answer(field_0) }
fn Mark__read(body: &str) -> Option<precedent_review::Mark> { precedent_review::Mark::read(body) }
fn Mark__traits_1(value: precedent_review::Mark) -> impl Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::fmt::Display { value }
fn Mark__traits_2<'de>(value: precedent_review::Mark) -> impl serde::Deserialize<'de> { value }

use precedent_review::Pass as _;
use precedent_review::Pass::Context as _;
fn Pass__Context() -> precedent_review::Pass { precedent_review::Pass::Context }
use precedent_review::Pass::Plain as _;
fn Pass__Plain() -> precedent_review::Pass { precedent_review::Pass::Plain }
fn Pass__name(this: precedent_review::Pass) -> &'static str { precedent_review::Pass::name(this) }
fn Pass__traits_1(value: precedent_review::Pass) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::PassReport as _;
fn PassReport__field_name(value: &precedent_review::PassReport) -> *const String { &raw const value.name }
fn PassReport__field_cached(value: &precedent_review::PassReport) -> *const bool { &raw const value.cached }
fn PassReport__field_context(value: &precedent_review::PassReport) -> *const Vec<precedent_review::Snippet> { &raw const value.context }
fn PassReport__field_prompt(value: &precedent_review::PassReport) -> *const String { &raw const value.prompt }
fn PassReport__traits_1(value: precedent_review::PassReport) -> impl Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Piece as _;
fn Piece__field_path(value: &precedent_review::Piece) -> *const String { &raw const value.path }
fn Piece__field_digests(value: &precedent_review::Piece) -> *const Vec<u64> { &raw const value.digests }
fn Piece__field_numbers(value: &precedent_review::Piece) -> *const Vec<i64> { &raw const value.numbers }
fn Piece__field_findings(value: &precedent_review::Piece) -> *const Vec<precedent_review::Finding> { &raw const value.findings }
fn Piece__new(excerpt: &precedent_review::Excerpt, findings: Vec<precedent_review::Finding>) -> precedent_review::Piece { precedent_review::Piece::new(excerpt, findings) }
fn Piece__traits_1(value: precedent_review::Piece) -> impl Clone + Default + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Precedent as _;
fn Precedent__field_url(value: &precedent_review::Precedent) -> *const String { &raw const value.url }
fn Precedent__field_path(value: &precedent_review::Precedent) -> *const String { &raw const value.path }
fn Precedent__field_comment(value: &precedent_review::Precedent) -> *const String { &raw const value.comment }
fn Precedent__field_similarity(value: &precedent_review::Precedent) -> *const f64 { &raw const value.similarity }
fn Precedent__field_repo(value: &precedent_review::Precedent) -> *const String { &raw const value.repo }
fn Precedent__field_code(value: &precedent_review::Precedent) -> *const String { &raw const value.code }
fn Precedent__field_outcome(value: &precedent_review::Precedent) -> *const precedent_history::Outcome { &raw const value.outcome }
fn Precedent__field_fix(value: &precedent_review::Precedent) -> *const Option<precedent_history::Fix> { &raw const value.fix }
fn Precedent__new(repo: String, first: precedent_history::ReviewComment, similarity: f32) -> precedent_review::Precedent { precedent_review::Precedent::new(repo, first, similarity) }
fn Precedent__traits_1(value: precedent_review::Precedent) -> impl Clone + Default + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Problem as _;
fn Problem__field_stage(value: &precedent_review::Problem) -> *const String { &raw const value.stage }
fn Problem__field_message(value: &precedent_review::Problem) -> *const String { &raw const value.message }
fn Problem__new(stage: precedent_review::Stage, message: impl Into<String>) -> precedent_review::Problem { precedent_review::Problem::new(stage, message) }
fn Problem__traits_1(value: precedent_review::Problem) -> impl Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Prompt as _;
fn Prompt__field_instructions(value: &precedent_review::Prompt) -> *const String { &raw const value.instructions }
fn Prompt__field_input(value: &precedent_review::Prompt) -> *const String { &raw const value.input }
fn Prompt__field_json_schema(value: &precedent_review::Prompt) -> *const String { &raw const value.json_schema }
fn Prompt__field_max_tokens(value: &precedent_review::Prompt) -> *const u32 { &raw const value.max_tokens }
fn Prompt__field_identity(value: &precedent_review::Prompt) -> *const String { &raw const value.identity }
fn Prompt__new(excerpt: &precedent_review::Excerpt, brief: precedent_review::Brief<'_>, snippets: &[precedent_review::Snippet]) -> precedent_review::Prompt { precedent_review::Prompt::new(excerpt, brief, snippets) }
fn Prompt__of(instructions: String, input: String, schema: &serde_json::Value, max_tokens: usize) -> precedent_review::Prompt { precedent_review::Prompt::of(instructions, input, schema, max_tokens) }
fn Prompt__insist(this: precedent_review::Prompt) -> precedent_review::Prompt { precedent_review::Prompt::insist(this) }
fn Prompt__rerank(excerpt: &precedent_review::Excerpt, candidates: &[precedent_review::Candidate]) -> precedent_review::Prompt { precedent_review::Prompt::rerank(excerpt, candidates) }
fn Prompt__summary(review: &precedent_review::Review, commit_messages: &[String]) -> precedent_review::Prompt { precedent_review::Prompt::summary(review, commit_messages) }
fn Prompt__traits_1(value: precedent_review::Prompt) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::PromptStyle as _;
use precedent_review::PromptStyle::IssueList as _;
fn PromptStyle__IssueList() -> precedent_review::PromptStyle { precedent_review::PromptStyle::IssueList }
use precedent_review::PromptStyle::PrimaryIssue as _;
fn PromptStyle__PrimaryIssue() -> precedent_review::PromptStyle { precedent_review::PromptStyle::PrimaryIssue }
use precedent_review::PromptStyle::Simple as _;
fn PromptStyle__Simple() -> precedent_review::PromptStyle { precedent_review::PromptStyle::Simple }
fn PromptStyle__traits_1(value: precedent_review::PromptStyle) -> impl Clone + Copy + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Pruning as _;
fn Pruning__field_target<'a>(value: &precedent_review::Pruning<'a>) -> *const precedent_review::Target<'a> { &raw const value.target }
fn Pruning__field_min_severity<'a>(value: &precedent_review::Pruning<'a>) -> *const precedent_review::Severity { &raw const value.min_severity }
fn Pruning__field_max_findings<'a>(value: &precedent_review::Pruning<'a>) -> *const usize { &raw const value.max_findings }
fn Pruning__field_is_strict<'a>(value: &precedent_review::Pruning<'a>) -> *const bool { &raw const value.is_strict }
fn Pruning__prune<'owner>(this: &precedent_review::Pruning<'owner>, excerpt: &precedent_review::Excerpt, revised: Vec<(precedent_review::Candidate, Option<String>)>) -> (Vec<precedent_review::Finding>, Vec<precedent_review::Verdict>) { precedent_review::Pruning::<'owner>::prune(this, excerpt, revised) }

use precedent_review::REDACTED as _;
const _: &str = precedent_review::REDACTED;

use precedent_review::Review as _;
fn Review__field_id(value: &precedent_review::Review) -> *const String { &raw const value.id }
fn Review__field_repo(value: &precedent_review::Review) -> *const String { &raw const value.repo }
fn Review__field_head(value: &precedent_review::Review) -> *const String { &raw const value.head }
fn Review__field_pull_request(value: &precedent_review::Review) -> *const String { &raw const value.pull_request }
fn Review__field_status(value: &precedent_review::Review) -> *const precedent_review::Status { &raw const value.status }
fn Review__field_summary(value: &precedent_review::Review) -> *const String { &raw const value.summary }
fn Review__field_teaser(value: &precedent_review::Review) -> *const String { &raw const value.teaser }
fn Review__field_digest(value: &precedent_review::Review) -> *const String { &raw const value.digest }
fn Review__field_files(value: &precedent_review::Review) -> *const Vec<precedent_review::FileReport> { &raw const value.files }
fn Review__field_findings(value: &precedent_review::Review) -> *const Vec<precedent_review::Finding> { &raw const value.findings }
fn Review__field_omitted_findings(value: &precedent_review::Review) -> *const u32 { &raw const value.omitted_findings }
fn Review__field_problems(value: &precedent_review::Review) -> *const Vec<precedent_review::Problem> { &raw const value.problems }
fn Review__field_notes(value: &precedent_review::Review) -> *const Vec<String> { &raw const value.notes }
fn Review__field_context(value: &precedent_review::Review) -> *const Vec<String> { &raw const value.context }
fn Review__field_usage(value: &precedent_review::Review) -> *const std::collections::BTreeMap<String, precedent_review::StageUsage> { &raw const value.usage }
fn Review__field_timings(value: &precedent_review::Review) -> *const std::collections::BTreeMap<String, u32> { &raw const value.timings }
fn Review__field_explanation(value: &precedent_review::Review) -> *const Vec<precedent_review::Explanation> { &raw const value.explanation }
fn Review__verdicts<'this>(this: &'this precedent_review::Review) -> impl Iterator<Item = &'this precedent_review::Verdict> { precedent_review::Review::verdicts(this) }
fn Review__lost(problem: precedent_review::Problem, findings: Vec<precedent_review::Finding>) -> precedent_review::Review { precedent_review::Review::lost(problem, findings) }
fn Review__fall_short(this: &mut precedent_review::Review, problem: precedent_review::Problem) { precedent_review::Review::fall_short(this, problem) }
fn Review__describe(this: &mut precedent_review::Review, argument_1: &precedent_review::Description) { precedent_review::Review::describe(this, argument_1) }
fn Review__traits_1(value: precedent_review::Review) -> impl Clone + Default + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Said as _;
fn Said__field_fingerprint(value: &precedent_review::Said) -> *const String { &raw const value.fingerprint }
fn Said__new(review: &precedent_review::Review, finding: &precedent_review::Finding) -> precedent_review::Said { precedent_review::Said::new(review, finding) }
fn Said__was_applied(this: &precedent_review::Said, commented: &str, now: &str) -> bool { precedent_review::Said::was_applied(this, commented, now) }
fn Said__traits_1(value: precedent_review::Said) -> impl Clone + Eq + Ord + PartialEq + PartialOrd + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Said__traits_2<'de>(value: precedent_review::Said) -> impl serde::Deserialize<'de> { value }

use precedent_review::Severity as _;
use precedent_review::Severity::Info as _;
fn Severity__Info() -> precedent_review::Severity { precedent_review::Severity::Info }
use precedent_review::Severity::Warning as _;
fn Severity__Warning() -> precedent_review::Severity { precedent_review::Severity::Warning }
use precedent_review::Severity::Critical as _;
fn Severity__Critical() -> precedent_review::Severity { precedent_review::Severity::Critical }
const fn Severity__ALL() -> [precedent_review::Severity; 3] { precedent_review::Severity::ALL }
fn Severity__name(this: precedent_review::Severity) -> &'static str { precedent_review::Severity::name(this) }
fn Severity__traits_1(value: precedent_review::Severity) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + TryFrom<String, Error = &'static str> + serde::Serialize + std::fmt::Debug { value }
fn Severity__traits_2<'de>(value: precedent_review::Severity) -> impl serde::Deserialize<'de> { value }

use precedent_review::Side as _;
use precedent_review::Side::New as _;
fn Side__New() -> precedent_review::Side { precedent_review::Side::New }
use precedent_review::Side::Old as _;
fn Side__Old() -> precedent_review::Side { precedent_review::Side::Old }
fn Side__traits_1(value: precedent_review::Side) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Sifted as _;
fn Sifted__field_new(value: &precedent_review::Sifted) -> *const Vec<precedent_review::Excerpt> { &raw const value.new }
fn Sifted__field_known(value: &precedent_review::Sifted) -> *const Vec<(precedent_review::Excerpt, Vec<precedent_review::Finding>)> { &raw const value.known }
fn Sifted__traits_1(value: precedent_review::Sifted) -> impl Default + Send + Sync + std::fmt::Debug { value }

use precedent_review::Skip as _;
use precedent_review::Skip::Binary as _;
fn Skip__Binary() -> precedent_review::Skip { precedent_review::Skip::Binary }
use precedent_review::Skip::Symlink as _;
fn Skip__Symlink() -> precedent_review::Skip { precedent_review::Skip::Symlink }
use precedent_review::Skip::Submodule as _;
fn Skip__Submodule() -> precedent_review::Skip { precedent_review::Skip::Submodule }
use precedent_review::Skip::Deleted as _;
fn Skip__Deleted() -> precedent_review::Skip { precedent_review::Skip::Deleted }
use precedent_review::Skip::NoContentChange as _;
fn Skip__NoContentChange() -> precedent_review::Skip { precedent_review::Skip::NoContentChange }
use precedent_review::Skip::Ignored as _;
fn Skip__Ignored() -> precedent_review::Skip { precedent_review::Skip::Ignored }
use precedent_review::Skip::LockFile as _;
fn Skip__LockFile() -> precedent_review::Skip { precedent_review::Skip::LockFile }
use precedent_review::Skip::Vendored as _;
fn Skip__Vendored() -> precedent_review::Skip { precedent_review::Skip::Vendored }
use precedent_review::Skip::Minified as _;
fn Skip__Minified() -> precedent_review::Skip { precedent_review::Skip::Minified }
use precedent_review::Skip::Generated as _;
fn Skip__Generated() -> precedent_review::Skip { precedent_review::Skip::Generated }
fn Skip__name(this: precedent_review::Skip) -> &'static str { precedent_review::Skip::name(this) }
fn Skip__traits_1(value: precedent_review::Skip) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Snippet as _;
fn Snippet__field_kind(value: &precedent_review::Snippet) -> *const String { &raw const value.kind }
fn Snippet__field_title(value: &precedent_review::Snippet) -> *const String { &raw const value.title }
fn Snippet__field_path(value: &precedent_review::Snippet) -> *const String { &raw const value.path }
fn Snippet__field_line(value: &precedent_review::Snippet) -> *const u32 { &raw const value.line }
fn Snippet__field_end_line(value: &precedent_review::Snippet) -> *const u32 { &raw const value.end_line }
fn Snippet__field_text(value: &precedent_review::Snippet) -> *const String { &raw const value.text }
fn Snippet__new(kind: precedent_review::SnippetKind, title: String, path: &str, lines: std::ops::Range<u32>, text: String) -> precedent_review::Snippet { precedent_review::Snippet::new(kind, title, path, lines, text) }
fn Snippet__of_thread(argument_0: &precedent_history::Thread) -> precedent_review::Snippet { precedent_review::Snippet::of_thread(argument_0) }
fn Snippet__size(this: &precedent_review::Snippet) -> usize { precedent_review::Snippet::size(this) }
fn Snippet__traits_1(value: precedent_review::Snippet) -> impl Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::SnippetKind as _;
use precedent_review::SnippetKind::Precedent as _;
fn SnippetKind__Precedent() -> precedent_review::SnippetKind { precedent_review::SnippetKind::Precedent }
use precedent_review::SnippetKind::Neighbouring as _;
fn SnippetKind__Neighbouring() -> precedent_review::SnippetKind { precedent_review::SnippetKind::Neighbouring }
use precedent_review::SnippetKind::Semantic as _;
fn SnippetKind__Semantic() -> precedent_review::SnippetKind { precedent_review::SnippetKind::Semantic }
use precedent_review::SnippetKind::Similar as _;
fn SnippetKind__Similar() -> precedent_review::SnippetKind { precedent_review::SnippetKind::Similar }
use precedent_review::SnippetKind::Random as _;
fn SnippetKind__Random() -> precedent_review::SnippetKind { precedent_review::SnippetKind::Random }
const fn SnippetKind__ALL() -> [precedent_review::SnippetKind; 5] { precedent_review::SnippetKind::ALL }
fn SnippetKind__name(this: precedent_review::SnippetKind) -> &'static str { precedent_review::SnippetKind::name(this) }
fn SnippetKind__traits_1(value: precedent_review::SnippetKind) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::Source as _;
use precedent_review::Source::Rule as _;
fn Source__Rule() -> precedent_review::Source { precedent_review::Source::Rule }
use precedent_review::Source::Model as _;
fn Source__Model() -> precedent_review::Source { precedent_review::Source::Model }
fn Source__traits_1(value: precedent_review::Source) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Stage as _;
use precedent_review::Stage::Gateway as _;
fn Stage__Gateway() -> precedent_review::Stage { precedent_review::Stage::Gateway }
use precedent_review::Stage::Budget as _;
fn Stage__Budget() -> precedent_review::Stage { precedent_review::Stage::Budget }
use precedent_review::Stage::Forge as _;
fn Stage__Forge() -> precedent_review::Stage { precedent_review::Stage::Forge }
use precedent_review::Stage::Context as _;
fn Stage__Context() -> precedent_review::Stage { precedent_review::Stage::Context }
use precedent_review::Stage::Store as _;
fn Stage__Store() -> precedent_review::Stage { precedent_review::Stage::Store }
use precedent_review::Stage::Embedding as _;
fn Stage__Embedding() -> precedent_review::Stage { precedent_review::Stage::Embedding }
use precedent_review::Stage::Search as _;
fn Stage__Search() -> precedent_review::Stage { precedent_review::Stage::Search }
use precedent_review::Stage::Generation as _;
fn Stage__Generation() -> precedent_review::Stage { precedent_review::Stage::Generation }
use precedent_review::Stage::Refinement as _;
fn Stage__Refinement() -> precedent_review::Stage { precedent_review::Stage::Refinement }
fn Stage__name(this: precedent_review::Stage) -> &'static str { precedent_review::Stage::name(this) }
fn Stage__traits_1(value: precedent_review::Stage) -> impl Clone + Copy + Eq + Ord + PartialEq + PartialOrd + Send + Sync + std::fmt::Debug { value }

use precedent_review::StageUsage as _;
fn StageUsage__field_model(value: &precedent_review::StageUsage) -> *const String { &raw const value.model }
fn StageUsage__field_calls(value: &precedent_review::StageUsage) -> *const u32 { &raw const value.calls }
fn StageUsage__field_cached_calls(value: &precedent_review::StageUsage) -> *const u32 { &raw const value.cached_calls }
fn StageUsage__field_input_tokens(value: &precedent_review::StageUsage) -> *const u32 { &raw const value.input_tokens }
fn StageUsage__field_output_tokens(value: &precedent_review::StageUsage) -> *const u32 { &raw const value.output_tokens }
fn StageUsage__traits_1(value: precedent_review::StageUsage) -> impl Clone + Default + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Status as _;
use precedent_review::Status::Complete as _;
fn Status__Complete() -> precedent_review::Status { precedent_review::Status::Complete }
use precedent_review::Status::Partial as _;
fn Status__Partial() -> precedent_review::Status { precedent_review::Status::Partial }
use precedent_review::Status::Failed as _;
fn Status__Failed() -> precedent_review::Status { precedent_review::Status::Failed }
fn Status__name(this: precedent_review::Status) -> &'static str { precedent_review::Status::name(this) }
fn Status__traits_1(value: precedent_review::Status) -> impl Clone + Copy + Default + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Suggestion as _;
fn Suggestion__field_line(value: &precedent_review::Suggestion) -> *const u32 { &raw const value.line }
fn Suggestion__field_end_line(value: &precedent_review::Suggestion) -> *const u32 { &raw const value.end_line }
fn Suggestion__field_text(value: &precedent_review::Suggestion) -> *const String { &raw const value.text }
fn Suggestion__field_original(value: &precedent_review::Suggestion) -> *const String { &raw const value.original }
fn Suggestion__apply<'a>(this: &'a precedent_review::Suggestion, start: u32, lines: &[&'a str]) -> Option<Vec<&'a str>> { precedent_review::Suggestion::apply(this, start, lines) }
fn Suggestion__traits_1(value: precedent_review::Suggestion) -> impl Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Target as _;
fn Target__new<'a>(path: &str, start: u32, lines: Vec<&'a str>, adds_syntax_error: &'a dyn Fn(&[&str], &[&str]) -> bool) -> precedent_review::Target<'a> { precedent_review::Target::<'a>::new(path, start, lines, adds_syntax_error) }
fn Target__edit_as_asked<'a>(this: &precedent_review::Target<'a>, window: &precedent_review::Window<'_>, revised: &str, comment: &str) -> precedent_review::Edit { precedent_review::Target::<'a>::edit_as_asked(this, window, revised, comment) }

use precedent_review::UnreadableAnswer as _;
use precedent_review::UnreadableAnswer::NoList as _;
fn UnreadableAnswer__NoList() -> precedent_review::UnreadableAnswer { precedent_review::UnreadableAnswer::NoList }
use precedent_review::UnreadableAnswer::BrokenJson as _;
fn UnreadableAnswer__BrokenJson() -> precedent_review::UnreadableAnswer { precedent_review::UnreadableAnswer::BrokenJson }
use precedent_review::UnreadableAnswer::Incomplete as _;
fn UnreadableAnswer__Incomplete() -> precedent_review::UnreadableAnswer { precedent_review::UnreadableAnswer::Incomplete }
use precedent_review::UnreadableAnswer::OffDiff as _;
fn UnreadableAnswer__OffDiff() -> precedent_review::UnreadableAnswer { precedent_review::UnreadableAnswer::OffDiff }
fn UnreadableAnswer__traits_1(value: precedent_review::UnreadableAnswer) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_review::Verdict as _;
fn Verdict__field_pass(value: &precedent_review::Verdict) -> *const String { &raw const value.pass }
fn Verdict__field_line(value: &precedent_review::Verdict) -> *const u32 { &raw const value.line }
fn Verdict__field_category(value: &precedent_review::Verdict) -> *const String { &raw const value.category }
fn Verdict__field_severity(value: &precedent_review::Verdict) -> *const Option<precedent_review::Severity> { &raw const value.severity }
fn Verdict__field_message(value: &precedent_review::Verdict) -> *const String { &raw const value.message }
fn Verdict__field_fate(value: &precedent_review::Verdict) -> *const String { &raw const value.fate }
fn Verdict__field_reason(value: &precedent_review::Verdict) -> *const String { &raw const value.reason }
fn Verdict__field_suggestion(value: &precedent_review::Verdict) -> *const Option<precedent_review::Suggestion> { &raw const value.suggestion }
fn Verdict__off_diff(pass: precedent_review::Pass, line: u32, message: String) -> precedent_review::Verdict { precedent_review::Verdict::off_diff(pass, line, message) }
fn Verdict__is(this: &precedent_review::Verdict, fate: precedent_review::Fate) -> bool { precedent_review::Verdict::is(this, fate) }
fn Verdict__traits_1(value: precedent_review::Verdict) -> impl Clone + Default + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }

use precedent_review::Window as _;
fn Window__whole<'a>(start: precedent_diff::NewLine, lines: Vec<&'a str>) -> Option<precedent_review::Window<'a>> { precedent_review::Window::<'a>::whole(start, lines) }
fn Window__code<'a>(this: &precedent_review::Window<'a>) -> String { precedent_review::Window::<'a>::code(this) }
fn Window__traits_1<'a>(value: precedent_review::Window<'a>) -> impl Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::closed_object as _;
fn closed_object(properties: serde_json::Value) -> serde_json::Value { precedent_review::closed_object(properties) }

use precedent_review::objects as _;
fn objects(answer: &str) -> Result<Vec<serde_json::Value>, precedent_review::UnreadableAnswer> { precedent_review::objects(answer) }

use precedent_review::read_issue_list as _;
fn read_issue_list(excerpt: &precedent_review::Excerpt, pass: precedent_review::Pass, answer: &str, moved: i64) -> Result<precedent_review::IssueList, precedent_review::UnreadableAnswer> { precedent_review::read_issue_list(excerpt, pass, answer, moved) }

use precedent_review::reindent as _;
fn reindent(path: &str, original: &str, revised: &str) -> String { precedent_review::reindent(path, original, revised) }

use precedent_review::render as _;
fn render(template: &'static str, values: &serde_json::Value) -> String { precedent_review::render(template, values) }

use precedent_review::report as _;

use precedent_review::report::Dialect as _;
use precedent_review::report::Dialect::GitHub as _;
fn report__Dialect__GitHub() -> precedent_review::report::Dialect { precedent_review::report::Dialect::GitHub }
use precedent_review::report::Dialect::GitLab as _;
fn report__Dialect__GitLab() -> precedent_review::report::Dialect { precedent_review::report::Dialect::GitLab }
use precedent_review::report::Dialect::Plain as _;
fn report__Dialect__Plain() -> precedent_review::report::Dialect { precedent_review::report::Dialect::Plain }
fn report__Dialect__traits_1(value: precedent_review::report::Dialect) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::report::Placed as _;
fn report__Placed__field_place(value: &precedent_review::report::Placed) -> *const precedent_diff::Place { &raw const value.place }
fn report__Placed__field_start(value: &precedent_review::report::Placed) -> *const Option<u32> { &raw const value.start }
fn report__Placed__field_body(value: &precedent_review::report::Placed) -> *const String { &raw const value.body }
fn report__Placed__traits_1(value: precedent_review::report::Placed) -> impl Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_review::report::codequality as _;
fn report__codequality(review: &precedent_review::Review) -> String { precedent_review::report::codequality(review) }

use precedent_review::report::explanation as _;
fn report__explanation(review: &precedent_review::Review) -> String { precedent_review::report::explanation(review) }

use precedent_review::report::github as _;
fn report__github(review: &precedent_review::Review) -> String { precedent_review::report::github(review) }

use precedent_review::report::heading as _;
fn report__heading(review: &precedent_review::Review, comments: usize) -> String { precedent_review::report::heading(review, comments) }

use precedent_review::report::headline as _;
fn report__headline(finding: &precedent_review::Finding) -> String { precedent_review::report::headline(finding) }

use precedent_review::report::inline as _;
fn report__inline(review: &precedent_review::Review, it: &precedent_review::Finding, file: &precedent_diff::FileChange, dialect: precedent_review::report::Dialect) -> Option<precedent_review::report::Placed> { precedent_review::report::inline(review, it, file, dialect) }

use precedent_review::report::json as _;
fn report__json(review: &precedent_review::Review) -> String { precedent_review::report::json(review) }

use precedent_review::report::markdown as _;
fn report__markdown(review: &precedent_review::Review) -> String { precedent_review::report::markdown(review) }

use precedent_review::report::markdown_within as _;
fn report__markdown_within(review: &precedent_review::Review, most: usize) -> String { precedent_review::report::markdown_within(review, most) }

use precedent_review::report::patch as _;
fn report__patch(suggestion: &precedent_review::Suggestion) -> String { precedent_review::report::patch(suggestion) }

use precedent_review::report::precedents as _;
fn report__precedents(precedents: &[precedent_review::Precedent]) -> String { precedent_review::report::precedents(precedents) }

use precedent_review::report::progress as _;
fn report__progress(head: &str, state: &str, standing: &str, findings: &[precedent_review::Finding]) -> String { precedent_review::report::progress(head, state, standing, findings) }

use precedent_review::report::rdjson as _;
fn report__rdjson(review: &precedent_review::Review) -> String { precedent_review::report::rdjson(review) }

use precedent_review::report::refinement as _;
fn report__refinement(job: &str, outcome: Result<&precedent_review::Suggestion, &str>, dialect: precedent_review::report::Dialect) -> String { precedent_review::report::refinement(job, outcome, dialect) }

use precedent_review::report::sarif as _;
fn report__sarif(review: &precedent_review::Review) -> String { precedent_review::report::sarif(review) }

use precedent_review::report::stopped as _;
fn report__stopped(head: &str, reason: &str) -> String { precedent_review::report::stopped(head, reason) }

use precedent_review::report::summary as _;
fn report__summary(review: &precedent_review::Review, standing: &str, in_full: &[&precedent_review::Finding]) -> String { precedent_review::report::summary(review, standing, in_full) }

use precedent_review::report::text as _;
fn report__text(review: &precedent_review::Review) -> String { precedent_review::report::text(review) }

use precedent_review::report::versioned as _;
fn report__versioned(fields: impl serde::Serialize) -> String { precedent_review::report::versioned(fields) }

use precedent_review::rerank as _;
fn rerank(candidates: &[precedent_review::Candidate], answer: &str) -> Result<Vec<precedent_review::Candidate>, precedent_review::UnreadableAnswer> { precedent_review::rerank(candidates, answer) }

use precedent_review::revision_comment as _;
fn revision_comment(excerpt: &precedent_review::Excerpt, candidate: &precedent_review::Candidate) -> String { precedent_review::revision_comment(excerpt, candidate) }

use precedent_review::sift as _;
fn sift(seen: &[precedent_review::Piece], excerpts: Vec<precedent_review::Excerpt>) -> precedent_review::Sifted { precedent_review::sift(seen, excerpts) }

use precedent_review::unsaid as _;
fn unsaid<'a>(review: &'a precedent_review::Review, said: &std::collections::BTreeSet<precedent_review::Said>) -> Vec<&'a precedent_review::Finding> { precedent_review::unsaid(review, said) }
