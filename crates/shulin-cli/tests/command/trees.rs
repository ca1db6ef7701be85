//! `shulin tree`, and showing the trees of a saved model.

use crate::*;

const WEATHER: &str = "tree weather_nominal.csv --target play";

#[test]
fn steps_show_the_arithmetic_in_bits_or_nats() {
    let folder = Folder::new();
    let run = folder.succeed(&format!("{WEATHER} --algorithm id3 --steps"));
    assert_mentions(
        &run.output,
        &[
            "entropy 0.9403, Gini 0.4592",
            "0.2467      1.5774      0.1564  0.3429  ← winner",
            "all rows are of one class",
        ],
    );
    let result = folder.json(&format!("{WEATHER} --algorithm c45 --steps --log-base e"));
    let root = &result["steps"][0];
    assert!((root["candidates"][0]["gain"].as_f64().unwrap() - 0.17103394188).abs() < 1e-9);
    assert_eq!((&root["winner"], &result["steps"][1]["stop"]), (&"outlook".into(), &"pure".into()));
    assert_eq!(result["pruning"]["comparisons"][0]["outcome"], "kept");
}

#[test]
fn algorithms_are_compared_on_the_same_folds() {
    let folder = Folder::new();
    let line = "tree iris.csv --target Species --algorithm";
    assert_mentions(
        &folder.succeed(&format!("{line} id3,c45,cart")).output,
        &["ID3    C4.5    CART", "cross-validated accuracy"],
    );
    let together = folder.json(&format!("{line} id3,c45,cart"));
    assert_eq!(
        together["comparison"][1]["cross_validated"],
        folder.json(&format!("{line} c45"))["cross_validated"]
    );
    assert!(
        (0.9..0.99)
            .contains(&together["comparison"][2]["cross_validated"]["accuracy"].as_f64().unwrap())
    );
}

#[test]
fn a_path_names_the_subtrees_and_its_prices_select_its_trees() {
    let folder = Folder::new();
    let line = "tree iris.csv --target Species";
    assert_mentions(
        &folder.succeed(&format!("{line} --prune 1se --path")).output,
        &["← chosen", "[2] Petal.Length > 2.45", "CV error"],
    );
    for (cost, flag) in [("errors", "cp"), ("impurity", "ccp-alpha"), ("entropy", "leaf-cost")] {
        for step in &folder.json(&format!("{line} --cost {cost}"))["pruning"]["path"]
            .as_array()
            .unwrap()[1..]
        {
            let pruned = folder.json(&format!("{line} --{flag} {}", step["alpha"]));
            assert_eq!(pruned["tree"]["nodes"][0]["leaves"], step["leaves"]);
        }
    }
}

#[test]
fn a_file_of_held_out_rows_prunes() {
    let folder = Folder::new();
    folder.write("held.csv", "outlook,temperature,humidity,windy,play\nsunny,hot,high,TRUE,no\nrainy,hot,high,TRUE,yes\n");
    let result = folder.json(&format!("{WEATHER} --algorithm id3 --prune-on held.csv -o model"));
    assert_eq!(result["tree"]["nodes"][0]["leaves"], 3);
    assert_eq!(folder.json("show model")["tree"], result["tree"]);
}

#[test]
fn any_tree_of_a_forest_is_shown_in_any_form() {
    let folder = Folder::new();
    folder.succeed("train cars.csv --target Type --algorithm c45 --trees 3 -o model");
    let show = |flags: &str| folder.succeed(&format!("show model --tree 3 {flags}")).output;
    assert!(show("").starts_with("[0] all rows") && show("--format rules").starts_with("IF "));
    assert!(
        show("--format dot").starts_with("digraph")
            && show("--depth 1").contains("leaves not shown")
    );
    assert_eq!(
        serde_json::from_str::<Value>(&show("--format json")).unwrap(),
        folder.json("show model --tree 3")["tree"]
    );
    show("--plot tree.svg");
    show("--plot tree.PNG --depth 1");
    assert!(
        folder.read("tree.svg").starts_with(b"<svg")
            && folder.read("tree.PNG").starts_with(b"\x89PNG")
    );
}

