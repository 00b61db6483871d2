//! Putting a review on its pull request, once. Every try first looks at what is there, because a request that got no
//! answer may have worked.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use precedent_diff::ChangeSet;
use precedent_forge::{Account, Error, Inline, Note, Pull};
use precedent_review::report::{self, Placed};
use precedent_review::{Mark, Review, Said, unsaid};
use tokio::sync::OnceCell;

use super::PullRequest;
use crate::jobs::metrics::DELIVERY;

const TRIES: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Poster<'a> {
    pull: &'a PullRequest,
    account: OnceCell<Account>,
    /// The summary's id, once it is known.
    summary: Option<String>,
}

/// Waits, and says whether to look and try again.
async fn goes_again<T>(outcome: &Result<T, Error>, tries: &mut u32) -> bool {
    *tries += 1;
    let goes_again = matches!(outcome, Err(Error::Failed(_))) && *tries < TRIES;
    if goes_again {
        tokio::time::sleep(PAUSE * *tries).await;
    }
    goes_again
}

impl<'a> Poster<'a> {
    pub(super) fn new(pull: &'a PullRequest) -> Self {
        Self { pull, account: OnceCell::new(), summary: None }
    }

    /// Anyone can write a mark, so only those of our own account count.
    pub(super) async fn account(&self) -> Result<&Account, Error> {
        self.account.get_or_try_init(|| self.pull.project.comments().account()).await
    }

    /// The id and the mark of each of our remarks.
    pub(super) async fn own_remarks(&self) -> Result<Vec<(String, Mark)>, Error> {
        let (account, all) = tokio::try_join!(self.account(), self.pull.project.comments().remarks(self.pull.number))?;
        let own = all.into_iter().filter(|it| account.wrote(&it.author, it.by_bot));
        Ok(own.filter_map(|it| Some((it.id, Mark::read(&it.body)?))).collect())
    }

    /// Those of our comments on lines.
    pub(super) async fn own_marks(&self, all: &[Note]) -> Result<Vec<Mark>, Error> {
        let account = self.account().await?;
        let own = all.iter().map(|it| &it.comment).filter(|it| account.wrote(&it.author, it.by_bot));
        Ok(own.filter_map(|it| Mark::read(&it.body)).collect())
    }

    pub(super) async fn summarise(&mut self, body: &str) -> Result<(), Error> {
        let (comments, number, mut tries) = (self.pull.project.comments(), self.pull.number, 0);
        if let Some(id) = &self.summary {
            match comments.edit_remark(number, id, body).await {
                // Someone has deleted it.
                Err(Error::Refused(404, _)) => {}
                outcome => return outcome,
            }
        }
        loop {
            self.summary =
                self.own_remarks().await?.into_iter().find(|it| matches!(it.1, Mark::Summary { .. })).map(|it| it.0);
            if let Some(id) = &self.summary {
                return comments.edit_remark(number, id, body).await;
            }
            let outcome = comments.add_remark(number, body).await;
            if !goes_again(&outcome, &mut tries).await {
                return outcome.map(|id| self.summary = Some(id));
            }
        }
    }

    /// Comments on the lines of the findings that are no repeats, and adds them to `said`.
    pub(super) async fn comment(
        &self,
        review: &Review,
        at: &Pull,
        change: &ChangeSet,
        said: &mut BTreeSet<Said>,
    ) -> Result<(), Error> {
        let (files, mut tries): (HashMap<_, _>, _) = (change.files.iter().map(|it| (&it.path, it)).collect(), 0);
        while !unsaid(review, said).is_empty() {
            let marks = self.own_marks(&self.pull.project.notes(self.pull.number).await?).await?.into_iter();
            said.extend(marks.filter_map(|mark| if let Mark::Finding(it) = mark { Some(it) } else { None }));
            let placed = unsaid(review, said).into_iter().filter_map(|finding| {
                let file = files.get(&finding.path)?;
                let Placed { place, start, body } = report::inline(review, finding, file, self.pull.dialect())?;
                let (path, old_path) = (file.path.clone(), file.old_path.as_ref().unwrap_or(&file.path).clone());
                Some((Said::new(review, finding), Inline { path, old_path, place, start, body }))
            });
            let (marks, comments): (Vec<_>, Vec<_>) = placed.unzip();
            if comments.is_empty() {
                break;
            }
            let outcome =
                self.pull.project.comments().add_inline(at, &report::heading(review, comments.len()), &comments).await;
            if !goes_again(&outcome, &mut tries).await {
                let refused = outcome?;
                DELIVERY.posted.with_label_values(&["refused"]).inc_by(refused.len() as u64);
                DELIVERY.posted.with_label_values(&["inline"]).inc_by((comments.len() - refused.len()) as u64);
                said.extend(marks.into_iter().enumerate().filter(|(index, _)| !refused.contains(index)).map(|it| it.1));
                break;
            }
        }
        Ok(())
    }
}
