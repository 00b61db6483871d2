//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

#[deprecated(note = "renamed to `ContextIndex`")]
pub type Library = crate::ContextIndex;

#[deprecated(note = "renamed to `ContextKinds`")]
pub type Kinds = crate::ContextKinds;

#[deprecated(note = "renamed to `MAX_CONTEXT_LINES`")]
pub const MAX_LINES: usize = crate::MAX_CONTEXT_LINES;

pub(crate) mod semantic {
    #[deprecated(note = "renamed to `QueryPlan`")]
    pub use crate::semantic::QueryPlan as Plan;

    #[deprecated(note = "renamed to `LspResults`")]
    pub type Findings = crate::semantic::LspResults;

    #[deprecated(note = "renamed to `ResolveOptions`")]
    pub type Options<'a> = crate::semantic::ResolveOptions<'a>;
}
