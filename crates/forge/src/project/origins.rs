//! Putting comments that a forge has moved back where they were written.

use std::collections::BTreeMap;

use precedent_history::FileVersions;

use super::outcomes::fetch_text;
use crate::changes::Changes;
use crate::comments::{LineComment, Origin, line_range};
use crate::error::Error;

pub(super) async fn trace_back(forge: &dyn Changes, comments: Vec<&mut LineComment>) -> Result<(), Error> {
    // The comments whose line is not known, by their file, their first commit and their present one.
    let mut untraced = BTreeMap::<_, Vec<_>>::new();
    for comment in comments {
        match comment.details.origin.clone() {
            Origin::Earlier { commit, line: Some(line) } => move_to(comment, &commit, line),
            Origin::Earlier { commit, line: None } => {
                untraced.entry((comment.path.clone(), commit, comment.commit.clone())).or_default().push(comment);
            }
            Origin::Here | Origin::Unknown => {}
        }
    }
    for ((path, first_commit, present_commit), comments) in untraced {
        let texts =
            tokio::try_join!(fetch_text(forge, &path, &first_commit), fetch_text(forge, &path, &present_commit))?;
        let (Some(first_text), Some(present_text)) = texts else { continue };
        let versions = FileVersions::new(&first_text, &present_text);
        for comment in comments {
            if let Some(line) = versions.earlier_line(*comment.lines.end()) {
                move_to(comment, &first_commit, line);
            }
        }
    }
    Ok(())
}

fn move_to(comment: &mut LineComment, commit: &str, last_line: u32) {
    let further_lines = comment.lines.end() - comment.lines.start();
    comment.lines = line_range(last_line.saturating_sub(further_lines), last_line);
    commit.clone_into(&mut comment.commit);
    comment.details.origin = Origin::Here;
}
