//! Dates, times and their zones.

use shulin_io::{Conventions, Model, TableReader};

use crate::table::{column_file, contents, read, read_new, read_with, refusal, trained_on};

#[test]
fn zones_and_far_dates_are_read_and_written_back() {
    let ten = 1_577_872_800.0;
    for (text, seconds, has_zone) in [
        ("2020-01-01 12:00:00 +0200", ten, true),
        ("2020-01-01 12:00:00 +02:00", ten, true),
        ("2020-01-01T04:30-0530", ten, true),
        ("2020-01-01 10:00:00 +0000 UTC", ten, true),
        ("2020/01/01 12:00 GMT+02", ten, true),
        ("Wed, 01 Jan 2020 10:00:00 GMT", ten, true),
        ("Jan 1, 2020, 10:00:00.25 AM", ten + 0.25, false),
        ("9999-12-31", 253_402_214_400.0, false),
        ("31/12/9999 23:59:59", 253_402_300_799.0, false),
        ("9999-12-31T00:00:00Z", 253_402_214_400.0, true),
        ("0001-01-01", -62_135_596_800.0, false),
    ] {
        let file = read_with(&TableReader::default(), column_file(&[text])).unwrap();
        let written = file.conventions.write_time("x", seconds);
        for file in [file, read_with(&TableReader::default(), column_file(&[written])).unwrap()] {
            assert_eq!((file.table.value(0, 0), file.has_zone("x")), (seconds, has_zone), "{text}");
        }
    }
}

#[test]
fn dates_that_cannot_be_read_are_refused_and_never_categories() {
    let mixed = |patterns: [&str; 2]| {
        let cell = |day: usize| patterns[day % 2].replace('#', &day.to_string());
        column_file(&(13..29).map(cell).collect::<Vec<_>>())
    };
    for (patterns, problem) in [
        (["#/01/2020", "01/#/2020"], "is month-first, but other dates are day-first"),
        (["#.01.2020", "01.#.2020"], "is month-first"),
        (["#/01/20", "01/#/20"], "is month-first"),
        (["2020-01-#", "# Jan 2020"], "but other dates are written as"),
        (["2020-01-# 10:00 CST"; 2], "zone that cannot be read"),
        (["2020-01-# 10:00", "2020-01-# 10:00Z"], "has no time zone, unlike"),
    ] {
        let error = refusal(mixed(patterns));
        assert!(error.problem.contains(problem), "{error}");
    }
    assert_eq!(
        read(column_file(&["2020-01-01 first visit", "2020-01-02 call"])).kind(0).name(),
        "nominal"
    );
}

#[test]
fn a_date_format_is_used_or_refused() {
    let with = |pattern: &str, cells: &[&str]| {
        let conventions =
            Conventions { date_format: Some(pattern.into()), ..Conventions::default() };
        let reader = TableReader { conventions, ..TableReader::default() };
        read_with(&reader, column_file(cells)).map(|file| contents(&file.table).swap_remove(0))
    };
    assert_eq!(with("%Y%m%d", &["19700102", ""]).unwrap(), "x:time=86400|");
    assert_eq!(with("%d%m%Y", &["02011970", "11011970"]).unwrap(), "x:time=86400|864000");
    assert_eq!(with("%b-%Y", &["Feb-1970"]).unwrap(), "x:time=2678400");
    assert_eq!(with("%d/%m/%Y", &["1970-01-02"]).unwrap(), "x:time=86400");
    for pattern in ["DD/MM/YYYY", "%Y/%m/%d", "%m/%d/%Y"] {
        assert_eq!(
            &*with(pattern, &["13/01/1970"]).unwrap_err().remedy,
            "give `date_format` %d/%m/%Y"
        );
    }
    assert!(with("%Y-%b", &["Feb-1970"]).unwrap_err().problem.contains("no column has dates"));
}

#[test]
fn new_times_need_a_zone_if_and_only_if_training_had_one() {
    let (zoned, local) =
        (column_file(&["1970-01-01 09:00+08:00"; 2]), column_file(&["1970-01-01 01:00"; 2]));
    for (training, other, problem) in
        [(&zoned, &local, "have no time zone"), (&local, &zoned, "have a time zone")]
    {
        let model = trained_on(training);
        assert_eq!(read_new(&model, training).unwrap(), "x:time=3600|3600");
        assert_eq!(read_new(&model, column_file(&[""])).unwrap(), "x:time=");
        let error = read_new(&model, other).unwrap_err();
        assert!(error.line == Some(2) && error.problem.contains(problem), "{error}");
        assert_eq!(read_new(&Model::from(model.forest), other).unwrap(), "x:time=3600|3600");
    }
}

#[test]
fn a_spreadsheets_day_numbers_are_named_as_such() {
    let model = trained_on(column_file(&["2023-01-01", "2023-02-01"]));
    let error = read_new(&model, "x\n45116\n").unwrap_err().to_string();
    assert!(error.contains("number for 2023-07-09") && !error.contains("`na`"), "{error}");
    assert!(read_new(&model, "x\n0\n").unwrap_err().problem.contains("an empty date"));
}

#[test]
fn times_of_day_are_seconds() {
    let values = |cells: &[&str]| {
        let table = read_with(&TableReader::default(), column_file(cells)).unwrap().table;
        let is_numeric = table.kind(0).levels().is_none();
        is_numeric.then(|| (0..table.rows()).map(|row| table.value(row, 0)).collect::<Vec<_>>())
    };
    assert_eq!(
        values(&["10:30:00", "0:00:01.5", "36:00:00"]),
        Some(vec![37_800.0, 1.5, 129_600.0])
    );
    assert_eq!(values(&["12:05 AM", "1:00pm", "09:00"]), Some(vec![300.0, 46_800.0, 32_400.0]));
    for other in [["59:30", "1:02:10"], ["16:9", "4:3"], ["1:100", "1:20"], ["13:00 PM", "1:00 PM"]]
    {
        assert_eq!(values(&other), None, "{other:?}");
    }
}