#[test]
fn a_tree_thousands_of_levels_deep_prints_saves_and_loads() {
    let folder = Folder::new();
    let rows: String = (0..3000).map(|row| format!("{row},{}\n", ["a", "b"][row % 2])).collect();
    folder
        .write("deep.csv", format!("x,y\n{rows}"))
        .succeed("tree deep.csv --target y -o model --format dot --plot deep.svg");
    assert_eq!(folder.json("show model")["mean_depth"], 2999.0);
    let (text, rules) = (
        folder.succeed("show model --tree 1").output,
        folder.succeed("show model --tree 1 --format rules").output,
    );
    assert_eq!((text.lines().count(), rules.lines().count()), (5999, 3000));
    assert!(text.len() + rules.len() < 2_000_000);
    assert_eq!(folder.json("evaluate model deep.csv")["scores"]["accuracy"], 1.0);
}

#[test]
fn bad_usage_names_the_way_out() {
    let folder = Folder::new();
    folder.succeed("train cars.csv --target Type --algorithm c45 --trees 3 -o model");
    let cases: [(&str, &[&str]); 8] = [
        ("tree cars.csv --target Price --algorithm id3", &["ID3 predicts classes", "cart"]),
        (
            "train cars.csv --target Type --algorithm c45 --criterion gini",
            &["--criterion", "entropy"],
        ),
        ("tree cars.csv --target Price --prune error-based", &["--prune", "regression"]),
        (
            "tree cars.csv --target Type --cp 0.1 --leaf-cost 2",
            &["one of --ccp-alpha, --cp and --leaf-cost"],
        ),
        ("tree cars.csv --target Type --algorithm id3,cart -o out", &["one --algorithm"]),
        ("tree cars.csv --target Type --plot out.pdf", &[".svg or .png"]),
        ("show model --tree 0", &["3 trees", "number 1"]),
        ("show model --plot out.svg", &["--tree"]),
    ];
    for (line, parts) in cases {
        let run = folder.run(line);
        assert_eq!(run.status, 2, "{line}");
        assert_mentions(&run.errors, parts);
    }
    assert_mentions(&folder.run("export model -o out").errors, &["C4.5", "ONNX"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn a_flag_that_nothing_would_read_is_refused_even_with_its_default_value() {
    let folder = Folder::new();
    let (train, tree) = ("train iris.csv --target Species", "tree iris.csv --target Species");
    folder.succeed("train cars.csv --target Type --target Country --trees 9 -o two");
    for (line, flag) in [
        (train, "--confidence 0.25"),
        (train, "--no-raising"),
        (train, "--holdout 0.3"),
        (train, "--min-share 0.01"),
        (train, "--folds 10"),
        (train, "--cost errors"),
        (train, "--log-base 2"),
        (train, "--frequency-weights"),
        (&format!("{train} --mtry 2 --min-leaf 3"), "--tune"),
        (tree, "--cost entropy"),
        (&format!("{tree} --algorithm c45 --cp 0.1"), "--confidence 0.1"),
        (&format!("{tree} --algorithm id3,cart"), "--confidence 0.1"),
        (&format!("{tree} --algorithm id3,c45"), "--alpha 0.1"),
        ("tree cars.csv --target Price", "--log-base e"),
        ("importance two cars.csv", "--by-class"),
        ("importance two cars.csv --impurity", "--seed 1"),
        ("predict two cars.csv", "--hazard"),
    ] {
        let run = folder.run(&format!("{line} {flag}"));
        assert_eq!(run.status, 2, "{line} {flag}");
        assert_mentions(&run.errors, &[flag.split(' ').next().unwrap()]);
    }
    folder.succeed(&format!(
        "{tree} --algorithm cart,c45,conditional --confidence 0.1 --min-share 0.1"
    ));
}
