//! The results, as a Markdown table.

use comfy_table::{CellAlignment, Table, presets};

use super::entrants::Tool;
use super::{Heat, Run};

/// One row a heat. Ratios are to the first row of stepfeed with the same kind of run.
pub(super) fn render(heats: &[Heat]) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header(["Entrant", "Run", "ms", "ratio", "Peak MB", "ratio", "Totals"]);
    for heat in heats {
        let base =
            heats.iter().find(|base| base.entrant.tool == Tool::Stepfeed && base.run == heat.run);
        let cells = |measure: fn(&Heat) -> Option<f64>| {
            let ratio = measure(heat).zip(base.and_then(measure)).map(|(own, base)| own / base);
            [
                measure(heat).map_or("-".to_owned(), |value| format!("{value:.1}")),
                ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.2}")),
            ]
        };
        let run = match heat.run {
            Run::First => "first",
            Run::Repeat => "repeat",
            Run::OneMoreCall => "one more call",
        };
        let names = [heat.entrant.name.clone(), run.to_owned()];
        let time = cells(|heat| Some(heat.median()?.as_secs_f64() * 1e3));
        let memory = cells(|heat| Some(heat.peak_bytes? as f64 / 1e6));
        table.add_row([&names[..], &time, &memory, &[heat.check.to_string()]].concat());
    }
    for column in table.column_iter_mut().skip(2).take(4) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}
