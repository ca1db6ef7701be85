use shulin::{Algorithm, Curve, CurveStep, Scope, Scores, concordance, log_rank};

use super::*;

fn assert_same_curve(rows: impl IntoIterator<Item = Observation>, expected: &Value) {
    let curve = Curve::new(rows);
    let read = |read: fn(&Curve, f64) -> f64| {
        floats(&expected["time"]).iter().map(|&time| read(&curve, time)).collect::<Vec<_>>()
    };
    assert_all_close(&read(Curve::survival_at), &expected["kaplan_meier"], 1e-9);
    assert_all_close(&read(Curve::hazard_at), &expected["nelson_aalen"], 1e-9);
    assert_eq!(curve.median(), expected["median"].as_f64());
    let theirs = floats(&expected["at_risk"])
        .into_iter()
        .zip(floats(&expected["events"]))
        .filter(|step| step.1 > 0.0);
    assert!(
        curve.steps.iter().map(|&CurveStep { at_risk, events, .. }| (at_risk, events)).eq(theirs)
    );
}

#[test]
fn curves_tests_and_concordance_match() {
    let file = reference("survival");
    for (name, event) in [("GBSG2", "cens"), ("veteran", "status"), ("tiny", "status")] {
        let case = &file[name];
        let values = |own: &str| match &case["data"][own] {
            Value::Null => column(&data(name), &own.into()),
            given => list(given)
                .iter()
                .map(|value| value.as_f64().unwrap_or(f64::from(*value == "b")))
                .collect(),
        };
        let variable = |part: &Value| {
            values(part["call"].as_str().unwrap().split(['~', ',']).nth(2).unwrap().trim())
        };
        let rows = observations(&values("time"), &values(event));
        assert_same_curve(rows.clone(), &case["curve"]);
        if name == "tiny" {
            let weighted =
                rows.iter().zip(values("w")).map(|(&row, weight)| Observation { weight, ..row });
            assert_same_curve(weighted, &case["weighted_curve"]);
        }
        for expected in list(&case["logrank"]) {
            let found = log_rank(
                rows.iter()
                    .copied()
                    .zip(variable(expected).into_iter().map(|group| group as usize)),
            )
            .unwrap();
            assert_eq!(expected["df"], found.test.df);
            assert_close(found.test.statistic, number(&expected["chisq"]), 1e-9);
            assert_close(found.test.log_p, number(&expected["p_value"]).ln(), 1e-9);
            let mut pairs = [
                found.observed.into_iter().zip(found.expected).collect::<Vec<_>>(),
                floats(&expected["observed"])
                    .into_iter()
                    .zip(floats(&expected["expected"]))
                    .collect(),
            ];
            pairs.iter_mut().for_each(|groups| groups.sort_by(|a, b| a.1.total_cmp(&b.1)));
            pairs[0]
                .iter()
                .zip(&pairs[1])
                .for_each(|(own, theirs)| assert_close(own.0 - own.1, theirs.0 - theirs.1, 1e-9));
        }
        for expected in list(&case["concordance"]) {
            let sign = if expected["call"].as_str().unwrap().contains("TRUE") { 1.0 } else { -1.0 };
            let risks = variable(expected).into_iter().map(|value| sign * value);
            assert_close(
                concordance(rows.iter().copied().zip(risks)).unwrap(),
                number(&expected["c_index"]),
                1e-12,
            );
        }
    }
}

#[test]
fn brier_scores_match_scikit_survivals() {
    for case in list(&reference("brier")["cases"]) {
        let like = reference(&format!("ctree_{}", case["dataset"].as_str().unwrap()));
        let table = table_of(&like);
        let tree = Forest::single_tree()
            .algorithm(Algorithm::Conditional)
            .fit(&table, target_of(&like))
            .unwrap();
        let found =
            tree.evaluate_at(&table, Scope::AllTrees, Some(&floats(&case["times"]))).unwrap();
        for (scores, expected) in
            [(&found.forest[0], &case["tree"]), (&found.baseline[0], &case["kaplan_meier"])]
        {
            let Scores::Survival(scores) = scores else { panic!("survival") };
            assert_all_close(&scores.brier, &expected["brier"], 1e-9);
            assert_close(scores.integrated_brier.unwrap(), number(&expected["integrated"]), 1e-9);
        }
    }
}
