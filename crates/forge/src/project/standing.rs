//! Telling outsiders' comments from the team's.
//!
//! A forge says what someone may do today, and not what they might when they wrote a comment. So the lack of write access
//! makes an outsider only of the author of a current comment. The author of an old one may be former staff.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use precedent_domain::{Exclusion, Standing, is_bot_login};

use crate::comments::LineComment;
use crate::error::Error;
use crate::forge::Forge;
use crate::history::{Access, PullRequestComments};

/// How long a comment is current after its pull request has closed. A weekly sync still sees each one within it.
const MAX_CURRENT_AGE: Duration = Duration::from_hours(8 * 24);

/// What the forge has been asked about each author.
#[derive(Default)]
pub(crate) struct KnownAccess {
    access: Mutex<HashMap<String, Access>>,
    /// Whether each account is a bot's, by its login in lower case.
    bots: Mutex<HashMap<String, bool>>,
}

impl KnownAccess {
    /// Starts with the logins that the settings call bots.
    pub(crate) fn new(bots: Vec<String>) -> Self {
        Self { bots: Mutex::new(bots.into_iter().map(|login| (login, true)).collect()), ..Self::default() }
    }

    pub(super) async fn is_bot(&self, forge: &dyn Forge, login: &str) -> Result<bool, Error> {
        if is_bot_login(login) || is_deleted_account(login) {
            return Ok(is_bot_login(login));
        }
        if let Some(&is_bot) = self.bots.lock().get(&login.to_lowercase()) {
            return Ok(is_bot);
        }
        let is_bot = match forge.is_bot(login).await {
            Err(Error::Refused(..)) => false,
            answer => answer?,
        };
        self.bots.lock().insert(login.to_lowercase(), is_bot);
        Ok(is_bot)
    }

    /// Sets the standing of each comment by a person.
    pub(super) async fn add_standings(&self, forge: &dyn Forge, pull: &mut PullRequestComments) -> Result<(), Error> {
        for LineComment { comment, details, .. } in pull.comments.iter_mut().flatten() {
            if matches!(comment.exclusion(), Some(Exclusion::Own | Exclusion::Bot)) {
                continue;
            }
            if self.is_bot(forge, &comment.author).await? {
                comment.by_bot = true;
                continue;
            }
            let access = self.access(forge, &comment.author).await?;
            let is_current = pull.is_open || is_recent(&comment.created_at);
            // A deleted account keeps no association, whoever it belonged to.
            let is_marked = details.is_marked_as_outsiders && !is_deleted_account(&comment.author);
            comment.standing = standing(access, is_marked, is_current);
        }
        Ok(())
    }

    async fn access(&self, forge: &dyn Forge, login: &str) -> Result<Access, Error> {
        if is_deleted_account(login) {
            return Ok(Access::Unknown);
        }
        if let Some(&access) = self.access.lock().get(login) {
            return Ok(access);
        }
        let access = match forge.access(login).await {
            // A token that can read comments may not be allowed to ask.
            Err(Error::Refused(..)) => Access::Unknown,
            answer => answer?,
        };
        self.access.lock().insert(login.to_owned(), access);
        Ok(access)
    }
}

fn standing(access: Access, is_marked_as_outsiders: bool, is_current: bool) -> Standing {
    match access {
        // GitHub also marks the members of an organisation who keep that private.
        Access::Write => Standing::Trusted,
        Access::ReadOnlyMember => Standing::Outsider,
        Access::Visitor if is_current => Standing::Outsider,
        Access::Visitor | Access::Unknown if is_marked_as_outsiders => Standing::Outsider,
        Access::Visitor | Access::Unknown => Standing::Uncertain,
    }
}

fn is_deleted_account(login: &str) -> bool {
    login.is_empty() || login.eq_ignore_ascii_case("ghost")
}

fn is_recent(time: &str) -> bool {
    DateTime::parse_from_rfc3339(time).is_ok_and(|time| time > Utc::now() - MAX_CURRENT_AGE)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::kind::ForgeKind;
    use crate::test_support::StandIn;

    #[test]
    fn former_staff_and_people_of_unknown_standing_are_no_outsiders() {
        assert_eq!(standing(Access::Visitor, false, false), Standing::Uncertain);
        assert_eq!(standing(Access::Unknown, false, true), Standing::Uncertain);
        assert_eq!(standing(Access::Write, true, true), Standing::Trusted);
    }

    #[test]
    fn a_mark_a_read_only_role_or_a_visitors_current_comment_makes_an_outsider() {
        assert_eq!(standing(Access::Unknown, true, false), Standing::Outsider);
        assert_eq!(standing(Access::ReadOnlyMember, false, false), Standing::Outsider);
        assert_eq!(standing(Access::Visitor, false, true), Standing::Outsider);
    }

    async fn access(kind: ForgeKind, answers: Vec<(&'static str, Value)>) -> Access {
        let project = StandIn::start(kind, answers).await.project;
        KnownAccess::default().access(&*project.forge, "someone").await.unwrap()
    }

    #[tokio::test]
    async fn gitlab_tells_a_reporter_and_a_visitor_from_someone_who_has_left() {
        let with = async |answer| access(ForgeKind::GitLab, vec![("/users", json!([{"id": 7}])), answer]).await;
        assert_eq!(with(("/members/all/7", json!({"access_level": 30}))).await, Access::Write);
        assert_eq!(with(("/members/all/7", json!({"access_level": 20}))).await, Access::ReadOnlyMember);
        assert_eq!(with(("widgets", json!({"visibility": "public"}))).await, Access::Visitor);
        assert_eq!(with(("widgets", json!({"visibility": "private"}))).await, Access::Unknown);
    }

    #[tokio::test]
    async fn a_forge_that_does_not_say_leaves_the_access_unknown() {
        for kind in ForgeKind::ALL {
            assert_eq!(access(kind, Vec::new()).await, Access::Unknown, "{kind:?}");
        }
    }
}
