//! Survival forests: the log-rank split, curves, risks, and bad input.

use shulin::{
    Algorithm, Column, Curve, Forest, ForestBuilder, LogBase, Observation, Reading, Scope, Scores,
    Table, Target, concordance,
};

use crate::common::*;

fn outcome() -> Target {
    Target::survival("time", "event")
}

/// Times that fall with `x`, with ties, censoring and weights.
fn patients(seed: u64, rows: usize) -> (Vec<f64>, Vec<Observation>, Table<'static>) {
    let [x, noise, censoring, weights] = [0, 1, 2, 3].map(|at| uniform(4 * seed + at, rows));
    let rows: Vec<Observation> = (0..rows)
        .map(|row| Observation {
            time: (-noise[row].ln() * 40.0 / (0.3 + x[row])).floor(),
            event: censoring[row] < 0.6,
            weight: 1.0 + (seed % 2) as f64 * weights[row],
        })
        .collect();
    let of = |value: fn(&Observation) -> f64| rows.iter().map(value).collect::<Vec<_>>();
    let table = numbers(&[
        ("x", &x),
        ("time", &of(|own| own.time)),
        ("event", &of(|own| own.event.into())),
        ("w", &of(|own| own.weight)),
    ]);
    (x, rows, table)
}

#[test]
fn the_cut_has_the_largest_log_rank_statistic() {
    for (seed, rows) in (0..24).zip([12, 100, 700].into_iter().cycle()) {
        let (x, rows, table) = patients(seed, rows);
        let curve = Curve::new(rows.clone());
        let counts: Vec<[f64; 2]> = rows
            .iter()
            .map(|own| {
                [f64::from(own.event), curve.hazard_at(own.time)].map(|count| count * own.weight)
            })
            .collect();
        let statistic = |&cut: &f64| {
            let side = |is_left| {
                counts.iter().zip(&x).filter(move |(_, x)| (**x <= cut) == is_left).map(|own| own.0)
            };
            let term = |is_left| {
                let [observed, expected] =
                    [0, 1].map(|at| side(is_left).map(|own| own[at]).sum::<f64>());
                if expected > 0.0 { (observed - expected).powi(2) / expected } else { 0.0 }
            };
            if side(true).count().min(side(false).count()) < 3 {
                0.0
            } else {
                term(true) + term(false)
            }
        };
        let stump = Forest::single_tree()
            .min_leaf(3)
            .max_depth(1)
            .weight("w")
            .frequency_weights(true)
            .fit(&table, outcome())
            .unwrap();
        let steps = stump.steps(0, &table, LogBase::Two, Some(0)).unwrap();
        assert_close(
            steps.nodes[0].winner().unwrap().decrease,
            x.iter().map(statistic).fold(0.0, f64::max),
            1e-9,
        );
    }
}

#[test]
fn curves_and_risks_follow_their_definitions() {
    let (_, rows, table) = patients(1, 6000);
    let forest = Forest::builder().trees(6).weight("w").fit(&table, outcome()).unwrap();
    let (weights, leaves) =
        (forest.neighbour_weights(&table, Scope::OutOfBag).unwrap(), forest.apply(&table).unwrap());
    let hazards =
        forest.predict_survival(&table, Scope::OutOfBag, &[10.0, 70.0], Reading::Hazard).unwrap();
    let (samples, risks) = (forest.samples(None).unwrap(), forest.predict(&table).unwrap());
    let event_times: Vec<f64> =
        Curve::new(rows.clone()).steps.iter().map(|step| step.time).collect();
    for row in (0..6000).step_by(150) {
        let in_leaf = |tree: usize| -> Vec<f64> {
            let is_there =
                |other: usize| f64::from(leaves[6 * other + tree] == leaves[6 * row + tree]);
            (0..6000)
                .map(|other| is_there(other) * f64::from(samples[tree][other]) * rows[other].weight)
                .collect()
        };
        let curve_of = |weights: &[f64]| {
            Curve::new(
                rows.iter().zip(weights).map(|(&own, &weight)| Observation { weight, ..own }),
            )
        };
        let risk = |tree| {
            curve_of(&in_leaf(tree))
                .steps
                .iter()
                .map(|step| {
                    step.events / step.at_risk
                        * event_times.iter().filter(|&&time| time >= step.time).count() as f64
                })
                .sum::<f64>()
        };
        assert_close(risks.row(row)[0], (0..6).map(risk).sum::<f64>() / 6.0, 1e-12);

        let (unseen, mut expected) =
            ((0..6).filter(|&tree| samples[tree][row] == 0), vec![0.0; 6000]);
        for own in unseen.clone().map(in_leaf) {
            let total = own.iter().sum::<f64>() * unseen.clone().count() as f64;
            expected.iter_mut().zip(&own).for_each(|(sum, weight)| *sum += weight / total);
        }
        assert_eq!(weights.row(row).count(), expected.iter().filter(|&&own| own > 0.0).count());
        weights.row(row).for_each(|(other, own)| assert_close(own, expected[other], 1e-12));
        match unseen.count() {
            0 => assert!(
                hazards.risks[row].is_nan()
                    && hazards.medians[row].is_nan()
                    && hazards.readings[2 * row].is_nan()
            ),
            _ => assert_close(
                hazards.readings[2 * row + 1],
                curve_of(&expected).hazard_at(70.0),
                1e-12,
            ),
        }
    }
}

