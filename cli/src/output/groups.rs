//! The values that totals are split by, as members of a record and as a name in a table.

use serde::{Serialize, Serializer};
use stepfeed_insight::{Field, ProjectNames};

/// Each value is under its field's name. An unknown one is left out.
pub(crate) struct GroupRecord<'a> {
    pub by: &'a [Field],
    pub values: &'a [Option<String>],
}

impl Serialize for GroupRecord<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let members = self.by.iter().zip(self.values);
        serializer.collect_map(members.filter_map(|(by, it)| Some((by.to_string(), it.as_ref()?))))
    }
}

impl GroupRecord<'_> {
    pub(crate) fn name(&self, projects: &ProjectNames) -> String {
        let name = |(field, value): (&Field, &Option<String>)| match value {
            None => format!("(no {field})"),
            Some(path) if *field == Field::Project => projects.get(path).to_owned(),
            Some(value) => value.clone(),
        };
        self.by.iter().zip(self.values).map(name).collect::<Vec<_>>().join(", ")
    }
}

/// The names of the projects among some groups.
pub(crate) fn project_names<'a>(
    by: &[Field],
    groups: impl Iterator<Item = &'a Vec<Option<String>>>,
) -> ProjectNames<'a> {
    let column = by.iter().position(|field| *field == Field::Project);
    ProjectNames::among(groups.filter_map(|values| values[column?].as_deref()))
}
