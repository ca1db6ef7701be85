//! Tables in and out.

use std::fs::File;

use crate::{Folder, assert_mentions};

#[test]
fn standard_input_and_every_format_give_the_same_model() {
    let folder = Folder::new();
    let train = "--target Species --trees 5 -o model";
    folder.succeed(&format!("train iris.csv {train}"));
    let expected = folder.read("model");
    for name in ["iris.parquet", "鸢尾 花.TSV.gz", "iris.csv.zst"] {
        folder.succeed(&format!("impute iris.csv -o '{name}'"));
        folder.write("model", "").succeed(&format!("train '{name}' {train}"));
        assert!(folder.read("model") == expected, "{name}");
        let mut piped = folder.write("model", "").command(&format!("train - {train}"));
        assert!(
            piped.stdin(File::open(folder.path(name)).unwrap()).output().unwrap().status.success()
        );
        assert!(folder.read("model") == expected, "{name}");
    }
}

#[test]
fn a_schema_file_declares_columns_and_flags_win() {
    let folder = Folder::new();
    folder.succeed("schema airquality.csv --nominal Month --ignore Day --na 41 -o air.toml");
    let columns = |flags: &str| {
        let result = folder.json(&format!(
            "train airquality.csv --schema air.toml --target Temp --trees 5 {flags}"
        ));
        let column =
            |own: &serde_json::Value| format!("{} {} {}", own["name"], own["kind"], own["missing"]);
        result["columns"]
            .as_array()
            .unwrap()
            .iter()
            .map(column)
            .collect::<Vec<_>>()
            .join("; ")
            .replace('"', "")
    };
    assert_mentions(&columns(""), &["Ozone numeric 38", "Month nominal", "Day null"]);
    assert_mentions(&columns("--numeric Month --numeric Day"), &["Month numeric", "Day numeric"]);
    assert_mentions(&columns("--strata Day"), &["Day null"]);
    let run = folder.run("train iris.csv --schema air.toml --target Species");
    assert_mentions(&run.errors, &["iris.csv", "there is no column"]);
}

#[test]
fn the_summary_warns_of_leaks_and_of_shuffled_identifiers() {
    let folder = Folder::new();
    let row = |at: usize| {
        let id = at * 37 % 200;
        let (y, noise) = (id / 100, at * at % 17);
        format!(
            "{id},{noise},{},{},{y},{},{}\n",
            ["open", "closed"][y],
            id * 3 + at % 2,
            ["", "5"][y],
            id + 1
        )
    };
    folder.write(
        "d.csv",
        format!(",noise,status,amount,y,fee,days\n{}", (0..200).map(row).collect::<String>()),
    );
    for (roles, target) in [
        ("train d.csv --target y", "y"),
        ("tree d.csv --target y --algorithm c45", "y"),
        ("train d.csv --time days --event y", "y"),
    ] {
        let errors = folder.succeed(roles).errors;
        assert_mentions(
            &errors,
            &[
                "left out column \"...1\"",
                "\"status\", \"amount\", \"fee\"",
                &format!("alone nearly predicts {target:?}"),
            ],
        );
        assert!(!errors.contains("\"noise\""), "{errors}");
    }
    let errors = folder.succeed("train d.csv --target days --trees 20").errors;
    assert_mentions(&errors, &["column \"amount\" alone nearly predicts \"days\""]);
    for honest in [
        "iris.csv --target Species",
        "weather_nominal.csv --target play",
        "GBSG2.csv --time time --event cens",
    ] {
        assert!(!folder.succeed(&format!("train {honest} --trees 50")).errors.contains("alone"));
    }
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = Folder::new();
    folder.succeed("train iris.csv --target Species --trees 5 -o model");
    folder.succeed("schema iris.csv -o s.toml");
    std::fs::hard_link(folder.path("iris.csv"), folder.path("link.csv")).unwrap();
    let before = folder.read("iris.csv");
    for line in [
        "predict model iris.csv -o link.csv",
        "predict model - -o iris.csv",
        "schema iris.csv -o iris.csv",
        "train iris.csv --target Species --schema s.toml -o s.toml",
        "proximity model iris.csv --plot map.svg -o ./map.svg",
    ] {
        let done = folder
            .command(line)
            .stdin(File::open(folder.path("iris.csv")).unwrap())
            .output()
            .unwrap();
        assert_mentions(&String::from_utf8_lossy(&done.stderr), &["would replace"]);
    }
    let appended = File::options().append(true).open(folder.path("iris.csv")).unwrap();
    assert_eq!(
        folder.command("predict model iris.csv").stdout(appended).output().unwrap().status.code(),
        Some(2)
    );
    assert!(folder.read("iris.csv") == before);
}

#[test]
fn what_impute_writes_has_the_levels_of_its_input() {
    let folder = Folder::new();
    let row =
        |at: usize| format!("{},{},{}\n", ["+ve", "-ve", ""][at % 3], at % 5, ["a", "b"][at % 2]);
    folder.write("d.csv", format!("=test,x,y\n{}", (0..60).map(row).collect::<String>()));
    folder.succeed("train d.csv --target y --trees 5 -o model");
    for name in ["filled.csv", "filled.tsv"] {
        folder.succeed(&format!("impute d.csv --trees 5 -o {name}"));
        assert!(folder.read(name).starts_with(b"'=test"));
        let errors = folder.succeed(&format!("evaluate model {name}")).errors;
        assert!(!errors.contains("not seen in training"), "{errors}");
    }
}
