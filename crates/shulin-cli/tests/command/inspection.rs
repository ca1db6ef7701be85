use crate::Folder;

fn iris() -> Folder {
    let folder = Folder::new();
    folder.succeed("train iris.csv --target Species --algorithm conditional --mtry 2 -o m");
    folder
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn importance_is_out_of_bag_on_the_training_file_alone() {
    let folder = iris();
    let output =
        folder.succeed("importance m iris.csv --by-class --by-row rows.csv --plot i.svg").output;
    assert!(
        output.contains("out of bag") && output.contains("███") && output.contains("virginica")
    );
    assert!(output.contains("0.96  Petal.Length and Petal.Width"), "{output}");
    assert_eq!(text(&folder, "rows.csv").lines().count(), 151);
    assert!(text(&folder, "i.svg").contains("Petal.Width"));
    folder.write(
        "some.csv",
        text(&folder, "iris.csv").lines().step_by(2).collect::<Vec<_>>().join("\n"),
    );
    assert!(folder.succeed("importance m some.csv --conditional").output.contains("held out"));
    assert!(folder.succeed("importance m iris.csv --impurity").output.contains("biased"));
    let found =
        folder.json("importance m iris.csv --refits 4 --group petal=Petal.Length,Petal.Width");
    assert_eq!((&found["names"][2], &found["p_values"][2]), (&"petal".into(), &0.2.into()));
}

#[test]
fn iris_is_mapped_in_a_scatter_plot_matrix() {
    let folder = iris();
    let pairs = "--pairs Sepal.Length,Sepal.Width,Petal.Length,Petal.Width";
    let found = folder.json(&format!("proximity m iris.csv --outliers --plot p.svg {pairs}"));
    assert!((found["scaling"]["eigenvalues"][0].as_f64().unwrap() - 22.92).abs() < 0.3);
    assert!(found["rows"][149]["axis_2"].is_f64() && found["rows"][149]["outlier"].is_f64());
    let picture = text(&folder, "p.svg");
    assert!(
        ["setosa", "versicolor", "virginica", "Axis 2", "Sepal.Width"]
            .iter()
            .all(|own| picture.contains(own))
    );
    assert_eq!(
        folder.succeed("proximity m iris.csv --oob --neighbours 2").output.lines().count(),
        301
    );
    let matrix = folder.succeed("proximity m iris.csv").output;
    assert!(matrix.lines().nth(1).unwrap().starts_with("1,1.0,"));
    assert_eq!(folder.succeed("proximity m iris.csv --new iris.csv").output, matrix);
}

#[test]
fn a_forest_without_a_target_is_coloured_by_any_column() {
    let folder = Folder::new();
    folder.succeed("train iris.csv --unsupervised --ignore Species -o m");
    folder.succeed("proximity m iris.csv --plot p.svg --colour Species");
    assert!(text(&folder, "p.svg").contains("setosa"));
    assert!(folder.run("importance m iris.csv").errors.contains("without a target"));
}

#[test]
fn explanations_and_effects_agree_with_predictions() {
    let folder = iris();
    let (explained, predicted) =
        (folder.json("explain m iris.csv --rows 71"), folder.json("predict m iris.csv"));
    let own = &explained["explanations"][1];
    assert_eq!((&own["row"], &own["of"]), (&71.into(), &"p_versicolor".into()));
    assert!(
        (own["value"].as_f64().unwrap()
            - predicted["predictions"][70]["p_versicolor"].as_f64().unwrap())
        .abs()
            < 1e-9
    );
    assert_eq!(folder.run("explain m iris.csv --rows 151").status, 2);
    let effect = folder.json("effects m iris.csv --feature Petal.Width --points 4 --plot e.svg");
    let chance = |point: usize| effect["effects"][point]["p_virginica"].as_f64().unwrap();
    assert!(chance(3) > chance(0) + 0.3);
    let pair = "effects m iris.csv --feature Petal.Width --feature Petal.Length --points 3";
    assert_eq!(
        folder
            .succeed(&format!("{pair} --individual --sample 5 --plot e.svg"))
            .output
            .lines()
            .count(),
        46
    );
}

#[test]
fn a_tuned_model_gives_quantiles_and_intervals() {
    let folder = Folder::new();
    let output =
        folder.succeed("train airquality.csv --target Ozone --tune --trees 100 -o m").output;
    assert!(output.contains("Tried with 60 trees each"), "{output}");
    let found = folder.json("predict m airquality.csv --quantiles 0.1,0.9 --interval 0.8");
    let cell = |name: &str| found["predictions"][0][name].as_f64().unwrap();
    assert!(cell("lower") < cell("prediction") && cell("prediction") < cell("upper"));
    assert!(cell("quantile_0.1") < cell("quantile_0.9"));
    let folder = iris();
    assert_eq!(
        folder.json("predict m iris.csv --interval 0.9")["predictions"][0]["in_set_setosa"],
        1
    );
    assert!(folder.run("predict m iris.csv --quantiles 0.5").errors.contains("for regression"));
}

#[test]
fn imputing_fills_gaps_and_keeps_other_text() {
    let folder = Folder::new();
    let line = |row: usize| {
        format!(
            "{row:04};{};{};{row},5\n",
            ["a", "b"][row % 2],
            if row == 8 { "" } else { ["1,5", "7,25"][row % 2] }
        )
    };
    folder.write("t.csv", format!("id;kind;size;other\n{}", (0..60).map(line).collect::<String>()));
    let output = folder.succeed("impute t.csv --ignore id --ignore other").output;
    assert_eq!(
        output.lines().skip(9).take(2).collect::<Vec<_>>(),
        ["0008,a,1.5,\"8,5\"", "0009,b,7.25,\"9,5\""]
    );
    assert_eq!(folder.run("impute t.csv -o t.csv").status, 2);
    folder.write("k.csv", "x,n,\n1,9007199254740993,\n2,,\n3,12,\n");
    assert!(folder.succeed("impute k.csv").output.starts_with("x,n\n1,9007199254740993\n"));
}
