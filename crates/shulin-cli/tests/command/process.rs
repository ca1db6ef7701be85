//! Pipes, signals and full disks.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Folder, assert_mentions};

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::new();
    folder.succeed("train iris.csv --target Species --trees 5 -o model");
    for line in
        ["predict model iris.csv --oob --json", "show model", "train iris.csv --target Species"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = folder.command(line).stdout(writer).output().unwrap();
        assert!(
            done.status.success() && !String::from_utf8_lossy(&done.stderr).contains("error"),
            "{line}"
        );
    }
}

#[test]
fn an_interrupt_leaves_the_old_model_and_nothing_else() {
    let folder = Folder::new();
    let rows: String = (0..20_000_u64)
        .map(|row| format!("{row},{},{}\n", row * 7919 % 10_007, row * row % 9973))
        .collect();
    folder.write("large.csv", format!("id,x,y\n{rows}")).write("model", "old");
    let files = || folder.0.path().read_dir().unwrap().count();
    let before = files();
    let mut child = folder
        .command("train large.csv --target y --trees 1000000 -o model")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The warning about the identifier comes just before growing starts.
    let mut errors = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_mentions(&errors.next().unwrap().unwrap(), &["left out column"]);
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!((folder.read("model"), files()), (b"old".to_vec(), before));
}

#[test]
fn a_failed_write_leaves_the_old_file() {
    let folder = Folder::new();
    folder.write("model", "old");
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" train iris.csv --target Species -o model";
    let done = Command::new("sh")
        .current_dir(&folder.0)
        .args(["-c", script, env!("CARGO_BIN_EXE_shulin")])
        .output()
        .unwrap();
    assert_mentions(&String::from_utf8_lossy(&done.stderr), &["model: cannot write it"]);
    assert_eq!(
        (done.status.code(), folder.read("model"), folder.0.path().read_dir().unwrap().count()),
        (Some(1), b"old".to_vec(), 6)
    );
}
