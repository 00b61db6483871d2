//! The kinds of problem that a model is asked to look for.

/// Seven kinds of defect, then six kinds of harm to maintenance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    /// Never offered. It stands for any name that a model made up.
    Other,
}

/// How many of them come first, as defects.
pub(crate) const FUNCTIONAL: usize = 7;

/// Each category that is offered, its name, and what the model is told that it means.
pub(crate) const OFFERED: [(Category, &str, &str); 13] = [
    (Category::Functional, "functional", "behaviour that is missing or wrong as a whole"),
    (Category::Logic, "logic", "a wrong condition, computation or control flow"),
    (Category::Check, "check", "an error, result or input that goes unchecked"),
    (Category::Resource, "resource", "state, memory or a handle that is leaked, shared or not initialised"),
    (Category::Interface, "interface", "a wrong use of a function, library or other system"),
    (Category::Timing, "timing", "a race, a deadlock or a wrong order of events"),
    (Category::Support, "support", "a fault in the build, the dependencies or the configuration"),
    (Category::Approach, "approach", "a simpler or faster way exists"),
    (Category::Organization, "organization", "code that is dead, repeated or in the wrong place"),
    (Category::Output, "output", "a misleading message or log line"),
    (Category::Naming, "naming", "a name that misleads"),
    (Category::Layout, "layout", "formatting that hides the meaning"),
    (Category::Documentation, "documentation", "a comment or document that is wrong or needed"),
];

impl Category {
    /// The name in results and fingerprints.
    pub fn name(self) -> &'static str {
        OFFERED.iter().find(|(category, ..)| *category == self).map_or("other", |(_, name, _)| name)
    }

    /// Whether the code may behave wrongly, and is not only harder to maintain.
    pub(crate) fn is_functional(self) -> bool {
        OFFERED[..FUNCTIONAL].iter().any(|(category, ..)| *category == self)
    }

    pub(crate) fn named(name: &str) -> Self {
        let offered = OFFERED.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name.trim()));
        offered.map_or(Self::Other, |(category, ..)| *category)
    }
}
