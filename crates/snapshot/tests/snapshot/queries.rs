//! What each query answers.

use precedent_domain::Revision;

use crate::fixture::{Fixture, assert_has};

#[tokio::test]
async fn a_file_is_read_at_either_end_of_the_change() {
    let fixture = Fixture::committed("seq 5 > a.txt", "seq 11 15 > a.txt").await;
    assert_eq!(fixture.read_lines("./a.txt", Revision::Head, 2, 3).await, "a.txt:2 12\n13");
    assert_eq!(fixture.read_lines("a.txt", Revision::Base, 5, 9).await, "The file ends at line 5.\na.txt:5 5");
    assert_has(&fixture.read_lines("a.txt", Revision::Head, 6, 9).await, "The file has 5 lines.");
    assert_has(&fixture.read_lines("a.txt", Revision::Head, 3, 2).await, "no such lines");
}

#[tokio::test]
async fn a_file_reads_the_same_however_it_was_saved() {
    let script =
        r"printf 'a\nb\n' > lf.c; printf '\357\273\277a\r\nb\r\n' > crlf.c; printf '\377\376a\0\n\0b\0\n\0' > wide.c";
    let fixture = Fixture::committed(script, "").await;
    for path in ["lf.c", "crlf.c", "wide.c"] {
        assert_has(&fixture.read(path).await, &format!("{path}:1 a\nb"));
    }
    assert_eq!(fixture.search("^a$", "*lf.c").await, "crlf.c:1 a\nlf.c:1 a");
}

#[tokio::test]
async fn every_answer_is_bounded_and_says_when_it_was_cut() {
    let script = "seq 100000 > long.txt; head -c 100000 /dev/zero | tr '\\0' x > wide.txt; seq 1000000 > huge.txt
        mkdir many; for n in $(seq 300); do echo 'shared_name()' > many/$n.go; done";
    let fixture = Fixture::committed(script, "").await;
    for (answer, words) in [
        (fixture.read("long.txt").await, "cut after line 300 of 100000"),
        (fixture.read("wide.txt").await, "x…"),
        (fixture.read("huge.txt").await, "too large"),
        (fixture.search("7", "long.txt").await, "cut, and lacks"),
        (fixture.search("shared", "").await, "The list was cut"),
        (fixture.symbol("shared_name").await, "The list was cut"),
        (fixture.list("many").await, "cut to the first 200"),
    ] {
        assert_has(&answer, words);
        assert!(answer.len() < 16_000);
    }
}

#[tokio::test]
async fn a_wrong_path_gets_the_nearest_right_ones() {
    let fixture = Fixture::committed("mkdir -p src/cache; touch src/cache/store.rs src/store.go README.md", "").await;
    for wrong in ["cache/store.rs", "/home/me/app/src/cache/store.rs", "SRC/Cache/stores.rs"] {
        let answer = fixture.read(wrong).await;
        assert_eq!(answer.lines().nth(2), Some("src/cache/store.rs"), "{answer}");
    }
    assert_has(&fixture.search("x", "cache").await, "nearest:\nsrc/cache/");
}

#[tokio::test]
async fn a_search_can_be_limited_and_takes_a_broken_pattern_for_text() {
    let fixture = Fixture::committed("mkdir a ab; echo 'open(x)' | tee a/one.c a/two.h ab/three.c", "").await;
    assert_eq!(fixture.search(r"(?i)OPEN\(\w", "a").await, "a/one.c:1 open(x)\na/two.h:1 open(x)");
    assert_eq!(fixture.search(r"\w+\(", "*.c").await, "a/one.c:1 open(x)\nab/three.c:1 open(x)");
    assert_has(&fixture.search("open(", "ab").await, "plain text.\nab/three.c:1");
    assert_has(&fixture.search("--close", "").await, "No line matches.");
}

#[tokio::test]
async fn a_symbols_definition_comes_before_its_uses() {
    let script = r"printf 'package a\n\nfunc run() {\n\tload()\n\treload()\n}\n' > a.go
        printf 'package a\n\n// It reads.\nfunc (s *S) load() {\n\tread()\n}\n\nvar x = 1\n' > z.go
        printf 'class A:\n    def load(self):\n        pass\n\n    def other(self):\n        pass\n' > z.py
        printf 'local function M.load(a)\n  return a\nend\nM.load(1)\n' > z.lua";
    let expected = "z.go:4 (definition) func (s *S) load() {\n\tread()\n}\n\
                    z.lua:1 (definition) local function M.load(a)\n  return a\nend\n\
                    z.py:2 (definition)     def load(self):\n        pass\n\
                    a.go:4 load()\nz.lua:4 M.load(1)";
    assert_eq!(Fixture::committed(script, "").await.symbol("S.load").await, expected);
}

#[tokio::test]
async fn the_history_of_lines_has_their_commits_and_no_later_one() {
    let base = "seq 9 > a.txt; git add .; git commit -qm First; sed -i s/2/two/ a.txt; git commit -qam 'Spell two'
        sed -i s/8/eight/ a.txt";
    let fixture = Fixture::committed(base, "sed -i s/two/TWO/ a.txt").await;
    let messages =
        |answer: String| answer.lines().map(|line| line.split(") ").nth(1).unwrap().to_owned()).collect::<Vec<_>>();
    assert_eq!(messages(fixture.history("a.txt", Revision::Base, 2).await), ["Spell two", "First"]);
    assert_eq!(messages(fixture.history("a.txt", Revision::Head, 2).await), ["Change", "Spell two", "First"]);
}

#[tokio::test]
async fn the_working_trees_edits_are_the_head_also_in_a_sparse_checkout() {
    let base = "mkdir far; echo 'word old' | tee edited.txt gone.txt far/kept.txt";
    let edits = "echo 'word new' > edited.txt; git rm -q gone.txt; mkdir new; echo word > new/added.txt; git add new";
    for sparse in ["", "git sparse-checkout set new;"] {
        let change = format!("{sparse} {edits}");
        let fixture = Fixture::uncommitted(base, &change, &["edited.txt", "new/added.txt"], &["gone.txt"]).await;
        let mut matches: Vec<_> = fixture.search("word", "").await.lines().map(str::to_owned).collect();
        matches.sort();
        assert_eq!(matches, ["edited.txt:1 word new", "far/kept.txt:1 word old", "new/added.txt:1 word"]);
        assert_eq!(fixture.list(".").await, "This folder has 3 names.\nedited.txt\nfar/\nnew/");
        assert_has(&fixture.read("gone.txt").await, "no such path");
        assert_has(&fixture.read_lines("gone.txt", Revision::Base, 1, 1).await, "word old");
    }
}

#[tokio::test]
async fn a_branchs_commits_are_history_for_a_working_tree_that_has_not_edited_the_file_since() {
    let change = "echo b | tee kept.txt edited.txt; git commit -qam Branch; echo c > edited.txt";
    let fixture =
        Fixture::uncommitted("echo a | tee kept.txt edited.txt", change, &["kept.txt", "edited.txt"], &[]).await;
    assert_has(&fixture.history("kept.txt", Revision::Head, 1).await, "Branch");
    assert_has(&fixture.history("edited.txt", Revision::Head, 1).await, "no history yet");
}

#[tokio::test]
async fn a_stray_nul_hides_no_caller() {
    let fixture = Fixture::committed(r"printf '// \0\nload();\n' > a.c; printf '\0\0\0load' > a.bin", "").await;
    assert_eq!(fixture.search("load", "").await, "a.c:2 load();");
}
