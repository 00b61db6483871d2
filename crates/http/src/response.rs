//! Reading a response: its body, within a limit, and the pause that it asks for.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::HeaderMap;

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

/// Returns the pause that the headers ask for: in milliseconds as OpenAI and Azure do, in seconds, or until a date.
///
/// The pause may be years long, so the caller must cap it or have a deadline.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number_of = |name, unit: f64| {
        let seconds = text(name)?.parse::<f64>().ok()? * unit;
        (0.0..=f64::from(u32::MAX)).contains(&seconds).then(|| Duration::from_secs_f64(seconds))
    };
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    let until_date = || {
        // The server's own clock is the one that the date was taken from.
        let now = date("date").unwrap_or_else(SystemTime::now);
        Some(date("retry-after")?.duration_since(now).unwrap_or_default())
    };
    let milliseconds = number_of("retry-after-ms", 0.001).or_else(|| number_of("x-ms-retry-after-ms", 0.001));
    milliseconds.or_else(|| number_of("retry-after", 1.0)).or_else(until_date)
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
    fn each_spelling_of_a_pause_is_read() {
        let pause = |name: &str, value: &str| {
            let headers = [(name, value), ("date", "Wed, 21 Oct 2015 07:28:00 GMT")];
            retry_after(&headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect())
        };
        for (name, value, milliseconds) in [
            ("retry-after", "120", 120_000),
            ("retry-after", "1.5", 1500),
            ("retry-after", "Wed, 21 Oct 2015 07:28:09 GMT", 9000),
            ("retry-after", "Wed, 21 Oct 2015 07:00:00 GMT", 0),
            ("retry-after-ms", "250", 250),
            ("x-ms-retry-after-ms", "250", 250),
        ] {
            assert_eq!(pause(name, value), Some(Duration::from_millis(milliseconds)), "{value}");
        }
        for value in ["", "-1", "NaN", "soon", "18446744073709551615"] {
            assert_eq!(pause("retry-after", value), None, "{value}");
        }
    }
}