#[test]
fn concordance_equals_a_count_of_pairs() {
    let (x, rows, _) = patients(3, 300);
    let risks: Vec<f64> = x.iter().map(|own| (own * 20.0).floor()).collect();
    let (mut concordant, mut comparable) = (0.0, 0.0);
    for (first, risk) in rows.iter().zip(&risks).filter(|own| own.0.event) {
        for (second, other) in rows
            .iter()
            .zip(&risks)
            .filter(|own| own.0.time > first.time || (own.0.time == first.time && !own.0.event))
        {
            comparable += first.weight * second.weight;
            concordant += first.weight
                * second.weight
                * (f64::from(risk > other) + f64::from(risk == other) / 2.0);
        }
    }
    assert_close(concordance(rows.into_iter().zip(risks)).unwrap(), concordant / comparable, 1e-12);
}

#[test]
fn weights_grow_the_tree_of_repeated_rows() {
    let (times, weights) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [4.0, 0.0, 1.0, 1.0, 2.0, 1.0]);
    let repeated = [1.0, 1.0, 1.0, 1.0, 3.0, 4.0, 5.0, 5.0, 6.0];
    let table = numbers(&[("x", &times), ("time", &times), ("event", &[1.0; 6]), ("w", &weights)]);
    let copies = numbers(&[("x", &repeated), ("time", &repeated), ("event", &[1.0; 9])]);
    let builder = Forest::single_tree().min_leaf(1).min_split(2).max_depth(2);
    for builder in [builder.clone(), builder.algorithm(Algorithm::Conditional).alpha(1.0)] {
        let read = |tree: Forest| {
            tree.predict_survival(&table, Scope::AllTrees, &times, Reading::Survival).unwrap()
        };
        let (weighted, plain) = (
            read(
                builder.clone().weight("w").frequency_weights(true).fit(&table, outcome()).unwrap(),
            ),
            read(builder.fit(&copies, outcome()).unwrap()),
        );
        assert!(weighted.medians[0] < weighted.medians[5]);
        [(weighted.risks, plain.risks), (weighted.readings, plain.readings)]
            .into_iter()
            .flat_map(|(a, b)| a.into_iter().zip(b))
            .for_each(|(a, b)| assert_close(a, b, 1e-12));
    }
}

#[test]
fn every_algorithm_beats_the_baseline() {
    let table = data("GBSG2");
    for algorithm in [Algorithm::Cart, Algorithm::Extra, Algorithm::Conditional] {
        let forest = Forest::builder()
            .algorithm(algorithm)
            .trees(100)
            .fit(&table, Target::survival("time", "cens"))
            .unwrap();
        let results = forest.out_of_bag(&table).unwrap();
        let [own, baseline] =
            [results.scores(), &results.evaluation.baseline[0]].map(|scores| scores.headline());
        assert!(own[0].1 > Some(0.665) && own[1].1 < baseline[1].1, "{algorithm}: {own:?}");
        assert_close(results.error_by_trees[99], results.scores().error(), 1e-3);
        assert!(
            results.error_by_trees[1] > results.error_by_trees[99]
                && results.error_by_trees[2].is_nan()
        );
    }
}

#[test]
fn bad_times_and_events_are_refused_with_their_row() {
    let fit = |times: [f64; 3], events: Column<'static>, event_value: Option<&str>| {
        let table = numbers(&[("x", &[1.0, 2.0, 3.0]), ("time", &times)])
            .with_columns(vec![events])
            .unwrap();
        let builder = event_value
            .into_iter()
            .fold(Forest::single_tree(), |builder, value| builder.event_value(value));
        builder
            .fit(&table, outcome())
            .map(|tree| tree.origin().responses.as_ref().unwrap().events.clone())
            .map_err(|error| error.to_string())
    };
    let (coded, words) = (
        |codes: [f64; 3]| Column::numeric("event", codes.to_vec()),
        |words: [&str; 3]| Column::nominal("event", words),
    );
    let (times, fine) = ([0.0, 1.0, 2.0], || coded([1.0, 0.0, 1.0]));
    let refusals = [
        (fit([1.0, -1.0, 2.0], fine(), None), "row 1, column \"time\": the time is negative"),
        (fit([1.0, 1.0, NAN], fine(), None), "row 2, column \"time\": the time is missing"),
        (fit(times, coded([0.0; 3]), None), "no row has an event"),
        (fit(times, coded([1.0, NAN, 0.0]), None), "row 1, column \"event\""),
        (
            fit(times, coded([1.0, 2.0, 1.0]), None),
            "the values are \"1\", \"2\"\n  say which value is the event",
        ),
        (fit(times, words(["dead", "alive", "dead"]), None), "\"alive\", \"dead\""),
        (
            fit(times, words(["dead", "alive", "dead"]), Some("died")),
            "no row has the event \"died\"",
        ),
    ];
    refusals.into_iter().for_each(|(result, part)| {
        assert!(result.clone().unwrap_err().contains(part), "{result:?}")
    });
    for (events, value) in [
        (coded([2.0, 1.0, 2.0]), Some("2")),
        (words(["dead", "lost", "dead"]), Some("dead")),
        (words(["TRUE", "FALSE", "TRUE"]), None),
        (words(["1", "0", "1"]), None),
    ] {
        assert_eq!(fit(times, events, value), Ok(vec![true, false, true]));
    }
    let error = Forest::single_tree()
        .algorithm(Algorithm::C45)
        .fit(&patients(1, 9).2, outcome())
        .unwrap_err();
    assert!(error.remedy.contains("conditional take survival"));
}

