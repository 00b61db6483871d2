//! Seeded property tests of the parser.

use precedent_diff::{FileChange, Hunk, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Repository, fixture};

const FIXTURES_TO_DAMAGE: &[&str] =
    &["plain", "combined-merge", "quoted-paths", "binary-literal", "diff-ru", "colour", "zero-context"];
/// The bytes that mean something to the parser, and one that is not UTF-8.
const DAMAGING_BYTES: &[u8] = b"\n\r +-@\\\"09,\xff";

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Applies a file's hunks, checking every line against its number on both sides.
fn apply<'a>(file: &'a FileChange, old: &[&'a str]) -> Vec<&'a str> {
    let mut new = Vec::new();
    let mut used = 0;
    for hunk in &file.hunks {
        let start = hunk.old_start().0 as usize - 1;
        new.extend(&old[used..start]);
        used = start;
        for line in hunk.lines() {
            if let Some(number) = line.place.old_line() {
                assert_eq!(old[number.0 as usize - 1], line.text);
                used += 1;
            }
            if let Some(number) = line.place.new_line() {
                new.push(line.text);
                assert_eq!(new.len(), number.0 as usize);
            }
        }
    }
    new.extend(&old[used..]);
    new
}

/// Returns lines that look like a diff's own syntax.
fn awkward_line() -> impl Strategy<Value = &'static str> {
    prop::sample::select(
        &["", "x", "y", "-- a/f", "++ b/f", "@@ -1 +1 @@", "diff --git a/f b/f", "- ", "\\", "z\r"][..],
    )
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_series_turns_the_first_version_into_the_last(
        first in prop::collection::vec(awkward_line(), 40),
        commits in prop::collection::vec(prop::collection::vec((0..30usize, 0..3usize, awkward_line()), 1..4), 1..5),
        context in 0..4u8,
    ) {
        let repository = Repository::new();
        let mut last = first.clone();
        let save = |lines: &[&str]| {
            repository.write("f", &(lines.join("\n") + "\n"));
            repository.commit();
        };
        save(&last);
        for edits in &commits {
            for &(start, length, line) in edits {
                let replaced = start.min(last.len())..(start + length).min(last.len());
                last.splice(replaced, [line]);
            }
            save(&last);
        }
        let series = repository.git(&format!("format-patch --stdout -U{context} HEAD~{}", commits.len()));
        let changes = parse(&series).unwrap();
        prop_assert_eq!(changes.files.first().map_or(first.clone(), |file| apply(file, &first)), last);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn damage_gives_an_error_or_sound_hunks(
        names in prop::collection::vec(prop::sample::select(FIXTURES_TO_DAMAGE), 1..3),
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(DAMAGING_BYTES)), 0..6),
    ) {
        let mut bytes: Vec<u8> = names.into_iter().flat_map(fixture).collect();
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        for file in parse(&bytes).unwrap_or_default().files {
            let numbers = file.hunks.iter().flat_map(Hunk::lines).filter_map(|line| line.place.new_line());
            prop_assert!(numbers.is_sorted_by(|earlier, later| earlier < later));
        }
    }
}
