//! Every form of a tree says what the tree does, whatever its labels and depth.

use shulin::{Algorithm, Column, Forest, NameIndex, Table, Target};
use shulin_report::TreeView;

fn data(name: &str) -> Table<'static> {
    shulin_io::read_table(format!("{}/../../data/{name}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn tree(algorithm: Algorithm, table: &Table, target: &str) -> Forest {
    Forest::single_tree().algorithm(algorithm).fit(table, Target::column(target)).unwrap()
}

#[test]
fn the_weather_table_gives_the_textbook_tree() {
    let expected = "\
[0] all rows  (14 rows: no 5, yes 9)
├─ [1] outlook = overcast → yes  (4 rows)
├─ [2] outlook = rainy  (5 rows: no 2, yes 3)
│  ├─ [3] windy = FALSE → yes  (3 rows)
│  └─ [4] windy = TRUE → no  (2 rows)
└─ [5] outlook = sunny  (5 rows: no 3, yes 2)
   ├─ [6] humidity = high → no  (3 rows)
   └─ [7] humidity = normal → yes  (2 rows)
";
    for algorithm in [Algorithm::Id3, Algorithm::C45] {
        let forest = tree(algorithm, &data("weather_nominal"), "play");
        assert_eq!(TreeView::new(&forest, 0).text(), expected);
        let cut = TreeView::new(&forest, 0).cut_at(Some(1)).text();
        assert!(
            cut.lines().count() == 4
                && cut.contains("sunny → no  (5 rows: no 3, yes 2; 2 leaves not shown)"),
            "{cut}"
        );
    }
}

/// Reads one condition of a rule, as a person would.
fn holds(condition: &str, table: &Table, row: usize) -> bool {
    let condition = condition.trim_matches(['(', ')']);
    let column =
        (0..table.width()).find(|&column| condition.contains(&*table.name(column))).unwrap();
    let (value, levels) = (table.value(row, column), table.kind(column).levels());
    if value.is_nan() || condition.ends_with("is missing") {
        return value.is_nan() && condition.ends_with("missing");
    }
    let position = |text: &str| {
        levels.map_or_else(
            || text.parse().unwrap(),
            |own| own.iter().position(|level| level == text).unwrap() as f64,
        )
    };
    let (before, after) =
        condition.trim_end_matches(" or missing").split_once(&*table.name(column)).unwrap();
    let is_above = match before.trim_end().rsplit_once(' ') {
        Some((bound, "<")) => value > position(bound),
        Some((bound, _)) => value >= position(bound),
        None => true,
    };
    let is_among =
        |set: &str| set.trim_matches(['{', '}']).split(", ").any(|level| position(level) == value);
    is_above
        && match after.trim_start().split_once(' ').unwrap() {
            ("≤", bound) => value <= position(bound),
            ("≥", bound) => value >= position(bound),
            (">", bound) => value > position(bound),
            ("=" | "in", set) => is_among(set),
            ("not", set) => !is_among(&set[3..]),
            other => other == ("is", "present"),
        }
}

#[test]
fn each_row_meets_just_the_rule_of_its_leaf() {
    let cars = data("cars");
    let reliability = NameIndex::new(cars.names()).find("Reliability").unwrap();
    let grades = (0..cars.rows())
        .map(|row| ["A", "B", "C", "D", "E", ""][cars.value(row, reliability).min(5.0) as usize]);
    let added = vec![
        Column::nominal("Grade", grades).ordered(&["C", "A", "E", "B", "D"]).unwrap(),
        Column::numeric(
            "Stamp",
            (0..117).map(|row| 1.7e9 + f64::from(row * 31 % 117)).collect::<Vec<_>>(),
        ),
    ];
    let table = data("cars").with_columns(added).unwrap();
    for (algorithm, target) in
        [(Algorithm::Cart, "Price"), (Algorithm::Extra, "Type"), (Algorithm::Id3, "Type")]
    {
        let forest = Forest::single_tree()
            .algorithm(algorithm)
            .ignore("Reliability")
            .fit(&table, Target::column(target))
            .unwrap();
        let (rules, nodes) = (TreeView::new(&forest, 0).rules(), forest.describe_tree(0));
        let leaves =
            (0..nodes.len() as u32).filter(|&number| nodes[number as usize].split.is_none());
        for (row, reached) in forest.apply(&table).unwrap().into_iter().enumerate() {
            let is_met = |rule: &str| {
                rule[3..]
                    .split(" THEN ")
                    .next()
                    .unwrap()
                    .split(" AND ")
                    .all(|own| holds(own, &table, row))
            };
            let met: Vec<u32> = leaves
                .clone()
                .zip(rules.lines())
                .filter(|(_, rule)| is_met(rule))
                .map(|own| own.0)
                .collect();
            assert_eq!(met, [reached], "{algorithm}: row {row}\n{rules}");
        }
    }
}

#[test]
fn awkward_labels_stay_text() {
    let levels = ["a,b", "\"q\"", "晴", "<b>&amp;", "=1+1", "back\\", "two\nlines"];
    let table = Table::new(vec![
        Column::nominal("<script>", levels.repeat(2)),
        Column::nominal("天气", levels.repeat(2)),
    ])
    .unwrap();
    let forest = tree(Algorithm::Id3, &table, "天气");
    let view = TreeView::new(&forest, 0);
    assert_eq!((view.text().lines().count(), view.rules().lines().count()), (8, 7));
    assert!(view.rules().contains(r#"IF <script> = "a,b" THEN"#));
    for label in [r#""<script> = <b>&amp;amp;""#, r#""<script> = back\\""#, r#""\"q\"\n2 rows""#] {
        assert!(view.dot().contains(label), "{label} is not in {}", view.dot());
    }
    assert!(
        view.json()["classes"]
            .as_array()
            .unwrap()
            .iter()
            .all(|class| levels.contains(&class.as_str().unwrap()))
    );
    let svg = view.diagram().svg;
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert!(document.descendants().all(|node| !matches!(node.tag_name().name(), "script" | "b")));
    assert!(
        ["<script> = 晴", "<b>&amp;"]
            .iter()
            .all(|&text| document.descendants().any(|node| node.text() == Some(text)))
    );
}

#[test]
fn a_png_says_when_it_lacks_a_font() {
    let png = |name: &str| {
        let table = Table::new(vec![
            Column::numeric(name, vec![1.0, 2.0]),
            Column::nominal("y", ["a", "b"]),
        ])
        .unwrap();
        TreeView::new(&tree(Algorithm::Cart, &table, "y"), 0).diagram().to_png().unwrap()
    };
    assert!(png("größe").bytes.starts_with(b"\x89PNG") && png("größe").warning.is_none());
    assert!(png("\u{50000}").warning.unwrap().contains("no installed font"));
}

#[test]
fn no_boxes_overlap_or_leave_the_picture() {
    for (name, target, algorithm) in [
        ("Glass", "Type", Algorithm::Cart),
        ("cars", "Type", Algorithm::C45),
        ("contact_lenses", "contact_lenses", Algorithm::Id3),
    ] {
        let forest = tree(algorithm, &data(name), target);
        let svg = TreeView::new(&forest, 0).diagram().svg;
        let document = roxmltree::Document::parse(&svg).unwrap();
        let size = |node: roxmltree::Node| {
            ["width", "height"].map(|side| node.attribute(side).unwrap().parse::<f64>().unwrap())
        };
        let place = |title: roxmltree::Node| {
            let corner =
                title.parent().unwrap().attribute("transform").unwrap()[10..].trim_end_matches(')');
            let corner: Vec<f64> = corner.split(' ').map(|own| own.parse().unwrap()).collect();
            [0, 1]
                .map(|axis| corner[axis]..corner[axis] + size(title.next_sibling().unwrap())[axis])
        };
        let boxes: Vec<_> =
            document.descendants().filter(|node| node.has_tag_name("title")).map(place).collect();
        assert_eq!(boxes.len(), forest.trees()[0].node_count());
        for (at, own) in boxes.iter().enumerate() {
            assert!((0..2).all(|axis| own[axis].start >= 0.0
                && own[axis].end < size(document.root_element())[axis]));
            assert!(boxes[..at].iter().all(|other| (0..2).any(|axis| own[axis].start
                > other[axis].end
                || other[axis].start > own[axis].end)));
        }
    }
}

#[test]
fn times_print_as_dates() {
    let table = Table::new(vec![
        Column::time("day", vec![1_704_067_200.0, 1_704_240_000.0]),
        Column::nominal("y", ["a", "b"]),
    ])
    .unwrap();
    assert!(
        TreeView::new(&tree(Algorithm::Cart, &table, "y"), 0)
            .rules()
            .starts_with("IF day ≤ 2024-01-02 THEN y = a")
    );
}