/// Times of rate 1/3 that no feature predicts, in steps of `step`, censored evenly over `follow_up`.
fn cohort(seed: u64, follow_up: f64, step: f64) -> Table<'static> {
    let [x, noise, censoring] = [0, 1, 2].map(|at| uniform(3 * seed + at, 6000));
    let in_steps = |time: f64| (time / step).ceil() * step;
    let (times, events): (Vec<f64>, Vec<f64>) = noise
        .iter()
        .zip(censoring)
        .map(|(noise, share)| (in_steps(-3.0 * noise.ln()), in_steps(share * follow_up)))
        .map(|(death, last_seen)| (death.min(last_seen), f64::from(death <= last_seen)))
        .unzip();
    numbers(&[("x", &x), ("time", &times), ("event", &events)])
}

#[test]
fn brier_scores_do_not_depend_on_how_either_cohort_was_followed() {
    // With whole years, many events share their time with a censoring.
    for (step, time) in [(1e-6, 4.8_f64), (1.0, 3.0)] {
        let root = Forest::single_tree().min_leaf(6000);
        let model = root.fit(&cohort(1, 5.0, step), outcome()).unwrap();
        let survival = (-time / 3.0).exp();
        for follow_up in [1e9, 20.0, 6.0] {
            let scored = cohort(2, follow_up, step);
            let evaluation = model.evaluate_at(&scored, Scope::AllTrees, Some(&[time])).unwrap();
            let Scores::Survival(scores) = evaluation.scores() else { panic!("survival") };
            assert_close(scores.brier[0], survival * (1.0 - survival), 0.015);
        }
        let too_late = model.evaluate_at(&cohort(2, 2.0, step), Scope::AllTrees, Some(&[time]));
        assert!(too_late.unwrap_err().problem.contains("no scored row was followed beyond"));
    }
}

#[test]
fn only_a_listed_or_sole_other_value_is_censored() {
    let table = |events: &[&str]| {
        let times: Vec<f64> = (0..events.len()).map(|row| row as f64).collect();
        let table = numbers(&[("x", &times), ("time", &times)]);
        table.with_columns(vec![Column::nominal("event", events)]).unwrap()
    };
    let events_of = |builder: ForestBuilder, events: &[&str]| {
        let tree = builder.fit(&table(events), outcome()).map_err(|error| error.to_string())?;
        Ok::<_, String>(tree.origin().responses.as_ref().unwrap().events.clone())
    };
    let (tree, dead) = (Forest::single_tree, || Forest::single_tree().event_value("dead"));
    let three = ["dead", "alive", "lost"];
    for builder in [dead().censored(["alive", "lost"]), tree().censored(["lost", "alive"])] {
        assert_eq!(events_of(builder, &three), Ok(vec![true, false, false]));
    }
    let refusals: [(_, &[&str], _); 8] = [
        (dead(), &three, "\"alive\", \"lost\""),
        (dead(), &["dead", "alive", "Dead"], "\"Dead\", \"alive\""),
        (dead(), &["dead", "Dead"], "\"Dead\""),
        (dead(), &["dead", "NA"], "\"NA\""),
        (dead().censored(["alive"]), &three, "also \"lost\""),
        (tree().censored(["alive"]), &three, "\"dead\", \"lost\""),
        (tree().censored(["alive"]), &["alive", "NA"], "\"NA\""),
        (tree().event_value("2"), &["0", "1", "2"], "\"0\", \"1\""),
    ];
    for (builder, events, values) in refusals {
        let error = events_of(builder, events).unwrap_err();
        assert!(error.contains(values) && error.contains("competing event overstates"), "{error}");
    }
    assert!(events_of(dead().censored(three), &three).unwrap_err().contains("also the event"));

    // New rows are held to the values of training, though they too have only two.
    let model = dead().fit(&table(&["dead", "alive", "dead"]), outcome()).unwrap();
    let error = model.evaluate(&table(&["dead", "deceased"])).unwrap_err();
    assert!(error.row == Some(1) && error.problem.contains("deceased"));
    assert!(model.evaluate(&table(&["alive", "alive"])).is_ok());
}
