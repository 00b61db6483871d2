//! A small repository in which a change breaks an unchanged caller, and a model that reads it as it should.

use std::sync::Arc;

use precedent_analysis::{Policy, SourceFile};
use precedent_domain::Review;
use precedent_engine::{Change, Conversation, Message, ReviewOptions, Snapshot};
use precedent_settings::Effort;
use precedent_snapshot::{KnownFiles, SnapshotReader};
use serde_json::{Value, json};

use crate::fakes::{BAD_CODE, FakeModel, Script, text_of};
use crate::harness::{Harness, bad_change_from_checkout, bad_file_text, context};

pub(crate) const CALLER: &str = "package app\n\nfunc main() {\n\tprint(load(name)[0])\n}\n";
pub(crate) const SUSPICION: &str = "`load` may now return nil, which `main` indexes.";

/// Who is speaking in a conversation.
#[derive(Debug, PartialEq)]
pub(crate) enum Role {
    Trial,
    Finder,
    Verifier,
}

pub(crate) fn role(conversation: &Conversation) -> Role {
    match text_of(conversation) {
        text if text.starts_with("You review") => Role::Finder,
        text if text.starts_with("A reviewer suspects") => Role::Verifier,
        _ => Role::Trial,
    }
}

pub(crate) fn turns_taken(conversation: &Conversation) -> usize {
    conversation.messages.iter().filter(|message| matches!(message, Message::Assistant(_))).count()
}

/// Calls one tool and then answers: as a finder with a suspicion on each file of the group, and as a verifier with "yes".
pub(crate) fn careful_reader(conversation: &Conversation) -> Script {
    match (role(conversation), turns_taken(conversation)) {
        (Role::Trial, _) => Script::Call(vec![("list_folder", json!({"path": "src"}))]),
        (_, 0) if conversation.json_schema.is_empty() => Script::Call(vec![("find_symbol", json!({"name": "load"}))]),
        (Role::Finder, _) => {
            let text = text_of(conversation);
            let paths = text.lines().filter_map(|line| line.strip_prefix("File: "));
            let issue =
                |path| json!({"path": path, "line": 5, "code": BAD_CODE, "category": "logic", "message": SUSPICION});
            Script::Answer(json!({"issues": paths.map(issue).collect::<Value>()}).to_string())
        }
        (Role::Verifier, _) => confirm("print(load(name)[0])"),
    }
}

pub(crate) fn confirm(quote: &str) -> Script {
    let evidence = json!([{"path": "main.go", "line": 3, "code": quote, "why": "It indexes the result."}]);
    Script::Answer(json!({"verdict": "confirmed", "evidence": evidence, "mend": "here"}).to_string())
}

pub(crate) fn talking(talker: fn(&Conversation) -> Script) -> FakeModel {
    FakeModel { talker, ..FakeModel::default() }
}

/// Returns a repository of `load.go` and these other files.
pub(crate) fn repository(others: &[(&str, &str)]) -> Arc<dyn Snapshot> {
    let load = bad_file_text();
    let file =
        |&(path, text): &(&str, &str)| SourceFile { path: path.into(), text: Some(text.into()), hunks: Vec::new() };
    let files = others.iter().chain(&[("load.go", load.as_str())]).map(file).collect();
    Arc::new(SnapshotReader::new(KnownFiles(files), Policy::read(&[]).unwrap().into()))
}

impl Harness {
    /// Reviews the change to `load.go`, beside its caller.
    pub(crate) async fn review_at(&self, effort: Effort) -> Review {
        self.review_in(repository(&[("main.go", CALLER)]), bad_change_from_checkout(), effort).await
    }

    pub(crate) async fn review_in(&self, snapshot: Arc<dyn Snapshot>, change: Change, effort: Effort) -> Review {
        let options = ReviewOptions { effort: Some(effort), explain: true, ..ReviewOptions::default() };
        let mut change = self.engine.analyse(change, options, &|| false).unwrap();
        change.set_snapshot(Ok(snapshot));
        self.engine.review(&context("app"), change, &|_| {}).await
    }

    /// Returns the turns that a role has been asked for since the last call of this, and forgets those of all roles.
    pub(crate) fn take_turns(&self, wanted: Role) -> Vec<Conversation> {
        let turns = std::mem::take(&mut *self.model.turns.lock());
        turns.into_iter().filter(|conversation| role(conversation) == wanted).collect()
    }
}
