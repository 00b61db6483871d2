//! Turns a refiner's rewrite of some lines into the smallest edit of their file.
//!
//! A model that is asked to copy code with one change also makes slips, and those must not reach a patch.
//! [`PatchTarget::edit`] takes these steps:
//!
//! 1. It drops the lines by which the rewrite runs on past the window (`overrun`).
//! 2. It finds the part of the window that the rewrite stands for, since models leave out the first or last lines and
//!    close open blocks (`alignment`). Code that is missing from the middle is always taken as deleted.
//! 3. It restores the file's indentation and blank lines. Copied lines keep their bytes (`indentation`).
//! 4. It trims the result to the fewest whole lines, in the file's own line endings (`suggestion`).
//! 5. It withholds a patch that would damage the file ([`WithheldReason`]).
//!
//! Some real edits look like slips, and count only if the comment asks for them ([`Intent`]). A patch is never compiled
//! or tested. This crate does no I/O.

mod alignment;
mod blank_lines;
mod compat;
mod indentation;
mod intent;
mod lines;
mod nesting;
mod origin;
mod overrun;
mod rescale;
mod style;
mod suggestion;
mod target;

pub use indentation::reindent;
pub use intent::Intent;
pub use target::{Edit, PatchTarget, WithheldReason};
