//! Past a limit, the refusal is quick; below one, memory stays in bounds.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{Folder, assert_mentions};

/// Runs under caps on memory and processor time, with `head` and then `copies` of `body` as input.
fn capped(
    folder: &Folder,
    line: &str,
    megabytes: usize,
    head: &str,
    body: &str,
    copies: usize,
) -> (Option<i32>, String) {
    let script =
        format!("ulimit -d {}; ulimit -t 60; exec \"$0\" {line} --threads 2", megabytes << 10);
    let mut command = Command::new("sh");
    command.current_dir(&folder.0).args(["-c", &script, env!("CARGO_BIN_EXE_shulin")]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // A refusal closes the pipe.
    let _ = std::iter::once(head)
        .chain(std::iter::repeat_n(body, copies))
        .try_for_each(|text| input.write_all(text.as_bytes()));
    drop(input);
    let done = child.wait_with_output().unwrap();
    (done.status.code(), String::from_utf8_lossy(&done.stderr).into())
}

#[test]
fn input_past_a_limit_is_refused() {
    let folder = Folder::new();
    folder.succeed("train iris.csv --target Species --trees 2 -o model");
    let numbered =
        |count: usize, text: fn(usize) -> String| (0..count).map(text).collect::<String>();
    let (train, letters) = ("train - --target y", "x".repeat(1 << 20));
    let cases = [
        (
            train,
            numbered(1_000_001, |at| format!("c{at},")) + "y\n",
            0,
            "more than 1,000,000 columns",
        ),
        (
            train,
            format!("x,y\nv0,a\n{}", numbered(1_000_001, |at| format!("v{at},b\n"))),
            0,
            "1000001 levels",
        ),
        (
            train,
            format!("x,y\n{}", numbered(10_001, |at| format!("1,c{at}\n"))),
            0,
            "10001 classes",
        ),
        (train, "y,x\na,b\nb,".into(), 11, "line 3, column \"x\": this cell is longer than 10 MB"),
        (
            "predict model -",
            String::from_utf8(folder.read("iris.csv")).unwrap() + "\"",
            usize::MAX,
            "line 152: this row is longer than 100 MB",
        ),
    ];
    for (line, head, copies, problem) in cases {
        let (status, errors) = capped(&folder, line, 1024, &head, &letters, copies);
        assert_mentions(&errors, &[problem]);
        assert_eq!(status, Some(1));
    }
    assert_mentions(
        &capped(&folder, "train iris.csv --target Species --trees 1000001", 256, "", "", 0).1,
        &["--trees"],
    );
}

#[test]
fn predict_streams_more_than_fits_in_memory() {
    let folder = Folder::new();
    folder.write("d.csv", "x,g,y\n1,a,p\n2,b,q\n").succeed("tree d.csv --target y -o model");
    let rows = format!("1,a,{0}\n2,new,{0}\n", "n".repeat(500)).repeat(1000);
    for output in ["p.csv", "p.parquet"] {
        let (status, errors) =
            capped(&folder, &format!("predict model - -o {output}"), 160, "x,g,note\n", &rows, 200);
        assert_eq!((status, errors.lines().count()), (Some(0), 1), "{errors}");
        assert_mentions(&errors, &["200000 cells with a level not seen"]);
        assert_eq!(shulin_io::read_table(folder.path(output)).unwrap().rows(), 400_000);
    }

    // A fault far down the file leaves the old output, and no other file.
    let files = folder.0.path().read_dir().unwrap().count();
    let before =
        folder.write("late.csv", format!("x,g,note\n{}oops,a,\n", rows.repeat(20))).read("p.csv");
    assert_mentions(&folder.run("predict model late.csv -o p.csv").errors, &["line 40002"]);
    assert!(
        folder.read("p.csv") == before && folder.0.path().read_dir().unwrap().count() == files + 1
    );
}

#[test]
#[cfg(target_os = "linux")]
fn too_little_memory_gives_advice_and_leaves_no_file() {
    let folder = Folder::new();
    let row = |at: usize| format!("{},{},{}\n", at * 7919 % 10_007, at % 977, at * 31 % 1009);
    folder.write("d.csv", format!("a,b,y\n{}", (0..60_000).map(row).collect::<String>()));
    folder.succeed("train d.csv --target y --trees 4 -o model");
    let files = || folder.0.path().read_dir().unwrap().count();
    let before = files();
    for (line, megabytes) in [
        ("train d.csv --target y --trees 100000 -o out", 8),
        ("train d.csv --target y --trees 100000 -o out", 70),
        ("predict model d.csv -o out.parquet", 12),
        ("proximity model d.csv --neighbours 5 -o out", 30),
        ("report model d.csv -o out.html", 35),
    ] {
        let (status, errors) = capped(&folder, line, megabytes, "", "", 0);
        assert_mentions(&errors, &["not enough memory", "fewer"]);
        assert_eq!((status, files()), (Some(1), before), "{line}");
    }
    let repeats = folder.run("importance model d.csv --repeats 1000000000");
    assert_mentions(&repeats.errors, &["--repeats", "10000"]);
}
