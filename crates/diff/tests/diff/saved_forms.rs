//! A diff means the same after an editor, a mail program or Windows has had it.

use precedent_diff::{Error, parse};

use crate::support::{added_lines, fixture};

const DIFF: &str = "diff --git a/f.py b/f.py\nindex 1111111..2222222 100644\n--- a/f.py\n+++ b/f.py\n\
                    @@ -1,4 +1,4 @@\n import os\n \n-size = 1\n+größe = 2\n end\n";

#[track_caller]
fn check(saved: impl AsRef<[u8]>) {
    assert_eq!(parse(saved.as_ref()), Ok(parse(DIFF.as_bytes()).unwrap()));
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

fn utf32(text: &str, to_bytes: fn(u32) -> [u8; 4]) -> Vec<u8> {
    text.chars().map(u32::from).flat_map(to_bytes).collect()
}

fn mail(headers: &str, body: &str) -> String {
    format!("From: a@example.invalid\nSubject: [PATCH] Resize\n{headers}\n\n{body}")
}

#[test]
fn editors() {
    check(format!("\u{feff}{DIFF}"));
    check(DIFF.replace('\n', "\r\n"));
    check(DIFF.replace('\n', "\r"));
    check(DIFF.replace("\n \n", "\n\n"));
    check(DIFF.trim_end());
    check(format!("\n\n{DIFF}\n\n"));
}

#[test]
fn utf16_with_a_byte_order_mark() {
    let marked = format!("\u{feff}{DIFF}");
    check(utf16(&marked, u16::to_le_bytes));
    check(utf16(&marked, u16::to_be_bytes));
}

#[test]
fn utf32_and_utf16_without_a_mark_are_refused_with_advice() {
    let marked = format!("\u{feff}{DIFF}");
    for saved in [
        utf16(DIFF, u16::to_le_bytes),
        utf16(DIFF, u16::to_be_bytes),
        utf32(DIFF, u32::to_le_bytes),
        utf32(&marked, u32::to_le_bytes),
        utf32(&marked, u32::to_be_bytes),
        vec![0; 100],
    ] {
        let message = parse(&saved).unwrap_err().to_string();
        assert!(message.ends_with("save it as UTF-8"), "{message}");
    }
}

#[test]
fn diffs_joined_in_two_encodings_are_refused() {
    let other = DIFF.replace("f.py", "g.py");
    let marked = format!("\u{feff}{other}");
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        for joined in [
            [DIFF.into(), utf16(&other, to_bytes)],
            [DIFF.into(), utf16(&marked, to_bytes)],
            [utf16(&marked, to_bytes), DIFF.into()],
        ] {
            assert_eq!(parse(&joined.concat()), Err(Error::MixedEncodings));
        }
    }
}

#[test]
fn a_changed_files_own_nul_bytes_stay() {
    let changes = parse(DIFF.replace("größe", "\0\0").as_bytes()).unwrap();
    assert_eq!(added_lines(&changes.files[0]), [(3, "\0\0 = 2".to_owned())]);
}

#[test]
fn pasted_into_a_message() {
    check(format!("Have a look:\n\n```diff\n{DIFF}```\n"));
    check(DIFF.lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect::<String>());
    check(DIFF.lines().map(|line| format!("    {line}\n")).collect::<String>());
}

#[test]
fn quoted_printable_mail() {
    let body = DIFF.replace('=', "=3D").replace("öß", "=C3=B6=\n=C3=9F").replace("\n \n", "\n=20\n");
    check(mail("Content-Transfer-Encoding: quoted-printable", &body));
}

#[test]
fn flowed_mail() {
    let body = DIFF.replace("\n \n", "\n\n").replace("\n ", "\n  ").replace("+größe ", "+größe \n");
    check(mail("Content-Type: text/plain; format=flowed", &body));
}

#[test]
fn base64_attachment() {
    let body = "--x\nContent-Type: text/plain\n\nAttached.\n--x\nContent-Type: text/x-patch\n\
                Content-Transfer-Encoding: base64\n\nLS0tIGEvZgorKysgYi9mCkBAIC0xICsxIEBACi14Cit5Cg==\n--x--\n";
    let changes = parse(mail("Content-Type: multipart/mixed; boundary=x", body).as_bytes()).unwrap();
    assert_eq!(added_lines(&changes.files[0]), [(1, "y".to_owned())]);
}

#[test]
fn a_files_own_carriage_returns_and_colour_codes_stay() {
    let added = |bytes: &[u8]| added_lines(parse(bytes).unwrap().files.last().unwrap()).remove(0).1;
    assert_eq!(added(&fixture("crlf-content")), "retries = 3\r");
    assert_eq!(added(&fixture("crlf-whole-patch")), "retries = 3");
    assert_eq!(added(DIFF.replace("größe", "\x1b[31m").as_bytes()), "\x1b[31m = 2");
}
