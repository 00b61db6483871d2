//! The two kinds of reader that a process's telemetry can have.

/// The reader of the log, who decides its default filter and format, and the service's name in traces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Someone who ran a command and awaits its result, which names every problem.
    User,
    /// Someone who runs the service of this role.
    Operator(&'static str),
}
