//! What clap does not do by itself: options before the command, and commands listed by job.

use std::ffi::OsString;
use std::fmt::Write;

use clap::Command;

/// Moves the command to the front, so that `stepfeed --demo daily` is `stepfeed daily --demo`.
/// `program` has the shared options, and so says which of them take a value.
pub(crate) fn command_first(program: &Command, mut words: Vec<OsString>) -> Vec<OsString> {
    let (mut at, mut paths) = (1, Vec::new());
    while let Some(word) = words.get(at).filter(|word| *word != "--") {
        if program.find_subcommand(word).is_some() {
            words[1..=at].rotate_right(1);
            // Paths go last, as a command's own arguments, such as a session's id, come before them.
            let moved: Vec<_> = paths.iter().rev().map(|at| words.remove(at + 1)).collect();
            words.extend(moved.into_iter().rev());
            break;
        }
        match word.to_str().and_then(|word| word.strip_prefix("--")) {
            Some(name) => match program.get_arguments().find(|it| it.get_long() == Some(name)) {
                Some(option) => at += usize::from(option.get_action().takes_values()),
                None if name.contains('=') => {}
                None => break,
            },
            None => paths.push(at),
        }
        at += 1;
    }
    words
}

/// Makes the help list the commands below the heading of each job.
pub(crate) fn list_by_job(program: Command, jobs: &[(&str, &[&str])]) -> Command {
    let (heading, literal) =
        (program.get_styles().get_header(), program.get_styles().get_literal());
    let mut template = "{about}\n\n{usage-heading} {usage}\n\n".to_owned();
    for (job, names) in jobs {
        _ = writeln!(template, "{heading}{job}:{heading:#}");
        for command in names.iter().filter_map(|name| program.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            _ = writeln!(template, "  {literal}{name:12}{literal:#} {about}");
        }
        template.push('\n');
    }
    program.help_template(
        template + "`stepfeed COMMAND --help` gives a command's options.{after-help}",
    )
}
