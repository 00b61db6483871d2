//! Who is heeded on a pull request. The forge is asked about each person only once.

use std::collections::HashMap;

use precedent_forge::{Error, Project};

pub(super) struct Writers<'a> {
    project: &'a Project,
    known: HashMap<String, bool>,
}

impl<'a> Writers<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        Self { project, known: HashMap::new() }
    }

    /// Returns whether someone has write access. If the forge refuses to say, they have none.
    pub(super) async fn include(&mut self, login: &str) -> Result<bool, Error> {
        if let Some(&known) = self.known.get(login) {
            return Ok(known);
        }
        let has_access = match self.project.comments().may_write(login).await {
            Err(Error::Refused(..)) => false,
            answer => answer?,
        };
        self.known.insert(login.to_owned(), has_access);
        Ok(has_access)
    }

    /// Returns whether someone has write access, and is no bot.
    pub(super) async fn include_person(&mut self, login: &str) -> Result<bool, Error> {
        Ok(self.include(login).await? && !self.project.is_bot(login).await?)
    }
}
