//! Agreement with what other programs computed; see `reference/README.md`.

mod party;
mod party_inspection;
mod rpart;
mod scikit_learn;
mod survival;
mod weka;
mod worked_example;

use serde_json::Value;
use shulin::{Column, Forest, LevelOrder, NameIndex, Observation, Table, Target};

use crate::common::*;

fn reference(name: &str) -> Value {
    serde_json::from_slice(
        &std::fs::read(repository().join(format!("reference/{name}.json"))).unwrap(),
    )
    .unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn floats(value: &Value) -> Vec<f64> {
    list(value).iter().map(|value| value.as_f64().unwrap()).collect()
}

fn column(table: &Table, name: &Value) -> Vec<f64> {
    let column = NameIndex::new(table.names()).require(name.as_str().unwrap()).unwrap();
    (0..table.rows()).map(|row| table.value(row, column)).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn texts(value: &Value) -> Vec<String> {
    list(value).iter().map(|text| text.as_str().unwrap().into()).collect()
}

fn target_of(file: &Value) -> Target {
    match &texts(&file["response"])[..] {
        [time, event] => Target::survival(time, event),
        columns => Target::columns(columns),
    }
}

fn observations(times: &[f64], events: &[f64]) -> Vec<Observation> {
    times
        .iter()
        .zip(events)
        .map(|(&time, &event)| Observation { time, event: event == 1.0, weight: 1.0 })
        .collect()
}

/// A file's predictors and response, in the rows that it used, with the levels in their order.
fn table_of(file: &Value) -> Table<'static> {
    let name = file["dataset"].as_str().unwrap();
    let (table, schema) = (data(name), reference("schema"));
    let (predictors, response) = (list(&file["predictors"]), list(&file["response"]));
    let needed = match file["rows"].as_str().unwrap() {
        "complete" => [predictors, response].concat(),
        _ => response.to_vec(),
    };
    let needed: Vec<Vec<f64>> = needed.iter().map(|name| column(&table, name)).collect();
    let is_used = |row: &usize| needed.iter().all(|values| !values[*row].is_nan());
    let rows: Vec<usize> = (0..table.rows()).filter(is_used).collect();
    let declared = |own: &Value| {
        let field =
            list(&schema[name]["columns"]).iter().find(|field| field["name"] == *own).unwrap();
        let (own, values) = (own.as_str().unwrap(), column(&table, own));
        let values = rows.iter().map(|&row| values[row]);
        if field["kind"] == "numeric" {
            return Column::numeric(own, values.collect::<Vec<_>>());
        }
        let read = table.kind(NameIndex::new(table.names()).require(own).unwrap()).levels();
        let levels = texts(&field["levels"]);
        let code = |value: f64| {
            let text = read.map_or(value.to_string(), |read| read[value as usize].clone());
            let position = levels.iter().position(|level| level.eq_ignore_ascii_case(&text));
            if value.is_nan() { u32::MAX } else { position.unwrap() as u32 }
        };
        let order =
            if field["kind"] == "ordered" { LevelOrder::Ordered } else { LevelOrder::Declared };
        Column::from_codes(own, levels.clone(), values.map(code).collect(), order)
    };
    Table::new(predictors.iter().chain(response).map(declared).collect()).unwrap()
}

#[track_caller]
fn assert_all_close(found: &[f64], expected: &Value, tolerance: f64) {
    assert_eq!(found.len(), list(expected).len());
    found
        .iter()
        .zip(floats(expected))
        .for_each(|(&found, expected)| assert_close(found, expected, tolerance));
}
