//! The kinds of problem that a model is asked to look for.

/// A kind of problem. The first seven are defects, and the next six make code harder to maintain.
///
/// [`Self::CHECKLIST`] gives the meaning of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    Functional,
    Logic,
    Check,
    Resource,
    Interface,
    Timing,
    Support,
    Approach,
    Organization,
    Output,
    Naming,
    Layout,
    Documentation,
    /// Any category that a model made up. Models are never offered this one.
    Other,
}

impl Category {
    /// The categories that a model is offered, each with the meaning that its prompt gives. The defects come first.
    pub const CHECKLIST: [(Self, &str); 13] = [
        (Self::Functional, "behaviour that is missing or wrong as a whole"),
        (Self::Logic, "a wrong condition, computation or control flow"),
        (Self::Check, "an error, result or input that goes unchecked"),
        (Self::Resource, "state, memory or a handle that is leaked, shared or not initialised"),
        (Self::Interface, "a wrong use of a function, library or other system"),
        (Self::Timing, "a race, a deadlock or a wrong order of events"),
        (Self::Support, "a fault in the build, the dependencies or the configuration"),
        (Self::Approach, "a simpler or faster way exists"),
        (Self::Organization, "code that is dead, repeated or in the wrong place"),
        (Self::Output, "a misleading message or log line"),
        (Self::Naming, "a name that misleads"),
        (Self::Layout, "formatting that hides the meaning"),
        (Self::Documentation, "a comment or document that is wrong or needed"),
    ];

    /// The number of categories at the start of [`Self::CHECKLIST`] that are defects.
    pub const DEFECT_COUNT: usize = 7;

    /// Returns the category that a model named, in any case, or [`Self::Other`] if it made the name up.
    pub fn from_name(name: &str) -> Self {
        let mut offered = Self::CHECKLIST.into_iter().map(|(category, _)| category);
        offered.find(|category| category.name().eq_ignore_ascii_case(name.trim())).unwrap_or(Self::Other)
    }

    /// Returns the name that results and fingerprints use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns whether the code may behave wrongly, and is not only harder to maintain.
    pub fn is_defect(self) -> bool {
        Self::CHECKLIST[..Self::DEFECT_COUNT].iter().any(|(category, _)| *category == self)
    }
}
