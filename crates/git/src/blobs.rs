//! Reads the contents of committed files, many to one `git cat-file` process.

use crate::error::Error;
use crate::repository::Repository;

/// A limit on the size of each file that is read, and on their sizes together.
#[derive(Debug, Clone)]
pub struct ByteBudget {
    max_file_bytes: usize,
    remaining_bytes: usize,
}

impl ByteBudget {
    pub fn new(max_file_bytes: usize, max_total_bytes: usize) -> Self {
        Self { max_file_bytes, remaining_bytes: max_total_bytes }
    }

    /// Deducts a file of this size if it fits, and returns whether it did.
    pub(crate) fn try_spend(&mut self, size: usize) -> bool {
        let fits = size <= self.max_file_bytes && size <= self.remaining_bytes;
        if fits {
            self.remaining_bytes -= size;
        }
        fits
    }
}

/// A blob whose size is known, and whose content has not been read yet.
#[derive(Clone, Copy)]
pub(crate) struct Blob<'a> {
    pub(crate) id: &'a str,
    pub(crate) size: usize,
}

/// What a revision has at a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lookup<T = Vec<u8>> {
    Found(T),
    Missing,
    /// The file does not fit the budget.
    TooLarge,
    /// The path is a symbolic link that leads nowhere, in a circle, or out of the repository.
    BrokenLink,
}

impl Repository {
    /// Returns the content that `revision` has at each of `paths`, in their order.
    ///
    /// A path gives `None` if there is no file there, or if the file does not fit what is left of `budget`. It also
    /// gives `None` if it contains a line feed, because git reads the names one to a line.
    pub async fn read_files(
        &self,
        revision: &str,
        paths: &[&str],
        budget: &mut ByteBudget,
    ) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let lookups = self.look_up(revision, paths, &[], budget).await?;
        Ok(lookups.into_iter().map(Lookup::found).collect())
    }

    /// Does as [`Self::read_files`], but follows symbolic links within `revision`, and says why a path gives nothing.
    pub async fn read_through_links(
        &self,
        revision: &str,
        paths: &[&str],
        budget: &mut ByteBudget,
    ) -> Result<Vec<Lookup>, Error> {
        self.look_up(revision, paths, &["--follow-symlinks"], budget).await
    }

    async fn look_up(
        &self,
        revision: &str,
        paths: &[&str],
        options: &[&str],
        budget: &mut ByteBudget,
    ) -> Result<Vec<Lookup>, Error> {
        let mut names = String::new();
        for path in paths {
            let name = format!("{revision}:{path}");
            // Git answers an empty line with "missing", which keeps the answers in step with the paths.
            if !name.contains('\n') {
                names.push_str(&name);
            }
            names.push('\n');
        }
        let args = [&["cat-file", "--batch-check=%(objectsize) %(objecttype) %(objectname)"], options].concat();
        let listing = self.git(&args).with_stdin(names).bytes().await?;
        let mut unread = listing.as_slice();
        let answers: Vec<_> = paths.iter().map(|_| take_answer(&mut unread, budget)).collect();

        let blobs: Vec<Blob> = answers.iter().cloned().filter_map(Lookup::found).collect();
        let mut contents = self.read_blobs(&blobs).await?.into_iter();
        let with_content = |answer| match answer {
            Lookup::Found(_) => contents.next().flatten().map_or(Lookup::Missing, Lookup::Found),
            Lookup::Missing => Lookup::Missing,
            Lookup::TooLarge => Lookup::TooLarge,
            Lookup::BrokenLink => Lookup::BrokenLink,
        };
        Ok(answers.into_iter().map(with_content).collect())
    }

    /// Returns the content of each blob, or `None` for one that the repository lacks.
    pub(crate) async fn read_blobs(&self, blobs: &[Blob<'_>]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let ids = blobs.iter().flat_map(|blob| [blob.id, "\n"]).collect();
        let output = self.git(&["cat-file", "--batch=-"]).with_stdin(ids).bytes().await?;
        let mut unread = output.as_slice();
        Ok(blobs.iter().map(|blob| take_content(&mut unread, blob.size)).collect())
    }
}

impl<T> Lookup<T> {
    fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Missing | Self::TooLarge | Self::BrokenLink => None,
        }
    }
}

/// Takes one answer from the output of `cat-file --batch-check`.
///
/// An answer is one line. For a link that cannot be followed, that line gives the size of a path which comes after it.
fn take_answer<'a>(unread: &mut &'a [u8], budget: &mut ByteBudget) -> Lookup<Blob<'a>> {
    let line = take_until(unread, b'\n').and_then(|line| str::from_utf8(line).ok()).unwrap_or_default();
    if let Some((kind @ ("dangling" | "loop" | "symlink" | "notdir"), size)) = line.split_once(' ')
        && let Ok(size) = size.parse::<usize>()
    {
        let _path = unread.split_off(..=size);
        return if kind == "notdir" { Lookup::Missing } else { Lookup::BrokenLink };
    }
    match parse_blob(line) {
        Some(blob) if budget.try_spend(blob.size) => Lookup::Found(blob),
        Some(_) => Lookup::TooLarge,
        None => Lookup::Missing,
    }
}

/// Takes the bytes up to and including the first `end`, and returns them without it.
pub(crate) fn take_until<'a>(unread: &mut &'a [u8], end: u8) -> Option<&'a [u8]> {
    let length = unread.iter().position(|&byte| byte == end)?;
    Some(&unread.split_off(..=length)?[..length])
}

/// Parses a line of `cat-file --batch-check`. Returns `None` for a missing object, or one that is not a blob.
fn parse_blob(line: &str) -> Option<Blob<'_>> {
    let (size, id) = line.split_once(" blob ")?;
    Some(Blob { id, size: size.parse().ok()? })
}

/// Takes one answer from the output of `cat-file --batch=-`.
///
/// An answer is a line with a dash, the content, and a line feed. A missing object gets one line that says so instead.
fn take_content(unread: &mut &[u8], size: usize) -> Option<Vec<u8>> {
    if take_until(unread, b'\n')? != b"-" {
        return None;
    }
    let content_and_line_feed = unread.split_off(..=size)?;
    Some(content_and_line_feed[..size].to_vec())
}
