//! `shulin explain` and `effects`: what features do to predictions.

use shulin::{Effect, EffectOptions, Kind};
use shulin_io::{Cell, OutputTable, Targets};
use shulin_report::effects_chart;
use shulin_report::text::value;

use crate::args::{Effects, Explain};
use crate::failure::Outcome;
use crate::session::Session;

pub fn explain(Explain { rows, output, input }: Explain, session: &Session) -> Outcome {
    input.files().writing(&output).check()?;
    let input = input.read(Vec::new(), Targets::Unread, session)?;

    let rows: Vec<usize> = rows.unwrap_or_else(|| (0..input.file.table.rows()).collect());
    let found =
        &input.run("explaining rows", |forest, table| forest.explain(table, Some(&rows)))?;
    session.warn_of(&found.warnings);
    let schema = input.model.forest.schema();
    let (names, width, features) = (schema.value_names(), schema.width(), schema.features().len());
    let part = move |line: usize, feature| {
        found.values[(line / width * features + feature) * width + line % width]
    };
    let mut table = OutputTable::new(rows.len() * width, &[]);
    table.add_whole("row", |line| rows[line / width] + 1);
    table.add("of", |line| Cell::Text(&names[line % width]));
    table.add_number("value", |line| {
        (0..features).fold(found.base[line % width], |sum, own| sum + part(line, own))
    });
    table.add_number("base", |line| found.base[line % width]);
    for (feature, field) in schema.features().iter().enumerate() {
        table.add_number(format!("shap_{}", field.name), move |line| part(line, feature));
    }
    session.write_table(output.as_deref(), "explanations", &table)
}

pub fn effects(args: Effects, session: &Session) -> Outcome {
    args.input
        .files()
        .writing(&args.output)
        .drawing(&args.plot)
        .printing(args.output.is_none())
        .check()?;
    let input = args.input.read(Vec::new(), Targets::Unread, session)?;
    let (schema, mut options) = (input.model.forest.schema(), EffectOptions::default());
    (options.points, options.rows) = (args.points, args.sample);
    let effects = &input.run("varying features", |forest, table| match &args.feature[..] {
        [] => forest.effects(table, options),
        names => Ok(vec![forest.effect(table, names, options)?]),
    })?;
    session.warn_of(effects.iter().flat_map(|effect| &effect.warnings));
    if let Some(path) = &args.plot {
        session.write_picture(path, &effects_chart(schema, effects))?;
    }

    let width = schema.width();
    let values = |effect: &'_ Effect| {
        if args.individual { effect.individual.clone() } else { effect.average.clone() }
    };
    let (mut numbers, mut lines) = (Vec::new(), Vec::new());
    for effect in effects {
        let (own, per_point) =
            (values(effect), if args.individual { effect.rows.len() } else { 1 });
        lines.extend(
            (0..own.len() / width).map(|at| (effect, at / per_point, effect.rows[at % per_point])),
        );
        numbers.extend(own);
    }
    let field = |line: usize, which: usize| &schema.features()[lines[line].0.features[which]];
    let setting = |line: usize, which| lines[line].0.setting(lines[line].1, which);
    let suffixes = &["", "_2"][..args.feature.len().max(1)];
    let texts: Vec<Vec<String>> = (0..suffixes.len())
        .map(|which| {
            (0..lines.len())
                .map(|line| value(&field(line, which).kind, setting(line, which)))
                .collect()
        })
        .collect();
    let mut table = OutputTable::new(lines.len(), &[]);
    for (which, (suffix, texts)) in suffixes.iter().zip(&texts).enumerate() {
        table.add(format!("feature{suffix}"), move |line| Cell::Text(&field(line, which).name));
        table.add(format!("value{suffix}"), move |line| match field(line, which).kind {
            Kind::Numeric => Cell::Number(setting(line, which)),
            _ => Cell::Text(&texts[line]),
        });
    }
    if args.individual {
        table.add_whole("row", |line| lines[line].2 + 1);
    }
    table.add_numbers(schema.value_names().into_iter(), &numbers);
    session.write_table(args.output.as_deref(), "effects", &table)
}
