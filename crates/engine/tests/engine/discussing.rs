//! Answering questions, checking findings again, and comparing a change with its issues.

use precedent_domain::{Answer, Error, ErrorKind, LinkedIssue, Status};
use precedent_engine::{
    Change, Conversation, DiscussedChange, EarlierFinding, Place, Question, Recheck, ReviewOptions,
};
use precedent_prompt::Prompt;
use precedent_settings::Effort;
use serde_json::json;

use crate::fakes::{BAD_CODE, FakeModel, GOOD_CODE, Script, report_bad_code, text_of};
use crate::harness::{Harness, adding, bad_change_from_checkout, bad_file_text, bare_diff, context};
use crate::repository::{CALLER, repository, talking, turns_taken};

const KEY: &str = concat!("AKIA", "Q7ZL4MNB2XCV8RTY");
const GAP: &str = "It does not log the failure.";

fn discussed(harness: &Harness, change: Change, effort: Effort) -> DiscussedChange {
    let options = ReviewOptions { effort: Some(effort), ..ReviewOptions::default() };
    let mut change = harness.engine.analyse(change, options, &|| false).unwrap();
    change.set_snapshot(Ok(repository(&[("main.go", CALLER)])));
    change.to_discussed()
}

async fn ask(harness: &Harness, change: Change, effort: Effort, question: Question) -> Result<Answer, Error> {
    harness.engine.answer(&context("app"), &discussed(harness, change, effort), question, &|_| {}).await
}

fn question(text: &str) -> Question {
    Question { text: text.to_owned(), ..Question::default() }
}

fn place() -> Place {
    Place { path: "load.go".into(), line: 5, is_removed: false }
}

fn citing_answer() -> Script {
    let quote = |code| json!({"path": "main.go", "line": 3, "code": code, "why": "It indexes the result."});
    let evidence = [quote("print(load(name)[0])"), quote("invented()")];
    Script::Answer(json!({"answer": "`main` does.", "finding": "withdrawn", "evidence": evidence}).to_string())
}

fn generating(generator: fn(&Prompt) -> Script) -> Harness {
    Harness::with_model(FakeModel { generator, ..FakeModel::default() })
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_reads_the_repository_and_cites_only_what_is_there() {
    let talker = |conversation: &Conversation| match turns_taken(conversation) {
        0 => Script::Call(vec![("find_symbol", json!({"name": "load"}))]),
        _ => citing_answer(),
    };
    let harness = Harness::with_model(talking(talker));
    let asked = question(&format!("Who calls it? My key is {KEY}"));
    let answer = ask(&harness, bad_change_from_checkout(), Effort::Standard, asked).await.unwrap();

    assert_eq!(Vec::from_iter(answer.evidence.iter().map(|citation| citation.location())), ["main.go:4"]);
    assert!(!answer.concedes, "there is no finding to withdraw");
    let seen = text_of(harness.model.turns.lock().last().unwrap());
    assert!(seen.contains("print(load(name)[0])"));
    assert!(!seen.contains(KEY));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_without_tools_is_shown_the_names_in_the_question_even_if_nothing_has_changed() {
    let harness = generating(|_| citing_answer());
    let answer = ask(&harness, bare_diff(String::new()), Effort::Auto, question("Who calls `load`?")).await.unwrap();
    assert!(harness.take_hunk_prompts()[0].input.contains("print(load(name)[0])"));
    assert_eq!(answer.evidence.len(), 1);
    assert!(answer.notes.concat().contains("called no tools"));
}

#[tokio::test(flavor = "multi_thread")]
async fn plain_words_are_an_answer_but_broken_json_is_not() {
    let answer = async |generator| {
        ask(&generating(generator), bad_change_from_checkout(), Effort::Quick, question("Why?")).await
    };
    assert_eq!(answer(|_| Script::Answer("It may be nil.".into())).await.unwrap().text, "It may be nil.");
    let cut_off = answer(|_| Script::Answer(r#"{"answer": "It may"#.into())).await;
    assert_eq!(cut_off.unwrap_err().kind, ErrorKind::BadAnswer);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thread_on_an_ignored_file_reaches_no_model() {
    let harness = generating(|_| citing_answer());
    let change =
        Change { base_files: vec![(".precedentignore".into(), b"load.go\n".into())], ..bad_change_from_checkout() };
    let asked = Question { place: Some(place()), ..question("Why?") };
    assert_eq!(ask(&harness, change, Effort::Quick, asked).await.unwrap_err().kind, ErrorKind::FailedPrecondition);
    assert_eq!(harness.take_hunk_prompts(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_finding_is_checked_against_the_redacted_edits_and_an_unchanged_file_costs_no_call_without_tools() {
    let harness = generating(|_| Script::Answer(json!({"state": "mended"}).to_string()));
    let finding = |file_now: String| EarlierFinding {
        place: place(),
        comment: "The error is dropped.".into(),
        file_then: bad_file_text(),
        file_now: Some(file_now),
        new_findings: Vec::new(),
    };
    let mended = bad_file_text().replace(BAD_CODE, &format!("{GOOD_CODE} // {KEY}"));
    let change = discussed(&harness, bad_change_from_checkout(), Effort::Quick);
    let findings = vec![finding(mended), finding(bad_file_text())];
    let verdicts = harness.engine.recheck(&context("app"), &change, findings, &|_| {}).await.verdicts;

    assert_eq!(verdicts, [Ok(Recheck::Mended(Vec::new())), Ok(Recheck::Open { repeated_by: None })]);
    let [prompt] = harness.take_hunk_prompts().try_into().unwrap();
    assert!(prompt.input.contains(&format!("+\t{GOOD_CODE} // <redacted>")), "{}", prompt.input);
}

fn with_issue(change: Change) -> Change {
    let issue = LinkedIssue { number: 7, title: "Log it".into(), body: format!("Use {KEY}."), url: String::new() };
    Change { issues: vec![issue], ..change }
}

fn find_gap(prompt: &Prompt) -> Script {
    if prompt.json_schema.contains("missing") {
        return Script::Answer(json!({"missing": [GAP]}).to_string());
    }
    report_bad_code(prompt, "warning")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_review_says_what_an_issue_still_asks_for() {
    let harness = generating(find_gap);
    let review = harness.review(with_issue(bad_change_from_checkout())).await;
    assert!(review.issues[0].compared);
    assert_eq!(review.issues[0].missing, [GAP]);
    assert!(harness.take_hunk_prompts().last().unwrap().input.contains("Log it\nUse <redacted>."));
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_called_missing_from_a_change_that_the_model_cannot_see_whole() {
    let harness = Harness::with_model(FakeModel { generator: find_gap, window: 4096, ..FakeModel::default() });
    let diff = (0..100).map(|number| adding(&format!("{number}.go"), 5, &"check(name); ".repeat(9))).collect();
    let review = harness.review(with_issue(bare_diff(diff))).await;
    assert_eq!(review.status, Status::Complete);
    assert!(!review.issues[0].compared);
}
