use unicode_width::UnicodeWidthStr;

use crate::{Folder, assert_mentions};

#[test]
fn train_prints_columns_task_scores_and_confusion() {
    let run = Folder::new().succeed("train iris.csv --target Species");
    assert_mentions(
        &run.output,
        &[
            "Petal.Width   feature  numeric",
            "classification of Species",
            "forest  baseline",
            "0.3333",
            "Confusion table",
        ],
    );
    assert_eq!(run.errors, "");
}

#[test]
fn train_predict_evaluate_and_show_agree() {
    let folder = Folder::new();
    let trained = folder.json("train iris.csv --target species --trees 50 -o model");
    assert_eq!(trained["task"], "classification");
    assert!(trained["oob"]["accuracy"].as_f64() > Some(0.9) && trained["seconds"].is_f64());
    assert_eq!(trained["oob_error_by_trees"].as_array().unwrap().len(), 50);
    let evaluated = folder.json("evaluate model iris.csv --oob");
    assert_eq!(
        (&evaluated["scores"], &evaluated["baseline"]),
        (&trained["oob"], &trained["baseline"])
    );
    assert_eq!(folder.json("show model")["settings"], trained["settings"]);
    assert_mentions(
        &folder.succeed("show model").output,
        &["50 trees", "setosa, versicolor, virginica"],
    );

    let predicted = folder.succeed("predict model iris.csv --oob --keep Species").output;
    assert!(predicted.starts_with(
        "Species,prediction,p_setosa,p_versicolor,p_virginica\nsetosa,setosa,1.0,0.0,0.0\n"
    ));
    let right = predicted
        .lines()
        .skip(1)
        .filter(|line| line.split(',').next() == line.split(',').nth(1))
        .count();
    assert_eq!(trained["oob"]["accuracy"], right as f64 / 150.0);

    let flattered = folder.json("evaluate model iris.csv");
    assert_mentions(flattered["warnings"][0].as_str().unwrap(), &["training rows", "--oob"]);
    folder.write("new.csv", "Petal.Width,Petal.Length,Sepal.Width,Sepal.Length\n2.3,6,3,7\n");
    assert_eq!(folder.json("predict model new.csv")["predictions"][0]["prediction"], "virginica");
    folder
        .write("none.csv", "Petal.Width,Petal.Length,Sepal.Width,Sepal.Length\n")
        .succeed("predict model none.csv -o out.csv");
    assert_eq!(folder.read("out.csv"), b"prediction,p_setosa,p_versicolor,p_virginica\n");
    assert!(folder.json("export model -o model.onnx")["bytes"] == folder.read("model.onnx").len());
}

#[test]
fn blank_targets_are_counted_and_still_get_a_prediction() {
    let folder = Folder::new();
    let trained = folder.json("train airquality.csv --target Ozone -o model");
    assert_eq!((&trained["task"], &trained["rows"]), (&"regression".into(), &116.into()));
    assert_eq!(trained["warnings"][0], "left out 37 rows with a missing target");
    assert!(trained["oob"]["rmse"].as_f64() < trained["baseline"]["rmse"].as_f64());
    assert_eq!(folder.succeed("predict model airquality.csv --oob").output.lines().count(), 154);
}

#[test]
fn every_growing_flag_changes_the_forest() {
    let folder = Folder::new();
    let outcome = |flags: &str| {
        let result = folder.json(&format!("train cars.csv --trees 20 {flags}"));
        assert_eq!(result["oob"], {
            folder.succeed(&format!("train cars.csv --trees 20 {flags} -o model"));
            folder.json("evaluate model cars.csv --oob")["scores"].take()
        });
        result["oob"].to_string()
    };
    let flags = [
        "",
        "--algorithm extra",
        "--criterion entropy",
        "--mtry all",
        "--min-leaf 4",
        "--min-split 0.2",
        "--min-leaf-weight 0.1",
        "--min-gain 0.02",
        "--max-depth 2",
        "--max-leaves 5",
        "--ccp-alpha 0.03",
        "--sample-fraction 0.5",
        "--no-replace",
        "--min-leaf 4 --vote majority",
        "--weight Price",
        "--class-weight balanced",
        "--class-weight Van=9,Large=2",
        "--strata Type",
        "--group Country",
        "--seed 1",
        "--ignore Price",
        "--nominal Mileage",
        "--na USA",
        "--target Country",
        "--ordered 'Reliability=Much worse<worse<average<better<Much better'",
    ];
    let numeric_flags = [
        "",
        "--criterion poisson",
        "--criterion absolute-error",
        "--monotone Mileage=decreasing",
        "--task classification",
    ];
    let lines = flags
        .map(|flags| format!("--target Type {flags}"))
        .into_iter()
        .chain(numeric_flags.map(|flags| format!("--target Price {flags}")));
    let mut seen = std::collections::HashSet::new();
    lines.for_each(|line| assert!(seen.insert(outcome(&line)), "{line}"));
    assert!(
        folder.json("train cars.csv --target Type --no-replace --sample-fraction 1")["oob"]
            .is_null()
    );
}

