//! Names that hold control characters are shown as text, and kept as they are in data.

use crate::{Folder, assert_mentions};

/// A terminal escape, a bell, DEL, two C1 controls, a line separator, an override and an isolate.
const CONTROLS: &str = "\x1b\x07\x7f\u{85}\u{9b}\u{2028}\u{202e}\u{2067}";
/// Hebrew with a mark of direction, Persian with a non-joiner, and an emoji with a joiner.
const LEGITIMATE: &str = "של\u{200f}ום می\u{200c}رو 👩\u{200d}🔬";

/// In the lines of these tests, `@` stands for all of the controls.
fn with_controls(text: &str) -> String {
    text.replace('@', CONTROLS)
}

/// Every name in it has the controls, except one class.
fn folder() -> Folder {
    let row = |row: usize| {
        let (level, noise) = (row % 3, row * 37 % 11);
        let class = if level == 0 || noise == 0 { "a@z" } else { LEGITIMATE };
        let (time, event) = (1 + level * 9 + noise, usize::from(noise != 3));
        format!("r@{row},l@{level}z,{noise},{},{class},{time}.5,{event}\n", noise * 2)
    };
    let rows: String = (0..90).map(row).collect();
    let table = format!("id@,k@z,x@z,w@z,y@z,t@z,e@z\n{rows}");
    let folder = Folder::new();
    folder.write(&with_controls("d@.csv"), with_controls(&table));
    folder.write("unseen.csv", with_controls(&table.replace("l@1", "m@1")));
    folder.write("bad.csv", with_controls(&table.replace("z,4,", "z,n@z,")));
    folder
}

#[track_caller]
fn assert_printable(text: &str, line: &str) {
    let raw = text.lines().find(|text| text.contains(|letter| CONTROLS.contains(letter)));
    assert_eq!(raw, None, "{line}");
}

#[test]
fn no_subcommand_or_format_shows_a_control_character() {
    let folder = folder();
    let mut lines = Vec::new();
    for target in
        ["--target y@z", "--target t@z", "--time t@z --event e@z", "--target y@z --target k@z"]
    {
        let learning = format!("d@.csv {target} -o m@ --report page.html --plot plot.svg");
        let algorithm = if target.contains("--time") { "conditional" } else { "cart" };
        lines.extend([
            format!("tree {learning} --algorithm {algorithm}"),
            "show m@ --format rules".into(),
            "show m@ --format dot".into(),
            "show m@ --format json".into(),
            format!("train {learning} --trees 8"),
            "show m@".into(),
            "predict m@ unseen.csv --keep id@".into(),
            "evaluate m@ d@.csv --plot plot.svg".into(),
            "importance m@ d@.csv --plot plot.svg".into(),
            "effects m@ d@.csv --plot plot.svg".into(),
            "explain m@ d@.csv --rows 1".into(),
        ]);
        lines.extend(
            target.contains("--time").then(|| "curves m@ d@.csv --rows 1,2 --plot plot.svg".into()),
        );
    }
    lines.extend(
        [
            "tree d@.csv --target y@z --steps --path",
            "tree d@.csv --target y@z --algorithm id3,c45,cart --steps",
            "train d@.csv --target y@z --trees 8 --keep-responses true -o m@",
            "show m@ --tree 1 --plot plot.svg",
            "report m@ d@.csv -o page.html --worst 3",
            "importance m@ d@.csv --by-class",
            "importance m@ d@.csv --by-row -",
            "effects m@ d@.csv --feature k@z --feature x@z --plot plot.svg",
            "proximity m@ d@.csv --plot plot.svg --colour k@z --pairs x@z,w@z",
            "neighbours m@ d@.csv",
            "impute d@.csv --trees 3",
            "schema d@.csv",
            "export m@ -o m@.onnx",
        ]
        .map(String::from),
    );
    for line in lines {
        let command = with_controls(&line);
        let (status, shown) = folder.run_on_terminal(&command);
        assert_eq!(status, 0, "{line}: {}", folder.run(&command).errors);
        assert_printable(&shown, &line);
        for name in ["page.html", "plot.svg"].into_iter().filter(|name| line.contains(name)) {
            assert_printable(str::from_utf8(&folder.read(name)).unwrap(), &line);
        }
        let json = if line.contains("--format") { "" } else { "--json" };
        let run = folder.succeed(&format!("{command} {json}"));
        assert_printable(&(run.output + &run.errors), &line);
    }
}

#[test]
fn errors_spell_out_control_characters() {
    let folder = folder();
    folder.succeed(&with_controls("train d@.csv --target y@z --trees 3 -o m"));
    for line in [
        "show absent@",
        "show m extra@",
        "train d@.csv --target y",
        "predict m bad.csv",
        "export m -o no@/m",
    ] {
        let errors = folder.run(&with_controls(line)).errors;
        assert_printable(&errors, line);
        assert_mentions(&errors, &["error: ", r"\u{202e}"]);
    }
    assert_mentions(&folder.run("show 'two\nlines'").errors, &[r"two\nlines"]);
}

#[test]
fn files_and_pipes_keep_the_data_and_a_terminal_keeps_real_scripts() {
    let (folder, class) = (folder(), with_controls("a@z"));
    let rules =
        folder.succeed(&with_controls("tree d@.csv --target y@z -o m --format rules")).output;
    assert_mentions(
        &rules,
        &[LEGITIMATE, r"a\u{1b}\u{7}\u{7f}\u{85}\u{9b}\u{2028}\u{202e}\u{2067}z"],
    );

    let predict = with_controls("predict m d@.csv");
    assert_mentions(&folder.succeed(&predict).output, &[&class, LEGITIMATE]);
    assert_mentions(&folder.run_on_terminal(&predict).1, &[r"\u{202e}", LEGITIMATE]);
    assert_eq!(folder.json(&predict)["predictions"][0]["prediction"], class);

    folder.succeed(&with_controls("schema d@.csv -o schema.toml"));
    folder.succeed(&with_controls("tree d@.csv --target y@z --schema schema.toml"));
    let schema = folder.succeed("schema bad.csv").output;
    for (_, comment) in schema.lines().filter_map(|line| line.split_once('#')) {
        assert_printable(comment, "schema");
    }
}
