//! The real binary, end to end.

mod bad_input;
#[cfg(unix)]
mod control_characters;
mod inspection;
mod jobs;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod outputs;
#[cfg(unix)]
mod process;
mod reports;
mod survival;
mod tables;
mod trees;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// An empty folder to run in, with a copy of each data set.
struct Folder(tempfile::TempDir);

struct Run {
    status: i32,
    output: String,
    errors: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["iris.csv", "cars.csv", "airquality.csv", "weather_nominal.csv", "GBSG2.csv"] {
            std::fs::copy(
                Path::new(env!("CARGO_MANIFEST_DIR")).join("../../data").join(name),
                folder.path(name),
            )
            .unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shulin"));
        command.current_dir(&self.0).args(shlex::split(line).unwrap());
        command
    }

    fn run(&self, line: &str) -> Run {
        let done = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: done.status.code().unwrap(),
            output: text(done.stdout),
            errors: text(done.stderr),
        }
    }

    /// Runs with a terminal as standard output, and returns the status and what the terminal got.
    #[cfg(unix)]
    fn run_on_terminal(&self, line: &str) -> (i32, String) {
        use std::io::Read;

        let terminal = nix::pty::openpty(None, None).unwrap();
        let errors = std::process::Stdio::null();
        let mut child = self.command(line).stdout(terminal.slave).stderr(errors).spawn().unwrap();
        let mut shown = Vec::new();
        // Linux reports the end of a terminal's output as an error.
        let _ = std::fs::File::from(terminal.master).read_to_end(&mut shown);
        let shown = String::from_utf8(shown).unwrap().replace("\r\n", "\n");
        (child.wait().unwrap().code().unwrap(), shown)
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.status, 0, "{line}: {}", run.errors);
        run
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("{line} --json")).output).unwrap()
    }
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