#[test]
fn the_model_file_is_the_same_for_any_threads_and_instructions() {
    let folder = Folder::new();
    folder.succeed("train cars.csv --target Price --threads 1 -o expected");
    for set in shulin::InstructionSet::available() {
        assert!(
            folder
                .command("train cars.csv --target Price --threads 3 -o found")
                .env("SHULIN_SIMD", set.name())
                .output()
                .unwrap()
                .status
                .success()
        );
        assert!(folder.read("found") == folder.read("expected"), "{}", set.name());
    }
}

#[test]
fn chinese_tables_stay_aligned() {
    let folder = Folder::new();
    let rows: String = (0..30)
        .map(|row| format!("{},{}\n", row % 15, ["晴", "多云转阴", "rain"][row % 15 / 5]))
        .collect();
    let output = folder
        .write("天气 数据.CSV", format!("温度,天气\n{rows}"))
        .succeed("train '天气 数据.CSV' --target 天气")
        .output;
    let confusion: Vec<usize> = output
        .lines()
        .skip_while(|line| !line.starts_with("Confusion"))
        .skip(1)
        .take(4)
        .map(UnicodeWidthStr::width)
        .collect();
    assert!(
        confusion.len() == 4 && confusion.iter().all(|&width| width == confusion[0]),
        "{output}"
    );
}

#[test]
fn awkward_labels_survive_and_stay_text() {
    let folder = Folder::new();
    let labels = ["\"a,b\"", "\"\"\"q\"\"\"", "<b>", "=1+1", "-5", "\u{1b}[2J"];
    let rows: String = (0..60).map(|row| format!("{0},{0}\n", labels[row % 6])).collect();
    let trained = folder
        .write("odd.csv", format!("g,y\n{rows}"))
        .succeed("train odd.csv --target y -o model");
    assert!(!trained.output.contains('\u{1b}'));
    let predicted = folder.succeed("predict model odd.csv --keep g").output;
    for (line, label) in predicted.lines().skip(1).zip(labels.map(|label| label.replace('=', "'=")))
    {
        assert!(line.starts_with(&format!("{label},{label},")), "{line}");
    }
}

#[test]
fn the_name_decides_whether_distinct_whole_numbers_are_an_identifier() {
    let folder = Folder::new();
    let rows: String = (0..40).map(|row| format!("{},{}\n", row * 31, row % 2)).collect();
    let kept = ["2019", "number of rooms", "casino"].map(|name| (name, "feature"));
    let dropped = ["Customer No.", "Invoice #", "Kundennummer"].map(|name| (name, "ignored"));
    for (name, role) in kept.into_iter().chain(dropped) {
        folder.write("sales.csv", format!("{name},y,z\n{}", rows.replace('\n', ",1\n")));
        assert_eq!(folder.json("train sales.csv --target y")["columns"][0]["role"], role, "{name}");
    }
}

#[test]
fn identifiers_are_left_out_unless_declared() {
    let folder = Folder::new();
    let rows: String = (0..40)
        .map(|row| format!("{row},n{row},{},{}\n", row * 7 % 11, ["a", "b"][row / 20]))
        .collect();
    folder.write("sorted.csv", format!(",name,x,y\n{rows}"));
    let roles = |flags: &str| {
        let result = folder.json(&format!("train sorted.csv --target y {flags}"));
        result["columns"]
            .as_array()
            .unwrap()
            .iter()
            .map(|column| column["role"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(roles(""), "ignored ignored feature target");
    assert_eq!(roles("--nominal name --numeric ...1"), "feature feature feature target");
    assert_mentions(
        &folder.succeed("train sorted.csv --target y").errors,
        &["left out column \"name\"", "no better than"],
    );
}
