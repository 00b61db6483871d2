//! The changes to the declarations of source files, as the digest shows them.

use crate::support::{details, diff_only, with_files};

/// Returns the old file and the new one. A line of `source` that starts with `-` is only in the old, and one with `+`
/// only in the new.
fn versions(source: &str) -> [String; 2] {
    ['+', '-'].map(|other_marker| {
        let lines = source.lines().skip(1).filter(|line| !line.starts_with(other_marker));
        lines.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
    })
}

/// Checks the digest's lines, which must be the same from a bare diff as from whole files.
#[track_caller]
fn check(path: &str, source: &str, expected: &[&str]) {
    let [old, new] = versions(source);
    assert_eq!(details(with_files(&[(path, &old, &new)])), expected, "from whole files");
    assert_eq!(details(diff_only(&[(path, &old, &new)])), expected, "from the diff");
}

#[test]
fn go() {
    let source = r#"
 package store
 import (
-	"math/rand"
+	"crypto/rand"
 )
-const Limit = 5
+const Limit = 9
 type Store struct {
-	size int
+	size int64
+	Name string
 }
+type Reader interface {
+	Read(key string) error
+}
-func old() {}
 func (s *Store[T]) Get(
+	ctx context.Context,
 	key string,
-) string {
+) (string, error) {
 	return key
 }
 func sum() int {
-	total := 1
+	total := 2
 	return total
 }"#;
    let expected = [
        "- func old()",
        "~ Store.size: size int → size int64",
        "~ Store.Get: added parameter ctx context.Context; returns string → (string, error)",
        "+ type Reader interface",
        "+ Reader: Read(key string) error",
        "~ body of sum",
        "~ Limit: 5 → 9",
        "+ Store: Name string",
        r#"+ import "crypto/rand""#,
        r#"- import "math/rand""#,
    ];
    check("store.go", source, &expected);
}

#[test]
fn python() {
    let source = "
-from os import path
+from os import path, sep
 class Job(Base):
+    retries: int = 3
     @property
-    def name(self):
+    def name(self) -> str:
         return 1
     def run(self, a):
-        x = 1
+        x = 2
+async def main(): pass";
    let expected = [
        "~ Job.name: returns nothing → str",
        "+ async def main()",
        "~ body of Job.run",
        "+ Job: retries: int = 3",
        "+ import sep from os",
    ];
    check("job.py", source, &expected);
}

