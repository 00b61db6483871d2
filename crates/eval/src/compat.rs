//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use std::ops::RangeInclusive;

use precedent_domain::Suggestion;

use crate::{Attempt, Bug, DataError, Row, ScoredRow};

#[deprecated(note = "renamed to `DataError`")]
pub use crate::DataError as Error;

#[deprecated(note = "renamed to `ScoredRow`")]
pub type Case = ScoredRow;

#[deprecated(note = "renamed to `ConfigurationRun`")]
pub type Cases<C = ScoredRow> = crate::ConfigurationRun<C>;

#[deprecated(note = "renamed to `MAX_DATA_BYTES`")]
pub const MAX_BYTES: usize = crate::MAX_DATA_BYTES;

#[deprecated(note = "use `parse_rows`, which also reports invalid bytes")]
pub fn read_rows(bytes: &[u8]) -> Result<Vec<Row>, DataError> {
    Ok(crate::parse_rows(bytes)?.rows)
}

#[deprecated(note = "use `parse_bugs`, which also reports invalid bytes")]
pub fn read_bugs(bytes: &[u8]) -> Result<Vec<Bug>, DataError> {
    Ok(crate::parse_bugs(bytes)?.rows)
}

impl Attempt {
    #[deprecated(note = "renamed to `from_revision`")]
    pub fn of_revision(row: &Row, revision: &str, patch: Option<&Suggestion>) -> Self {
        Self::from_revision(row, revision, patch)
    }

    #[deprecated(note = "renamed to `from_stored_answer`")]
    pub fn of_stored(row: &Row, revision: &str) -> Self {
        Self::from_stored_answer(row, revision)
    }

    #[deprecated(note = "renamed to `from_comments`")]
    pub fn of_comments<'a>(
        row: &Row,
        comments: impl Iterator<Item = (&'a str, u32, &'a str, Option<&'a Suggestion>)>,
    ) -> Vec<Self> {
        Self::from_comments(row, comments)
    }
}

impl Bug {
    #[deprecated(note = "renamed to `PROGRAM_PATH`")]
    pub const PROGRAM: &str = Self::PROGRAM_PATH;

    #[deprecated(note = "renamed to `fixed_files`")]
    pub fn files(&self) -> Vec<String> {
        self.fixed_files()
    }

    #[deprecated(note = "renamed to `fixed_lines`")]
    pub fn places(&self) -> Vec<(String, RangeInclusive<u32>)> {
        self.fixed_lines()
    }
}

impl Row {
    #[deprecated(note = "renamed to `stored_answer`")]
    pub fn stored(&self, name: &str) -> Option<&str> {
        self.stored_answer(name)
    }

    #[deprecated(note = "renamed to `stored_answer_names`")]
    pub fn stored_names(&self) -> impl Iterator<Item = &str> {
        self.stored_answer_names()
    }
}

pub(crate) mod backtest {
    use std::collections::BTreeSet;

    use precedent_domain::ReviewComment;

    use crate::backtest::{Backtest, BacktestReport, JudgeTrial};

    #[deprecated(note = "renamed to `JudgeResults`")]
    pub type Judged = crate::backtest::JudgeResults;

    #[deprecated(note = "renamed to `BacktestReport`")]
    pub type Report = BacktestReport;

    #[deprecated(note = "renamed to `JudgeTrial`")]
    pub type Trial = JudgeTrial;

    #[deprecated(note = "renamed to `Embeddings`")]
    pub type Vectors = crate::backtest::Embeddings;

    impl Backtest {
        #[deprecated(note = "renamed to `test_query_count`")]
        pub fn queries(&self) -> usize {
            self.test_query_count()
        }

        #[deprecated(note = "renamed to `texts_to_embed`")]
        pub fn texts(&self) -> BTreeSet<String> {
            self.texts_to_embed()
        }

        #[deprecated(note = "renamed to `prose_to_embed`")]
        pub fn proses(&self) -> BTreeSet<String> {
            self.prose_to_embed()
        }

        #[deprecated(note = "renamed to `judge_trials`")]
        pub fn trials(&self, count: usize) -> Vec<(Vec<ReviewComment>, Vec<JudgeTrial>)> {
            self.judge_trials(count)
        }
    }

    impl BacktestReport {
        #[deprecated(note = "renamed to `add_judge_results`")]
        pub fn judge(&mut self, generator: String, judge: String, trials: Vec<JudgeTrial>) {
            self.add_judge_results(generator, judge, trials);
        }
    }
}

pub(crate) mod locating {
    #[deprecated(note = "renamed to `IssueRanks`")]
    pub type Case = crate::locating::IssueRanks;

    #[deprecated(note = "renamed to `LocateReport`")]
    pub type Report = crate::locating::LocateReport;
}

pub(crate) mod repairs {
    #[deprecated(note = "renamed to `RepairResult`")]
    pub type Case = crate::repairs::RepairResult;

    #[deprecated(note = "renamed to `RepairReport`")]
    pub type Report = crate::repairs::RepairReport;
}
