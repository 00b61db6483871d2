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
        let mut names = String::new();
        for path in paths {
            let name = format!("{revision}:{path}");
            // Git answers an empty line with "missing", which keeps the answers in step with the paths.
            if !name.contains('\n') {
                names.push_str(&name);
            }
            names.push('\n');
        }
        let args = ["cat-file", "--batch-check=%(objectsize) %(objecttype) %(objectname)"];
        let listing = self.git(&args).with_stdin(names).bytes().await?;
        let listing = String::from_utf8_lossy(&listing);

        let blobs: Vec<Option<Blob>> =
            listing.lines().map(|line| parse_blob(line).filter(|blob| budget.try_spend(blob.size))).collect();
        let found: Vec<Blob> = blobs.iter().flatten().copied().collect();
        let mut contents = self.read_blobs(&found).await?.into_iter();
        Ok(blobs.iter().map(|blob| blob.and_then(|_| contents.next().flatten())).collect())
    }

    /// Returns the content of each blob, or `None` for one that the repository lacks.
    pub(crate) async fn read_blobs(&self, blobs: &[Blob<'_>]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let ids = blobs.iter().flat_map(|blob| [blob.id, "\n"]).collect();
        let output = self.git(&["cat-file", "--batch=-"]).with_stdin(ids).bytes().await?;
        let mut unread = output.as_slice();
        Ok(blobs.iter().map(|blob| take_content(&mut unread, blob.size)).collect())
    }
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
    let header_end = unread.iter().position(|&byte| byte == b'\n')?;
    let header = unread.split_off(..=header_end)?;
    if header != b"-\n" {
        return None;
    }
    let content_and_line_feed = unread.split_off(..=size)?;
    Some(content_and_line_feed[..size].to_vec())
}
