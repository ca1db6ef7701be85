//! `shulin curves`.

use shulin_io::Targets;
use shulin_report::CurvesView;
use shulin_report::text::page;

use crate::args::Curves;
use crate::failure::Outcome;
use crate::session::Session;

pub fn curves(Curves { input, rows, readings, plot }: Curves, session: &Session) -> Outcome {
    input.files().drawing(&plot).check()?;
    let input = input.read(Vec::new(), Targets::Unread, session)?.warn_of_training_rows()?;

    let (curves, warnings) =
        input.run("weighing rows", |forest, table| forest.curves(table, input.scope, &rows))?;
    session.warn_of(&warnings);
    let view = CurvesView::new(&input.model.forest, &rows, curves, readings.reading());
    if let Some(path) = &plot {
        session.write_picture(path, &view.chart())?;
    }
    let times = if readings.times.is_empty() { view.round_times() } else { readings.times };
    session.print(|| view.json(&times), || page(&[view.text(&times)]))
}
