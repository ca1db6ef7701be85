//! Where outputs go: standard output, descriptors, links, pipes, and places that refuse them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::Value;

use crate::{Folder, assert_mentions};

const TRAIN: &str = "train iris.csv --target Species --trees 5";

fn with_model() -> Folder {
    let folder = Folder::new();
    folder.succeed(&format!("{TRAIN} -o model"));
    folder
}

/// Runs a script in which `shulin` is the command, and returns its exit status.
fn shell(folder: &Folder, script: &str) -> i32 {
    let script = format!("shulin() {{ \"$0\" \"$@\"; }}; {script}");
    let mut bash = Command::new("bash");
    bash.current_dir(&folder.0).args(["-c", &script, env!("CARGO_BIN_EXE_shulin")]);
    bash.output().unwrap().status.code().unwrap()
}

#[test]
fn a_descriptor_is_added_to_and_never_replaced() {
    let folder = with_model();
    let rows = folder.succeed("predict model iris.csv --oob").output;
    symlink("/dev/stdout", folder.path("to-output")).unwrap();
    symlink("/dev/fd/3", folder.path("to-third")).unwrap();
    let mut endings = vec![
        "/dev/stdout >> log",
        "/dev/fd/1 >> log",
        "/dev/stderr 2>> log",
        "/dev/fd/3 3>> log",
        "to-output >> log",
        "to-third 3>> log",
        "log >> log",
        "/dev/fd/3 3>&1 >/dev/null | cat >> log",
    ];
    endings.extend(cfg!(target_os = "linux").then_some("/proc/self/fd/3 3>> log"));
    for ending in endings {
        folder.write("log", "earlier\n");
        assert_eq!(shell(&folder, &format!("shulin predict model iris.csv --oob -o {ending}")), 0);
        let log = String::from_utf8(folder.read("log")).unwrap();
        assert!(log.starts_with("earlier\n") && log.contains(&rows), "{ending}");
    }
    let script = "{ echo a; shulin predict model iris.csv --oob -o /dev/stdout; echo z; } > log";
    shell(&folder, script);
    assert_eq!(folder.read("log"), format!("a\n{rows}z\n").into_bytes());
}

#[test]
fn a_descriptor_that_is_closed_or_for_reading_or_an_input_is_refused() {
    let folder = with_model();
    let before = (folder.read("iris.csv"), folder.read("cars.csv"));
    for ending in ["/dev/fd/9", "/dev/fd/3 3< cars.csv", "/dev/fd/3 3>> iris.csv", "- >> iris.csv"]
    {
        assert_ne!(shell(&folder, &format!("shulin predict model iris.csv -o {ending}")), 0);
    }
    assert!((folder.read("iris.csv"), folder.read("cars.csv")) == before);
}

#[test]
fn a_named_pipe_gets_the_whole_output() {
    let folder = with_model();
    let script = format!("mkfifo pipe; cat pipe > copy & shulin {TRAIN} -o pipe; wait");
    assert_eq!(shell(&folder, &script), 0);
    assert!(folder.read("copy") == folder.read("model"));
    assert_eq!(folder.run(&format!("{TRAIN} -o pipe --report ./pipe")).status, 2);
}

#[test]
fn a_dangling_link_is_followed() {
    let folder = with_model();
    fs::create_dir(folder.path("store")).unwrap();
    symlink("store/second", folder.path("first")).unwrap();
    symlink("new", folder.path("store/second")).unwrap();
    assert_mentions(
        &folder.run(&format!("{TRAIN} -o first --report store/new")).errors,
        &["would replace another"],
    );
    folder.succeed(&format!("{TRAIN} -o first"));
    assert!(folder.path("first").is_symlink() && folder.path("store/second").is_symlink());
    assert!(folder.read("store/new") == folder.read("model"));

    symlink("circle", folder.path("circle")).unwrap();
    symlink("absent/model", folder.path("astray")).unwrap();
    for link in ["circle", "astray"] {
        assert_mentions(&folder.run(&format!("{TRAIN} -o {link}")).errors, &["cannot write it"]);
        assert!(folder.path(link).is_symlink());
    }
}

#[test]
fn an_output_on_standard_output_is_never_mixed_with_the_summary() {
    let folder = with_model();
    for (line, file) in [
        (&*format!("{TRAIN} -o"), "copy"),
        ("tree iris.csv --target Species -o", "tree"),
        ("export model -o", "model.onnx"),
        ("importance model iris.csv --by-row", "rows.csv"),
        ("importance model iris.csv --plot", "bars.svg"),
        ("show model --tree 1 --plot", "tree.svg"),
    ] {
        for (name, json) in [("-", ""), ("/dev/stdout", "--json")] {
            folder.succeed(&format!("{line} {file} {json}"));
            let done = folder.command(&format!("{line} {name} {json}")).output().unwrap();
            assert!(done.status.success() && done.stdout == folder.read(file), "{line} {name}");
            assert!(!done.stderr.is_empty(), "the summary is on standard error");
        }
    }
    for line in [&format!("{TRAIN} --report /dev/stdout"), "report model iris.csv -o - --json"] {
        let page = folder.succeed(line).output;
        assert!(page.starts_with("<!doctype html>") && page.trim_end().ends_with("</html>"));
    }
    let summary = folder.command("export model -o - --json").output().unwrap().stderr;
    let summary: Value = serde_json::from_slice(&summary).unwrap();
    assert_eq!(summary["bytes"], folder.read("model.onnx").len());
}

