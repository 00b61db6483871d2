//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use precedent_domain::Window;

use crate::{Edit, PatchTarget};

impl PatchTarget<'_> {
    #[deprecated(note = "renamed to `edit_for_comment`")]
    pub fn edit_as_asked(&self, window: &Window<'_>, revised: &str, comment: &str) -> Edit {
        self.edit_for_comment(window, revised, comment)
    }
}
