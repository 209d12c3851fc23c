//! Prints the steps and totals of each task file that is named on the command line.
#![allow(clippy::print_stdout)]

use stepfeed_zoo_adapter::{Error, UnknownKinds, read_task};

fn main() -> Result<(), Error> {
    for path in std::env::args_os().skip(1) {
        let task = read_task(path.as_ref(), UnknownKinds::Refuse)?;
        println!("task {:?} in {:?}", task.id, task.workspace);
        for step in &task.steps {
            println!("  {step:?}");
        }
        println!("  {:?}", task.totals());
    }
    Ok(())
}
