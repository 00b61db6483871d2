//! The backtest on escaped bugs, which are bugs that were merged, and fixed later.
//!
//! An [`EscapedRow`] is a change that brought such a bug, its *culprit*, or else a *control* with no known bug. A judge
//! gives a [`Confirmation`] of what was mined. Each row is reviewed again as a [`Replay`], and an [`EscapedReport`] sums
//! those up.

mod confirmation;
mod render;
mod replay;
mod report;
mod rows;

pub use confirmation::{Confirmation, FixKind, confirmation_prompt, read_confirmation};
pub use replay::Replay;
pub use report::{EscapedReport, ShownRow};
pub use rows::{EscapedRow, LaterFix, case_number, parse_escaped_rows};
