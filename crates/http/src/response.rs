//! Reading a response: its body, within a limit, and the pause that it asks for.

use std::time::Duration;

use reqwest::Response;
use reqwest::header::{HeaderMap, RETRY_AFTER};

/// Reads a response's body, or returns `None` as soon as that has grown longer than `max_bytes`.
///
/// The response's status and headers can still be read afterwards.
pub async fn read_body(response: &mut Response, max_bytes: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// Returns the pause that a `Retry-After` header asks for in seconds. A header that gives a date is ignored.
///
/// The pause may be years long, so the caller must cap it or have a deadline.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds: u32 = headers.get(RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_body_is_read_only_if_it_fits_the_limit() {
        let response = || Response::from(http::Response::new("12345"));
        assert_eq!(read_body(&mut response(), 5).await.unwrap(), Some(b"12345".to_vec()));
        assert_eq!(read_body(&mut response(), 4).await.unwrap(), None);
    }

    #[test]
    fn retry_after_is_a_whole_number_of_seconds() {
        let pause = |value: &str| retry_after(&HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]));
        assert_eq!(pause("120"), Some(Duration::from_mins(2)));
        for value in ["", "-1", "1.5", "18446744073709551615", "Wed, 21 Oct 2015 07:28:00 GMT"] {
            assert_eq!(pause(value), None, "{value}");
        }
        assert_eq!(retry_after(&HeaderMap::new()), None);
    }
}
