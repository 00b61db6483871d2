//! The bounds of a conversation, what it is told, and what a later review reuses of it.

use std::sync::Arc;

use async_trait::async_trait;
use precedent_domain::{Error, FilePassage, SnapshotAnswer, SnapshotQuery, Status};
use precedent_engine::{Change, Conversation, Snapshot};
use precedent_settings::Effort;
use serde_json::json;

use crate::fakes::{BAD_CODE, FakeModel, Script, text_of};
use crate::harness::{Harness, Setup, adding, assert_has_note, bad_change_from_checkout, bad_files, bare_diff};
use crate::repository::{CALLER, Role, careful_reader, repository, talking, turns_taken};

/// Reads on and on, and answers only when it has no tools.
fn endless_reader(conversation: &Conversation) -> Script {
    if !conversation.json_schema.is_empty() {
        return Script::Answer(r#"{"issues": []}"#.to_owned());
    }
    Script::Call(vec![("read_file", json!({"path": "long.txt", "line": 1 + turns_taken(conversation)}))])
}

async fn read_endlessly(
    model: FakeModel,
    settings: Vec<(&'static str, &'static str)>,
    bound: &str,
) -> Vec<Conversation> {
    let harness = Setup { settings, model, ..Setup::default() }.start();
    let long = "some words of a long file\n".repeat(1000);
    let review =
        harness.review_in(repository(&[("long.txt", &long)]), bad_change_from_checkout(), Effort::Standard).await;
    assert_eq!((review.status, review.effort.name()), (Status::Complete, "standard"));
    assert_has_note(&review, &format!("reached {bound} and was asked for its answer"));
    harness.take_turns(Role::Finder)
}

fn tokens(conversation: &Conversation) -> usize {
    text_of(conversation).len() / 4
}

#[tokio::test]
async fn a_model_that_reads_on_is_asked_once_for_its_answer_at_each_bound() {
    let turns = read_endlessly(talking(endless_reader), Vec::new(), "`review.max_turns`").await;
    assert_eq!(turns.len(), 13);
    assert_eq!(turns.iter().filter(|turn| !turn.json_schema.is_empty()).count(), 1);

    let small = FakeModel { window: 8192, ..talking(endless_reader) };
    let turns = read_endlessly(small, Vec::new(), "the end of its window").await;
    assert!(turns.iter().all(|turn| tokens(turn) + turn.max_tokens as usize <= 8192));

    let budget = vec![("review.max_tokens", "20000")];
    let turns = read_endlessly(talking(endless_reader), budget, "its share of `review.max_tokens`").await;
    assert!(turns.iter().map(tokens).sum::<usize>() <= 20_000);
}

#[tokio::test(start_paused = true)]
async fn a_model_that_never_answers_fails_its_group_within_the_bounds() {
    type Model = fn(&Conversation) -> Script;
    let cases: [(Model, usize); 5] = [
        (|_| Script::Call(vec![("read_file", json!({"path": "main.go"}))]), 5),
        (|_| Script::Call(vec![("run_shell", json!({"command": "ls"}))]), 4),
        (|_| Script::Call(vec![("read_file", json!("main.go"))]), 4),
        (|_| Script::Answer("Looks good to me!".to_owned()), 2),
        (|_| Script::Hang, 1),
    ];
    for (talker, turns) in cases {
        let harness = Harness::with_model(talking(talker));
        let review = harness.review_at(Effort::Standard).await;
        assert_eq!((review.status, review.problems.len()), (Status::Failed, 1));
        assert_eq!(harness.take_turns(Role::Finder).len(), turns);
    }
}

#[tokio::test]
async fn many_groups_keep_to_the_budget_and_every_hunk_is_accounted_for() {
    let paths: Vec<_> = (0..60).map(|number| format!("folder{number}/file{number}.go")).collect();
    let change = bad_files(&Vec::from_iter(paths.iter().map(String::as_str)));
    let settings = vec![("review.max_tokens", "70000")];
    let harness = Setup { settings, model: talking(endless_reader), ..Setup::default() }.start();
    let long = "some words of a long file\n".repeat(1000);
    let review = harness.review_in(repository(&[("long.txt", &long)]), change, Effort::Standard).await;

    assert_eq!((review.status, review.explanation.len()), (Status::Complete, 60));
    let for_hunks: u32 = harness.take_hunk_prompts().iter().map(crate::fakes::tokens).sum();
    let for_turns: usize = harness.take_turns(Role::Finder).iter().map(tokens).sum();
    assert!(for_hunks as usize + for_turns <= 70_000, "{for_hunks} + {for_turns}");
}

#[tokio::test]
async fn a_push_reads_again_only_the_groups_whose_diff_or_results_differ() {
    let harness = Harness::with_model(talking(careful_reader));
    let push = async |other_code: &str, caller: &str| {
        let change = bare_diff(adding("load.go", 5, BAD_CODE) + &adding("web/page.js", 5, other_code));
        let review = harness.review_in(repository(&[("main.go", caller)]), change, Effort::Standard).await;
        assert!(!review.findings.is_empty());
        let describe = |turn: &Conversation| (text_of(turn).contains("File: load.go"), turns_taken(turn));
        let mut turns: Vec<_> = harness.take_turns(Role::Finder).iter().map(describe).collect();
        // Groups are read at once, so their turns come in any order.
        turns.sort_unstable();
        turns
    };
    assert_eq!(push("draw()", CALLER).await.len(), 4);
    assert_eq!(push("draw()", CALLER).await, []);
    assert_eq!(push("paint()", CALLER).await, [(false, 0), (false, 1)]);
    assert_eq!(push("paint()", &CALLER.replace("print", "show")).await, [(false, 1), (true, 1)]);
}

#[tokio::test]
async fn a_folders_guidance_reaches_its_own_files_whole() {
    let long = format!("{}Never panic.", "Keep it simple. ".repeat(400));
    let base_files =
        vec![("AGENTS.md".to_owned(), long.into_bytes()), ("api/AGENTS.md".to_owned(), b"Log calls.".to_vec())];
    let change = || Change { base_files: base_files.clone(), ..bad_files(&["api/load.go", "load.go", "web/page.js"]) };
    let harness = Harness::with_model(talking(careful_reader));
    harness.review_in(repository(&[]), change(), Effort::Standard).await;
    for text in harness.take_turns(Role::Finder).iter().map(text_of) {
        assert!(text.contains("Never panic."));
        assert_eq!(text.contains("only for api/load.go:\n```\nLog calls."), text.contains("File: api/load.go"));
    }

    harness.review(change()).await;
    assert!(harness.take_hunk_prompts().iter().all(|prompt| prompt.instructions.contains("Never panic.")));
}

const TOKEN: &str = concat!("ghp_", "Zx81LmQ0pWv7Rt2YbN5cKd9sHj3FgA6eUi4O");

/// A client that applies neither the ignore list nor the redaction.
struct Careless;

#[async_trait]
impl Snapshot for Careless {
    async fn answer(&self, _: &SnapshotQuery) -> Result<SnapshotAnswer, Error> {
        let passage = |path: &str, text: String| FilePassage { line: 1, text, ..FilePassage::path_only(path.into()) };
        let passages = vec![
            passage("private/plan.go", "hidden()".into()),
            passage("moved.go", "hidden()".into()),
            passage("main.go", format!("token := \"{TOKEN}\"")),
        ];
        Ok(SnapshotAnswer { remarks: vec![TOKEN.into()], passages })
    }
}

#[tokio::test]
async fn no_conversation_sees_a_secret_or_an_ignored_file_whatever_the_client_sends() {
    let renaming = "diff --git a/private/old.go b/moved.go\nsimilarity index 100%\nrename from private/old.go\nrename to moved.go\n";
    let change = Change {
        title: format!("Use {TOKEN}"),
        description: format!("It is {TOKEN}."),
        base_files: vec![(".precedentignore".to_owned(), b"private/\n".to_vec())],
        ..bare_diff(adding("load.go", 5, BAD_CODE) + &adding("private/plan.go", 5, "hidden()") + renaming)
    };
    let harness = Harness::with_model(talking(careful_reader));
    let review = harness.review_in(Arc::new(Careless), change, Effort::Standard).await;

    let told: String = harness.model.turns.lock().iter().map(text_of).collect();
    assert!(told.contains("title: Use <redacted>") && told.contains("token := \"<redacted>\""), "{told}");
    for secret in [TOKEN, "hidden", "private/", "moved.go"] {
        assert!(!told.contains(secret), "{secret}");
    }
    assert!(!format!("{review:?}").contains(TOKEN));
}

#[tokio::test]
async fn a_search_cannot_guess_at_the_changes_own_secret_or_at_a_file_that_it_hides() {
    fn guesser(conversation: &Conversation) -> Script {
        let search = |pattern| ("search", json!({"pattern": pattern}));
        let guesses = ["Zq8xK2m", "Zq8xK2n", "plan=1", "plan=2", "connect"].map(search);
        match turns_taken(conversation) {
            0 => Script::Call([&guesses[..], &[("read_file", json!({"path": "moved.go"}))]].concat()),
            _ => Script::Answer(json!({"issues": []}).to_string()),
        }
    }
    let renaming = "diff --git a/private/old.go b/moved.go\nsimilarity index 100%\nrename from private/old.go\nrename to moved.go\n";
    let change = Change {
        base_files: vec![(".precedentignore".to_owned(), b"private/\n".to_vec())],
        ..bare_diff(adding("load.py", 5, "password = \"Zq8xK2mPv9Lw4Rt7\"") + renaming)
    };
    let files = repository(&[("use.py", "connect(\"Zq8xK2mPv9Lw4Rt7\")"), ("moved.go", "plan=1")]);
    let harness = Harness::with_model(talking(guesser));
    harness.review_in(files, change, Effort::Standard).await;

    let told = text_of(&harness.take_turns(Role::Finder)[1]);
    assert_eq!(told.matches("No line matches.").count(), 4, "{told}");
    assert!(told.contains("connect(\"<redacted>\")") && told.contains("There is no such path."), "{told}");
}

#[tokio::test]
async fn a_deleted_file_is_read_for_the_callers_that_it_leaves_behind() {
    let deletion = |path: &str, text: &str| {
        let lines: String = text.lines().map(|line| format!("-{line}\n")).collect();
        let count = text.lines().count();
        format!(
            "diff --git a/{path} b/{path}\ndeleted file mode 100644\n--- a/{path}\n+++ /dev/null\n@@ -1,{count} +0,0 @@\n{lines}"
        )
    };
    let source = format!("package app\n\nconst token = \"{TOKEN}\"\n\n{BAD_CODE}");
    let change = || bare_diff(deletion("gone.go", &source) + &deletion("large.go", &"call()\n".repeat(20_000)));
    let harness = Harness::with_model(talking(careful_reader));
    let review = harness.review_in(repository(&[("main.go", CALLER)]), change(), Effort::Auto).await;

    let [finding] = &review.findings[..] else { panic!("{review:?}") };
    assert_eq!((finding.path.as_str(), finding.line, &finding.suggestion), ("gone.go", 5, &None));
    assert_eq!(finding.evidence[0].path, "main.go");
    assert_eq!(Vec::from_iter(review.files.iter().map(|file| file.reason.as_deref())), [None, Some("deleted")]);
    assert!(harness.take_turns(Role::Finder).iter().all(|turn| !text_of(turn).contains(TOKEN)));

    let quick = harness.review(change()).await;
    assert!(quick.findings.is_empty() && harness.take_hunk_prompts().is_empty());
}
