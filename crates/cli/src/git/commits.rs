//! Commits' messages, and whether they are signed.

use precedent_proto::v1::Commit;

use super::Checkout;
use crate::exit::Failure;

impl Checkout {
    /// The latest `most` commits of `range` that are not merges, oldest first.
    pub(super) async fn commits(&self, most: usize, range: &[&str]) -> Result<Vec<Commit>, Failure> {
        let limit = format!("--max-count={most}");
        let options = ["rev-list", "--reverse", "--no-merges", &limit, "--encoding=UTF-8", "--header"];
        let log = self.line(&[&options[..], range, &["--"]].concat()).await?;
        Ok(log.split('\0').filter_map(commit).collect())
    }
}

/// Reads an id, the commit's headers, a blank line, and its message indented by four.
fn commit(entry: &str) -> Option<Commit> {
    let (headers, message) = entry.split_once("\n\n").unwrap_or((entry, ""));
    let has = |start: &str, part: &str| headers.lines().any(|line| line.starts_with(start) && line.contains(part));
    let message: Vec<_> = message.lines().map(|line| line.strip_prefix("    ").unwrap_or(line)).collect();
    Some(Commit {
        id: headers.lines().next()?.to_owned(),
        message: message.join("\n").trim_end().to_owned(),
        // A forge signs the commits that it makes, which says nothing of the team's habit.
        signed: (!has("committer ", "<noreply@")).then(|| has("gpgsig", "")),
    })
}
