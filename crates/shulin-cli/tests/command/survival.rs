//! Survival and conditional models.

use crate::*;

const TRAIN: &str = "train GBSG2.csv --time time --event cens";

#[test]
fn a_conditional_forest_gives_curves_and_prints_its_first_tree() {
    let folder = Folder::new();
    let run = folder.succeed(&format!(
        "{TRAIN} --algorithm conditional --trees 50 --ordered 'tgrade=I<II<III' -o model"
    ));
    assert_mentions(
        &run.output,
        &["concordance", "Kaplan-Meier curve", "Brier score by time", "63.2% of the rows without"],
    );
    let curves = folder.succeed("curves model GBSG2.csv --rows 2,1 --oob --plot curves.svg");
    assert_mentions(&curves.output, &["row 2   row 1  all training rows", "median"]);
    assert_mentions(
        &String::from_utf8(folder.read("curves.svg")).unwrap(),
        &["row 1", "Chance of no event"],
    );
    let curves = folder.json("curves model GBSG2.csv --rows 2 --oob --at 365,1825");
    let row = &folder.json("predict model GBSG2.csv --oob --at 365,1825")["predictions"][1];
    assert_eq!(
        curves["curves"][0]["at"],
        serde_json::json!([row["survival_365"], row["survival_1825"]])
    );
    assert_mentions(
        &folder.succeed("show model --tree 1").output,
        &["434 rows", "events", "median not reached"],
    );
}

#[test]
fn every_row_gets_a_line_and_a_forest_stays_small() {
    let folder = Folder::new();
    for algorithm in ["cart", "conditional"] {
        let trained = folder.json(&format!("{TRAIN} --algorithm {algorithm} -o model"));
        assert!(
            trained["oob"]["concordance"].as_f64() > Some(0.675)
                && trained["baseline"]["concordance"] == 0.5
        );
        assert!(folder.read("model").len() < 1_000_000);
        assert_eq!(folder.json("evaluate model GBSG2.csv --oob")["scores"], trained["oob"]);
    }
    folder.succeed(&format!("{TRAIN} --trees 2 -o model"));
    let output = folder.succeed("predict model GBSG2.csv --oob --at 100 --hazard").output;
    assert_eq!(
        (output.lines().next(), output.lines().count()),
        (Some("risk,median,hazard_100"), 687)
    );
    assert_mentions(&output, &["\n\"\",,\n", ",inf,"]);
}

#[test]
fn a_conditional_tree_shows_its_tests() {
    let folder = Folder::new();
    let line = "tree GBSG2.csv --time time --event cens --algorithm conditional";
    let output = folder.succeed(&format!("{line} --steps")).output;
    assert_mentions(
        &output,
        &[
            "statistic 56.16, p = 5.4e-13",
            "not significant",
            "no p-value is small enough",
            "cross-validated concordance",
        ],
    );
    folder.succeed(&format!("{line} -o model"));
    assert_eq!(folder.json("show model")["tree"]["nodes"][0]["test"]["df"], 1);
}

#[test]
fn samples_can_be_given_and_neighbours_listed() {
    let folder = Folder::new();
    folder.write("data.csv", "x,y\n1,1.5\n2,2.5\n3,4.5\n").write("bag.csv", "a,b\n3,0\n1,1\n0,1\n");
    folder.succeed("train data.csv --target y --algorithm conditional --in-bag bag.csv -o model");
    let expected = "row,training_row,weight\n1,2,0.5\n1,3,0.5\n3,1,0.75\n3,2,0.25\n";
    assert_eq!(folder.succeed("neighbours model data.csv --oob").output, expected);
    folder.succeed("train data.csv --target y --keep-responses false -o model");
    assert_mentions(&folder.run("neighbours model data.csv").errors, &["--keep-responses"]);
}

#[test]
fn bad_input_names_the_line_and_the_way_out() {
    let folder = Folder::new();
    folder.succeed("train iris.csv --target Species --trees 2 -o classes");
    folder.succeed(&format!("{TRAIN} --trees 2 -o model"));
    folder.write("coded.csv", "x,t,e\n1,5,1\n2,6,2\n").write("gap.csv", "x,t,e\n1,5,1\n2,,1\n");
    let cases: [(&str, i32, &[&str]); 7] = [
        ("train coded.csv --time t --event e", 1, &["line 3", "\"1\", \"2\"", "--event-value"]),
        ("train gap.csv --time t --event e", 1, &["line 3", "the time is missing"]),
        (&format!("{TRAIN} --ordered 'tgrade=I<II'"), 1, &["\"III\" is not in the declared order"]),
        (&format!("{TRAIN} --algorithm id3"), 2, &["ID3", "conditional"]),
        (&format!("{TRAIN} --alpha 0.1"), 2, &["--alpha", "conditional"]),
        ("curves model GBSG2.csv --rows 687", 2, &["--rows", "686 rows"]),
        ("predict classes iris.csv --at 5", 1, &["no survival curves"]),
    ];
    for (line, status, parts) in cases {
        let run = folder.run(line);
        assert_eq!(run.status, status, "{line}");
        assert_mentions(&run.errors, parts);
    }
    folder.succeed("train coded.csv --time t --event e --event-value 2");
}

#[test]
fn events_that_are_written_otherwise_than_in_training_are_refused() {
    let folder = Folder::new();
    let file = |codes: [&str; 2]| {
        (0..40).fold("x,t,e\n".to_owned(), |text, row| {
            text + &format!("{},{row},{}\n", row / 4, codes[row % 2])
        })
    };
    folder.write("a.csv", file(["dead", "alive"])).write("b.csv", file(["1", "0"]));
    folder.succeed("train a.csv --time t --event e --event-value dead -o m");
    assert!(folder.run("evaluate m b.csv").errors.contains("there is also \"0\", \"1\""));
    assert_eq!(folder.run("curves m a.csv --rows 1 --at nan").status, 2);
}

#[test]
fn a_third_outcome_is_censored_only_if_it_is_listed() {
    let folder = Folder::new();
    let rows = (0..60).map(|row| format!("{},{row},{}\n", row / 4, row % 3));
    folder.write("d.csv", rows.fold("x,t,e\n".to_owned(), |text, row| text + &row));
    let train = "train d.csv --time t --event e -o m";
    let refusal = folder.run(&format!("{train} --event-value 2"));
    assert_mentions(&refusal.errors, &["\"0\", \"1\"", "--censored", "overstates the risk"]);
    let scores = folder.json(&format!("{train} --censored 0,1"))["oob"].clone();
    assert_eq!(folder.json("evaluate m d.csv --oob")["scores"], scores);
    folder.write("new.csv", "x,t,e\n1,5,2\n2,6,3\n");
    assert_mentions(&folder.run("evaluate m new.csv").errors, &["line 3", "also \"3\""]);
}
