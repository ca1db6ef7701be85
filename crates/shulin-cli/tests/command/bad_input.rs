use crate::{Folder, assert_mentions};

#[test]
fn errors_say_where_what_and_the_way_out() {
    let folder = Folder::new();
    folder.succeed("train iris.csv --target Species --trees 5 -o model");
    folder
        .write("cut", &folder.read("model")[..200])
        .write("ragged.csv", "x,y\n1,a\n2\n")
        .write("one.csv", "x,y\n1,a\n2,a\n");
    folder
        .write("header.csv", "x,y\n")
        .write("loans.csv", "income,w,y\n10,1,a\n20,-1,b\n12k,1,b\n");
    folder.write(
        "part.csv",
        String::from_utf8(folder.read("iris.csv")).unwrap().replacen("5.1", "5.2", 1),
    );
    let cases: [(&str, i32, &[&str]); 19] = [
        ("train absent.csv --target y", 1, &["absent.csv: cannot read", "check the path"]),
        ("train iris.csv --target Kind", 1, &["iris.csv", "no column \"Kind\"", "\"Species\""]),
        ("train ragged.csv --target y", 1, &["ragged.csv, line 3", "1 field", "2 columns"]),
        ("train one.csv --target y", 1, &["one.csv, column \"y\"", "only one class, \"a\""]),
        ("train header.csv --target y", 1, &["header.csv", "no rows"]),
        (
            "train loans.csv --target y",
            1,
            &[
                "loans.csv, line 4, column \"income\": \"12k\" is not a number",
                "--na 12k",
                "--nominal income",
            ],
        ),
        (
            "train loans.csv --target y --na 12k --weight w",
            1,
            &["loans.csv, line 3, column \"w\": the weight is -1"],
        ),
        ("train iris.csv --target Species --task regression", 1, &["line 2, column \"Species\""]),
        ("train iris.csv --target Species --mtry 9", 2, &["--mtry", "4 features"]),
        ("train iris.csv --target Species --trees 0", 2, &["--trees", "use 1 to"]),
        (
            "train iris.csv --target Species --no-replace --sample-fraction 2",
            2,
            &["--sample-fraction", "--replace"],
        ),
        ("train iris.csv --target Species --criterion best", 2, &["--criterion", "gini"]),
        (
            "train iris.csv --target Species -o ./iris.csv",
            2,
            &["would replace an input", "another name"],
        ),
        ("train iris.csv --target Species -o absent/model", 2, &["folder does not exist"]),
        ("predict model cars.csv", 1, &["cars.csv", "lacks 4 columns", "\"Petal.Width\""]),
        ("predict model part.csv --oob", 1, &["part.csv", "needs the training table", "--oob"]),
        ("predict iris.csv model", 1, &["iris.csv: this is not a shulin model"]),
        ("show cut", 1, &["cut: the model is damaged"]),
        ("export model -o model", 2, &["would replace an input"]),
    ];
    for (line, status, parts) in cases {
        let run = folder.run(line);
        assert_eq!((run.status, run.output.as_str()), (status, ""), "{line}: {}", run.errors);
        assert!(
            run.errors.starts_with("error: ") && run.errors.lines().count() >= 2,
            "{}",
            run.errors
        );
        assert_mentions(&run.errors, parts);
    }
}

#[cfg(unix)]
#[test]
fn hints_work_when_pasted_into_a_shell() {
    let cases =
        [("-dash", "--"), ("it's $HOME", "a b!"), ("--", "-x"), ("~", "*"), ("名 字", "#;")];
    for (name, stray) in cases {
        let folder = Folder::new();
        folder.write("d.csv", format!("{name},y\n{stray},a\n1,a\n2,b\n3,b\n4,a\n"));
        let errors = folder.run("train d.csv --target y").errors;
        let (_, hints) = errors.trim_end().split_once("missing with ").expect(&errors);
        let hints = hints.split("; if the row").next().unwrap();
        let (na, nominal) = hints.split_once(", or read the column as categories with ").unwrap();
        for hint in [na, nominal] {
            let line = format!("\"$0\" train d.csv --target y --trees 5 {hint}");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &line, env!("CARGO_BIN_EXE_shulin")]).current_dir(folder.path(""));
            let done = shell.output().unwrap();
            assert!(done.status.success(), "{hint}: {}", String::from_utf8_lossy(&done.stderr));
        }
    }
}