#[test]
fn two_outputs_cannot_share_standard_output() {
    let folder = with_model();
    for line in [
        &format!("{TRAIN} -o - --report /dev/stdout"),
        "importance model iris.csv --by-row /dev/fd/1 --plot -",
        "show model --tree 1 --format dot --plot -",
        "tree iris.csv --target Species --format dot --plot -",
        "effects model iris.csv --plot -",
        "proximity model iris.csv --plot -",
    ] {
        let run = folder.run(line);
        assert_eq!((run.status, &*run.output), (2, ""), "{line}");
        assert_mentions(&run.errors, &["two outputs"]);
    }
    let discarding = format!("shulin {TRAIN} -o /dev/null --report /dev/null > /dev/null");
    assert_eq!(shell(&folder, &discarding), 0);
}

#[test]
fn a_model_may_have_any_name_and_is_refused_a_terminal_before_training() {
    let folder = Folder::new();
    folder.succeed(&format!("{TRAIN} -o model.zip"));
    assert_eq!(folder.run_on_terminal("train absent --target y -o -").0, 2);
}

#[test]
fn a_terminal_gets_no_binary_output() {
    let folder = with_model();
    symlink("/dev/stdout", folder.path("screen.png")).unwrap();
    for line in [
        &format!("{TRAIN} -o -"),
        "export model -o /dev/stdout",
        "show model --tree 1 --plot screen.png",
    ] {
        assert_eq!(folder.run_on_terminal(line), (2, String::new()), "{line}");
    }
}

/// No input exists, so a complaint about the output shows that nothing was read before it.
#[test]
fn an_output_that_cannot_be_written_is_found_before_any_work() {
    let folder = Folder::new();
    // Not even root may make a file in these.
    let closed = if cfg!(target_os = "linux") { "/proc" } else { "/System" };
    let outputs = [
        ("train absent --target y -o", "model", None),
        ("train absent --target y --report", "page.html", Some("pdf")),
        ("train absent --target y --plot", "plot.svg", Some("jpg")),
        ("tree absent --target y -o", "model", None),
        ("tree absent --target y --report", "page.html", Some("pdf")),
        ("tree absent --target y --plot", "plot.svg", Some("jpg")),
        ("predict absent absent -o", "rows.csv", Some("xlsx")),
        ("predict absent absent --json -o", "rows.json", Some("parquet")),
        ("evaluate absent absent --plot", "plot.svg", Some("jpg")),
        ("curves absent absent --rows 1 --plot", "plot.svg", Some("jpg")),
        ("neighbours absent absent -o", "rows.csv", Some("xlsx")),
        ("importance absent absent --by-row", "rows.csv", Some("xlsx")),
        ("importance absent absent --plot", "plot.svg", Some("jpg")),
        ("proximity absent absent -o", "rows.csv", Some("xlsx")),
        ("proximity absent absent --plot", "plot.svg", Some("jpg")),
        ("explain absent absent -o", "rows.csv", Some("xlsx")),
        ("effects absent absent -o", "rows.csv", Some("xlsx")),
        ("effects absent absent --plot", "plot.svg", Some("jpg")),
        ("impute absent -o", "rows.csv", Some("xlsx")),
        ("schema absent -o", "schema.toml", None),
        ("report absent absent -o", "page.html", Some("pdf")),
        ("report absent absent --plot", "plot.svg", Some("jpg")),
        ("show absent --plot", "plot.svg", Some("jpg")),
        ("export absent -o", "model.onnx", None),
    ];
    for (line, name, impossible) in outputs {
        let errors = folder.run(&format!("{line} {closed}/{name}")).errors;
        assert_mentions(&errors, &[name, "no file can be made in its folder"]);
        if !folder.path(name).exists() {
            folder.write(name, "old");
            fs::set_permissions(folder.path(name), PermissionsExt::from_mode(0o444)).unwrap();
        }
        assert_mentions(&folder.run(&format!("{line} {name}")).errors, &[name, "read-only"]);
        if let Some(ending) = impossible {
            let run = folder.run(&format!("{line} output.{ending}"));
            assert!(run.status == 2 && !run.errors.contains("absent"), "{line}: {}", run.errors);
        }
    }
    for name in ["x".repeat(300), "new/".into(), "iris.csv/model".into()] {
        let errors = folder.run(&format!("train absent --target y -o {name}")).errors;
        assert_mentions(&errors, &[&name, "cannot write it"]);
    }
}
