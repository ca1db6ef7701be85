//! `shulin show` and `shulin export`: what a saved model holds.

use serde_json::json;
use shulin::count_of;
use shulin_io::Error;
use shulin_report::summary::{self, Columns};
use shulin_report::text::{page, printable};

use crate::args::{Export, Show};
use crate::failure::{Failure, Outcome};
use crate::output::Files;
use crate::session::Session;

pub fn show(Show { model, tree, showing }: &Show, session: &Session) -> Outcome {
    Files::default().reading([model]).drawing(&showing.plot).printing(showing.is_bare()).check()?;
    let forest = session.load(model)?.forest;
    let trees = forest.trees().len();
    let chosen = tree.or((trees == 1).then_some(1));
    if chosen.map_or(showing.is_asked_for(), |number| !(1..=trees).contains(&number)) {
        let problem =
            format!("the model has {}, and the first is number 1", count_of(trees, "tree"));
        return Err(Failure::Usage(Error::new(problem, "choose one of them with `tree`")));
    }
    let chosen = chosen.map(|number| number - 1);
    if let Some(chosen) = chosen {
        showing.draw(&forest, chosen, session)?;
        if showing.is_bare() {
            return session.write(None, page(&[showing.text(&forest, chosen)]).as_bytes());
        }
    }
    let columns = Columns::of_model(&forest);
    session.print(
        || {
            let mut result = summary::forest_json(&forest, &columns);
            result["tree"] = json!(chosen.map(|tree| showing.view(&forest, tree).json()));
            result
        },
        || {
            if let Some(number) = tree {
                return page(&[showing.text(&forest, number - 1)]);
            }
            let rows = format!("Trained on {}", count_of(forest.origin().rows, "row"));
            let mut sections = vec![rows, columns.text(), summary::forest(&forest)];
            sections.extend(chosen.map(|tree| showing.text(&forest, tree)));
            page(&sections)
        },
    )
}

pub fn export(Export { model, output }: &Export, session: &Session) -> Outcome {
    Files::default().reading([model]).saving([output]).check()?;
    let bytes = session.load(model)?.to_onnx().map_err(|error| error.in_file(model))?;
    session.write(Some(output), &bytes)?;
    let name = output.to_string_lossy();
    session.print(
        || json!({ "output": name, "bytes": bytes.len() }),
        || format!("Wrote {} to {}\n", count_of(bytes.len(), "byte"), printable(&name)),
    )
}