#[test]
fn rust() {
    let source = "
-use std::{fs, io};
+use std::{fs, net};
+pub struct Point {
+    x: i32,
+    y: i32,
+}
 enum Shape {
-    Square,
     Circle(f64),
 }
 impl<'a> Parser<'a> {
-    fn next(&mut self) {
+    pub fn next(&mut self) {
         step();
     }
 }";
    let expected = [
        "- Shape: Square",
        "~ Parser.next: fn next(&mut self) → pub fn next(&mut self)",
        "+ pub struct Point { x, y }",
        "+ import std::net",
        "- import std::io",
    ];
    check("lib.rs", source, &expected);
}

#[test]
fn typescript_and_javascript() {
    let source = "
+import { a } from './a';
 export interface Options {
-  size: number;
+  size?: number;
 }
-export const load = async (id: string) => {
+export const load = async (id: number) => {
   return id;
 };
 class Cache {
   get(key) {
-    const hit = 1;
+    const hit = 2;
   }
 }";
    let expected = [
        "~ Options.size: size: number → size?: number",
        "~ load: parameter id: string → id: number",
        "~ body of Cache.get",
        "+ import a from './a'",
    ];
    check("load.ts", source, &expected);
    check("view.jsx", "\n import x from 'x';\n+function View(props) { return <p/>; }", &["+ function View(props)"]);
}

#[test]
fn java_with_overloads() {
    let source = "
+import java.util.List;
 public class Shop {
-    private int count;
+    void add(List<Item> items) {
+        all(items);
+    }
     void add(Item item) {
-        int n = 1;
+        int n = 2;
     }
 }";
    let [old, new] = versions(source);
    let expected = [
        "- Shop: private int count",
        "+ Shop: void add(List<Item> items)",
        "~ body of Shop.add",
        "+ import java.util.List",
    ];
    assert_eq!(details(with_files(&[("Shop.java", &old, &new)])), expected);
    assert_eq!(details(diff_only(&[("Shop.java", &old, &new)]))[..2], expected[..2]);
}

#[test]
fn c_and_cpp() {
    let source = "
+#include <stdio.h>
 struct buffer {
+    void (*on_full)(int);
 };
-static char *copy(const char *s)
+static char *copy(const char *s, size_t n)
 {
     return 0;
 }";
    let expected = ["~ copy: added parameter size_t n", "+ buffer: void (*on_full)(int)", "+ import <stdio.h>"];
    check("buffer.c", source, &expected);
    let source = "
 class Queue {
  public:
-  int size();
+  size_t size() const;
 };
 void Queue::clear() {
-  a();
+  b();
 }";
    check("queue.cc", source, &["~ Queue.size: int size() → size_t size() const", "~ body of Queue::clear"]);
}

#[test]
fn moving_and_reformatting_change_no_declaration() {
    let filler = "// filler\n".repeat(10);
    let old = format!("fn a(x: u8) {{}}\n{filler}fn b() {{}}\n");
    let new = format!("{filler}fn b() {{}}\nfn a(\n    x: u8,\n) {{}}\n");
    for input in [with_files, diff_only].map(|input_of| input_of(&[("a.rs", &old, &new)])) {
        assert!(details(input).iter().all(|line| line.starts_with('|')), "it falls back to the first lines");
    }
}

#[test]
fn a_hunk_deep_in_a_class_declares_none_of_its_local_variables() {
    let body = "        step();\n".repeat(8);
    let class = |line| format!("class A {{\n    void run() {{\n{body}        {line}\n{body}    }}\n}}\n");
    assert_eq!(
        details(diff_only(&[("A.java", &class("int removed = 1;"), &class("int added = 1;"))])),
        ["|- int removed = 1;", "|+ int added = 1;"]
    );
}

#[test]
fn a_file_that_disagrees_with_the_diff_is_not_used() {
    let mut input = diff_only(&[("a.go", "package a\nfunc a() {}\n", "package a\nfunc a() {}\nfunc b() {}\n")]);
    input.files = with_files(&[("a.go", "x\n", "package a\nfunc other() {}\nfunc c() {}\n")]).files;
    assert_eq!(details(input), ["+ func b()"]);
}

#[test]
fn one_change_to_a_declaration_is_neither_hidden_nor_taken_for_another() {
    for (path, old, new, expected) in [
        ("a.c", "int g(void);", "char *g(void);", "~ g: returns int → char *"),
        ("a.c", "int f(void);\nint f(void) { a(); }", "int f(void) { a(); }", "|- int f(void);"),
        ("a.py", "def g(a): pass", "async def g(a, b): pass", "~ g: def g(a) → async def g(a, b)"),
        ("a.go", "type S struct { B, C string }", "type S struct { B string }", "- S: C string"),
        ("A.java", "class A { int p, q; }", "class A { int p; }", "- A: int q"),
        ("a.go", "func init() { a() }", "func init() { b() }\nfunc init() { a() }", "+ func init()"),
    ] {
        assert_eq!(details(with_files(&[(path, old, new)])), [expected]);
    }
}

#[test]
fn code_in_a_comment_or_string_that_starts_or_ends_outside_the_hunk_is_not_removed() {
    let filler = "\n".repeat(8);
    for (path, start, code, end) in [
        ("a.go", "const source = `", "func gone() {}", "`"),
        ("a.c", "/*", "int gone(void);", "*/"),
        ("a.py", "SOURCE = \"\"\"", "def gone(): pass", "\"\"\""),
        ("a.rs", "const SOURCE: &str = r#\"", "fn gone() {}", "\"#;"),
    ] {
        for (above, below) in [("\n", filler.as_str()), (filler.as_str(), "\n")] {
            let [old, new] =
                [format!("{code}\n"), String::new()].map(|inner| format!("{start}{above}{inner}{below}{end}\n"));
            let found = details(diff_only(&[(path, &old, &new)]));
            assert!(found.iter().all(|line| !line.starts_with('-')), "{path}: {found:?}");
        }
        let [old, new] = [format!("{code}\n"), String::new()].map(|after| format!("{start}\nx\n{end}\n{after}"));
        assert!(details(diff_only(&[(path, &old, &new)]))[0].starts_with("- "), "{path}: what follows it is code");
    }
}
