//! The diffs, histories and checkouts that several tests use.

use super::sandbox::Sandbox;

pub(crate) const EXAMPLE_DIFF: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/change.diff");
pub(crate) const EXAMPLE_HISTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/history.jsonl");
pub(crate) const EXAMPLE_REPO: &str = "git.example.com/acme/widgets";

/// Returns a diff that adds one line, which ignores an error, to each of these files.
pub(crate) fn diff_of(paths: &[&str]) -> String {
    let hunk = "@@ -1,2 +1,3 @@\n func read(path string) {\n+\tfile, _ := os.Open(path)\n }\n";
    paths.iter().map(|path| format!("--- a/{path}\n+++ b/{path}\n{hunk}")).collect()
}

/// Makes a checkout whose working tree adds a call of an old API to `remove.go`, and one of the new API to `create.go`.
///
/// It also turns on neighbouring and similar context.
pub(crate) async fn checkout_with_api_change(sandbox: &mut Sandbox) {
    let waits = "\twait()\n".repeat(5);
    let remove = |call: &str| {
        format!("package e2e\n\nfunc Remove(path string) {{\n\tlog.start()\n{waits}{call}\tlog.stop()\n}}\n")
    };
    let create = |call: &str| format!("package e2e\n\n{}func Create(b Build) {{\n{call}}}\n", filler("alpha"));
    let count = |call: &str| format!("package e2e\n\n{}func Count() {{\n{call}}}\n", filler("beta"));
    sandbox.set("context.similar", "true").set("context.neighbouring", "true");
    sandbox.shell("git init --quiet --initial-branch=main").await;
    sandbox.write("remove.go", remove(""));
    sandbox.write("create.go", create(""));
    sandbox.write("count.go", count(""));
    sandbox.shell("git add . && git commit -qm 'Start'").await;
    sandbox.write("remove.go", remove("\tfile, _ := client.JobsV1alpha1().Builds(space).Delete(path)\n"));
    sandbox.write("create.go", create("\tmade, err := client.JobsV1beta1().Builds(space).Create(b)\n"));
    sandbox.write("count.go", count("\tclient.Count(space)\n"));
}

/// Returns three functions that are long enough to be blocks of their own, and have nothing in common.
fn filler(name: &str) -> String {
    let function = |number| {
        let body = format!("\t{name}{number}.tick()\n").repeat(12);
        format!("func {name}{number}() {{\n{body}}}\n\n")
    };
    (0..3).map(function).collect()
}
