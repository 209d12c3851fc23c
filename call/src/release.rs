//! An agent's version as numbers that can be compared.

/// The major, minor and patch number of a version.
pub type Release = [u32; 3];

/// The numbers of a version. Development builds have none.
///
/// ```
/// use stepfeed_call::release;
///
/// assert_eq!(release("0.153.2-alpha"), Some([0, 153, 2]));
/// assert_eq!([release("0.0.0"), release("local")], [None, None]);
/// ```
pub fn release(version: &str) -> Option<Release> {
    let mut numbers = version.split(['.', '-', '+']).map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??]).filter(|&it| it != [0; 3])
}
