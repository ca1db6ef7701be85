//! The report, its charts, and the manual.

use crate::{Folder, assert_mentions};

fn page(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap().replace("&quot;", "\"")
}

#[test]
fn a_report_has_the_commands_scores_warnings_and_line() {
    let folder = Folder::new();
    let data = folder.path("airquality.csv");
    let result = folder.json(&format!(
        "train '{}' --target Ozone --ignore Day --trees 60 --seed 7 -o m --report a.html",
        data.display()
    ));
    let (html, rmse) = (page(&folder, "a.html"), result["oob"]["rmse"].as_f64().unwrap());
    let line = "shulin train airquality.csv --target Ozone --ignore Day --trees 60 --seed 7";
    assert_mentions(
        &html,
        &[
            &format!("off by {rmse:.2}"),
            "37 rows",
            "<td>ignored</td>",
            line,
            env!("CARGO_PKG_VERSION"),
        ],
    );
    assert!(!html.contains(folder.0.path().file_name().unwrap().to_str().unwrap()));

    let again =
        folder.json("report m airquality.csv --oob -o b.html --plot b.svg --chart residuals");
    assert_mentions(again["verdict"].as_str().unwrap(), &[&format!("off by {rmse:.2}")]);
    assert_mentions(&page(&folder, "b.svg"), &["Residuals"]);
    folder.succeed("evaluate m airquality.csv --oob --plot c.svg");
    assert_mentions(
        &page(&folder, "c.svg"),
        &["Residuals", "Interval coverage", "Out-of-bag error"],
    );
}

#[test]
fn every_algorithm_reports_alone_and_in_a_forest() {
    let folder = Folder::new();
    for algorithm in ["cart", "extra", "id3", "c45", "conditional"] {
        for command in ["tree", "train --trees 30"] {
            let line =
                format!("{command} cars.csv --target Type --algorithm {algorithm} --report r.html");
            folder.succeed(&line);
            let html = page(&folder, "r.html");
            assert_mentions(
                &html,
                &["than using no model", "Confusion table", "Permutation importance"],
            );
            assert_eq!(html.contains("Node 0: "), command == "tree", "{line}");
        }
    }
    folder
        .write("two.csv", "x,y,t,e\n1,a,1,0\n2,b,2,1\n")
        .write("flat.csv", "x,y\n1,5.5\n1,5.5\n1,5.5\n");
    for line in [
        "train two.csv --target y",
        "train two.csv --time t --event e",
        "tree two.csv --target y",
        "train flat.csv --target y",
        "tree flat.csv --target y",
        "train cars.csv --target Type --target Country --trees 30",
    ] {
        folder.succeed(&format!("{line} --report r.html"));
        assert!(!page(&folder, "r.html").contains("NaN"), "{line}");
    }
}

#[test]
fn a_report_that_cannot_be_made_is_refused() {
    let folder = Folder::new();
    folder.succeed("train iris.csv --target Species --trees 30 -o m");
    for (line, problem) in [
        ("report m iris.csv -o r.pdf", "written as HTML"),
        ("report m iris.csv --plot r.svg --chart brier", "it has roc, "),
        ("report m iris.csv -o r.html --at 5", "only survival"),
        ("train iris.csv --target Species -o r.html --report r.html", "would replace"),
    ] {
        let run = folder.run(line);
        assert_mentions(&run.errors, &[problem]);
        assert_eq!(run.status, 2);
    }
}

#[test]
fn every_subcommand_has_examples_a_man_page_and_completions() {
    let folder = Folder::new();
    let (help, completions) =
        (folder.succeed("--help").output, folder.succeed("completions zsh").output);
    folder.succeed("man -o pages");
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .filter(|line| !line.starts_with("    "))
        .map_while(|line| line.split_whitespace().next());
    let names: Vec<&str> = listed.filter(|name| *name != "help").collect();
    assert!(names.len() >= 17, "{names:?}");
    for name in names {
        assert_mentions(
            &folder.succeed(&format!("{name} --help")).output,
            &["Example", &format!("\n  shulin {name} ")],
        );
        assert_mentions(&page(&folder, &format!("pages/shulin-{name}.1")), &[".TH"]);
        assert_mentions(&completions, &[&format!("'{name}:")]);
    }
}
